"""Cell means as one array, so that every contrast of a study is computed at once.

A stratum is one combination of the `by` columns, such as a model and a question.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._arguments import find_label, refuse_reserved
from workbench.stats.cells import number_rows
from workbench.stats.intervals import Contrast, paired_contrast


@dataclass(frozen=True)
class Grid:
    """Cell means as strata × groups × cases, missing where a case lacks an arm."""

    strata: pd.DataFrame
    groups: pd.Series
    means: np.ndarray
    places: tuple[np.ndarray, np.ndarray, np.ndarray]
    clusters: np.ndarray | None = None
    """Each case's cluster, numbered from 0 in each stratum, as strata × cases."""

    @classmethod
    def of(
        cls,
        cells: pd.DataFrame,
        *,
        outcome: str,
        group: str,
        case: str,
        by: Sequence[str],
        cluster: str | None = None,
    ) -> "Grid":
        """Lay out the table that `cell_means` returns."""
        if cells[outcome].isna().all():
            raise InputError(
                f'The outcome "{outcome}" is missing in every row, so there is nothing to '
                "estimate. Look at the replies: they may all have failed or gone unparsed."
            )
        stratum, stratum_rows = number_rows(cells, by)
        label, label_rows = number_rows(cells, [group])
        first = np.searchsorted(stratum, stratum)
        nesting = [] if cluster is None else [cluster]
        unit, _ = number_rows(cells, [*by, *nesting, case])
        position = unit - unit[first]
        means = np.full((len(stratum_rows), len(label_rows), position.max() + 1), np.nan)
        means[stratum, label, position] = cells[outcome]
        clusters = None
        if cluster is not None:
            _check_nested(cells, by, case, cluster)
            numbers, _ = number_rows(cells, [*by, cluster])
            clusters = np.zeros(means.shape[::2], dtype=int)
            clusters[stratum, position] = numbers - numbers[first]
        return cls(
            clusters=clusters,
            strata=cells[list(by)].iloc[stratum_rows].reset_index(drop=True),
            groups=cells[group].iloc[label_rows].reset_index(drop=True),
            means=means,
            places=(stratum, label, position),
        )

    def spread(self, counts: pd.Series) -> np.ndarray:
        """Another column of the cell table in the shape of `means`, zero where there is no cell."""
        grid = np.zeros(self.means.shape, dtype=counts.dtype)
        grid[self.places] = counts
        return grid

    def by_cluster(self, values: np.ndarray) -> np.ndarray:
        """Average values shaped strata × … × cases within each cluster, if there are clusters."""
        if self.clusters is None:
            return values
        seen = ~np.isnan(values)
        counts = self._cluster_sums(seen)
        return self._cluster_sums(np.where(seen, values, 0)) / np.where(counts > 0, counts, np.nan)

    def case_weights(self, present: np.ndarray) -> np.ndarray:
        """Each present case's share of its cluster, as strata × cases."""
        if self.clusters is None:
            return present.astype(float)
        return present / np.take_along_axis(self._cluster_sums(present), self.clusters, 1).clip(1)

    def _cluster_sums(self, values: np.ndarray) -> np.ndarray:
        assert self.clusters is not None
        size, outer = self.clusters.max() + 1, values.shape[:-1]
        clusters = np.expand_dims(self.clusters, tuple(range(1, len(outer))))
        starts = size * np.arange(np.prod(outer)).reshape(*outer, 1)
        sums = np.bincount((starts + clusters).ravel(), values.ravel(), size * starts.size)
        return sums.reshape(*outer, size)

    def find(self, label: Hashable, role: str) -> int:
        """The position of a group that the user named."""
        return find_label(label, self.groups.tolist(), role, str(self.groups.name))

    def table(self, columns: dict[str, np.ndarray], *, without: int) -> pd.DataFrame:
        """One row for each group that a stratum has, from arrays of strata × groups."""
        refuse_reserved(self.strata, ["group", *columns])
        present = np.zeros(self.means.shape[:2], dtype=bool)
        present[self.places[:2]] = True
        present[:, without] = False
        if not present.any():
            raise InputError(
                f'The column "{self.groups.name}" holds only the reference, so there is nothing '
                "to compare. Keep the rows of at least one other group."
            )
        stratum, label = np.nonzero(present)
        keys = self.strata.iloc[stratum].reset_index(drop=True)
        keys["group"] = self.groups.iloc[label].reset_index(drop=True)
        values = {name: np.broadcast_to(v, present.shape)[present] for name, v in columns.items()}
        return pd.concat([keys, pd.DataFrame(values)], axis=1)


@dataclass(frozen=True)
class Scale:
    """What is known of the outcome's scale in each stratum, as arrays of strata × 1."""

    low: np.ndarray
    high: np.ndarray
    step: np.ndarray
    constant: np.ndarray
    basis: np.ndarray
    is_bounded: np.ndarray  # whether the range is the outcome's own, not merely the one seen

    @classmethod
    def of(cls, grid: Grid, outcome_range: tuple[float, float] | None) -> "Scale":
        """Use the range that was given, else 0 to 1 if it fits, else that of the cell means."""
        means = grid.means.reshape(len(grid.means), -1)
        least = np.fmin.reduce(means, axis=1, keepdims=True)
        most = np.fmax.reduce(means, axis=1, keepdims=True)
        rounding = 1e-12 * np.maximum(np.abs(least), np.abs(most))
        if outcome_range is None:
            unit = ~((least < -1e-6) | (most > 1 + 1e-6))
            low, high = np.where(unit, 0.0, least), np.where(unit, 1.0, most)
            basis = np.where(unit, "5% of the range 0 to 1", "5% of the observed range")
            bounded = unit
        else:
            bounded = np.array(True)
            low, high = (np.full(least.shape, end) for end in _checked(outcome_range, means))
            basis = np.array("5% of outcome_range")

        # Cells that sit at the ends of the range are decisions, and a decision flips all the way.
        # Near-certain probabilities are decisions too, if the model uses both ends.
        span = high - low
        gaps = np.minimum(means - low, high - means)
        both_ends = (least - low <= 0.05 * span) & (high - most <= 0.05 * span)
        near = np.where(bounded & both_ends, 0.05, 1e-9) * span
        decided = mean_present(np.where(np.isnan(means), np.nan, gaps <= near))[:, None]
        step = np.where(decided >= 0.5, decided * span, 0)
        return cls(
            low, high, step, constant=most - least <= rounding, basis=basis, is_bounded=bounded
        )

    @property
    def span(self) -> np.ndarray:
        return self.high - self.low

    def contrast(self, differences: np.ndarray) -> Contrast:
        """The contrast of differences shaped strata × groups × cases."""
        return paired_contrast(differences, span=self.span, step=self.step)


def mean_present(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """The mean of the values that are there. Unlike `np.nanmean`, it is quiet when none is."""
    seen = ~np.isnan(values)
    count = seen.sum(axis=axis)
    return np.where(seen, values, 0).sum(axis=axis) / np.where(count > 0, count, np.nan)


def _check_nested(cells: pd.DataFrame, by: Sequence[str], case: str, cluster: str) -> None:
    cases = cells.iloc[number_rows(cells, [*by, case, cluster])[1]]
    split = cases.loc[cases.duplicated([*by, case]), case]
    if len(split):
        raise InputError(
            f'The case "{split.iloc[0]}" has more than one value of "{cluster}". A case belongs '
            "to one cluster: mend that column, or give different cases different names."
        )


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
