"""Reduce replies to one mean for each case and group, because the case is the unit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._arguments import refuse_empty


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


def repeats_agree(values: np.ndarray, cell: np.ndarray, stratum: np.ndarray) -> np.ndarray:
    """For each numbered stratum, whether two replies to one prompt are mostly the same."""
    seen, n_strata = ~np.isnan(values), stratum.max() + 1
    values, cell, stratum = values[seen], cell[seen], stratum[seen]
    alike, pairs = (
        np.bincount(stratum, np.bincount(codes)[codes] - 1, n_strata)
        for codes in (joint_codes(cell, values), cell)
    )
    return 2 * alike > pairs
