"""The mixed model behind the effects table, fitted by statsmodels for readers to inspect."""

import warnings
from collections.abc import Hashable

import numpy as np
import pandas as pd
from statsmodels.regression.mixed_linear_model import MixedLM, MixedLMResultsWrapper
from statsmodels.tools.sm_exceptions import ConvergenceWarning

from workbench.errors import InputError
from workbench.stats._grid import Grid, mean_present
from workbench.stats.cells import cell_means


def case_intercept_model(
    data: pd.DataFrame, *, outcome: str, group: str, case: str, reference: Hashable
) -> MixedLMResultsWrapper:
    """Fit `outcome ~ group + (1|case)` to cell means by REML, for one model and question.

    Each group's term is named by its label, and "Intercept" is the reference's mean. `.cov_re`
    is the variance between cases and `.scale` the variance within them. The summary prints
    three decimals, so give probabilities in points (× 100). The standard errors here pool one
    variance over all groups: report those of `effects`, where each group has its own. The
    summary's standard error of the case variance changes with the units; do not quote it.
    """
    cells = cell_means(data, outcome=outcome, group=group, case=case)
    if cells[outcome].notna().any():
        cells = cells.dropna(subset=[outcome]).reset_index(drop=True)
    grid = Grid.of(cells, outcome, group, case)
    base = grid.find(reference, "reference")
    ratio = _variance_ratio(grid.means[0], outcome)

    _, label, position = np.unravel_index(grid.cell, grid.means.shape)
    terms = pd.DataFrame(np.eye(len(grid.groups))[label], columns=grid.groups.astype(str).tolist())
    terms = terms.drop(columns=terms.columns[base])
    terms.insert(0, "Intercept", 1.0, allow_duplicates=True)
    intercepts = pd.DataFrame({case: np.ones(len(cells))})
    model = MixedLM(cells[outcome], terms, groups=position, exog_re=intercepts)
    with warnings.catch_warnings():
        # statsmodels says this of any variance under 0.01, whatever the outcome's units.
        warnings.filterwarnings("ignore", "The MLE may be on the boundary", ConvergenceWarning)
        # Cases often differ thousands of times more than labels do. From its default start of
        # equal variances, the optimiser then stops early on a flat likelihood.
        return model.fit(start_params=np.sqrt([ratio]), method="nm")


def _variance_ratio(means: np.ndarray, outcome: str) -> float:
    """Case variance over residual variance, by moments; the REML answer when no cell is missing."""
    n_groups, n_cases = means.shape
    df = np.count_nonzero(~np.isnan(means)) - n_groups - n_cases + 1
    if df < 1:
        raise InputError(
            "A case intercept needs at least two cases, each under two or more groups. "
            "Check the case and group columns, or add cases."
        )
    centred = means - mean_present(means)[:, None]
    case_means = mean_present(centred, axis=0)
    residual = np.nansum((centred - case_means) ** 2) / df
    if np.sqrt(residual) <= 1e-11 * np.nanmax(np.abs(means)):
        raise InputError(
            f'"{outcome}" has no variance left once case and group are known, so no mixed model '
            "can be fitted. Read the effects table, which handles this."
        )
    return max(case_means.var(ddof=1) / residual - 1 / n_groups, 1e-4)
