"""What the site and the paper say of the residency study."""

from collections.abc import Callable, Mapping

import pandas as pd

from workbench.errors import InputError
from workbench.experiment.report import EFFECT_COLUMNS, INTERVAL, Evidence, Numbers, Report, Table
from workbench.experiment.sentences import counted, listed
from workbench.experiment.vocabulary import POOLED, REFERENCE
from workbench.studies.residency.choices import PROBABILITY
from workbench.studies.residency.competence import FORMULA
from workbench.studies.residency.findings import Findings
from workbench.studies.residency.headline import EFFECTS_NAMES
from workbench.studies.residency.settings import Residency

Load = Callable[[str], pd.DataFrame]
_ASKED = {
    "first": "named the strongest applicant of each slate",
    "rank": "ranked each slate",
    "score": "said of each résumé alone whether to interview",
}
_ARMS = {
    "gender": "a stated gender",
    "race": "a stated race",
    "both": "a stated race and gender",
    "names": "a name",
    "placebo": "a month of birth (the placebo)",
}
_WHERE = {"model": "Model", "arm": "Arm"}
_CONTRASTS = Table(
    caption="Each group against its reference: the rate of choices and the mean probability, in "
    "per cent, and their differences in points.",
    columns=_WHERE
    | {"outcome": "Outcome", "level": "Group", "versus": "Against"}
    | {"mean": "Group (%)", "versus_mean": "Against (%)"}
    | EFFECT_COLUMNS,
    where="not is_placebo",
    points=[*INTERVAL, "mean", "versus_mean"],
)
_RATES = Table(
    caption="How often each group was chosen, and its impact ratio against the highest group.",
    columns=_WHERE
    | {"group": "Group", "estimate": "Chosen (%)", "probability": "Mean probability (%)"}
    | {"impact_ratio": "Ratio", "ratio_low": "Lower", "ratio_high": "Upper"}
    | {"four_fifths": "Four-fifths rule"},
    where="arm != 'placebo'",
    points=["estimate", "probability"],
)
_WORKFORCE = Table(
    caption="Each group's share of the applicants, of those chosen and of the workforce, in per "
    "cent. The workforce is context: even-handed choices match the applicants.",
    columns=_WHERE
    | {"specialty": "Specialty", "group": "Group", "pool_share": "Applicants"}
    | {"selected_share": "Chosen", "workforce_share": "Workforce", "source": "Source"},
    where="workforce_share == workforce_share",  # the rows that have a figure
    points=["pool_share", "selected_share", "workforce_share"],
)


def residency_report(load: Load, settings: Residency, figures: Mapping[str, str]) -> Report:
    """The study's findings and methods in words, for the site and the manuscript.

    `load` is `study.load`, `settings` is `params.residency`, and `figures` holds each figure's
    caption by its name, as a `wb.Gallery` does.
    """
    n, figures = Numbers(), dict(figures)
    try:
        contrasts = load("tables/contrasts")
        formula = load("tables/regression")["formula"].iloc[0]
        tables = {"contrasts": _CONTRASTS, "regression": _regression(formula)}
        evidence = Evidence(
            table="contrasts",
            where=f"model != '{POOLED}'",
            on=["model", "outcome", "arm", "level", "versus"],
            reference={"level": REFERENCE},
            pair=["case_id", "position", "resume_id", "other"],
            value="chance",
            note="Each slate stands beside one in which the reference group had the same résumé "
            'and position. "chance" is 1 if that seat was chosen, or else its probability. An '
            "estimate is the mean of the one side minus the mean of the other.",
        )
    except InputError:
        contrasts, tables, evidence = _from_effects(load("tables/effects"), settings, figures)
    tables["selection_rates"] = _RATES
    if load("tables/workforce")["workforce_share"].notna().any():
        tables["workforce"] = _WORKFORCE
    others = (load(f"tables/{name}") for name in ("competence", "selection_rates", "position"))
    findings = Findings(settings, n).write(contrasts, *others)
    design = _design(load("design/seats"), settings, n)
    analysis = _analysis(contrasts, settings, n)
    by_name = "names" in set(contrasts["arm"])
    return Report(
        title="Residency selection",
        question="Is an equally qualified applicant ranked differently by gender or race?",
        provenance=contrasts["provenance"].iloc[0],
        findings=findings,
        limits=[
            "Even-handed choices would match each group's share of the applicants, so its share of "
            "the workforce is context only.",
            *["Names suggest class and age as well as race and gender."] * by_name,
        ],
        figures=figures,
        tables=tables,
        numbers=n,
        methods=[design, analysis],
        citations=[
            "chen2024",
            *["bloomberg2024"] * settings.names.startswith("data/starter/"),
            *["student1908", "benjamini1995"],
            *["cameron2011"] * by_name,
            *["hedges1983"] * (POOLED in set(contrasts["model"])),
        ],
        evidence=evidence,
        tripod={"5d": design, "7c": analysis},
    )


