"""The full covariance of a fit whose engine gives only standard errors."""

from dataclasses import replace

import numpy as np

from workbench.stats.mixed._design import Design
from workbench.stats.mixed._estimates import Estimates
from workbench.stats.mixed._inference import Inference, inverse, sandwich, summing_matrix
from workbench.stats.mixed._likelihood import Likelihood
from workbench.stats.mixed._random import RandomEffects


def inference_of(design: Design, y: np.ndarray, fitted: Estimates) -> Inference:
    if fitted.inference:
        return fitted.inference
    p, design = len(fitted.beta), replace(design, blocks=fitted.blocks)
    if y.ndim == 2:
        likelihood = Likelihood(design, y, fitted.nodes)
        _, covariance, _ = likelihood.inference(np.r_[fitted.beta, fitted.entries])
    else:
        covariance = inverse(design.x.T @ _weighted(design, fitted), p)
    # The engine's own errors stand, so that all tables of one fit agree to the last digit.
    ratios = np.r_[fitted.se / np.sqrt(np.diag(covariance)[:p]), np.ones(len(covariance) - p)]
    return Inference(covariance * np.outer(ratios, ratios), fitted.df)


def robust_linear(design: Design, y: np.ndarray, fitted: Estimates) -> Estimates:
    """A linear fit with its errors replaced by cluster-robust ones."""
    assert design.cluster
    weighted, totals = _weighted(design, fitted), summing_matrix(design.cluster.codes)
    scores = totals @ (weighted * (y - design.x @ fitted.beta)[:, None])
    information = np.stack([totals @ (weighted * column[:, None]) for column in design.x.T], axis=2)
    inference = sandwich(scores, information, len(fitted.beta))
    se, df = inference.errors(np.eye(len(fitted.beta)))
    method = fitted.method.rpartition(", ")[0]
    return replace(fitted, se=se, df=df, inference=inference, method=method)


def _weighted(design: Design, fitted: Estimates) -> np.ndarray:
    """The fixed columns times the inverse of the outcome's covariance."""
    random = RandomEffects(design.blocks, len(design.x))
    weights = np.full(len(design.x), 1 / fitted.residual_variance)
    return random.residuals(random.loadings(fitted.entries), weights, design.x) * weights[:, None]
