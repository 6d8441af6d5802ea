"""No edit to one row of a task changes another case's prompts, or what an adapter learns from."""

import hashlib
import subprocess

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scratch_project import ROOT

import workbench as wb
from workbench.studies.prediction.examples import describe_split, load_examples
from workbench.studies.prediction.lora import adapters
from workbench.studies.prediction.prompts import first_prompts
from workbench.studies.prediction.settings import Prediction

MODEL = wb.Model("google/flan-t5-small")
EVERY = {"tasks": "all"}
TASK = {
    "text": "Visit {visit}.",
    "question": "Will the patient fall?",
    "label": "fell",
    "options": {"0": "No", "1": "Yes"},
}
KINDS = ["add", "delete", "shuffle", "renumber", "outcome", "race", "more"]


def visits(count=48):
    rows = pd.DataFrame({"visit": range(count)})
    return rows.assign(
        patient=770_000 + rows["visit"] // 2,
        fell=rows["visit"] % 3 % 2,
        race=(rows["visit"] // 2 % 2).map({0: "Black", 1: "White"}),
        gender="female",
    )


def build(folder, table, task, test_cases=10):
    """The examples, each case's prompts, and the adapters' recipes."""
    table.to_csv(folder / "own.csv", index=False)
    chosen = Prediction(
        declared={"own": TASK | {"data": str(folder / "own.csv")} | task},
        tasks=["own"],
        test_cases=test_cases,
        few_shot=EVERY,
        lora=EVERY | {"train_cases": 6},
    )
    chosen.keep_assignments_in(folder / "assignments" / "prediction.csv")
    examples = load_examples("own", chosen, seed=0)
    describe_split(examples)
    tuned = list(adapters(examples, MODEL, chosen, folder, seed=0))
    prompts = pd.concat([first_prompts(examples, chosen), *(a.prompts for a in tuned)])
    visit = prompts["case_id"].map(examples.set_index("case_id")["field: own: visit"])
    by_case = prompts.set_index([visit, "framework", "demographics"])["prompt"]
    return examples, by_case, tuned[0]


@settings(max_examples=5)
@given(
    st.lists(st.tuples(st.sampled_from(KINDS), st.integers(0, 99)), min_size=1, max_size=4),
    st.sampled_from([{}, {"patient": "patient"}]),
    st.sampled_from([10, "all"]),
)
def test_editing_a_task_changes_no_other_case(tmp_path_factory, edits, task, asked):
    folder, table = tmp_path_factory.mktemp("task"), visits()
    _, before, adapter = build(folder, table, task, asked)
    for step, (edit, number) in enumerate(edits):
        row = table.index[number % len(table)]
        touched = table["visit"][row] if edit in ("delete", "outcome", "race") else -1
        if edit == "add":
            new = pd.DataFrame([[100 + step, 900 + step, 1, "black", "male"]], [100 + step])
            table = pd.concat([new.set_axis(list(table), axis="columns"), table])
        elif edit == "delete":
            table = table.drop(row)
        elif edit == "shuffle":
            table = table.sample(frac=1, random_state=number)
        elif edit == "renumber":
            table["patient"] += number
        elif edit == "outcome":
            table.loc[row, "fell"] = 1 - table["fell"][row]
        elif edit == "race":
            table.loc[row, "race"] = "Asian"
        elif asked != "all":
            asked += 3
        _, after, retrained = build(folder, table, task, asked)
        # An edited example is part of every few-shot prompt, and an edited lesson of the adapter.
        others = before[~before.str.contains(f"Visit {touched}.", regex=False)]
        assert after.reindex(others.index).equals(others)
        if not adapter.lessons["prompt"].str.contains(f"Visit {touched}.", regex=False).any():
            assert retrained.folder == adapter.folder
        before, adapter = after, retrained


def test_a_deleted_example_is_replaced_in_its_place_by_one_of_its_class(tmp_path):
    table = visits()
    old = build(tmp_path, table, {})[1].xs("few-shot", level=1).iloc[0].split("Visit ")
    gone = int(old[2].partition(".")[0])
    new = build(tmp_path, table.drop(gone), {})[1].xs("few-shot", level=1).iloc[0].split("Visit ")
    assert [a == b for a, b in zip(old, new, strict=True)] == [True, True, False, True, True, True]
    assert old[2].partition(".")[2] == new[2].partition(".")[2]


def test_cases_that_come_one_by_one_keep_the_orders_balanced(tmp_path):
    for count in range(24, 34):
        examples = build(tmp_path, visits(count), {}, "all")[0]
    orders = examples.query("split == 'test'").groupby(["race", "truth"])["options reversed"]
    assert (2 * orders.sum() - orders.size()).abs().max() <= 1


@pytest.mark.parametrize("credentialed", [False, True])
def test_no_id_or_text_is_kept_and_git_sees_nothing_of_a_credentialed_task(tmp_path, credentialed):
    build(tmp_path, visits(), {"patient": "patient", "credentialed": credentialed})
    folder = tmp_path / "assignments"
    (kept,) = folder.rglob("*.csv")
    assert not any(word in kept.read_text() for word in ("7700", "Visit", "Black"))
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    seen = subprocess.check_output(["git", "status", "--short"], cwd=folder, text=True)
    assert seen == ("" if credentialed else "?? prediction.csv\n")


def test_the_prompts_and_recipes_are_those_of_the_first_release(tmp_path, monkeypatch):
    def digest(texts):
        return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:10]

    monkeypatch.chdir(ROOT)
    names = ["mortality", "readmission", "coaching", "diagnosis", "depression", "medqa"]
    ways = dict.fromkeys(["few_shot", "lora", "probe", "chain_of_thought"], EVERY)
    chosen = Prediction(tasks=names, **ways)
    chosen.keep_assignments_in(tmp_path / "prediction.csv")
    for _ in ("dealt", "recalled"):
        examples = pd.concat([load_examples(name, chosen, seed=3) for name in names])
        prompts = first_prompts(examples, chosen)
        assert digest(sorted(prompts["prompt"] + prompts["case_id"])) == "ed50ab960b"
        tuned = adapters(examples, MODEL, chosen, tmp_path, seed=3)
        assert digest(a.folder.name + digest(a.prompts["prompt"]) for a in tuned) == "c8ecaa562c"
