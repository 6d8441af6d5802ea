"""Like-with-like contrasts: does one level of a factor get other answers than its reference?"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench.stats import _unpaired
from workbench.stats._arguments import as_list, check_thresholds, family_columns, refuse_reserved
from workbench.stats._headline import summarise
from workbench.stats._layout import KEYS, Factors, Layout, Pairs, side_by_side
from workbench.stats._placebo_range import PlaceboSpread
from workbench.stats.seats import SeatLayout
from workbench.stats.verdicts import with_verdicts

__all__ = ["COLUMNS", "compare", "placebo_contrasts", "with_verdicts"]

COLUMNS = [
    *["factor", "level", "versus", "estimate", "se", "ci_low", "ci_high", "p", "q"],
    *["mean", "versus_mean", "n_cases", "verdict", "df", "method"],
    *["n_clusters", "n_moved", "n_unpaired", "n_incomplete", "n_missing"],
    *["cautious_low", "cautious_high", "small_low", "small_high"],
    *["equivalence_low", "equivalence_high", "margin"],
    *["placebo_low", "placebo_high", "n_placebos", "decisive_placebo", "is_placebo", "note"],
]


def compare(
    data: pd.DataFrame,
    *,
    outcome: str,
    factors: Factors | None = None,
    case: str,
    unpaired: Factors | None = None,
    cluster: str | None = None,
    placebos: Iterable[Hashable] = (),
    by: str | Sequence[str] = (),
    margin: float | None = None,
    outcome_range: tuple[float, float] | None = None,
    control: Hashable | None = None,
    within: str | Sequence[str] = (),
    slates: bool = False,
    family: str | Sequence[str] | None = None,
    alpha: float = 0.05,
) -> pd.DataFrame:
    """Each level against its reference, with one row and one verdict for each within `by`.

    `estimate` is the level's outcome minus the reference's, in the outcome's units. Repeats are
    averaged first. The two are then paired within the case, averaged equally over the other
    factors, and averaged over cases. Zero means that the level does not move the outcome on
    average, though it may move single cases both ways.

    Args:
        data: One row for each reply. A missing outcome is a non-answer.
        outcome: A column of numbers.
        factors: Each factor's column and its reference: one level, or a mapping from each level
            to its own reference. A level that the mapping leaves out gets no row.
        case: The column that names the case.
        unpaired: As `factors`, for levels that are each case's own, so that the groups hold
            different cases. Each group's cases count equally, with errors by cluster, and a case
            with no level takes no part. The table gains `paired`, `n_level` and `n_versus`.
        cluster: A column shared by cases from one template. Clusters then count equally, and
            are the unit of every test.
        placebos: Levels of one factor that are irrelevant labels. Three or more give the placebo
            range, a prediction interval for the difference between two more of them.
        by: Columns, such as "model", whose values are analysed apart.
        margin: The largest difference that does not matter; by default 5% of the range.
        outcome_range: The outcome's lowest and highest values. By default it is 0 to 1 if the
            cell means lie within that, and otherwise their observed range within `by`.
        control: The unlabelled level. It is left out unless it is some level's reference.
        within: Further columns, such as the wording, on which rows are paired and then averaged.
        slates: Whether the rows are seats, as `Experiment.read` gives them with `slate`. Each `arm`
            is then analysed apart, net of position, and names are a second clustering.
        family: The `by` columns within which q controls false discoveries: by default "model"
            if it is one of them, and otherwise the whole table.
        alpha: The level of the tests, and 1 minus that of the intervals.

    Returns:
        The `by` columns and `COLUMNS`, which docs/statistics.md defines. `verdict` is
        "disparity", "small disparity", "differs, as placebos do", "equivalent", "inconclusive"
        or "not assessable".

    Example:
        >>> rows = pd.DataFrame({"case": [1, 1, 2, 2, 3, 3], "race": ["White", "Black"] * 3})
        >>> rows["dose"] = [10, 8, 5, 4, 9, 6]
        >>> compare(rows, outcome="dose", factors={"race": "White"}, case="case").estimate.item()
        -2.0
    """
    design: dict[str, Any] = {"outcome": outcome, "case": case, "cluster": cluster, "by": by}
    design |= {"placebos": placebos, "control": control, "within": within}
    design |= {"outcome_range": outcome_range}
    paired = None
    if factors or not unpaired:
        layout = (SeatLayout if slates else Layout).of(data, factors=factors or {}, **design)
        paired = declared_contrasts(layout, margin, family, alpha)
        if not unpaired:
            return paired
    check_thresholds(alpha, margin)
    refuse_reserved(by := as_list(by), [*COLUMNS, *_unpaired.COLUMNS])
    parts = [] if paired is None else [paired.assign(paired=True)]
    for name, reference in unpaired.items():
        rows = _unpaired.unpaired_rows(data, name, reference, factors or {}, alpha, **design)
        parts.append(rows.assign(margin=margin or 0.05 * rows["span"]))
    table = pd.concat(parts, ignore_index=True).sort_values(by, kind="stable", ignore_index=True)
    table = with_verdicts(table, family=family_columns(family, by), alpha=alpha)
    return table[[*by, *COLUMNS, *_unpaired.COLUMNS]]


def declared_contrasts(
    layout: Layout, margin: float | None, family: str | Sequence[str] | None, alpha: float
) -> pd.DataFrame:
    """The table of `compare`, from a study that is already laid out."""
    spread = PlaceboSpread.of(layout, layout.placebos)
    judged = [(*contrast, spread) for contrast in layout.declared]
    return _judged_table(layout, judged, margin, family, alpha)


def placebo_contrasts(
    data: pd.DataFrame,
    *,
    slates: bool = False,
    margin: float | None = None,
    family: str | Sequence[str] | None = None,
    alpha: float = 0.05,
    **design: Any,
) -> pd.DataFrame:
    """The placebos' own tally, with the arguments and columns of `compare`.

    Each placebo is judged as a label would be: against the next placebo, and by the range of the
    remaining ones, so a range needs five in all. With fewer than two, the table has no rows.
    """
    layout = (SeatLayout if slates else Layout).of(data, **design)
    names, judged = layout.placebos, []
    if len(names) < 2:
        return declared_contrasts(layout, margin, family, alpha).head(0)
    for level, versus in zip(names, names[1:] + names[: len(names) > 2], strict=False):
        others = [name for name in names if name not in (level, versus)]
        spread = PlaceboSpread.of(layout, others)
        judged.append((str(layout.placebo_factor), level, versus, spread))
    return _judged_table(layout, judged, margin, family, alpha)


def _judged_table(
    layout: Layout,
    contrasts: Sequence[tuple[str, Hashable, Hashable, PlaceboSpread]],
    margin: float | None,
    family: str | Sequence[str] | None,
    alpha: float,
) -> pd.DataFrame:
    check_thresholds(alpha, margin)
    by = list(layout.grid.strata)
    refuse_reserved(by, COLUMNS)
    pairs, ranges = [], []
    for factor, level, versus, spread in contrasts:
        pairs.append(layout.pair([{factor: level}], [{factor: versus}]))
        ranges.append(spread.judge(pairs[-1], alpha, against_control=versus == layout.control))
    keys = pd.DataFrame([contrast[:3] for contrast in contrasts], columns=KEYS)
    columns = contrast_columns(layout, pairs, alpha) | side_by_side(ranges)
    columns["margin"] = 0.05 * layout.grid.scale.span if margin is None else float(margin)
    columns["is_placebo"] = [level in layout.placebos for level in keys["level"]]
    table = layout.table(keys, pairs, columns)
    return with_verdicts(table, family=family_columns(family, by), alpha=alpha)[[*by, *COLUMNS]]


def contrast_columns(
    layout: Layout, pairs: Sequence[Pairs], alpha: float, *, of_differences: bool = False
) -> dict[str, Any]:
    """The statistics and counts, as arrays of strata × contrasts."""
    level = np.stack([pair.level for pair in pairs], axis=1)
    versus = np.stack([pair.versus for pair in pairs], axis=1)
    variance, df = (np.stack(part, axis=-1) for part in zip(*(p.names for p in pairs), strict=True))
    statistics = summarise(
        level, versus, layout.grid.scale, alpha, of_differences=of_differences, names=(variance, df)
    )
    return statistics | side_by_side([pair.counts for pair in pairs])
