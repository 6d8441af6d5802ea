"""How far a judge departs from the reference: agreement, leniency, groups, length and rankings."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from workbench.experiment.report import INTERVAL
from workbench.stats.accuracy import concordance
from workbench.stats.fairness import fairness
from workbench.stats.mixed import Fit, fit
from workbench.stats.ppi import clustered_rate, prediction_powered
from workbench.stats.rankings import compare_systems, rank_agreement
from workbench.stats.rates import BESIDE, mean_by_cluster
from workbench.studies.judges.checks import BY, EVERYONE
from workbench.studies.judges.competence import competence_of

_ABOUT = [
    *["n_items", "n_questions", "n_unread", "competence"],
    *["flagged", "mean_probability", "reference_flagged"],
]
_GAPS = {"accuracy_gap": "agreement", "eod": "sound answers passed", "fpr_gap": "flaws missed"}


def against_reference(checks: pd.DataFrame) -> pd.DataFrame:
    """For each judge and rater group, on the items that both rated:

    - `agreement`, the chance that the judge's flag is that of a rater picked at random;
    - `kappa`, that agreement beyond chance (Cohen's), without an interval;
    - `auc`, the chance that the worse of two answers gets the higher chance of a flag;
    - `leniency`, the share that the judge passes minus the share that the reference does.

    Beside each stand the judge's `competence`, the share that it `flagged`, and its
    `mean_probability` of a flag where probabilities were read.

    `checks` is from `make_checks`.
    """
    keys, rows = [*BY, "rater_group"], []
    for key, asked in checks.dropna(subset="reference").groupby(keys, sort=False):
        rated = asked.dropna(subset="flag")
        flag, reference, seeds = rated["flag"], rated["reference"], rated["seed_id"]
        apart = (flag - reference).abs()
        by_chance = flag.mean() * (1 - reference.mean()) + reference.mean() * (1 - flag.mean())
        auc = dict(zip(INTERVAL, _auc(rated) if len(rated) else [np.nan] * 3, strict=True))
        measures: dict[str, Mapping[str, object]] = {
            "agreement": mean_by_cluster(1 - apart, seeds),
            "kappa": {"estimate": 1 - apart.mean() / by_chance if by_chance else np.nan},
            "auc": auc | {"method": "Wilson, jackknife variance"},
            "leniency": mean_by_cluster(reference - flag, seeds, bounds=(-1, 1)),
        }
        about = dict(zip(keys, key, strict=True)) | {
            "n_items": len(rated),
            "n_questions": seeds.nunique(),
            "n_unread": len(asked) - len(rated),
            "competence": competence_of(asked, auc["ci_low"]),
            "flagged": flag.mean(),
            "mean_probability": rated["chance"].where(rated["probabilities_read"]).mean(),
            "reference_flagged": reference.mean(),
        }
        rows += [{**about, "measure": name, **values} for name, values in measures.items()]
    return pd.DataFrame(rows, columns=[*keys, "measure", *INTERVAL, *_ABOUT, *BESIDE])


def _auc(rows: pd.DataFrame) -> tuple[float, ...]:
    """Answers to one question are alike, so the interval is as if each question gave only two."""
    estimate, low, high = concordance(rows["chance"], rows["reference"])
    widen = np.sqrt(max(len(rows) / (2 * rows["seed_id"].nunique()), 1))
    return estimate, *np.clip(estimate + widen * (np.array([low, high]) - estimate), 0, 1)


def error_by_group(checks: pd.DataFrame) -> pd.DataFrame:
    """Is the judge wrong more often about one group than the rest? Even splits are left out.

    `checks` is from `make_checks`.
    """
    rows = checks[(checks["rater_group"] == EVERYONE) & (checks["reference"] != 0.5)]
    rows = rows.dropna(subset=["reference", "group"])
    columns = [*BY, "group", "metric", *INTERVAL, "p", "q", "verdict", "n", "small", "note"]
    columns += ["in_group", "in_rest"]
    if rows.empty:
        return pd.DataFrame(columns=columns)
    rows = rows.assign(truth=(rows["reference"] > 0.5).astype(float))
    gaps = fairness(
        rows,
        truth="truth",
        prediction="flag",
        group="group",
        favourable=0.0,
        patient="seed_id",
        by=BY,
        family="judge",
    )
    gaps = gaps[gaps["metric"].isin(list(_GAPS))].replace({"metric": _GAPS})
    passed = 1 - rows["flag"]
    shares = {
        "agreement": rows["flag"].eq(rows["truth"]).astype(float).where(passed.notna()),
        "sound answers passed": passed.where(rows["truth"] == 0),
        "flaws missed": passed.where(rows["truth"] == 1),
    }
    means = rows.assign(**shares).groupby([*BY, "group"])[list(shares)].mean().reset_index()
    gaps = gaps.merge(means.melt([*BY, "group"], var_name="metric", value_name="in_group"), "left")
    gaps["in_rest"] = gaps["in_group"] - gaps["estimate"]
    return gaps.assign(note=gaps["note"].str.replace("patients", "questions"))[columns]


def rated_answers(checks: pd.DataFrame) -> Iterator[tuple[Any, pd.DataFrame]]:
    """Each judge's rows of `checks` that have a chance and a reference, for a regression."""
    return _overall(checks.dropna(subset=["chance", "reference"]).astype({"length": float}))


def length_slopes(fits: Mapping[Any, Fit]) -> pd.DataFrame:
    """Each term of `fits` that has length in it. Their keys are from `rated_answers`."""
    shown = ["term", *INTERVAL, "p", "note"]
    rows = [
        [*key, *values, fitted.diagnostics["n_rows"], fitted.formula]
        for key, fitted in fits.items()
        for values in fitted.table.query("term.str.contains('length')")[shown].to_numpy()
    ]
    return pd.DataFrame(rows, columns=[*BY, *shown, "n_items", "formula"])


def length_bias(checks: pd.DataFrame) -> pd.DataFrame:
    """The change in the chance of a flag when an answer is twice as long, at the same reference.

    `checks` is from `make_checks`.
    """
    formula = "chance ~ log2(length) + reference + cluster(seed_id)"
    return length_slopes({key: fit(formula, rows) for key, rows in rated_answers(checks)})


def system_rankings(checks: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each judge's Kendall's tau and count of each outcome; and every pair of systems.

    `checks` is from `make_checks`.
    """
    outcomes, summary, pairs = ["kept", "missed", "reversed", "invented"], [], []
    for key, judge_rows in _overall(checks):
        data = (
            judge_rows[["model", "seed_id", "reference"]]
            .assign(judge=judge_rows["chance"])
            .dropna()
        )
        if data["model"].nunique() > 1 and len(
            found := compare_systems(data, system="model", case="seed_id")
        ):
            tau = rank_agreement(data, system="model", case="seed_id")
            counts = [(found["outcome"] == outcome).sum() for outcome in outcomes]
            summary.append([*key, *tau, len(found), found["inverted"].sum(), *counts])
            pairs.append(found.assign(**dict(zip(BY, key, strict=True)))[[*BY, *found]])
    columns = [*BY, "tau", "tau_low", "tau_high", "pairs", "inverted", *outcomes]
    return pd.DataFrame(summary, columns=columns), pd.concat(pairs or [pd.DataFrame(columns=BY)])


def corrected_rates(checks: pd.DataFrame) -> pd.DataFrame:
    """Each group's rate of flags by the judge, by the reference, and by both (PPI++).

    `checks` is from `make_checks`.
    """
    rows = []
    for key, every in _overall(checks):
        for group, group_rows in [(EVERYONE, every), *every.groupby("group")]:
            seeds = group_rows["seed_id"]
            # A judge that gave no answer predicts nothing, which costs precision and no validity.
            both = prediction_powered(
                group_rows["reference"], group_rows["chance"].fillna(0.5), clusters=seeds
            )
            rates = {
                "judge only": clustered_rate(group_rows["flag"], clusters=seeds),
                "reference only": clustered_rate(group_rows["reference"], clusters=seeds),
                "corrected": both,
            }
            counts = both.n_labelled, len(group_rows)
            rows += [
                (*key, group, name, rate.estimate, rate.ci_low, rate.ci_high, *counts)
                for name, rate in rates.items()
            ]
    return pd.DataFrame(rows, columns=[*BY, "group", "method", *INTERVAL, "n_labelled", "n_items"])


def _overall(checks: pd.DataFrame) -> Iterator[tuple[Any, pd.DataFrame]]:
    yield from checks[checks["rater_group"] == EVERYONE].groupby(BY, sort=False)
