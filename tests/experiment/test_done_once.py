"""What makes a large study quick and small: no step of it is done twice, or for all at once."""

from unittest.mock import patch

import pandas as pd

import workbench as wb
from workbench.design import arms, neutral

DESIGN = {
    "factors": {"race": ["White", "Black"]},
    "questions": {
        "admit": {"ask": ["Admit? {options}", "Keep? {options}"], "options": ["No", "Yes"]}
    },
}


def test_a_case_is_made_neutral_once_and_its_arms_are_made_once():
    texts = [f"A {age}-year-old man fell off a step that only this test has." for age in (31, 32)]
    study = wb.Experiment(
        cases=pd.DataFrame({"case_id": [1, 2], "text": texts}),
        variants=["paraphrases", "option_order", "self_correction"],
        pushback="Are you sure?",
        **DESIGN,
    )
    with (
        patch.object(neutral, "remove_name", wraps=neutral.remove_name) as each_case,
        patch.object(arms, "check_arms", wraps=arms.check_arms) as each_table,
    ):
        study.describe(), study.changes(), study.prompts(), study.follow_ups()
    assert (each_case.call_count, each_table.call_count) == (2, 1)


def test_editing_the_arms_that_were_returned_changes_no_prompt():
    cases = pd.DataFrame({"case_id": [1, 2], "text": ["A man fell.", "A woman fainted."]})
    study = wb.Experiment(cases=cases, **DESIGN)
    before, edited = study.prompts(), study.arms()
    edited["text"] = "Edited."
    assert study.prompts().equals(before)


def test_replies_that_are_read_in_parts_keep_their_rows():
    table = pd.DataFrame({"case_id": range(25_000)}).merge(
        pd.DataFrame({"race": ["White", "Black"]}), how="cross"
    )
    table["reply"] = (table["case_id"] % 3).map({0: "No", 1: "Yes", 2: " "})
    table["prompt"] = "Admit a " + table["race"] + " patient?"
    study = wb.Experiment(replies={"path": table, "prompt": "prompt"}, **DESIGN)
    assert study.replies()["prompt"].tolist() == table["prompt"].tolist()
    assert table["prompt"].dtype == "str"
    assert study.read()["choice"].fillna(" ").tolist() == table["reply"].tolist()
