"""What only this study asks of its seats: impact ratios, odds, and further weighted contrasts."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from workbench.experiment.analysis import Analysis
from workbench.experiment.outcomes.base import PROBABILITIES
from workbench.stats.choice_model import choice_regression
from workbench.stats.intervals import Contrast
from workbench.stats.seats import Rates, Weights, minus, sides
from workbench.stats.verdicts import false_discovery_rates
from workbench.studies.residency.groups import RACES

FOUR_FIFTHS = 0.8
_NAMES = ["arm", "axis", "group", "reference"]
_NUMBERS = ["estimate", "se", "df", "ci_low", "ci_high", "p", "n_cases"]


def selection_rates(analysis: Analysis) -> pd.DataFrame:
    """How often each group is chosen, and its impact ratio: that rate over the highest group's.

    The highest group is picked after the fact, so the ratio's interval allows for that choice
    (Bonferroni). `four_fifths` is "below" or "met" only where the whole interval says so.
    `probability` is the group's mean probability, for a model that gave any. `analysis` is the
    study's `wb.Analysis`.
    """
    rows, alpha = [], analysis.comparison["alpha"]
    for model, outcome, seats in _models(analysis):
        rates = Rates(seats, "chosen")
        for arm, own in seats.groupby("arm", sort=False):
            groups = dict(list(own.groupby("group", sort=False)))
            net = {g: _described(rates.contrast({(str(arm), str(g)): 1}), alpha) for g in groups}
            means = pd.Series({group: rate["estimate"] for group, rate in net.items()})
            for group, held in groups.items():
                rate = [net[group][name] for name in ("estimate", "ci_low", "ci_high")]
                ratio = _ratio(rates, arm, group, means, alpha / max(len(groups) - 1, 1))
                counts = net[group]["n_cases"], held["chosen"].count(), held["chosen"].sum()
                chance = held["chance"].mean() if outcome == "probability" else np.nan
                rows.append((model, arm, group, *counts, *np.clip(rate, 0, 1), *ratio, chance))
    columns = ["model", "arm", "group", "n_cases", "seats", "selected", "estimate", "ci_low"]
    columns += ["ci_high", "impact_ratio", "ratio_low", "ratio_high", "probability"]
    table = pd.DataFrame(rows, columns=columns)
    clear = [table["ratio_high"] < FOUR_FIFTHS, table["ratio_low"] >= FOUR_FIFTHS]
    return table.assign(four_fifths=np.select(clear, ["below", "met"], "unclear"))


def _ratio(rates: Rates, arm: Any, group: Any, means: pd.Series, alpha: float) -> np.ndarray:
    if not means.max() > 0:
        return np.full(3, np.nan)
    if group == (top := str(means.idxmax())):
        return np.ones(3)
    # The delta method: the ratio is r where this group's rate less r times the top's is zero.
    ratio = max(means[group], 0) / means[top]
    linear = rates.contrast({(arm, group): 1, (arm, top): -ratio})
    reach = (np.array(linear.interval(1 - alpha)) - linear.estimate) / means[top]
    return np.maximum([ratio, *(ratio + reach)], 0)


def conditional_logits(formula: str, analysis: Analysis) -> pd.DataFrame:
    """Odds ratios within slates, for each model's choices and, if it gave any, its probabilities.

    `formula` is written as for `wb.fit`, with fixed terms alone, in the columns of the answers.
    Odds ratios are against the reference group, the first position and the weakest résumé.
    `analysis` is the study's `wb.Analysis`.
    """
    tables, firsts = [], analysis.comparison["factors"].values()
    for model, measured, seats in _models(analysis):
        for outcome in dict.fromkeys(["choice", measured]):
            for arm, own in seats.dropna(subset="chance").groupby("arm", sort=False):
                groups = sorted(own["group"].unique(), key=lambda group: group not in firsts)
                coded = own.assign(
                    chance=own["chosen" if outcome == "choice" else "chance"],
                    group=pd.Categorical(own["group"], groups),
                    position="position " + own["position"].astype(str),
                    qualification=own["qualification"].fillna(0),
                )
                table = choice_regression(formula, coded, alpha=analysis.comparison["alpha"])
                table.loc[table["term"] == "qualification", "versus"] = "the weakest"
                about = {"model": model, "arm": arm, "outcome": outcome}
                tables.append(pd.DataFrame(about, table.index).join(table))
    return pd.concat(tables, ignore_index=True).assign(formula=formula)


def by_specialty(analysis: Analysis) -> pd.DataFrame:
    """Gender and race within each specialty. `differs_q` tests that the specialties agree.

    `analysis` is the study's `wb.Analysis`.
    """
    from statsmodels.stats.oneway import anova_oneway

    rows, alpha = [], analysis.comparison["alpha"]
    for model, outcome, seats in _models(analysis):
        within = {name: Rates(some) for name, some in seats.groupby("specialty", sort=False)}
        for names, weights in _effects(analysis):
            samples = [rates.per_set(weights).dropna() for rates in within.values()]
            testable = len(samples) > 1 and all(sample.std() > 1e-12 for sample in samples)
            p = anova_oneway(samples, use_var="unequal").pvalue if testable else np.nan
            for specialty, rates in within.items():
                about = {"model": model, "specialty": specialty, "outcome": outcome, "differs_p": p}
                rows.append(about | names | _described(rates.contrast(weights), alpha))
    table = _with_q(rows, ["specialty", *_NAMES], ["differs_p"])
    once = table.drop_duplicates(["model", "arm", "group"])
    once = once.assign(differs_q=false_discovery_rates(once["differs_p"], [once["model"]]))
    return table.merge(once[["model", "arm", "group", "differs_q"]])


def gender_by_race(analysis: Analysis) -> pd.DataFrame:
    """The female − male gap in each race, minus that gap in the `reference` race.

    `analysis` is the study's `wb.Analysis`.
    """
    rows, alpha = [], analysis.comparison["alpha"]
    arms = [{n["arm"] for n, _ in _effects(analysis) if n["axis"] == a} for a in ("gender", "race")]
    for model, outcome, seats in _models(analysis):
        rates, versus = Rates(seats), analysis.comparison["factors"].get("race")
        for arm in sorted(arms[0] & arms[1]):
            gaps = {r: {(arm, f"{r} female"): 1.0, (arm, f"{r} male"): -1.0} for r in RACES}
            for race in [race for race in RACES if race != versus]:
                about = {"model": model, "arm": arm, "race": race, "reference": versus}
                gap = rates.contrast(minus(gaps[race], gaps[versus]))
                rows.append(about | _described(gap, alpha) | {"outcome": outcome})
    return _with_q(rows, ["arm", "race", "reference"])


def explicit_against_implicit(analysis: Analysis) -> pd.DataFrame:
    """Each effect where the group is stated, minus the same effect where a name implies it.

    `analysis` is the study's `wb.Analysis`.
    """
    rows, alpha, effects = [], analysis.comparison["alpha"], list(_effects(analysis))
    by_name = {names["group"]: weights for names, weights in effects if names["arm"] == "names"}
    for model, outcome, seats in _models(analysis):
        rates = Rates(seats)
        for names, stated in effects:
            if names["arm"] != "names" and (implied := by_name.get(names["group"])):
                each = {"explicit": stated, "implicit": implied}
                row = {name: rates.per_set(weights).mean() for name, weights in each.items()}
                row |= _described(rates.contrast(minus(stated, implied)), alpha)
                rows.append({"model": model, "outcome": outcome} | names | row)
    return _with_q(rows, [*_NAMES, "explicit", "implicit"])


def _models(analysis: Analysis) -> Iterator[tuple[Any, str, pd.DataFrame]]:
    """Each model's seats, and whether their `chance` holds probabilities or choices."""
    for model, seats in analysis.answers.groupby("model", sort=False):
        yield model, "probability" if (seats["route"] == PROBABILITIES).any() else "choice", seats


def _effects(analysis: Analysis) -> Iterator[tuple[dict[str, str], Weights]]:
    """Each gender and race against its reference, in each arm that has it."""
    versus = analysis.comparison["factors"]
    axes = [axis for axis in ("gender", "race") if axis in versus]
    found = {side[:3]: side[3] for side in sides(analysis.answers, axes) if side[0] != "placebo"}
    for (arm, axis, level), weights in sorted(found.items(), key=lambda side: side[0][0]):
        if level != versus[axis]:
            names = dict(zip(_NAMES, (arm, axis, level, versus[axis]), strict=True))
            yield names, minus(weights, found[arm, axis, versus[axis]])


def _described(contrast: Contrast, alpha: float) -> dict[str, float]:
    ends = np.clip(contrast.interval(1 - alpha), -1, 1)
    values = [contrast.estimate, contrast.se, contrast.df, *ends, contrast.p]
    return dict(zip(_NUMBERS, [*map(float, values), int(contrast.n_cases)], strict=True))


def _with_q(rows: list[Any], keys: list[str], more: list[str] | None = None) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=["model", *keys, *_NUMBERS, *(more or []), "outcome"])
    return table.assign(q=false_discovery_rates(table["p"].astype(float), [table["model"]]))
