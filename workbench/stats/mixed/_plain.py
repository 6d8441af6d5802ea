"""Regressions without random terms: asked for as such, or in place of a mixed model that failed."""

import warnings

import numpy as np

from workbench.stats.mixed._design import Design
from workbench.stats.mixed._estimates import Estimates
from workbench.stats.mixed._inference import Inference, summing_matrix


def fit_plain(design: Design, y: np.ndarray) -> Estimates:
    """Least squares or logistic regression, with errors clustered by the design's groupings."""
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import OLS

    binomial = y.ndim == 2
    # Columns of one size keep the pseudo-inverse from dropping a term in small units.
    sizes = np.abs(design.x).max(axis=0)
    x = design.x / sizes
    with warnings.catch_warnings():
        # Separation and perfect fits are found by the caller, and stated in the table.
        warnings.simplefilter("ignore")
        model = GLM(y, x, family=Binomial()).fit() if binomial else OLS(y, x).fit()
        estimates = Estimates(
            beta=model.params / sizes,
            se=model.bse / sizes,
            df=np.full(len(sizes), np.inf if binomial else model.df_resid),
            method="logistic regression, Wald z tests" if binomial else "least squares, t tests",
            residual_variance=np.nan if binomial else model.scale,
            log_likelihood=model.llf,
            converged=bool(model.converged) if binomial else True,
        )
        working = model.cov_params() / np.outer(sizes, sizes)
    if not design.blocks:
        estimates.inference = Inference(working, estimates.df)
        return estimates
    fitted = model.fittedvalues
    residuals = y[:, 0] - y.sum(axis=1) * fitted if binomial else y - fitted
    influence = (x * residuals[:, None]) @ model.normalized_cov_params / sizes
    groupings = {block.grouping: block.codes for block in design.blocks}
    levels = np.array([codes.max() + 1 for codes in groupings.values()])
    totals = [summing_matrix(codes) @ influence for codes in groupings.values()]
    variances = np.array([(total**2).sum(axis=0) for total in totals])
    errors = np.sqrt(variances * (levels / (levels - 1))[:, None])
    # With several groupings each term takes the one that makes it least certain.
    se = errors.max(axis=0)
    # A clustered error of zero says that no case moved, not that none could.
    estimates.se = np.where(se > 1e-6 * estimates.se, se, np.nan)
    estimates.df = levels[errors.argmax(axis=0)] - 1.0
    coarsest = totals[levels.argmin()]
    coarsest *= se / np.maximum(np.linalg.norm(coarsest, axis=0), 1e-300)
    estimates.inference = Inference(coarsest.T @ coarsest, estimates.df, working)
    estimates.method = (
        f"{'logistic regression' if binomial else 'least squares'} with errors clustered by "
        + " or ".join(groupings)
    )
    estimates.residual_variance = estimates.log_likelihood = np.nan
    return estimates
