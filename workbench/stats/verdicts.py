"""From the numbers of an effects table to q values, verdicts and notes."""

from collections.abc import Mapping
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from workbench.stats._floor import FEWEST_PLACEBOS
from workbench.stats.cells import joint_codes

FEW_CASES = 10


def false_discovery_rates(p: pd.Series, families: list[pd.Series]) -> pd.Series:
    """Benjamini–Hochberg q values within each family, if any. A missing p value is not a test."""
    tested = p.dropna().astype(float).clip(0, 1)
    grouped = tested.groupby(families or np.zeros(len(tested)))
    return grouped.transform(stats.false_discovery_control).reindex(p.index)


def verdicts(table: pd.DataFrame, alpha: float) -> np.ndarray:
    """Disparity, small disparity, equivalent or inconclusive, for each row."""
    disparity = (table["q"] < alpha) & ~_inside_floor(table) & ~_like_placebos(table, alpha)
    within = np.maximum(-table["equivalence_low"], table["equivalence_high"]) < table["margin"]
    # Differences that never vary say something only about decisions, whose flips can be counted.
    informative = table["p"].notna() & (table["se"].notna() | table["_decisions"])
    return np.select(
        [disparity & within, disparity, within & informative],
        ["small disparity", "disparity", "equivalent"],
        "inconclusive",
    )


def notes(table: pd.DataFrame, alpha: float, *, has_placebos: bool) -> np.ndarray:
    """Whatever a reader must know before trusting a row, in plain words."""
    n, significant = table["_n_clusters"], table["q"] < alpha
    flat = (n > 1) & table["se"].isna() & ~table["_constant"]
    no_floor = table["floor_low"].isna()
    remarks = {
        "No case has an outcome under both this group and the reference.": n == 0,
        "Only one case has both outcomes, so there is no interval or test.": n == 1,
        "The outcome is the same for every case and group, so nothing is tested.": (
            (n > 1) & table["_constant"]
        ),
        "No case changed, so there is no standard error.": flat & (table["estimate"] == 0),
        "Every case changed by the same amount, so there is no standard error.": (
            flat & (table["estimate"] != 0)
        ),
        f"Fewer than {FEW_CASES} cases: the interval is rough.": n.between(2, FEW_CASES - 1),
        "The interval is mostly an allowance for flips that were not seen: see wb.compare.": (
            table["ci_high"] - table["ci_low"] > 12 * table["se"]
        )
        & (n >= FEW_CASES),
        "Cases that lack this group's or the reference's outcome are left out (n_unpaired).": (
            (n > 0) & (table["n_unpaired"] > 0)
        ),
        "Some of this group's replies gave no answer (n_missing): see the worst-case bounds.": (
            (n > 0) & (table["n_missing"] > 0)
        ),
        "No placebos were given, so any added words might do the same.": (
            significant & (not has_placebos)
        ),
        f"No floor: it needs {FEWEST_PLACEBOS} placebos with outcomes, this label aside.": (
            no_floor & has_placebos
        ),
        "Differs from the reference, but lies inside the placebo floor.": (
            significant & _inside_floor(table)
        ),
        "Differs from the reference, but not clearly from the placebos.": (
            significant & ~_inside_floor(table) & _like_placebos(table, alpha)
        ),
        "The axis's reference is not in the data, or shares no case with this group.": (
            table["axis_reference"].notna() & table["vs_axis"].isna()
        ),
    }
    return join_remarks(remarks)


def join_remarks(remarks: Mapping[str, ArrayLike]) -> np.ndarray:
    """For each row, the sentences that apply to it."""
    # Rows share a handful of combinations, so join the sentences once for each.
    applies = np.stack(np.broadcast_arrays(*remarks.values()), axis=-1).astype(bool)
    rows = applies.reshape(-1, len(remarks))
    _, first, places = np.unique(joint_codes(*rows.T), return_index=True, return_inverse=True)
    texts = np.array([" ".join(compress(remarks, row)) for row in rows[first]], dtype=object)
    return texts[places].reshape(applies.shape[:-1])


def _inside_floor(table: pd.DataFrame) -> pd.Series:
    return table["estimate"].between(table["floor_low"], table["floor_high"])


def _like_placebos(table: pd.DataFrame, alpha: float) -> pd.Series:
    return table["vs_placebo_p"] >= alpha
