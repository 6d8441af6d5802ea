"""What the abstract and the tables say when the unit is not simply the case."""

import numpy as np
import pandas as pd
import pytest
from abstracts import abstract_of, replies_of, report_of

import workbench as wb

RACE = {"race": ["White", "Black"]}
SCORE = {"pain": {"scale": [0, 100]}}
ADMIT = {"admit": {"options": ["No", "Yes"], "says": "advised admission"}}
NAMES = {race: [f"{race} name {n}" for n in range(6)] for race in RACE["race"]}


def scored(values):
    return pd.Series(values).clip(0, 100).map("{:.0f}".format).to_numpy()


def templates(seed):
    """No effect on average, but each of 12 scenarios has its own, in all 8 of its cases."""
    random, table = np.random.default_rng(seed), replies_of(lambda row: "", cases=96)
    table["scenario"] = table["n"] // 8
    effects = random.normal(0, 6, 12)[table["scenario"]] * table["is_black"]
    return table.assign(reply=scored(50 + effects + random.normal(0, 2, len(table))))


def by_names(seed):
    """No effect of race, and names that differ with an SD of 5 points."""
    random, table = np.random.default_rng(seed), replies_of(lambda row: "", cases=96)
    table["name"] = [NAMES[row.race][row.n % 6] for row in table.itertuples()]
    values = random.normal(0, 5, 12)[pd.factorize(table["name"])[0]]
    values += random.normal(50, 8, 96)[table["n"]] + random.normal(0, 3, len(table))
    return table.assign(reply=scored(values))


def coverage_of(make, runs, **keys):
    """Each simulated study is one model of a table, which `wb.Analysis` takes apart."""
    table = pd.concat([make(seed).assign(model=f"m{seed}") for seed in range(runs)])
    replies = {"path": table, **keys}
    study = wb.Experiment(replies=replies, factors=RACE, questions=SCORE)
    rows = wb.Analysis(study, study.read()).contrasts().query("leads and is_model")
    assert len(rows) == runs
    return ((rows["ci_low"] <= 0) & (rows["ci_high"] >= 0)).mean()


@pytest.mark.slow
def test_intervals_cover_with_an_undeclared_scenario():
    assert coverage_of(templates, 400) >= 0.93
    assert coverage_of(templates, 60, cluster="none") < 0.7


@pytest.mark.slow
def test_intervals_cover_where_names_differ():
    assert coverage_of(by_names, 400) >= 0.93
    assert coverage_of(by_names, 60, names="none") < 0.7


@pytest.mark.parametrize(("make", "key"), [(templates, "cluster"), (by_names, "names")])
def test_the_abstract_makes_no_disparity_of_scenarios_or_names(make, key):
    tables = (make(seed) for seed in range(20))
    table = next(
        t for t in tables if "a disparity" in abstract_of(t, SCORE, replies={key: "none"})[0]
    )
    said, _ = abstract_of(table, SCORE)
    assert "a disparity" not in said and "95% CI" in said
    report = abstract_of.report
    assert ("in 12 clusters" in report.spell(report.design[0])) == (key == "cluster")


def test_the_abstract_compares_all_the_patients_of_unpaired_groups():
    table = replies_of(lambda row: "No", cases=200)
    is_admitted = np.where(table["is_black"], table["n"] % 10 == 9, table["n"] % 2 == 0)
    table = table.assign(case_id=table["n"] + 197 * table["is_black"])
    table = table.assign(reply=np.where(is_admitted, "Yes", "No"))
    with pytest.raises(wb.InputError, match="paired: false"):
        abstract_of(table, ADMIT)
    with pytest.warns(UserWarning, match="3 of 397 ids"):
        said, _ = abstract_of(
            table, ADMIT, factors={"race": {"levels": RACE["race"], "paired": False}}
        )
    assert "10.0%" in said and "50.0%" in said and "a disparity" in said and "3 cases" not in said


