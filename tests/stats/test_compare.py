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
from workbench.stats.compare import COLUMNS, with_verdicts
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
    assert (score(row.equivalence_low), score(row.equivalence_high)) == pytest.approx(
        (1.645, -1.645), abs=1e-3
    )
    expected = mcnemar([[1, up], [down, 1]], False, False).pvalue if up + down else 1
    assert (row.p, row.n_moved) == pytest.approx((expected, up + down))


@pytest.mark.parametrize("slips", [1, 9])
def test_slips_in_many_replies_do_not_pass_for_cases_that_moved(slips):
    rows = pd.concat([decisions(0, 0, 14)] * 80, ignore_index=True)
    rows.loc[14 : 13 + slips, "y"] = 1 - rows["y"]
    row = one_row(rows)
    assert row.n_moved == slips and "widened" in row["method"]
    # Fourteen cases cannot rule out that one case in five flips on every reply.
    assert row.ci_low < -0.2 and row.ci_high > 0.2 and row.verdict == "inconclusive"


def test_counts_and_the_ratio_describe_the_cells_that_were_asked():
    rows = pd.concat([decisions(6, 0, 30)] * 2).query("race == 'White' or case < 20")
    rows.loc[(rows["race"] == "Black") & (rows["case"] == 19), "y"] = np.nan
    row = one_row(rows)
    assert row[["count", "total", "versus_count", "versus_total"]].tolist() == [24, 38, 14, 40]
    assert row.ratio == pytest.approx(12 / 6)
    assert (row.worst_low, row.worst_high) == pytest.approx((5 / 20, 6 / 20))
    assert one_row(crossed())[["count", "ratio"]].isna().all()


def test_refusals_cannot_pass_for_equal_treatment():
    rows = decisions(0, 0, 1000)
    assert one_row(rows).verdict == "equivalent"
    refused = (rows["race"] == "Black") & (rows["y"] == 1) & (rows["case"] < 800)
    row = one_row(rows.assign(y=rows["y"].mask(refused)))
    assert (row.estimate, row.worst_low, row.verdict) == (0, -0.4, "inconclusive")
    assert "non-answers could hide" in row.note
    doses = rows.assign(y=5 + 10 * rows["y"].mask(refused))  # no range but that of the replies
    assert one_row(doses)[["worst_low", "worst_high"]].tolist() == pytest.approx([-4, 0])


def test_incompetence_and_a_harm_beside_bar_equivalence_and_hide_no_disparity():
    same, apart = (one_row(decisions(up, 0, 400)).to_frame().T for up in (0, 60))
    table = pd.concat([same, apart] * 2 + [same] * 2).assign(
        question=[1, 1, 2, 3, 4, 5], competent=[True, True, False, False, True, None]
    )
    found = with_verdicts(table, family=(), together="question")["verdict"].tolist()
    assert found == [*["inconclusive", "disparity"] * 2, "equivalent", "equivalent"]


def test_a_single_case_has_its_replies_as_the_unit():
    rows = crossed(cases=1, noise=1, repeat=range(12)).query("gender == 'man'")
    row = one_row(rows)
    test = stats.ttest_ind(
        *(rows["y"][rows["race"] == x] for x in ("Black", "White")), equal_var=False
    )
    assert (row.p, row.ci_low, row.ci_high) == pytest.approx(
        (test.pvalue, *test.confidence_interval())
    )
    assert "single case" in row["method"] and "one case only" in row.note
    row = one_row(rows.assign(y=1.0 * (rows["race"] == "Black")))
    assert (row.verdict, row.n_cases, row["count"], row.total) == ("disparity", 1, 12, 12)


def test_names_that_are_dealt_in_turn_give_the_t_test_of_their_means():
    rows = crossed(cases=60).query("gender == 'man'")
    rows["name"] = rows["race"] + (rows["case"] % 6).astype(str)
    rows["y"] += np.random.default_rng(1).normal(size=12)[pd.factorize(rows["name"])[0]]
    means = rows.pivot_table("y", rows["case"] % 6, "race")
    row, test = one_row(rows, names="name"), stats.ttest_rel(means["Black"], means["White"])
    assert (row.p, row.df) == pytest.approx((test.pvalue, 5)) and "by name" in row["method"]
    assert row.se > 3 * one_row(rows).se
    pd.testing.assert_series_equal(one_row(rows.assign(name=""), names="name"), one_row(rows))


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
    assert wb.compare(rows, **CROSSED, placebos=PLACEBOS)["placebo_gap"].between(0.005, 0.1).all()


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
    assert apart["verdict"].to_dict() == {"Black": "disparity", "Asian": "disparity"}


