"""A formula's terms, apart from any fit."""

from collections.abc import Sequence

import pandas as pd

from workbench.errors import InputError, suggest
from workbench.stats.mixed._design import build_design
from workbench.stats.mixed._formula import read_formula
from workbench.stats.mixed._regression import quote_column
from workbench.stats.mixed._variables import complete_rows


def varying_terms(rows: pd.DataFrame, names: Sequence[str]) -> str:
    """Those of the columns `names` that vary in `rows`, as "race + task" for a formula."""
    if unknown := [name for name in names if name not in rows]:
        raise InputError(f'"{unknown[0]}" is not a column. {suggest(unknown[0], rows)}')
    return " + ".join(quote_column(name) for name in names if rows[name].nunique() > 1) or "1"


def fixed_columns(formula: str, rows: pd.DataFrame) -> tuple[pd.Series, pd.DataFrame]:
    """The outcome, and a column for each coefficient, under its name and its reference's.

    There is none for the intercept, or for a variable that is the same in all rows.
    """
    parsed = read_formula(formula)
    if parsed.random or parsed.cluster or parsed.outcome.kind != "name":
        raise InputError(f'Write "{formula}" as a column, ~ and fixed terms alone.')
    _, gaps = complete_rows(rows, parsed.columns)
    if gaps:
        raise InputError(f'"{formula}" needs a value in every row, and would have {gaps[0]}')
    design, coding = build_design(parsed, rows, {})
    columns = {}
    for column, values in zip(coding.fixed, design.x.T, strict=True):
        if column.parts and all(len(set(coding.values[node])) > 1 for node in column.parts):
            parts = [coding.describe({node: level}) for node, level in column.parts.items()]
            name = ":".join(part["level"] or part["factor"] for part in parts)
            columns[name, coding.describe(column.parts)["versus"]] = values
    if not columns:
        raise InputError(f'"{formula}" has no term that varies. Add one.')
    names = pd.MultiIndex.from_tuples(columns, names=["term", "versus"])
    return rows[parsed.outcome.label], pd.DataFrame(columns, rows.index, names)
