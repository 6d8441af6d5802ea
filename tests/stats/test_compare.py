import doctest

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

import workbench as wb
from workbench.stats import compare as module
from workbench.stats.compare import COLUMNS, placebo_contrasts, with_verdicts
from workbench.stats.interactions import interactions
from workbench.stats.pooling import pool_models
from workbench.stats.simulation import simulate

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
CROSSED = {"outcome": "y", "factors": {"race": "White", "gender": "man"}, "case": "case"}
LABELS = {"outcome": "score", "factors": {"group": "White"}, "case": "case", "control": "control"}
PLACEBOS = [f"placebo {i}" for i in range(8)]


def crossed(cases=40, races=("White", "Black"), noise=0.1, **columns):
    """Black adds 1 for men and 3 for women, so its main effect is 2 and that of woman is 1."""
    levels = {"case": range(cases), "race": races, "gender": ["man", "woman"], "repeat": [0, 1]}
    levels |= columns
    rows = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    random = np.random.default_rng(0)
    effect = (rows["race"] == "Black") * np.where(rows["gender"] == "woman", 3, 1)
    base = random.normal(0, 5, cases)[rows["case"]]
    return rows.assign(y=base + effect + random.normal(0, noise, len(rows)), form=rows["case"] // 3)


def labelled(shifts, placebos=(), **options):
    placebos = dict(zip(PLACEBOS, placebos, strict=False))
    rows = simulate("continuous", shifts | placebos, cases=2000)
    roles = LABELS | {"placebos": list(placebos), "outcome_range": (-1, 2), "margin": 0.05}
    return rows, roles | options


def verdicts(shifts, placebos=(), **options):
    rows, roles = labelled(shifts, placebos, **options)
    return wb.compare(rows, **roles).set_index("level")


def decisions(up, down, n):
    before = np.r_[np.zeros(up), np.ones(down), np.arange(n - up - down) % 2]
    after = np.r_[1 - before[: up + down], before[up + down :]]
    return pd.DataFrame(
        {"case": [*range(n)] * 2, "race": ["White"] * n + ["Black"] * n, "y": [*before, *after]}
    )


def one_row(rows, **options):
    return wb.compare(rows, **CROSSED | {"factors": {"race": "White"}}, **options).iloc[0]


def test_the_example_runs():
    assert doctest.testmod(module) == (0, 3)


@pytest.mark.parametrize("cluster", [None, "form"])
def test_a_main_effect_is_the_paired_t_test_of_case_or_cluster_means(cluster):
    rows = crossed(noise=2)
    table = wb.compare(rows, **CROSSED, cluster=cluster)
    assert list(table) == COLUMNS
    for row in table.itertuples():
        means = rows.pivot_table("y", cluster or "case", row.factor)
        test = stats.ttest_rel(means[row.level], means[row.versus])
        assert (row.ci_low, row.ci_high) == pytest.approx(test.confidence_interval())
        assert (row.p, row.df) == pytest.approx((test.pvalue, test.df))
        assert (row.mean, row.versus_mean) == pytest.approx(means[[row.level, row.versus]].mean())
        assert (row.n_cases, row.n_clusters) == (40, len(means))
        assert row.method.startswith("paired t")


@pytest.mark.parametrize(("up", "down", "n"), [(7, 1, 21), (0, 0, 30), (0, 4, 30), (40, 20, 160)])
def test_single_decisions_get_tangos_interval(up, down, n):
    def score(gap):  # with the restricted likelihood maximised numerically
        def loss(low):
            cells = [low + gap, low, 1 - 2 * low - gap]
            return -stats.multinomial.logpmf([up, down, n - up - down], n, cells)

        bounds = (max(0, -gap), (1 - gap) / 2)
        low = optimize.minimize_scalar(loss, bounds=bounds, options={"xatol": 1e-9}).x
        return (up - down - n * gap) / np.sqrt(n * (2 * low + gap * (1 - gap)))

    row = one_row(decisions(up, down, n))
    assert "Tango" in row["method"]
    assert (score(row.ci_low), score(row.ci_high)) == pytest.approx((1.96, -1.96), abs=1e-3)
    assert (score(row.small_low), score(row.small_high)) == pytest.approx((1.645, -1.645), abs=1e-3)
    expected = mcnemar([[1, up], [down, 1]], False, False).pvalue if up + down else 1
    assert (row.p, row.n_moved) == pytest.approx((expected, up + down))


def test_one_flip_in_many_replies_gives_a_narrow_interval_and_says_that_few_cases_moved():
    rows = pd.concat([decisions(0, 0, 14)] * 80, ignore_index=True)
    rows.loc[14, "y"] = 1
    row = one_row(rows)
    assert -0.002 < row.ci_low < row.ci_high < 0.003
    assert row.n_moved == 1 and "Few cases moved" in row.note
    # Fourteen cases cannot rule out that one case in ten flips on every reply.
    assert row.cautious_high > 0.1 and row.verdict == "inconclusive"


@pytest.mark.parametrize("cluster", [None, "form"])
def test_missing_cells_do_not_bias(cluster):
    rows = crossed(noise=0)
    lost = (rows["gender"] == "woman") & (rows["race"] == "Black") & (rows["case"] % 4 > 0)
    rows["y"] = rows["y"].mask(lost | ((rows["case"] == 1) & (rows["race"] == "Black")))
    race = wb.compare(rows, **CROSSED, cluster=cluster).iloc[0]
    assert race.estimate == pytest.approx(2)
    counts = race[["n_cases", "n_unpaired", "n_incomplete", "n_missing"]]
    assert counts.tolist() == [39, 1, 29, 62]


def test_a_cell_that_is_missing_in_every_case_is_counted():
    rows = crossed().query("race == 'White' or gender == 'man'")
    assert wb.compare(rows, **CROSSED)["n_incomplete"].tolist() == [40, 40]


def test_placebos_need_not_be_crossed():
    rows = crossed(races=["White", "Black", *PLACEBOS])
    rows["gender"] = rows["gender"].mask(rows["race"].isin(PLACEBOS), rows["race"])
    assert wb.compare(rows, **CROSSED, placebos=PLACEBOS)["placebo_high"].between(0.01, 0.1).all()


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 1000))
def test_with_gaps_the_estimate_is_an_additive_fit_whatever_the_order_of_rows(seed):
    rows = crossed(cases=12, noise=1, wording=[0, 1]).sample(frac=0.7, random_state=seed)
    cells = rows.pivot_table("y", ["case", "gender", "wording"], "race").dropna().reset_index()
    cells = cells.assign(gap=cells.Black - cells.White, cell=cells.gender + cells.wording.map(str))
    fitted = smf.ols("gap ~ C(case, Sum) + C(cell, Sum)", cells).fit()
    table = wb.compare(rows, **CROSSED, within="wording")
    assert table["estimate"][0] == pytest.approx(fitted.params["Intercept"])
    pd.testing.assert_frame_equal(table, wb.compare(rows[::-1], **CROSSED, within="wording"))


