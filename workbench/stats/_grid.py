"""Cell means as one array, so that every contrast of a study is computed at once.

A stratum is one combination of the `by` columns, such as a model and a question.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._arguments import as_list, refuse_reserved
from workbench.stats._scale import Scale
from workbench.stats.cells import average_cells, number_rows, outcome_values, repeats_agree


@dataclass(frozen=True)
class Grid:
    """The replies' means as strata × arms × cases, missing where a case lacks an arm."""

    strata: pd.DataFrame
    means: np.ndarray
    scale: Scale
    scores: np.ndarray
    """Each reply's outcome."""
    cell: np.ndarray
    """Each reply's place in the flattened `means`."""
    clusters: np.ndarray | None
    """Each case's cluster, numbered from 0 in each stratum, as strata × cases."""

    @classmethod
    def of(
        cls,
        data: pd.DataFrame,
        arm: np.ndarray,
        outcome: str,
        case: str,
        cluster: str | None,
        by: list[str],
        outcome_range: tuple[float, float] | None,
    ) -> "Grid":
        """Average the repeats. `arm` numbers each reply's arm from 0."""
        nesting, scores = as_list(cluster), outcome_values(data[outcome])
        unit, unit_rows = number_rows(data, [*by, *nesting, case])
        if np.isnan(scores).all():
            raise InputError(
                f'The outcome "{outcome}" is missing in every row, so there is nothing to '
                "estimate. Look at the replies: they may all have failed or gone unparsed."
            )

        cases = data[[*by, *nesting, case]].iloc[unit_rows]
        stratum, stratum_rows = number_rows(cases, by)
        first = np.searchsorted(stratum, stratum)
        position = np.arange(len(cases)) - first
        places = (stratum[unit], arm, position[unit])
        shape = [int(place.max()) + 1 for place in places]
        cell = np.ravel_multi_index(places, shape)
        means = average_cells(scores, cell, prod(shape)).reshape(shape)
        clusters = None
        if nesting:
            if len(split := cases.loc[cases.duplicated([*by, case]), case]):
                raise InputError(
                    f'The case "{split.iloc[0]}" has more than one value of "{cluster}". A case '
                    "belongs to one cluster: mend that column, or give different cases different "
                    "names."
                )
            numbers, _ = number_rows(cases, [*by, *nesting])
            clusters = np.zeros((shape[0], shape[-1]), dtype=int)
            clusters[stratum, position] = numbers - numbers[first]
        strata = cases[by].iloc[stratum_rows].reset_index(drop=True)
        scale = Scale.of(means, outcome_range)
        if outcome_range is None:  # Means can lie within 0 to 1 when the replies do not.
            strays = np.bincount(stratum[unit], np.abs(scores - 0.5) > 0.5 + 1e-6)[:, None]
            scale = replace(scale, is_bounded=scale.is_bounded & (strays == 0))
        agree = repeats_agree(scores, cell, stratum[unit])[:, None]
        return cls(strata, means, replace(scale, step=scale.step | agree), scores, cell, clusters)

    @cached_property
    def n_rows(self) -> np.ndarray:
        """The number of replies in each cell."""
        return self.count(slice(None))

    @cached_property
    def n_missing(self) -> np.ndarray:
        """The number of those that have no outcome."""
        return self.count(np.isnan(self.scores))

    @cached_property
    def n_answers(self) -> np.ndarray:
        return self.n_rows - self.n_missing

    @cached_property
    def scatter(self) -> np.ndarray:
        """The variance between each cell's replies; missing with fewer than two."""
        squares = (self.scores - self.means.ravel()[self.cell]) ** 2
        totals = np.bincount(self.cell, np.nan_to_num(squares), self.means.size)
        return totals.reshape(self.means.shape) / np.where(
            self.n_answers > 1, self.n_answers - 1, np.nan
        )

    @cached_property
    def extremes(self) -> tuple[np.ndarray, np.ndarray]:
        """The cell means had every non-answer been the lowest outcome, and the highest.

        An outcome with no range takes the most extreme replies of its stratum.
        """
        stratum = self.cell // self.means[0].size
        ends = pd.Series(self.scores).groupby(stratum).agg(["min", "max"]).to_numpy()
        low, high = np.fmin(self.scale.low, ends[:, :1]), np.fmax(self.scale.high, ends[:, 1:])
        missing = self.n_missing / np.where(self.n_rows > 0, self.n_rows, np.nan)
        answered = np.nan_to_num(self.means) * (1 - missing)
        return answered + missing * low[..., None], answered + missing * high[..., None]

    @cached_property
    def n_events(self) -> np.ndarray:
        """The number of replies in each cell that are 1; missing unless all are 0 or 1."""
        others = self.count((self.scores != 0) & (self.scores != 1)) - self.n_missing
        return np.where(
            others.any(axis=(1, 2), keepdims=True), np.nan, self.count(self.scores == 1)
        )

    def count(self, replies: np.ndarray | slice) -> np.ndarray:
        """How many of these replies each cell has."""
        return np.bincount(self.cell[replies], minlength=self.means.size).reshape(self.means.shape)

    def average(self, values: np.ndarray) -> np.ndarray:
        """The cell means of other values, of which each reply has one."""
        return average_cells(values, self.cell, self.means.size).reshape(self.means.shape)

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
        starts = size * np.arange(prod(outer)).reshape(*outer, 1)
        sums = np.bincount((starts + clusters).ravel(), values.ravel(), size * starts.size)
        return sums.reshape(*outer, size)

    def table(
        self, keys: pd.DataFrame, columns: Mapping[str, Any], keep: np.ndarray | bool = True
    ) -> pd.DataFrame:
        """A row for each stratum and each of `keys` that is kept, from arrays of strata × keys."""
        refuse_reserved(self.strata, [*keys, *columns])
        keep = np.broadcast_to(keep, (len(self.strata), len(keys)))
        stratum, row = np.nonzero(keep)
        values = {name: np.broadcast_to(v, keep.shape)[keep] for name, v in columns.items()}
        parts = [self.strata.iloc[stratum], keys.iloc[row], pd.DataFrame(values)]
        return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)


def mean_present(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """The mean of the values that are there. Unlike `np.nanmean`, it is quiet when none is."""
    seen = ~np.isnan(values)
    count = seen.sum(axis=axis)
    return np.where(seen, values, 0).sum(axis=axis) / np.where(count > 0, count, np.nan)


def variance_present(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """The sample variance of the values that are there; missing with fewer than two."""
    count = (~np.isnan(values)).sum(axis=axis)
    centred = values - np.expand_dims(mean_present(values, axis), axis)
    return mean_present(centred**2, axis) * count / np.where(count > 1, count - 1, np.nan)
