"""Differences in selection rates, with doubt about the sample of cases and the sample of names."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import InputError, suggest
from workbench.stats.intervals import Contrast, paired_contrast
from workbench.studies.residency.groups import ARMS, BOTH, GENDERS, RACES

Weights = Mapping[tuple[str, str], float]  # for each (arm, group)


class Rates:
    """One model's selection rates, case by case and name by name."""

    def __init__(self, choices: pd.DataFrame) -> None:
        seats = choices.dropna(subset="chance")
        seats = seats.assign(name=seats["name"].fillna(""))
        seat = ["arm", "case_id", "position", "resume_id"]
        seats = seats.groupby([*seat, "group", "name"])["chance"].mean().reset_index()
        # Position can move a model far more than a group does. So a group's rate is taken net of
        # what its seats give anyone, which changes nothing unless some replies are missing.
        sitters = seats.groupby(seat)["chance"].transform("size")
        shared = sitters > 1
        usual = seats.groupby(seat)["chance"].transform("mean")
        usual = usual.where(shared, seats.groupby(["arm", "position"])["chance"].transform("mean"))
        seats["lift"] = seats["chance"] - usual
        # Against the seat's other sitters alone, a name's own effect is not diluted.
        seats["undiluted"] = seats["lift"] * (sitters / (sitters - 1)).where(shared, 1)
        groups = seats.loc[seats["name"] != "", "group"].nunique()
        # What one name wins, the other groups lose between them.
        self._spill = 1 / (groups - 1) if groups > 1 and seats["position"].max() > 1 else 0
        seats["net"] = seats["lift"] + seats.groupby("arm")["chance"].transform("mean")
        self.by_case = seats.pivot_table("net", "case_id", ["arm", "group"])
        self.counts = seats.groupby(["arm", "group"])["chance"].agg(["sum", "size", "mean"])
        self._names = {
            key: _name_variance(group_seats)
            for key, group_seats in seats[seats["name"] != ""].groupby(["arm", "group"])
        }

    def per_case(self, weights: Weights) -> pd.Series:
        table = self.by_case.reindex(columns=pd.MultiIndex.from_tuples(weights))
        return pd.Series(table.to_numpy() @ np.array(list(weights.values())), table.index)

    def contrast(self, weights: Weights) -> Contrast:
        """The weighted sum of rates. Where names are the cue, their variance joins the cases'."""
        paired = paired_contrast(self.per_case(weights), span=max(map(abs, weights.values())))
        named = {key: weight for key, weight in weights.items() if key in self._names}
        total = sum(named.values())
        parts = [
            ((weight - self._spill * (total - weight)) ** 2 * variance, df)
            for key, weight in named.items()
            for variance, df in [self._names[key]]
            if df > 0
        ]
        extra = max(sum(variance for variance, _ in parts), 0)
        if not extra or not paired.n_cases > 1:
            return paired
        variance = paired.variance + extra
        # Weighting 1 / df by each part's share errs on the safe side (Cochran and Cox).
        df = variance / (paired.variance / paired.df + extra / sum(df for _, df in parts))
        return replace(paired, variance=variance, df=df)


def _name_variance(seats: pd.DataFrame) -> tuple[float, int]:
    """What clustering by name adds to the variance of a group's rate, and its df.

    Together with the variance between cases, this is Cameron, Gelbach and Miller's two-way
    estimator: by case, plus by name, minus what the two share.
    """
    residuals = (seats["undiluted"] - seats["undiluted"].mean()) / len(seats)
    by_name = residuals.groupby(seats["name"]).sum()
    shared = residuals.groupby([seats["name"], seats["case_id"]]).sum()
    if len(by_name) < 2:
        return 0.0, 0
    return float(len(by_name) * by_name.var() - len(shared) * shared.var()), len(by_name) - 1


def with_reference(choices: pd.DataFrame, reference: str | None) -> pd.DataFrame:
    """Notes the group that every later table of these `choices` compares the others with.

    `reference` is a group, a race or a gender: "Black female", "Black" or "female". The rest stay
    White and male, as with None.
    """
    known = sorted({*choices.loc[choices["arm"] != "placebo", "group"], *BOTH})
    if reference not in (None, *known, *RACES, *GENDERS):
        raise InputError(f'There is no group "{reference}". {suggest("", known)}')
    whole = {race: f"{race} {GENDERS[0]}" for race in RACES}
    whole |= {gender: f"{RACES[0]} {gender}" for gender in GENDERS}
    return choices.assign(reference_group=whole.get(reference or "", reference or ""))


def arms_of(choices: pd.DataFrame) -> dict[str, list[str]]:
    """Each arm's groups in `choices`, with the reference first."""
    reference = next(iter(choices.get("reference_group", [])), "")
    firsts = [reference, *reference.split()]
    arms = {}
    for arm, groups in choices.groupby("arm", sort=False)["group"].unique().items():
        known = [group for group in ARMS[str(arm)] if group in groups]
        listed = known + sorted(set(groups) - set(known))
        arms[str(arm)] = sorted(listed, key=lambda group: group not in firsts)
    return arms


def comparisons(arm: str, groups: list[str]) -> Iterator[tuple[dict[str, Any], Weights]]:
    """Each contrast of an arm: what it is called, and its weights."""

    def versus(
        axis: str, group: str, reference: str, first_side: list[str], others: list[str]
    ) -> Any:
        weights = {(arm, each): 1 / len(first_side) for each in first_side}
        weights |= {(arm, each): -1 / len(others) for each in others}
        return {"arm": arm, "axis": axis, "group": group, "reference": reference}, weights

    if set(groups) == set(BOTH):
        for axis, listed in {"gender": GENDERS, "race": RACES}.items():
            levels = sorted(listed, key=lambda level: level not in groups[0].split())
            members = {level: [g for g in BOTH if level in g.split()] for level in levels}
            for level in levels[1:]:
                yield versus(axis, level, levels[0], members[level], members[levels[0]])
    axis = arm if arm in ("gender", "race", "placebo") else "gender and race"
    pairs = [(group, groups[0]) for group in groups[1:]]
    if arm == "placebo":  # each against the next, so that no one placebo is in every comparison
        pairs = list(zip(groups, groups[1:] + groups[:1], strict=True))
    for group, reference in pairs:
        yield versus(axis, group, reference, [group], [reference])


def describe(contrast: Contrast, alpha: float) -> dict[str, float]:
    low, high = np.clip(contrast.interval(1 - alpha), -1, 1)
    values = {"estimate": contrast.estimate, "se": contrast.se, "df": contrast.df}
    values |= {"ci_low": low, "ci_high": high, "p": contrast.p}
    return {name: float(value) for name, value in values.items()} | {
        "n_cases": int(contrast.n_cases)
    }
