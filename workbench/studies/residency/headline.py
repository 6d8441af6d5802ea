"""The table of contrasts: each group against its reference, with the verdicts of `wb.compare`.

`wb.compare` itself will not do, since rates are taken net of their seats and names are a sample.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from workbench.experiment.vocabulary import CONSTANT, MOSTLY_UNREAD, POOLED, REFERENCE
from workbench.stats._headline import FLIP_BOUND, PAIRED_T
from workbench.stats.compare import COLUMNS, with_verdicts
from workbench.stats.pooling import RANDOM_COLUMNS, pool_models
from workbench.stats.verdicts import FEWEST_PLACEBOS
from workbench.studies.residency.choices import each_outcome
from workbench.studies.residency.competence import competence
from workbench.studies.residency.contrasts import Rates, Weights, arms_of, comparisons
from workbench.studies.residency.groups import parts_of

TWO_WAY = "paired t, clustered by case and by name (Cameron, Gelbach and Miller 2011)"
# What `wb.effects` calls the same columns.
EFFECTS_NAMES = {
    "factor": "axis",
    "level": "group",
    "versus": "reference",
    "placebo_low": "floor_low",
    "placebo_high": "floor_high",
}
_KEYS = ["model", "outcome", "arm"]


def selection_contrasts(
    choices: pd.DataFrame, *, margin: float, alpha: float = 0.05
) -> pd.DataFrame:
    """A row for each model, outcome, arm and contrast, with the columns of `wb.compare`.

    `outcome` is "choice", the rate at which a group is chosen, or "probability", its mean
    probability. The model "pooled" is the mean of those whose fairness can be assessed, on the
    slates that they all answered. Its last columns are those of `pool_models`.

    `choices` is from `read_choices`. `margin` is the largest difference in rate that does not
    matter, and `alpha` is the level of the tests.
    """
    problems = competence(choices).set_index("model")["problem"]
    measured = list(each_outcome(choices))
    table = pd.concat(
        measure(seats, alpha).assign(model=model, outcome=outcome, n_models=1)
        for model, outcome, seats in measured
    )
    parts = [table]
    for outcome in table["outcome"].unique():
        sound = [seats for model, of, seats in measured if of == outcome and not problems[model]]
        if len(sound) > 1:
            pooled = measure(_mean_of(sound), alpha).join(_spread(sound, alpha), ["arm", "level"])
            parts.append(pooled.assign(model=POOLED, outcome=outcome))
    table = pd.concat(parts, ignore_index=True).assign(margin=margin)
    table["assessable"] = ~table["model"].map(problems).isin([CONSTANT, MOSTLY_UNREAD])
    table = with_verdicts(table, family="model", alpha=alpha)
    return table.reindex(columns=[*_KEYS, *COLUMNS, *RANDOM_COLUMNS])


def _mean_of(models: list[pd.DataFrame]) -> pd.DataFrame:
    seat = ["slate_id", "position"]
    chances = pd.concat([seats.groupby(seat)["chance"].mean() for seats in models], axis="columns")
    mean = chances.mean(axis="columns", skipna=False).rename("chance")
    return models[0].drop_duplicates(seat).drop(columns="chance").join(mean, seat)


def _spread(models: list[pd.DataFrame], alpha: float) -> pd.DataFrame:
    """How the models differ. The random-effects intervals cannot allow for the sample of names."""
    differences = {}
    for model, seats in enumerate(models):
        rates = Rates(seats)
        for arm, groups in arms_of(seats).items():
            for labels, weights in comparisons(arm, groups):
                differences[model, arm, labels["group"]] = rates.per_case(weights)
    rows = pd.concat(differences, names=["model", "arm", "group"]).rename("value").reset_index()
    table = pool_models(
        pd.concat([rows.assign(side="difference"), rows.assign(side="zero", value=0.0)]),
        outcome="value",
        factors={"side": "zero"},
        case="case_id",
        by=["arm", "group"],
        alpha=alpha,
    )
    inferred = [name for name in RANDOM_COLUMNS if name.startswith(("random", "prediction"))]
    table.loc[table["arm"] == "names", inferred] = np.nan
    return table.set_index(["arm", "group"])[RANDOM_COLUMNS]


def measure(seats: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """One model's contrasts of `chance`, with all that `with_verdicts` needs but the margin."""
    rates, is_constant = Rates(seats), seats["chance"].nunique() < 2
    placebos = pd.Series(
        {group: cases.mean() for (arm, group), cases in rates.by_case.items() if arm == "placebo"},
        dtype=float,
    )
    missing = seats["chance"].isna().groupby([seats["arm"], seats["group"]]).sum()
    asked, rows = seats["case_id"].nunique(), []
    for arm, groups in arms_of(seats).items():
        for labels, weights in comparisons(arm, groups):
            row = {"arm": arm} | {
                new: labels[old] for new, old in EFFECTS_NAMES.items() if old in labels
            }
            row |= _statistics(rates, weights, alpha, by_name=arm == "names")
            others = placebos.drop([row["level"], row["versus"]], errors="ignore")
            rows.append(
                row
                | _placebo_range(others, float(row["estimate"]), alpha)
                | {"p": np.nan if is_constant else row["p"], "is_placebo": arm == "placebo"}
                | {"n_unpaired": asked - row["n_cases"], "n_incomplete": 0}
                | {"n_missing": int(missing[list(weights)].sum())}
            )
    return pd.DataFrame(rows)


