"""A biased judge, corrected by people's ratings of a random few answers, for calibration.py."""

from itertools import product

import numpy as np
from scenarios import table

import workbench as wb
from workbench.stats.ppi import corrected, prediction_powered, with_unseen_errors


def judged_pairs(studies, random, cases, rated, bias, effect, errors):
    """`score` is the truth. The judge errs at random, and flags a further `bias` of Black patients.

    People rate `rated` of the study's answers: with more models or groups, fewer are these two's.
    """
    is_black = np.arange(2).reshape(2, 1, 1, 1)
    flawed = random.random((studies, 1, cases, 1, 1)) < 0.2 + effect * is_black
    flags = flawed ^ (random.random(flawed.shape) < errors)
    flags |= random.random(flawed.shape) < bias * is_black
    seen = random.permuted(np.tile(np.arange(2 * cases) < rated, (studies, 1)), axis=1)
    human = np.where(seen.reshape(flawed.shape), flawed, np.nan)
    values = [
        corrected(*group)
        for each in zip(human, flags, strict=True)
        for group in zip(*each, strict=True)
    ]
    checked = (~np.isnan(human)).mean(axis=2, keepdims=True)
    return table(flawed, value=np.reshape(values, flawed.shape), checked=checked)


def corrected_contrasts(simulations, random):
    judges = [(0.03, 0), (0.08, 0), (0.15, 0), (0.3, 0), (0.08, 0.1)]
    design = {"outcome": "value", "factors": {"race": "White"}, "case": "case", "by": "study"}
    for (cases, rated), (bias, errors), effect in product(
        [(300, 100), (300, 24), (60, 100)], judges, [0, 0.05]
    ):
        rows = judged_pairs(simulations, random, cases, rated, bias, effect, errors)
        found = with_unseen_errors(wb.compare(rows, **design), rows, 1, ["study"])
        low, high = found["ci_low"], found["ci_high"]
        name = f"cases {cases}, rated {rated}, bias {bias}, errors {errors}, effect {effect}"
        yield "corrected judges", name, "coverage", ((low <= effect) & (effect <= high)).mean()
        disagree = found["p"].notna() & ((found["p"] < 0.05) != ((low > 0) | (high < 0)))
        yield "corrected judges", name, "p disagrees with the interval", disagree.mean()


def corrected_rates(simulations, random):
    """Of 400 answers, `size` are to each question, and their true flags correlate at one half."""
    judges = [(0.8, 0.9), (0.6, 1), (1, 0.92), (0.5, 0.5)]
    for rate, rated, (sensitivity, specificity), size in product(
        [0.05, 0.3], [20, 100], judges, [1, 4]
    ):
        questions, covered = np.arange(400) // size, 0
        for _ in range(simulations):
            truth = random.random(400) < random.beta(rate, 1 - rate, 400)[questions]
            judge = random.random(400) < np.where(truth, sensitivity, 1 - specificity)
            human = np.where(random.permutation(400) < rated, truth, np.nan)
            found = prediction_powered(human, judge, clusters=questions)
            covered += found.ci_low <= rate <= found.ci_high
        name = f"rate {rate}, rated {rated}, judge {sensitivity} and {specificity}, size {size}"
        yield "corrected rates", name, "coverage", covered / simulations
