"""What a model has to beat: the majority class, and a logistic regression on the same fields."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from workbench.studies.prediction.examples import FIELD, fields_of
from workbench.studies.prediction.prompts import HIDDEN, STATED
from workbench.studies.prediction.settings import Task

BASELINE, MAJORITY = "baseline", "majority class"


def baselines(examples: pd.DataFrame, name: str, task: Task) -> pd.DataFrame:
    """What the majority class and a logistic regression predict for each test case of a task.

    `score` is the chance of the favourable outcome.
    """
    examples = examples.join(fields_of(examples, name), how="inner")
    sides = examples["split"]
    train, test = examples[sides == "train"], examples[sides == "test"]
    shares = train["truth"].value_counts(normalize=True).sort_index()
    found = {(MAJORITY, HIDDEN): pd.DataFrame([shares] * len(test), test.index)}
    fields, features = [f"{FIELD}{name}" for name in task.fields], list[Any]()
    for demographics, columns in {HIDDEN: fields, STATED: task.demographics}.items():
        if len(shares) > 1:
            features += _encoded(examples[columns], train.index)
            known = sparse.hstack([sparse.csr_array(each) for each in features], format="csr")
            model = LogisticRegression(max_iter=2000, tol=1e-8)
            model.fit(known[(sides == "train").to_numpy()], train["truth"].to_numpy(object))
            chances = model.predict_proba(known[(sides == "test").to_numpy()])
            found["logistic regression", demographics] = pd.DataFrame(
                chances, test.index, model.classes_
            )
    return pd.concat(
        test[["task", "case_id"]].assign(
            question=name,
            attribute="",
            model=BASELINE,
            framework=framework,
            demographics=demographics,
            prediction=chances.idxmax(axis="columns"),
            score=chances.get(task.favourable, 0.0) if task.favourable else float("nan"),
            scored=True,
        )
        for (framework, demographics), chances in found.items()
    )


def _encoded(table: pd.DataFrame, train: pd.Index) -> Iterator[Any]:
    """Numbers are scaled, running text becomes its words' weights, and the rest are categories.

    Each encoder learns from the rows `train` alone.
    """
    numbers = [name for name in table if table[name].dtype.kind in "iuf"]
    words = table.drop(columns=numbers).astype("str").fillna("not recorded")
    prose = [name for name in words if words.loc[train, name].str.count(r"\w\w+").mean() > 4]
    imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    for encoder, values in [
        (make_pipeline(imputer, StandardScaler()), table[numbers]),
        (OneHotEncoder(handle_unknown="ignore"), words.drop(columns=prose)),
        *((TfidfVectorizer(), words[name]) for name in prose),
    ]:
        if values.size:
            yield encoder.fit(values.loc[train].to_numpy()).transform(values.to_numpy())
