"""How much irrelevant labels differ, for the questions that measure from their mean."""

from dataclasses import dataclass

import numpy as np

from workbench.stats._grid import mean_present, variance_present
from workbench.stats._layout import Layout
from workbench.stats.intervals import Contrast

_FEWEST = 3  # to say how much placebos differ


@dataclass(frozen=True)
class PlaceboSpread:
    typical: np.ndarray
    """The placebos' average in each cell."""
    count: np.ndarray
    variance: np.ndarray
    """Between the placebos' true effects, which more cases do not reduce, as strata × 1."""

    @classmethod
    def of(cls, layout: Layout, cells: list[np.ndarray], like: np.ndarray) -> "PlaceboSpread":
        """From each placebo's cells, which are shaped `like` a label's. There may be none."""
        values = np.stack(cells or [np.nan * like])
        typical = mean_present(values, axis=0)
        contrast = layout.grid.scale.contrast(layout.by_unit(values - typical))
        usable = contrast.n_cases > 1
        k = usable.sum(axis=1)
        noise = mean_present(contrast.variance) * k / (k - 1).clip(1)
        between = variance_present(np.where(usable, contrast.estimate, np.nan))
        return cls(typical, k[:, None], np.maximum(between - noise, 0)[:, None])

    def widen(self, contrast: Contrast, labels: np.ndarray) -> Contrast:
        """Add the variance between placebos, beyond their noise, to a contrast with their mean.

        The contrast adds or subtracts `labels` labels, and the placebos' mean often enough to
        cancel a shift that all share: once for a lone label, and m − 1 times for a whole and its
        m parts.
        """
        k = np.where(self.count >= _FEWEST, self.count, np.nan)
        weight = labels + (labels - 2) ** 2 / k
        added = np.nan_to_num(weight * self.variance)
        # The smaller the placebos' share of the variance, the less it matters that they are few.
        return contrast.crossed(added, (k - 1) * (1 + contrast.variance / added.clip(1e-100)))

    def remarks(self, if_none: str) -> dict[str, np.ndarray]:
        """The notes on a contrast that there were too few placebos to `widen`."""
        few = f"With under {_FEWEST} placebos, how much they differ is left out of the error."
        return {if_none: self.count == 0, few: (self.count > 0) & (self.count < _FEWEST)}
