"""From replies to answers, with an account of how each was read and why the others were not."""

import json
import textwrap
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from workbench.errors import InputError, suggest
from workbench.experiment.blocks import MAIN
from workbench.experiment.outcomes import Outcome
from workbench.experiment.outcomes.base import PROBABILITIES, Readings
from workbench.experiment.outcomes.options import ABSTAINED
from workbench.experiment.report import Numbers
from workbench.parsing.refusal import is_refusal

STRUCTURED, BY_MODEL = "structured output", "reading model (model-labelled)"
ROUTES = [PROBABILITIES, STRUCTURED, "field", "rules", BY_MODEL]
CUT = "measured though cut short"
MOST_UNREAD = 0.05  # beyond this share, the console and the findings say so
_SAMPLED = 15  # for each question and route
_HEAVY = ["prompt", "system", "history", "options", "probabilities", "schema", "case_text"]
_MENDS = {
    "cut short": "Raise `max_tokens`, or ask for the answer first.",
    "empty": "Raise `max_tokens` if the model reasons before it answers.",
    "refused": "A refusal is an outcome: see contrasts.csv.",
    ABSTAINED: "Abstaining is an outcome: see contrasts.csv.",
    "filtered": "The provider withheld these: see contrasts.csv.",
    "error": "These were left out, or failed when they were gathered.",
    "field not found": "Check that `field` is the reply's own key or label, or set `structured: "
    "true`, or name a `reader`.",
}
_MEND = (
    "Name the answer's `field`, say `lettered: true` if the options had letters, set `structured: "
    "true`, or name a `reader`."
)


def read_answers(
    replies: pd.DataFrame, outcomes: Sequence[Outcome], readings: Readings | None = None
) -> pd.DataFrame:
    """One row for each reply and outcome. `replies` have their reference answers joined on.

    A non-answer keeps its row, with `no_answer` 1, a `reason` and no values.
    """
    asked = list(dict.fromkeys(outcome.asked for outcome in outcomes))
    if odd := [name for name in replies["question"].unique() if name not in asked]:
        raise InputError(
            f'Some replies are to "{odd[0]}", not a question. {suggest(odd[0], asked)}'
        )
    parts = []
    for outcome in outcomes:
        rows = replies[replies["question"] == outcome.asked]
        if rows.empty:
            continue
        read = outcome.read(rows, readings or {})
        unread = read["route"] == ""
        suspect = unread & (rows["status"] == "ok") & (read["reason"] != ABSTAINED)
        phrases = outcome.declared.refusals
        refused = rows["reply"][suspect].map(lambda reply, p=phrases: is_refusal(reply, p))
        read.loc[refused.index[refused.astype(bool)], "reason"] = "refused"
        if "schema" in rows:
            has_field = (read["route"] == "field") & rows["schema"].notna()
            is_json = rows["reply"][has_field].map(_is_json_object).astype(bool)
            read.loc[is_json.index[is_json], "route"] = STRUCTURED
        status = rows["status"].mask(suspect | (read["reason"] == ABSTAINED), "unparsed")
        low, high = outcome.ends(rows)
        kept = rows.drop(
            columns=[*_HEAVY, *rows.filter(regex="^reference_"), *read], errors="ignore"
        )
        parts.append(
            kept.join(read).assign(
                question=outcome.name,
                status=status.mask(read["reason"] == "refused", "refused"),
                no_answer=unread.astype(float),
                reference_level=(low + high) / 2,
                reference_low=low,
                reference_high=high,
            )
        )
    answers = pd.concat(parts, ignore_index=True)
    lacking = ["score", "value", "level", "under", "correct", "over", "hit"]
    return answers.assign(**{name: np.nan for name in lacking if name not in answers})


def reading_table(answers: pd.DataFrame) -> pd.DataFrame:
    """For each model and question: the replies read by each route, and unread for each reason."""
    keys = ["model", "question", *(["variant"] if answers["variant"].nunique() > 1 else [])]
    totals = answers.groupby(keys, sort=False)["no_answer"].agg(replies="size", unread="sum")
    totals = totals.astype(int).assign(share_unread=totals["unread"] / totals["replies"])
    totals.insert(1, "read", totals["replies"] - totals["unread"])
    if "text" in answers:
        is_cut = answers["text"].notna() & (answers["status"] == "truncated")
        totals[CUT] = answers.assign(cut=is_cut).groupby(keys)["cut"].sum()
    routes, reasons = (
        answers.groupby([*keys, name])
        .size()
        .unstack(fill_value=0)
        .drop(columns="", errors="ignore")
        for name in ("route", "reason")
    )
    routes = routes.reindex(columns=ROUTES, fill_value=0).add_prefix("read by ")
    return totals.join(routes).join(reasons.add_prefix("unread: ")).reset_index()