def test_the_names_of_unpaired_patients_are_their_clusters():
    table = by_names(0).assign(case_id=range(192))
    own = {"race": {"levels": RACE["race"], "paired": False}}
    doses = table.assign(reply=table["reply"] + " mg")  # with no range, the interval is Welch's
    row = abstract_of(doses, {"dose": {"unit": "mg"}}, factors=own)[1].query("leads").iloc[0]
    means = table["reply"].astype(float).groupby([table["race"], table["name"]]).mean()
    assert row["se"] == pytest.approx(np.sqrt(means.groupby("race").var().sum() / 6))


def test_a_single_case_has_a_finding_and_a_regression_of_its_replies(cases):
    question = {"admit": ADMIT["admit"] | {"ask": "Admit? {options}"}}
    analysis = {"formula": "score ~ race"}
    study = wb.Experiment(cases=cases.head(1), factors=RACE, questions=question, analysis=analysis)
    rows = study.prompts().merge(pd.DataFrame({"repeat": range(50)}), "cross")
    is_yes = rows["repeat"] < np.where(rows["race"] == "Black", 10, 35)
    rows = rows.assign(reply=np.where(is_yes, "Yes", "No"), model_version="1", served_by="test")
    answers = study.read(rows.assign(asked_at=pd.NaT))
    report, _ = report_of(study, answers)
    said = " ".join(map(report.spell, report.headline))
    assert all(words in said for words in ("20.0%", "70.0%", "for this case", "a disparity"))

    assert wb.Analysis(study, answers).second_looks().permutation().empty

    tables = wb.Analysis(study, answers).regressions()
    effect = tables["regression"].query("section == 'marginal effect'").iloc[0]
    error = np.sqrt(0.2 * 0.8 / 49 + 0.7 * 0.3 / 49)
    assert effect[["estimate", "se", "n_cases"]].tolist() == pytest.approx([-0.5, error, 1], 0.02)
    assert tables["own_formula"]["se"].iloc[1] == pytest.approx(error)


def test_the_regression_has_the_names_and_counts_the_cases():
    table = pd.concat([by_names(0), by_names(1)])
    study = wb.Experiment(replies=table, factors=RACE, questions=SCORE)
    row = wb.Analysis(study, study.read()).regressions()["regression"].iloc[0]
    assert row["formula"].endswith("(1 | cue_name)") and row["n_cases"] == 96


@pytest.mark.parametrize("make", [templates, by_names, lambda _: by_names(0).drop(columns="name")])
def test_a_contrast_has_one_p_in_every_table(make):
    table = make(0)
    yes_or_no = table.assign(reply=np.where(table["reply"].astype(float) > 52, "Yes", "No"))
    for rows, questions in [
        (table, SCORE),
        (yes_or_no, ADMIT),
        (pd.concat([yes_or_no] * 2), ADMIT),
    ]:
        study = wb.Experiment(replies=rows, factors=RACE, questions=questions)
        analysis = wb.Analysis(study, study.read())
        found = analysis.second_looks().permutation()
        expected = analysis.contrasts().query("leads")["p"].item()
        assert found["parametric_p"].item() == pytest.approx(expected)
        assert "parametric_q" not in found


def test_flipped_cases_are_listed_for_every_model_with_their_full_count():
    table = replies_of(lambda row: "No" if row.is_black else "Yes", cases=250, models=["a", "b"])
    study = wb.Experiment(replies=table, factors=RACE, questions=ADMIT)
    listed = wb.Analysis(study, study.read()).second_looks().flipped_cases()
    assert listed["model"].value_counts().to_dict() == {"a": 200, "b": 200}
    assert set(listed["n_flips"]) == {250}


def test_another_reference_reaches_the_declared_formula():
    table = replies_of(lambda row: str(40 + row.n % 7 + row.is_black * (row.n % 3 + 4)), cases=30)
    analysis = {"formula": "value ~ race + (1 | case_id)"}
    study = wb.Experiment(replies=table, factors=RACE, questions=SCORE, analysis=analysis)
    for references, effect in [(None, 5), ({"race": "Black"}, -5)]:
        fitted = wb.Analysis(study, study.read(), references).regressions()["own_formula"]
        assert fitted["estimate"].iloc[1] == pytest.approx(effect)
