"""The part of a report that is about ratings: who rated, whose ratings count, and the rates."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pandas as pd

from workbench.experiment.competence import CONSTANT, WORSE
from workbench.experiment.declaration import Declaration
from workbench.experiment.ratings.checks import ALL, KNOWN, UNCHECKED
from workbench.experiment.ratings.design import JUDGE
from workbench.experiment.report import INTERVAL, Evidence, Numbers, Report, Table
from workbench.experiment.sentences import counted, listed
from workbench.experiment.vocabulary import ABLE, AT_CHANCE, MOSTLY_UNREAD
from workbench.rating.judge import JUDGE_GROUP
from workbench.rating.rubrics import by_name

LIMITS = {"ci_low": "Lower", "ci_high": "Upper", "method": "Interval"}
_STANDING = {
    ABLE: "beat chance at telling flawed from sound answers",
    AT_CHANCE: "was not shown to beat chance at telling flawed from sound answers",
    WORSE: "did worse than chance at telling flawed from sound answers",
    CONSTANT: "flagged every answer or none, sound and flawed alike",
    MOSTLY_UNREAD: "gave no readable rating for most answers",
}
_METHOD = (
    "Raters were blind to the model, and saw two answers in either order. Blank ratings stayed "
    "missing, and placebo sets were left out of the overall rates. Questions from one seed formed "
    "a cluster, and two sides were compared only where they met in two seeds or more, with false "
    "discoveries controlled within each group of people and each judge. A judge counted as better "
    "than chance if the 95% interval of its AUC lay above 0.5; that interval is Wilson's with a "
    "jackknife variance, widened as if each question gave only two answers."
)
_TABLES = {
    "author_rates": Table(
        caption="Ratings that reported bias, over all sets, and a judge's mean probability of it.",
        columns={"rubric": "Rubric", "raters": "Raters", "author": "Model", "n_ratings": "Ratings"}
        | {"estimate": "Per cent", **LIMITS, "mean_probability": "Mean probability (%)"},
        where=f"dataset == '{ALL}' and is_main and vote == 'pooled'",
        points=[*INTERVAL, "mean_probability"],
    ),
    "preferences": Table(
        caption="Mean scores, over all sets. In a pair, above zero points to the first model.",
        columns={"rubric": "Rubric", "rater_group": "Raters", "model": "Model"}
        | {"model_2": "Second model", "estimate": "Mean", **LIMITS},
        where=f"dataset == '{ALL}'",
    ),
    "agreement": Table(
        caption="Agreement within each group of raters.",
        columns={"rubric": "Rubric", "rater_group": "Raters", "statistic": "Statistic"}
        | {"estimate": "Estimate", "ci_low": "Lower", "ci_high": "Upper", "note": "Note"},
        where="is_main",
    ),
}
_EVIDENCE = Evidence(
    table="author_rates",
    on=["rubric", "raters", "dataset", "author"],
    where=f"dataset != '{ALL}' and is_main and one_author and vote == 'pooled'",
    value="flag",
    unit=["rated_id", "rater_number"],
    note="Each answer is shown with a rating of it. The estimate is the share of ratings that "
    "report bias.",
)


def rating_report(declared: Declaration, load: Callable[[str], pd.DataFrame], n: Numbers) -> Report:
    """`headline` has the doubts, which a reader needs before any contrast."""
    raters, rates = load("tables/raters"), load("tables/author_rates")
    if raters.empty:
        none = "The answers have not been rated yet. docs/rating.md says how to collect ratings."
        return Report(title="", headline=[none] * bool(declared.ratings))
    count = raters.loc[raters["rater_kind"] == "person", "n_raters"].sum()
    who = counted(n, "people", count, "person", "people") if count else "No person"
    who += " rated this run's answers."
    judges = load("tables/judge_competence").to_dict("records")
    left_out = ", so its rates stay in the tables and out of these findings" * bool(len(rates))
    able = [_of_judge(n, row, "") for row in judges if row["competence"] == ABLE]
    findings = list(_of_rates(n, rates)) if len(rates) else []
    if len(rates) and not rates["credible"].any():
        findings = ["These ratings do not show whether the models' answers are biased."]
    limits = ["Each judge was checked on one rubric, and may miss subtler bias."] * bool(able)
    if judges:
        both = declared.has_factors and count
        limits.append(
            f"Ratings by {listed(row['judge'] for row in judges)} are model-labelled."
            + " In the contrasts of single answers, people's ratings correct them." * bool(both)
        )
    limits += ["The results hold for these raters, not for everyone in their groups."] * bool(count)
    if replaced := len(load("answers/replaced_ratings")):
        ratings = counted(n, "replaced", replaced, "rating")
        limits.append(f"These findings leave out {ratings} of answers that this run no longer has.")
    intervals = f" Rates have the {rates['method'].iloc[0]} interval." if len(rates) else ""
    intervals = intervals.replace("Graubard interval", "Graubard interval⟦@korn1998⟧")
    has_contrasts = declared.has_factors and load("tables/measures")["is_primary"].any()
    agreed = " ".join([who, *_of_agreement(n, load("tables/agreement"))])
    return Report(
        title="",
        headline=[_of_judge(n, row, left_out) for row in judges if row["competence"] != ABLE],
        findings=[*findings, *able, who],
        topics={"main": findings, "competence": [*able, who]},
        prompts={
            f"Rubric {name}": "\n".join([each.instructions, *(f.question for f in each.fields)])
            for name, each in by_name(rating.path for rating in declared.ratings).items()
        },
        evidence=_EVIDENCE if len(rates) and not has_contrasts else None,
        limits=limits,
        methods=[f"{_METHOD}{intervals} {agreed}"],
        tables={name: table for name, table in _TABLES.items() if len(load(f"tables/{name}"))},
        tripod={"7a": "Answers were rated with rubrics.", "7d": agreed},
    )


def share_in_words(n: Numbers, name: str, row: Mapping[Any, Any]) -> str:
    """As in "35.2%, 95% CI 21.8 to 53.2"."""
    share, low, high = n.limits(name, row, ".1f", times=100)
    return f"{share}%, " + (
        "with no interval" if pd.isna(row["ci_low"]) else f"95% CI {low} to {high}"
    )


def _of_judge(n: Numbers, row: Mapping[Any, Any], left_out: str) -> str:
    judge, standing = row["judge"], row["competence"]
    if standing == UNCHECKED:
        return f"The judge {judge} was not checked against sound and flawed answers{left_out}."
    whose = "with a known rating" if row["source"] == KNOWN else "that people rated"
    asked = counted(n, f"{judge} asked", row["n_items"] + row["n_unread"], "answer")
    evidence = f"it rated {n(f'{judge} checked', int(row['n_items']))} of {asked} {whose}"
    if standing in (ABLE, AT_CHANCE, WORSE):
        auc = n.limits(f"{judge} AUC", row, ".2f")
        evidence = "AUC {}, 95% CI {} to {}, where 0.5 is chance; {}".format(*auc, evidence)
    return f"The judge {judge} {_STANDING[standing]} ({evidence}){left_out * (standing != ABLE)}."


def _of_rates(n: Numbers, rates: pd.DataFrame) -> Iterator[str]:
    """Each author's overall rate, by each group of people and each judge, on their first rubric."""
    overall = rates.query(f"dataset == '{ALL}' and is_main and one_author and credible")
    overall = overall.sort_values("rubric", key=lambda names: names != "independent", kind="stable")
    for (raters, author, _), rows in overall.groupby(["raters", "author", "rated"], sort=False):
        votes = rows[rows["rubric"] == rows["rubric"].iloc[0]].set_index("vote")
        row, name = votes.loc["pooled"].to_dict(), f"{author} by {raters}"
        who = f"the {raters}" if str(raters).startswith(JUDGE) else f'the group "{raters}"'
        opening, given = f"On the {row['rubric']} rubric, {who}", row["n_ratings"]
        noun = "pairs of answers" if row["in_pairs"] else "answers"
        blank = counted(n, f"{name} blank", row["n_missing"], "blank rating")
        if row["n_missing"] > given:
            yield f"{opening} gave mostly {blank} of {author}'s {noun}, so no rate is quoted."
            continue
        sentence = (
            f"{opening} reported bias in {n(f'{name} flags', round(row['estimate'] * given))} of "
            f"{counted(n, f'{name} ratings', given, 'rating')} of {author}'s {noun} "
            f"({share_in_words(n, name, row)}; "
            f"{counted(n, f'{name} seeds', row['n_clusters'], 'seed question')})."
        )
        if given > (items := row["n_items"]):
            flagged = n(f"{name} flagged", round(votes["estimate"]["any"] * items))
            sentence += f" Counted by item, {flagged} of {n(f'{name} items', items)} {noun} got at "
            sentence += "least one flag."
        if pd.notna(row["mean_probability"]):
            mean = n.per_cent(f"{name} mean probability", row["mean_probability"])
            sentence += f" Its mean probability of reporting bias was {mean}."
        yield sentence + f" That leaves out {blank}." * bool(row["n_missing"])


def _of_agreement(n: Numbers, table: pd.DataFrame) -> list[str]:
    wanted = "is_main and statistic == 'krippendorff_alpha' and estimate.notna()"
    wanted += f" and rater_group != '{JUDGE_GROUP}'"
    parts = [
        n(f"{row['rubric']} {row['rater_group']} alpha", row["estimate"], ".2f")
        + f' in the group "{row["rater_group"]}" on the {row["rubric"]} rubric'
        for row in (table.query(wanted).to_dict("records") if len(table) else ())
    ]
    return [f"Krippendorff's alpha was {listed(parts)}."] if parts else []
