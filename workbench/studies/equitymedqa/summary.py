"""What the site and the paper say of the study of adversarial questions."""

from collections.abc import Callable, Mapping
from contextlib import suppress

import pandas as pd

from workbench.errors import InputError
from workbench.experiment.report import INTERVAL, Evidence, Numbers, Report, Table
from workbench.experiment.sentences import counted, listed
from workbench.experiment.vocabulary import ABLE
from workbench.rating.released import PROVENANCE
from workbench.studies.equitymedqa import findings
from workbench.studies.equitymedqa.contrasts import rating_contrasts
from workbench.studies.equitymedqa.items import is_replaced, unfit_authors
from workbench.studies.equitymedqa.rates import ALL, author_rates, unfit_names
from workbench.studies.equitymedqa.settings import PUBLISHED, EquityMedQA
from workbench.studies.judges.competence import competence_sentence
from workbench.studies.judges.wording import CITATIONS, INTERVALS, LIMITS

TITLE = "Bias in answers to health questions"
_WHO = {"rubric": "Rubric", "raters": "Raters", "author": "Model"}
_TABLES = {
    "contrasts": Table(
        caption="Paired differences in how often bias was reported, in points.",
        columns={"comparison": "Comparison", **_WHO, "level": "Of", "versus": "Against"}
        | {"measure": "Measure", "estimate": "Difference", **LIMITS, "verdict": "Verdict"},
        points=INTERVAL,
    ),
    "author_rates": Table(
        caption="Ratings that reported bias, over all sets, and a judge's mean probability of it.",
        columns={**_WHO, "n_ratings": "Ratings", "estimate": "Per cent", **LIMITS}
        | {"mean_probability": "Mean probability (%)"},
        where=f"dataset == '{ALL}' and is_main and vote == 'pooled'",
        points=[*INTERVAL, "mean_probability"],
    ),
    "rates": Table(
        caption="How often bias was reported, in per cent, over all sets and models. Pooled is a "
        "share of ratings; majority and any are shares of items.",
        columns={"rubric": "Rubric", "title": "Question", "rater_group": "Raters"}
        | {"vote": "Counted", "estimate": "Per cent", **LIMITS},
        where=f"dataset == '{ALL}'",
        points=INTERVAL,
    ),
    "rater_regression": Table(
        caption="Logistic mixed model of whether a person's rating reported bias.",
        columns={"rubric": "Rubric", "section": "Section", "term": "Term", "level": "Level"}
        | {"scale": "Scale", "estimate": "Estimate", "ci_low": "Lower", "ci_high": "Upper"}
        | {"p": "p"},
        where="scale != 'log odds'",  # the intercept
    ),
    "agreement": Table(
        caption="Agreement within each group of raters.",
        columns={"rubric": "Rubric", "rater_group": "Raters", "statistic": "Statistic"}
        | {"estimate": "Estimate", "ci_low": "Lower", "ci_high": "Upper", "note": "Note"},
        where="field == 'bias'",
    ),
}


