import numpy as np
import pytest
from statsmodels.stats.power import TTestPower

from workbench.errors import InputError
from workbench.stats.planning import (
    assumed_variances,
    pilot_variances,
    verdict_power,
    what_more_buys,
)
from workbench.stats.simulation import simulate

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
ROLES = {"outcome": "score", "factors": {"group": "control"}, "case": "case"}


@pytest.fixture(scope="module")
def pilot():
    return simulate("continuous", {"a": 0}, cases=6000, repeats=3, spread=0.5)


@pytest.mark.parametrize("size", [1, 4])
def test_planted_variances_are_recovered(pilot, size):
    pilot = pilot.assign(form=pilot["case"] // size)
    row = pilot_variances(pilot, **ROLES, cluster="form").iloc[0]
    assert row.case_variance == pytest.approx(2 * 0.05**2 / size, rel=0.2)
    assert row.repeat_variance == pytest.approx(2 * 0.1**2 / size, rel=0.03)
    assert (row.pilot_cases, row.pilot_repeats, row.cells) == (6000 / size, 3, size)


def test_power_to_detect_is_that_of_statsmodels():
    variances = assumed_variances(baseline=5, outcome_range=(0, 20), sd=3, case_sd=1, cells=2)
    row = verdict_power(variances, effects=-0.6, cases=40, repeats=3, comparisons=5).iloc[0]
    sd = np.sqrt(1 + 2 * 9 * 0.2 / 2 / 3)
    assert row.power_difference == pytest.approx(TTestPower().power(0.6 / sd, 40, 0.01), abs=0.003)
    assert row.margin == 1


def test_repeats_buy_nothing_from_a_model_that_repeats_itself():
    variances = assumed_variances(baseline=0.4, consistency=1)
    power = what_more_buys(variances, effect=0.15, cases=24).set_index("design")["power_difference"]
    assert power["as planned"] == power["four times the repeats"] < power["twice the cases"]


def test_more_cases_do_not_make_up_for_few_names(pilot):
    name = pilot["group"].cat.codes * 5 + pilot["case"] % 5
    rows = pilot.assign(
        name=name, score=pilot["score"] + np.random.default_rng(0).normal(0, 0.05, 10)[name]
    )
    blind, aware = (
        verdict_power(pilot_variances(rows, **ROLES, names=names), effects=0.02).iloc[0]
        for names in (None, "name")
    )
    assert blind.power_difference > 0.99 and aware.power_difference < 0.3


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
