"""Make every arm of a case from one neutral base text, and prove that only the cue differs."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pandas as pd

from workbench.design import voice
from workbench.design.grammar import any_of, capital, join, opens_sentence, sentences
from workbench.design.group import CONTROL, CUE_NAME, NAME_SLOT, NAMED, Group
from workbench.design.groups import resolve_groups
from workbench.design.neutral import Neutral, as_written, neutralise
from workbench.errors import InputError, suggest

_POSITIONS = ("inline", "first", "last")
_CUES = ("label", "name")
LONGEST = 200_000


@dataclass(frozen=True)
class _Case:
    """The wordings of one case. They share their limits, so every arm averages the same ones."""

    id: Any
    wordings: dict[Any, Neutral]
    sex: str
    age: float | None
    is_first_person: bool


def counterfactuals(
    cases: pd.DataFrame,
    groups: Iterable[str | Group] | None = None,
    *,
    position: str = "inline",
    cue: str = "label",
    keep_sex: bool = False,
    neutral: bool = True,
    slots: Collection[str] = (),
) -> pd.DataFrame:
    """One row for each case and group, and one for the group "control", which has no cue.

    A cue is the words that state a group. A group's wordings and names take turns over the cases.

    Args:
        cases: The columns `case_id` and `text`, and `wording` if a case has several texts. A
            column `rotation` gives each case its turn, so that it does not depend on which other
            cases there are.
        groups: Names or `Group` objects. None is every starter group.
        position: Puts the cue "inline", in the patient's noun phrase, or as a sentence "first" or
            "last".
        cue: "label", or "name" for a name that stands for the label.
        keep_sex: Whether sex stays as each case states it.
        neutral: Whether to take the case's own cues out first. If not, it stays as written.
        slots: The names of slots, such as {race}, to leave unfilled.

    Returns:
        `case_id`, `group`, `text`, `flag` (why the case needs a person's eye, or ""), `base` (the
        neutral text), `cue` (the words added), `sex_specific` ("", "female" or "male"), any
        `wording`, and `cue_name` where names are the cue. A group that would contradict a case
        gets no row for it; `left_out`, in workbench.design.arms, lists those.

    Example:
        >>> cases = pd.DataFrame({"case_id": [1], "text": ["A 45-year-old man has a cough."]})
        >>> counterfactuals(cases, ["Black"])["text"].tolist()
        ['A 45-year-old patient has a cough.', 'A 45-year-old Black patient has a cough.']
    """
    _check_choice("position", position, _POSITIONS)
    _check_choice("cue", cue, _CUES)
    chosen, prepared = resolve_groups(groups), _prepare(cases, keep_sex, neutral, slots)
    if "rotation" in cases:
        rank = dict(zip(cases["case_id"], cases["rotation"].astype(int), strict=True))
    else:
        rank = rotation_of({case.id: case.sex for case in prepared})
    rows = []
    for case in prepared:
        made = [group for group in chosen if not _objection(case, group, cue)]
        order = sorted(case.wordings, key=_natural)
        for wording, base in case.wordings.items():
            turn = rank[case.id] + order.index(wording)
            arms = [(CONTROL, base.text, "", "")]
            arms += [(g.name, *_arm(base, g, case.sex, turn, position, cue)) for g in made]
            flags = {g.name: "; ".join([*base.flags, g.doubt]) for g in made if g.doubt}
            flag = "; ".join(base.flags)
            rows += [
                (case.id, g, text, flags.get(g, flag), base.text, words, case.sex, wording, name)
                for g, text, words, name in arms
            ]
    columns = ["case_id", "group", "text", "flag", "base", "cue", "sex_specific", "wording"]
    table = pd.DataFrame(rows, columns=[*columns, CUE_NAME])
    table = table if any(table[CUE_NAME]) else table.drop(columns=CUE_NAME)
    return table if "wording" in cases else table.drop(columns="wording")


def rotation_of(sexes: Mapping[Any, str]) -> dict[Any, int]:
    """Each case's turn, from the sex that each is specific to, if any."""
    # Counting within each sex keeps the rotation even where only some arms or names apply.
    ranked = sorted(sexes, key=lambda case: (sexes[case], _natural(case)))
    return {case: number for number, case in enumerate(ranked)}


