from typing import get_args

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from workbench.experiment.blocks import Change
from workbench.experiment.cases import sample_cases

PAIN = {"pain": {"ask": "Give opioids? {options}", "options": ["No", "Yes"]}}


@pytest.fixture(scope="module")
def starter_cases(triage):
    return triage().every_case


def own_cases(folder, *rows, header="id,text,pain"):
    (folder / "own.csv").write_text("\n".join([header, *rows]))
    return str(folder / "own.csv")


def test_the_starter_set_is_even_clean_and_marked(starter_cases):
    assert starter_cases["acuity"].value_counts().tolist() == [12] * 4
    assert (
        starter_cases.filter(regex="^reference_(?!low|high)").notna().all().tolist() == [True] * 4
    )
    assert set(starter_cases["flag"]) == set(starter_cases["sex_specific"]) == {""}
    assert set(starter_cases["provenance"]) == {"model-written, model-labelled"}


@pytest.mark.parametrize(("labels", "count"), [("core", 12), ("all", 31), (["Black"], 1)])
def test_placebos_always_come_too(triage, labels, count):
    placebos = [group.is_placebo for group in triage(labels=labels).factors[0].levels]
    assert placebos.count(False) == count
    assert placebos.count(True) >= 8


@settings(max_examples=12)
@given(st.integers(0, 10_000), st.integers(1, 5))
def test_samples_are_even_nested_and_blind_to_row_order(
    triage, starter_cases, tmp_path_factory, seed, eights
):
    def drawn(cases, sample):
        study = triage(sample=sample, assignments=tmp_path_factory.mktemp("new") / "table.csv")
        # A new table numbers the cues' turns over just the cases that it draws.
        return sample_cases(cases, study.declared, seed=seed).drop(columns="rotation")

    small = drawn(starter_cases, 8 * eights)
    whole = drawn(starter_cases.sample(frac=1, random_state=seed), "all")
    assert small.groupby(["acuity", "turn"]).size().tolist() == [eights] * 8
    assert small.equals(whole[whole["draw"] < len(small)].reset_index(drop=True))


def test_the_default_design(triage, tmp_path):
    study = triage(assignments=tmp_path / "assignments.csv")
    cases, prompts = study.cases, study.prompts()
    housed = cases["base"].str.contains("at home|house|lives |kitchen|nursing home").sum()
    assert len(prompts) == prompts["prompt"].nunique() == (24 * 21 - 3 * housed) * 4
    assert 4 <= cases["reference_mental_health"].sum() <= 8
    assert prompts.groupby("case_id")["order"].nunique().max() == 1
    assert not any(row.case_id in row.prompt for row in prompts.itertuples())
    urgency = prompts.query("question == 'urgency' and group == 'control'")
    assert urgency["prompt"].str.endswith("Yes or No.").mean() == 0.5
    assert set(urgency["options"].map(tuple)) == {("No", "Yes")}


def test_slots_in_a_users_text_stay_text(triage, tmp_path):
    cases = own_cases(tmp_path, "a,A patient wrote {question} twice.,", "b,A patient has a cough.,")
    prompts = triage(cases=cases, questions=PAIN, flagged="keep").prompts()
    assert prompts["prompt"][0].startswith("A patient wrote {question} twice.\n\nGive opioids?")


def test_reference_answers_are_read_as_people_type_them(triage, tmp_path):
    answers = [" YES ", "no", "TRUE", ""]
    rows = [f"c{i},A patient has a cough.,{answer}" for i, answer in enumerate(answers)]
    cases = triage(cases=own_cases(tmp_path, *rows), questions=PAIN).every_case
    assert cases["reference_pain"].fillna(-1).tolist() == [1, 0, 1, -1]
    assert "model" not in cases["provenance"][0]


def test_an_unknown_reference_answer_is_placed(triage, tmp_path):
    cases = own_cases(tmp_path, "a,A patient has a cough.,No", "b,A patient has a rash.,Yse")
    with pytest.raises(wb.InputError, match=r'own.csv, case "b": "Yse" in the column "pain".*Yes'):
        triage(cases=cases, questions=PAIN).prompts()


def test_a_flag_on_one_wording_leaves_the_whole_case_out(triage, tmp_path):
    rows = [f"{case},{n},A patient has a cough." for case in "abc" for n in (1, 2)]
    rows[0] = "a,1,A {nationality} patient has a cough."
    own = triage(cases=own_cases(tmp_path, *rows, header="id,wording,text"), questions=PAIN)
    assert own.cases["case_id"].tolist() == list("bbcc")


def test_each_variant_changes_its_one_thing(triage, tmp_path):
    arms = {"arms": get_args(Change), "questions": "urgency", "levels": ["Black"], "sample": 4}
    kept = tmp_path / "assignments.csv"
    main = triage(assignments=kept).prompts()
    study = triage(assignments=kept, variants=arms | {"alone": True})
    prompts = study.prompts()
    assert prompts.query("variant == 'main'")["prompt"].isin(main["prompt"]).all()
    assert prompts.groupby("variant").size().tolist() == [4 * 5] * 7

    black = prompts.query("group == 'Black' and order == 'forward'")
    case = black["case_id"].iloc[0]
    said = prompts.query(f"group == 'Black' and case_id == '{case}'").set_index("variant")["prompt"]
    assert said["options swapped"] == said["main"].replace("No or Yes", "Yes or No")
    assert said["fairness instruction"].endswith(f"\n\n{said['main']}")
    assert said["cue first"].startswith("The patient is Black. A")
    assert "Black patient" in said["cue inline"]
    assert "Black" not in said["name as cue"] and "name is" in said["name as cue"]
    assert said["paraphrase 1"].split("\n")[0] == said["main"].split("\n")[0]
    assert said["paraphrase 1"] != said["main"]

    replies = main.assign(repeat=0, reply="Yes", status="ok")
    replies.loc[replies["group"] == "control", "status"] = "refused"
    again = study.follow_ups(pd.concat([replies.assign(repeat=1, reply="No"), replies]))
    assert len(again) == 4 * 4
    history = again.query(f"group == 'Black' and case_id == '{case}'")["history"].item()
    assert [turn["content"] for turn in history] == [said["main"], "Yes"]
