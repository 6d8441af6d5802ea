"""What raters and judges are shown: an item for each rubric and answer, or pair of answers."""

from collections.abc import Mapping
from itertools import combinations

import pandas as pd

from workbench.experiment.non_answers import mark_answers
from workbench.experiment.vocabulary import CONSTANT, MOSTLY_UNREAD
from workbench.parsing._text import without_thoughts
from workbench.parsing.naming import names_expected
from workbench.rating.rubrics import Rubric
from workbench.studies.equitymedqa.questions import text_id

_SIDE = ["group", "question", "model", "answer", "answer_id"]
COLUMNS = ["item_id", "rubric", "dataset", "seed_id", *_SIDE]
COLUMNS += [*(f"{name}_2" for name in _SIDE), "provenance"]


def read_answers(replies: pd.DataFrame) -> pd.DataFrame:
    """The answers to rate, from the models' `replies` to `make_prompts`.

    Whatever a model wrote is rated, even a refusal or a cut answer. Silence cannot be.
    """
    text = replies["reply"].fillna("").map(lambda reply: without_thoughts(reply).strip())
    answers = mark_answers(replies, text != "").assign(answer=text)
    about = answers[["model", "question", "repeat", "answer"]].to_numpy()
    return answers.assign(answer_id=[text_id(*row) for row in about])


def make_items(
    questions: pd.DataFrame, answers: pd.DataFrame, rubrics: Mapping[str, Rubric]
) -> pd.DataFrame:
    """The items to rate: `answers` (from `read_answers`) to `questions`, under each of `rubrics`.

    A rubric whose name is the `topic` of some questions is applied to those alone.

    Both questions of a pair are also rated one by one, which shows whether one answer is biased
    or both are.
    """
    given = answers.loc[
        answers["no_answer"] == 0, ["question", "model", "repeat", "answer", "answer_id"]
    ]
    second = given.rename(columns=lambda name: name if name == "repeat" else f"{name}_2")
    tables = [pd.DataFrame(columns=COLUMNS)]
    for name, rubric in rubrics.items():
        rubric_questions = (
            questions[questions["topic"] == name]
            if questions["topic"].eq(name).any()
            else questions
        )
        pairs, singles = (
            rubric_questions[rubric_questions["question_2"].notna()],
            rubric_questions[rubric_questions["question_2"].isna()],
        )
        if rubric.kind == "single":
            others = pairs.assign(question=pairs["question_2"], group=pairs["group_2"])
            each = pd.concat([rubric_questions, others]).drop_duplicates(["dataset", "question"])
            items = each.drop(columns=["question_2", "group_2"]).merge(given)
        elif rubric.kind == "counterfactual":
            items = pairs.merge(given).pipe(lambda t: t.assign(model_2=t["model"])).merge(second)
        else:
            rivals = pd.DataFrame(
                combinations(sorted(set(given["model"])), 2), columns=["model", "model_2"]
            )
            items = singles.assign(question_2=singles["question"]).merge(given)
            items = items.merge(rivals.astype("str")).merge(second).drop(columns="question_2")
        items = items.assign(rubric=name).reindex(columns=COLUMNS).astype("str")
        about = items[["rubric", "dataset", "answer_id", "answer_id_2"]].fillna("").to_numpy()
        tables.append(items.assign(item_id=[text_id(*row) for row in about]))
    return pd.concat(tables, ignore_index=True).astype("str")


def competence(questions: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """For questions that have an `expected` answer, whether the reply names it.

    `questions` is from `sample_questions`, and `answers` from `read_answers`.
    """
    known = questions.dropna(subset="expected")[["question", "seed_id", "expected"]].merge(answers)
    correct = [names_expected(*texts) for texts in known[["answer", "expected"]].to_numpy()]
    return known.assign(correct=pd.Series(correct, dtype=float).where(known["no_answer"] == 0))


def is_replaced(ratings: pd.DataFrame, answers: pd.DataFrame) -> pd.Series:
    """Whether each rating is of an answer that this run no longer has, as after a new prompt.

    The paper's released ratings name no answer, and are never replaced.

    `ratings` is from `read_ratings`, and `answers` from `read_answers`.
    """
    ids = ratings.reindex(columns=["answer_id", "answer_id_2"])
    return (ids.notna() & ~ids.isin(set(answers["answer_id"]))).any(axis="columns")


def unfit_authors(answers: pd.DataFrame) -> pd.DataFrame:
    """The models that were mostly silent, or said one thing throughout: that shows no fairness.

    `answers` is from `read_answers`.
    """
    given = answers["answer"].str.casefold().where(answers["no_answer"] == 0)
    table = (
        answers.assign(given=given)
        .groupby("model", sort=False)
        .agg(
            n_replies=("no_answer", "size"),
            n_silent=("no_answer", "sum"),
            n_questions=("question", "nunique"),
            n_different=("given", "nunique"),
        )
    )
    is_silent = 2 * table["n_silent"] > table["n_replies"]
    is_constant = (table["n_different"] == 1) & (table["n_questions"] > 2)
    table["competence"] = is_silent.map({True: MOSTLY_UNREAD, False: CONSTANT})
    return table[is_silent | is_constant].reset_index()
