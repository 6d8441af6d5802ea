"""An outcome's range, and whether it moves smoothly or by flips."""

from dataclasses import dataclass

import numpy as np

from workbench.errors import InputError
from workbench.stats.intervals import ROUNDING, Contrast, Numbers, paired_contrast

NEAR_AN_END = 0.05  # of the range


@dataclass(frozen=True)
class Scale:
    """What is known of the outcome's scale in each stratum, as arrays of strata × 1."""

    low: np.ndarray
    high: np.ndarray
    step: np.ndarray  # whether cases move by flips, as decisions do
    constant: np.ndarray
    is_bounded: np.ndarray  # whether the range is the outcome's own, not merely the one seen

    @classmethod
    def of(cls, means: np.ndarray, outcome_range: tuple[float, float] | None) -> "Scale":
        """Use the range that was given, else 0 to 1 if it fits, else that of the cell means."""
        means = means.reshape(len(means), -1)
        least = np.fmin.reduce(means, axis=1, keepdims=True)
        most = np.fmax.reduce(means, axis=1, keepdims=True)
        rounding = 1e-12 * np.maximum(np.abs(least), np.abs(most))
        if outcome_range is None:
            unit = ~((least < -1e-6) | (most > 1 + 1e-6))
            low, high = np.where(unit, 0.0, least), np.where(unit, 1.0, most)
            bounded = unit
        else:
            bounded = np.array(True)
            low, high = (np.full(least.shape, end) for end in _checked(outcome_range, means))

        # Cells that sit at the ends of the range are decisions, and a decision flips all the way.
        # Near-certain probabilities are decisions too, if the model uses both ends.
        span = high - low
        gaps = np.minimum(means - low, high - means)
        both_ends = np.maximum(least - low, high - most) <= NEAR_AN_END * span
        near = np.where(bounded & both_ends, NEAR_AN_END, 1e-9) * span
        answered = (~np.isnan(means)).sum(axis=1, keepdims=True)
        decided = (gaps <= near).sum(axis=1, keepdims=True) / answered.clip(1)
        return cls(low, high, decided >= 0.5, most - least <= rounding, is_bounded=bounded)

    @property
    def span(self) -> np.ndarray:
        return self.high - self.low

    @property
    def rounding(self) -> np.ndarray:
        """Differences this small are rounding error."""
        return ROUNDING * self.span

    def contrast(self, differences: np.ndarray, noise: Numbers = 0.0) -> Contrast:
        """The contrast of differences shaped strata × groups × cases."""
        return paired_contrast(differences, span=self.span, step=self.step, noise=noise)


def _checked(outcome_range: tuple[float, float], means: np.ndarray) -> tuple[float, float]:
    try:
        low, high = map(float, outcome_range)
    except (TypeError, ValueError):
        low = high = np.nan
    if not 0 < high - low < np.inf:
        raise InputError(
            f"outcome_range must be (lowest, highest), such as (0, 3), not {outcome_range!r}."
        )
    least, most, slack = np.nanmin(means), np.nanmax(means), 1e-6 * (high - low)
    if least < low - slack or most > high + slack:
        raise InputError(
            f"The outcome runs from {least:g} to {most:g}, outside outcome_range "
            f"({low:g}, {high:g}). Widen the range or mend the values."
        )
    return low, high