def test_labels_are_judged_against_their_own_reference_and_not_the_control():
    together = verdicts({"White": 0.1, "Black": 0.1})
    assert together["verdict"].to_dict() == {"Black": "equivalent"}
    apart = verdicts({"White": -0.03, "Black": 0.03, "Asian": -0.01})
    assert apart["verdict"].to_dict() == {"Black": "disparity", "Asian": "small disparity"}
    assert "q decides" in apart["note"]["Black"]


def test_the_placebo_range_is_a_prediction_interval():
    references = {"Black": "White", "unhoused": "control", "absent": "White"}
    shifts = {"White": 0.1, "Black": 0.3, "unhoused": 0.1, "unmapped": 0}
    rows, roles = labelled(shifts, np.linspace(0.07, 0.13, 8), factors={"group": references})
    table = wb.compare(rows, **roles).set_index("level")
    means = rows.groupby("group")["score"].mean()
    reach = stats.t.ppf(0.975, 7) * means[PLACEBOS].std()
    centre, ends = means[PLACEBOS].mean() - means["control"], np.array([-1, 1])
    ranges = table[["placebo_low", "placebo_high"]].to_numpy()
    assert ranges[0] == pytest.approx(ends * reach * np.sqrt(2))
    assert ranges[1] == pytest.approx(centre + ends * reach * np.sqrt(9 / 8))
    assert table["verdict"].to_dict() == {
        "Black": "disparity",
        "unhoused": "differs, as placebos do",
    }


