"""Interactions: does one factor's effect depend on the level of another?"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from workbench.stats._arguments import check_between, family_columns, refuse_reserved
from workbench.stats._layout import Layout
from workbench.stats._names import of_names
from workbench.stats.compare import contrast_columns
from workbench.stats.verdicts import data_remarks, false_discovery_rates, join_remarks

_NAMES = ["factor", "level", "versus", "other_factor", "other_level", "other_versus"]
COLUMNS = [
    *_NAMES,
    *["estimate", "se", "ci_low", "ci_high", "p", "q", "effect", "versus_effect", "n_cases"],
    *["df", "method", "n_clusters", "n_moved", "n_unpaired", "n_incomplete", "n_missing"],
    "note",
]


def interactions(
    data: pd.DataFrame,
    *,
    margin: float | None = None,
    family: str | Sequence[str] = (),
    alpha: float = 0.05,
    **design: Any,
) -> pd.DataFrame:
    """A difference of differences for each pair of contrasts from two factors.

    It takes the arguments of `compare`; `margin` has no effect, since there is no verdict.
    `effect` is `level` minus `versus` at `other_level`, `versus_effect` is the same at
    `other_versus`, and `estimate` is the first minus the second, in the outcome's units. Zero
    means that the two factors' effects add up. All four arms are paired within the case. The
    interactions are a family of their own for q. With one factor, the table has no rows.
    """
    check_between("alpha", alpha, 0, 0.5)
    layout = Layout.of(data, **design)
    by, pairs, names = list(layout.grid.strata), [], []
    for first, second in combinations(layout.declared, 2):
        (factor, level, versus), (other, other_level, other_versus) = first, second
        if factor != other:
            sides = [
                [{factor: level, other: held}, {factor: versus, other: held}]
                for held in (other_level, other_versus)
            ]
            variance, df = np.stack([of_names(layout, *two) for two in sides], axis=1)
            by_name = variance.sum(axis=0), df.max(axis=0)
            pairs.append(replace(layout.pair(*sides), names=by_name))
            names.append((*first, *second))
    if not pairs:
        empty = layout.grid.strata.head(0).reindex(columns=[*by, *COLUMNS])
        return empty.astype(dict.fromkeys([*_NAMES, "method", "note"], object))
    refuse_reserved(by, COLUMNS)
    columns = contrast_columns(layout, pairs, alpha, of_differences=True)
    table = layout.table(pd.DataFrame(names, columns=_NAMES), pairs, columns)
    families = [table[name] for name in family_columns(family, by)]
    return table.assign(
        effect=table["mean"],
        versus_effect=table["versus_mean"],
        q=false_discovery_rates(table["p"], families),
        note=join_remarks(data_remarks(table)),
    )[[*by, *COLUMNS]]
