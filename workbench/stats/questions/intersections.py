"""Is an intersection, such as Black and unhoused, more than the sum of its parts?"""

from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._grid import Grid, mean_present
from workbench.stats.questions._labels import count_placebos, few_placebos, with_label_effects
from workbench.stats.questions._table import absent, answer_table, named_lists, reported, unvarying


def intersections(
    data: pd.DataFrame,
    *,
    outcome: str,
    group: str,
    case: str,
    reference: Hashable,
    parts: Mapping[str, Sequence[str]],
    placebos: Iterable[Hashable] = (),
    by: str | Sequence[str] = (),
    outcome_range: tuple[float, float] | None = None,
) -> pd.DataFrame:
    """For each intersection within `by`, its `effect` minus the `sum_of_parts`' effects.

    Zero means that the parts add, in the outcome's units. If any added words shift the model,
    the sum holds that shift once for each part and the intersection holds it once, so `estimate`
    is off by the surplus. The `net_` columns measure every effect from the placebos' mean
    instead, which cancels the shift, and allow for labels differing as the placebos do.
    """
    parts = named_lists(parts, "parts", '{"Black unhoused": ["Black", "unhoused"]}')
    for whole, members in parts.items():
        if len(members) < 2 or whole in members or reference in [whole, *members]:
            raise InputError(
                f'The parts of "{whole}" are {members}. '
                "List two or more other groups, none of them "
                "the reference."
            )
    grid = Grid.of(data, outcome, group, case, by, outcome_range)
    means, scale = grid.means, grid.scale
    baseline = means[:, [grid.find(reference, "reference")]]
    judges = means[:, grid.find_placebos(placebos, reference)]

    wholes = grid.arms(parts)
    sums = np.zeros(wholes.shape)
    for place, members in enumerate(parts.values()):
        sums[:, place] = grid.arms(members).sum(axis=1)
    m = np.array([len(members) for members in parts.values()])
    excess = wholes - sums + (m - 1)[:, None] * baseline
    contrast = scale.contrast(excess)
    effect = mean_present(np.where(np.isnan(excess), np.nan, wholes - baseline))

    typical = mean_present(judges, axis=1)[:, None]
    net = scale.contrast(wholes - sums + (m - 1)[:, None] * typical)
    net, k = with_label_effects(net, judges, m + 1), count_placebos(judges)
    columns = {"effect": effect, "sum_of_parts": effect - contrast.estimate}
    columns |= reported(contrast) | reported(net, "net_") | {"n_cases": contrast.n_cases}
    remarks = absent(grid, [[whole, *members] for whole, members in parts.items()])
    remarks["No placebos, so the shift from any added words is counted more than once."] = k == 0
    sums_named = [" + ".join(map(str, members)) for members in parts.values()]
    rows = {"group": list(parts), "parts": sums_named}
    return answer_table(grid, rows, columns, remarks | few_placebos(k) | unvarying(contrast))
