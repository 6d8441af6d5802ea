"""Average marginal effects, integrated over the random effects, with delta-method errors."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from workbench.stats.cells import joint_codes
from workbench.stats.mixed._coding import Coding, matrix
from workbench.stats.mixed._engines import population_averaged
from workbench.stats.mixed._inference import Row, tested
from workbench.stats.mixed._random import free_entries, lower_factor
from workbench.stats.mixed._solution import NOT_IN_DESIGN, SEPARATION, Solution, moves
from workbench.stats.mixed._syntax import Node

Values = dict[Node, np.ndarray]
_AVERAGED = (
    "From the same terms without random effects, with clustered errors: cases differ too much for "
    "a mean over normal random effects."
)


def marginal_effects(
    solution: Solution | None,
    coding: Coding,
    weights: np.ndarray,
    scores: dict[str, float],
    categories: bool = False,
) -> list[Row]:
    """`scores` holds the value of each level of a cumulative outcome."""
    source = ""
    if solution and solution.fitted.widely_spread:
        averaged = population_averaged(solution.design, solution.y)
        if averaged.converged:
            solution, source = replace(solution, fitted=averaged), _AVERAGED
    # Each measure is a weighted sum of the chances of passing the thresholds.
    measures = np.diff(list(scores.values()))[None] if scores else np.ones((1, 1))
    if categories:
        measures = np.diff(np.eye(len(scores)))
    labels = [{"category": name} for name in scores] if categories else [{}]
    rows: list[Row] = []
    estimated, gradients = [], []
    for node in coding.variables():
        observed = coding.values[node]
        stepped = node in coding.levels or np.isin(observed, [0, 1]).all()
        others = [values for other, values in coding.values.items() if other != node or not stepped]
        pattern = joint_codes(np.zeros(len(weights)), *others)
        first = np.unique(pattern, return_index=True)[1]
        values = {other: column[first] for other, column in coding.values.items()}
        counts = np.bincount(pattern, weights)
        shared = {c for other in coding.values if other != node for c in other.columns()}
        for level in range(1, len(coding.levels[node])) if node in coding.levels else [None]:
            row = {"term": node.label} | coding.describe({node: level})
            step = 1 if stepped else 2e-4 * (observed.std() or 1)
            low = np.zeros(len(first)) if stepped else values[node] - step / 2
            change, note = None, ""
            if shared.intersection(node.columns()):
                note = "Another term is made from the same column, so this one cannot change alone."
            elif solution:
                pair = (values | {node: low + (level or step)}, values | {node: low})
                change, note = _mean_change(solution, coding, *pair, counts)
            found = [row | label | {"note": note} for label in labels]
            if change is not None:
                for part, measured in zip(found, measures @ change / step, strict=True):
                    part["estimate"] = measured[0]
                    gradients.append(measured[1:])
                estimated += found
            rows += found
    if solution:
        for row, errors in zip(estimated, solution.errors(np.array(gradients)), strict=True):
            notes = filter(None, [row["note"], errors.get("note"), source])
            row |= errors | {"note": " ".join(notes)}
    return list(map(tested, rows))


def _mean_change(
    solution: Solution, coding: Coding, high: Values, low: Values, counts: np.ndarray
) -> tuple[np.ndarray | None, str]:
    """For each threshold, the mean change followed by its gradient; and a note."""
    x_high, x_low = (matrix(coding.fixed, values, len(counts)) for values in (high, low))
    x_high_0, x_low_0 = solution.widen(x_high, 0), solution.widen(x_low, 0)
    possible = ~moves(x_high_0, solution.aliased) & ~moves(x_low_0, solution.aliased)
    if not possible.any():
        return None, NOT_IN_DESIGN
    if moves((x_high_0 - x_low_0)[possible], solution.infinite).any():
        return None, SEPARATION
    # A row that separation holds at one answer under both values does not change.
    shares = counts * (possible & ~moves(x_low_0, solution.infinite)) / counts[possible].sum()
    change = [
        shares @ _means(solution, coding, high, solution.widen(x_high, cut))
        - shares @ _means(solution, coding, low, solution.widen(x_low, cut))
        for cut in range(max(solution.design.thresholds, 1))
    ]
    share = counts[possible].sum() / counts.sum()
    note = f"Averaged over the {share:.0%} of rows for which the design has both values."
    return np.array(change), "" if possible.all() else note


def _means(solution: Solution, coding: Coding, values: Values, x: np.ndarray) -> np.ndarray:
    """Each row's mean over the random effects, followed by its gradient in the parameters."""
    fitted, x = solution.fitted, x[:, solution.places]
    eta = x @ fitted.beta
    if solution.y.ndim == 1:
        return np.c_[eta, x]
    columns = {column.name: column for column in coding.fixed} | coding.random
    z = matrix([columns[name] for block in fitted.blocks for name in block.names], values, len(x))
    free = free_entries(fitted.blocks)
    loadings = z @ lower_factor(free, fitted.entries)
    sd = np.linalg.norm(loadings, axis=1)
    # An even grid, unlike Gauss-Hermite nodes, stays exact when a large SD makes the curve a step.
    grid = np.linspace(-7, 7, 2 * int(7 * max(sd.max(), 1.2)) + 3)
    density = np.exp(-(grid**2) / 2) / np.exp(-(grid**2) / 2).sum()
    chance = expit(eta[:, None] + sd[:, None] * grid)
    slope = chance * (1 - chance)
    left, right = np.nonzero(free)
    by_factor = ((slope * (1 - 2 * chance)) @ density)[:, None] * z[:, left] * loadings[:, right]
    return np.c_[chance @ density, x * (slope @ density)[:, None], by_factor]
