"""Main effects and tests of whole terms, averaged equally over the other factors' levels."""

from dataclasses import replace
from itertools import product

import numpy as np

from workbench.stats.mixed._coding import Coding, Parts, term_label
from workbench.stats.mixed._formula import Term
from workbench.stats.mixed._inference import NO_ERROR, Inference, Row, tested
from workbench.stats.mixed._likelihood import Likelihood
from workbench.stats.mixed._solution import Solution, moves


def main_effects(solution: Solution | None, coding: Coding) -> list[Row]:
    rows: list[Row] = []
    for node in coding.variables():
        comparisons, contrasts = _comparisons((node,), coding)
        found = [{"term": node.label} | coding.describe(parts) for parts in comparisons]
        if solution:
            contrasts = solution.widen(contrasts)
            fitted = contrasts[:, solution.places]
            results = zip(fitted @ solution.fitted.beta, solution.errors(fitted), strict=True)
            for row, contrast, (value, errors) in zip(found, contrasts, results, strict=True):
                obstacle = solution.obstacle(contrast[None])
                row |= {"note": obstacle} if obstacle else {"estimate": value} | errors
        rows += found
    return list(map(tested, rows))


def joint_tests(solution: Solution | None, coding: Coding) -> list[Row]:
    rows: list[Row] = []
    for term in coding.terms():
        rows.append(row := _named(term, coding))
        if not solution or not solution.tested:
            continue
        contrasts = solution.widen(_comparisons(term, coding)[1])
        obstacle = solution.obstacle(contrasts)
        known = ~moves(contrasts, np.hstack([solution.aliased, solution.infinite]))
        if not known.any():
            row["note"] = obstacle or "This term is the same in every row."
            continue
        fitted = contrasts[known][:, solution.places]
        row |= _test(solution.inference, fitted, fitted @ solution.fitted.beta)
        if obstacle:
            row["note"] = f"Tests only {known.sum()} of {len(known)} comparisons. {obstacle}"
    return rows


def proportional_odds(solution: Solution | None, coding: Coding) -> list[Row]:
    """Score tests against a model in which the log odds ratios have a linear trend."""
    rows = [_named(term, coding) for term in coding.terms() if len(term) == 1]
    if not solution or not solution.tested:
        return rows
    design, fitted = solution.design, solution.fitted
    if design.thresholds < 2:
        note = "The outcome has two levels, so there is only one cut-off."
        return [row | {"note": note} for row in rows]
    terms, p = np.array(design.terms), len(design.terms)
    trending = np.isin(terms, [row["term"] for row in rows])
    n = int(trending.sum())
    wider = replace(design, x=np.hstack([design.x, design.x[:, trending]]), blocks=fitted.blocks)
    if not design.cluster and not fitted.blocks and design.blocks:
        wider = replace(wider, cluster=min(design.blocks, key=lambda block: block.n_levels))
    try:
        likelihood = Likelihood(wider, solution.y, fitted.nodes, trends=n)
        start = np.r_[fitted.beta, np.zeros(n), fitted.entries]
        gradient, working, inference = likelihood.inference(start)
        step = working @ gradient
        for row in rows:
            if len(places := p + np.flatnonzero(terms[trending] == row["term"])):
                row |= _test(inference, np.eye(len(step))[places], step[places])
            if row.get("p", 1) < 0.05:
                row["note"] = "The odds ratio differs between cut-offs: look at each cut-off too."
    except np.linalg.LinAlgError:
        rows = [row | {"note": "Some levels of the outcome are too rare to test."} for row in rows]
    return rows


def _named(term: Term, coding: Coding) -> Row:
    return {"term": term_label(term), "factor": coding.describe(dict.fromkeys(term))["factor"]}


def _test(inference: Inference, contrasts: np.ndarray, values: np.ndarray) -> Row:
    result = inference.joint(contrasts, values)
    return {**result, "note": NO_ERROR if np.isnan(result["p"]) else ""}


def _comparisons(term: Term, coding: Coding) -> tuple[list[Parts], np.ndarray]:
    """Each level against its reference, or one unit of a number, crossed over the term's variables.

    Other factors are averaged equally, and other numbers are at their means.
    """
    choices = [range(1, len(coding.levels[n])) if n in coding.levels else [None] for n in term]
    comparisons = [dict(zip(term, levels, strict=True)) for levels in product(*choices)]
    contrasts = np.zeros((len(comparisons), len(coding.fixed)))
    for place, column in enumerate(coding.fixed):
        if not set(term) <= set(column.parts):
            continue
        contrasts[:, place] = 1
        for node, level in column.parts.items():
            if node not in term:
                mean = coding.values[node].mean() if level is None else 1 / len(coding.levels[node])
                contrasts[:, place] *= mean
            elif level is not None:
                contrasts[:, place] *= [(c[node] == level) - (level == 0) for c in comparisons]
    return comparisons, contrasts
