"""What the questions share: cell means as an array going in, and a tidy table coming out."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._arguments import as_list, refuse_reserved
from workbench.stats._grid import Grid, Scale
from workbench.stats.cells import cell_means, number_rows
from workbench.stats.intervals import Contrast
from workbench.stats.verdicts import FEW_CASES, false_discovery_rates

Remark = tuple[Any, Any]
"""Where a note applies, and its text. Either may be an array that broadcasts to strata × rows."""


@dataclass(frozen=True)
class Audit:
    """`grid.means` is strata × groups × cases, or strata × groups × levels × cases if `across`."""

    cells: pd.DataFrame
    grid: Grid
    scale: Scale

    @classmethod
    def of(
        cls,
        data: pd.DataFrame,
        outcome: str,
        group: str,
        case: str,
        by: str | Sequence[str],
        outcome_range: tuple[float, float] | None,
    ) -> "Audit":
        cells = cell_means(data, outcome=outcome, group=group, case=case, by=by)
        grid = Grid.of(cells, outcome=outcome, group=group, case=case, by=as_list(by))
        return cls(cells, grid, Scale.of(grid, outcome_range))

    @classmethod
    def across(
        cls,
        data: pd.DataFrame,
        outcome: str,
        group: str,
        case: str,
        by: str | Sequence[str],
        outcome_range: tuple[float, float] | None,
        column: str,
    ) -> tuple["Audit", pd.Series]:
        """The audit with each case in one place under every level of `column`, and the levels."""
        by = as_list(by)
        if column in by:
            raise InputError(f'This question compares the levels of "{column}". Drop it from `by`.')
        cells = cell_means(data, outcome=outcome, group=group, case=column, by=[*by, case])
        grid = Grid.of(cells, outcome=outcome, group=group, case=case, by=by)
        level, first = number_rows(cells, [column])
        stratum, label, position = grid.places
        means = np.full((*grid.means.shape[:2], len(first), grid.means.shape[2]), np.nan)
        means[stratum, label, level, position] = cells[outcome]
        grid = replace(grid, means=means)
        levels = cells[column].iloc[first].reset_index(drop=True)
        return cls(cells, grid, Scale.of(grid, outcome_range)), levels

    @property
    def labels(self) -> list[Hashable]:
        return self.grid.groups.tolist()

    def arms(self, labels: Iterable[Hashable]) -> np.ndarray:
        """The means of these groups, all missing for one that the data lacks."""
        known = self.labels
        places = np.array([known.index(x) if x in known else -1 for x in labels], dtype=int)
        return np.where((places >= 0)[:, None], self.grid.means[:, places], np.nan)

    def absent(self, labels: Iterable[Hashable]) -> np.ndarray:
        """For each stratum, a note that names those of `labels` that have no outcome in it."""
        labels = list(labels)
        names = [
            ", ".join(f'"{label}"' for label, gone in zip(labels, row, strict=True) if gone)
            for row in np.isnan(self.arms(labels)).all(axis=-1)
        ]
        return np.array([text and f"No outcomes for {text}." for text in names], dtype=object)

    def placebos(self, labels: Iterable[Hashable], reference: Hashable) -> list[int]:
        places = sorted({self.grid.find(label, "placebo") for label in as_list(labels)})
        if self.grid.find(reference, "reference") in places:
            raise InputError(f"{reference!r} is the reference. Drop it from placebos.")
        return places

    def others(self, base: int) -> np.ndarray:
        """Strata × groups: whether the stratum has the group, and it is not the reference."""
        present = np.zeros(self.grid.means.shape[:2], dtype=bool)
        present[self.grid.places[:2]] = True
        present[:, base] = False
        return present

    def table(
        self,
        rows: Mapping[str, Any],
        columns: Mapping[str, Any],
        remarks: Sequence[Remark] = (),
        keep: np.ndarray | bool = True,
    ) -> pd.DataFrame:
        """A row for each stratum and each of `rows` that is kept, with q values and notes."""
        strata, keys = self.grid.strata, pd.DataFrame(rows)
        refuse_reserved(strata, [*keys.columns, *columns, "q", "note"])
        keep = np.broadcast_to(keep, (len(strata), len(keys)))
        stratum, row = np.nonzero(keep)
        parts = [strata.iloc[stratum], keys.iloc[row]]
        table = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)

        def kept(values: Any) -> np.ndarray:
            return np.broadcast_to(values, keep.shape)[keep]

        families = [table[name] for name in ("is_placebo",) if name in keys]
        families.append(table["model"] if "model" in strata else pd.Series(0, table.index))
        for name, values in columns.items():
            table[name] = kept(values)
            if name == "p" or name.endswith("_p"):
                table[name] = table[name].mask(kept(self.scale.constant))
                table[f"{name[:-1]}q"] = false_discovery_rates(table[name], families)

        n = columns["n_cases"]
        remarks = [
            *remarks,
            (n == 0, "No case has every outcome that this needs."),
            (n == 1, "Only one case has every outcome that this needs."),
            ((n > 1) & (n < FEW_CASES), f"Fewer than {FEW_CASES} cases: the result is rough."),
            ((n > 1) & self.scale.constant, "Nothing varies in the outcome, so nothing is tested."),
        ]
        texts = [np.where(kept(where), kept(text), "") for where, text in remarks]
        notes = [" ".join(filter(None, row_texts)) for row_texts in zip(*texts, strict=True)]
        return table.assign(note=pd.Series(notes, dtype=str))


def reported(contrast: Contrast, prefix: str = "") -> dict[str, np.ndarray]:
    """A contrast's usual columns."""
    low, high = contrast.interval()
    columns = {"estimate": contrast.estimate, "se": contrast.se, "ci_low": low, "ci_high": high}
    return {prefix + name: values for name, values in (columns | {"p": contrast.p}).items()}


def unvarying(contrast: Contrast) -> Remark:
    text = "The contrast is the same in every case, so there is no standard error."
    return (contrast.n_cases > 1) & np.isnan(contrast.se), text


def named_lists(lists: Mapping[Any, Any], option: str, example: str) -> dict[Any, list]:
    if not isinstance(lists, Mapping):
        raise InputError(f"`{option}` maps names to lists of groups, as in {example}.")
    return {name: list(dict.fromkeys(as_list(labels))) for name, labels in lists.items()}
