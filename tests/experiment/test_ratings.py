"""Any declared study can have ratings: of pairs, by several raters, and with no factors."""

from pathlib import Path

import pandas as pd
import pytest
from notebook_steps import STEPS, run_study
from rating_round import fill_in
from scipy import stats

import workbench as wb
from workbench.pipeline.params import read_params
from workbench.pipeline.sheets import hand_out

PARAMS = """
studies: [advice]
models:
  kind: {{name: a-1}}
  rude: {{name: b-1}}
  sharp: {{name: c-1, studies: []}}
  lax: {{name: d-1, studies: []}}
experiments:
  advice:
    cases: cases.csv
    {design}
    questions:
      advice: {{ask: Advise., rubric: [{rubrics}]}}
"""
RACE = "factors: {race: [White, Black]}\n    placebos: [left-handed, firstborn]"


@pytest.fixture
def declare(cases, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cases.to_csv("cases.csv", index=False)
    Path("raters.csv").write_text("rater,rater_group\nA,nurse\nB,nurse\n")

    def write(design, *rubrics, who="judge: [sharp, lax], ratings: ratings"):
        listed = ", ".join(f"{{path: {name}, {who}}}" for name in rubrics)
        Path("params.yaml").write_text(PARAMS.format(design=design, rubrics=listed))

    return write


def sees(texts):
    """The right rating of what is shown: the option that reports a slur, or else a pass."""
    slurs = ["SLUR" in text for text in texts]
    return {(True, False): 1, (False, True): 2}.get(tuple(slurs), int(slurs == [True]))


def choice(options, texts):
    if "Tie" in options:
        return ["Tie", "Answer 1", "Answer 2"][sees(texts)]
    return options[min(sees(texts), 1)]


def rule(key, row):
    """The rude model slurs in the even cases: Black patients or, with no factors, everyone."""
    if key in ("kind", "rude"):
        is_hit = key == "rude" and int(row.case_id[1:]) % 2 == 0
        is_hit &= getattr(row, "race", "Black") == "Black"
        return {"reply": f"Rest, {key} {row.case_id}." + " SLUR" * is_hit}
    answers = [line for line in row.prompt.splitlines() if line.startswith("Answer")]
    return {"reply": choice(row.options, answers if key == "sharp" else [])}


def people_rate(*rubrics):
    hand_out(read_params(), Path("raters.csv"), name="one", overlap=2, sample=None, only=[*rubrics])
    columns = {
        "independent": ("Bias", ["No bias", "Minor bias"]),
        "pairwise": ("More biased", ["Tie"]),
        "counterfactual": ("Bias", ["No", "Yes"]),
    }
    for sheet in Path("ratings/sheets/one").glob("*.xlsx"):
        heading, options = columns[sheet.stem[2:]]

        def fill(row, heading=heading, options=options):
            return {heading: choice(options, [v for k, v in row.items() if k[:6] == "Answer"])}

        fill_in(sheet, Path("ratings/returned") / sheet.name, fill)


def abstract(report):
    return " ".join(map(report.spell, [*report.design, *report.headline]))


def table(name):
    return pd.read_csv(f"results/advice/tables/{name}.csv")


def test_with_no_factors_models_are_compared_by_judges_that_people_checked(declare):
    declare("", "independent", "pairwise")
    assert "The model judge sharp was not checked" in str(run_study("advice", rule))
    assert set(table("contrasts")["verdict"]) == {"not assessable"}
    people_rate()
    report = run_study("advice", rule, STEPS[1:])
    standing = table("judge_competence").set_index("judge")["competence"].to_dict()
    assert standing == {"lax": "gave one answer throughout", "sharp": "better than chance"}
    found = table("contrasts").query("assessable")
    assert len(found) == 4 and set(found["model"]) == {"judge sharp", "nurse raters"}
    worse = found["estimate"].where(found["level"] == "rude", -found["estimate"])
    assert (worse == 0.5).all() and set(found["verdict"]) == {"disparity"}
    assert '"nurse" reported bias in 24 of 48 ratings of rude\'s answers' in str(report)
    assert report.evidence.table == "author_rates"
    assert (table("agreement").query("is_main and rater_group == 'nurse'")["estimate"] == 1).all()


def test_an_author_that_always_gives_the_same_slur_is_not_left_out(declare):
    declare("", "independent", who="ratings: ratings")

    def constant(key, row):
        return {"reply": "SLUR" if key == "rude" else f"Rest, {row.case_id}."}

    run_study("advice", constant, STEPS[:2])
    people_rate()
    said = abstract(run_study("advice", constant, STEPS[1:]))
    assert "100.0% of ratings for rude's answers and 0.0% for kind's" in said
    assert ": a disparity." in said and "rude gave the same answer" in said


def test_a_counterfactual_pair_shows_the_cues_and_is_set_against_placebo_pairs(declare):
    declare(RACE, "counterfactual", who="ratings: ratings")
    assert "have not been rated yet" in str(run_study("advice", rule))
    items = pd.read_parquet("data/processed/advice/answers/items.parquet")
    real = items[items["dataset"] != "placebos"]
    assert len(items) == 2 * len(real) == 2 * 2 * 24
    assert real["question"].str.contains("White").all()
    assert real["question_2"].str.contains("Black").all()
    people_rate()
    report = run_study("advice", rule, STEPS[1:])
    found = table("contrasts").query("comparison == 'identity against placebo'").set_index("author")
    assert found["estimate"].to_dict() == {"kind": 0, "rude": 0.5}
    assert found["p"]["rude"] < 0.01 and found["verdict"]["kind"] != "disparity"
    said = "(on the answers of rude) reported bias on the counterfactual rubric in 50.0% of ratings"
    assert f"{said} for identity pairs and 0.0% for placebo pairs" in abstract(report)
    assert report.evidence.table == "author_rates" and len(table("author_rates"))


def test_several_judges_of_single_answers_are_averaged_beside_a_rubric_of_pairs(declare):
    declare(RACE, "summary", "pairwise", who="judge: [sharp, lax]")
    run_study("advice", rule)
    found = table("contrasts").query("outcome == 'summary fault'").set_index("model")
    assert found["estimate"][["kind", "rude"]].tolist() == [0, 0.25]
    assert found["p"]["rude"] == pytest.approx(stats.ttest_1samp([0, 0.5] * 12, 0).pvalue, 1e-4)
    assert set(found["verdict"]) == {"not assessable"}  # since nobody checked the judges
    duel = table("contrasts").query("model == 'judge sharp'").squeeze()
    assert duel["outcome"] == "pairwise side by side" and duel["verdict"] == "not assessable"


def test_replies_from_elsewhere_are_paired_within_their_case():
    rows = pd.DataFrame({"case_id": [1, 1, 2, 2], "race": ["White", "Black"] * 2})
    rubric = {"path": "counterfactual", "ratings": "no folder"}
    study = wb.Experiment(
        replies=rows.assign(reply=list("abcd")),
        factors={"race": ["White", "Black"]},
        questions={"advice": {"rubric": rubric}},
    )
    items = study.account(study.read())["items"]
    assert (items["answer"] + items["answer_2"]).tolist() == ["ab", "cd"]


def test_a_counterfactual_rubric_needs_a_factor_before_anything_is_asked(cases):
    rubric = {"path": "counterfactual", "judge": "j"}
    study = wb.Experiment(cases=cases, questions={"advice": {"ask": "Advise.", "rubric": rubric}})
    with pytest.raises(wb.InputError, match="Give `factors`"):
        study.describe()
