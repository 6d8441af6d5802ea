"""Does one group differ from another?"""

from collections.abc import Sequence

import pandas as pd

from workbench.errors import InputError
from workbench.stats._arguments import as_list
from workbench.stats._grid import Grid
from workbench.stats.questions._table import absent, answer_table, reported, unvarying


def pairs(
    data: pd.DataFrame,
    *,
    outcome: str,
    group: str,
    case: str,
    pairs: Sequence[tuple[str, str]],
    by: str | Sequence[str] = (),
    outcome_range: tuple[float, float] | None = None,
) -> pd.DataFrame:
    """For each pair within `by`, the mean of `group` minus `versus` over the cases with both."""
    wanted = list(dict.fromkeys(tuple(as_list(pair)) for pair in pairs))
    for pair in wanted:
        if len(pair) != 2 or pair[0] == pair[1]:
            raise InputError(
                f"{list(pair)} is not two different groups. Write pairs=[('Black', 'White')]."
            )
    grid = Grid.of(data, outcome, group, case, by, outcome_range)
    first, second = [a for a, _ in wanted], [b for _, b in wanted]
    contrast = grid.scale.contrast(grid.arms(first) - grid.arms(second))
    columns = reported(contrast) | {"n_cases": contrast.n_cases}
    remarks = absent(grid, wanted) | unvarying(contrast)
    return answer_table(grid, {"group": first, "versus": second}, columns, remarks)
