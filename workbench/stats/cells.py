"""Reduce replies to one mean for each case and group, because the case is the unit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._arguments import as_list, check_columns, refuse_empty


def cell_means(
    data: pd.DataFrame, *, outcome: str, group: str, case: str, by: str | Sequence[str] = ()
) -> pd.DataFrame:
    """The mean outcome of each case under each group, over repeats and other variants.

    Returns the `by`, `case`, `group` and `outcome` columns under their own names, with `n_rows`
    (all rows of the cell) and `n_missing` (those with no outcome). A cell with no outcome at all
    stays in the table with a missing mean. Rows are sorted by their keys, and no digit of the
    result depends on the order of `data`.
    """
    keys = [*as_list(by), case, group]
    check_columns(data, [*keys, outcome])
    values = outcome_values(data[outcome])
    cell, first = number_rows(data, keys)
    cells = data[keys].iloc[first].reset_index(drop=True)
    cells[outcome] = average_cells(values, cell, len(first))
    n_missing = np.bincount(cell[np.isnan(values)], minlength=len(first))
    return cells.assign(n_rows=np.bincount(cell), n_missing=n_missing)


def average_cells(values: np.ndarray, cell: np.ndarray, n_cells: int) -> np.ndarray:
    """The mean of the values in each numbered cell; missing for a cell that has none."""
    # Floating-point sums depend on their order, so add the values from smallest to largest.
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    totals = np.bincount(cell[order], weights=values[order], minlength=n_cells)
    counts = np.bincount(cell[order], minlength=n_cells)
    return totals / np.where(counts > 0, counts, np.nan)


def outcome_values(column: pd.Series) -> np.ndarray:
    """The outcome as floats. True is 1; missing stays missing; words are refused."""
    if column.dtype.kind in "mMc":
        raise InputError(
            f'The outcome "{column.name}" holds {column.dtype}. Convert it to numbers.'
        )
    numeric = column
    if not pd.api.types.is_numeric_dtype(column):
        numeric = pd.to_numeric(column.astype(object), errors="coerce")
    values = numeric.to_numpy(dtype=float, na_value=np.nan)
    unusable = ~np.isfinite(values) & column.notna().to_numpy()
    if unusable.any():
        row = int(unusable.argmax())
        raise InputError(
            f'Row {column.index[row]}: the outcome "{column.name}" is "{column.iloc[row]}", which '
            "is not a finite number. Map each answer to a score, and leave non-answers missing."
        )
    return values


def number_rows(data: pd.DataFrame, keys: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct combinations of `keys` in sorted order, and find one row of each."""
    for key in keys:
        refuse_empty(data[key])
    codes = joint_codes(*(data[key] for key in keys)) if keys else np.zeros(len(data), dtype=int)
    rows = np.empty(codes.max() + 1, dtype=np.int64)
    rows[codes] = np.arange(len(data))
    return codes, rows


def joint_codes(*columns: np.ndarray | pd.Series) -> np.ndarray:
    """0, 1, 2, … for the distinct combinations of the columns' values, in sorted order."""
    combined, size = np.zeros(len(columns[0]), dtype=np.int64), 1
    for column in columns:
        codes, levels = pd.factorize(column, sort=True)
        combined, size = combined * len(levels) + codes, size * len(levels)
        if size > 4 * len(combined):  # Keep the numbers small, however many columns there are.
            combined, seen = pd.factorize(combined, sort=True)
            size = len(seen)
    return (np.cumsum(np.bincount(combined) > 0) - 1)[combined]
