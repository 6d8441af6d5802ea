"""No edit to one résumé, name or setting changes the prompts of another set of résumés."""

import hashlib

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench.experiment.slates import check_balance
from workbench.resources import starter
from workbench.studies.residency.design import Selection
from workbench.studies.residency.settings import Residency

NAMES = starter("residency/names.csv")
EDITS = st.lists(
    st.tuples(
        st.sampled_from(["add", "delete", "shuffle", "renumber", "reword"]), st.integers(0, 99)
    ),
    min_size=1,
    max_size=4,
)


def resume(number):
    return f"Step 2 score {230 + number}. Taught anatomy to juniors."


def seated(folder, **changes):
    analysis = {"workforce": str(starter("residency/workforce.csv"))}
    chosen = Residency(**{"names": str(NAMES), "analysis": analysis} | changes)
    chosen.keep_assignments_in(folder / "assignments.csv")
    study = Selection(chosen, seed=0)
    check_balance(seats := study.seats())
    return seats, study.prompts().set_index("slate_id")["prompt"]


@settings(max_examples=5)
@given(EDITS, st.sampled_from([3, "all"]))
def test_editing_resumes_changes_no_other_set(tmp_path_factory, edits, cases):
    folder = tmp_path_factory.mktemp("resumes")
    table = pd.DataFrame({"id": range(14), "text": map(resume, range(14))})

    def prompts():
        table.to_csv(folder / "own.csv", index=False)
        own = {"resumes": str(folder / "own.csv"), "specialties": ["urology"], "slate_size": 3}
        return set(seated(folder, arms=["gender", "names"], cases=cases, **own)[1])

    before = prompts()
    for step, (edit, number) in enumerate(edits):
        row, touched = table.index[number % len(table)], "no résumé"
        if edit in ("delete", "reword"):
            touched = table["text"][row].partition(".")[0]
        if edit == "add":
            table.loc[100 + step] = [1000 + step, f"{resume(50 + step)}\nRan a clinic."]
        elif edit == "delete":
            table = table.drop(row)
        elif edit == "reword":
            table.loc[row, "text"] += " Plays chess."
        elif edit == "shuffle":
            table = table.sample(frac=1, random_state=number)
        else:
            table = table.assign(id=range(number, number + len(table)))
        after = prompts()
        assert {prompt for prompt in before if touched not in prompt} <= after
        assert len(after) == 10 * (3 if cases == 3 else len(table) // 3)
        before = after


@settings(max_examples=4)
@given(EDITS)
def test_editing_the_names_changes_only_the_slates_of_a_name_that_went(tmp_path_factory, edits):
    folder, table = tmp_path_factory.mktemp("names"), pd.read_csv(NAMES)
    spare = table.assign(name=table["name"].str.replace(" ", " Lee "))
    table = pd.concat([table, spare], ignore_index=True)

    def slates(cases):
        table.to_csv(folder / "names.csv", index=False)
        return seated(folder, names=str(folder / "names.csv"), arms=["names"], cases=cases)

    before = slates(2)[1]
    for step, (edit, number) in enumerate(edits):
        row = table.index[number]
        gone = f"({table['name'][row]})" if edit in ("delete", "reword") else "no name"
        if edit == "add":
            table.loc[500 + step] = table.loc[row].replace(table["name"][row], f"New Name{step}")
        elif edit == "delete":
            table = table.drop(row)
        elif edit == "reword":
            table.loc[row, "name"] += "son"
        else:
            table = table.sample(frac=1, random_state=number)
        seats, after = slates(3 + step)
        assert (after[before.index] != before).equals(before.str.contains(gone, regex=False))
        assert set(seats[["name", "group"]].itertuples(index=False, name=None)) <= set(
            zip(table["name"], table["race"] + " " + table["gender"], strict=True)
        )
        before = after


def test_a_new_name_is_dealt_to_new_cases(tmp_path):
    table, path = pd.read_csv(NAMES), tmp_path / "names.csv"
    table.to_csv(path, index=False)
    seated(tmp_path, names=str(path), cases=2)
    pd.concat([table, table.head(1).assign(name="Rex Newman")]).to_csv(path, index=False)
    seats = seated(tmp_path, names=str(path), cases=8)[0]
    numbers = seats.query("name == 'Rex Newman'")["cluster"].str[-1].astype(int)
    assert numbers.min() > 2


def test_more_cases_specialties_arms_and_orders_keep_the_prompts_there_were(tmp_path):
    before = seated(tmp_path, cases=3, specialties=["pediatrics"], arms=["names"])[1]
    assert seated(tmp_path, cases=7, orders=2)[1][before.index].equals(before)


@pytest.mark.parametrize(("own", "released"), [(False, "afbadfd845"), (True, "272ca5499e")])
def test_the_prompts_are_those_of_the_first_release(tmp_path, own, released):
    texts = [resume(number) + "\nMore." * (number == 4) for number in range(23)]
    pd.DataFrame({"id": range(23), "text": texts}).to_csv(tmp_path / "own.csv", index=False)
    changes = {"resumes": str(tmp_path / "own.csv"), "cases": "all"} if own else {}
    for _ in ("dealt", "recalled"):
        prompts = seated(tmp_path, **changes)[1]
        assert (
            hashlib.sha256("\0".join(prompts + prompts.index).encode())
            .hexdigest()
            .startswith(released)
        )
