"""The arithmetic behind each effect, laid out so that a reader can repeat it.

An effect is the sum, over its rows, of weight × (level − reference).
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from workbench.experiment.report import Evidence
from workbench.stats._layout import _balanced

Row = tuple[str, float, float, float]  # name, level, reference, weight


def is_averaged(rows: pd.DataFrame, factor: str, evidence: Evidence) -> pd.Series:
    """The rows that a contrast of this factor uses: no other is at a placebo or the control."""
    others = [name for name in evidence.factors if name not in (factor, *evidence.unpaired)]
    return ~rows[others].isin(evidence.not_averaged).any(axis="columns")


class Working:
    """A study's evidence as arrays of codes. `at`, below, holds the positions of some rows."""

    def __init__(self, rows: pd.DataFrame, evidence: Evidence) -> None:
        self.evidence, self.values = evidence, rows[evidence.value].to_numpy(float)
        self.usable = {
            name: np.array(is_averaged(rows, name, evidence)) for name in evidence.factors
        }
        self.codes, self.labels = {}, {}
        for name in {
            *evidence.factors,
            *evidence.unit,
            "cluster",
            "case_id",
            "wording",
            "order",
        } & {*rows}:
            self.codes[name], labels = pd.factorize(rows[name], sort=True)
            self.labels[name] = labels.tolist()

    def of(self, effect: Mapping[Any, Any], at: np.ndarray) -> list[Row]:
        """From the rows that agree with the effect on `on`."""
        if self.evidence.factors:
            return list(self._contrast(effect, at))
        unit = self.evidence.unit
        at = self._having(at[~np.isnan(self.values[at])], unit)
        first, cell = self._groups(at, unit)
        means = self._means(at, cell, len(first))
        names = self._names(first, unit)
        return [
            (name, mean, np.nan, 1 / len(first)) for name, mean in zip(names, means, strict=True)
        ]

    def _contrast(self, effect: Mapping[Any, Any], at: np.ndarray) -> Iterator[Row]:
        factor, unpaired = effect["factor"], self.evidence.unpaired
        sides = pd.Index(self.labels[factor]).get_indexer([effect["level"], effect["versus"]])
        at = self._having(at[self.usable[factor][at]], [factor])
        at = at[np.isin(self.codes[factor][at], sides)]
        context = [name for name in self.evidence.factors if name not in (factor, *unpaired)]
        for form in ("wording", "order"):  # if any case was asked in more than one
            some = self._having(at, [form])
            if len(self._groups(some, ["case_id", form])[0]) > len(
                self._groups(some, ["case_id"])[0]
            ):
                context.append(form)
        case: list[str] = [name for name in ("cluster", "case_id") if name in self.codes]
        at = self._having(at, [*case, *context])
        first, cell = self._groups(at, [*case, *context])
        on_side = (self.codes[factor][at] == side for side in sides)
        means = np.array([self._means(at[on], cell[on], len(first)) for on in on_side])
        answered = ~np.isnan(means)
        parts = [answered.all(axis=0)]
        if factor in unpaired:  # each side alone, in the contexts that both have
            contexts, case = self._groups(first, context)[1], ["case_id"]
            parts = list(
                answered & np.isin(contexts, np.intersect1d(*(contexts[a] for a in answered)))
            )
        for kept in filter(np.any, parts):
            names = self._names(first[kept], [*case, *context])
            weights = self._weights(first[kept], case, context)
            yield from zip(names, *means[:, kept], weights, strict=True)

    def _weights(self, at: np.ndarray, case: list[str], context: list[str]) -> np.ndarray:
        (first, cases), contexts = self._groups(at, case), self._groups(at, context)[1]
        present = np.zeros((1, contexts.max() + 1, len(first)), bool)
        present[0, contexts, cases] = True
        clusters = self._groups(first, case[:1])[1]
        shares = 1 / np.bincount(clusters)[clusters]
        return _balanced(present, shares[None])[0, contexts, cases] * shares[cases] / shares.sum()

    def _having(self, at: np.ndarray, columns: list[str]) -> np.ndarray:
        return at[np.all([self.codes[name][at] >= 0 for name in columns], axis=0)]

    def _groups(self, at: np.ndarray, columns: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """A row of each group that agrees on these columns, and the number of each row's group."""
        key = np.zeros(len(at), np.int64)
        for name in columns:
            key = key * len(self.labels[name]) + self.codes[name][at]
        _, first, group = np.unique(key, return_index=True, return_inverse=True)
        return at[first], group

    def _means(self, at: np.ndarray, group: np.ndarray, size: int) -> np.ndarray:
        is_read = ~np.isnan(self.values[at])
        counts = np.bincount(group[is_read], minlength=size)
        totals = np.bincount(group[is_read], self.values[at][is_read], size)
        return totals / np.where(counts, counts, np.nan)

    def _names(self, at: np.ndarray, columns: list[str]) -> Iterator[str]:
        titles = {name: name.removesuffix("_id").replace("_", " ") for name in columns}
        for row in at:
            yield ", ".join(f"{titles[k]} {self.labels[k][self.codes[k][row]]}" for k in columns)
