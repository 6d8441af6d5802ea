"""How often do the intervals for agreement and for rates of ratings hold the truth?

python benchmarks/agreement_coverage.py [simulations]
"""

import sys

import numpy as np
import pandas as pd

import workbench as wb
from workbench.stats.rates import clustered_mean

# Items, raters of each, the share of flags, and the true alpha.
AGREEMENT = [(30, 3, 0.06, 0.4), (30, 2, 0.06, 0.7), (100, 3, 0.06, 0.4), (100, 3, 0.3, 0.4)]
# Seeds, ratings of each, the true rate, and the correlation within a seed.
RATES = [(12, 20, 0.3, 0.3), (30, 6, 0.06, 0.4), (100, 3, 0.06, 0.4)]


def flags(chance, clusters, size, rate, correlation):
    weight = 1 / correlation - 1
    rates = chance.beta(rate * weight, (1 - rate) * weight, (clusters, 1))
    return (chance.random((clusters, size)) < rates).astype(int)


def main(simulations):
    chance = np.random.default_rng(0)
    for design in AGREEMENT:
        rows = []
        for _ in range(simulations):
            wide = pd.DataFrame(flags(chance, *design)).reset_index(names="item")
            table = wb.agreement(
                wide.melt("item", var_name="rater"), item="item", rater="rater", rating="value"
            )
            rows.append(table.iloc[-1])
        found = pd.DataFrame(rows).dropna(subset="ci_low")
        covered = (found["ci_low"] <= design[-1]) & (design[-1] <= found["ci_high"])
        width = (found["ci_high"] - found["ci_low"]).mean()
        print(f"alpha {design}: covers {covered.mean():.1%} of {len(found)}, width {width:.2f}")
    for design in RATES:
        totals = [flags(chance, *design).sum(axis=1) for _ in range(4 * simulations)]
        found = [clustered_mean(each, np.full(design[0], design[1])) for each in totals]
        covered = np.mean([row.ci_low <= design[2] <= row.ci_high for row in found])
        print(f"rate {design}: covers {covered:.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400)
