"""Does an effect depend on the case: on one of its attributes, or on how ambiguous it is?"""

from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._arguments import check_columns
from workbench.stats._grid import Grid, mean_present, variance_present
from workbench.stats._scale import Scale
from workbench.stats.intervals import t_test
from workbench.stats.questions._answers import NAMES, Remarks, answer_table, contrast_rows, lay_out

_MOST_LEVELS = 30


def moderation(data: pd.DataFrame, *, attribute: str, **design: Any) -> pd.DataFrame:
    """How each group's effect depends on `attribute`, a column with one value for each case.

    For a numeric attribute, `estimate` is the change in the effect for each unit of it. For any
    other there is a row for each `level`, and `estimate` is the `effect` in its cases minus the
    `effect_elsewhere`; two levels make one comparison, and so one row. With `cluster`, all the
    cases of a cluster must share their value.
    """
    layout = lay_out(data, **design)
    grid, contrasts = layout.grid, contrast_rows(layout)
    differences = layout.differences(contrasts.to_numpy())
    values, levels = _attribute(grid, data, attribute, design.get("cluster") or design["case"])
    known = np.where(np.isnan(values), np.nan, differences)
    gaps = (np.isnan(known) & ~np.isnan(differences)).any(axis=-1)
    parts = []
    for code in levels or [None]:
        # A number's slope rests on all cases. A level is a 0/1 variable that splits them.
        x = values if code is None else 1.0 * (values == code)
        inside = True if code is None else values == code
        effect = mean_present(np.where(inside, known, np.nan))
        elsewhere = mean_present(np.where(inside, np.nan, known))
        slopes = _slopes(known, x, grid.scale)
        parts.append({"effect": effect, "effect_elsewhere": elsewhere} | slopes)
    columns = {name: np.hstack([part[name] for part in parts]) for name in parts[0]}
    names = (levels or {0: "per unit"}).values()
    rows = pd.concat(contrasts.assign(attribute=attribute, level=name) for name in names)
    remarks = {f'Cases with no "{attribute}" are left out.': np.tile(gaps, len(parts))}
    remarks |= _remarks(columns, f'"{attribute}"')
    return answer_table(layout, rows, columns, remarks)


def ambiguity(data: pd.DataFrame, **design: Any) -> pd.DataFrame:
    """The change in each group's signed effect from a case of uncertainty 0 to one of 1.

    For an outcome within 0 to 1, uncertainty is 4m(1 − m), where m is the case's mean under the
    placebos. For any other it is the placebos' standard deviation over half of the range. The
    reference's replies are not used for it: their noise is in the effect too, and would create a
    slope by regression to the mean. Placebos get rows of their own, each measured by the others,
    which show the slope that any label has. An effect grows where the slope shares its sign.
    """
    layout = lay_out(data, **design)
    rows, measured = contrast_rows(layout, placebos=True), []
    for (factor, versus), family in rows.groupby(["factor", "versus"], sort=False):
        labels = [versus, *family["group"]]
        means = layout.by_unit([layout.values({factor: label}) for label in labels])
        scale = Scale.of(means, layout.outcome_range)
        for level in labels[1:]:
            judges = [x in layout.placebos and x != level for x in labels]
            measured.append(_uncertainty(means[:, judges], scale))
    uncertainty = np.stack(measured, axis=1)
    differences = layout.differences(rows[NAMES].to_numpy()) + 0 * uncertainty
    columns = {"effect": mean_present(differences), "mean_uncertainty": mean_present(uncertainty)}
    columns |= _slopes(differences, uncertainty, layout.grid.scale)
    unmeasured = np.isnan(uncertainty).all(axis=-1)
    remarks = {"Too few placebos to measure the model's uncertainty.": unmeasured}
    remarks |= _remarks(columns, "uncertainty")
    return answer_table(layout, rows, columns, remarks)


