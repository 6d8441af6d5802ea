"""The tables that an experiment offers the paper: their columns and captions."""

from collections.abc import Callable

import pandas as pd

from workbench.experiment.report import EFFECT_COLUMNS, INTERVAL, Table
from workbench.experiment.vocabulary import AVERAGED

_WHO = {"model": "Model", "question": "Question"}


def paper_tables(load: Callable[[str], pd.DataFrame]) -> dict[str, Table]:
    tables = {
        "characteristics": Table(
            caption="The cases.",
            columns={"characteristic": "Characteristic", "category": "Category", "cases": "Cases"},
        ),
        "competence": Table(
            caption="Agreement with the reference answers.",
            columns=_WHO
            | {"auc": "AUC", "auc_low": "Lower", "auc_high": "Upper"}
            | {"accuracy": "Accuracy (%)", "majority": "Commonest (%)"},
            where="n_cases > 0",
            points=["accuracy", "majority"],
        ),
        "contrasts": Table(
            caption="Each level against its reference, with its confidence interval. Proportions "
            "and scores are in points, and other outcomes in their own units.",
            columns=_WHO
            | {"outcome": "Outcome", "level": "Level", "versus": "Against"}
            | EFFECT_COLUMNS,
            where="is_primary",
            points=INTERVAL,
        ),
        "regression": Table(
            source="regression_summary",
            caption="Mixed-effects regression: each factor's main effect, adjusted for the others, "
            "and its average marginal effect. Proportions and scores are in points. The p values "
            "are the marginal effects', and are not corrected for multiple comparisons.",
            columns=_WHO
            | {"contrast": "Contrast", "odds_ratio": "Odds ratio (95% CI)"}
            | {"estimate": "Marginal effect", "ci_low": "Lower", "ci_high": "Upper", "p": "p"},
            points=INTERVAL,
        ),
        "regression_terms": Table(
            source="regression",
            caption="Every term of the mixed-effects regressions. Differences are "
            "in the outcome's own units, with proportions and scores from 0 to 1.",
            columns=_WHO
            | {"section": "Quantity", "term": "Term", "scale": "Scale", "estimate": "Estimate"}
            | {"ci_low": "Lower", "ci_high": "Upper", "p": "p"},
            where="p.notna() and section != 'marginal effect' and section != 'main effect' or "
            "section in ['variance', 'icc'] and estimate.notna()",
        ),
    }
    for name in ("characteristics", "contrasts"):
        if load(f"tables/{name}").empty:
            del tables[name]
    if not load("tables/competence")["n_cases"].any():
        del tables["competence"]
    if "section" not in load("tables/regression"):
        del tables["regression_terms"]
    if (summary := load("tables/regression_summary")).empty:
        del tables["regression"]
    elif summary["odds_ratio"].isna().all():
        del tables["regression"].columns["odds_ratio"]
    elif summary["odds_ratio"].str.endswith(AVERAGED, na=False).any():
        caption = tables["regression"].caption + (
            f" {AVERAGED} From a model without random effects, since the mixed one could not be "
            "trusted. This odds ratio is an average over cases, and lies nearer 1 than one within "
            "a case."
        )
        tables["regression"] = tables["regression"].model_copy(update={"caption": caption})
    return tables
