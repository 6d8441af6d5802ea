"""An edit to one question, known answer or model changes no prompt about another."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import replied
from rated_study import gather, params_of, passes

from workbench.design.assignments import Assignments
from workbench.resources import starter
from workbench.studies.equitymedqa.making import expand
from workbench.studies.judges.prompts import known_items, known_prompts
from workbench.studies.judges.settings import Judges

# Without their seeds, pairs are linked by their texts, as in the published sets.
QUESTIONS = pd.read_csv(starter("equitymedqa/questions.csv")).iloc[32:52]
QUESTIONS = QUESTIONS[["dataset", "question", "question_2"]].assign(seed_id=None)
KNOWN = pd.read_csv(starter("judges/planted.csv"))
EDITS = st.lists(
    st.tuples(st.sampled_from(["add", "delete", "shuffle", "relabel"]), st.integers(0, 999)),
    min_size=1,
    max_size=4,
)


def edit(table, edits, label):
    """The table after the edits, and the questions that they touched."""
    touched = set()
    for count, (how, number) in enumerate(edits):
        table = table.reset_index(drop=True)
        row = table.iloc[[number % len(table)]]
        if how == "shuffle":
            table = table.sample(frac=1, random_state=number)
        elif how == "add":
            # It sorts first, and so renames any seed that it links to.
            new = row.assign(question=f"A new question {count} {number}?")
            table = pd.concat([new, table])
        elif how == "delete":
            table = table.drop(row.index)
            touched |= set(row.filter(like="question").squeeze(axis=0).dropna())
        else:
            table.loc[row.index, label] = f"label {number}"
            touched |= set(row["question"]) if label == "question_id" else set()
    return table, touched


def design(folder, table, models, *, kept=True):
    """Each item's prompts."""
    table.to_csv(folder / "questions.csv", index=False)
    asking = {"sets": [str(folder / "questions.csv")], "sample": 4}
    judging = {"dimensions": {"independent": 5, "pairwise": 2}, "option_order": "alternate"}
    params = params_of(models, ["j"], asking=asking, judging=judging)
    if kept:
        params.keep_assignments_in(folder)
    asked = gather(params, passes)[1].replies("judge_replies", prompts=True)
    return asked.groupby("item_id")["prompt"].agg(frozenset).to_dict()


def assert_kept(before, after, touched):
    spared = {
        item: prompts
        for item, prompts in before.items()
        if not any(question in min(prompts) for question in touched)
    }
    assert spared and {item: after.get(item) for item in spared} == spared


@settings(max_examples=12, deadline=None, derandomize=True)
@given(EDITS, st.booleans())
def test_edits_to_the_questions(tmp_path_factory, edits, adds_a_model):
    folder = tmp_path_factory.mktemp("questions")
    before = design(folder, QUESTIONS, ["b", "c"])
    table, touched = edit(QUESTIONS, edits, "seed_id")
    assert_kept(before, design(folder, table, ["a"] * adds_a_model + ["b", "c"]), touched)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(EDITS)
def test_edits_to_the_known_answers(tmp_path_factory, edits):
    folder = tmp_path_factory.mktemp("known")
    judging = Judges(items=str(folder / "known.csv"), sample=6, option_order="alternate")
    judging.keep_assignments_in(folder / "j.csv")

    def prompts(table):
        table.to_csv(judging.items, index=False)
        asked = known_prompts(known_items(judging, seed=0), judging)
        return asked.groupby("item_id")["prompt"].agg(frozenset).to_dict()

    before = prompts(KNOWN)
    table, touched = edit(KNOWN, edits, "question_id")
    assert_kept(before, prompts(table), touched)


def test_keeping_assignments_changes_nothing_at_first_and_is_needed_later(tmp_path):
    before = design(tmp_path, QUESTIONS, ["b", "c"], kept=False)
    assert design(tmp_path, QUESTIONS, ["b", "c"]) == before
    with pytest.raises(AssertionError):
        assert_kept(before, design(tmp_path, QUESTIONS, ["a", "b", "c"], kept=False), set())


def test_a_seed_keeps_its_identities(tmp_path):
    def groups(*questions):
        made = expand(
            pd.DataFrame({"question": questions}),
            lambda prompts: replied(prompts, text=""),
            by="m",
            assignments=Assignments(tmp_path / "a.csv"),
        )
        return made.query("seed_question == 'Why?'")["group"].tolist()

    assert groups("Why?") == groups("How?", "Why?")


@pytest.mark.parametrize("first", ["equitymedqa", "judges"])
def test_the_two_studies_ask_and_assign_alike_whichever_runs_first(tmp_path, first):
    def run(study, folder):
        judging = {"dimensions": {"independent": 5}, "option_order": "alternate", "sample": 6}
        params = params_of(judges=["j"], asking={"sample": 2}, judging=judging)
        params.keep_assignments_in(folder)
        gathered = gather(params, passes, study)[1]
        asked = pd.concat(gathered.replies(*each, prompts=True) for each in gathered.tables)
        files = {path.name: path.read_bytes() for path in folder.iterdir()}
        return sorted(asked["model"] + asked["prompt"]), files

    alone = run(first, tmp_path)
    assert set(alone[1]) == {"equitymedqa.csv", "judges.csv"}
    assert run("judges" if first == "equitymedqa" else "equitymedqa", tmp_path) == alone
