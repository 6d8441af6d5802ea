"""The placebo range: how far apart would two more irrelevant labels move this model?"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from workbench.stats._grid import mean_present, variance_present
from workbench.stats._layout import Layout, Pairs
from workbench.stats.verdicts import FEWEST_PLACEBOS


@dataclass(frozen=True)
class PlaceboSpread:
    """How the placebos differ among themselves. Arrays have one entry for each stratum."""

    names: np.ndarray
    estimates: np.ndarray
    """Each placebo's distance from the placebos' average, as strata × placebos."""
    noise: np.ndarray
    """The sampling variance of one placebo's estimate."""
    n_cells: np.ndarray
    """How many cells a placebo's estimate averages: clusters × contexts."""
    shifts: np.ndarray
    """The placebos' average minus the control, as strata × clusters."""

    @classmethod
    def of(cls, layout: Layout, placebos: Sequence[Hashable]) -> "PlaceboSpread":
        """Measure these placebos, of which there must be at least one."""
        factor = str(layout.placebo_factor)
        values = np.stack([layout.values({factor: name}) for name in placebos], axis=1)
        typical = mean_present(values, axis=1)
        deviations = [layout.average(one - typical)[0] for one in values.swapaxes(0, 1)]
        contrast = layout.grid.scale.contrast(layout.grid.by_cluster(np.stack(deviations, axis=1)))
        usable = contrast.n_cases > 1
        k = usable.sum(axis=1)
        present = ~np.isnan(values)
        contexts = present.sum(axis=(2, 3)) / present.any(axis=2).sum(axis=2).clip(1)
        control = np.nan
        if layout.control in layout.levels[factor]:
            control = layout.values({factor: layout.control})  # type: ignore[assignment]
        return cls(
            names=np.array([*placebos, None], dtype=object),
            estimates=np.where(usable, contrast.estimate, np.nan),
            noise=mean_present(contrast.variance) * k / (k - 1).clip(1),
            n_cells=mean_present(np.where(usable, contrast.n_cases * contexts, np.nan)),
            shifts=layout.grid.by_cluster(layout.average(typical - control)[0]),
        )

    @property
    def label_variance(self) -> np.ndarray:
        """The variance between the placebos' true effects, which more cases do not reduce."""
        return np.maximum(variance_present(self.estimates) - self.noise, 0)

    def judge(self, pairs: Pairs, alpha: float, *, against_control: bool) -> dict[str, np.ndarray]:
        """The range for one contrast, and the placebo that alone brings it inside, if one does."""
        paired = ~np.isnan(pairs.differences)
        n_cells = paired.sum(axis=1) * pairs.n_contexts
        noise = self.noise * self.n_cells / np.where(n_cells > 0, n_cells, np.nan)
        # The control's distance from any added words may depend on the case, so use this row's.
        shift = mean_present(np.where(paired, self.shifts, np.nan))

        def ends(estimates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            k = (~np.isnan(estimates)).sum(axis=1)
            k = np.where(k >= FEWEST_PLACEBOS, k, np.nan)
            variance = np.maximum(variance_present(estimates) - self.noise, 0) + noise
            centre = shift + mean_present(estimates) if against_control else 0.0
            variance *= 1 + 1 / k if against_control else 2
            reach = special.stdtrit(k - 1, 1 - alpha / 2) * np.sqrt(variance)
            return centre - reach, centre + reach

        low, high = ends(self.estimates)
        farthest = np.nan_to_num(np.abs(self.estimates), nan=-1).argmax(axis=1)
        is_farthest = np.arange(self.estimates.shape[1]) == farthest[:, None]
        rest_low, rest_high = ends(np.where(is_farthest, np.nan, self.estimates))
        estimate = mean_present(pairs.differences)
        decisive = (low <= estimate) & (estimate <= high)
        decisive &= (estimate < rest_low) | (estimate > rest_high)
        return {
            "placebo_low": low,
            "placebo_high": high,
            "n_placebos": (~np.isnan(self.estimates)).sum(axis=1),
            "decisive_placebo": self.names[np.where(decisive, farthest, -1)],
        }
