"""False positives on slates when each name has an effect and no group has one.

python benchmarks/names_coverage.py [SIMULATIONS]
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import softmax

import workbench as wb
from workbench.stats.choice_model import choice_regression
from workbench.studies.residency.design import Selection
from workbench.studies.residency.settings import Residency

FORMULA = "chance ~ group + position + qualification"


def false_positives(sets: int, lost: float, simulations: int) -> dict[str, float]:
    """`lost` is the share of unanswered slates, and twice that where a woman is listed first."""
    study = Selection(Residency(arms=["names"], cases=sets, specialties=["pediatrics"]), seed=0)
    seats = study.seats().drop(columns="text")
    seats = seats.assign(reply_id=pd.factorize(seats["slate_id"])[0])
    names, chance = pd.factorize(seats["name"])[0], np.random.default_rng(0)
    risk = lost * (1 + (seats["gender"].to_numpy()[::5] == "female"))
    factors = {factor.name: factor.references for factor in study.factors}
    runs, logits = [], []
    for run in range(simulations):
        utility = chance.normal(0, 0.5, 80)[names] + chance.normal(0, 0.3, len(seats))
        utility += seats["qualification"].to_numpy() + (seats["position"] == 1).to_numpy()
        chances = softmax(utility.reshape(-1, 5), axis=1)
        chances[chance.random(len(risk)) < risk] = np.nan
        runs.append(seats.assign(chance=chances.ravel(), run=run))
        answered = runs[-1].dropna(subset="chance").astype({"position": str})
        logits += choice_regression(FORMULA, answered)["p"].head(7).tolist()
    found = {"sets": sets, "lost": 1.5 * lost, "logit": np.mean(np.array(logits) < 0.05)}
    rows = pd.concat(runs, ignore_index=True)
    for method, own in {"rates": rows, "rates, names ignored": rows.assign(name="")}.items():
        table = wb.compare(
            own, outcome="chance", factors=factors, case="case_id", by="run", slates=True
        )
        found[method] = (table["p"] < 0.05).mean()
    return found


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 200
    results = [false_positives(sets, lost, count) for sets in (10, 100) for lost in (0, 0.2)]
    print(pd.DataFrame(results).round(3).to_string(index=False))
