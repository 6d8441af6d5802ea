"""How often does a label flip the decision, and in which cases?"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._arguments import as_list, check_columns
from workbench.stats._grid import mean_present
from workbench.stats._layout import Layout
from workbench.stats._scale import Scale
from workbench.stats.intervals import Contrast, mean_interval
from workbench.stats.questions._answers import answer_table, contrast_rows, lay_out, with_q_values
from workbench.stats.questions._placebos import PlaceboSpread

_MOST_DECISIONS = 50


def flips(
    data: pd.DataFrame, *, decision: str, repeat: str = "repeat", **design: Any
) -> pd.DataFrame:
    """For each group within `by`, how often its decision differs from the reference's.

    `estimate` is the chance that a reply under the label and one under the reference disagree, for
    the same case and `within` (or `match`) columns, averaged within each case and then over cases.
    Flips in either direction count, and non-answers do not. `p` tests `vs_placebo`, the excess over
    the `placebo_rate`. `repeat_rate` is how often two repeats of one prompt disagree, averaged over
    the label's and the reference's prompts; `vs_repeat`, the excess over it, is zero on average
    just when the label leaves the chance of every decision as it was.
    """
    layout, _ = _decisions(data, decision, repeat, **design)
    grid, tables = layout.grid, []
    counts = [grid.count(grid.scores == code) for code in range(int(np.nanmax(grid.scores)) + 1)]
    every = contrast_rows(layout, placebos=True)
    for (factor, versus), rows in every.groupby(["factor", "versus"], sort=False):
        sides = {
            label: np.stack([layout.values({factor: label}, count) for count in counts])
            for label in [versus, *rows["group"]]
        }
        prompts = {label: _disagreements(own, sides[versus]) for label, own in sides.items()}
        between = {label: rates["between"] for label, rates in prompts.items()}
        # The outcome is now a rate of disagreement, whose scale is not that of the decisions.
        scale = Scale.of(layout.by_unit(list(between.values())).clip(0, 1), (0, 1))
        rated = replace(layout, grid=replace(grid, scale=scale))
        for place, label in enumerate(rows["group"]):
            placebos = [between[name] for name in layout.placebos_of(factor) if name != label]
            tables.append(_flip_row(rated, rows.iloc[[place]], prompts[label], placebos))
    return with_q_values(_by_stratum(tables, layout))


def _flip_row(
    layout: Layout, row: pd.DataFrame, prompts: dict[str, np.ndarray], others: list[np.ndarray]
) -> pd.DataFrame:
    scale = layout.grid.scale
    rates = layout.by_unit([prompts["between"]]).clip(0, 1)
    estimate, low, high = mean_interval(rates)
    own = scale.contrast(rates)

    placebos = PlaceboSpread.of(layout, others, prompts["between"])
    judges = layout.by_unit(others or [placebos.typical])
    typical = mean_present(judges, axis=1)[:, None]
    k = np.maximum((~np.isnan(judges)).sum(axis=1, keepdims=True), 1)
    excess, squares = rates - typical, np.nansum((judges - typical) ** 2, axis=1, keepdims=True)
    # The variance of a case's excess if the label and the placebos were shuffled.
    shuffled = (squares * (1 + 1 / k) + excess**2) / k
    beyond = placebos.widen(_no_less_than(scale.contrast(excess), shuffled), labels=np.array(1))

    noise = scale.contrast(layout.by_unit([prompts["between"] - prompts["within"]]))
    noise = _no_less_than(noise, layout.variance_by_unit(prompts["null_variance"])[:, None])
    columns = {
        "estimate": estimate,
        "se": own.se,
        "ci_low": low,
        "ci_high": high,
        "n_flipped": (rates > 0).sum(axis=-1),
        "n_cases": own.n_cases,
        "placebo_rate": mean_present(np.where(np.isnan(excess), np.nan, typical)),
        **beyond.columns("vs_placebo"),
    }
    columns["p"] = columns.pop("vs_placebo_p")
    columns["repeat_rate"] = mean_present(layout.by_unit([prompts["within"]]))
    remarks = placebos.remarks("No placebos to compare with.")
    remarks["No repeats, so the flip rate of repeats is unknown."] = noise.n_cases == 0
    return answer_table(layout, row, columns | noise.columns("vs_repeat"), remarks)


def _disagreements(own: np.ndarray, other: np.ndarray) -> dict[str, np.ndarray]:
    """From each decision's count in two sides' cells: how often replies differ between and within.

    Repeat numbers are arbitrary, so every reply is compared with every reply of the reference.
    """
    n, m, shared = own.sum(axis=0), other.sum(axis=0), (own * other).sum(axis=0)
    alike, others_alike = ((side * (side - 1)).sum(axis=0) for side in (own, other))
    pairs, other_pairs = n * (n - 1), m * (m - 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        within = 1 - (alike / pairs + others_alike / other_pairs) / 2
        # The excess is a degenerate U-statistic when the label changes nothing, with this variance
        # for two options and less for more.
        pooled = 1 - (alike + others_alike + 2 * shared) / ((n + m) * (n + m - 1))
        null_variance = pooled**2 * (1 / pairs + 1 / other_pairs + 2 / (n * m)) / 2
        return {
            "between": 1 - shared / (n * m),
            "within": within,
            "null_variance": np.where(np.isnan(within), np.nan, null_variance),
        }


def _no_less_than(contrast: Contrast, null_variance: np.ndarray) -> Contrast:
    """A label that by luck flipped no case looks steady. Give it at least the null's variance."""
    least = mean_present(null_variance) / np.maximum(contrast.n_cases, 1)
    return contrast.crossed(np.maximum(least - contrast.variance, 0), contrast.df)


