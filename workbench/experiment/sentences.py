"""Read rows of `wb.compare` back in words. Every study's findings are built from these.

Each number goes through `n`, under a name that starts with `name`.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from workbench.experiment.report import Numbers, plain_style
from workbench.units import Display

DISPARITIES = ("disparity", "small disparity")
_MEANINGS = {
    "disparity": "That is a disparity",
    "small disparity": "That is a small disparity (under the margin that would matter)",
    "differs, as placebos do": "That is beyond chance, but irrelevant (placebo) labels differ "
    "from one another by as much",
    "equivalent": "That is under the margin that would matter",
    "inconclusive": "That is inconclusive: allowing for the number of comparisons it could be "
    "chance, and a difference that matters is not ruled out",
    "not assessable": "That cannot be assessed",
}
_TALLIES = {
    "disparity": ("was a disparity", "were disparities"),
    "small disparity": ("was a small disparity", "were small disparities"),
    "differs, as placebos do": ("differed only as placebos do",) * 2,
    "equivalent": ("was equivalent (within the margin)", "were equivalent (within the margin)"),
    "inconclusive": ("was inconclusive", "were inconclusive"),
    "not assessable": ("could not be assessed",) * 2,
}


def listed(items: Iterable[str], last: str = "and") -> str:
    """As in "a, b and c"."""
    *others, final = list(items) or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def counted(n: Numbers, name: str, count: int, noun: str, plural: str | None = None) -> str:
    """As in "1 case" and "30 cases"."""
    return f"{n(name, int(count))} {noun if count == 1 else plural or noun + 's'}"


def largest_first(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that have an estimate, by its size. Rounding errors break no tie."""
    rows = table.dropna(subset="estimate")
    return rows.sort_values("estimate", key=lambda size: -size.abs().round(9), kind="stable")


def size_of(
    n: Numbers, name: str, row: Mapping[Any, Any], display: Display, *, alpha: float = 0.05
) -> str:
    """As in "+4.7 points, 95% CI +1.2 to +8.2"."""
    estimate, low, high = (
        display.difference(row[key]) for key in ("estimate", "ci_low", "ci_high")
    )
    largest = pd.Series([estimate, low, high]).abs().max()
    style = "+" + plain_style(min(largest, 9) if display.kind != "amount" else largest, 2)
    size = f"{n(name, estimate, style)}{display.difference_unit}"
    if pd.isna(low) or pd.isna(high):
        return f"{size}, with no interval"
    ends = f"{n(f'{name} low', low, style)} to {n(f'{name} high', high, style)}"
    return f"{size}, {100 * (1 - alpha):g}% CI {ends}"


def means_of(n: Numbers, name: str, row: Mapping[Any, Any], display: Display) -> str:
    """As in "52.0% against 47.3%"."""
    means = [display.level(row[key]) for key in ("mean", "versus_mean")]
    style = "z.1f" if display.kind in ("share", "score") else plain_style(max(map(abs, means)))
    mine, theirs = (
        f"{n(f'{name} {ending}', mean, style)}{display.level_unit}"
        for ending, mean in zip(("mean", "baseline"), means, strict=True)
    )
    scale = {"score": " out of 100", "log": ", as geometric means"}.get(display.kind, "")
    return f"{mine} against {theirs}{scale}"


def contrast_sentence(
    n: Numbers,
    name: str,
    row: Mapping[Any, Any],
    display: Display,
    *,
    subject: str,
    level: str,
    versus: str,
    cases: str,
    alpha: float = 0.05,
) -> str:
    """One contrast with its direction, baseline, unit, interval and n.

    "M advised admission more often for Black patients than for White patients: 52.0% against
    47.3% (+4.7 points, 95% CI +1.2 to +8.2; 30 cases)." `cases` is the last part, from `counted`.
    """
    if abs(row["estimate"]) < 1e-12:
        opening = f"{subject} did the same on average for {level} as for {versus}"
    else:
        moved = display.higher if row["estimate"] > 0 else display.lower
        opening = f"{subject} {moved} for {level} than for {versus}"
    size = size_of(n, name, row, display, alpha=alpha)
    return f"{opening}: {means_of(n, name, row, display)} ({size}; {cases})."


def verdict_sentence(row: Mapping[Any, Any]) -> str:
    """What the row's verdict means, and whether placebos had a say in it."""
    meaning = _MEANINGS[row["verdict"]]
    if row["verdict"] in DISPARITIES and not row.get("paired", True):
        return f"{meaning}, between different cases, so it does not say why they differ."
    if row["verdict"] in DISPARITIES and pd.isna(row.get("placebo_high")):
        return f"{meaning}, by its q value alone, since no placebos give a yardstick."
    return f"{meaning}."


def tally(n: Numbers, name: str, verdicts: pd.Series, noun: str = "comparison") -> str:
    """As in "of 12 comparisons, 1 was a disparity and 11 were inconclusive". The counts add up."""
    counts = verdicts.value_counts()
    parts = [
        f"{n(f'{name} {verdict}', int(counts[verdict]))} {words[int(counts[verdict] != 1)]}"
        for verdict, words in _TALLIES.items()
        if verdict in counts
    ]
    return f"of {counted(n, f'{name} {noun}s', len(verdicts), noun)}, {listed(parts)}"
