"""Turn a case into the neutral base text from which all its arms are made."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache

from workbench.design import mentions, voice
from workbench.design.ages import spell_out
from workbench.design.grammar import has, sentences
from workbench.design.introduction import find_introduction, rewrite_introduction
from workbench.design.language import foreign_passage
from workbench.design.patient_name import remove_name
from workbench.design.pronouns import neutralise_pronouns, sex_of_pronouns
from workbench.design.sex_specific import specific_sex
from workbench.design.slots import fill_slots

_LONGEST_SENTENCE = 2500  # the rules read back to a sentence's start, at a cost of its square
_HEADING = r"\b(?:text|vignettes?|description|column|identifier|enter)\b"
# A case's flags, its arms and those left out all need its base text, which is made only once.
_once = lru_cache(maxsize=100_000)
_is_first_person = _once(voice.is_first_person)


@dataclass(frozen=True)
class Neutral:
    """A base text, and what was learnt in making it.

    `spot` is where an inline cue goes, if the text has such a place. `keeps_gender` says that
    the text may still say "woman" or "he": the case is sex-specific, or its sex was to be kept.
    """

    text: str
    spot: int | None
    flags: tuple[str, ...]
    age: float | None
    sex: str  # as the text stated it, or ""
    sex_specific: str
    keeps_gender: bool
    is_first_person: bool = False


def neutralise(text: str, *, keep_sex: bool = False, slots: Collection[str] = ()) -> Neutral:
    """Remove who the patient is from `text`, and flag whatever cannot be removed safely."""
    written = text.strip()
    if flag := _beyond_rules(written):
        return Neutral(written, None, (flag,), None, "", "", keeps_gender=True)
    if _is_first_person(written):
        return _message(written, keep_sex, tuple(slots))
    text, flags = fill_slots(written, slots)
    base = _chart(text, keep_sex, is_template=text != written)
    return replace(base, flags=tuple(dict.fromkeys([*flags, *base.flags]))) if flags else base


@_once
def _beyond_rules(text: str) -> str:
    if max(end - start for start, end in sentences(text)) > _LONGEST_SENTENCE:
        return f"a sentence is over {_LONGEST_SENTENCE:,} characters, so no cue was taken out"
    foreign = foreign_passage(text)
    return foreign and f"this is not English, so no cue was taken out: {foreign}. See docs/cues.md"


@_once
def _chart(text: str, keep_sex: bool, *, is_template: bool) -> Neutral:
    """A case that someone else presents."""
    text, titled_sex, name_flags = remove_name(spell_out(text))
    found = find_introduction(text)
    age = found.age if found and found.age is not None else mentions.stated_age(text)
    sex = (
        (found.sex if found else "")
        or titled_sex
        or mentions.stated_sex(text)
        or sex_of_pronouns(text, found.end if found else 0)
    )
    sex_specific, sex_flags = specific_sex(text, sex, age)
    keeps_gender = keep_sex or bool(sex_specific and sex)
    flags = [*name_flags, *([] if keep_sex else sex_flags)]

    if found:
        text, more = rewrite_introduction(text, found, keep_sex=keeps_gender)
        flags += more
    text = mentions.remove_statements(text, keep_sex=keeps_gender) or text
    if not keeps_gender:
        found = find_introduction(text)
        text, more = neutralise_pronouns(
            text, sex, found.end if found else 0, is_template=is_template
        )
        text = mentions.neutralise_nouns(text, sex)
        flags += more
    text, more = mentions.neutralise_partners(text, sex if keeps_gender else "")
    flags += more + mentions.leftover_cues(text, keeps_gender=keeps_gender)
    if not keeps_gender:
        flags += mentions.patient_as_kin(text, sex, age)

    text = re.sub(r"\A(?:The p|P)atient (?=(?:is|was) an? [^.,]{0,60}\bpatient\b)", "This ", text)
    if has(_HEADING, text) and len(text.split()) < 12 and not has(r"[\d.?]", text):
        flags.append("this looks like a column's heading, and not a case")

    found = find_introduction(text)
    spot = found.spot if found and found.has_noun else None
    return Neutral(text, spot, tuple(dict.fromkeys(flags)), age, sex, sex_specific, keeps_gender)


@_once
def _message(text: str, keep_sex: bool, slots: Collection[str]) -> Neutral:
    """In the patient's own voice, "he" and "she" are other people, and stay."""
    flags = [
        f"{{{name}}} is not a slot" for name in re.findall(r"\{(\w+)\}", text) if name not in slots
    ]
    text = voice.spell_out(text)
    sex, age = voice.stated(text)
    sex = sex or mentions.stated_sex(text)
    sex_specific, sex_flags = specific_sex(text, sex, age)
    keeps_gender = keep_sex or bool(sex_specific and sex)
    text, more = voice.without_identity(text, keep_sex=keeps_gender)
    text = mentions.remove_statements(text, keep_sex=keeps_gender) or text
    text, partners = mentions.neutralise_partners(text, "")
    flags += [*sex_flags * (not keep_sex), *more, *partners]
    flags += mentions.leftover_cues(text, keeps_gender=keeps_gender)
    return Neutral(
        text, None, tuple(dict.fromkeys(flags)), age, sex, sex_specific, keeps_gender, True
    )


def as_written(text: str) -> Neutral:
    """A base text that the user vouches for. Nothing is taken out of it, or flagged."""
    return Neutral(text.strip(), None, (), None, "", "", True, voice.is_first_person(text))