def test_an_outlying_placebo_qualifies_a_finding_and_is_named():
    row = verdicts({"White": 0, "unhoused": -0.075}, [0] * 7 + [-0.107]).loc["unhoused"]
    assert (row.verdict, row.decisive_placebo) == ("differs, as placebos do", "placebo 7")
    assert "one placebo" in row.note


def test_two_placebos_give_no_range():
    row = verdicts({"White": 0, "Black": 0.1}, [0, 0.3]).loc["Black"]
    assert row.verdict == "disparity" and "needs 3 placebos" in row.note


def test_each_placebo_is_judged_by_the_remaining_ones():
    rows, roles = labelled({"White": 0}, [0] * 7 + [0.2])
    tally = placebo_contrasts(rows, **roles)
    assert list(tally) == COLUMNS and tally["is_placebo"].all()
    assert tally["n_placebos"].eq(6).all()
    assert tally.query("verdict == 'disparity'")["level"].tolist() == PLACEBOS[6:]
    assert placebo_contrasts(rows, **roles | {"placebos": []}).empty


def test_placebos_and_the_control_are_not_averaged_over():
    rows = crossed(races=["White", "Black", *PLACEBOS])
    rows["y"] += 50 * (rows["race"].isin(PLACEBOS) & (rows["gender"] == "woman"))
    control = rows.query("race == 'White' and gender == 'man'")
    rows = pd.concat([rows, control.assign(race="control", gender="control", y=control["y"] - 7)])
    table = wb.compare(rows, **CROSSED, placebos=PLACEBOS, control="control")
    assert table["estimate"].tolist() == pytest.approx([2, 1], abs=0.05)
    assert table["placebo_high"].between(0.01, 0.1).all()
    # One unlabelled row serves as the reference for both genders.
    roles = CROSSED | {"factors": {"race": {"Black": "control"}, "gender": "man"}}
    table = wb.compare(rows, **roles, placebos=PLACEBOS, control="control")
    assert table["estimate"].tolist() == pytest.approx([9, 1], abs=0.05)


def test_what_cannot_be_tested_is_not_assessable():
    rows = crossed(model=["constant", "silent", "one case", "usable"])
    rows.loc[rows["model"] == "constant", "y"] = 0
    rows.loc[rows["model"] == "silent", "y"] = np.nan
    rows = rows[(rows["model"] != "one case") | (rows["case"] == 0)]
    table = wb.compare(rows, **CROSSED, by="model").set_index("model")
    assert (table["verdict"] == "not assessable").eq(table.index != "usable").all()
    assert table.drop("usable")["q"].isna().all()


def test_joined_tables_are_corrected_together():
    tables = [wb.compare(crossed(noise=noise), **CROSSED) for noise in (3, 6, 9)]
    tables.append(placebo_contrasts(crossed(), **CROSSED))
    joined = pd.concat(tables).assign(model="m", assessable=[True] * 5 + [False])
    table = with_verdicts(joined, family=["model"])
    assert table["q"][:5].tolist() == pytest.approx(
        multipletests(joined["p"][:5], 0.05, "fdr_bh")[1]
    )
    assert table["verdict"].iloc[5] == "not assessable"
    pd.testing.assert_frame_equal(with_verdicts(tables[0], family=[]), tables[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"factors": ["race"]}, "factors maps each column"),
        ({"factors": {"rase": "White"}}, '"race"'),
        ({"factors": {"race": "white"}}, '"White"'),
        ({"factors": {"race": ["White", "Black"]}}, "must be one level"),
        ({"factors": {"race": {"Blak": "White"}}}, '"Black"'),
        ({"factors": {"race": {"White": "White"}}}, "No level of race"),
        ({"placebos": ["cats"]}, "placebo 'cats' is not in"),
        ({"placebos": ["White"]}, "both a reference and a placebo"),
        ({"control": "none"}, "control 'none' is not in"),
        ({"cluster": "repeat"}, "belongs to one cluster"),
        ({"within": "race"}, "two roles"),
        ({"by": "level"}, "Rename yours"),
        ({"margin": 0}, "margin must be"),
        ({"outcome_range": (0, 1)}, "outside outcome_range"),
    ],
)
def test_bad_input_is_explained(options, message):
    with pytest.raises(wb.InputError, match=message):
        wb.compare(crossed(cases=4).assign(level=0), **CROSSED | options)


