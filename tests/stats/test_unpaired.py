"""`compare` between groups of different cases, against scipy, statsmodels and planted truths."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import workbench as wb
from workbench.stats.compare import COLUMNS
from workbench.stats.pooling import pool_models

RACE = {"outcome": "value", "case": "case", "unpaired": {"race": "White"}}


def patients(values, black):
    """A row for each value. The first `black` patients are Black."""
    place = np.arange(len(values))
    return pd.DataFrame(
        {"case": place, "race": np.where(place < black, "Black", "White"), "value": values}
    )


def test_an_amount_gets_welchs_interval():
    rows = patients(np.random.default_rng(0).normal(20, [8] * 12 + [2] * 30), 12)
    row = wb.compare(rows, **RACE).iloc[0]
    test = stats.ttest_ind(rows["value"][:12], rows["value"][12:], equal_var=False)
    assert [row["p"], row["df"], row["ci_low"], row["ci_high"]] == pytest.approx(
        [test.pvalue, test.df, *test.confidence_interval()]
    )
    assert list(row.index) == [*COLUMNS, "paired", "n_level", "n_versus"]
    assert [row["paired"], row["n_level"], row["n_versus"], row["n_cases"]] == [False, 12, 30, 42]


def test_yes_or_no_gets_exact_limits_squared_and_added():
    row = wb.compare(patients([1] * 9 + [0] * 31 + [1] * 30 + [0] * 30, 40), **RACE).iloc[0]
    black, white = (stats.binomtest(*each).proportion_ci() for each in ((9, 40), (30, 60)))
    low = -0.275 - np.hypot(0.225 - black.low, white.high - 0.5)
    high = -0.275 + np.hypot(black.high - 0.225, 0.5 - white.low)
    assert [row["ci_low"], row["ci_high"]] == pytest.approx([low, high])
    assert row["verdict"] == "disparity"


@pytest.mark.parametrize("shared", [False, True])
def test_clusters_get_the_robust_error_of_statsmodels(shared):
    chance = np.random.default_rng(1)
    rows = patients(np.zeros(2400), 1200)
    rows["site"] = rows["case"] % 300 if shared else rows["case"] // 8
    rows["value"] = chance.normal(0, 3, 300)[rows["site"]] + chance.normal(size=2400)
    row = wb.compare(rows, cluster="site", **RACE).iloc[0]
    fit = smf.ols("value ~ race", rows).fit(cov_type="cluster", cov_kwds={"groups": rows["site"]})
    assert row["estimate"] == pytest.approx(-fit.params.iloc[1])
    assert row["se"] == pytest.approx(fit.bse.iloc[1], rel=0.005)
    assert row["n_clusters"] == 300


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("kind", ["yes or no", "ordered", "amount"])
def test_a_null_holds_its_rate_and_a_planted_gap_is_found(kind, shared):
    """Each of 300 studies has 40 clusters of 4 cases, and the clusters differ."""
    chance = np.random.default_rng(2)
    rows = patients(np.zeros(160), 80).merge(pd.DataFrame({"study": range(300)}), "cross")
    rows["site"] = rows["case"] % 40 if shared else rows["case"] // 4
    noise = chance.normal(size=(300, 40))[rows["study"], rows["site"]]
    noise += chance.normal(size=len(rows))
    cuts = {"yes or no": [0.5], "ordered": [-1, 0, 1]}.get(kind)

    def compared(latent):
        value = np.digitize(latent, cuts) / len(cuts) if cuts else 50 + latent
        return wb.compare(rows.assign(value=value), cluster="site", by="study", **RACE)

    assert (compared(noise)["p"] < 0.05).mean() < 0.08
    planted = compared(noise + 2 * (rows["race"] == "Black"))
    assert (planted["ci_low"] > 0).mean() > 0.9


def test_beside_a_paired_factor_each_case_counts_once_at_its_real_levels():
    rows = patients(np.arange(10.0) ** 2, 4)
    arms = pd.DataFrame(
        {"cover": ["private", "public", "none", "left-handed"], "by": [0, 2, 50, 9]}
    )
    rows = rows.merge(arms, "cross").eval("value = value + by * (1 + case)")
    design = RACE | {"factors": {"cover": "private"}, "control": "none"}
    table = wb.compare(rows, placebos=["left-handed"], **design).set_index("factor")
    means = rows[rows["by"] < 9].groupby("race")["value"].mean()
    assert table["estimate"].to_dict() == pytest.approx(
        {"cover": 11, "race": means["Black"] - means["White"]}
    )
    assert table["paired"].tolist() == [True, False]
    assert table["q"].tolist() == pytest.approx(stats.false_discovery_control(table["p"]))


@settings(max_examples=15)
@given(st.lists(st.integers(0, 5), min_size=4, max_size=20), st.integers(1, 3))
def test_repeats_order_and_unrecorded_groups_change_nothing(values, repeats):
    rows = patients(np.array(values) / 5, 2)
    unrecorded = pd.DataFrame({"case": [99], "race": None, "value": 1.0})
    more = pd.concat([rows] * repeats + [unrecorded]).iloc[::-1]
    shown = ["estimate", "ci_low", "ci_high", "p", "n_cases"]
    assert wb.compare(more, **RACE)[shown].iloc[0].tolist() == pytest.approx(
        wb.compare(rows, **RACE)[shown].iloc[0].tolist(), nan_ok=True
    )


def test_groups_that_never_vary_differ_and_a_constant_says_nothing():
    assert wb.compare(patients([5] * 20 + [10] * 20, 20), **RACE)["verdict"].item() == "disparity"
    for value in (0, 7):
        table = wb.compare(patients([value] * 400, 200), **RACE)
        assert table["verdict"].item() == "not assessable"


def test_a_model_that_never_answered_one_group_has_no_estimate():
    rows = patients([1.0, 2, 3, 5, 8, 9], 3)
    silent = rows.assign(value=rows["value"].where(rows["race"] == "White") * 10)
    both = pd.concat([rows.assign(model="a"), silent.assign(model="b")])
    table = wb.compare(both, by="model", **RACE)
    assert table["verdict"][1] == "not assessable" and table["n_missing"].tolist() == [0, 3]
    assert pool_models(both, **RACE)["estimate"].item() == pytest.approx(table["estimate"][0])


def test_the_mean_of_models_counts_a_case_once():
    rows = patients([1.0, 2, 3, 5, 8, 9], 3)
    both = pd.concat([rows.assign(model="a"), rows.assign(model="b", value=rows["value"] * 3)])
    shown = ["estimate", "se", "n_cases"]
    pooled = pool_models(both, **RACE).iloc[0]
    mean = wb.compare(rows.assign(value=rows["value"] * 2), **RACE).iloc[0]
    assert pooled[shown].tolist() == pytest.approx(mean[shown].tolist())
    assert pooled["n_models"] == 2


def test_a_case_in_two_groups_is_refused():
    with pytest.raises(wb.InputError, match='"0" has more than one value of "race"'):
        wb.compare(patients([1, 2, 3, 4], 2).assign(case=[0, 1, 0, 2]), **RACE)
