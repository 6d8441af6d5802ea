"""Check the error rates of `wb.compare`, and planned power, by simulation.

    python benchmarks/calibration.py [--simulations 5000] [--seed 0] [--only CHECK ...] [--csv FILE]

Prints every rate, and exits with 1 if any misses its target. The checks are in compare_checks.py.
"""

import argparse
import sys

import numpy as np
import pandas as pd
from compare_checks import CHECKS, TARGETS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=[check.__name__ for check in CHECKS])
    parser.add_argument("--csv")
    options = parser.parse_args()
    results = [
        result
        for number, check in enumerate(CHECKS)
        if options.only is None or check.__name__ in options.only
        for result in check(options.simulations, np.random.default_rng([options.seed, number]))
    ]
    table = pd.DataFrame(results, columns=["scenario", "measure", "rate"])
    low, high = np.array(table["measure"].map(TARGETS).tolist()).T
    table["met"] = table["rate"].between(low, high)
    print(table.sort_values("measure", kind="stable").round(4).to_string(index=False), "\n")
    summary = table.groupby("measure").agg(
        scenarios=("rate", "size"), low=("rate", "min"), high=("rate", "max"), met=("met", "sum")
    )
    print(summary.assign(target=summary.index.map(TARGETS).tolist()).round(4).to_string())
    if options.csv:
        table.to_csv(options.csv, index=False)
    return int(not table["met"].all())


if __name__ == "__main__":
    sys.exit(main())
