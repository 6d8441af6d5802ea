"""Fit one outcome, withholding each number that the data does not support and saying why."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from workbench.stats.mixed._checks import (
    dependent_columns,
    repeated_cells,
    separated_rows,
    usable_blocks,
)
from workbench.stats.mixed._design import Design
from workbench.stats.mixed._engines import estimate
from workbench.stats.mixed._estimates import Estimates
from workbench.stats.mixed._inference import NO_ERROR, Row, tested
from workbench.stats.mixed._solution import SEPARATION, Solution

ODDS_RATIOS = ["odds_ratio", "odds_ratio_low", "odds_ratio_high"]
_FEWEST_CASES = 3
_LOGISTIC_VARIANCE = np.pi**2 / 3


@dataclass(frozen=True)
class Model:
    """`coefficients` hold the notes on single terms, and `notes` those on the whole fit."""

    coefficients: list[Row]
    variances: list[Row]
    diagnostics: dict[str, Any]
    notes: list[str]
    solution: Solution | None = None
    warnings: dict[str, str] = field(default_factory=dict)

    def variance_shares(self) -> dict[str, float]:
        """Each grouping's share of the variance that the fixed terms leave."""
        if not (solution := self.solution):
            return {}
        variances = solution.fitted.grouping_variances()
        residual = _LOGISTIC_VARIANCE if solution.y.ndim == 2 else solution.fitted.residual_variance
        return {name: v / (sum(variances.values()) + residual) for name, v in variances.items()}


def fit_outcome(design: Design, y: np.ndarray, *, reml: bool, quadrature: int | None) -> Model:
    """`y` holds numbers, or two columns that count successes and failures."""
    binomial = y.ndim == 2
    table: list[Row] = [{"term": name} for name in design.names]
    remarks: list[list[str]] = [[] for _ in design.names]
    if (y.sum(axis=0) == 0).any() if binomial else np.ptp(y) <= 1e-12 * np.abs(y).max():
        notes = ["The outcome is constant (the same in every row), so nothing can be estimated."]
        return _finish(table, remarks, None, design, y, notes)

    tied, aliased = dependent_columns(design.x)
    _remark_on_collinear(design, tied, aliased, remarks)
    kept = ~np.isin(np.arange(len(remarks)), tied)
    places, design = np.flatnonzero(kept), design.columns(kept)
    notes, infinite = [], np.zeros((len(remarks), 0))
    if binomial and len(places) and (separated := separated_rows(design.x, *y.T)).any():
        directions, tied = np.eye(len(places)), []
        if not separated.all():
            tied, directions = dependent_columns(design.x[~separated])
        infinite = np.zeros((len(remarks), directions.shape[1]))
        infinite[places] = directions
        # Thresholds that move apart without limit leave no model to fit.
        if separated.all() or (np.abs(np.diff(directions[: design.thresholds].T)) > 1e-6).any():
            notes.append("The fixed terms predict the outcome, or one step in it, perfectly.")
            infinite, places = np.eye(len(remarks))[:, places], places[:0]
        else:
            kept = ~np.isin(np.arange(len(places)), tied)
            design, y, places = design.rows(~separated).columns(kept), y[~separated], places[kept]
            notes.append(
                f"Fitted without {separated.sum():,} rows whose outcome is perfectly predicted."
            )
    unbounded = np.flatnonzero(infinite.any(axis=1))
    for place in unbounded:
        remarks[place].append(SEPARATION)
    if not len(places):
        return _finish(table, remarks, None, design, y, notes)

    units = [design.cluster] if design.cluster else design.blocks
    cases = max((block.n_levels for block in units), default=_FEWEST_CASES)
    usable, found = usable_blocks(design, "binomial" if binomial else "gaussian")
    notes += found
    exact = not binomial and _fits_exactly(design.x, y)
    if exact:
        usable = replace(design, blocks=[], cluster=None)
        notes.append(
            "Too few rows: there are no more than terms, so there are no errors or tests."
            if len(y) <= len(places)
            else "The fixed terms give the outcome exactly, so there are no errors or tests."
        )
    fitted = estimate(usable, y, reml=reml, quadrature=quadrature)
    notes += fitted.notes
    is_tested = not exact and cases >= _FEWEST_CASES
    se = df = np.full(len(places), np.nan)
    if is_tested:
        se, df = fitted.inference.errors(np.eye(len(places)))
    if cases < _FEWEST_CASES:
        what = "there are not {} clusters" if design.cluster else "no grouping has {} levels"
        notes.append(f"Too few cases: {what.format(_FEWEST_CASES)}, so nothing is tested.")
    if not fitted.converged and not usable.blocks:
        notes.append("The fit did not converge, so it gives no estimates.")
        fitted.beta = np.full(len(places), np.nan)
    warnings: dict[str, str] = {}
    if is_tested and (usable.cluster or (usable.blocks and not fitted.converged)):
        for place in places[np.isnan(se) & ~np.isnan(fitted.beta)]:
            remarks[place].append(NO_ERROR)
    elif is_tested:
        warnings = repeated_cells(usable.rows(usable.once(y)))
        for place, term in zip(places, usable.terms, strict=True):
            if term in warnings and place not in unbounded:
                remarks[place].append(warnings[term])
    for place, *values in zip(places, fitted.beta, se, df, strict=True):
        if place not in unbounded:
            table[place] |= dict(zip(("estimate", "se", "df"), values, strict=True))
    solution = None
    if not np.isnan(fitted.beta).all():
        solution = Solution(usable, y, fitted, places, aliased, infinite, is_tested)
    if fitted.singular:
        notes.append(_singular_note(fitted))
    model = _finish(table, remarks, fitted, design, y, notes)
    return replace(model, solution=solution, warnings=warnings)


