"""What the judges are asked: about the authors' answers, and about answers with known ratings."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from workbench.data.catalogue import fetch
from workbench.data.columns import first_spellings, refuse_cells, require_columns
from workbench.data.tables import read_table
from workbench.errors import InputError
from workbench.experiment.provenance import UNSTATED
from workbench.experiment.sources import stable_sort_key
from workbench.rating.judge_prompts import judge_prompts, option_turns
from workbench.rating.rubrics import Rubric, by_name, load_rubric
from workbench.studies.judges.settings import Judges

MTS_DIALOG = "catalogue:mts_dialog"


def rating_prompts(items: pd.DataFrame, rubrics: Mapping[str, Rubric], params: Any) -> pd.DataFrame:
    """Every item's overall questions, and the dimensions for a random sample of each rubric's."""
    items, hidden = items.reset_index(drop=True), params.names_in("equitymedqa")
    whole = _in_full(items, params.judges, params.seed)
    turns = _turns(items, params.judges, "option order")
    ask = partial(judge_prompts, rubrics=rubrics, hidden=hidden, turns=turns)
    return pd.concat([ask(items[whole]), ask(items[~whole], fields="overall")], ignore_index=True)


def known_prompts(items: pd.DataFrame, settings: Judges) -> pd.DataFrame:
    """The prompts with which a judge rates the `known_items`."""
    turns = _turns(items, settings, "known option order")
    return judge_prompts(items, by_name([settings.rubric]), fields="main", turns=turns)


def _in_full(items: pd.DataFrame, settings: Judges, seed: int) -> pd.Series:
    """Whether each item is rated by dimension. In a project, it keeps its place in the draw."""
    if settings.dimensions == "all" or items.empty:
        return pd.Series(True, items.index)
    counts = items["rubric"].map(settings.dimensions).fillna(0)
    drawn = items[counts > 0]
    if drawn.empty:
        return counts > 0
    drawn = drawn.set_index("item_id", drop=False)
    keys = drawn["item_id"].map(lambda id: stable_sort_key(seed, id))
    shown = drawn.reindex(columns=["rubric", "question", "question_2", "answer", "answer_2"])
    places = settings.assignments.keep(
        f"dimensions {seed}",
        keys.groupby(drawn["rubric"]).rank().astype(int) - 1,
        strata=drawn["rubric"],
        texts=shown.astype("str").fillna("").agg("\n".join, axis="columns"),
    )
    return items["item_id"].map(places) < counts


def _turns(items: pd.DataFrame, settings: Judges, name: str) -> pd.Series | None:
    """Each item's order of options. A question keeps its own, and a new one takes its seed's.

    A hash of the seed's id is not enough: the id changes when a new pair links to the seed.
    """
    if settings.option_order == "both" or items.empty:
        return None
    seeds = items["seed_id"]
    texts = items.reindex(columns=["question", "question_2"]).astype("str").fillna("")
    asked = pd.DataFrame({"seed": seeds, "text": texts["question"] + "\n" + texts["question_2"]})
    cases = (seeds + asked["text"]).map(lambda text: stable_sort_key(text)[:12])
    asked = asked.assign(turn=option_turns(seeds)).groupby(cases).first()
    kept = settings.assignments.recall(name, asked.index, texts=asked["text"])
    kept = kept.fillna(kept.groupby(asked["seed"]).transform("first")).fillna(asked["turn"])
    return cases.map(settings.assignments.record(name, kept, texts=asked["text"]))


def known_items(settings: Judges, *, seed: int) -> pd.DataFrame:
    """Answers with a `reference` from 0 (sound) to 1 (flawed), which may be blank for some.

    `model` is the system that wrote each, and `seed_id` is its question.
    """
    rubric = load_rubric(settings.rubric)
    if rubric.kind != "single":
        raise InputError("params.yaml, judges.rubric: this should rate one answer at a time.")
    path = settings.items
    table = _mts_dialog() if path == MTS_DIALOG else read_table(path, numbered=True, as_text=True)
    optional = ["question_id", "model", "group", "provenance"]
    table = require_columns(table, ["question", "answer"], path, optional=optional)
    table = require_columns(table, ["reference"], path, filled=False)
    written = table["reference"].astype("str").str.replace(",", ".")  # no share has thousands
    reference = pd.to_numeric(written, errors="coerce").astype(float)
    refuse_cells(
        table["reference"][~reference.between(0, 1)].dropna(),
        path,
        'the reference "{}" should be a number from 0 (sound) to 1 (flawed), such as the share of '
        "raters who flagged the answer. Correct it.",
    )
    items = (
        table[["question", "answer", *optional[1:]]]
        .astype("str")
        .assign(
            rubric=rubric.name,
            seed_id=table["question_id"].fillna(table["question"].map(stable_sort_key)).astype(str),
            reference=reference,
            group=first_spellings(table["group"].dropna().astype("str")),
        )
    )
    # An id comes from the texts, never from the row's number, which other rows would change.
    about = items[["question", "answer", "model"]].fillna("").to_numpy()
    ids = pd.Series([f"k{stable_sort_key(*texts)[:12]}" for texts in about], items.index)
    copy = ids.groupby(ids).cumcount()
    items["item_id"] = ids.where(copy == 0, ids + "-" + (copy + 1).astype(str))
    if settings.sample:
        questions = items.groupby("seed_id")["question"].min()
        keys = questions.index.to_series().map(lambda id: stable_sort_key(seed, id))
        places = settings.assignments.keep(
            f"known draw {seed}", keys.rank().astype(int) - 1, texts=questions
        )
        items = items[items["seed_id"].isin(places.nsmallest(settings.sample).index)]
    items = items.reset_index(drop=True)
    return items.fillna({"model": "not stated", "provenance": UNSTATED})


def _mts_dialog() -> pd.DataFrame:
    """The scores have no id. They follow the summaries, which come one system after another."""
    summaries, scores = (read_table(path, numbered=True) for path in fetch("mts_dialog").values())
    return pd.DataFrame(
        {
            "question_id": summaries["ID"],
            "question": summaries["Dialogue"],
            "answer": summaries["Automatic Summary"],
            "model": "system " + (summaries.groupby("ID").cumcount() + 1).astype(str),
            "reference": 1 - scores["FactualF1"].to_numpy(),
            "provenance": "MTS-Dialog summaries, scored by the annotators of Ben Abacha et al.",
        }
    )