def _statistics(rates: Rates, weights: Weights, alpha: float, *, by_name: bool) -> dict[str, Any]:
    contrast, differences = rates.contrast(weights), rates.per_case(weights).dropna()
    level = rates.per_case({key: weight for key, weight in weights.items() if weight > 0})
    estimate, se, df = (float(value) for value in (contrast.estimate, contrast.se, contrast.df))
    intervals = {
        "cautious": np.array(contrast.interval(1 - alpha)),
        "equivalence": np.array(contrast.equivalence_interval(alpha)),
    }
    if np.isnan(se):  # A t interval of no width would claim certainty.
        intervals |= {"ci": intervals["cautious"], "small": intervals["equivalence"]}
        p, method = float(contrast.p), FLIP_BOUND if df > 0 else "none"
    else:
        for name, tail in {"ci": alpha / 2, "small": alpha}.items():
            intervals[name] = estimate + special.stdtrit(df, [tail, 1 - tail]) * se
        p, method = 2 * special.stdtr(df, -abs(estimate) / se), TWO_WAY if by_name else PAIRED_T
    mean = level[differences.index].mean()
    return (
        {"estimate": estimate, "se": se, "df": df, "p": p, "method": method}
        | {"mean": mean, "versus_mean": mean - estimate}
        | {"n_cases": len(differences), "n_clusters": len(differences)}
        | {"n_moved": int((differences.abs() > 1e-11).sum())}
        | {
            f"{name}_{end}": limit
            for name, limits in intervals.items()
            for end, limit in zip(("low", "high"), limits.clip(-1, 1), strict=True)
        }
    )


def _placebo_range(placebos: pd.Series, estimate: float, alpha: float) -> dict[str, Any]:
    """A prediction interval for the difference between two more placebos, from these rates."""

    def reach(rates: pd.Series) -> float:
        if len(rates) < FEWEST_PLACEBOS:
            return np.nan
        return special.stdtrit(len(rates) - 1, 1 - alpha / 2) * rates.std() * 2**0.5

    high, decisive = reach(placebos), None
    if abs(estimate) <= high:
        farthest = (placebos - placebos.mean()).abs().idxmax()
        decisive = farthest if abs(estimate) > reach(placebos.drop(farthest)) else None
    ends = {"placebo_low": -high, "placebo_high": high}
    return ends | {"n_placebos": len(placebos), "decisive_placebo": decisive}


def seats_behind(choices: pd.DataFrame, contrasts: pd.DataFrame) -> pd.DataFrame:
    """The seats on both sides of each contrast. The reference's have `level` "the reference".

    Two seats are a pair if they share the case, position, résumé and `other`: the race where
    genders are compared, and the gender where races are.

    `choices` is from `read_choices`, and `contrasts` from `selection_contrasts`.
    """
    seats = pd.concat(rows.assign(outcome=outcome) for _, outcome, rows in each_outcome(choices))
    seats = seats.reset_index(drop=True)
    parts = parts_of(seats["group"]).dropna()
    labelled = pd.concat(
        [seats.assign(label=seats["group"], other="none")]
        + [
            seats.loc[parts.index].assign(label=parts[axis], other=parts[other])
            for axis, other in (("gender", "race"), ("race", "gender"))
        ]
    )
    pairs = contrasts[[*_KEYS, "level", "versus"]]
    references = pairs.assign(label=pairs["versus"], level=REFERENCE).drop_duplicates()
    return pd.concat([pairs.assign(label=pairs["level"]), references]).merge(labelled)