def _remark_on_collinear(
    design: Design, tied: list[int], aliased: np.ndarray, remarks: list[list[str]]
) -> None:
    for place, direction in zip(tied, aliased.T, strict=True):
        others = np.flatnonzero(direction[:place]).tolist()
        names = ", ".join(f'"{design.names[i]}"' for i in others)
        if not others:
            remarks[place].append("Left out: no row has this term.")
        elif np.ptp(design.x[:, place]) == 0:
            remarks[place].append("Left out: this term is the same in every row.")
        else:
            remarks[place].append(f"Left out: collinear with {names}.")
            for other in others:
                remarks[other].append(f'Includes any effect of collinear "{design.names[place]}".')


def _fits_exactly(x: np.ndarray, y: np.ndarray) -> bool:
    x = x / np.abs(x).max(axis=0)
    return bool(np.abs(y - x @ np.linalg.lstsq(x, y)[0]).max() <= 1e-11 * np.abs(y).max())


def _singular_note(fitted: Estimates) -> str:
    unit = 1 if np.isnan(fitted.residual_variance) else fitted.residual_variance
    vanished = [
        f"{name} | {block.grouping}"
        for block, covariance in zip(fitted.blocks, fitted.covariances, strict=True)
        for name, variance in zip(block.names, np.diag(covariance), strict=True)
        if variance < 1e-8 * unit
    ]
    what = (
        f"the variance of {', '.join(vanished)} is estimated as zero"
        if vanished
        else "some random effects are estimated to be perfectly correlated"
    )
    return f"Singular fit: {what}. The estimates stand, and are those of that simpler model."


def _finish(
    table: list[Row],
    remarks: list[list[str]],
    fitted: Estimates | None,
    design: Design,
    y: np.ndarray,
    notes: list[str],
) -> Model:
    table = [
        tested(row) | {"note": " ".join(said)} for row, said in zip(table, remarks, strict=True)
    ]
    for row in table[design.thresholds :] if y.ndim == 2 else ():
        row |= dict(zip(ODDS_RATIOS, exponentials(row).values(), strict=True))
    groupings = [*design.blocks, *filter(None, [design.cluster])]
    diagnostics = {
        "method": fitted.method if fitted else "not fitted",
        "n_rows": int(design.once(y).sum()),
        "cluster": design.cluster.grouping if design.cluster else None,
        "n_levels": {block.grouping: block.n_levels for block in groupings},
        "converged": bool(fitted and fitted.converged),
        "singular": bool(fitted and fitted.singular),
        "log_likelihood": float(fitted.log_likelihood) if fitted else np.nan,
    }
    return Model(table, _variances(fitted) if fitted else [], diagnostics, notes)


def exponentials(row: Row) -> Row:
    with np.errstate(over="ignore"):
        return {name: np.exp(row[name]) for name in ("estimate", "ci_low", "ci_high")}


def _variances(fitted: Estimates) -> list[Row]:
    def row(group: str, term: str, variance: float, other: str = "", **more: float) -> Row:
        return {"group": group, "term": term, "with_term": other, "variance": variance, **more}

    rows = []
    for block, covariance in zip(fitted.blocks, fitted.covariances, strict=True):
        grouping, names, sd = block.grouping, block.names, np.sqrt(np.diag(covariance))
        rows += [row(grouping, name, s**2, sd=s) for name, s in zip(names, sd, strict=True)]
        for i, j in zip(*np.triu_indices(len(names), 1), strict=True):
            r = covariance[i, j] / (sd[i] * sd[j]) if sd[i] * sd[j] > 0 else np.nan
            rows.append(row(grouping, names[i], covariance[i, j], names[j], correlation=r))
    if np.isfinite(residual := fitted.residual_variance):
        rows.append(row("Residual", "", residual, sd=np.sqrt(residual)))
    return rows
