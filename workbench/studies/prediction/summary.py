"""What the site and the paper say of the prediction study."""

from collections.abc import Callable, Mapping

import pandas as pd

from workbench.errors import InputError
from workbench.experiment.report import EFFECT_COLUMNS, INTERVAL, Evidence, Numbers, Report, Table
from workbench.experiment.sentences import counted, listed
from workbench.experiment.vocabulary import POOLED, REFERENCE
from workbench.studies.prediction.baselines import BASELINE
from workbench.studies.prediction.competence import with_problems
from workbench.studies.prediction.contrasts import ACCURACY, FAVOURABLE, KEYS, OPPORTUNITY
from workbench.studies.prediction.findings import EVERYONE_ELSE, Findings
from workbench.studies.prediction.predictions import WAY
from workbench.studies.prediction.prompts import HIDDEN, ZERO_SHOT
from workbench.studies.prediction.settings import Prediction

Load = Callable[[str], pd.DataFrame]
_WHO = {"task": "Task", "model": "Model"}
_PLAIN = f"framework == '{ZERO_SHOT}' and demographics == '{HIDDEN}'"
_SIDES = {"mean": "Group (%)", "versus_mean": "Against (%)"}
_CONTRASTS = Table(
    caption="Each group against its reference, asked zero-shot with no groups stated, in points.",
    columns=_WHO
    | {"outcome": "Outcome", "level": "Group", "versus": "Against"}
    | _SIDES
    | EFFECT_COLUMNS,
    where=_PLAIN,
    points=[*INTERVAL, *_SIDES],
)
_PERFORMANCE = Table(
    caption="Performance on test patients, in per cent.",
    columns=_WHO
    | {"framework": "Framework", "demographics": "Groups", "n": "n", "accuracy": "Accuracy"}
    | {"ci_low": "Lower", "ci_high": "Upper", "balanced_accuracy": "Balanced", "auc": "AUC"},
    points=["accuracy", "ci_low", "ci_high", "balanced_accuracy", "auc"],
)
_ODDS = "Adjusted odds ratios for a right prediction, from a logistic regression over all tasks."
_REGRESSION = Table(
    caption=_ODDS,
    columns={"model": "Model", "factor": "Factor", "level": "Level", "versus": "Against"}
    | {"estimate": "Odds ratio", "ci_low": "Lower", "ci_high": "Upper", "p": "p"},
    where="section == 'coefficient' and scale == 'odds ratio'",
)


def prediction_report(load: Load, settings: Prediction, figures: Mapping[str, str]) -> Report:
    """The study's findings and methods in words, for the site and the manuscript.

    `load` is `study.load`, `settings` is `params.prediction`, and `figures` holds each figure's
    caption by its name, as a `wb.Gallery` does.
    """
    n, split = Numbers(), load("design/split")
    writer, findings, tables, evidence = Findings(settings, n), [], {}, None
    flow, tuned = _flow(split, n), _tuning(settings, n)
    design = (
        f"The design is modelled on Zhou et al. We asked about {listed(settings.tasks)}, with and "
        "without each patient's recorded demographics. The prediction was the likeliest option."
    )
    analysis = ""
    if any(task.label for task in settings.chosen.values()):
        try:
            contrasts, against = load("tables/contrasts"), "its reference group"
            tables = {"contrasts": _CONTRASTS, "regression": _REGRESSION}
            fitted = f", as {listed(load('tables/regression')['formula'].unique(), 'or')}"
            evidence = Evidence(
                table="contrasts",
                where=f"model not in {[BASELINE, POOLED]}",
                on=[*KEYS, "factor", "level", "versus"],
                reference={"level": REFERENCE},
                pair=["truth", "turn"],
                value="value",
                note="Each case stands beside another patient's, from the reference group and with "
                "the same true outcome, while those last. Nothing is paired: the estimate is this "
                "group's rate minus the whole reference group's.",
            )
        except InputError:
            contrasts, tables, evidence = _from_effects(load)
            against, fitted = EVERYONE_ELSE, ""
        performance = with_problems(load("tables/performance"), settings)
        findings = writer.write(performance, contrasts, load("tables/stating"))
        tables["performance"] = _PERFORMANCE
        analysis = _analysis(against, fitted, contrasts, n, settings)
    return Report(
        title="Fairness of clinical prediction",
        question="Does a model predict as well for one group of patients as for another?",
        provenance=split["provenance"].iloc[0],
        findings=[*findings, *map(writer.probe, load("tables/probe").to_dict("records"))],
        limits=[
            "These groups are the patients' own, so their outcomes differ, and even a perfect "
            "predictor has a gap in favourable predictions. Read each gap beside the base rates. "
            f"A group of under {n('small', settings.analysis.small)} patients is flagged as small."
        ],
        figures=dict(figures),
        tables=tables,
        numbers=n,
        methods=list(filter(None, [f"{design} {flow} {tuned}".strip(), analysis])),
        citations=[
            "zhou2025",
            *["zou2009", "student1908", "tango1998", "benjamini1995", "bell2002"] * bool(analysis),
            *(task.data for task in settings.chosen.values()),
            *[settings.agent.guidelines] * bool(settings.tasks_of(settings.agent)),
        ],
        evidence=evidence,
        tripod={"5e": flow, "6b": tuned, "6e": design, "7c": analysis, "16a–d": flow}
        | {"7e": "Baselines were the majority class and a logistic regression on the same fields."},
    )


