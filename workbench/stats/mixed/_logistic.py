"""Maximum likelihood for cumulative models, and for binomial ones with cluster-robust errors."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import gammaln, logit

from workbench.stats.mixed._design import Design
from workbench.stats.mixed._estimates import Estimates
from workbench.stats.mixed._inference import Inference
from workbench.stats.mixed._likelihood import Likelihood
from workbench.stats.mixed._random import diagonal_blocks, lower_factor

_SINGULAR = 5e-3  # An SD in log odds that the search cannot tell from zero.


def fit_logistic(design: Design, y: np.ndarray, *, nodes: int = 1) -> Estimates:
    likelihood, p = Likelihood(design, y, nodes), len(design.names)
    random = likelihood.random
    sizes = np.sqrt((random.z**2).mean(axis=0))
    parameters = np.r_[np.zeros(p), np.diag(1.5 / sizes)[random.free]]
    if cuts := design.thresholds:
        at_or_below = np.cumsum(-design.x[:, :cuts].T @ y[:, 1])
        replies = y[:, 0].sum() + at_or_below[0]
        parameters[:cuts] = logit((at_or_below + np.arange(1, cuts + 1)) / (replies + cuts + 1))
    method = "cumulative logit" if cuts else "binomial"
    method += " mixed model" if design.blocks else " model"
    if design.blocks:
        method += f", quadrature with {nodes} nodes" if nodes > 1 else ", Laplace approximation"
    method += "" if design.cluster else ", Wald z tests"
    try:
        # The second search starts from a scale that suits the neighbourhood of the maximum.
        for iterations in (8, 200):
            parameters, value = _search(likelihood, parameters, iterations)
        factor = lower_factor(random.free, parameters[p:])
        factor[np.abs(factor) * sizes[:, None] < _SINGULAR] = 0
        parameters[p:] = factor[random.free]
        gradient, working, inference = likelihood.inference(parameters)
    except np.linalg.LinAlgError:
        missing = np.full(p, np.nan)
        return Estimates(missing, Inference(np.diag(missing), missing), method, converged=False)
    return Estimates(
        beta=parameters[:p],
        inference=inference,
        method=method,
        blocks=design.blocks,
        covariances=diagonal_blocks(factor @ factor.T, design.blocks),
        log_likelihood=value + (gammaln(y.sum(axis=1) + 1) - gammaln(y + 1).sum(axis=1)).sum(),
        converged=bool(gradient @ working @ gradient < 1e-2 and (np.diag(working)[:p] > 0).all()),
        singular=bool((np.diag(factor) == 0).any()),
        nodes=nodes,
        entries=parameters[p:],
    )


def _search(likelihood: Likelihood, start: np.ndarray, iterations: int) -> tuple[np.ndarray, float]:
    scale = likelihood.scale(start)

    def loss(step: np.ndarray) -> tuple[float, np.ndarray]:
        value, scores = likelihood(start + scale @ step)
        return -value, -scores.sum(axis=0) @ scale

    options = {"gtol": 1e-4, "maxiter": iterations}
    found = minimize(loss, np.zeros(len(start)), jac=True, method="BFGS", options=options)
    return start + scale @ found.x, -found.fun