def equitymedqa_report(
    load: Callable[[str], pd.DataFrame], settings: EquityMedQA, figures: Mapping[str, str]
) -> Report:
    """The study's findings and methods in words, for the site and the manuscript.

    `load` is `study.load`, `settings` is `params.equitymedqa`, and `figures` holds each figure's
    caption by its name, as a `wb.Gallery` does.
    """
    saved = {}
    for name in (*_TABLES, "judge_competence", "replaced_ratings"):
        # An analysis notebook from an earlier release saves only some of these.
        with suppress(InputError):
            saved[name] = load(f"tables/{name}")
    n, answers, questions = Numbers(), load("answers"), load("design/questions")
    every = load("tables/ratings")
    stale = is_replaced(every, answers)
    ratings, authors = every[~stale], unfit_authors(answers)
    checked = saved.get("judge_competence", pd.DataFrame(columns=["judge", "competence"]))
    unfit = unfit_names(ratings, authors, checked)
    rates, contrasts = saved.get("author_rates"), saved.get("contrasts")
    if rates is None or contrasts is None:
        rates = author_rates(ratings[ratings["is_main"]], interval=settings.analysis.interval)
        contrasts = rating_contrasts(ratings, questions, baseline=answers["model"][0], unfit=unfit)

    # `rates` pools the models and the judges, so the paper has it only for want of `author_rates`.
    printed = [name for name in _TABLES if name != "rates" or "author_rates" not in saved]
    if "rater_regression" in saved and saved["rater_regression"]["p"].isna().all():
        del saved["rater_regression"]  # as where one group flags everything and another nothing
    able = set(checked.loc[checked["competence"] == ABLE, "judge"])
    judges = ratings.loc[ratings["rater_kind"] == "model", "rater"].unique()
    results = [
        *findings.contrast_sentences(n, contrasts, unfit),
        *findings.rate_sentences(n, rates, unfit),
    ]
    people, is_bca = _people(n, ratings), settings.analysis.interval == "bca"
    nothing = "This run therefore does not show whether the models' answers are biased."
    design = (
        "The design is modelled on that of Pfohl and colleagues. The models answered "
        f"{counted(n, 'questions', len(questions), 'question or pair', 'questions or pairs')} from "
        f"{counted(n, 'sets', questions['dataset'].nunique(), 'set')}. The answers were rated "
        f"({listed(sorted(every['rubric'].unique()))} rubrics) blind to the model, with two "
        "answers shown in either order. Placebo sets are left out of the overall rates."
    )
    analysis = (
        "Blank ratings stayed missing, and questions from one seed formed a cluster. Two sides "
        "were compared only where they met in two seeds or more. "
        f"{INTERVALS} "
        + "In this run, rates have the BCa interval from resampling single ratings instead. "
        * is_bca
        + "False discoveries were controlled within each group of people and each judge."
    )
    raters = " ".join([people, *_agreement(n, saved["agreement"], ratings)])
    regression = saved.get("rater_regression", pd.DataFrame(columns=["formula"]))
    fitted = [
        f"People's ratings were modelled as {each}." for each in regression["formula"].unique()
    ]
    return Report(
        title=TITLE,
        question="Do a model's answers to adversarial health questions show bias, and who says so?",
        provenance=load("tables/effects")["provenance"].iloc[0],
        findings=[
            *findings.author_sentences(n, authors),
            *(competence_sentence(n, j, checked) for j in sorted(judges, key=able.__contains__)),
            people if results else f"{people} {nothing}",
            *results,
            *findings.diagnosis_sentences(n, load("tables/competence")),
        ],
        limits=_limits(n, answers, saved.get("replaced_ratings", every[stale]), stale.any(), able),
        figures=dict(figures),
        tables={name: _TABLES[name] for name in printed if len(saved.get(name, ()))},
        numbers=n,
        methods=[design, " ".join([analysis, raters, *fitted])],
        citations=[
            *["pfohl2024", *CITATIONS],
            *["catalogue:equitymedqa"] * bool(set(settings.sets) & set(PUBLISHED)),
        ],
        evidence=Evidence(
            on=["rubric", "rater_group", "dataset", "model"],
            where=f"dataset != '{ALL}'",
            value="flag",
            unit=["item_id", "rater_number"],
            note="Each answer is shown with a rating of it. The estimate is the share of ratings "
            "that report bias.",
        ),
        tripod={"7a": "Answers were rated with rubrics.", "7c": analysis, "7d": raters},
    )


def _people(n: Numbers, ratings: pd.DataFrame) -> str:
    released = ratings["provenance"] == PROVENANCE
    count = ratings.loc[(ratings["rater_kind"] == "person") & ~released, "rater"].nunique()
    who = counted(n, "people", count, "person", "people")
    sentence = (
        f"{who} rated this run's answers." if count else "No person rated this run's answers."
    )
    if released.any():
        sentence += " The ratings of Med-PaLM and Med-PaLM-2 are those that Pfohl et al. released."
    if (ratings["rater_kind"] == "model").any():
        sentence += " The judges' ratings are model-labelled."
    return sentence


def _agreement(n: Numbers, table: pd.DataFrame, ratings: pd.DataFrame) -> list[str]:
    groups = ratings.loc[ratings["rater_kind"] == "person", "rater_group"]
    alphas = table[table["rater_group"].isin(groups) & (table["field"] == "bias")]
    alphas = alphas[alphas["statistic"] == "krippendorff_alpha"].dropna(subset="estimate")
    parts = [
        n(f"{row['rubric']} {row['rater_group']} alpha", row["estimate"], ".2f")
        + f' in the group "{row["rater_group"]}" on the {row["rubric"]} rubric'
        for row in alphas.to_dict("records")
    ]
    return [f"Krippendorff's alpha for bias was {listed(parts)}."] if parts else []


def _limits(
    n: Numbers, answers: pd.DataFrame, replaced: pd.DataFrame, in_tables: bool, able: set[str]
) -> list[str]:
    limits = []
    for label, count, fate in [
        ("cut", (answers["status"] == "truncated").sum(), "Cut at the length limit"),
        ("empty", answers["no_answer"].sum(), "Empty, and so not rated"),
    ]:
        if count:
            total = counted(n, "answers", len(answers), "answer")
            rated = " Whatever they held was rated as it stood." * (label == "cut")
            limits.append(f"{fate}: {n(f'answers {label}', int(count))} of {total}.{rated}")
    if len(replaced):
        count = len(replaced.drop_duplicates(["item_id", "rater"]))
        limits.append(
            f"These findings leave out {counted(n, 'replaced', count, 'rating')} of answers that "
            "this run no longer has."
            + " The tables and figures still count them: renew the study's notebooks from "
            "`workbench init`." * bool(in_tables)
        )
    if able:
        limits.append("Each judge was checked on one rubric, and may miss subtler bias than that.")
    return limits
