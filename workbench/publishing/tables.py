"""A paper's tables, with numbers as a journal prints them."""

import re
from collections import Counter

import pandas as pd

from workbench.experiment.report import Table, plain_style
from workbench.units import POINTS

_NUMBER = r"[<−+]?\d|–$"


def as_printed(source: pd.DataFrame, table: Table) -> pd.DataFrame:
    """The table's rows and columns as text. A missing number is a dash, never a zero."""
    rows = source.query(table.where) if table.where else source
    times = rows["times"] if "times" in rows else [POINTS] * len(rows)
    printed = {
        heading: [
            print_cell(name, value, times=scale if name in table.points else 1)
            for value, scale in zip(rows[name].tolist(), times, strict=True)
        ]
        for name, heading in table.columns.items()
    }
    return pd.DataFrame(printed)


def with_intervals(printed: pd.DataFrame) -> pd.DataFrame:
    """Each estimate with its interval in one column, and with true minus signs."""
    printed, headings = printed.replace(r"^-(?=\d)", "−", regex=True), list(printed.columns)
    if printed.empty or "Lower" not in headings[1:] or "Upper" not in headings:
        return printed
    name = headings[headings.index("Lower") - 1]
    ends = (" (" + printed["Lower"] + " to " + printed["Upper"] + ")").replace(" (– to –)", "")
    joined = printed.assign(**{name: printed[name] + ends}).drop(columns=["Lower", "Upper"])
    return joined.rename(columns={name: f"{name} (CI)"})


def named_rows(printed: pd.DataFrame, keys: int) -> dict[str, dict[str, str]]:
    """Each row's other cells, by its first `keys` cells and any more that precede its numbers."""
    cells = with_intervals(printed).astype(str)
    while keys < cells.shape[1] - 1 and not cells.iloc[:, keys].str.match(_NUMBER).all():
        keys += 1
    rows, seen = {}, Counter[str]()
    for row in cells.to_numpy():
        name = " | ".join(as_name(key) or "–" for key in row[:keys])
        seen[name] += 1
        name += f" ({seen[name]})" * (seen[name] > 1)
        rows[name] = dict(zip(cells.columns[keys:], row[keys:], strict=True))
    return rows


def as_name(words: str) -> str:
    """Without the signs that would end a name in a manuscript, split it or make it optional."""
    return " ".join(re.sub(r"[{}|?]", " ", words).split())


def print_cell(column: str, value: object, *, times: float = 1) -> str:
    if pd.isna(value):
        return "–"
    if not isinstance(value, float):
        return str(value)
    if column in ("p", "q"):
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    if times != 1:
        return f"{times * value:z.1f}"
    return format(value, plain_style(value, 2) if 1e-6 < abs(value) < 0.1 else "z.2f")