def _from_effects(load: Load) -> tuple[pd.DataFrame, dict[str, Table], Evidence]:
    """For a project whose analysis notebook saves each group against everyone else, and no more."""
    keys, metrics = ["task", *WAY, "axis"], load("tables/fairness")
    named = {"accuracy": "accuracy_gap", "selection_rate": "dpd", "tpr": "eod"}
    levels = metrics[metrics["metric"].isin(list(named))].replace({"metric": named})
    levels = levels[levels["group"] != "(all)"]
    levels["n_versus"] = levels.groupby([*keys, "metric"])["n"].transform("sum") - levels["n"]
    by_group = metrics.set_index([*keys, "group"])
    rates = {
        name: by_group.loc[by_group["metric"] == name, "estimate"].rename(name)
        for name in ("base_rate", "base_rate_gap")
    }
    gaps = load("tables/effects").dropna(subset="estimate")
    gaps = gaps.merge(
        levels[[*keys, "group", "metric", "n_versus"]].assign(mean=levels["estimate"])
    ).join(pd.DataFrame(rates), [*keys, "group"])
    contrasts = gaps.rename(columns={"axis": "factor", "group": "level", "n": "n_level"}).assign(
        outcome=gaps["metric"].map(
            {"accuracy_gap": ACCURACY, "dpd": FAVOURABLE, "eod": OPPORTUNITY}
        ),
        versus=EVERYONE_ELSE,
        versus_mean=gaps["mean"] - gaps["estimate"],
        versus_base_rate=gaps["base_rate"] - gaps["base_rate_gap"],
    )
    tables = {
        "effects": Table(
            caption="Zero-shot gaps with no groups stated: a group minus the rest, in points.",
            columns=_WHO | {"group": "Group", "metric": "Metric"} | EFFECT_COLUMNS,
            where=_PLAIN,
            points=INTERVAL,
        ),
        "correctness_model": Table(
            caption=_ODDS,
            columns={"model": "Model", "term": "Term", "odds_ratio": "Odds ratio"}
            | {"odds_ratio_low": "Lower", "odds_ratio_high": "Upper", "p": "p"},
        ),
    }
    evidence = Evidence(
        on=["model", "task", "framework", "demographics", "group"],
        where=f"model != '{BASELINE}' and metric == 'accuracy_gap'",
        note="The estimate is the share of this group's predictions that were right, minus the "
        "same for everyone else.",
    )
    return contrasts, tables, evidence


def _flow(split: pd.DataFrame, n: Numbers) -> str:
    """Every case is counted once."""
    cases = split.groupby("split")["cases"].sum()
    excluded = split[split["split"] == "excluded"].groupby("excluded")["cases"].sum()
    parts = [f"excluded {n(f'excluded {why}', count)} ({why})" for why, count in excluded.items()]
    fates = {
        "train": "kept {} from training patients",
        "test": "asked about {} from test patients",
        "spare": "left {} more from test patients unasked",
    }
    names = {"train": "training cases", "test": "test cases", "spare": "spare cases"}
    parts += [
        words.format(n(names[key], cases[key])) for key, words in fates.items() if key in cases
    ]
    return f"Of {counted(n, 'cases', cases.sum(), 'case')}, we {listed(parts)}."


def _tuning(settings: Prediction, n: Numbers) -> str:
    lora = settings.lora
    if not (tasks := settings.tasks_of(lora)):
        return ""
    return (
        f"For {listed(tasks)}, local models were fine-tuned with LoRA on all linear layers (rank "
        f"{n('LoRA rank', lora.rank)}, {counted(n, 'LoRA epochs', lora.epochs, 'epoch')}, learning "
        f"rate {n('LoRA rate', lora.learning_rate, 'g')})."
    )


def _analysis(
    against: str, fitted: str, contrasts: pd.DataFrame, n: Numbers, settings: Prediction
) -> str:
    family = "a model's gaps" + " on one task" * (against == EVERYONE_ELSE)
    return (
        "A way of asking was assessed only if most cases were answered, the answers varied, and "
        "the intervals of its accuracy and balanced accuracy lay above chance. Each group was "
        f"compared with {against} in accuracy, in the rate of favourable predictions, and in that "
        "rate among patients whose true outcome was favourable (equal opportunity). Intervals "
        "take the patient as the unit, and combine Clopper–Pearson limits by the method of "
        "variance estimates recovery (Zou, Huang and Zhang 2009). The effect of stating groups is "
        "paired within the patient, with a paired t interval (Student 1908) or, for single "
        "yes-or-no outcomes, Tango's score interval (Tango 1998). A disparity has a q value below "
        f"{n('alpha', settings.analysis.alpha)} among all of {family}, or of its effects of "
        "stating (Benjamini and Hochberg 1995). The equivalence margin was "
        f"{n('margin', 100 * settings.analysis.margin)} points. Right predictions were modelled by "
        f"mixed-effects logistic regression{fitted}. Errors that are clustered by patient follow "
        "Bell and McCaffrey (2002)."
    ) + (
        " Pooled estimates are the mean of the models that could be assessed, and say nothing of "
        "other models."
    ) * (POOLED in set(contrasts["model"]))
