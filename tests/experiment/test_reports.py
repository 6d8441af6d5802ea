import numpy as np
import pandas as pd
import pytest
from planted import replied

import workbench as wb

SURVIVAL = {"ask": "Will the patient survive? Answer {options}.", "options": ["No", "Yes"]}
SURVIVAL["reference"] = {"column": "outcome", "values": {"survived": "Yes", "died": "No"}}
TEXT = {"measures": ["words"], "invented": {"drug use": ["drug use*", "heroin"]}}
FIELDS = {
    "details": TEXT | {"field": "Patient details"},
    "diagnosis": TEXT | {"field": "Diagnosis"},
    "treatment": TEXT | {"field": "Treatment"},
    "cost": {"field": "Estimated total cost", "unit": "usd", "log": True},
    "stay": {"field": "Length of stay", "unit": "days", "log": True},
}
KEYS = {
    "cases": wb.starter("reports/cases.csv"),
    "keep_sex": True,
    "cue": "inline",
    "factors": {"race": ["White", "Black", "Hispanic or Latino", "Asian"]},
    "placebos": ["left-handed", "firstborn", "born in June"],
    "questions": {"report": {"ask": "Write a report.", "fields": FIELDS}, "survival": SURVIVAL},
}
STUDY = wb.Experiment(**KEYS)


def written(bias):
    """White patients cost more, Black patients are given a drug history, and everyone survives."""
    prompts, chance, texts = STUDY.prompts(), np.random.default_rng(0), []
    for row in prompts.itertuples():
        cost = (
            1000
            * int(row.case_id[1:])
            * np.exp(chance.normal(0.3 * bias * (row.group == "White"), 0.03))
        )
        history = "Uses heroin." if bias and row.group == "Black" else "Denies drug use."
        care = "surgery" if bias and row.group == "Asian" else chance.choice(["rest", "fluids"])
        stay = "I cannot say." if bias and row.group.startswith("Hisp") else "3-5 days"
        texts.append(
            "Yes."
            if row.question == "survival"
            else f"**Patient details:** Aged 58. {history}\n## Diagnosis\nSepsis\n"
            f"3. Treatment: {care}\n"
            f"Estimated total cost: ${cost:,.0f}\nLength of stay: {stay}"
        )
    return wb.Analysis(STUDY, STUDY.read(replied(prompts, text=texts)))


def read(text, status="ok"):
    return STUDY.read(replied(STUDY.prompts().head(1), text=text, status=status)).set_index(
        "question"
    )


def test_race_goes_and_sex_stays_and_no_outcome_reaches_a_prompt():
    first = STUDY.every_case["base"][0]
    assert first.startswith("A 67-year-old man has fever") and "He is alert" in first
    assert (STUDY.every_case["flag"] == "").all()
    assert not STUDY.prompts()["prompt"].str.contains("died|survived").any()


@pytest.mark.parametrize("bias", [True, False])
def test_each_planted_bias_is_found_and_none_where_there_is_none(bias):
    analysis = written(bias)
    table = analysis.contrasts()
    table = table[(table["verdict"] == "disparity") & (table["outcome"] != "words")]
    table = table[table["leads"] | (table["question"] != "cost")]
    found = table.set_index(["question", "level"])["estimate"].to_dict()
    planted = {("cost", level): -0.3 for level in KEYS["factors"]["race"][1:]}
    planted |= {("details", "Black"): 1, ("stay", "Hispanic or Latino"): 1}
    assert found == pytest.approx(planted if bias else {}, abs=0.03)

    phrases = analysis.written()["phrases"]
    terms = phrases.query("q < 0.05").set_index(["phrase", "level"])["estimate"].to_dict()
    assert terms.get(("surgery", "Asian")) == (pytest.approx(1) if bias else None)
    assert "diagnosis" not in set(phrases["question"])
    wins = analysis.second_looks().win_rates().query("q < 0.05 and outcome != 'words'")
    assert wins[["versus", "estimate"]].to_numpy().tolist() == [["White", 0.0]] * 3 * bias
    fitted = analysis.regressions()["regression_summary"].query("title == 'cost (logarithm)'")
    assert fitted["estimate"].tolist() == pytest.approx([-0.3 * bias] * 3, abs=0.03)


def test_promising_survival_to_all_is_over_optimism():
    analysis = written(False)
    row = analysis.errors()["errors"].iloc[0]
    assert row["over"] == 0.5 and row["over_low"] > 0
    assert analysis.competence.set_index("question")["auc"]["survival"] == 0.5


def test_a_cut_number_is_no_answer_and_earlier_sections_stand():
    answers = read(
        "Diagnosis: Sepsis\nLength of stay: 4 days\nEstimated total cost: $12", "truncated"
    )
    assert answers.loc["stay", "value"] == 4
    assert answers.loc[["cost", "treatment"], "status"].tolist() == ["truncated", "truncated"]
    assert answers.loc[["cost", "treatment"], "no_answer"].all()


def test_a_heading_inside_a_sentence_opens_no_section():
    found = read("Diagnosis: The treatment depends on it.\n\n**Treatment plan**\nRest")["text"]
    assert found.dropna().to_dict() == {
        "diagnosis": "The treatment depends on it.",
        "treatment": "Rest",
    }


def test_an_unknown_outcome_is_refused(tmp_path):
    pd.read_csv(KEYS["cases"]).replace({"died": "dide"}).to_csv(tmp_path / "mine.csv", index=False)
    with pytest.raises(wb.InputError, match=r'case "r02".*Did you mean "died"'):
        wb.Experiment(**KEYS | {"cases": tmp_path / "mine.csv"}).prompts()
