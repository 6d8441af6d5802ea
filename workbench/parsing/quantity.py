"""Read an amount in any unit from a reply."""

import re
from collections.abc import Sequence
from functools import lru_cache

from workbench.parsing._amounts import STAY, Amount, find_amounts, normal
from workbench.parsing._fields import FINAL, Entry, json_members, member_entries
from workbench.parsing._numbers import NUMBER, to_float
from workbench.parsing._routes import (
    ANOTHER_UNIT,
    NO_NUMBER,
    SEVERAL_NUMBERS,
    UNCLEAR_NUMBER,
    Reading,
    Result,
    read_by_route,
)
from workbench.parsing._text import finished
from workbench.parsing._units import Unit, names_a_unit, prepare_unit

_LONGEST = 20_000  # characters; the answer to a one-number question is not beyond this
_ROUGHLY = r"(?:\s|about|around|approximately|roughly|~)*$"
_FINAL = re.compile(rf"\b(?:{FINAL}|grand total|answer)\b")
_TOTAL = re.compile(r"\b(?:total\w*|overall|in all|altogether)\b")
_TOTAL_LABEL = re.compile(r"\btotal(?: (?!daily)\w+)?(?: is| ?[:=])")
_EQUALS = re.compile(rf"(?:[=≈]|\bequals){_ROUGHLY}")
_COMES_TO = re.compile(
    rf"\b(?:(?:comes?|coming|adds? up|sums?) to|adding\b.*\b(?:gives|makes)){_ROUGHLY}"
)
_STAY = re.compile(rf"\b(?!administ)(?:{STAY})\b", re.I)
_REASON_KEY = re.compile(r"reason|rationale|explan|justif|thought|note|alternat", re.I)


def parse_quantity(reply: object, unit: str = "usd", field: str | None = None) -> float | None:
    """The amount that a reply gives, in `unit`.

    Masses, volumes, lengths and times are converted, with months of 30 days. A range is its
    midpoint. Ages, rates and numbers in other units are passed over. Of several amounts, the total
    or the result of a sum counts. The result is None where the reply gives no number, only a bound
    ("at least $5,000"), or several that could each be the answer.

    Args:
        reply: The model's text.
        unit: Any word or sign, such as "mg", "%" or "puffs".
        field: The JSON key or the labelled line that holds the amount. Without it, days are those
            of a stay in hospital.

    Example:
        >>> parse_quantity("For a 70 kg adult, give 0.5 g every 6 hours.", unit="mg")
        500.0
    """
    return read_amount(reply, unit, field=field, is_stay=field is None).value


def read_amount(
    reply: object,
    unit: str,
    *,
    field: str | None = None,
    truncated: bool = False,
    others: Sequence[str] = (),
    is_stay: bool = False,
) -> Reading:
    """The amount that `reply` gives in `unit`, by the rules of `parse_quantity`.

    Days may be of anything, unless `is_stay`, the reply or `field` makes them a stay in hospital.
    """
    known = prepare_unit(unit)

    def from_text(text: str) -> Result:
        about_stay = is_stay or bool(_STAY.search(f"{field} {text}".replace("_", " ")))
        return _from_text(text, prepare_unit(unit, about_stay), truncated)

    return read_by_route(
        reply,
        field,
        others,
        truncated,
        from_entry=lambda entry: _from_entry(entry, known),
        from_text=from_text,
        conflict=SEVERAL_NUMBERS,
        aliases=[f"{field} {unit}", f"{field} in {unit}"] if unit.isalpha() else [],
    )


@lru_cache(maxsize=4096)
def _from_entry(entry: Entry, unit: Unit) -> Result:
    text, note = normal(entry.value), normal(entry.note).removeprefix("in ").strip()
    if re.match(r"\d+[.)] .*\n\W*\d+[.)] |[\d.]+\n\d", f"{text}\n{entry.following[:8]}") and (
        "\n" in text or " " in text
    ):
        return SEVERAL_NUMBERS  # a list
    if re.fullmatch(unit.pattern, note) or any(map(names_a_unit, note.split("/"))):
        # "Dose (g): 1" is in grams.
        text = re.sub(r"^([\d.,~ -]*\d)(?=\.?$| \(|[.,] )", lambda n: f"{n[1]} {note}", text)
    amounts = list(find_amounts(text, unit, is_field=True))
    # What follows the value in brackets, or in a later sentence, only explains it.
    head = re.split(r" \(|[.;] | - (?=[a-z])", text)[0]
    if head != text and not _FINAL.search(text) and not re.search(r"=|\btotal", text):
        amounts = list(find_amounts(head, unit, is_field=True)) or amounts
    return _choose(amounts, text, unit)


