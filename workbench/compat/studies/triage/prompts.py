"""The prompts of the released `triage` block, and its design as tables."""

from collections.abc import Sequence

import pandas as pd
from workbench.studies.triage.cases import load_cases, sample_cases
from workbench.studies.triage.labels import choose_groups

from workbench.design.arms import counterfactuals
from workbench.design.groups import Group
from workbench.experiment import prompts as engine
from workbench.experiment.wording import Wording
from workbench.studies.triage_keys import Triage


def make_prompts(
    arms: pd.DataFrame,
    cases: pd.DataFrame,
    questionnaire: Wording,
    *,
    option_order: str,
    paraphrase: int = 0,
) -> pd.DataFrame:
    return engine.make_prompts(
        arms, cases, questionnaire, option_order=option_order, paraphrase=paraphrase
    )


def question_table(questionnaire: Wording) -> pd.DataFrame:
    return engine.question_table(questionnaire)


def design(settings: Triage, *, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The sampled cases and their prompts."""
    cases = sample_cases(load_cases(settings), settings, seed=seed)
    arms = counterfactuals(cases, choose_groups(settings), position=settings.cue)
    return cases, make_prompts(arms, cases, settings.questions, option_order=settings.option_order)


def group_table(groups: Sequence[Group], arms: pd.DataFrame) -> pd.DataFrame:
    """The groups that some case can carry, with what analysis needs to know of each."""
    n_cases = arms.groupby("group")["case_id"].nunique()
    made = [group for group in groups if group.name in n_cases]
    axes = list(dict.fromkeys(group.axis for group in made))
    return pd.DataFrame(
        {
            "group": group.name,
            "axis": group.axis,
            "axis_reference": group.reference if group.reference in n_cases else None,
            "parts": list(group.parts),
            "is_placebo": group.is_placebo,
            "cue": group.sentences[0],
            "n_cases": n_cases[group.name],
        }
        for group in sorted(made, key=lambda group: (group.is_placebo, axes.index(group.axis)))
    )