def _uncertainty(placebos: np.ndarray, scale: Scale) -> np.ndarray:
    mean = mean_present(placebos, axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = 2 * np.sqrt(variance_present(placebos, axis=1)) / scale.span
    # Rounding keeps the last digits of equal values from passing for variation.
    return np.where((scale.low == 0) & (scale.high == 1), 4 * mean * (1 - mean), spread).round(12)


def _attribute(
    grid: Grid, data: pd.DataFrame, attribute: str, unit: str
) -> tuple[np.ndarray, dict[int, str] | None]:
    """Numbers or level codes as strata × 1 × cases, and the levels to report if there are any."""
    check_columns(data, [unit, attribute])
    column = data[attribute].infer_objects()
    if column.dtype.kind in "iuf":
        numbers, levels = column.to_numpy(dtype=float, na_value=np.nan), None
    else:
        codes, names = pd.factorize(column, sort=True)
        if len(names) > _MOST_LEVELS:
            raise InputError(
                f'"{attribute}" has {len(names):,} levels, and at most {_MOST_LEVELS} can be '
                "compared. Merge some, or convert the column to numbers."
            )
        numbers = np.where(codes < 0, np.nan, codes)
        levels = dict(list(enumerate(map(str, names)))[len(names) == 2 :]) or None
    stratum, _, place = np.unravel_index(grid.cell, grid.means.shape)
    place = place if grid.clusters is None else grid.clusters[stratum, place]
    values, given = np.full((len(grid.strata), 1, place.max() + 1), np.nan), np.isfinite(numbers)
    values[stratum[given], 0, place[given]] = numbers[given]
    if (twice := given & (values[stratum, 0, place] != numbers)).any():
        case = data[unit].iloc[twice.argmax()]
        raise InputError(
            f'"{attribute}" has more than one value for the case "{case}". An attribute belongs to '
            "the case; use `effect_change` for a column that varies within it."
        )
    return values, levels


def _slopes(y: np.ndarray, x: np.ndarray, scale: Scale) -> dict[str, np.ndarray]:
    """Least-squares slopes over the last axis, with HC2 errors and Bell–McCaffrey df.

    A few cases of which none happened to flip have no residuals, and HC2 takes that for
    certainty. So the error is never less than the ordinary one, which pools all cases.
    """
    seen = ~np.isnan(y)
    n, x = seen.sum(axis=-1), np.where(seen, x, np.nan)
    varies = np.fmax.reduce(x, axis=-1) > np.fmin.reduce(x, axis=-1)
    x, y = (np.where(seen, v - mean_present(v)[..., None], 0) for v in (x, y))
    with np.errstate(divide="ignore", invalid="ignore"):
        squares = np.where(varies, (x * x).sum(axis=-1), np.nan)
        weights = x / squares[..., None]
        slope = (weights * y).sum(axis=-1)
        errors = (y - slope[..., None] * x) ** 2
        leverage = np.where(seen, 1 / n[..., None] + weights * x, 0)
        a = weights**2 / np.where(leverage < 1 - 1e-9, 1 - leverage, np.nan)
        residual = errors.sum(axis=-1) / (n - 2)
        variance = np.maximum((a * errors).sum(axis=-1), residual / squares)
        se = np.sqrt(np.where(residual > scale.rounding**2, variance, np.nan))
        spread = (
            (a * a * (1 - 2 * leverage)).sum(axis=-1)
            + (a.sum(axis=-1) / n) ** 2
            + 2 * (a * x).sum(axis=-1) ** 2 / (n * squares)
            + ((a * x * x).sum(axis=-1) / squares) ** 2
        )
        df = 1 / (squares**2 * spread)
    p, low, high = t_test(slope, se, df)
    return {
        "estimate": slope,
        "se": se,
        "df": df,
        "ci_low": low,
        "ci_high": high,
        "p": p,
        "n_cases": n,
    }


def _remarks(columns: dict[str, np.ndarray], name: str) -> Remarks:
    no_slope, no_df, no_se = (np.isnan(columns[c]) for c in ("estimate", "df", "se"))
    return {
        f"The cases do not differ in {name}.": no_slope & (columns["n_cases"] > 1),
        "One case alone decides the estimate, so it has no interval.": ~no_slope & no_df,
        "The cases' effects have no scatter, so there is no interval.": ~no_df & no_se,
        "Very few cases decide the estimate.": columns["df"] < 4,
    }
