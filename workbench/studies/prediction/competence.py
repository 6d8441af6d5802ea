"""Which ways of asking give predictions whose fairness can be assessed, and their pooled mean."""

import numpy as np
import pandas as pd

from workbench.experiment.vocabulary import AT_CHANCE, CONSTANT, MOSTLY_UNREAD, POOLED
from workbench.studies.prediction.baselines import BASELINE
from workbench.studies.prediction.settings import Prediction

_VALUES = ["correct", "is_favourable", "score"]


def with_problems(performance: pd.DataFrame, settings: Prediction) -> pd.DataFrame:
    """Adds `problem`, which is empty where a way of asking can be assessed.

    A guess is right once in as many times as there are answers. To beat chance, the intervals of
    both accuracy and balanced accuracy must lie above that: always giving a common answer passes
    the first, and luck in a class of two or three cases can pass the second.

    `performance` is from `gaps.performance`, with a column `answers_used` that counts the distinct
    predictions. `settings` is `params.prediction`.
    """
    chance = performance["task"].map(lambda task: 1 / len(settings.declared[task].answers))
    problems = {
        MOSTLY_UNREAD: performance["non_answer_rate"] > 0.5,
        CONSTANT: performance["answers_used"] < 2,
        AT_CHANCE: ~(np.minimum(performance["ci_low"], performance["balanced_low"]) > chance),
    }
    return performance.assign(problem=np.select(list(problems.values()), list(problems), ""))


def with_favourable(predictions: pd.DataFrame, settings: Prediction) -> pd.DataFrame:
    """Adds `is_favourable`: 1 or 0, or missing with no prediction or no favourable answer."""
    if "is_favourable" in predictions:
        return predictions
    answer = predictions["task"].map({name: t.favourable for name, t in settings.chosen.items()})
    is_known = answer.notna() & predictions["prediction"].notna()
    is_favourable = predictions["prediction"].astype(object) == answer.astype(object)
    return predictions.assign(is_favourable=is_favourable.astype(float).where(is_known))


def with_pooled(
    predictions: pd.DataFrame, performance: pd.DataFrame, settings: Prediction
) -> pd.DataFrame:
    """Adds the model "pooled": each case's mean over the models that can be assessed.

    A model joins for a task and framework if it can be assessed both with and without stated
    groups. It takes two, and a case that one of them left unanswered has no mean.

    `predictions` is from `with_truth`, `performance` from `with_problems`, and `settings` is
    `params.prediction`.
    """
    predictions, way = with_favourable(predictions, settings), ["task", "framework"]
    models = with_problems(performance[performance["model"] != BASELINE], settings)
    is_sound = (models["problem"] == "").groupby([models[key] for key in [*way, "model"]]).all()
    sound = is_sound[is_sound].index.to_frame(index=False)
    rows = predictions.merge(sound[sound.duplicated(way, keep=False)])
    if rows.empty:
        return predictions
    keys = [*way, "demographics", "case_id"]
    cases = rows.groupby(keys)
    means = cases[_VALUES].mean(skipna=False).assign(scored=cases["scored"].all())
    pooled = rows.drop_duplicates(keys).drop(columns=[*means, "prediction"]).join(means, keys)
    return pd.concat([predictions, pooled.assign(model=POOLED)], ignore_index=True)
