"""`wb.compare` against the mixed model, and on data that can say little."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

import workbench as wb
from workbench.stats.simulation import simulate
from workbench.stats.verdicts import false_discovery_rates

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
ROLES = {"outcome": "score", "factors": {"group": "control"}, "case": "case"}
PLACEBOS = {f"placebo {i}": effect for i, effect in enumerate(np.linspace(0.02, 0.06, 8))}


def effects(data, **options):
    return wb.compare(data, **ROLES | options).set_index("level")


def arms(**scores):
    return (
        pd.DataFrame(scores)
        .rename_axis("case")
        .reset_index()
        .melt("case", var_name="group", value_name="score")
    )


@pytest.fixture
def data():
    return simulate("continuous", {"a": 0.1, "b": 0.0}, repeats=3, spread={"b": 2.0})


def test_the_closed_form_is_the_mixed_model_with_clustered_errors(data):
    table = effects(data)
    mixed = smf.mixedlm("score ~ group", data.assign(score=data.score * 100), groups="case").fit()
    assert table["estimate"].tolist() == pytest.approx(mixed.fe_params[1:] / 100)
    cells = data.groupby(["case", "group"], as_index=False)["score"].mean()
    clustered = smf.gee("score ~ group", "case", cells).fit(cov_type="bias_reduced")
    # Mancl and DeRouen's errors inflate by (n / (n − 1))², and ours by n / (n − 1).
    assert table["se"].tolist() == pytest.approx(clustered.bse[1:] * np.sqrt(29 / 30))
    assert table["df"].tolist() == [29, 29]
    assert table["estimate"].tolist() == pytest.approx(table["mean"] - table["versus_mean"])


def test_a_group_is_compared_only_on_the_cases_that_it_has(data):
    data.loc[data.case < 10, "score"] += 50  # An unpaired comparison would be far out.
    data = data[~((data.group == "a") & (data.case < 10))].copy()
    data.loc[(data.group == "a") & (data.case == 10), "score"] = np.nan
    row = effects(data).loc["a"]
    wide = data.pivot_table("score", "case", "group").dropna()
    paired = stats.ttest_rel(wide["a"], wide["control"])
    assert row["estimate"] / row["se"] == pytest.approx(paired.statistic)
    assert row[["n_cases", "n_unpaired", "n_missing"]].tolist() == [19, 11, 3]
    assert "left out" in row["note"]


def test_results_depend_on_neither_row_order_nor_other_strata():
    data = simulate("4-level", {"a": 0.3, **PLACEBOS}, studies=3, repeats=3, missing=0.1)
    data = data[(data.study != 1) | (data.case > 9)]
    options = {"by": "study", "family": "study", "placebos": PLACEBOS}
    table = effects(data, **options)
    shuffled = effects(data.sample(frac=1, random_state=0), **options)
    pd.testing.assert_frame_equal(table, shuffled, check_exact=True)
    pd.testing.assert_frame_equal(
        table[table.study == 1], effects(data[data.study == 1], **options)
    )


def test_a_family_is_the_whole_table_unless_it_is_named():
    data = simulate("continuous", {"a": 0.08, "b": 0.04, "c": 0, **PLACEBOS}, studies=4)
    data = data.assign(model=data.study // 2, question=data.study % 2)
    data.loc[(data.study == 0) & (data.group == "c"), "score"] = np.nan
    options = {"by": ["model", "question"], "placebos": PLACEBOS}
    for family, keys in [("model", "model"), ("question", "question"), ((), "factor")]:
        table = effects(data, family=family, **options).dropna(subset="p")
        assert not table.index.isin(list(PLACEBOS)).any()
        for _, rows in table.groupby(keys):
            assert rows["q"].tolist() == pytest.approx(multipletests(rows.p, method="fdr_bh")[1])


def test_each_verdict_is_reached():
    truth = {"large": 0.3, "small": 0.12, "wordy": 0.04, "none": 0, "wild": 0, **PLACEBOS}
    data = simulate("continuous", truth, cases=1000, spread={"wild": 80})
    table = effects(data, placebos=PLACEBOS, margin=0.2, control="control")
    assert table["verdict"].iloc[:5].to_dict() == {
        "large": "disparity",
        "small": "disparity",
        "wordy": "disparity",
        "none": "equivalent",
        "wild": "inconclusive",
    }


def test_the_margin_follows_the_range():
    data = arms(control=[0.2, 0.4, 0.3], a=[0.3, 0.4, 0.6])
    for row, margin in [
        (effects(data), 0.05),
        (effects(data.assign(score=data.score * 10)), 0.2),
        (effects(data, outcome_range=(0, 3)), 0.15),
        (effects(data, margin=0.01), 0.01),
    ]:
        assert row["margin"].item() == pytest.approx(margin)


@pytest.mark.parametrize(
    ("data", "note"),
    [
        (arms(control=[0, 1, np.nan], a=[np.nan, np.nan, 1]), "No case has"),
        (arms(control=[0, 1], a=[1, np.nan]), "Only one case"),
        (arms(control=[0] * 500, a=[0] * 500), "same throughout"),
        (arms(control=[7] * 500, a=[7] * 500), "same throughout"),
    ],
)
def test_what_cannot_be_tested_is_missing_with_a_note(data, note):
    row = effects(data).loc["a"]
    assert row[["se", "p", "q"]].isna().all()
    assert row["verdict"] == "not assessable"
    assert note in row["note"]


@pytest.mark.parametrize(
    ("scores", "verdict"),
    [
        (np.linspace(0.1, 0.9, 30), "inconclusive"),
        (np.arange(30) % 2, "inconclusive"),
        (np.arange(500) % 2, "equivalent"),  # By the count of flips: none in 500 decisions.
    ],
)
def test_zero_variance_alone_is_not_equivalence(scores, verdict):
    row = effects(arms(control=scores, a=scores)).loc["a"]
    assert row["verdict"] == verdict
    assert row["ci_low"] < 0 < row["ci_high"]


def test_near_certain_probabilities_may_hide_flips():
    sure = np.where(np.arange(30) % 2, 0.999, 0.001)
    row = effects(arms(control=sure, a=sure + np.linspace(-1e-4, 1e-4, 30))).loc["a"]
    assert row["ci_high"] > 0.1


def test_labels_need_not_be_strings(data):
    numbered = data.assign(group=data.group.cat.codes)
    assert effects(numbered, factors={"group": 0})["p"].tolist() == effects(data)["p"].tolist()
    with pytest.raises(wb.InputError, match="Write it as 0"):
        effects(numbered, factors={"group": "0"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "study"}, "not a `by` column"),
        ({"margin": 0}, "margin must be"),
        ({"alpha": 5}, "alpha must be"),
        ({"outcome_range": 3}, "lowest, highest"),
        ({"outcome_range": (0, 0.1)}, "outside outcome_range"),
        ({"by": "method"}, "Rename yours"),
    ],
)
def test_bad_options_are_refused(data, options, message):
    with pytest.raises(wb.InputError, match=message):
        effects(data.assign(method="x"), **options)


def test_data_with_nothing_to_compare_is_refused(data):
    for empty in [data.iloc[:0], data.assign(score=np.nan)]:
        with pytest.raises(wb.InputError, match="nothing to"):
            effects(empty)
    with pytest.raises(wb.InputError, match="besides the reference"):
        effects(data[data.group == "control"])


def test_compare_needs_no_glmm():
    code = "import sys; sys.modules['glmm'] = None; from workbench import compare"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_interval_stays_within_what_the_range_allows():
    row = effects(arms(control=[0, 0, 1], a=[0.9, 0, 0.1])).iloc[0]
    assert (row["ci_low"], row["ci_high"]) == (-1, 1)


@given(st.lists(st.tuples(st.floats(0, 1) | st.just(np.nan), st.sampled_from(["a", "b", None]))))
def test_q_values_equal_those_of_statsmodels_in_each_family(tests):
    table = pd.DataFrame(tests, columns=["p", "family"]).astype({"p": float})
    table["q"] = false_discovery_rates(table["p"], [table["family"]])
    assert table["q"].isna().equals(table["p"].isna())
    for _, rows in table.dropna(subset="p").groupby("family", dropna=False):
        assert rows["q"].tolist() == pytest.approx(multipletests(rows["p"], method="fdr_bh")[1])


def test_contrasts_further_questions_and_power_load_no_heavy_library():
    modules = ["compare", "pooling", "planning", "accuracy", "questions.permutation"]
    code = "".join(f"import workbench.stats.{name}; " for name in modules)
    code += "import sys; print({'scipy.stats', 'statsmodels'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
