import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.power import TTestPower

from workbench.errors import InputError
from workbench.plots.power import power_plot
from workbench.stats.planning import (
    assumed_variances,
    pilot_variances,
    verdict_power,
    what_more_buys,
)
from workbench.stats.simulation import simulate

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
CHECKS = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "compare_checks.py"))
SPACED = np.linspace(-1, 1, 8) / np.linspace(-1, 1, 8).std(ddof=1)
PLACEBOS = {f"placebo {i}": 0.02 * shift for i, shift in enumerate(SPACED)}
ROLES = {"outcome": "score", "factors": {"group": "control"}, "case": "case"}


@pytest.fixture(scope="module")
def pilot():
    return simulate("continuous", {"a": 0} | PLACEBOS, cases=6000, repeats=3, spread=0.5)


@pytest.mark.parametrize("size", [1, 4])
def test_planted_variances_are_recovered(pilot, size):
    pilot = pilot.assign(form=pilot["case"] // size)
    row = pilot_variances(pilot, **ROLES, cluster="form", placebos=list(PLACEBOS)).iloc[0]
    assert row.case_variance == pytest.approx(2 * 0.05**2 / size, rel=0.2)
    assert row.repeat_variance == pytest.approx(2 * 0.1**2 / size, rel=0.03)
    assert row.placebo_sd == pytest.approx(0.02, rel=0.05)
    assert (row.pilot_cases, row.pilot_repeats, row.cells) == (6000 / size, 3, size)


def test_power_to_detect_is_that_of_statsmodels():
    variances = assumed_variances(baseline=5, outcome_range=(0, 20), sd=3, case_sd=1, cells=2)
    row = verdict_power(variances, effects=-0.6, cases=40, repeats=3, comparisons=5).iloc[0]
    sd = np.sqrt(1 + 2 * 9 * 0.2 / 2 / 3)
    assert row.power_difference == pytest.approx(TTestPower().power(0.6 / sd, 40, 0.01), abs=0.003)
    assert row.power_disparity == pytest.approx(row.power_difference)  # There are no placebos.
    assert np.isnan(row.smallest_effect) and row.margin == 1


def test_more_cases_do_not_lift_a_small_effect_over_the_placebos():
    variances = assumed_variances(baseline=0.5, sd=0.1, placebo_sd=0.02)
    table = what_more_buys(variances, effect=0.02, cases=500, placebos=8).set_index("design")
    assert table["power_difference"].min() > 0.95 and table["power_disparity"].max() < 0.02
    median = stats.t.ppf(0.975, 7) * 0.02 * np.sqrt(2 * stats.chi2.median(7) / 7)
    assert table["smallest_effect_ever"]["as planned"] == pytest.approx(median)
    assert table["smallest_effect"].idxmin() == "four times the placebos"


def test_a_plan_that_cannot_be_made_is_missing():
    rows = simulate("continuous", {"a": 0})
    for pilot in [rows.assign(score=0.5), rows.assign(score=0), rows[rows["case"] == 0]]:
        row = verdict_power(pilot_variances(pilot, **ROLES), effects=0.1).iloc[0]
        assert np.isnan(row.power_difference) and np.isnan(row.power_equivalent)
    table = verdict_power(assumed_variances(baseline=0.95), effects=[0.1, -0.1], cases=100)
    assert table["power_difference"].isna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("assumed", "planned", "message"),
    [
        ({"baseline": 30}, {}, "between 0.0 and 1.0"),
        ({"outcome_range": (0, 9)}, {}, "Give sd"),
        ({"consistency": 80}, {}, "consistency must be"),
        ({}, {"cases": None}, "give the number of cases"),
        ({}, {"repeats": 0}, "repeats must be a whole number"),
        ({}, {"effects": "large"}, "effects must be numbers"),
    ],
)
def test_bad_input_is_explained(assumed, planned, message):
    with pytest.raises(InputError, match=message):
        verdict_power(assumed_variances(**{"baseline": 0.3} | assumed), **{"cases": 50} | planned)


def test_the_power_curve_draws_the_table_in_the_units_asked_for():
    curves = what_more_buys(assumed_variances(baseline=0.3), effect=None, cases=99, placebos=8)
    figure = power_plot(curves, label="Effect (points)", note="Assumed.", times=100)
    planned = curves[curves["design"] == "as planned"]
    drawn = figure.axes[0].lines[1].get_xydata()
    assert drawn == pytest.approx(100 * planned[["effect", "power_disparity"]].to_numpy())
    with pytest.raises(InputError, match="several power curves"):
        power_plot(curves.drop(columns="design"), label="", note="")


@pytest.mark.parametrize("check", CHECKS["CHECKS"], ids=lambda check: check.__name__)
def test_a_quick_subset_meets_the_calibration_targets(check):
    results = list(check(1500, np.random.default_rng(0), quick=True))
    assert results
    for scenario, measure, rate in results:
        low, high = CHECKS["TARGETS"][measure]
        assert low <= rate <= high, (scenario, measure)
