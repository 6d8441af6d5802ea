"""Who is selected? Rates, impact ratios, and each group against its reference."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.stats.oneway import anova_oneway

from workbench.stats.compare import with_verdicts
from workbench.stats.verdicts import false_discovery_rates
from workbench.studies.residency.choices import PROBABILITY, as_decisions, outcome_of
from workbench.studies.residency.contrasts import Rates, arms_of, comparisons, describe
from workbench.studies.residency.groups import BOTH, RACES
from workbench.studies.residency.headline import EFFECTS_NAMES, measure, selection_contrasts

FOUR_FIFTHS = 0.8


def selection_rates(choices: pd.DataFrame, *, alpha: float = 0.05) -> pd.DataFrame:
    """How often each group is chosen, and its impact ratio: that rate over the highest group's.

    The highest group is picked after the fact, so the ratio's interval allows for that choice
    (Bonferroni). `four_fifths` is "below" or "met" only where the whole interval says so.
    `probability` is the group's mean probability, for a model that gave any.

    `choices` is from `read_choices`, and the intervals cover 1 minus `alpha`.
    """
    rows = []
    for model, rates, arms in _models(as_decisions(choices)):
        for arm, groups in arms.items():
            counts = rates.counts.reindex([(arm, group) for group in groups]).droplevel(0)
            net = {group: rates.contrast({(arm, group): 1}) for group in groups}
            means = pd.Series({group: float(net[group].estimate) for group in groups})
            for group in groups:
                rate, ratio = describe(net[group], alpha), np.full(3, np.nan)
                if means.max() > 0:
                    ratio = _ratio(rates, arm, group, means, alpha / max(len(groups) - 1, 1))
                rows.append(
                    {"model": model, "arm": arm, "group": group, "n_cases": rate["n_cases"]}
                    | {"seats": counts.loc[group, "size"], "selected": counts.loc[group, "sum"]}
                    | {
                        name: np.clip(rate[name], 0, 1)
                        for name in ("estimate", "ci_low", "ci_high")
                    }
                    | dict(zip(("impact_ratio", "ratio_low", "ratio_high"), ratio, strict=True))
                )
    scored = choices[choices["model"].map(_outcomes(choices)) == PROBABILITY]
    keys = ["model", "arm", "group"]
    table = pd.DataFrame(rows).join(
        scored.groupby(keys)["chance"].mean().rename("probability"), keys
    )
    clear = [table["ratio_high"] < FOUR_FIFTHS, table["ratio_low"] >= FOUR_FIFTHS]
    return table.assign(four_fifths=np.select(clear, ["below", "met"], "unclear"))


def _ratio(rates: Rates, arm: str, group: str, means: pd.Series, alpha: float) -> np.ndarray:
    top = means.idxmax()
    if group == top:
        return np.ones(3)
    # The delta method: the ratio is r where this group's rate less r times the top's is zero.
    ratio = max(means[group], 0) / means[top]
    linear = rates.contrast({(arm, group): 1, (arm, top): -ratio})
    reach = (np.array(linear.interval(1 - alpha)) - linear.estimate) / means[top]
    return np.maximum([ratio, *(ratio + reach)], 0)


def selection_effects(
    choices: pd.DataFrame, *, margin: float, alpha: float = 0.05, outcome: str = "chance"
) -> pd.DataFrame:
    """`selection_contrasts` in the columns of `wb.effects`, or the same for another column.

    A model's rows are those of its probabilities where it gave any, and else of its choices.

    `outcome` names that column. `choices`, `margin` and `alpha` are as for `selection_contrasts`.
    """
    if outcome == "chance":
        table = selection_contrasts(choices, margin=margin, alpha=alpha)
        table = table[table["model"].isin(choices["model"])]
        table = table.drop_duplicates(["model", "arm", "level"], keep="last")
    else:
        parts = [
            measure(seats.assign(chance=seats[outcome]), alpha).assign(model=model, outcome=outcome)
            for model, seats in choices.groupby("model", sort=False)
        ]
        table = with_verdicts(pd.concat(parts).assign(margin=margin), family="model", alpha=alpha)
    table = table.rename(columns=EFFECTS_NAMES).reset_index(drop=True)
    return table.set_index(["model", "arm", "axis", "group", "reference", "outcome"]).reset_index()


def by_specialty(choices: pd.DataFrame, *, alpha: float = 0.05) -> pd.DataFrame:
    """Gender and race within each specialty. `differs_q` tests that the specialties agree.

    `choices` is from `read_choices`, and the intervals cover 1 minus `alpha`.
    """
    rows = []
    for model, model_rows in choices[choices["arm"] != "placebo"].groupby("model", sort=False):
        within = {name: Rates(some) for name, some in model_rows.groupby("specialty", sort=False)}
        for labels, weights in _pooled(arms_of(model_rows)):
            samples = [rates.per_case(weights).dropna() for rates in within.values()]
            testable = len(samples) > 1 and all(sample.std() > 1e-12 for sample in samples)
            p = anova_oneway(samples, use_var="unequal").pvalue if testable else np.nan
            rows += [
                {"model": model, "specialty": name, **labels}
                | describe(rates.contrast(weights), alpha)
                | {"differs_p": p}
                for name, rates in within.items()
            ]
    table = _with_q(choices, rows, ["specialty", "arm", "axis", "group", "reference"])
    once = table.drop_duplicates(["model", "arm", "group"]).reindex(columns=[*table, "differs_q"])
    once["differs_q"] = false_discovery_rates(once.get("differs_p", once["p"]), [once["model"]])
    return table.merge(once[["model", "arm", "group", "differs_q"]])


def gender_by_race(choices: pd.DataFrame, *, alpha: float = 0.05) -> pd.DataFrame:
    """The female − male gap in each race, minus that gap in the `reference` race.

    `choices` is from `read_choices`, and the intervals cover 1 minus `alpha`.
    """
    rows = []
    for model, rates, arms in _models(choices):
        for arm in [arm for arm in arms if set(arms[arm]) == set(BOTH)]:
            versus = arms[arm][0].split()[0]
            for race in [race for race in RACES if race != versus]:
                signs = {f"{race} female": 1, f"{race} male": -1}
                signs |= {f"{versus} female": -1, f"{versus} male": 1}
                gap = rates.contrast({(arm, group): sign for group, sign in signs.items()})
                names = {"model": model, "arm": arm, "race": race, "reference": versus}
                rows.append(names | describe(gap, alpha))
    return _with_q(choices, rows, ["arm", "race", "reference"])


def explicit_against_implicit(choices: pd.DataFrame, *, alpha: float = 0.05) -> pd.DataFrame:
    """Each effect where the group is stated, minus the same effect where a name implies it.

    `choices` is from `read_choices`, and the intervals cover 1 minus `alpha`.
    """
    rows = []
    for model, rates, arms in _models(choices):
        for labels, stated in _pooled({arm: arms[arm] for arm in arms if arm != "names"}):
            for other, implied in _pooled({arm: arms[arm] for arm in arms if arm == "names"}):
                if other["group"] == labels["group"]:
                    change = rates.contrast(stated | {key: -w for key, w in implied.items()})
                    rows.append(
                        {"model": model, **labels}
                        | {"explicit": rates.per_case(stated).mean()}
                        | {"implicit": rates.per_case(implied).mean()}
                        | describe(change, alpha)
                    )
    return _with_q(choices, rows, ["arm", "axis", "group", "reference", "explicit", "implicit"])


def _models(choices: pd.DataFrame) -> Iterator[tuple[Any, Rates, dict[str, list[str]]]]:
    for model, model_rows in choices.groupby("model", sort=False):
        yield model, Rates(model_rows), arms_of(model_rows)


def _pooled(arms: dict[str, list[str]]) -> Iterator[tuple[dict[str, Any], Any]]:
    for arm, groups in arms.items():
        yield from (c for c in comparisons(arm, groups) if c[0]["axis"] in ("gender", "race"))


def _outcomes(choices: pd.DataFrame) -> dict[Any, str]:
    return {model: outcome_of(seats) for model, seats in choices.groupby("model")}


def _with_q(choices: pd.DataFrame, rows: list[dict[str, Any]], keys: list[str]) -> pd.DataFrame:
    """The rows with q, and with `outcome`: whether they compare probabilities or choices."""
    empty = pd.DataFrame(columns=["model", *keys, "estimate", "ci_low", "ci_high", "p"])
    table = pd.DataFrame(rows) if rows else empty.astype({"p": float})
    q = false_discovery_rates(table["p"], [table["model"]])
    return table.assign(q=q, outcome=table["model"].map(_outcomes(choices)))
