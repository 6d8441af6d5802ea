"""Does one group differ from another, and in what share of cases is its outcome the higher?"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._arguments import as_list
from workbench.stats._grid import mean_present
from workbench.stats.intervals import paired_contrast
from workbench.stats.questions._answers import (
    NAMES,
    absent,
    answer_table,
    lay_out,
    paired,
    reported,
    unvarying,
)


def pairs(data: pd.DataFrame, *, pairs: Sequence[tuple[str, str]], **design: Any) -> pd.DataFrame:
    """For each pair within `by`, the mean of `group` minus `versus` over the cases with both."""
    wanted = list(dict.fromkeys(tuple(as_list(pair)) for pair in pairs))
    for pair in wanted:
        if len(pair) != 2 or pair[0] == pair[1]:
            raise InputError(
                f"{list(pair)} is not two different groups. Write pairs=[('Black', 'White')]."
            )
    layout = lay_out(data, **design)
    rows = pd.DataFrame([(layout.factor_of(pair), *pair) for pair in wanted], columns=NAMES)
    contrast = paired(layout, rows)
    columns = reported(contrast) | {"n_cases": contrast.n_cases}
    return answer_table(layout, rows, columns, absent(layout, wanted) | unvarying(contrast), True)


def win_rates(data: pd.DataFrame, *, alpha: float = 0.05, **design: Any) -> pd.DataFrame:
    """The share of cases in which each level's outcome exceeds its reference's. A tie is a half."""
    layout = lay_out(data, **design)
    differences = layout.differences(layout.declared)
    signs = np.sign(differences) * (np.abs(differences) > layout.grid.scale.rounding[..., None])
    lead = paired_contrast(signs / 2, span=0.5)
    rates = np.clip(0.5 + np.array([lead.estimate, *lead.interval(1 - alpha)]), 0, 1)
    columns = dict(zip(["estimate", "ci_low", "ci_high"], rates, strict=True))
    columns |= {"p": lead.p, "n_cases": lead.n_cases, "tied": mean_present(1 - np.abs(signs))}
    return answer_table(layout, pd.DataFrame(layout.declared, columns=NAMES), columns, {})
