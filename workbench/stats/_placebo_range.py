"""The placebo range: how far apart would two more irrelevant labels move this model?"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.stats._grid import mean_present, variance_present
from workbench.stats._layout import Layout
from workbench.stats.intervals import Contrast
from workbench.stats.verdicts import FEWEST_PLACEBOS


@dataclass(frozen=True)
class PlaceboSpread:
    """How the placebos differ among themselves. Arrays have one entry for each stratum."""

    names: np.ndarray
    cells: np.ndarray
    """Their values, as placebos × strata × contexts × cases."""
    estimates: np.ndarray
    """Each placebo's distance from the placebos' average, as strata × placebos."""
    noise: np.ndarray
    """The sampling variance of one placebo's estimate."""
    n_cells: np.ndarray
    """How many cells a placebo's estimate averages: clusters × contexts."""
    shifts: np.ndarray
    """The placebos' average minus the control, as strata × clusters."""

    @classmethod
    def of(
        cls, layout: Layout, placebos: Sequence[Hashable], cells: list[np.ndarray] | None = None
    ) -> "PlaceboSpread":
        """Measure these placebos, by their cell means or by other `cells`. There may be none."""
        factor = layout.placebo_factor or next(iter(layout.levels))
        cells = [layout.values({factor: name}) for name in placebos] if cells is None else cells
        control = layout.values({factor: layout.control})
        values = np.stack(cells or [np.full((len(control), 1, control.shape[-1]), np.nan)])
        typical = mean_present(values, axis=0)
        contrast = layout.grid.scale.contrast(layout.by_unit(values - typical))
        usable = contrast.n_cases > 1
        k = usable.sum(axis=1)
        present = ~np.isnan(values.swapaxes(0, 1))
        contexts = present.sum(axis=(2, 3)) / present.any(axis=2).sum(axis=2).clip(1)
        return cls(
            names=np.array([*placebos, None], dtype=object),
            cells=values,
            estimates=np.where(usable, contrast.estimate, np.nan),
            noise=mean_present(contrast.variance) * k / (k - 1).clip(1),
            n_cells=mean_present(np.where(usable, contrast.n_cases * contexts, np.nan)),
            shifts=layout.by_unit([typical - control])[:, 0],
        )

    @property
    def typical(self) -> np.ndarray:
        """The placebos' average in each cell."""
        return mean_present(self.cells, axis=0)

    @property
    def count(self) -> np.ndarray:
        return (~np.isnan(self.estimates)).sum(axis=1)

    @property
    def label_variance(self) -> np.ndarray:
        """The variance between the placebos' true effects, which more cases do not reduce."""
        return np.maximum(variance_present(self.estimates) - self.noise, 0)

    def widen(self, contrast: Contrast, labels: np.ndarray) -> Contrast:
        """Add the variance between placebos, beyond their noise, to a contrast with their mean.

        The contrast adds or subtracts `labels` labels, and the placebos' mean often enough to
        cancel a shift that all share: once for a lone label, and m − 1 times for a whole and its
        m parts.
        """
        k = np.where(self.count >= FEWEST_PLACEBOS, self.count, np.nan)[:, None]
        weight = labels + (labels - 2) ** 2 / k
        added = np.nan_to_num(weight * self.label_variance[:, None])
        variance, scatter = contrast.variance + added, variance_present(self.estimates)[:, None]
        with np.errstate(divide="ignore", invalid="ignore"):
            parts = contrast.variance**2 / contrast.df + (weight * scatter) ** 2 / (k - 1)
            df = np.clip(variance**2 / parts, np.minimum(k - 1, contrast.df), contrast.df)
        return replace(contrast, variance=variance, df=np.where(added > 0, df, contrast.df))

    def remarks(self, if_none: str) -> dict[str, np.ndarray]:
        """The notes on a contrast that there were too few placebos to `widen`."""
        k = self.count[:, None]
        return {
            if_none: k == 0,
            f"With under {FEWEST_PLACEBOS} placebos, how much they differ is left out of the "
            "error.": (k > 0) & (k < FEWEST_PLACEBOS),
        }
