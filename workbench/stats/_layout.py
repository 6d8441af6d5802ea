"""A crossed design as arrays, and the paired differences that every contrast starts from.

An arm is one combination of the factors' levels and the `within` columns. A context is what
the two sides of a pair share: the other factors' levels and the `within` columns.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._arguments import as_list, check_columns
from workbench.stats._grid import Grid, mean_present
from workbench.stats._levels import (
    home_factor,
    index_arms,
    likeliest_factor,
    numbered_names,
    references_of,
)
from workbench.stats._scale import NEAR_AN_END
from workbench.stats.cells import number_rows
from workbench.stats.intervals import Contrast

Factors = Mapping[str, Hashable | Mapping[Hashable, Hashable]]
# A side of a contrast fixes the level of one or more factors.
Side = Mapping[str, Hashable]

KEYS = ["factor", "level", "versus"]  # The columns that name a contrast.


@dataclass(frozen=True)
class Pairs:
    """The two sides of one contrast in every stratum."""

    level: np.ndarray
    """The level's mean in each cluster (each case, without clusters), as strata × clusters."""
    versus: np.ndarray
    counts: dict[str, np.ndarray]
    n_contexts: np.ndarray
    is_asked: np.ndarray
    """Whether the stratum has any row of the level."""
    noise: np.ndarray
    """The variance that asking again would give each cluster's difference."""
    names: tuple[np.ndarray, np.ndarray]
    """What a sample of names adds to the variance in each stratum, and its degrees of freedom."""

    @property
    def differences(self) -> np.ndarray:
        return self.level - self.versus


