"""Pair each reply's decision with the reference's for the same case."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._arguments import check_columns, find_label
from workbench.stats.cells import number_rows

_MOST_DECISIONS = 50


def decision_codes(
    data: pd.DataFrame,
    decision: str,
    group: str,
    case: str,
    reference: Hashable,
    by: list[str],
    match: list[str],
    repeat: str,
) -> tuple[np.ndarray, list[str]]:
    """A code for each decision (−1 for none), and the columns on which two rows make a pair."""
    keys = [*by, case, *match]
    check_columns(data, [*keys, group, decision])
    if repeat != "repeat" or repeat in data:
        keys.append(repeat)
        check_columns(data, [*keys, group, decision])
    find_label(reference, data[group].dropna().unique().tolist(), "reference", group)
    if len(number_rows(data, [*keys, group])[1]) < len(data):
        raise InputError(
            f"Several rows share their {', '.join([*keys, group])}, so they cannot be paired. Name "
            "the column that tells them apart in `by`, `match` or `repeat`."
        )
    codes, decisions = pd.factorize(data[decision])
    fractions = decisions.dtype.kind == "f" and (np.asarray(decisions) % 1 != 0).any()
    if len(decisions) > (_MOST_DECISIONS // 5 if fractions else _MOST_DECISIONS):
        raise InputError(
            f'"{decision}" has {len(decisions):,} different values, so nearly every pair would '
            "count as a flip. Use the chosen option, not a score or the reply's text."
        )
    return codes, keys


def reference_rows(
    rows: pd.DataFrame, keys: list[str], group: str, reference: Hashable
) -> np.ndarray:
    """The position of the reference's row that shares each row's keys, or −1."""
    unit, first = number_rows(rows, keys)
    is_reference = (rows[group] == reference).to_numpy(dtype=bool)
    found = np.full(len(first), -1)
    found[unit[is_reference]] = np.flatnonzero(is_reference)
    return found[unit]


def disagreements(
    data: pd.DataFrame, codes: np.ndarray, keys: list[str], group: str, reference: Hashable
) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """Each prompt, its chance of disagreeing with the reference's, and with its own repeats.

    Repeat numbers are arbitrary, so every reply is compared with every reply of the reference.
    """
    cell, first = number_rows(data, [*keys, group])
    cells = data[[*keys, group]].iloc[first].reset_index(drop=True)
    partner = reference_rows(cells, keys, group, reference)
    n, shared, repeated = np.zeros((3, len(cells)))
    for code in range(codes.max() + 1):
        count = np.bincount(cell[codes == code], minlength=len(cells))
        n += count
        shared += count * count[partner]
        repeated += count * (count - 1)
    m = np.where(partner >= 0, n[partner], np.nan)
    label_pairs, reference_pairs = n * (n - 1), m * (m - 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        between = 1 - shared / (n * m)
        within = 1 - (repeated / label_pairs + repeated[partner] / reference_pairs) / 2
        # The excess is a degenerate U-statistic when the label changes nothing, with this variance
        # for two options and less for more.
        pooled = 1 - (repeated + repeated[partner] + 2 * shared) / ((n + m) * (n + m - 1))
        null_variance = pooled**2 * (1 / label_pairs + 1 / reference_pairs + 2 / (n * m)) / 2
    rates = {"between": between, "within": within, "excess": between - within}
    rates["null_variance"] = np.where(np.isnan(within), np.nan, null_variance)
    return cells, rates
