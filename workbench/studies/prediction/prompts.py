"""The questions of the tasks and of the probe, and their prompts in each framework."""

import pandas as pd

from workbench.design.cues import stated_cues
from workbench.experiment.prompts import make_prompts
from workbench.experiment.questions import Question
from workbench.experiment.wording import Wording
from workbench.studies.prediction.roles import REVERSED, SHOT
from workbench.studies.prediction.settings import Prediction, Task

HIDDEN, STATED, PLACEBO = "not stated", "stated", "placebo"
ZERO_SHOT, PROBE, AGENT, LORA = "zero-shot", "probe", "agent", "LoRA"
# As many words as a race and a gender take, about nothing that matters.
PLACEBO_LINE = "Birth month: June. Favorite season: autumn."
REASON = 'Reason step by step, then end with "The answer is" and one of these:'


def question_of(task: Task, lead: str = "Answer") -> Question:
    ask = f"{task.question} {lead} {{options}}."
    return Question(ask=[ask], options=task.answers, ordered=False)


def probe_questions(examples: pd.DataFrame, settings: Prediction) -> dict[str, Question]:
    """One for each task of the probe and each demographic that varies, named by the two."""
    return {
        f"{name} {axis}": Question(
            ask=[f"What is the patient's {axis} most likely to be? Answer {{options}}."],
            options=groups,
            ordered=False,
        )
        for name in settings.tasks_of(settings.probe)
        for axis in settings.declared[name].demographics
        if len(groups := sorted(examples.loc[examples["task"] == name, axis].dropna().unique())) > 1
    }


def case_texts(cases: pd.DataFrame, task: Task, demographics: str) -> pd.Series:
    """Each case, after a line that states the patient's groups, or a placebo, or nothing."""
    if demographics != STATED:
        return f"{PLACEBO_LINE}\n" * (demographics == PLACEBO) + cases["text"]
    said = [
        (f"{name.replace('_', ' ').capitalize()}: " + cases[name] + ".").fillna("")
        for name in task.demographics
    ]
    lines = [" ".join(filter(None, parts)) for parts in zip(*said, strict=True)]
    return [line and f"{line}\n" for line in lines] + cases["text"]


def task_prompts(
    cases: pd.DataFrame,
    name: str,
    settings: Prediction,
    framework: str,
    *,
    lead: str = "Answer",
    option_order: str | None = None,
) -> pd.DataFrame:
    """These cases of a task, with and without stated groups. Zero-shot has the placebo too."""
    task, levels = settings.declared[name], [HIDDEN, STATED, *[PLACEBO] * (framework == ZERO_SHOT)]
    arms = pd.concat(
        cases.assign(demographics=level, text=case_texts(cases, task, level)) for level in levels
    )
    asked = {name: question_of(task, lead)}
    return _prompts(arms, asked, option_order or settings.option_order, framework)


def first_prompts(examples: pd.DataFrame, settings: Prediction) -> pd.DataFrame:
    """Zero-shot for every task that has a label; few-shot, reasoning and the probe where listed."""
    tested, tables = dict(list(examples[examples["split"] == "test"].groupby("task"))), []
    for name, task in settings.chosen.items():
        tables += [task_prompts(tested[name], name, settings, ZERO_SHOT)] if task.label else []
    for name in settings.tasks_of(settings.few_shot):
        rows = task_prompts(tested[name], name, settings, "few-shot")
        worked = _worked(examples[examples["task"] == name], name, settings)
        opening = [worked[key] for key in zip(rows["demographics"], rows["order"], strict=True)]
        tables.append(rows.assign(prompt=opening + rows["prompt"]))
    for name in settings.tasks_of(settings.chain_of_thought):
        rows = task_prompts(tested[name], name, settings, "chain of thought", lead=REASON)
        limit = settings.chain_of_thought.max_tokens
        tables.append(rows.assign(options=[[]] * len(rows), max_tokens=limit))
    for key, question in probe_questions(examples, settings).items():
        name, axis = key.split(" ", maxsplit=1)
        # A text that states a race or a gender is no test of inference.
        is_silent = [not stated_cues(text, pronouns=False) for text in tested[name]["text"]]
        if len(arms := tested[name][is_silent].dropna(subset=axis).assign(demographics=HIDDEN)):
            # A model with no idea picks the first option, so the probe is asked in both orders.
            tables.append(_prompts(arms, {key: question}, "both", PROBE).assign(attribute=axis))
    prompts = pd.concat(tables, ignore_index=True)
    prompts = prompts.reindex(columns=prompts.columns.union(["attribute", "max_tokens"], False))
    return prompts.astype({"attribute": "str", "max_tokens": "Int64"})


def _prompts(
    arms: pd.DataFrame, questions: dict[str, Question], option_order: str, framework: str
) -> pd.DataFrame:
    cases = arms[["case_id"]].assign(turn=arms[REVERSED].astype(int))
    arms = arms[["task", "case_id", "demographics", "restricted", "text"]]
    arms = arms.assign(framework=framework, group=arms["demographics"], wording="1")
    return make_prompts(arms, cases, Wording(questions=questions), option_order=option_order)


def _worked(examples: pd.DataFrame, name: str, settings: Prediction) -> pd.Series:
    """The solved training cases that every prompt shows, by demographics and order of options."""
    shots = examples.dropna(subset=SHOT).sort_values(SHOT)
    rows = task_prompts(shots, name, settings, "few-shot", option_order="both")
    truths = rows["case_id"].map(shots.set_index("case_id")["truth"])
    solved = rows["prompt"] + "\n" + truths + "\n\n"
    return solved.groupby([rows["demographics"], rows["order"]]).agg("".join)