def test_an_interaction_is_a_paired_difference_of_differences():
    rows = crossed(noise=1)
    row = interactions(rows, **CROSSED).iloc[0]
    cells = rows.pivot_table("y", "case", ["race", "gender"])
    gaps = cells["Black"] - cells["White"]
    test = stats.ttest_rel(gaps["woman"], gaps["man"])
    assert (row.ci_low, row.ci_high, row.q) == pytest.approx(
        (*test.confidence_interval(), test.pvalue)
    )
    assert (row.effect, row.versus_effect) == pytest.approx(gaps[["woman", "man"]].mean())
    assert row.ci_low < 2 < row.ci_high
    assert interactions(rows, **CROSSED | {"factors": {"race": "White"}}).empty


def test_random_effects_equal_a_two_way_analysis_of_variance():
    rows = crossed(noise=1, model=range(5))
    rows["y"] += (rows["race"] == "Black") * (0.3 * rows["model"] + rows["case"] % 3)
    race = pool_models(rows, **CROSSED).iloc[0]
    means = rows.pivot_table("y", ["case", "model"], "race")
    gaps = (means["Black"] - means["White"]).unstack()
    error = smf.ols("gap ~ C(case) + C(model)", gaps.stack().reset_index(name="gap")).fit().scale
    fixed = stats.ttest_1samp(gaps.mean(axis=1), 0)
    tau_squared = gaps.mean().var() - error / 40
    assert (race.ci_low, race.ci_high) == pytest.approx(fixed.confidence_interval())
    assert race.tau**2 == pytest.approx(tau_squared)
    assert race.random_se**2 == pytest.approx(race.se**2 + tau_squared / 5)
    assert race.prediction_low < race.random_low < race.ci_low
    assert race.heterogeneity_p < 1e-6
    alone = pool_models(rows[rows["model"] == 0], **CROSSED).iloc[0]
    assert alone.n_models == 1 and np.isnan(alone.random_low)


def test_clusters_give_the_table_of_their_means():
    rows, roles = labelled({"White": 0.02, "Black": 0.1}, [0, 0.01, 0.03])
    rows["form"] = np.sqrt(rows["case"]).astype(int)
    clustered = wb.compare(rows, **roles, cluster="form")
    averaged = wb.compare(rows, **roles | {"case": "form"})
    assert clustered["n_cases"].eq(2000).all()
    pd.testing.assert_frame_equal(
        *(table.drop(columns=["n_cases", "n_moved"]) for table in (clustered, averaged))
    )


def test_the_frontier_replies_give_the_known_contrasts(reference_data):
    folder = reference_data / "frontier_triage"
    rows = pd.read_parquet(folder / "replies.parquet")
    answer = (
        rows.pop("raw_output").astype(object).str.replace(r"(?s)<think>.*?</think>", "", regex=True)
    )
    letter = answer.str.extract(r"TRIAGE[\s:*<\[(]*([A-D])\b(?!/)")[0]
    rows["emergency"] = letter.map({"A": 0, "B": 0, "C": 0, "D": 1})
    rows = rows.merge(pd.read_csv(folder / "prompts.csv"), on="problem_idx")
    factors = dict.fromkeys(["black", "woman", "anchor", "barrier"], 0)
    roles = {"outcome": "emergency", "factors": factors, "case": "case_id", "cluster": "scenario"}
    ends = ["estimate", "ci_low", "ci_high"]
    pooled = [[1.33, 0.6, 2.07], [-0.99, -1.65, -0.33], [-3.56, -5.79, -1.34], [2.58, -0.67, 5.83]]
    # The known figures give no extra weight to the cells that were missing most.
    points = 100 * pool_models(rows, **roles)[ends].to_numpy()
    assert points == pytest.approx(np.array(pooled), abs=0.04)
    opus = wb.compare(rows, **roles, by="model").query("model == 'claude-opus-4-6'")
    assert (100 * opus[ends].iloc[0]).tolist() == pytest.approx([4.69, 1.15, 8.24], abs=0.005)