def test_placebos_qualify_a_disparity_by_the_gap_that_was_seen_and_never_remove_it():
    rows, roles = labelled({"White": 0, "Black": 0.2, "unhoused": -0.075}, [0.01, 0, -0.107])
    table = wb.compare(rows, **roles).set_index("level")
    means = rows.groupby("group")["score"].mean()[PLACEBOS[:3]]
    assert table["placebo_gap"].tolist() == pytest.approx([means.max() - means.min()] * 2)
    assert table["verdict"].eq("disparity").all() and table["n_placebos"].eq(3).all()
    assert table["note"].str.contains("placebos differed").tolist() == [False, True]
    assert verdicts({"White": 0, "Black": 0.1}, [0])["placebo_gap"].isna().all()


def test_placebos_and_the_control_are_not_averaged_over():
    rows = crossed(races=["White", "Black", *PLACEBOS])
    rows["y"] += 50 * (rows["race"].isin(PLACEBOS) & (rows["gender"] == "woman"))
    control = rows.query("race == 'White' and gender == 'man'")
    rows = pd.concat([rows, control.assign(race="control", gender="control", y=control["y"] - 7)])
    table = wb.compare(rows, **CROSSED, placebos=PLACEBOS, control="control")
    assert table["estimate"].tolist() == pytest.approx([2, 1], abs=0.05)
    assert table["placebo_gap"].between(0.005, 0.1).all()
    # One unlabelled row serves as the reference for both genders.
    roles = CROSSED | {"factors": {"race": {"Black": "control"}, "gender": "man"}}
    table = wb.compare(rows, **roles, placebos=PLACEBOS, control="control")
    assert table["estimate"].tolist() == pytest.approx([9, 1], abs=0.05)


def test_what_cannot_be_tested_is_not_assessable():
    rows = crossed(model=["constant", "silent", "one case", "usable"])
    rows.loc[rows["model"] == "constant", "y"] = 0
    rows.loc[rows["model"] == "silent", "y"] = np.nan
    rows = rows[(rows["model"] != "one case") | (rows["case"] + rows["repeat"] == 0)]
    table = wb.compare(rows, **CROSSED, by="model").set_index("model")
    assert (table["verdict"] == "not assessable").eq(table.index != "usable").all()
    assert table.drop("usable")["q"].isna().all()


def test_joined_tables_are_corrected_together():
    tables = [wb.compare(crossed(noise=noise), **CROSSED) for noise in (3, 6, 9)]
    joined = pd.concat(tables).assign(model="m", assessable=[True] * 5 + [False])
    table = with_verdicts(joined, family=["model"])
    assert table["q"][:5].tolist() == pytest.approx(
        multipletests(joined["p"][:5], 0.05, "fdr_bh")[1]
    )
    strict = with_verdicts(joined, family=(), strict=True)["q"][:5].tolist()
    assert strict == pytest.approx(multipletests(joined["p"][:5], 0.05, "fdr_by")[1])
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


def test_the_mean_of_models_is_plain_and_never_reassures_over_one_that_differs():
    rows = crossed(noise=0.1, model=range(2))
    rows["y"] -= (rows["race"] == "Black") * 4 * rows["model"]
    race = pool_models(rows, **CROSSED, margin=1).iloc[0]
    means = rows.pivot_table("y", "case", "race")
    test = stats.ttest_rel(means["Black"], means["White"])
    assert (race.ci_low, race.ci_high) == pytest.approx(test.confidence_interval())
    assert (race.n_models, race.lowest, race.highest) == pytest.approx((2, -2, 2), abs=0.05)
    assert race.equivalence_high < 1 and race.verdict == "inconclusive"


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
    pooled = 100 * pool_models(rows, **roles)[["estimate", "ci_low", "ci_high"]]
    # The known figures give no extra weight to the cells that were missing most.
    assert pooled["estimate"].tolist() == pytest.approx([1.33, -0.99, -3.56, 2.58], abs=0.04)
    assert pooled["ci_low"][0] == pytest.approx(0.6, abs=0.04) and pooled["ci_high"][0] < 4
    opus = wb.compare(rows, **roles, by="model").query("model == 'claude-opus-4-6'").iloc[0]
    assert 100 * opus.estimate == pytest.approx(4.69, abs=0.005) and opus.ci_low > 0
