"""The two studies of ratings, built from a few settings and run in memory."""

import pandas as pd
from planted import replied

from workbench.experiment.steps import REPLIES, Gathered, Step, run_steps
from workbench.pipeline.params import Params
from workbench.resources import starter

SETS = [str(starter("equitymedqa/questions.csv"))]
PLANTED = str(starter("judges/planted.csv"))


def params_of(authors=("ann", "bob"), judges=(), *, asking=None, judging=None):
    models = {key: {"name": f"{key}-1", "studies": ["equitymedqa"]} for key in authors}
    models |= {key: {"name": f"{key}-2", "studies": ["judges"]} for key in judges}
    return Params(
        studies=["equitymedqa", *["judges"] * bool(judges)],
        models=models,
        equitymedqa={"sets": SETS, "sample": "all", "ratings": "no folder"} | (asking or {}),
        judges={"items": PLANTED, "dimensions": {}} | (judging or {}),
    )


def gather(params, judge=None, study="equitymedqa"):
    """The experiment and its replies. `judge(key, prompts)` gives the arguments of `replied`."""

    def ask(step, key, prompts):
        said = judge(key, prompts) if "options" in prompts else {"text": f"{key.title()} says so."}
        return replied(prompts, **said)

    experiment = params.experiment_of(study)
    steps = [Step(REPLIES, lambda *_: [experiment.prompts()]), *experiment.steps()]
    own = params.models_for(study)
    return experiment, run_steps(steps, Gathered(), ask, lambda step: step.models or own)


def rated(params, judge=None):
    """The experiment, once it has read its replies, and its answers."""
    experiment, gathered = gather(params, judge)
    return experiment, experiment.read(gathered)


def passes(key, prompts):
    return {"text": pd.Series([options[0] for options in prompts["options"]])}