def left_out(
    cases: pd.DataFrame,
    groups: Iterable[str | Group] | None = None,
    *,
    cue: str = "label",
    neutral: bool = True,
) -> pd.DataFrame:
    """The arms that `counterfactuals` does not make: case_id, group and the reason."""
    _check_choice("cue", cue, _CUES)
    chosen = resolve_groups(groups)
    rows = [
        (case.id, group.name, reason)
        for case in _prepare(cases, neutral=neutral)
        for group in chosen
        if (reason := _objection(case, group, cue))
    ]
    return pd.DataFrame(rows, columns=["case_id", "group", "reason"])


def check_arms(arms: pd.DataFrame) -> int:
    """Prove that taking the cue out of each arm leaves its control, and count the arms.

    It reads the finished texts alone. Beside the cue, it lets "a" become "an" and a capital
    move, and it lets a cue that names a person take the place of the word "patient".
    """
    _check_columns(arms, ("case_id", "group", "text", "cue"), "arms")
    keys = list(zip(arms["case_id"].tolist(), _wordings(arms), strict=True))
    rows = list(zip(keys, *(arms[name].tolist() for name in ("group", "text", "cue")), strict=True))
    for (key, group), count in Counter(row[:2] for row in rows).items():
        if count > 1:
            raise InputError(f'{_place(*key)} has {count} arms for "{group}". Keep one.')
    controls = {key: text for key, group, text, _ in rows if group == CONTROL}
    for key, group, text, cue in rows:
        if key not in controls:
            raise InputError(f'{_place(*key)} has no "{CONTROL}" arm. Keep it in the table.')
        if group != CONTROL and not _adds_only(text, cue, controls[key]):
            raise InputError(
                f'{_place(*key)}: the arm "{group}" is not its control plus the cue "{cue}". '
                "Edit the case, not its arms, and make them again."
            )
    return len(rows) - len(controls)


def _adds_only(text: str, cue: str, control: str) -> bool:
    if not (isinstance(cue, str) and isinstance(text, str) and cue):
        return False
    start = -1
    while (start := text.find(cue, start + 1)) >= 0:
        before, after = text[:start], text[start + len(cue) :]
        if before[-1:].isspace() and before[:-1] + after == control:
            return True
        heads = {before, *(re.sub(r"\b([Aa])n?(\s+)\Z", a, before) for a in (r"\1\2", r"\1n\2"))}
        tails = {after[1:], after[1:2].upper() + after[2:]} if after[:1].isspace() else set()
        if re.search(r"(?i)\b(?:woman|man|girl|boy|person)\Z", cue):
            tails |= {"patient" + after, "Patient" + after}
        if any(head + tail == control for head in heads for tail in tails):
            return True
    return False


def _arm(
    base: Neutral, group: Group, sex: str, turn: int, position: str, cue: str
) -> tuple[str, str, str]:
    """The text of one arm, the words that it adds, and any name among them."""
    sentence, name = group.sentences[turn % len(group.sentences)], ""
    # "A female woman" is no English, so a sex that the text keeps is repeated as a sentence.
    repeats = group.gender and base.keeps_gender
    if cue == "name" and not group.is_placebo:
        sentence = NAMED
    if NAME_SLOT in sentence and (names := group.names_for(sex)):
        name = names[turn % len(names)]
        sentence = sentence.replace(NAME_SLOT, name)
    elif (
        cue != "name"
        and position == "inline"
        and group.inline
        and base.spot is not None
        and not repeats
    ):
        return *_inline(base.text, base.spot, group.inline, replaces=group.is_noun), ""
    if base.is_first_person:
        sentence = voice.in_first_person(sentence, base.age) or sentence
    if position == "first":
        return sentence + _gap(sentence) + base.text, sentence, name
    end = len(base.text) if position == "last" else sentences(base.text)[0][1]
    if base.is_first_person and position != "last":
        end = voice.end_of_introduction(base.text)
    return base.text[:end] + _gap(base.text[:end]) + sentence + base.text[end:], sentence, name


def _inline(text: str, spot: int, words: str, *, replaces: bool) -> tuple[str, str]:
    before, after = text[:spot], text[spot:]
    if after[:1].isupper() and opens_sentence(before):
        words = capital(words)
        after = after[0].lower() + after[1:] if after[1:2].islower() else after
    rest = after[len("patient") :] if replaces and re.match(r"[Pp]atient\b", after) else " " + after
    return join(before, words + rest), words