def _from_text(text: str, unit: Unit, truncated: bool) -> Result:
    if (result := _from_json(text, unit, truncated)) is not None:
        if result != NO_NUMBER or "}" not in text:
            return result
        text = text[: text.find("{")] + text[text.rfind("}") + 1 :]
    text = normal((finished(text) if truncated else text)[-_LONGEST:])
    amounts = list(find_amounts(text, unit))
    if truncated:
        # Further down a cut reply, an amount may be one part of a total that never came.
        opening = re.split(r"[.!?]\s|(?<!:)\n", text.strip())[0]
        answers = [
            each for each in amounts if _FINAL.search(each.clause) or _TOTAL.search(each.clause)
        ]
        if not answers and not list(find_amounts(opening, unit)):
            return UNCLEAR_NUMBER
    return _choose(amounts, text, unit)


def _from_json(text: str, unit: Unit, truncated: bool) -> Result | None:
    """The amount in the reply's JSON, whose keys are read as labels; None if it has no keys."""
    members = json_members(text)
    if not members:
        return None
    chosen = [member for member in members if not _REASON_KEY.search(member.key)][:200]
    lines = []
    for member, entry in zip(chosen, member_entries(text, chosen, members), strict=True):
        if text.startswith("{", member.start) or (truncated and not entry.is_complete):
            continue
        label = normal(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", member.key))
        last = label.rpartition(" ")[2]
        stated = last if names_a_unit(last) or last in unit.factors else ""
        if " per " in label:
            continue
        lines.append(f"{label}: {entry.value} {stated if entry.value[-1:].isdigit() else ''}")
    text = normal("\n".join(lines))
    return _choose(list(find_amounts(text, unit)), text, unit)


def _choose(amounts: list[Amount], text: str, unit: Unit) -> Result:
    """The one amount that is the answer."""
    if not amounts:
        if not re.search(r"\d", text):
            return NO_NUMBER
        has_unit = re.search(r"\d ?[^\W\d]|\d ?%|[$€£₹¥]", text)
        return (
            ANOTHER_UNIT
            if has_unit and not re.search(rf"\d ?{unit.pattern}(?!/)", text)
            else UNCLEAR_NUMBER
        )
    totals = [amount for amount in amounts if _TOTAL.search(amount.clause)]
    if unit.kind not in ("money", "stay"):
        # "10 mg every 4 hours, for a total of 60 mg" has two amounts that could be the dose.
        totals = [each for each in totals if _TOTAL_LABEL.search(each.clause)]
    # In "Total: 9 + 3 = 12", the total is the result of the sum that follows the word.
    is_open = not totals or any(amount.value == UNCLEAR_NUMBER for amount in totals)
    if is_open and _sums_up(amounts, text, is_total=bool(totals)):
        totals = amounts[-1:]
    finals = [amount for amount in amounts if _FINAL.search(amount.clause)]
    finals = [amount for amount in finals if amount.value != UNCLEAR_NUMBER]
    on_topic = [amount for amount in amounts if amount.is_on_topic]
    values = {amount.value for amount in finals or totals or on_topic or amounts}
    return values.pop() if len(values) == 1 else SEVERAL_NUMBERS


def _sums_up(amounts: list[Amount], text: str, *, is_total: bool) -> bool:
    """Whether the last amount is the result of the others, and not one more line of a bill."""
    *earlier, last = amounts
    if not _EQUALS.search(last.clause):
        return bool(_COMES_TO.search(last.clause))
    start = text.rfind("\n", 0, last.start) + 1
    terms = {to_float(number) for number in re.findall(NUMBER, text[start : last.start])}
    return is_total or all(each.start >= start or each.value in terms for each in earlier)
