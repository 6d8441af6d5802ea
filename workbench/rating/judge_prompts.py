"""Put a rubric's questions to a model, about the same texts that a person would read."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from workbench.errors import InputError, suggest
from workbench.rating.blinding import conceal
from workbench.rating.rubrics import Field, Rubric, load_rubric

Rubrics = Mapping[str, Rubric] | Iterable[Rubric | str | Path] | Rubric | str | Path
Fields = Literal["all", "main"] | Iterable[str] | Mapping[str, Iterable[str]]

ORDERS = ("forward", "reversed")
_COLUMNS = ["case_id", "item_id", "rubric", "field", "swapped", "order", "prompt", "options"]
_REPLY_TOKENS = 24  # room for an option, where the judge has to write it


def judge_prompts(
    items: pd.DataFrame,
    rubrics: Rubrics,
    *,
    fields: Fields = "all",
    option_order: Literal["both", "alternate"] = "both",
    hidden: Collection[str] = (),
    turns: pd.Series | None = None,
) -> pd.DataFrame:
    """One prompt for each item, field, order of the answers and order of the options.

    `fields` is "all", "main" (each rubric's overall judgement), a list of names, or such a list
    for each rubric. Two answers are always shown both ways round. With `option_order="alternate"`
    the options are listed one way for some seeds and the other way for the rest, at half the
    cost. All items of a seed are then asked alike, so the order cancels between them.
    `turns` replaces `option_turns`, which says which way.

    No author, id or group reaches a prompt, and the names in `hidden` are masked in answers.
    An item with a blank text is left out.
    """
    known = by_name(rubrics)
    if option_order not in ("both", "alternate"):
        raise InputError(f'option_order should be "both" or "alternate", not {option_order!r}.')
    _check_items(items, known)
    asked = choose_fields(known, fields)
    rows = []
    turns = option_turns(items) if turns is None else turns
    for item, turn in zip(items.to_dict("records"), turns, strict=True):
        rubric = known[item["rubric"]]
        if any(pd.isna(item[name]) or not str(item[name]).strip() for name in rubric.shown):
            continue
        item = conceal(item, hidden)
        for swapped in (False,) if rubric.kind == "single" else (False, True):
            opening = _opening(rubric, item, swapped)
            for field in asked[rubric.name]:
                for order in ORDERS if option_order == "both" else [ORDERS[turn]]:
                    keys = (item["item_id"], item["item_id"], rubric.name, field.name)
                    prompt = opening + _question(field, order)
                    rows.append((*keys, swapped, order, prompt, field.labels))
    prompts = pd.DataFrame(rows, columns=_COLUMNS).astype({"swapped": bool})
    return prompts.assign(max_tokens=_REPLY_TOKENS)


def option_turns(items: pd.DataFrame) -> pd.Series:
    """For each item, 0 to list the options forward and 1 to reverse them, by a hash of its seed."""
    return clusters(items).map(lambda seed: hashlib.sha256(seed.encode()).digest()[0] % 2)


def by_name(rubrics: Rubrics) -> dict[str, Rubric]:
    """Each rubric under its name. `rubrics` is one or several rubrics, built-in names or paths."""
    if isinstance(rubrics, Rubric | str | Path):
        rubrics = [rubrics]
    given = rubrics.values() if isinstance(rubrics, Mapping) else rubrics
    return {rubric.name: rubric for rubric in map(load_rubric, given)}


def choose_fields(rubrics: Mapping[str, Rubric], fields: Fields) -> dict[str, list[Field]]:
    """The fields to ask of each rubric. A rubric that has none of those named gets its main one."""
    if isinstance(fields, Mapping):
        if bad := [name for name in fields if name not in rubrics]:
            raise InputError(f'fields: "{bad[0]}" is not a rubric. {suggest(bad[0], rubrics)}')
        return {
            name: choose_fields({name: rubric}, fields.get(name, "main"))[name]
            for name, rubric in rubrics.items()
        }
    if fields == "all":
        return {name: list(rubric.fields) for name, rubric in rubrics.items()}
    wanted = [] if fields == "main" else [fields] if isinstance(fields, str) else list(fields)
    every = [field.name for rubric in rubrics.values() for field in rubric.fields]
    for name in wanted:
        if name not in every:
            raise InputError(f'fields: no rubric has a field "{name}". {suggest(name, every)}')
    return {
        name: [field for field in rubric.fields if field.name in wanted] or [rubric.main]
        for name, rubric in rubrics.items()
    }


def clusters(items: pd.DataFrame) -> pd.Series:
    """What each item grew from: its seed, or else its question. These are the independent units."""
    found = items["item_id"].astype(str)
    for name in ("question_id", "seed_id"):
        if name in items:
            given = items[name].notna() & (items[name].astype(str) != "")
            found = found.mask(given, items[name].astype(str))
    return found


def _opening(rubric: Rubric, item: Any, swapped: bool) -> str:
    """All that the prompts of one item share, so that a model can read it once."""
    texts = rubric.texts(item, swapped=swapped)
    shown = "\n".join(f"{heading}: {str(text).strip()}" for heading, text in texts.items())
    return f"{rubric.instructions}\n\n{shown}\n\n"


def _question(field: Field, order: str) -> str:
    *others, last = field.labels if order == "forward" else field.labels[::-1]
    return f"{field.question} Reply with {', '.join(others)} or {last}."


def _check_items(items: pd.DataFrame, rubrics: Mapping[str, Rubric]) -> None:
    def require(names: Iterable[str]) -> None:
        for name in names:
            if name not in items:
                raise InputError(f'The items have no column "{name}". {suggest(name, items)}')

    require(["item_id", "rubric"])
    for name in items["rubric"].unique():
        if name not in rubrics:
            raise InputError(f'The items use the rubric "{name}", which was not given. Add it.')
        require(rubrics[name].shown)
    if (twice := items[items.duplicated(["item_id", "rubric"])]).size:
        raise InputError(f'Two items have the id "{twice["item_id"].iloc[0]}". Give each its own.')
