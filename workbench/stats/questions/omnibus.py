"""Does any group on an axis, such as race, differ from the others?"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench.stats._grid import mean_present
from workbench.stats._layout import Layout
from workbench.stats.questions._answers import absent, answer_table, lay_out, named_lists
from workbench.stats.questions._equal_means import equal_means

_COLUMNS = ["estimate", "statistic", "df1", "df2", "p", "n_cases", "n_groups", "highest", "lowest"]


def omnibus(
    data: pd.DataFrame, *, axes: Mapping[str, Sequence[str]] | None = None, **design: Any
) -> pd.DataFrame:
    """For each axis within `by`, a test that all of its groups have the same mean outcome.

    `axes` maps an axis to its groups; the control takes part only if it is listed. By default
    there is a test for each reference with the levels that are compared with it. The test is a
    repeated-measures F (`statistic`, `df1`, `df2`) in which each group keeps its own variance.
    `estimate` is the gap between the `highest` and the `lowest` group. It describes the sample:
    chance alone makes it positive, so it has no interval.
    """
    layout = lay_out(data, **design)
    if axes is None:
        rows = pd.DataFrame(list(layout.families), columns=["factor", "versus"])
        lists = [[versus, *levels] for (_, versus), levels in layout.families.items()]
    else:
        axes = named_lists(axes, "axes", '{"race": ["White", "Black", "Asian"]}')
        rows, lists = pd.DataFrame({"axis": list(axes)}), list(axes.values())
    factors = rows.get("factor", map(layout.factor_of, lists))
    tests = [_test(layout, *each) for each in zip(factors, lists, strict=True)]
    columns = {name: np.transpose([test[name] for test in tests]) for name in _COLUMNS}
    remarks = absent(layout, lists) | {
        "An axis needs two groups to compare.": columns["n_groups"] < 2
    }
    return answer_table(layout, rows, columns, remarks, True)


def _test(layout: Layout, factor: str, labels: Sequence[Hashable]) -> dict[str, np.ndarray]:
    cells = np.stack([layout.values({factor: label}) for label in labels or [None]], axis=1)
    # Where a group lacks a cell, the difference between contexts would pass for its own noise.
    contexts = mean_present(mean_present(cells), axis=1)
    cells -= (contexts - mean_present(contexts)[:, None])[:, None, :, None]
    units = layout.by_unit(cells.swapaxes(0, 1))
    test = {name: x[:, 0] for name, x in equal_means(units[:, None], layout.grid.scale).items()}
    means, names = test.pop("means"), np.array([*labels, None], dtype=object)
    high, low = (np.nan_to_num(sign * means, nan=-np.inf).argmax(axis=1) for sign in (1, -1))
    return test | {
        "estimate": np.fmax.reduce(means, axis=1) - np.fmin.reduce(means, axis=1),
        "n_groups": (~np.isnan(means)).sum(axis=1),
        "highest": names[np.where(high == low, -1, high)],
        "lowest": names[np.where(high == low, -1, low)],
    }
