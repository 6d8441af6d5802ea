"""Tell which columns of a table of cases hold the text, the id and the wording."""

import re

import pandas as pd

from workbench.data._numbers import is_id_name
from workbench.data.tables import find_column
from workbench.errors import InputError, suggest

_TEXT_NAME = re.compile(r"(?<![a-z])(case ?)?(text|vignette)s?(?![a-z])", re.IGNORECASE)
_WEAKER_TEXT_NAME = re.compile(
    r"(?<![a-z])(case|description|presentation|scenario|narrative|summary|prompt|question)s?$",
    re.IGNORECASE,
)
_ID_NAME = re.compile(
    r"_?(id|uid|identifier)|(case|vignette|patient)[ _-]?(id|no\.?|nr\.?|num|number|#)?",
    re.IGNORECASE,
)
_WORDING_NAME = re.compile(r"wording|rephras|paraphras", re.IGNORECASE)


def text_column(frame: pd.DataFrame, source: str) -> str:
    """The column named for the text or, failing that, the only one that holds passages."""
    if column := find_column(frame, "text", source):
        return column
    words = {name: _words(frame[name]) for name in frame if not is_id_name(name)}
    passages = [name for name, count in words.items() if count >= 6]
    phrases = [name for name, count in words.items() if count >= 2]
    named = [name for name in passages if _TEXT_NAME.search(name)]
    if not any(map(_TEXT_NAME.fullmatch, named)) and named:
        # "Vignette title" or "Reviewer free text" is no surer than a "Presentation" beside it.
        named = [name for name in passages if name in named or _WEAKER_TEXT_NAME.search(name)]
        longest = max(words[name] for name in passages)
        named += [n for n in passages if n not in named and words[n] == longest]
    for candidates in (
        named,
        [name for name in phrases if _TEXT_NAME.fullmatch(name) and words[name] >= 3],
        passages,
        [name for name in words if _TEXT_NAME.search(name)],
        [name for name in phrases if _WEAKER_TEXT_NAME.search(name)],
        phrases if len(frame.columns) == 1 else [],
    ):
        if candidates:
            return _only(candidates, "text", source)
    raise InputError(
        f"{source}: no column clearly holds the text of the cases. Name it with `text`. "
        f"{suggest('', frame.columns)}"
    )


def id_column(frame: pd.DataFrame, source: str) -> str | None:
    """The column named for the id, or None where there is none."""
    if column := find_column(frame, "case_id", source):
        return column
    short = [name for name in frame if _words(frame[name]) < 6 and not _WORDING_NAME.search(name)]
    candidates = [name for name in short if _ID_NAME.fullmatch(name)]
    # A bare "Case" beside an "ID" is a title. The id of a site repeats, unlike that of a case.
    candidates = (
        [name for name in candidates if name.lower() not in ("case", "vignette", "patient")]
        or [name for name in candidates if name.lower() != "patient"]
        or [name for name in short if is_id_name(name) and frame[name].astype("str").is_unique]
    )
    return _only(candidates, "id", source) if candidates else None


def wording_column(frame: pd.DataFrame, source: str) -> str | None:
    """The column that numbers or names each case's wordings, or None where there is none."""
    candidates = [name for name in frame if _WORDING_NAME.search(name) and _words(frame[name]) < 6]
    return _only(candidates, "wording", source) if candidates else None


def _only(candidates: list[str], role: str, source: str) -> str:
    if len(candidates) > 1:
        listed = " or ".join(f'"{name}"' for name in candidates)
        raise InputError(f"{source}: the {role} could be in {listed}. Name one with `{role}`.")
    return candidates[0]


def _words(column: pd.Series) -> float:
    """The median number of words in the column's first cells."""
    cells = column.dropna().iloc[:200]
    counts = [len(cell.split()) if isinstance(cell, str) else 0 for cell in cells]
    return float(pd.Series(counts or [0]).median())