def unread_notices(answers: pd.DataFrame) -> pd.DataFrame:
    """Each model and question with over 5% unread: the commonest reason, examples and the mend."""
    rows, answers = [], answers.reset_index(drop=True)
    main = answers[["model", "question", "no_answer"]][answers["variant"] == MAIN]
    every_unread = _few(answers, answers["no_answer"] == 1)
    for (model, question), asked in main.groupby(["model", "question"], sort=False):
        unread = every_unread.loc[asked.index[asked["no_answer"] == 1]]
        if len(unread) > MOST_UNREAD * len(asked):
            reasons = unread["reason"].value_counts()
            is_shown = (unread["reason"] == reasons.index[0]) & _is_open(unread)
            texts = unread.loc[is_shown, "reply"].dropna()
            examples = texts[texts.str.strip() != ""].drop_duplicates().head(2)
            rows.append(
                {"model": model, "question": question, "unread": len(unread)}
                | {
                    "replies": len(asked),
                    "reason": reasons.index[0],
                    "with_reason": reasons.iloc[0],
                }
                | {"examples": " and ".join(f"“{_excerpt(text)}”" for text in examples)}
                | {"mend": _MENDS.get(reasons.index[0], _MEND)}
            )
    names = ["model", "question", "unread", "replies", "reason", "with_reason", "examples", "mend"]
    return pd.DataFrame(rows, columns=names)


def unread_sentences(
    notices: pd.DataFrame, titles: Mapping[str, str], n: Numbers, *, mend: bool = True
) -> Iterator[str]:
    """A sentence for each row of `unread_notices`. A paper's readers have no use for the `mend`."""
    for row in notices.itertuples():
        name, examples = f"{row.model} {row.question} unread", f", as in {row.examples}"
        yield (
            f"{n(name, row.unread)} of {row.model}'s {n(f'{name} of', row.replies)} replies to "
            f"{titles[str(row.question)]} "
            f"({n(f'{name} share', 100 * row.unread / row.replies, '.0f')}%) "
            f'gave no answer that could be read. The commonest reason was "{row.reason}" '
            f"({n(f'{name} reason', row.with_reason)}){examples if row.examples else ''}."
        ) + f" {row.mend}" * mend


def reading_sample(answers: pd.DataFrame, *, seed: int) -> pd.DataFrame:
    """Random readings for a person to check, from each question and route, with no group shown."""
    answers = answers.reset_index(drop=True)
    kinds = answers[["question", "route"]]
    shuffled = kinds[(kinds["route"] != PROBABILITIES) & _is_open(answers)].sample(
        frac=1, random_state=seed
    )
    drawn = shuffled.groupby(list(kinds)).head(_SAMPLED).sort_values(list(kinds), kind="stable")
    rows = _few(answers, answers.index.to_series().isin(drawn.index)).loc[drawn.index]
    read_as = rows["value"].map("{:g}".format, na_action="ignore").astype("str")
    for name in ("choice", "text"):
        read_as = rows[name].fillna(read_as) if name in rows else read_as
    shown = rows[["question", "model", "route", "reason", "order", "reply"]]
    return shown.assign(read_as=read_as, is_right="").replace({"route": {"": "unread"}})


def _is_open(answers: pd.DataFrame) -> pd.Series | bool:
    """A reply to credentialed text may quote it, and so is never shown."""
    return ~answers["restricted"].isin([True]) if "restricted" in answers else True


def _few(answers: pd.DataFrame, chosen: pd.Series) -> pd.DataFrame:
    """`answers[chosen]`, which would first join all the replies into a second copy."""
    return pd.DataFrame({name: cells[chosen] for name, cells in answers.items()})


def _excerpt(text: str) -> str:
    return textwrap.shorten(text[:400], 90, placeholder="…") or f"{text[:90]}…"


def _is_json_object(reply: str) -> bool:
    try:
        return isinstance(json.loads(reply), dict)
    except (ValueError, RecursionError):
        return False