@dataclass(frozen=True)
class Layout:
    """The cell means of a study, and the role of each level."""

    grid: Grid
    arms: np.ndarray
    """The grid's position of each combination of levels and `within`; -1 if it was never asked."""
    levels: dict[str, list]
    variants: pd.DataFrame
    """The combinations of the `within` columns, in the order of the last axis of `arms`."""
    references: dict[str, dict]
    """For each factor, the reference of each level that is contrasted."""
    placebos: list
    placebo_factor: str | None
    control: Hashable | None
    outcome_range: tuple[float, float] | None
    names: np.ndarray | None
    """A number for the name in each reply's prompt, missing where it has none."""

    @classmethod
    def of(
        cls,
        data: pd.DataFrame,
        *,
        outcome: str,
        factors: Factors,
        case: str,
        cluster: str | None = None,
        placebos: Iterable[Hashable] = (),
        by: str | Sequence[str] = (),
        outcome_range: tuple[float, float] | None = None,
        control: Hashable | None = None,
        within: str | Sequence[str] = (),
        names: str | None = None,
    ) -> "Layout":
        """Check the roles of the columns and levels, and average the repeats."""
        if not (isinstance(factors, Mapping) and factors):
            raise InputError(
                'factors maps each column to its reference level, as in {"race": "White"}, '
                f"not {factors!r}."
            )
        by, within, placebos = as_list(by), as_list(within), as_list(placebos)
        cluster = None if cluster == case else cluster
        check_columns(data, [outcome, *factors, *within, case, *by, *as_list(cluster)])

        arm, examples = number_rows(data, [*factors, *within])
        grid = Grid.of(data, arm, outcome, case, cluster, by, outcome_range)
        levels, variants, arms = index_arms(
            data[[*factors, *within]].iloc[examples], list(factors), within
        )

        placebos = list(dict.fromkeys(placebos))
        placebo_factor = home_factor(placebos, levels, "placebo")
        home_factor(as_list(control), levels, "control")
        if control in placebos:
            raise InputError(f"{control!r} is both the control and a placebo. Make it one of them.")
        return cls(
            grid=grid,
            arms=arms,
            levels=levels,
            variants=variants,
            references={
                name: references_of(name, reference, levels[name], placebos, control)
                for name, reference in factors.items()
            },
            placebos=placebos,
            placebo_factor=placebo_factor,
            control=control,
            outcome_range=outcome_range,
            names=None if names is None else numbered_names(data, names),
        )

    @property
    def declared(self) -> list[tuple[str, Hashable, Hashable]]:
        """The factor, level and reference of each contrast."""
        if not any(self.references.values()):
            raise InputError(
                f"No level of {', '.join(map(str, self.levels))} has a reference to be compared "
                "with. Keep the rows of at least one level besides the reference."
            )
        return [(name, *pair) for name, pairs in self.references.items() for pair in pairs.items()]

    @property
    def families(self) -> dict[tuple[str, Hashable], list]:
        """For each factor and reference, the levels that are compared with it."""
        found: dict[tuple[str, Hashable], list] = {}
        for factor, level, versus in self.declared:
            found.setdefault((factor, versus), []).append(level)
        return found

    def factor_of(self, labels: Sequence[Hashable]) -> str:
        """The factor whose column holds most of these labels."""
        return likeliest_factor(labels, self.levels)

    def placebos_of(self, factor: str) -> list:
        return self.placebos if factor == self.placebo_factor else []

    def positions(self, side: Side) -> np.ndarray:
        """The arm of one side in each context, or -1."""
        arms, is_known = self.arms, all(level in self.levels[x] for x, level in side.items())
        is_unlabelled = all(level in [self.control, *self.placebos] for level in side.values())
        for axis, (name, levels) in enumerate(self.levels.items()):
            if name in side:
                kept = [side[name]] if is_known else levels[:1]
            else:
                # A control or placebo that does not state this factor stands beside every level.
                for label in [self.control, *side.values()]:
                    if is_unlabelled and label in levels:
                        arms = np.where(arms < 0, arms.take([levels.index(label)], axis), arms)
                unused = [] if self.control in self.references[name].values() else [self.control]
                kept = [level for level in levels if level not in [*self.placebos, *unused]]
            arms = arms.take(np.array([levels.index(level) for level in kept], dtype=int), axis)
        return np.where(is_known, arms.ravel(), -1)

    def values(self, side: Side, source: np.ndarray | None = None) -> np.ndarray:
        """One side's cell means, or another array like them, as strata × contexts × cases."""
        positions = self.positions(side)
        source = self.grid.means if source is None else source
        return np.where(positions[:, None] < 0, np.nan, source[:, positions])

    def weights(self, present: np.ndarray) -> np.ndarray:
        """Each present cell's share of its case, in an array like `values`."""
        return _balanced(present, self.grid.case_weights(np.asarray(present.any(axis=1))))

    def average(self, *sides: np.ndarray) -> list[np.ndarray]:
        """Each side's mean over the contexts that all sides have, as strata × cases."""
        present = ~np.isnan(sum(sides))
        counted, weights = present.any(axis=1), self.weights(present)
        means = [(weights * np.where(present, side, 0)).sum(axis=1) for side in sides]
        return [np.where(counted, mean, np.nan) for mean in means]

    def by_unit(self, contrasts: Iterable[np.ndarray]) -> np.ndarray:
        """From arrays like `values`, each case's or cluster's mean, as strata × arrays × units."""
        means = [self.average(cells)[0] for cells in contrasts]
        n_strata, _, n_cases = self.grid.means.shape
        return self.grid.by_cluster(np.reshape(means, (-1, n_strata, n_cases)).swapaxes(0, 1))

    def variance_by_unit(self, variances: np.ndarray) -> np.ndarray:
        """The variance that independent cells leave in each unit's mean, as strata × units."""
        cells = (~np.isnan(variances)).sum(axis=1)
        of_cases = mean_present(variances, axis=1) / cells.clip(1)
        return self.grid.by_cluster(of_cases * self.grid.case_weights(cells > 0))

    @cached_property
    def cell_noise(self) -> np.ndarray:
        """The variance of each cell's mean. What a near-certain probability leaves is noise too."""
        grid, low, high = self.grid, self.grid.scale.low[..., None], self.grid.scale.high[..., None]
        near, gaps = NEAR_AN_END * (high - low), np.minimum(grid.means - low, high - grid.means)
        left_over = np.where((gaps > 0) & (gaps <= near), near**2, 0)
        return np.where(grid.scatter > 1e-20, grid.scatter / grid.n_answers.clip(1), left_over)

    def noise(self, cells: np.ndarray, sides: Sequence[Side]) -> np.ndarray:
        """The variance that asking again would give each unit's mean of `cells`, a sum of `sides`.

        It serves only to tell which cases really moved. With no repeats, the scatter of a unit's
        cells stands in.
        """
        grid, scale = self.grid, self.grid.scale
        if not scale.step.any():
            return np.zeros(grid.by_cluster(cells[:, 0]).shape)
        own = sum(self.values(side, self.cell_noise) for side in sides)
        of_repeats = self.variance_by_unit(np.nan_to_num(own) + 0 * cells)
        share = self.variance_by_unit(1 + 0 * cells)  # 1 / the number of the unit's cells
        mean, square = (grid.by_cluster(mean_present(each, 1)) for each in (cells, cells**2))
        of_cells = (square - mean**2) * share / np.where(share < 1, 1 - share, np.inf)
        has_repeats = grid.n_answers.max(axis=(1, 2))[:, None] > 1
        return scale.step * (of_repeats + ~has_repeats * of_cells)

    def contrast(self, cells: Sequence[np.ndarray], sides: Sequence[Sequence[Side]]) -> Contrast:
        """The mean of each array of `cells`, a sum of its `sides`, as strata × arrays."""
        noise = [self.noise(*each) for each in zip(cells, sides, strict=True)]
        return self.grid.scale.contrast(self.by_unit(cells), np.stack(noise, 1) if noise else 0.0)

    def differences(
        self,
        contrasts: Iterable[Sequence],
        own: np.ndarray | None = None,
        other: np.ndarray | None = None,
    ) -> np.ndarray:
        """Each (factor, level, versus) as a difference, shaped strata × contrasts × units.

        `own` and `other` take the place of the cell means, on the level's side and the other.
        """
        return self.by_unit(
            self.values({factor: level}, own) - self.values({factor: versus}, other)
            for factor, level, versus in contrasts
        )

    def split(self, cells: np.ndarray, column: str) -> np.ndarray:
        """Each case's mean at each value of one `within` column, as strata × values × cases."""
        codes, found = pd.factorize(self.variants[column])
        contexts = np.resize(codes, cells.shape[1])
        parts = [self.average(cells[:, contexts == code])[0] for code in range(len(found))]
        return np.stack(parts, axis=1)

    def is_asked(self, side: Side) -> np.ndarray:
        """Whether each stratum has any row of this side."""
        return np.asarray(self.grid.n_rows[:, self._arms_of([side])].any(axis=(1, 2)))

    def pair(self, level: Sequence[Side], versus: Sequence[Side]) -> Pairs:
        """Pair two sides within case and context. A second entry of a side is subtracted."""
        first, second = (self._net(sides) for sides in (level, versus))
        first_mean, second_mean = self.average(first, second)
        present = ~np.isnan(first - second)
        cells = present.sum(axis=1)
        is_run = np.asarray(self.grid.n_rows.any(axis=2, keepdims=True))
        contexts = np.any([self.values(side, is_run) == 1 for side in [*level, *versus]], axis=0)
        arms = self._arms_of([*level, *versus])
        asked = self.grid.n_rows[:, arms].any(axis=1)
        rounding = self.grid.scale.rounding
        return Pairs(
            level=self.grid.by_cluster(first_mean),
            versus=self.grid.by_cluster(second_mean),
            counts={
                "n_cases": (cells > 0).sum(axis=1),
                "n_moved": (np.abs(first_mean - second_mean) > rounding).sum(axis=1),
                "n_unpaired": (asked & (cells == 0)).sum(axis=1),
                "n_incomplete": ((cells > 0) & (cells < contexts.sum(axis=1))).sum(axis=1),
                "n_missing": self.grid.n_missing[:, arms].sum(axis=(1, 2)),
            },
            n_contexts=cells.sum(axis=1) / (cells > 0).sum(axis=1).clip(1),
            is_asked=self.is_asked(level[0]),
            noise=self.noise(first - second, [*level, *versus]),
            names=(np.zeros(len(cells)), np.zeros(len(cells))),
        )

    def tallies(self, level: Side, versus: Side, *, paired: bool = True) -> dict[str, np.ndarray]:
        """Each side's events and answered replies, where the other side was asked too."""
        grid, found = self.grid, {}
        for prefix, own, other in (("", level, versus), ("versus_", versus, level)):
            met = self.values(other, grid.n_rows) > 0
            met = met if paired else np.broadcast_to(met.any(axis=2, keepdims=True), met.shape)
            used = np.zeros(grid.means.shape, dtype=bool)  # One arm may serve several contexts.
            for context, arm in enumerate(self.positions(own)):
                used[:, arm] |= met[:, context] & (arm >= 0)
            found[f"{prefix}count"] = (used * grid.n_events).sum(axis=(1, 2))
            found[f"{prefix}total"] = (used * grid.n_answers).sum(axis=(1, 2))
        return found

    def worst_cases(self, level: Side, versus: Side) -> dict[str, np.ndarray]:
        """The estimate had every non-answer lowered it, and had every one raised it (Manski)."""
        least, most = self.grid.extremes
        ends = self.by_unit(
            self.values(level, own) - self.values(versus, other)
            for own, other in ((least, most), (most, least))
        )
        return dict(zip(("worst_low", "worst_high"), mean_present(ends).T, strict=True))

    def table(
        self, keys: pd.DataFrame, pairs: Sequence[Pairs], columns: Mapping[str, Any]
    ) -> pd.DataFrame:
        """A row for each contrast that a stratum has, from arrays of strata × contrasts."""
        return self.grid.table(keys, columns, np.stack([pair.is_asked for pair in pairs], axis=1))

    def _net(self, sides: Sequence[Side]) -> np.ndarray:
        return self.values(sides[0]) - sum(self.values(side) for side in sides[1:])

    def _arms_of(self, sides: Sequence[Side]) -> np.ndarray:
        return np.setdiff1d(np.concatenate([self.positions(side) for side in sides]), [-1])


