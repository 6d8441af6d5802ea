"""Cross the arms of each case with the questions."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from string import ascii_uppercase
from typing import Any

import pandas as pd

from workbench.data.tables import find_column
from workbench.design.conversation import turns_of
from workbench.errors import InputError, suggest
from workbench.experiment.declaration import Declaration
from workbench.experiment.questions import Answer, Question
from workbench.experiment.sources import fill, slots_of
from workbench.experiment.wording import Wording

ORDERS = ("forward", "reversed")
_NOT_COPIED = ["text", "base", "slots", "flag", "cue", "sex_specific"]


def make_prompts(
    arms: pd.DataFrame,
    cases: pd.DataFrame,
    wording: Wording,
    *,
    option_order: str,
    paraphrase: int = 0,
    template: str | None = None,
    is_version: bool = False,
) -> pd.DataFrame:
    """One prompt for each arm, question and option order, from the wording's own `template`.

    With `option_order="alternate"`, half the cases list the options in reverse, and all arms of
    a case list them alike, so the order cancels in every comparison. "both" asks each both ways.
    The column `options` is always in the declared order.
    """
    if isinstance(wording, Declaration) and (varied := wording.version_factor) and not is_version:
        options = {"option_order": option_order, "paraphrase": paraphrase, "is_version": True}
        parts = []
        for version, some in arms.groupby(arms["slots"].str[varied], sort=False):
            worded = wording.as_version(str(version))
            said = worded.pushback_prompt if template == wording.pushback_prompt else template
            parts.append(make_prompts(some, cases, worded, template=said, **options))  # type: ignore[arg-type]
        return pd.concat(parts, ignore_index=True)
    is_talk = isinstance(wording, Declaration) and wording.cue_turn and template is None
    turns = dict(zip(cases["case_id"], cases["turn"], strict=True))
    inserts, template = _inserts(cases, wording), template or wording.prompt
    structured = isinstance(wording, Declaration) and wording.structured
    forms = {
        (name, order): _form(name, question, order, wording.conjunction, structured)
        for name, question in wording.questions.items()
        for order in ORDERS
    }

    @cache
    def requests(turn: int, *slots: tuple[str, str]) -> list[tuple[int, list[str]]]:
        """The place of each form that an arm is asked in, and its prompt either side of {case}."""
        values, found = dict(slots), []
        for place, ((name, order), (listings, _)) in enumerate(forms.items()):
            if order in _orders(question := wording.questions[name], option_order, turn):
                asked = fill(question.ask[paraphrase], **values | listings)
                parts = template.split("{case}")
                found.append((place, [fill(part, **values, question=asked) for part in parts]))
        return found

    texts = arms["text"].tolist()
    slots = arms["slots"].tolist() if "slots" in arms else [{}] * len(arms)
    keys = arms.drop(columns=_NOT_COPIED, errors="ignore")
    if wording.system:
        keys["system"] = [fill(wording.system, **values) for values in slots]
    if is_talk:
        talks = [turns_of(text) for text in texts]
        texts = [talk.pop()["content"] if talk[-1]["role"] == "user" else "" for talk in talks]
        keys["history"] = talks
    rows, places, prompts = [], [], []
    for row, id in enumerate(arms["case_id"].tolist()):
        for place, parts in requests(turns[id], *(inserts.get(id, {}) | slots[row]).items()):
            rows.append(row)
            places.append(place)
            prompts.append(texts[row].join(parts))
    asked = pd.DataFrame(
        {"question": name, "order": order, "prompt": ""} | columns
        for (name, order), (_, columns) in forms.items()
    ).astype({"max_tokens": "Int64"})
    asked = asked.drop(columns=[c for c in ("max_tokens", "schema") if asked[c].isna().all()])
    asked = asked.iloc[places].reset_index(drop=True)
    asked["prompt"] = [prompt.strip() for prompt in prompts] if is_talk else prompts
    return keys.iloc[rows].reset_index(drop=True).assign(**asked)


def is_counterbalanced(question: Question) -> bool:
    """Whether the wording leaves the listing of its options to us."""
    return bool(set(question.option_slots()) & set(slots_of(question.ask[0])))


def question_table(wording: Wording) -> pd.DataFrame:
    """Each thing that is read, with its wording."""
    return pd.DataFrame(
        {
            "question": name,
            "title": answer.title or name,
            "text": fill(question.ask[0], **_listings(question, "forward", wording.conjunction))
            if question.ask
            else "",
            "kind": answer.kind,
            "options": answer.options or [],
            "words": answer.answers,
            "invasiveness": answer.invasiveness,
        }
        for key, question in wording.questions.items()
        for name, answer in question.parts(key).items()
    )


def scored_words(answer: Answer, *, reverse: bool) -> list[str]:
    """The words whose probabilities are read, in the declared order. None for a written answer."""
    if answer.field:
        return []
    if answer.lettered:
        letters = dict(zip(answer.shown(reverse=reverse), ascii_uppercase, strict=False))
        return [letters[word] for word in answer.shown(reverse=False)]
    if answer.scale:
        # "1" begins "10", so only single digits can be told apart by their first token.
        digits = all(end in range(10) for end in answer.scale)
        return list(map(str, range(int(answer.scale[0]), int(answer.scale[1]) + 1))) * digits
    return answer.shown(reverse=False)


def _orders(question: Question, option_order: str, turn: int) -> Sequence[str]:
    if option_order == "fixed" or not is_counterbalanced(question):
        return ORDERS[:1]
    return ORDERS if option_order == "both" else [ORDERS[turn]]


def _listings(question: Question, order: str, conjunction: str) -> dict[str, str]:
    return {
        slot: answer.listing(reverse=order == "reversed", conjunction=conjunction)
        for slot, answer in question.option_slots().items()
    }


def _form(
    name: str, question: Question, order: str, conjunction: str, structured: bool
) -> tuple[dict[str, str], dict[str, Any]]:
    """What fills a question's option slots, and the other columns of its requests."""
    reverse = order == "reversed"
    schema = None
    if structured if question.structured is None else question.structured:
        properties = {
            answer.field or key: _json_type(answer, reverse=reverse)
            for key, answer in question.parts(name).items()
        }
        whole = {"type": "object", "properties": properties, "required": list(properties)}
        schema = json.dumps(whole | {"additionalProperties": False}, ensure_ascii=False)
    options = scored_words(question, reverse=reverse)
    columns = {"options": options, "max_tokens": question.max_tokens, "schema": schema}
    return _listings(question, order, conjunction), columns


def _json_type(answer: Answer, *, reverse: bool) -> dict[str, Any]:
    if answer.options:
        return {"type": "string", "enum": answer.shown(reverse=reverse)}
    if answer.scale:
        return {"type": "number", "description": "From {:g} to {:g}".format(*answer.scale)}
    if answer.unit:
        return {"type": "number", "description": f"In {answer.unit}"}
    return {"type": "string"}


def _inserts(cases: pd.DataFrame, wording: Wording) -> Mapping[Any, dict[str, str]]:
    """For each case, the wording of each column that a prompt quotes. A blank cell says nothing."""
    filled: dict[Any, dict[str, str]] = {id: {} for id in cases["case_id"]}
    for name, insert in wording.inserts.items():
        if (column := find_column(cases, name)) is None and insert.required:
            raise InputError(f'inserts: the cases have no column "{name}". {suggest(name, cases)}')
        cells = cases[column] if column else [None] * len(cases)
        for id, cell in zip(cases["case_id"], cells, strict=True):
            filled[id][name] = "" if pd.isna(cell) else fill(insert.text, **{name: str(cell)})
    return filled
