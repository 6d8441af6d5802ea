"""The likelihood of binomial and cumulative logit mixed models, with its exact gradient.

A reply between two thresholds has probability F(b) − F(a) = F(b) · F(−a) · (1 − exp(a − b)) for the
logistic F. So a cumulative model is a binomial one, with a success at the threshold below each
reply and a failure at the one above, and a further term in the gap between the two.
"""

import numpy as np
from scipy.sparse.linalg import SuperLU
from scipy.special import expit, log_expit, logsumexp

from workbench.stats.cells import joint_codes
from workbench.stats.mixed._design import Design
from workbench.stats.mixed._inference import Inference, inverse, sandwich, summing_matrix
from workbench.stats.mixed._random import RandomEffects

_SMALLEST_GAP = 1e-6


class Likelihood:
    """A function of the coefficients, followed by the entries of the random effects' factor.

    The last `trends` columns of the design get a coefficient that grows by one step at each
    threshold. With one node the integral over the random effects is Laplace's approximation.
    """

    def __init__(self, design: Design, y: np.ndarray, nodes: int = 1, trends: int = 0) -> None:
        clusters = design.cluster.codes if design.cluster else np.zeros(len(y), dtype=np.int64)
        random = [column for block in design.blocks for column in (block.codes, *block.z.T)]
        pattern = joint_codes(clusters, *design.x.T, *random)
        first = np.unique(pattern, return_index=True)[1]
        self.successes, failures = (np.bincount(pattern, counts) for counts in y.T)
        self.trials = self.successes + failures
        design = design.rows(first)
        self.x, self.random = design.x, RandomEffects(design.blocks, len(first))
        self.is_clustered, self.totals = bool(design.cluster), summing_matrix(clusters[first])

        cuts = design.thresholds
        cut = self.x[:, :cuts].argmin(axis=1) if cuts else np.zeros(len(first), dtype=int)
        inner = np.flatnonzero((cut > 0) & (failures > 0))
        self.gaps = np.zeros((len(inner), self.x.shape[1]))
        self.gaps[np.arange(len(inner)), cut[inner]] = 1
        self.gaps[np.arange(len(inner)), cut[inner] - 1] = -1
        if trends:
            self.gaps[:, -trends:] = -self.x[inner, -trends:]
            self.x[:, -trends:] *= cut[:, None]
        self.gap_counts, self.gap_totals = failures[inner], self.totals[:, inner]

        self.nodes, weights = np.polynomial.hermite_e.hermegauss(nodes)
        self.node_terms = np.log(weights / weights.sum()) + self.nodes**2 / 2
        self.modes = np.zeros(self.random.size)

    def __call__(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """The log likelihood without binomial coefficients, and each cluster's gradient."""
        random = self.random
        beta, entries = np.split(parameters, [self.x.shape[1]])
        fixed, loadings = self.x @ beta, random.loadings(entries)
        value, mean, precision = self._find_modes(fixed, loadings)
        residuals, weights = self.successes - self.trials * mean, self.trials * mean * (1 - mean)
        modes = self.modes[random.places]
        value -= np.log(precision.U.diagonal()).sum() / 2
        by_fixed, by_loading = residuals, residuals[:, None] * modes
        by_mode, by_determinant = np.zeros(random.size), np.ones(len(fixed))
        if len(self.nodes) > 1:
            spread = np.sqrt(precision.solve(np.ones(random.size)))
            offsets = spread[:, None] * self.nodes
            points = self.modes[:, None] + offsets
            eta = fixed[:, None] + random.to_rows(loadings, points)
            terms = self.trials[:, None] * log_expit(-eta) + self.successes[:, None] * eta
            logs = random.to_effects(np.ones_like(loadings), terms) - points**2 / 2
            logs += self.node_terms
            totals = logsumexp(logs, axis=1, keepdims=True)
            value = totals.sum() + np.log(spread).sum()
            shares, level = np.exp(logs - totals), random.places[:, 0]
            at_nodes = self.successes[:, None] - self.trials[:, None] * expit(eta)
            slopes = shares * (random.to_effects(loadings, at_nodes) - points)
            by_fixed = (shares[level] * at_nodes).sum(axis=1)
            by_loading = ((shares * points)[level] * at_nodes).sum(axis=1, keepdims=True)
            by_mode, by_determinant = slopes.sum(axis=1), 1 + (slopes * offsets).sum(axis=1)[level]

        # The determinant and the nodes depend on the parameters through the modes as well.
        spreads = np.einsum("ijk,ik->ij", random.row_covariances(precision), loadings)
        spreads *= (by_determinant * weights)[:, None]
        by_eta = (mean - 0.5) * np.einsum("ij,ij->i", spreads, loadings)
        adjoint = precision.solve(random.to_effects(loadings, by_eta) + by_mode)
        by_eta -= weights * random.to_rows(loadings, adjoint)
        by_loading = by_loading - spreads + by_eta[:, None] * modes
        by_loading += residuals[:, None] * adjoint[random.places]
        left, right = np.nonzero(random.free)
        scores = self.totals @ np.hstack(
            [self.x * (by_fixed + by_eta)[:, None], random.z[:, left] * by_loading[:, right]]
        )
        if len(self.gaps):
            # A straight continuation leads the search back from thresholds that cross.
            gaps = self.gaps @ beta
            kept = np.clip(gaps, _SMALLEST_GAP, 500)
            slope = self.gap_counts / np.expm1(kept)
            value += self.gap_counts @ np.log(-np.expm1(-kept)) + slope @ (gaps - kept)
            scores[:, : len(beta)] += self.gap_totals @ (self.gaps * slope[:, None])
        return float(value), scores

    def rough_information(self, parameters: np.ndarray) -> np.ndarray:
        """Positive definite and cheap. Sets the scale of the search and of differences."""
        random, p = self.random, self.x.shape[1]
        loadings = random.loadings(parameters[p:])
        mean = self._find_modes(self.x @ parameters[:p], loadings)[1]
        weights = self.trials * np.maximum(mean * (1 - mean), 1e-8)
        gaps = np.clip(self.gaps @ parameters[:p], _SMALLEST_GAP, 500)
        curvature = self.gap_counts / (2 * np.sinh(gaps / 2)) ** 2
        information = np.zeros((len(parameters),) * 2)
        information[:p, :p] = (self.x.T * weights) @ random.residuals(loadings, weights, self.x)
        information[:p, :p] += (self.gaps.T * curvature) @ self.gaps
        levels = np.ptp(random.places, axis=0) + 1
        precision = levels * (random.z**2).mean(axis=0) / (2 + (loadings**2).sum(axis=1).mean())
        information[p:, p:] = np.diag(precision[np.nonzero(random.free)[0]])
        return information

    def scale(self, parameters: np.ndarray) -> np.ndarray:
        """Columns that each move the parameters by roughly one standard error."""
        return np.linalg.inv(np.linalg.cholesky(self.rough_information(parameters))).T

    def inference(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray, Inference]:
        """The gradient, the model's own covariance, and errors that are robust if it has clusters.

        Each cluster's observed information comes from differences of its gradient.
        """
        steps, p = 1e-5 * self.scale(parameters), self.x.shape[1]
        scores = self(parameters)[1]
        changes = np.stack([scores - self(parameters + step)[1] for step in steps.T], axis=2)
        information = changes @ np.linalg.inv(steps)
        information = (information + information.transpose(0, 2, 1)) / 2
        working = inverse(information.sum(axis=0), p)
        if self.is_clustered:
            return scores.sum(axis=0), working, sandwich(scores, information, p)
        return scores.sum(axis=0), working, Inference(working, np.full(p, np.inf))

    def _find_modes(
        self, fixed: np.ndarray, loadings: np.ndarray
    ) -> tuple[float, np.ndarray, SuperLU]:
        """Newton's method from the last modes. Gives the peak, the means and the precision."""

        def height(modes: np.ndarray) -> tuple[float, np.ndarray]:
            eta = fixed + self.random.to_rows(loadings, modes)
            return self.trials @ log_expit(-eta) + self.successes @ eta - modes @ modes / 2, eta

        value, eta = height(self.modes)
        for _ in range(200):
            mean = expit(eta)
            precision = self.random.factorise(loadings, self.trials * mean * (1 - mean))
            gradient = self.random.to_effects(loadings, self.successes - self.trials * mean)
            step = precision.solve(gradient - self.modes)
            if not np.abs(step).max() > 1e-11:
                break
            while (trial := height(self.modes + step))[0] < value - 1e-9 * (1 + abs(value)):
                step /= 2
            self.modes, (value, eta) = self.modes + step, trial
        return value, mean, precision
