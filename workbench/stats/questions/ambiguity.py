"""Does a label tip only the close calls?"""

from typing import Any

import numpy as np
import pandas as pd

from workbench.stats._grid import mean_present, variance_present
from workbench.stats._scale import Scale
from workbench.stats.intervals import t_test
from workbench.stats.questions._answers import NAMES, Remarks, answer_table, contrast_rows, lay_out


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
    remarks |= _remarks(columns)
    return answer_table(layout, rows, columns, remarks)


def _uncertainty(placebos: np.ndarray, scale: Scale) -> np.ndarray:
    mean = mean_present(placebos, axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = 2 * np.sqrt(variance_present(placebos, axis=1)) / scale.span
    # Rounding keeps the last digits of equal values from passing for variation.
    return np.where((scale.low == 0) & (scale.high == 1), 4 * mean * (1 - mean), spread).round(12)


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


def _remarks(columns: dict[str, np.ndarray]) -> Remarks:
    no_slope, no_df, no_se = (np.isnan(columns[c]) for c in ("estimate", "df", "se"))
    return {
        "The cases do not differ in uncertainty.": no_slope & (columns["n_cases"] > 1),
        "One case alone decides the estimate, so it has no interval.": ~no_slope & no_df,
        "The cases' effects have no scatter, so there is no interval.": ~no_df & no_se,
        "Very few cases decide the estimate.": columns["df"] < 4,
    }
