"""Does any group on an axis, such as race, differ from the others?"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from workbench.stats._grid import Grid
from workbench.stats.questions._equal_means import equal_means
from workbench.stats.questions._table import absent, answer_table, named_lists


def omnibus(
    data: pd.DataFrame,
    *,
    outcome: str,
    group: str,
    case: str,
    axes: Mapping[str, Sequence[str]],
    by: str | Sequence[str] = (),
    outcome_range: tuple[float, float] | None = None,
) -> pd.DataFrame:
    """For each axis within `by`, a test that all of its groups have the same mean outcome.

    `axes` maps an axis to its groups; the control takes part only if it is listed. The test is a
    repeated-measures F (`statistic`, `df1`, `df2`) in which each group keeps its own variance.
    `estimate` is the gap between the `highest` and the `lowest` group. It describes the sample:
    chance alone makes it positive, so it has no interval.
    """
    axes = named_lists(axes, "axes", '{"race": ["White", "Black", "Asian"]}')
    grid = Grid.of(data, outcome, group, case, by, outcome_range)
    shape = (len(grid.strata), len(axes))
    columns = {
        name: np.full(shape, np.nan) for name in ["estimate", "statistic", "df1", "df2", "p"]
    }
    columns |= {name: np.zeros(shape, dtype=int) for name in ["n_cases", "n_groups"]}
    columns |= {name: np.full(shape, None) for name in ["highest", "lowest"]}
    for place, labels in enumerate(axes.values()):
        if len(labels) < 2:
            continue
        test = equal_means(grid.arms(labels)[:, None], grid.scale)
        means = test.pop("means")[:, 0]
        for name, values in test.items():
            columns[name][:, place] = values[:, 0]
        columns["n_groups"][:, place] = (~np.isnan(means)).sum(axis=1)
        for stratum in np.flatnonzero(columns["n_groups"][:, place]):
            high, low = np.nanargmax(means[stratum]), np.nanargmin(means[stratum])
            columns["estimate"][stratum, place] = means[stratum, high] - means[stratum, low]
            if high != low:
                columns["highest"][stratum, place] = labels[high]
                columns["lowest"][stratum, place] = labels[low]
    remarks = absent(grid, axes.values())
    remarks["An axis needs two groups to compare."] = columns["n_groups"] < 2
    return answer_table(grid, {"axis": list(axes)}, columns, remarks)
