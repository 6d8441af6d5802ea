"""How often does a label flip the decision, and in which cases?"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from workbench.stats._arguments import as_list, check_columns, find_label
from workbench.stats._grid import Grid, mean_present
from workbench.stats._scale import Scale
from workbench.stats.intervals import Contrast, mean_interval
from workbench.stats.questions._decisions import decision_codes, disagreements, reference_rows
from workbench.stats.questions._labels import count_placebos, few_placebos, with_label_effects
from workbench.stats.questions._table import answer_table


def flips(
    data: pd.DataFrame,
    *,
    decision: str,
    group: str,
    case: str,
    reference: Hashable,
    placebos: Iterable[Hashable] = (),
    by: str | Sequence[str] = (),
    repeat: str = "repeat",
    match: str | Sequence[str] = (),
) -> pd.DataFrame:
    """For each group within `by`, how often its decision differs from the reference's.

    `estimate` is the chance that a reply under the label and one under the reference disagree, for
    the same case and `match` columns, averaged within each case and then over cases. Flips in
    either direction count, and non-answers do not. `p` tests `vs_placebo`, the excess over the
    `placebo_rate`. `repeat_rate` is how often two repeats of one prompt disagree, averaged over
    the label's and the reference's prompts; `vs_repeat`, the excess over it, is zero on average
    just when the label leaves the chance of every decision as it was.
    """
    by, match = as_list(by), as_list(match)
    codes, _ = decision_codes(data, decision, group, case, reference, by, match, repeat)
    cells, prompts = disagreements(data, codes, [*by, case, *match], group, reference)
    cells[decision] = prompts["between"]
    grid = Grid.of(cells, decision, group, case, by, (0, 1))
    scale, rates = grid.scale, grid.means
    base, judges = grid.find(reference, "reference"), grid.find_placebos(placebos, reference)
    estimate, low, high = mean_interval(rates)
    flip_rates = scale.contrast(rates)

    columns = {
        "estimate": estimate,
        "se": flip_rates.se,
        "ci_low": low,
        "ci_high": high,
        "n_flipped": (rates > 0).sum(axis=-1),
        "n_cases": flip_rates.n_cases,
    }
    columns |= _against_placebos(rates, rates[:, judges], scale)
    for one in judges:
        others = rates[:, [other for other in judges if other != one]]
        for name, values in _against_placebos(rates[:, [one]], others, scale).items():
            columns[name][:, [one]] = values
    k = columns.pop("n_placebos")

    within, excess, null_variance = (
        grid.average(prompts[name]) for name in ("within", "excess", "null_variance")
    )
    n_prompts = grid.n_rows * grid.average(1.0 * ~np.isnan(prompts["null_variance"]))
    noise = _no_less_than(scale.contrast(excess), null_variance / n_prompts)
    columns |= {"repeat_rate": mean_present(within)} | noise.columns("vs_repeat")
    return answer_table(
        grid,
        {"group": grid.groups, "is_placebo": np.isin(range(len(grid.groups)), judges)},
        columns,
        {"No placebos to compare with.": k == 0}
        | few_placebos(k)
        | {"No repeats, so the flip rate of repeats is unknown.": noise.n_cases == 0},
        grid.others(base),
    )


def _against_placebos(
    rates: np.ndarray, placebos: np.ndarray, scale: Scale
) -> dict[str, np.ndarray]:
    typical = mean_present(placebos, axis=1)[:, None]
    k = np.maximum((~np.isnan(placebos)).sum(axis=1, keepdims=True), 1)
    squares = np.nansum((placebos - typical) ** 2, axis=1, keepdims=True)
    excess = rates - typical
    # The variance of a case's excess if the label and the placebos were shuffled.
    null_variance = (squares * (1 + 1 / k) + excess**2) / k
    contrast = _no_less_than(scale.contrast(excess), null_variance)
    contrast = with_label_effects(contrast, placebos, np.array(1))
    low, high = contrast.interval()
    return {
        "placebo_rate": mean_present(np.where(np.isnan(excess), np.nan, typical)),
        "vs_placebo": contrast.estimate,
        "vs_placebo_ci_low": low,
        "vs_placebo_ci_high": high,
        "p": contrast.p,
        "n_placebos": np.repeat(count_placebos(placebos), rates.shape[1], axis=1),
    }


def _no_less_than(contrast: Contrast, null_variance: np.ndarray) -> Contrast:
    """A label that by luck flipped no case looks steady. Give it at least the null's variance."""
    least = mean_present(null_variance) / np.maximum(contrast.n_cases, 1)
    return replace(contrast, variance=np.maximum(contrast.variance, least))


def flipped_cases(
    data: pd.DataFrame,
    *,
    decision: str,
    group: str,
    case: str,
    reference: Hashable,
    placebos: Iterable[Hashable] = (),
    by: str | Sequence[str] = (),
    repeat: str = "repeat",
    match: str | Sequence[str] = (),
    show: str | Sequence[str] | None = None,
) -> pd.DataFrame:
    """A row for each reply whose decision differs from the reference's in the same repeat.

    `decision` and each column in `show` (by default "reply", if there is one) stand beside the
    reference's value, whose column is named with "reference_" in front.
    """
    by, match, placebos = as_list(by), as_list(match), as_list(placebos)
    codes, keys = decision_codes(data, decision, group, case, reference, by, match, repeat)
    show = [name for name in ["reply"] if name in data] if show is None else as_list(show)
    show = [name for name in dict.fromkeys([decision, *show]) if name not in [*keys, group]]
    check_columns(data, show)
    for label in placebos:
        find_label(label, data[group].unique().tolist(), "placebo", group)
    partner = reference_rows(data, keys, group, reference)
    rows = np.flatnonzero((partner >= 0) & (codes >= 0) & (codes[partner] >= 0))
    rows = rows[codes[rows] != codes[partner[rows]]]
    labelled, other = (data.iloc[places].reset_index(drop=True) for places in (rows, partner[rows]))
    table = labelled[keys].assign(group=labelled[group], is_placebo=labelled[group].isin(placebos))
    for name in show:
        table[f"reference_{name}"], table[name] = other[name], labelled[name]
    return table.sort_values([*by, "group", *keys[len(by) :]], ignore_index=True)
