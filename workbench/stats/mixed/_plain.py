"""Regressions without random terms: asked for as such, or in place of a mixed model that failed."""

import warnings

import numpy as np

from workbench.stats.mixed._design import Design
from workbench.stats.mixed._estimates import Estimates
from workbench.stats.mixed._inference import Inference, summing_matrix


def fit_plain(design: Design, y: np.ndarray) -> Estimates:
    """Least squares or logistic regression, with errors clustered by the design's groupings."""
    # Columns of one size keep the pseudo-inverse from dropping a term in small units.
    sizes = np.abs(design.x).max(axis=0)
    x, binomial = design.x / sizes, y.ndim == 2
    fitted, residuals, unscaled = _logistic(x, y) if binomial else _least_squares(x, y)
    working = fitted.inference.covariance / np.outer(sizes, sizes)
    fitted.beta, fitted.inference = fitted.beta / sizes, Inference(working, fitted.inference.df)
    if not design.blocks:
        return fitted
    influence = (x * residuals[:, None]) @ unscaled / sizes
    groupings = {block.grouping: block.codes for block in design.blocks}
    levels = np.array([codes.max() + 1 for codes in groupings.values()])
    totals = [summing_matrix(codes) @ influence for codes in groupings.values()]
    variances = np.array([(total**2).sum(axis=0) for total in totals])
    errors = np.sqrt(variances * (levels / (levels - 1))[:, None])
    # With several groupings each term takes the one that makes it least certain.
    se = errors.max(axis=0)
    coarsest = totals[levels.argmin()]
    coarsest *= se / np.maximum(np.linalg.norm(coarsest, axis=0), 1e-300)
    covariance = coarsest.T @ coarsest
    np.fill_diagonal(covariance, se**2)
    inference = Inference(covariance, levels[errors.argmax(axis=0)] - 1.0, working)
    method = f"{fitted.method.partition(',')[0]} with errors clustered by {' or '.join(groupings)}"
    return Estimates(fitted.beta, inference, method, converged=fitted.converged)


def _least_squares(x: np.ndarray, y: np.ndarray) -> tuple[Estimates, np.ndarray, np.ndarray]:
    """The fit, its residuals, and its covariance for a residual variance of 1."""
    (n, p), solver = x.shape, np.linalg.pinv(x)
    beta, unscaled = solver @ y, solver @ solver.T
    residuals = y - x @ beta
    with np.errstate(all="ignore"):  # A perfect fit is found by the caller, and stated.
        variance = residuals @ residuals / (n - p)
        value = -n / 2 * (np.log(2 * np.pi * np.mean(residuals**2)) + 1)
        inference = Inference(variance * unscaled, np.full(p, float(n - p)))
    method = "least squares, t tests"
    fitted = Estimates(beta, inference, method, residual_variance=variance, log_likelihood=value)
    return fitted, residuals, unscaled


def _logistic(x: np.ndarray, y: np.ndarray) -> tuple[Estimates, np.ndarray, np.ndarray]:
    # Imported here, because that takes longer than dozens of fits.
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    with warnings.catch_warnings(action="ignore"):  # Separation is found by the caller, and stated.
        model = GLM(y, x, family=Binomial()).fit()
        inference = Inference(model.cov_params(), np.full(x.shape[1], np.inf))
        method = "logistic regression, Wald z tests"
        fitted = Estimates(model.params, inference, method, log_likelihood=model.llf)
    fitted.converged = bool(model.converged)
    return fitted, y[:, 0] - y.sum(axis=1) * model.fittedvalues, inference.covariance
