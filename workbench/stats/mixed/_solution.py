"""A fitted model's parameters, and which of their combinations the data can support."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from workbench.stats.mixed._design import Design
from workbench.stats.mixed._estimates import Estimates
from workbench.stats.mixed._inference import NO_ERROR, Inference, Row
from workbench.stats.mixed._likelihood import Likelihood

SEPARATION = (
    "Separation: the outcome never varies on one side of this comparison, so it has no finite odds "
    "ratio. Use the difference in proportions from `compare`."
)
NOT_IN_DESIGN = "The data lacks some of the combinations of levels that this comparison needs."


@dataclass(frozen=True)
class Solution:
    """`design` holds the formula's columns at `places`, and the rows that were fitted.

    The columns of `aliased` are changes to the formula's coefficients that no row would show, and
    those of `infinite` are the changes that separation leaves unbounded.
    """

    design: Design
    y: np.ndarray
    fitted: Estimates
    places: np.ndarray
    aliased: np.ndarray
    infinite: np.ndarray
    tested: bool

    @cached_property
    def inference(self) -> Inference:
        """Covers a logit model's variances too, which glmm leaves out."""
        fitted, known = self.fitted, self.fitted.inference
        parameters = np.r_[fitted.beta, fitted.entries]
        if len(known.covariance) == len(parameters):
            return known
        likelihood = Likelihood(replace(self.design, blocks=fitted.blocks), self.y, fitted.nodes)
        covariance = likelihood.inference(parameters)[1]
        # The engine's own errors stand, so that all tables of one fit agree to the last digit.
        ratios = np.sqrt(np.diag(known.covariance) / np.diag(covariance)[: len(fitted.beta)])
        ratios = np.r_[ratios, np.ones(len(fitted.entries))]
        return Inference(covariance * np.outer(ratios, ratios), known.df)

    def widen(self, x: np.ndarray, threshold: int | None = None) -> np.ndarray:
        """Rows of the formula's columns, with any thresholds in place of the intercept."""
        if not (cuts := self.design.thresholds):
            return x
        return np.hstack([-np.outer(x[:, 0], np.arange(cuts) == threshold), x[:, 1:]])

    def obstacle(self, contrasts: np.ndarray) -> str:
        """Why some of these combinations of the formula's coefficients has no value, or nothing."""
        if moves(contrasts, self.aliased).any():
            return NOT_IN_DESIGN
        return SEPARATION if moves(contrasts, self.infinite).any() else ""

    def errors(self, gradients: np.ndarray) -> list[Row]:
        """`se`, `df` and `note`, for functions of the fitted parameters with these gradients."""
        if not self.tested or not len(gradients):
            return [{} for _ in gradients]
        return [
            {"se": se, "df": df, "note": "" if se > 0 else NO_ERROR}
            for se, df in zip(*self.inference.errors(gradients), strict=True)
        ]


def moves(x: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """For each row, whether a change of the coefficients in one of the directions changes it."""
    return (np.abs(x @ directions) > 1e-6 * (np.abs(x) @ np.abs(directions))).any(axis=1)
