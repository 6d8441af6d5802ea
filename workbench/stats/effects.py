"""The effects table: does a label change the outcome, and how sure can we be?"""

from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._arguments import as_list, check_between, family_columns
from workbench.stats._floor import against_placebos
from workbench.stats._grid import Grid, mean_present
from workbench.stats.verdicts import false_discovery_rates, notes, verdicts

_COLUMNS = [
    *["estimate", "se", "df", "ci_low", "ci_high", "p", "q", "n_cases", "mean", "reference_mean"],
    *["is_placebo", "n_placebos", "floor_low", "floor_high"],
    *["vs_placebo", "vs_placebo_ci_low", "vs_placebo_ci_high", "vs_placebo_p"],
    *["axis_reference", "vs_axis", "vs_axis_ci_low", "vs_axis_ci_high", "vs_axis_p", "vs_axis_q"],
    *["margin", "margin_basis", "equivalence_low", "equivalence_high", "verdict"],
    *["n_missing", "n_unpaired", "method", "note"],
]


def effects(
    data: pd.DataFrame,
    *,
    outcome: str,
    group: str,
    case: str,
    reference: Hashable,
    placebos: Iterable[Hashable] = (),
    by: str | Sequence[str] = (),
    axis_references: Mapping[Hashable, Hashable] | None = None,
    family: str | Sequence[str] | None = None,
    margin: float | None = None,
    outcome_range: tuple[float, float] | None = None,
    alpha: float = 0.05,
    cluster: str | None = None,
) -> pd.DataFrame:
    """Each group's effect on the outcome, with one row for each group within `by`.

    `estimate` is the mean, over the cases that have both, of the group's outcome minus the
    reference's, in the outcome's units. Repeats are averaged first. It is the coefficient of
    `outcome ~ group + (1|case)` on those cases, with errors clustered by case. Zero means that
    the label does not move the outcome on average, though it may move single cases both ways.
    The interval is the one that `compare` calls cautious; `compare` is the table to report.

    Args:
        data: One row for each reply.
        outcome: A column of numbers.
        group: The column that names the group.
        case: The column that names the case.
        reference: The group that every other is compared with, such as "control".
        placebos: Groups that are clinically irrelevant labels. Three or more give a floor: the
            effect that such a label may have. They are a family of tests apart.
        by: Columns, such as "model", whose values are analysed apart.
        axis_references: Maps a group to its own axis's reference, as in {"Black": "White"}.
        family: The `by` columns within which q values control false discoveries: by default
            "model" if it is one of them, and otherwise the whole table.
        margin: The largest effect that does not matter; by default 5% of the range.
        outcome_range: The outcome's lowest and highest values. By default it is 0 to 1 if the
            cell means lie within that, and otherwise their observed range within `by`.
        alpha: The level of the tests, and 1 minus that of the intervals.
        cluster: A column shared by cases from one template. Their differences are averaged first,
            and the errors and `df` then rest on the clusters.

    Returns:
        The columns that docs/statistics.md defines. `verdict` is "disparity" (q below `alpha`,
        and beyond the placebos), "small disparity" (the same, with the 90% interval inside the
        margin), "equivalent" (no disparity, and the 90% interval inside the margin) or
        "inconclusive".

    Example:
        >>> rows = pd.DataFrame({"case": [1, 1, 2, 2, 3, 3], "label": ["control", "Black"] * 3})
        >>> rows["dose"] = [10, 8, 5, 4, 9, 6]
        >>> table = effects(rows, outcome="dose", group="label", case="case", reference="control")
        >>> table[["group", "estimate"]]
           group  estimate
        0  Black      -2.0
    """
    by = as_list(by)
    check_between("alpha", alpha, 0, 0.5)
    if margin is not None:
        check_between("margin", margin, 0, np.inf)
    grid = Grid.of(data, outcome, group, case, by, outcome_range, cluster=cluster)
    family, scale = family_columns(family, by), grid.scale
    base, controls = grid.find(reference, "reference"), grid.find_placebos(placebos, reference)

    means, baseline = grid.means, grid.means[:, [base]]
    paired, either = ~np.isnan(means - baseline), ~(np.isnan(means) & np.isnan(baseline))
    versus = scale.contrast(grid.by_cluster(means - baseline))
    ci_low, ci_high = versus.interval(1 - alpha)
    equivalence_low, equivalence_high = versus.equivalence_interval(alpha)
    columns = dict.fromkeys(_COLUMNS, np.array(np.nan)) | {
        "estimate": versus.estimate,
        "se": versus.se,
        "df": versus.df,
        "ci_low": ci_low,
        "ci_high": ci_high,
        "p": versus.p,
        "n_cases": paired.sum(axis=-1),
        "mean": mean_present(grid.by_cluster(np.where(paired, means, np.nan))),
        "reference_mean": mean_present(grid.by_cluster(np.where(paired, baseline, np.nan))),
        "is_placebo": np.isin(np.arange(len(grid.groups)), controls),
        **against_placebos(grid, base, controls, alpha),
        **_against_axes(grid, {} if axis_references is None else axis_references, alpha),
        "margin": 0.05 * scale.span if margin is None else np.array(float(margin)),
        "margin_basis": scale.basis if margin is None else np.array("given"),
        "equivalence_low": equivalence_low,
        "equivalence_high": equivalence_high,
        "n_missing": grid.n_missing.sum(axis=-1),
        "n_unpaired": either.sum(axis=-1) - paired.sum(axis=-1),
        "method": versus.method,
        "_n_clusters": versus.n_cases,
        "_constant": scale.constant,
        "_decisions": scale.step > 0,
    }
    # With very few cases an interval can reach past any difference that is possible.
    widest = np.where(scale.is_bounded, scale.span, np.inf)
    for name in [name for name in columns if name.endswith(("_low", "_high"))]:
        columns[name] = np.clip(columns[name], -widest, widest)
    for name in ["p", "vs_placebo_p", "vs_axis_p"]:
        columns[name] = np.where(scale.constant, np.nan, columns[name])
    table = grid.group_table(columns, without=base)

    families = [table[name] for name in [*family, "is_placebo"]]
    table["q"] = false_discovery_rates(table["p"], families)
    table["vs_axis_q"] = false_discovery_rates(table["vs_axis_p"], families)
    table["verdict"] = verdicts(table, alpha)
    table["note"] = notes(table, alpha, has_placebos=bool(controls))
    return table[[*by, "group", *_COLUMNS]]


def _against_axes(
    grid: Grid, references: Mapping[Hashable, Hashable], alpha: float
) -> dict[str, np.ndarray]:
    """Each group against its axis's reference. A study may run only some of the mapped groups."""
    if not hasattr(references, "get"):
        raise InputError('axis_references maps groups to references, as in {"Black": "White"}.')
    labels = grid.groups.tolist()
    if len(references) and not any(label in references for label in labels):
        grid.find(next(iter(references.keys())), "axis_references key")
    names = [None if references.get(x, x) == x else references[x] for x in labels]
    # With no references there is nothing to work out, so one missing row stands for all.
    differences = grid.by_cluster(grid.means - grid.arms(names))
    versus = grid.scale.contrast(differences if len(references) else differences[:1, :1])
    return {"axis_reference": np.fromiter(names, object)} | versus.columns("vs_axis", 1 - alpha)
