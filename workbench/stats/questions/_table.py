"""The table that answers a question, with its q values and notes."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._arguments import as_list, refuse_reserved
from workbench.stats._grid import Grid
from workbench.stats.intervals import Contrast
from workbench.stats.verdicts import FEW_CASES, false_discovery_rates, join_remarks

Remarks = dict[str, Any]
"""Each note, and where it applies, as an array that broadcasts to strata × rows."""


def answer_table(
    grid: Grid,
    rows: Mapping[str, Any],
    columns: Mapping[str, Any],
    remarks: Remarks,
    keep: np.ndarray | bool = True,
) -> pd.DataFrame:
    """A row for each stratum and each of `rows` that is kept. Each p value gets a q beside it."""
    n, constant = columns["n_cases"], grid.scale.constant
    remarks = remarks | {
        "No case has every outcome that this needs.": n == 0,
        "Only one case has every outcome that this needs.": n == 1,
        f"Fewer than {FEW_CASES} cases: the result is rough.": (n > 1) & (n < FEW_CASES),
        "Nothing varies in the outcome, so nothing is tested.": (n > 1) & constant,
    }
    tests = {name: f"{name[:-1]}q" for name in columns if name == "p" or name.endswith("_p")}
    refuse_reserved(grid.strata, tests.values())
    masked = {name: np.where(constant, np.nan, columns[name]) for name in tests}
    columns = {**columns, **masked, "note": join_remarks(remarks)}
    table = grid.table(pd.DataFrame(rows), columns, keep).astype({"note": str})
    families = [table["is_placebo"]] if "is_placebo" in rows else []
    families += [table["model"]] if "model" in grid.strata else []
    for p, q in tests.items():
        table.insert(table.columns.get_loc(p) + 1, q, false_discovery_rates(table[p], families))
    return table


def absent(grid: Grid, lists: Collection[Sequence[Hashable]]) -> Remarks:
    """With a list of groups for each row, notes that name those with no outcome in a stratum."""
    remarks: Remarks = defaultdict(lambda: np.zeros((len(grid.strata), len(lists)), dtype=bool))
    for row, labels in enumerate(lists):
        for stratum, gone in enumerate(np.isnan(grid.arms(labels)).all(axis=-1)):
            if names := ", ".join(f'"{label}"' for label in compress(labels, gone)):
                remarks[f"No outcomes for {names}."][stratum, row] = True
    return dict(remarks)


def reported(contrast: Contrast, prefix: str = "") -> dict[str, np.ndarray]:
    """A contrast's usual columns."""
    low, high = contrast.interval()
    columns = {"estimate": contrast.estimate, "se": contrast.se, "ci_low": low, "ci_high": high}
    return {prefix + name: values for name, values in (columns | {"p": contrast.p}).items()}


def unvarying(contrast: Contrast) -> Remarks:
    text = "The contrast is the same in every case, so there is no standard error."
    return {text: (contrast.n_cases > 1) & np.isnan(contrast.se)}


def named_lists(lists: Mapping[Any, Any], option: str, example: str) -> dict[Any, list]:
    if not isinstance(lists, Mapping):
        raise InputError(f"`{option}` maps names to lists of groups, as in {example}.")
    return {name: list(dict.fromkeys(as_list(labels))) for name, labels in lists.items()}
