"""Choose the engine for a design, and fall back in the open when its fit cannot be trusted."""

from dataclasses import replace

import numpy as np
import pandas as pd

from workbench.stats.mixed import _glmm
from workbench.stats.mixed._coding import INTERCEPT
from workbench.stats.mixed._design import Design
from workbench.stats.mixed._estimates import Estimates
from workbench.stats.mixed._inference import sandwich, summing_matrix
from workbench.stats.mixed._linear import fit_linear
from workbench.stats.mixed._logistic import fit_logistic
from workbench.stats.mixed._plain import fit_plain
from workbench.stats.mixed._random import RandomEffects, factor_entries

# SDs of the random part, in log odds. Beyond the first, most cases give one answer throughout and
# the Laplace approximation inflates effects; beyond the second, so does quadrature.
_LAPLACE_LIMIT = 3
_QUADRATURE_LIMIT = 6
_NODES = 25
_MANY_REPLIES = 16
_VARYING_CASES = 10
_LARGEST_SWING = 10  # In log odds, within one case.


def estimate(design: Design, y: np.ndarray, *, reml: bool, quadrature: int | None) -> Estimates:
    """The fit of a design of full rank. `y` has two columns, of counts, for a logit model."""
    if not design.blocks:
        fitted = _without_random_terms(design, y)
    else:
        fitted = _logit(design, y, quadrature) if y.ndim == 2 else _linear(design, y, reml=reml)
    if design.cluster:
        fitted.method += f", t tests with errors clustered by {design.cluster.grouping} (CR2)"
    return fitted


def _without_random_terms(design: Design, y: np.ndarray) -> Estimates:
    if y.ndim == 2 and (design.cluster or design.thresholds):
        return fit_logistic(design, y)
    return _clustered(design, y, fit_plain(design, y))


def _linear(design: Design, y: np.ndarray, *, reml: bool) -> Estimates:
    if _glmm.installed() and _glmm.takes(design):
        fitted = _glmm.fit_glmm(design, y, reml=reml)
    else:
        fitted = fit_linear(design, y, reml=reml)
    if not fitted.converged:
        why = "as happens when the outcome hardly varies within a case"
        return _fallback(design, y, f"The mixed model did not converge, {why}")
    return _clustered(design, y, fitted)


def _clustered(design: Design, y: np.ndarray, fitted: Estimates) -> Estimates:
    """A linear fit, with cluster-robust errors in place of its own if the design has clusters."""
    if not design.cluster:
        return fitted
    random, totals = RandomEffects(design.blocks, len(y)), summing_matrix(design.cluster.codes)
    loadings = random.loadings(factor_entries(fitted.covariances))
    weights = np.full(len(y), 1 / fitted.residual_variance)
    # The fixed columns times the inverse of the outcome's covariance.
    weighted = random.residuals(loadings, weights, design.x) * weights[:, None]
    scores = totals @ (weighted * (y - design.x @ fitted.beta)[:, None])
    information = np.stack([totals @ (weighted * column[:, None]) for column in design.x.T], axis=2)
    inference = sandwich(scores, information, len(fitted.beta))
    return replace(fitted, inference=inference, method=fitted.method.rpartition(", ")[0])


def _logit(design: Design, y: np.ndarray, quadrature: int | None) -> Estimates:
    notes = []
    is_plain = not (design.cluster or design.thresholds)
    engine = _glmm.fit_glmm if is_plain and _glmm.installed() else fit_logistic
    if is_plain and not _glmm.takes(design):
        design = _glmm.widened(design)
        notes.append(
            "Binomial random slopes cannot be uncorrelated or stand alone, so each grouping was "
            "given an intercept and free correlations."
        )
    single = len(design.blocks) == 1 and design.blocks[0].names == [INTERCEPT]
    nodes = quadrature if quadrature and (single or engine is _glmm.fit_glmm) else 1
    fitted = engine(design, y, nodes=nodes)
    if quadrature and fitted.nodes != quadrature:
        notes.append("Quadrature cannot take these random terms, so Laplace's method was used.")
    if single and not quadrature and _latent_sd(fitted) > _LAPLACE_LIMIT:
        fitted = engine(design, y, nodes=_NODES)
        notes.append(
            f'The levels of "{design.blocks[0].grouping}" differ too much for the Laplace '
            f"approximation, so the fit used quadrature with {_NODES} nodes."
        )
    if not fitted.converged:
        return _fallback(design, y, "The mixed model did not converge")
    sd = _latent_sd(fitted)
    if sd > (_QUADRATURE_LIMIT if fitted.nodes > 1 else _LAPLACE_LIMIT + (not single)):
        large = f"Cases differ so much (SD {sd:.1f} in log odds) that"
        if not is_plain and _settled_within_cases(design, y, fitted):
            notes.append(f"{large} variances and odds ratios between cases are rough.")
            # Few cases inform such a fit, and by chance they can agree too well.
            fitted.inference = replace(fitted.inference, floor=True)
        elif quadrature:
            notes.append(f"{large} quadrature={quadrature} may inflate the odds ratios.")
        else:
            reason = f"{large} the mixed model's odds ratios cannot be trusted"
            return _fallback(design, y, reason)
    fitted.widely_spread = sd > _LAPLACE_LIMIT
    if engine is _glmm.fit_glmm:
        fitted.entries = factor_entries(fitted.covariances)
    fitted.notes += notes
    return fitted


def _latent_sd(fitted: Estimates) -> float:
    return float(np.sqrt(sum(fitted.grouping_variances().values())))


def _settled_within_cases(design: Design, y: np.ndarray, fitted: Estimates) -> bool:
    """Whether enough cases vary, each has many replies, and no term separates those."""
    finest = max(design.blocks, key=lambda block: block.n_levels)
    eta = pd.Series(design.x[:, design.thresholds :] @ fitted.beta[design.thresholds :])
    swing = (eta - eta.groupby(finest.codes).transform("min")).max()
    replies = y[design.once(y)].sum() / finest.n_levels
    cut = -design.x[:, : design.thresholds] @ np.arange(design.thresholds)
    rows, failed = np.nonzero(y)
    levels = pd.Series(cut[rows] + 1 - failed).groupby(finest.codes[rows]).nunique()
    return bool(
        (levels > 1).sum() >= _VARYING_CASES and replies >= _MANY_REPLIES and swing < _LARGEST_SWING
    )


def population_averaged(design: Design, y: np.ndarray) -> Estimates:
    """The fixed terms alone, with clustered errors."""
    if not design.cluster and not design.thresholds:
        return fit_plain(design, y)
    cluster = design.cluster or min(design.blocks, key=lambda block: block.n_levels)
    fitted = _without_random_terms(replace(design, blocks=[], cluster=cluster), y)
    if not design.cluster:
        fitted.method += f" with errors clustered by {cluster.grouping}"
    fitted.residual_variance = fitted.log_likelihood = np.nan
    return fitted


def _fallback(design: Design, y: np.ndarray, reason: str) -> Estimates:
    fitted = population_averaged(design, y)
    if not fitted.converged:
        fitted.beta = np.full(len(fitted.beta), np.nan)
        fitted.notes.append(f"{reason}, and a regression without random terms did not converge.")
        return fitted
    meaning = ", whose odds ratios are averages over cases" if y.ndim == 2 else ""
    fitted.notes.append(f"{reason}. Fallback: {fitted.method}{meaning}.")
    fitted.converged = False
    return fitted
