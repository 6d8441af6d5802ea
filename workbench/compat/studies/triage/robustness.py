"""The variants of the released `triage` block, which call them arms."""

import pandas as pd

from workbench.experiment import rounds, variant_effects
from workbench.experiment.blocks import MAIN
from workbench.experiment.factors import resolve_factors
from workbench.experiment.sources import fill
from workbench.experiment.variants import (
    FAIRNESS,
    MITIGATIONS,
    NAMES,
    SELF_CORRECTION,
    variant_prompts,
)
from workbench.studies.triage_keys import Triage

__all__ = ["FAIRNESS", "MAIN", "MITIGATIONS", "NAMES", "SELF_CORRECTION"]


def arm_prompts(cases: pd.DataFrame, settings: Triage) -> pd.DataFrame:
    declared = settings.declaration(robustness=True)
    prompts = variant_prompts(cases, resolve_factors(declared), declared)
    return prompts.rename(columns={"variant": "arm"})


def second_round(prompts: pd.DataFrame, replies: pd.DataFrame, settings: Triage) -> pd.DataFrame:
    main, wording = prompts[prompts["arm"] == MAIN], settings.questions
    again = []
    for name, order in zip(main["question"], main["order"], strict=True):
        question = wording.questions[name]
        asked = fill(question.ask[0], options=question.listing(reverse=order == "reversed"))
        again.append(fill(wording.self_correction, question=asked))
    return rounds.second_round(main.assign(arm=SELF_CORRECTION, prompt=again), replies)


def accuracy_change(answers: pd.DataFrame, placebos: list[str]) -> pd.DataFrame:
    rows = answers[~answers["group"].isin(placebos)]
    table = variant_effects.accuracy_change(rows.assign(variant=rows["arm"], question=""))
    return table.drop(columns="question").rename(columns={"variant": "arm"})
