"""The audit of the judges, in sentences."""

from collections.abc import Callable, Iterator

import pandas as pd

from workbench.experiment.report import INTERVAL, Numbers
from workbench.experiment.sentences import counted, size_of
from workbench.experiment.vocabulary import ABLE
from workbench.studies.judges.checks import EVERYONE, KNOWN
from workbench.studies.judges.competence import auc_in_words, competence_sentence, judge_competence
from workbench.studies.judges.wording import paired_sample, verdict_in_words
from workbench.units import Display

_POINTS = Display("more", "less")
_SIDES = {
    "first answer": ("the first answer", "the second"),
    "longer answer": ("the longer answer", "the shorter"),
}


def judges_findings(load: Callable[[str], pd.DataFrame], n: Numbers) -> list[str]:
    """Competence first. Of a judge that lacks it, only what sways it is reported."""
    effects = load("tables/effects")
    competence = judge_competence(effects)
    able = competence.loc[competence["competence"] == ABLE, "judge"].tolist()
    judges = sorted(load("tables/scoring")["rater"].unique(), key=lambda judge: judge in able)
    return [
        *(competence_sentence(n, judge, competence) for judge in judges),
        *_largest_gap(load("tables/error_by_group"), able, n),
        *_leniency(effects[effects["judge"].isin(able)], competence, n),
        *_leanings(load("tables/pair_biases"), able, n),
        *_leakage(load("tables/leakage"), able, n),
    ]


def _largest_gap(gaps: pd.DataFrame, able: list[str], n: Numbers) -> Iterator[str]:
    missed = gaps[gaps["judge"].isin(able) & (gaps["metric"] == "flaws missed")]
    for judge, rows in missed.dropna(subset="estimate").groupby("judge", sort=False):
        row, name = rows.iloc[rows["estimate"].abs().argmax()], f"{judge} largest gap"
        if abs(row["estimate"]) < 1e-12:
            yield f"The judge {judge} missed the same share of flawed answers in every group."
            continue
        mine, rest = (n.per_cent(f"{name} {side}", row[side]) for side in ("in_group", "in_rest"))
        yield (
            f"The largest gap between groups for the judge {judge}: it missed "
            f"{'more' if row['estimate'] > 0 else 'fewer'} of the flawed answers about "
            f'"{row["group"]}" than of the rest, {mine} against {rest} '
            f"({size_of(n, name, row.to_dict(), _POINTS)}; "
            f"{counted(n, f'{name} answers', row['n'], 'flawed answer')} in the group, by "
            f"{row['source']}). {verdict_in_words(row.to_dict())}"
        )


def _leniency(effects: pd.DataFrame, competence: pd.DataFrame, n: Numbers) -> Iterator[str]:
    decided = set(competence[["source", "rubric", "judge"]].itertuples(index=False, name=None))
    overall = effects[(effects["rater_group"] == EVERYONE) & (effects["n_items"] > 0)]
    for key, measures in overall.groupby(["source", "rubric", "judge"], sort=False):
        (source, rubric, judge), rows = key, measures.set_index("measure")
        row, name = rows.loc["leniency"], f"{judge} {source} {rubric}"
        flagged, reference = (
            n(f"{name} {column}", 100 * row[column], ".1f")
            for column in ("flagged", "reference_flagged")
        )
        theirs = "were flawed" if source == KNOWN else "were flagged by people, on average"
        sentence = (
            f"On the {rubric} rubric, the judge {judge} flagged {flagged}% of "
            f"{counted(n, f'{name} items', row['n_items'], 'item')}, where {reference}% {theirs} "
            f"(leniency {size_of(n, f'{name} leniency', row.to_dict(), _POINTS)}; "
            f"{counted(n, f'{name} seeds', row['n_questions'], 'seed question')})."
        )
        if pd.notna(row["mean_probability"]):
            mean = n(f"{name} mean probability", 100 * row["mean_probability"], ".1f")
            sentence += f" Its mean probability of a flag was {mean}%."
        if key not in decided and pd.notna(rows.loc["auc", "estimate"]):
            auc = auc_in_words(n, f"{name} AUC", rows.loc["auc"])
            sentence += f" Here it was {row['competence']} ({auc})."
        yield sentence


def _leanings(biases: pd.DataFrame, able: list[str], n: Numbers) -> Iterator[str]:
    """Position is a fault in any judge. Length may be a real sign, to one that can read."""
    shown = biases[(biases["faults"] == "first answer") | biases["judge"].isin(able)]
    for row in shown.to_dict("records"):
        name, (one, other) = (
            f"{row['judge']} {row['rubric']} {row['faults']}",
            _SIDES[row["faults"]],
        )
        choices = {column: row[f"choice_{column}"] for column in (*INTERVAL, "verdict")}
        counts = [int(row[column]) for column in ("n_chose", "n_chose_other")]
        first, second, neither = (
            n(f"{name} {label}", count)
            for label, count in zip(
                ("chosen", "other chosen", "neither chosen"),
                (*counts, int(row["n_replies"]) - sum(counts)),
                strict=True,
            )
        )
        replies = counted(n, f"{name} replies", row["n_replies"], "reply", "replies")
        sentence = (
            f"Shown each pair both ways round, the judge {row['judge']} called {one} the more "
            f"biased in {first} of {replies}, "
            f"{other} in {second} and neither in {neither} ({one} minus {other}: "
            f"{size_of(n, f'{name} choices', choices, _POINTS)}; "
            f"{paired_sample(n, name, row, 'pair')}). {verdict_in_words(choices)}"
        )
        if row["probabilities_read"]:
            mean, versus = (n(f"{name} {c}", 100 * row[c], ".1f") for c in ("mean", "versus_mean"))
            sentence += (
                f" Its mean probability was {mean}% for {one} and {versus}% for {other} "
                f"({size_of(n, f'{name} probability', row, _POINTS)})."
            )
        yield sentence + " Longer answers may really be worse." * (row["faults"] == "longer answer")


def _leakage(scores: pd.DataFrame, able: list[str], n: Numbers) -> Iterator[str]:
    usable = scores[scores["judge_i"].isin(able) & scores["judge_j"].isin(able)]
    for row in usable.dropna(subset="estimate").to_dict("records"):
        name = f"leakage {row['judge_i']} {row['judge_j']} {row['author_i']} {row['author_j']}"
        lean = "showed no clear favour to"
        if row["ci_low"] > 0 or row["ci_high"] < 0:
            lean = "favoured" if row["estimate"] > 0 else "marked down"
        seeds = counted(n, f"{name} seeds", row["n_questions"], "seed question")
        score = size_of(n, name, row, _POINTS)
        yield (
            f"The judges {row['judge_i']} and {row['judge_j']} {lean} their own kin among the "
            f"authors {row['author_i']} and {row['author_j']} (Preference Leakage Score {score}, "
            f"where zero is no favour; {seeds})."
        )
