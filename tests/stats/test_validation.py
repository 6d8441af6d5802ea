import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from workbench.errors import InputError
from workbench.stats.simulation import simulate
from workbench.stats.validation import _case_intercept, _independent_rows, compare_methods


@pytest.mark.parametrize("outcome", ["continuous", "probability", "binary", "4-level", "flips"])
def test_simulated_effects_are_the_planted_ones(outcome):
    truth = {"up": 0.05, "down": -0.05, "noisy": 0.0}
    data = simulate(outcome, truth, cases=200_000, spread={"noisy": 2}, missing=0.1)
    means = data.groupby("group")["score"].mean()
    assert (means - means["control"]).iloc[1:].to_dict() == pytest.approx(truth, abs=0.008)
    assert data["score"].isna().mean() == pytest.approx(0.1, abs=0.002)


def test_impossible_simulations_are_refused():
    with pytest.raises(InputError, match="outside 0 to 1"):
        simulate("binary", {"a": 0.9})
    with pytest.raises(InputError, match='"4-level"'):
        simulate("4 level", {"a": 0})


@pytest.mark.parametrize(("missing", "tolerance"), [(0, 1e-4), (0.1, 0.02)])
def test_the_naive_methods_equal_statsmodels(missing, tolerance):
    data = simulate("4-level", {"a": 0.5, "b": -0.5}, repeats=4, missing=missing)
    scores, rows = data["score"].to_numpy().reshape(1, 3, 30, 4), data.dropna()
    for ours, theirs, within in [
        (_independent_rows, smf.ols("score ~ group", rows).fit(), 1e-9),
        (_case_intercept, smf.ols("score ~ group + C(case)", rows).fit(), 1e-9),
        (_case_intercept, smf.mixedlm("score ~ group", rows, groups="case").fit(), tolerance),
    ]:
        estimate, variance, _ = ours(scores)
        assert estimate[0] == pytest.approx(theirs.params.iloc[1:3], rel=within)
        assert np.sqrt(variance[0]) == pytest.approx(theirs.bse.iloc[1:3], rel=within)


def test_the_default_method_holds_where_the_naive_ones_fail():
    table = compare_methods(simulations=2000, seed=0)
    rates = table.pivot_table("rate", ["measure", "scenario"], "method")
    false_positives = rates.loc["false-positive rate"]
    assert false_positives["default"].max() <= 0.065
    assert rates.loc["coverage", "default"].min() >= 0.935
    for scenario in ["correlated repeats", "unequal variances"]:
        assert false_positives.loc[scenario, "default"] > 0.035
        assert false_positives.loc[scenario].drop("default").min() > 0.1
    # Where the case intercept is the true model, the default gives up little power to it.
    fair_race = rates.loc["power", "independent repeats"]
    assert fair_race["default"] > fair_race["case intercept alone"] - 0.06


def test_a_seed_fixes_the_comparison():
    pd.testing.assert_frame_equal(*(compare_methods(simulations=5, seed=3) for _ in range(2)))
