"""Linear mixed models that glmm does not take, such as `(x || case)`, or any where it is absent.

The criterion is lme4's profiled deviance, and the degrees of freedom are Satterthwaite's, found
by differentiating it numerically as lmerTest does.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse.linalg import splu

from workbench.stats.mixed._design import Design
from workbench.stats.mixed._estimates import Estimates
from workbench.stats.mixed._inference import Inference
from workbench.stats.mixed._random import RandomEffects, diagonal_blocks, lower_factor

_SINGULAR = 1e-4  # lme4's bound on a random effect's SD, relative to the residual's.
_UNBOUNDED = 1e4


def fit_linear(design: Design, y: np.ndarray, *, reml: bool) -> Estimates:
    from statsmodels.tools.numdiff import approx_fprime, approx_hess3

    model = _Model(design, y, reml=reml)
    start = np.eye(len(model.free))[model.free]
    # The deviance is even in each column of a factor, so the search needs no bounds at zero.
    search = minimize(
        model.profiled,
        start,
        method="L-BFGS-B",
        jac="3-point",
        bounds=[(-_UNBOUNDED, _UNBOUNDED)] * len(start),
        options={"ftol": 1e-14, "gtol": 1e-7, "maxiter": 500},
    )
    theta = np.where(np.abs(search.x) < _SINGULAR, 0, search.x)
    _, squares, beta, unscaled = model.solve(theta)
    variance = squares / model.residual_df
    point = np.r_[theta, np.log(variance)]
    steps = 1e-3 * np.r_[np.maximum(np.abs(theta), 0.1), 1]
    curvature, directions = np.linalg.eigh(approx_hess3(point, model.deviance, epsilon=steps))
    curved = curvature > 1e-6
    spread = directions[:, curved] * np.sqrt(2 / curvature[curved])
    slopes = approx_fprime(point, model.variances, epsilon=steps, centered=True)
    variances = variance * np.diag(unscaled)
    df = 2 * variances**2 / ((slopes.reshape(len(beta), -1) @ spread) ** 2).sum(axis=1)
    factor = lower_factor(model.free, theta)
    covariance = variance * (factor @ factor.T) / np.outer(model.scales, model.scales)
    # What one more Newton step would gain, in units of deviance.
    gain = float(((np.r_[search.jac, 0] @ spread) ** 2).sum()) / 4
    return Estimates(
        beta=model.ordinary + beta,
        inference=Inference(variance * unscaled, df),
        method=f"linear mixed model, {'REML' if reml else 'ML'}, Satterthwaite t tests",
        blocks=design.blocks,
        covariances=diagonal_blocks(covariance, design.blocks),
        residual_variance=variance,
        log_likelihood=-model.deviance(point) / 2,
        converged=bool(
            gain < 1e-3
            and curvature.min() > -1e-2
            and np.abs(theta).max() < _UNBOUNDED / 10
            and (df > 0).all()
        ),
        singular=bool((np.diag(factor) == 0).any()),
    )


class _Model:
    """Cross-products of the data, after which no step depends on the number of rows."""

    def __init__(self, design: Design, y: np.ndarray, *, reml: bool) -> None:
        n, p = design.x.shape
        self.reml, self.residual_df = reml, n - p * reml
        random = RandomEffects(design.blocks, n)
        self.free = random.free
        self.scales = np.hstack([np.sqrt((block.z**2).mean(axis=0)) for block in design.blocks])
        rows = np.repeat(np.arange(n), len(self.scales))
        z = sparse.csr_array(((random.z / self.scales).ravel(), (rows, random.places.ravel())))
        # Fitting what least squares leaves keeps a large mean from costing digits.
        self.ordinary = np.linalg.lstsq(design.x, y)[0]
        xy = np.c_[design.x, y - design.x @ self.ordinary]
        self.zz, self.zxy, self.xyxy = (z.T @ z).tocsc(), z.T @ xy, xy.T @ xy
        # The factor of all random effects, holding each entry's place in theta counted from one.
        numbered = lower_factor(self.free, np.arange(1, self.free.sum() + 1))
        places = diagonal_blocks(numbered, design.blocks)
        parts = [
            sparse.kron(part, sparse.eye_array(block.n_levels), format="coo")
            for part, block in zip(places, design.blocks, strict=True)
        ]
        self.pattern = sparse.block_diag(parts, format="csc")

    def solve(self, theta: np.ndarray) -> tuple[float, float, np.ndarray, np.ndarray]:
        """The log determinant, the penalised sum of squares, beta and its unscaled covariance."""
        factor = self.pattern.copy()
        factor.data = theta[factor.data.astype(int) - 1]
        system = (factor.T @ self.zz @ factor + sparse.eye_array(factor.shape[0])).tocsc()
        lu = splu(system, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        right = factor.T @ self.zxy
        left = self.xyxy - right.T @ lu.solve(right)
        unscaled = np.linalg.inv(left[:-1, :-1])
        beta = unscaled @ left[:-1, -1]
        determinant = np.log(np.abs(lu.U.diagonal())).sum()
        determinant += self.reml * np.linalg.slogdet(left[:-1, :-1])[1]
        return determinant, max(left[-1, -1] - left[-1, :-1] @ beta, 1e-300), beta, unscaled

    def profiled(self, theta: np.ndarray) -> float:
        determinant, squares, _, _ = self.solve(theta)
        return determinant + self.residual_df * np.log(squares / self.xyxy[-1, -1])

    def deviance(self, point: np.ndarray) -> float:
        """At the factors' entries followed by the log of the residual variance."""
        determinant, squares, _, _ = self.solve(point[:-1])
        variance = np.exp(point[-1])
        return determinant + squares / variance + self.residual_df * np.log(2 * np.pi * variance)

    def variances(self, point: np.ndarray) -> np.ndarray:
        return np.exp(point[-1]) * np.diag(self.solve(point[:-1])[3])
