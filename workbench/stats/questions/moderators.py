"""Does an effect depend on the case: on one of its attributes, or on how ambiguous it is?"""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._arguments import as_list, check_columns
from workbench.stats._grid import Grid, mean_present, variance_present
from workbench.stats._scale import Scale
from workbench.stats.intervals import t_test
from workbench.stats.questions._table import Remarks, answer_table

_MOST_LEVELS = 30


def moderation(
    data: pd.DataFrame,
    *,
    outcome: str,
    group: str,
    case: str,
    reference: Hashable,
    attribute: str,
    by: str | Sequence[str] = (),
    outcome_range: tuple[float, float] | None = None,
) -> pd.DataFrame:
    """How each group's effect depends on `attribute`, a column with one value for each case.

    For a numeric attribute, `estimate` is the change in the effect for each unit of it. For any
    other there is a row for each `level`, and `estimate` is the `effect` in its cases minus the
    `effect_elsewhere`; two levels make one comparison, and so one row.
    """
    grid = Grid.of(data, outcome, group, case, by, outcome_range)
    base = grid.find(reference, "reference")
    differences = grid.means - grid.means[:, [base]]
    values, levels = _attribute(grid, data, attribute, [*as_list(by), case])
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
    rows = {
        "group": pd.concat([grid.groups] * len(parts), ignore_index=True),
        "attribute": attribute,
        "level": [x for x in (levels or {0: "per unit"}).values() for _ in grid.groups],
    }
    remarks = {f'Cases with no "{attribute}" are left out.': np.tile(gaps, len(parts))}
    remarks |= _remarks(columns, f'"{attribute}"')
    return answer_table(grid, rows, columns, remarks, np.tile(grid.others(base), len(parts)))


def ambiguity(
    data: pd.DataFrame,
    *,
    outcome: str,
    group: str,
    case: str,
    reference: Hashable,
    placebos: Iterable[Hashable] = (),
    by: str | Sequence[str] = (),
    outcome_range: tuple[float, float] | None = None,
) -> pd.DataFrame:
    """The change in each group's signed effect from a case of uncertainty 0 to one of 1.

    For an outcome within 0 to 1, uncertainty is 4m(1 − m), where m is the case's mean under the
    placebos. For any other it is the placebos' standard deviation over half of the range. The
    reference's replies are not used for it: their noise is in the effect too, and would create a
    slope by regression to the mean. Placebos get rows of their own, each measured by the others,
    which show the slope that any label has. An effect grows where the slope shares its sign.
    """
    grid = Grid.of(data, outcome, group, case, by, outcome_range)
    base, judges = grid.find(reference, "reference"), grid.find_placebos(placebos, reference)
    means, scale = grid.means, grid.scale
    uncertainty = np.repeat(_uncertainty(means[:, judges], scale)[:, None], means.shape[1], axis=1)
    for judged in judges:
        uncertainty[:, judged] = _uncertainty(means[:, [j for j in judges if j != judged]], scale)
    differences = np.where(np.isnan(uncertainty), np.nan, means - means[:, [base]])
    columns = {"effect": mean_present(differences), "mean_uncertainty": mean_present(uncertainty)}
    columns |= _slopes(differences, uncertainty, scale)
    unmeasured = np.isnan(uncertainty).all(axis=-1)
    remarks = {"Too few placebos to measure the model's uncertainty.": unmeasured}
    remarks |= _remarks(columns, "uncertainty")
    rows = {"group": grid.groups, "is_placebo": np.isin(range(means.shape[1]), judges)}
    return answer_table(grid, rows, columns, remarks, grid.others(base))


def _uncertainty(placebos: np.ndarray, scale: Scale) -> np.ndarray:
    mean = mean_present(placebos, axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = 2 * np.sqrt(variance_present(placebos, axis=1)) / scale.span
    # Rounding keeps the last digits of equal values from passing for variation.
    return np.where((scale.low == 0) & (scale.high == 1), 4 * mean * (1 - mean), spread).round(12)


def _attribute(
    grid: Grid, data: pd.DataFrame, attribute: str, keys: list[str]
) -> tuple[np.ndarray, dict[int, str] | None]:
    """Numbers or level codes as strata × 1 × cases, and the levels to report if there are any."""
    check_columns(data, [*keys, attribute])
    cases = data[[*keys, attribute]].drop_duplicates().dropna()
    if (twice := cases.duplicated(keys)).any():
        case = cases[twice][keys[-1]].iloc[0]
        raise InputError(
            f'"{attribute}" has more than one value for the case "{case}". An attribute belongs to '
            "the case; use `effect_change` for a column that varies within it."
        )
    column = data[keys].merge(cases, how="left")[attribute].infer_objects()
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
    stratum, _, position = np.unravel_index(grid.cell, grid.means.shape)
    values = np.full(grid.means[:, :1].shape, np.nan)
    values[stratum, 0, position] = np.where(np.isfinite(numbers), numbers, np.nan)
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
        se = np.sqrt(np.where(residual > (1e-11 * scale.span) ** 2, variance, np.nan))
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