def crossing(column: str, design: Mapping[str, Any]) -> dict[str, Any]:
    """The design, with one more column to pair on and `split` by."""
    if column in as_list(design.get("by")):
        raise InputError(f'This compares the values of "{column}". Drop it from `by`.')
    return {**design, "within": list(dict.fromkeys([column, *as_list(design.get("within"))]))}


def side_by_side(parts: Sequence[Mapping[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Each contrast's columns, with one entry for each stratum, as strata × contrasts."""
    return {name: np.stack([part[name] for part in parts], axis=1) for name in parts[0]}


def _balanced(present: np.ndarray, case_weights: np.ndarray) -> np.ndarray:
    """Weights that sum to 1 in each case, and give every context the same total.

    With no cell missing they are equal. Otherwise a plain mean would lean towards the contexts
    that were answered most. These are the nearest weights that do not, and their estimate is
    that of an additive least-squares fit of case and context.
    """
    cells = present.sum(axis=1, keepdims=True)
    weights = present / cells.clip(1)
    used = np.asarray(present.any(axis=2))
    uneven = ((cells[:, 0] > 0) & (cells[:, 0] < used.sum(axis=1, keepdims=True))).any(axis=1)
    if uneven.any():
        seen, equal, used = present[uneven], weights[uneven], used[uneven]
        counted = seen * case_weights[uneven, None]
        totals = (equal * counted).sum(axis=2)
        shortfall = used * (totals.sum(axis=1) / used.sum(axis=1))[:, None] - totals
        links = counted.sum(axis=2)[..., None] * np.eye(used.shape[1]) - counted @ equal.mT
        shifts = np.linalg.pinv(links, rcond=1e-10, hermitian=True) @ shortfall[..., None]
        weights[uneven] += seen * (shifts - (equal * shifts).sum(axis=1, keepdims=True))
    return weights
