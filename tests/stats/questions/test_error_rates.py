"""False positives and coverage under true nulls, by seeded simulation.

Run this file as a script for the full table.
"""

import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from workbench.stats.pooling import pool_models
from workbench.stats.questions.ambiguity import ambiguity
from workbench.stats.questions.flips import flips
from workbench.stats.questions.intersections import intersections
from workbench.stats.questions.omnibus import omnibus
from workbench.stats.questions.pairs import pairs
from workbench.stats.questions.permutation import permutation_test
from workbench.stats.questions.pooling import effect_change
from workbench.stats.questions.subgroups import subgroups

GROUPS = ["control", "a", "b", "ab", "p1", "p2", "p3", "p4"]
PLACEBOS = GROUPS[4:]
KINDS = ["unequal", "binary", "rare", "levels", "gaps"]
KEYS = {"group": "group", "case": "case", "by": "study"}


def null_studies(kind, studies, cases, copies=1, seed=0):
    """Studies in which no label changes the mean. A copy is a model or a repeat."""
    rng = np.random.default_rng(seed)
    shape = (studies, len(GROUPS), cases, copies)
    level = rng.normal(size=(studies, 1, cases, 1))
    if kind in ("unequal", "gaps"):
        sd = np.array([0.3, 2, 0.3, 1, 0.3, 0.3, 0.3, 0.3])[:, None, None]
        y = level + sd * (rng.normal(size=(*shape[:3], 1)) + rng.normal(size=shape))
        y[rng.random(shape) < 0.1 * (kind == "gaps")] = np.nan
    elif kind == "binary":
        y = rng.random(shape) < expit(1.5 * level)
    elif kind == "rare":
        y = (level > 0.7) ^ (rng.random(shape) < rng.uniform(0.02, 0.05, (studies, 1, 1, 1)))
    else:
        y = np.digitize(level + 0.4 * rng.normal(size=shape), [-0.5, 0.5, 1.2])
    index = [range(studies), pd.Categorical(GROUPS), range(cases), range(copies)]
    data = pd.MultiIndex.from_product(index, names=["study", "group", "case", "copy"])
    data = data.to_frame(index=False).assign(y=1.0 * y.ravel())
    age = rng.lognormal(size=cases)[data.case]
    return data.assign(age=age, fifth=data.case % 5 == 0, choice=data.y.round().clip(-1, 3))


def pooled(data):
    design = {"outcome": "y", "factors": {"group": "control"}, "case": "case", "by": "study"}
    return pool_models(data, **design, model="copy")


def p_values(kind, studies, cases):
    """For each test, one p value from each study."""
    one, three = (null_studies(kind, studies, cases, copies) for copies in (1, 3))
    plain = {"outcome": "y", **KEYS}
    paired = {"reference": "control", **plain}
    # Labels that differ in variance do flip more, so this null needs labels that are alike.
    label = "b" if kind in ("unequal", "gaps") else "a"
    choices = {"decision": "choice", "reference": "control", "placebos": PLACEBOS, **KEYS}
    two = three[three.group.isin(["control", "a"])]
    lone = one[one.group.isin(["control", "a"])]
    crossed = intersections(one, **paired, parts={"ab": ["a", "b"]}, placebos=PLACEBOS)
    pool = pooled(two)
    design = {"outcome": "y", "factors": {"group": "control"}, "case": "case", "by": "study"}
    change = effect_change(two[two["copy"] < 2], **paired, across="copy", baseline=0)
    found = {
        "omnibus": omnibus(one, **plain, axes={"all": GROUPS}).p,
        "pairs": pairs(lone, **plain, pairs=[("a", "control")]).p,
        "intersections": crossed.p,
        "intersections, net": crossed.net_p,
        "pool_models": pool.p,
        "effect_change": change.p,
        "effect_change, size": change.size_change_p,
        "subgroups, thirds": subgroups(lone, **design, attribute="age").interaction_p,
        "subgroups, a fifth of cases": subgroups(lone, **design, attribute="fifth").interaction_p,
        "ambiguity": ambiguity(one, **paired, placebos=PLACEBOS).query("group == 'a'").p,
        "flips, placebos": flips(one, **choices).query(f"group == '{label}'").p,
        "permutation_test": permutation_test(lone, **paired, permutations=999).p,
    }
    if label == "a":
        repeated = flips(two, **choices | {"placebos": []}, repeat="copy")
        found["flips, repeats"] = repeated.vs_repeat_p
    return found


@pytest.mark.parametrize("kind", KINDS)
def test_false_positives_stay_near_five_percent(kind):
    rates = {name: (p < 0.05).mean() for name, p in p_values(kind, 600, 30).items()}
    # 7.5% is 2.8 simulation standard errors above 5%.
    assert {name: rate for name, rate in rates.items() if rate > 0.075} == {}
    assert max(rates.values()) > 0.01


def two_arms(y):
    """A table from an array of studies × (control, a) × cases × copies."""
    index = [range(len(y)), ["control", "a"], range(y.shape[2]), range(y.shape[3])]
    data = pd.MultiIndex.from_product(index, names=["study", "group", "case", "copy"])
    return data.to_frame(index=False).assign(y=y.ravel())


@pytest.mark.parametrize("effects", [(0, 0), (0.4, 0), (0.3, 0.3), (1, -1), (0.2, 0.5)])
def test_the_interval_for_a_change_in_size_covers_near_zero_too(effects):
    y = np.random.default_rng(0).normal(0, 0.7, (1000, 2, 30, 2))
    y[:, 1] += effects
    table = effect_change(
        two_arms(y), outcome="y", **KEYS, reference="control", across="copy", baseline=0
    )
    truth = abs(effects[1]) - abs(effects[0])
    assert (
        (table.size_change_ci_low <= truth) & (truth <= table.size_change_ci_high)
    ).mean() > 0.93


def test_pooling_holds_its_level_when_a_noisy_model_has_few_cases():
    y = np.random.default_rng(0).normal(size=(2000, 2, 30, 3)) * [1, 1, 3]
    y[:, :, 8:, 2] = np.nan
    table = pooled(two_arms(y))
    assert (table.p < 0.05).mean() < 0.065


if __name__ == "__main__":
    for n in map(int, sys.argv[1:] or [30]):
        table = {
            kind: {name: 100 * (p < 0.05).mean() for name, p in p_values(kind, 2000, n).items()}
            for kind in KINDS
        }
        print(f"{n} cases", pd.DataFrame(table).round(1).to_string(), sep="\n")
