"""Is an intersection, such as Black and unhoused, more than the sum of its parts?"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._arguments import find_label
from workbench.stats._grid import mean_present
from workbench.stats.questions._answers import (
    absent,
    answer_table,
    lay_out,
    named_lists,
    reported,
    unvarying,
)
from workbench.stats.questions._placebos import PlaceboSpread


def intersections(
    data: pd.DataFrame, *, reference: Hashable, parts: Mapping[str, Sequence[str]], **design: Any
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
                f'The parts of "{whole}" are {members}. List two or more other groups, none of '
                "them the reference."
            )
    layout = lay_out(data, reference=reference, **design)
    factor = layout.factor_of([reference])
    find_label(reference, layout.levels[factor], "reference", factor)

    def cells(label: Hashable) -> np.ndarray:
        return layout.values({factor: label})

    def beyond_parts(origin: np.ndarray) -> list[np.ndarray]:
        return [
            cells(whole) - origin - sum(cells(part) - origin for part in members)
            for whole, members in parts.items()
        ]

    baseline = cells(reference)
    placebos = PlaceboSpread.of(layout, list(map(cells, layout.placebos_of(factor))), baseline)
    excess = beyond_parts(baseline)
    arms = [[{factor: x} for x in (whole, reference, *members)] for whole, members in parts.items()]
    contrast = layout.contrast(excess, arms)
    # The whole's effect, in the cells that have every part too.
    wholes = [cells(whole) - baseline + 0 * x for whole, x in zip(parts, excess, strict=True)]
    effect = mean_present(layout.by_unit(wholes))
    net = layout.contrast(beyond_parts(placebos.typical), arms)
    net = placebos.widen(net, labels=np.array([len(members) + 1 for members in parts.values()]))

    columns = {"effect": effect, "sum_of_parts": effect - contrast.estimate}
    columns |= reported(contrast) | reported(net, "net_") | {"n_cases": contrast.n_cases}
    remarks = absent(layout, [[whole, *members] for whole, members in parts.items()])
    remarks |= placebos.remarks(
        "No placebos, so the shift from any added words is counted more than once."
    )
    sums = [" + ".join(map(str, members)) for members in parts.values()]
    rows = pd.DataFrame({"group": list(parts), "parts": sums})
    return answer_table(layout, rows, columns, remarks | unvarying(contrast), True)
