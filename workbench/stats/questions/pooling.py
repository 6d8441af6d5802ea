"""Effects over several models, and their change from one model or arm to another."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from workbench.stats._arguments import find_label
from workbench.stats._grid import Grid
from workbench.stats.cells import number_rows
from workbench.stats.questions._table import answer_table, reported, unvarying


def effect_change(
    data: pd.DataFrame,
    *,
    outcome: str,
    group: str,
    case: str,
    reference: Hashable,
    across: str,
    baseline: Hashable,
    by: str | Sequence[str] = (),
    outcome_range: tuple[float, float] | None = None,
) -> pd.DataFrame:
    """How each group's effect changes from the `baseline` level of `across` to each other level.

    `estimate` is `effect` minus `baseline_effect`, on the cases that have all four arms.
    `size_change` is |effect| − |baseline_effect|: below zero, the disparity shrank. It differs
    from `estimate` when an effect is negative or changes sign, and its interval holds even when
    an effect is near zero.
    """
    grid = Grid.of(data, outcome, group, case, by, outcome_range, across=[across])
    levels = data[across].iloc[number_rows(data, [across])[1]]
    base = grid.find(reference, "reference")
    start = find_label(baseline, levels.tolist(), "baseline", across)
    # From here on a row is one level's one group.
    differences = (grid.means - grid.means[:, [base]]).swapaxes(1, 2)
    n_strata, n_levels, n_groups, n_cases = differences.shape
    after = differences.reshape(n_strata, -1, n_cases)
    before = np.tile(differences[:, start], (1, n_levels, 1))
    change, total = grid.scale.contrast(after - before), grid.scale.contrast(after + before)

    # |a| − |b| has a corner at zero, where the bootstrap and the delta method fail. As a function
    # of a − b and a + b it is monotone in each, so their intervals' ends bound it.
    corners = [_size_change(d, s) for d in change.interval() for s in total.interval()]
    columns = {
        "baseline_effect": (total.estimate - change.estimate) / 2,
        "effect": (total.estimate + change.estimate) / 2,
        **reported(change),
        "size_change": _size_change(change.estimate, total.estimate),
        "size_change_ci_low": np.min(corners, axis=0),
        "size_change_ci_high": np.max(corners, axis=0),
        "size_change_p": np.maximum(change.p, total.p),
        "n_cases": change.n_cases,
    }
    level, label = np.divmod(np.arange(n_levels * n_groups), n_groups)
    keep = grid.n_rows.sum(axis=-1).swapaxes(1, 2) > 0
    keep[:, :, base] = False
    if n_levels == 1:
        columns = {name: np.array(np.nan) for name in columns} | {"n_cases": np.array(0)}
        remarks = {f'"{across}" has no level but the baseline to compare.': True}
    else:
        keep[:, start] = False
        remarks = unvarying(change)
    rows = {across: levels.array[level], "group": grid.groups.array[label]}
    return answer_table(grid, rows, columns, remarks, keep.reshape(n_strata, -1))


def _size_change(difference: np.ndarray, total: np.ndarray) -> np.ndarray:
    """|a| − |b| from a − b and a + b."""
    return np.sign(difference * total) * np.minimum(np.abs(difference), np.abs(total))