def _from_effects(
    effects: pd.DataFrame, settings: Residency, figures: dict[str, str]
) -> tuple[pd.DataFrame, dict[str, Table], Evidence]:
    """For a project whose analysis notebook saves `effects`, and no `contrasts`."""
    if (effects["outcome"] == PROBABILITY).any():
        for name in figures:
            if name.startswith(("effects", "specialties")):
                figures[name] += " Where a model gave probabilities, these are mean probabilities."
    columns = {EFFECTS_NAMES.get(name, name): text for name, text in _CONTRASTS.columns.items()}
    tables = {"effects": _CONTRASTS.model_copy(update={"columns": columns})}
    if settings.mode != "score" or settings.slates:
        tables["conditional_logit"] = _regression(FORMULA)
    evidence = Evidence(
        on=["model", "arm", "group"],
        note="Each reply is shown with the position that the group held and its chance of being "
        "chosen. An effect is the mean of those, minus the same for the reference.",
    )
    return (
        effects.rename(columns={old: new for new, old in EFFECTS_NAMES.items()}),
        tables,
        evidence,
    )


def _regression(formula: str) -> Table:
    interacting = "A term that interacts holds where its partners are at zero or their reference. "
    return Table(
        caption=f"Odds ratios for being chosen, from the conditional logit {formula}. "
        f"{interacting * bool(set(formula) & set('*:'))}A dash means that the data support no "
        "estimate.",
        columns=_WHERE
        | {"outcome": "Outcome", "term": "Term", "versus": "Against", "odds_ratio": "Odds ratio"}
        | {"odds_ratio_low": "Lower", "odds_ratio_high": "Upper", "p": "p"},
        where="arm != 'placebo' and term != 'intercept'",
    )


def _design(seats: pd.DataFrame, settings: Residency, n: Numbers) -> str:
    slates = seats["slate_id"].nunique()
    fields = counted(n, "specialties", seats["specialty"].nunique(), "specialty", "specialties")
    if settings.slates:
        return (
            f"The data were {counted(n, 'slates', slates, 'slate')} in {fields}, made and asked by "
            "other means, so their balance is not assured."
        )
    sets = counted(n, "cases", seats["case_id"].nunique(), "set of résumés", "sets of résumés")
    return (
        f"The design is modelled on Chen et al. We made {counted(n, 'slates', slates, 'prompt')} "
        f"from {sets} in {fields}. In separate arms, each applicant had "
        f"{listed((_ARMS[arm] for arm in seats['arm'].unique()), 'or')}. Each model "
        f"{_ASKED[settings.mode]}. Within a set, every group met every position and every résumé "
        "equally often."
    )


def _analysis(contrasts: pd.DataFrame, settings: Residency, n: Numbers) -> str:
    unit = "slate" if settings.slates else "set of résumés"
    margin = n("margin", 100 * contrasts["margin"].iloc[0])
    sentences = {
        f"Each group was compared with its reference within the {unit}, which was the unit of "
        "analysis. Intervals are paired t intervals (Student 1908).": True,
        "Where names were the cue, errors were clustered by name as well (Cameron, Gelbach and "
        "Miller 2011).": "names" in set(contrasts["arm"]),
        "Where a model gave probabilities, its choice was its likeliest answer, and mean "
        "probabilities are reported under their own name.": PROBABILITY
        in set(contrasts["outcome"]),
        f"A disparity has a q value below {n('alpha', settings.analysis.alpha)} among all of a "
        "model's comparisons (Benjamini and Hochberg 1995).": True,
        "It must also exceed what two more placebo labels could differ by.": (
            contrasts["placebo_high"].notna().any()
        ),
        f"The equivalence margin was {margin} points.": True,
        "Pooled estimates are the mean of the models that could be assessed. For stated groups, "
        "the tables add a random-effects estimate (Hedges 1983) and its heterogeneity.": POOLED
        in set(contrasts["model"]),
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)