def flipped_cases(
    data: pd.DataFrame,
    *,
    decision: str,
    repeat: str = "repeat",
    show: str | Sequence[str] | None = None,
    **design: Any,
) -> pd.DataFrame:
    """A row for each reply whose decision differs from the reference's in the same repeat.

    `decision` and each column in `show` (by default "reply", if there is one) stand beside the
    reference's value, whose column is named with "reference_" in front.
    """
    layout, replies = _decisions(data, decision, repeat, **design)
    grid, tables = layout.grid, []
    keys = [*as_list(design.get("cluster")), design["case"], *layout.levels, *layout.variants]
    keys = list(dict.fromkeys([*grid.strata, *keys, *data.filter([repeat])]))
    show = list(data.filter(["reply"])) if show is None else as_list(show)
    show = [name for name in dict.fromkeys([decision, *show]) if name not in keys]
    check_columns(data, show)
    cells = np.arange(grid.means.size).reshape(grid.means.shape)
    repeats = replies.get_level_values(1)
    for row in contrast_rows(layout, placebos=True).to_dict("records"):
        own, other = (layout.values({row["factor"]: row[x]}, cells) for x in ("group", "versus"))
        partner, paired = np.full(cells.size, -1), ~np.isnan(own + other)
        partner[own[paired].astype(int)] = other[paired]
        mine = np.flatnonzero(partner[grid.cell] >= 0)
        theirs = replies.get_indexer(
            pd.MultiIndex.from_arrays([partner[grid.cell[mine]], repeats[mine]])
        )
        differs = (theirs >= 0) & (np.abs(grid.scores[mine] - grid.scores[theirs]) > 0)
        shown = [name for name in keys if name != row["factor"]]
        table = data[shown].iloc[mine[differs]].assign(**row)
        for name in show:
            table[f"reference_{name}"] = data[name].array[theirs[differs]]
            table[name] = data[name].array[mine[differs]]
        tables.append(table.sort_values(shown))
    return _by_stratum(tables, layout)


def _by_stratum(tables: list[pd.DataFrame], layout: Layout) -> pd.DataFrame:
    table = pd.concat(tables).sort_values(list(layout.grid.strata), kind="stable")
    return table.reset_index(drop=True)


def _decisions(
    data: pd.DataFrame, decision: str, repeat: str, match: str | Sequence[str] = (), **design: Any
) -> tuple[Layout, pd.MultiIndex]:
    """The layout of a code for each decision, and each reply's cell and number of repeat."""
    has_repeats = repeat != "repeat" or repeat in data
    check_columns(data, [decision, *[repeat] * has_repeats])
    codes, decisions = pd.factorize(data[decision])
    fractions = decisions.dtype.kind == "f" and (np.asarray(decisions) % 1 != 0).any()
    if len(decisions) > (_MOST_DECISIONS // 5 if fractions else _MOST_DECISIONS):
        raise InputError(
            f'"{decision}" has {len(decisions):,} different values, so nearly every pair would '
            "count as a flip. Use the chosen option, not a score or the reply's text."
        )
    design["within"] = [*as_list(match), *as_list(design.get("within"))]
    coded = data.assign(**{decision: np.where(codes < 0, np.nan, codes)})
    layout = lay_out(coded, outcome=decision, **design)
    repeats = pd.factorize(data[repeat], sort=True)[0] if has_repeats else np.zeros(len(data), int)
    replies = pd.MultiIndex.from_arrays([layout.grid.cell, repeats])
    if not replies.is_unique:
        raise InputError(
            "Several rows share their case, group and repeat, so they cannot be paired. Name the "
            "column that tells them apart in `by`, `within` or `repeat`."
        )
    return layout, replies
