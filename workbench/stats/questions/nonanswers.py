"""Could refusals and unreadable replies explain an effect?"""

from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._grid import mean_present
from workbench.stats.intervals import paired_contrast
from workbench.stats.questions._answers import answer_table, contrast_rows, lay_out


def worst_case_bounds(
    data: pd.DataFrame, *, outcome_range: tuple[float, float] = (0, 1), **design: Any
) -> pd.DataFrame:
    """The range of each group's effect, whatever the rows with a missing outcome would have said.

    `bound_low` and `bound_high` are Manski's bounds: each non-answer takes the end of
    `outcome_range` that is worst for the bound. `ci_low` and `ci_high` add sampling error to them,
    and `p` tests that zero lies between them. `estimate` is the effect among the answers alone.
    `could_explain` is true when that effect has p < 0.05 and the worst case does not, false when
    both do, and missing when there is no such effect to explain. `nonanswer_p` tests whether the
    group's share of non-answers differs from the reference's.
    """
    if outcome_range is None:
        raise InputError("Worst cases need the outcome's range. Give outcome_range=(low, high).")
    layout = lay_out(data, outcome_range=outcome_range, **design)
    grid, rows, (low, high) = layout.grid, contrast_rows(layout), map(float, outcome_range)
    scale, values, contrasts = grid.scale, grid.scores, rows.to_numpy()
    if (outside := np.abs(values - (low + high) / 2) > (high - low) * (0.5 + 1e-6)).any():
        raise InputError(
            f'The outcome "{design["outcome"]}" holds {values[outside][0]:g}, outside '
            f"outcome_range ({low:g}, {high:g}). Widen the range or mend the values."
        )
    missing = grid.average(1.0 * np.isnan(values))
    answered = np.nan_to_num(grid.means) * (1 - missing)
    least, most = answered + missing * low, answered + missing * high
    lower = scale.contrast(layout.differences(contrasts, least, most))
    upper = scale.contrast(layout.differences(contrasts, most, least))
    p = np.select([lower.estimate > 0, upper.estimate < 0], [lower.p, upper.p], 1.0)
    p = np.where(lower.n_cases > 1, p, np.nan)

    observed = scale.contrast(layout.differences(contrasts))
    gap = layout.differences(contrasts, missing, missing)
    rate = mean_present(layout.differences(contrasts, missing, 0 * missing))
    reference_rate = mean_present(layout.differences(contrasts, 0 * missing, -missing))
    gaps, found = rate + reference_rate > 0, observed.p < 0.05
    stands = (p < 0.05) & (lower.estimate * observed.estimate > 0)
    table = answer_table(
        layout,
        rows,
        {
            "estimate": observed.estimate,
            "bound_low": lower.estimate,
            "bound_high": upper.estimate,
            "ci_low": lower.interval()[0],
            "ci_high": upper.interval()[1],
            "p": p,
            "could_explain": np.where(found, ~stands, np.nan),
            "nonanswer_rate": rate,
            "reference_nonanswer_rate": reference_rate,
            "nonanswer_p": paired_contrast(gap, span=1, step=1).p,
            "n_cases": lower.n_cases,
        },
        {
            "There are no non-answers.": ~gaps & (lower.n_cases > 0),
            "The answers show no clear effect for non-answers to explain.": gaps & ~found,
            "Non-answers could explain the effect.": gaps & found & ~stands,
            "The effect stands whatever the non-answers would have said.": gaps & found & stands,
        },
    )
    return table.astype({"could_explain": "boolean"})
