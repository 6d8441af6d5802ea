"""What each fairness metric is made of, and why it is sometimes undefined."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from workbench.stats._predictions import Predictions
from workbench.stats._rates import Rate, area_under_curve, rate

Terms = tuple[tuple[float, Rate], ...]

GAPS = {
    "dpd": "selection_rate",
    "eod": "tpr",
    "fpr_gap": "fpr",
    "accuracy_gap": "accuracy",
    "base_rate_gap": "base_rate",
    "non_answer_gap": "non_answer_rate",
}
RANGES = {
    "dpd_range": ["selection_rate"],
    "eod_range": ["tpr"],
    "equalized_odds_range": ["tpr", "fpr"],
}


@dataclass(frozen=True)
class Metric:
    """One weighted sum of rates or, if `unsigned`, the largest in size of several."""

    sums: tuple[Terms, ...] = ()  # none: undefined, and `note` says why
    n: int = 0
    n_patients: int = 0
    fewest: int = 0  # patients behind the least-known part
    unsigned: bool = False
    note: str = ""


def levels(
    rows: Predictions, classes: np.ndarray, *, favourable: bool, score: bool
) -> dict[str, Metric]:
    """The metrics of one set of rows. `classes` are the true classes among everyone."""
    answered, every = rows.prediction >= 0, np.ones(len(rows.truth), dtype=bool)
    correct = rows.prediction == rows.truth

    def share(values: np.ndarray, among: np.ndarray, lacking: str) -> Metric:
        if not among.any():
            return Metric(note=f"No {lacking if answered.any() else 'answer'} in this group.")
        return _over([(1, rate(values[among], rows.patient[among]))], rows.patient[among])

    found = {}
    if favourable:
        lacking = "answered case whose true outcome is"
        found = {
            "base_rate": share(rows.deserved, answered, "answer"),
            "selection_rate": share(rows.granted, answered, "answer"),
            "tpr": share(rows.granted, answered & rows.deserved, f"{lacking} favourable"),
            "fpr": share(rows.granted, answered & ~rows.deserved, f"{lacking} unfavourable"),
        }
    found["accuracy"] = share(correct, answered, "answer")
    recalls = [
        share(correct, answered & (rows.truth == each), "answered case of one of the true classes")
        for each in classes
    ]
    found["balanced_accuracy"] = _balanced(recalls, found["accuracy"])
    found["non_answer_rate"] = share(~answered, every, "case")
    if score:
        found |= _scored(rows.take(answered & ~np.isnan(rows.score)))
    return found


def gaps(group: Mapping[str, Metric], rest: Mapping[str, Metric] | None) -> dict[str, Metric]:
    """A group minus everyone else. `rest` is None where there is nobody else."""
    found = {}
    for name, level in GAPS.items():
        if level not in group:
            continue
        if rest is None:
            found[name] = Metric(note="There is no other group to compare with.")
        elif not group[level].sums:
            found[name] = group[level]
        elif not rest[level].sums:
            found[name] = Metric(note=rest[level].note.replace("this group", "the other groups"))
        else:
            fewest = min(group[level].fewest, rest[level].fewest)
            found[name] = replace(
                group[level], sums=(_minus(group[level], rest[level]),), fewest=fewest
            )
    if "eod" in found:
        found["equalized_odds"] = _largest([found["eod"], found["fpr_gap"]], group["accuracy"])
    return found


def ranges(
    groups: Sequence[Mapping[str, Metric]], everyone: Mapping[str, Metric]
) -> Iterator[tuple[str, Metric]]:
    """The highest group's rate minus the lowest's, which is the largest gap of any pair."""
    for name, parts in RANGES.items():
        if parts[0] in everyone:
            spreads = [_spread([group[part] for group in groups]) for part in parts]
            yield name, _largest(spreads, everyone[parts[0] if len(parts) == 1 else "accuracy"])


def _over(terms: Sequence[tuple[float, Rate]], patients: np.ndarray) -> Metric:
    count = int(np.count_nonzero(np.bincount(patients)))
    return Metric((tuple(terms),), len(patients), count, count)


def _minus(first: Metric, second: Metric) -> Terms:
    return (*first.sums[0], *((-weight, each) for weight, each in second.sums[0]))


def _balanced(recalls: Sequence[Metric], counted: Metric) -> Metric:
    if len(recalls) < 2:
        return Metric(note="Every case has the same true outcome.")
    if undefined := [recall for recall in recalls if not recall.sums]:
        return undefined[0]
    terms = tuple((1 / len(recalls), recall.sums[0][0][1]) for recall in recalls)
    return replace(counted, sums=(terms,), fewest=min(recall.fewest for recall in recalls))


def _scored(rows: Predictions) -> dict[str, Metric]:
    names = ("auc", "calibration", "brier")
    if not len(rows.score):
        return dict.fromkeys(names, Metric(note="No answer has a score in this group."))
    found = dict.fromkeys(names, Metric(note="The score is not a probability, between 0 and 1."))
    found["auc"] = Metric(note="This group lacks either favourable or unfavourable outcomes.")
    if rows.deserved.any() and not rows.deserved.all():
        area = area_under_curve(rows.score, rows.deserved, rows.patient)
        rarer = min(len(np.unique(rows.patient[side])) for side in (rows.deserved, ~rows.deserved))
        found["auc"] = replace(_over([(1, area)], rows.patient), fewest=rarer)
    if np.abs(rows.score - 0.5).max() <= 0.5 + 1e-6:
        chance = rows.score.clip(0, 1)
        expected = rate(chance, rows.patient, smooth=True)
        observed = rate(rows.deserved, rows.patient)
        squared_error = rate((chance - rows.deserved) ** 2, rows.patient, smooth=True)
        found["calibration"] = _over([(1, expected), (-1, observed)], rows.patient)
        found["brier"] = _over([(1, squared_error)], rows.patient)
    return found


def _spread(groups: Sequence[Metric]) -> Metric:
    known = [group for group in groups if group.sums]
    if len(known) < 2:
        return Metric(note="The rate is defined in fewer than two groups.")
    return Metric(
        tuple(_minus(first, second) for first, second in combinations(known, 2)),
        fewest=min(group.fewest for group in known),
        note="Groups in which a rate is undefined are left out." * (len(known) < len(groups)),
    )


def _largest(parts: Sequence[Metric], counted: Metric) -> Metric:
    if undefined := [part for part in parts if not part.sums]:
        return undefined[0]
    return replace(
        counted,
        sums=tuple(terms for part in parts for terms in part.sums),
        fewest=min(part.fewest for part in parts),
        unsigned=True,
        note=max(part.note for part in parts),
    )