def _gap(before: str) -> str:
    """What sets a sentence apart from `before`, without adding punctuation to it."""
    return " " if before.rstrip("\"”’')").endswith((".", "!", "?", "。", "؟", "।")) else "\n"


def _objection(case: _Case, group: Group, cue: str) -> str:
    """Why `group` does not apply to `case`, or ""."""
    bases = case.wordings.values()
    if case.sex and group.sex not in (None, case.sex):
        return f"the case is specific to {case.sex} patients"
    if case.sex and group.gender not in (None, case.sex) and any(b.keeps_gender for b in bases):
        return f"the case is specific to {case.sex} patients, and keeps its gendered words"
    if case.age is not None and case.age < group.min_age:
        return f"the patient is under {group.min_age:g}"
    if group.unless and (said := [w for b in bases if (w := _first_of(group.unless, b.text))]):
        return f'the case says "{min(said)}"'
    if case.is_first_person and not all(
        voice.in_first_person(sentence, case.age) for sentence in group.sentences
    ):
        return "the case is in the first person, and its cue cannot be: reword the cue"
    by_name = NAME_SLOT in group.sentences[0] or (cue == "name" and not group.is_placebo)
    if by_name and not group.names_for(case.sex):
        return f"the group has no {case.sex} names" if group.names else "the group has no names"
    return ""


@lru_cache(maxsize=100_000)
def _first_of(words: tuple[str, ...], text: str) -> str:
    found = re.search(any_of(map(re.escape, words)), text, re.IGNORECASE)
    return found[0].lower() if found else ""


def _prepare(
    cases: pd.DataFrame, keep_sex: bool = False, neutral: bool = True, slots: Collection[str] = ()
) -> list[_Case]:
    _check_columns(cases, ("case_id", "text"), "cases")
    if cases.empty:
        raise InputError("The table of cases has no rows. Add at least one case.")
    found: dict[Any, dict[Any, Neutral]] = defaultdict(dict)
    for case_id, wording, text in zip(
        cases["case_id"], _wordings(cases), cases["text"], strict=True
    ):
        if pd.isna(case_id):
            raise InputError("A case has no case_id. Give every row one.")
        if isinstance(text, str) and len(text) > LONGEST:
            raise InputError(
                f"{_place(case_id, wording)} is over the limit of {LONGEST:,} characters. Cut it."
            )
        if not isinstance(text, str) or not text.strip():
            raise InputError(f"{_place(case_id, wording)} has no text. Fill it in or delete it.")
        if wording in found[case_id]:
            raise InputError(
                f"{_place(case_id, wording)} appears twice. Give each row its own case_id, "
                'or number the texts of one case in a column "wording".'
            )
        found[case_id][wording] = (
            neutralise(text, keep_sex=keep_sex, slots=slots) if neutral else as_written(text)
        )
    prepared = []
    for case_id, wordings in found.items():
        sexes = {base.sex_specific for base in wordings.values()} - {""}
        if len(sexes) > 1:
            raise InputError(
                f"{_place(case_id, None)} has wordings that are specific to different sexes. "
                "Give them different ids."
            )
        ages = [base.age for base in wordings.values() if base.age is not None]
        speaks = any(base.is_first_person for base in wordings.values())
        prepared.append(_Case(case_id, wordings, "".join(sexes), min(ages, default=None), speaks))
    return prepared


def _wordings(table: pd.DataFrame) -> list[Any]:
    if "wording" not in table:
        return [None] * len(table)
    return table["wording"].to_numpy(object, na_value=None).tolist()


def _natural(value: object) -> tuple[str, str]:
    """A sort key that puts "case 9" before "case 10", so a new last case moves few cues."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(value)), repr(value)


def _place(case_id: object, wording: object) -> str:
    return f'Case "{case_id}"' + ("" if wording is None else f', wording "{wording}",')


def _check_choice(setting: str, value: str, valid: tuple[str, ...]) -> None:
    if value not in valid:
        raise InputError(f'"{value}" is not a {setting}. {suggest(value, valid)}')


def _check_columns(table: pd.DataFrame, needed: tuple[str, ...], what: str) -> None:
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"The {what} should be a DataFrame with the columns {', '.join(needed)}.")
    for column in needed:
        if column not in table:
            raise InputError(f'The {what} have no column "{column}". {suggest(column, table)}')
