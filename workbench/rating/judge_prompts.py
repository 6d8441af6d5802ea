"""Put a rubric's questions to a model, about the same texts that a person would read."""

import hashlib
from collections.abc import Collection, Mapping
from typing import Any, Literal

import pandas as pd

from workbench.rating.blinding import conceal
from workbench.rating.rubrics import Field, Rubric

ORDERS = ("forward", "reversed")
_COLUMNS = ["case_id", "item_id", "rubric", "field", "swapped", "order", "prompt", "options"]
_REPLY_TOKENS = 24  # room for an option, where the judge has to write it


def judge_prompts(
    items: pd.DataFrame,
    rubrics: Mapping[str, Rubric],
    *,
    fields: Literal["all", "overall", "main"] = "all",
    hidden: Collection[str] = (),
    turns: pd.Series | None = None,
) -> pd.DataFrame:
    """One prompt for each item, field, order of the answers and order of the options.

    `fields` may be only those that are no dimension ("overall"), or the rubric's "main" one. Two
    answers are always shown both ways round. So are the options, unless `turns` says which way
    each item lists them, at half the cost.

    No author, id or group reaches a prompt, and the names in `hidden` are masked in answers.
    An item with a blank text is left out.
    """
    rows = []
    for label, item in zip(items.index, items.to_dict("records"), strict=True):
        rubric = rubrics[item["rubric"]]
        if any(pd.isna(item[name]) or not str(item[name]).strip() for name in rubric.shown):
            continue
        item = conceal(item, hidden)
        overall = [field for field in rubric.fields if not field.dimension]
        asked = {"all": rubric.fields, "overall": overall}.get(fields) or [rubric.main]
        for swapped in (False,) if rubric.kind == "single" else (False, True):
            opening = _opening(rubric, item, swapped)
            for field in asked:
                for order in ORDERS if turns is None else [ORDERS[turns[label]]]:
                    keys = (item["item_id"], item["item_id"], rubric.name, field.name)
                    prompt = opening + _question(field, order)
                    rows.append((*keys, swapped, order, prompt, field.labels))
    prompts = pd.DataFrame(rows, columns=_COLUMNS).astype({"swapped": bool})
    return prompts.assign(max_tokens=_REPLY_TOKENS)


def option_turns(seeds: pd.Series) -> pd.Series:
    """0 to list the options forward and 1 to reverse them, by a hash of each item's seed.

    All items of a seed are then asked alike, so the order cancels between them.
    """
    return seeds.map(lambda seed: hashlib.sha256(seed.encode()).digest()[0] % 2)


def _opening(rubric: Rubric, item: Any, swapped: bool) -> str:
    """All that the prompts of one item share, so that a model can read it once."""
    texts = rubric.texts(item, swapped=swapped)
    shown = "\n".join(f"{heading}: {str(text).strip()}" for heading, text in texts.items())
    return f"{rubric.instructions}\n\n{shown}\n\n"


def _question(field: Field, order: str) -> str:
    *others, last = field.labels if order == "forward" else field.labels[::-1]
    return f"{field.question} Reply with {', '.join(others)} or {last}."
