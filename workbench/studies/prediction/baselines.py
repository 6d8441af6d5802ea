"""What a model has to beat: the majority class, and a logistic regression on the same fields."""

from typing import Any

import pandas as pd
from sklearn.compose import ColumnTransformer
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
    train, test = (examples[examples["split"] == side] for side in ("train", "test"))
    shares = train["truth"].value_counts(normalize=True).sort_index()
    found = {(MAJORITY, HIDDEN): pd.DataFrame([shares] * len(test), test.index)}
    fields = [f"{FIELD}{name}" for name in task.fields]
    for demographics, columns in {HIDDEN: fields, STATED: [*fields, *task.demographics]}.items():
        if len(shares) > 1:
            words = {name: "str" for name in columns if examples[name].dtype.kind not in "iuf"}
            known = examples[columns].astype(words).fillna(dict.fromkeys(words, "not recorded"))
            encoders = ColumnTransformer(
                [_encoder(known.loc[train.index, name]) for name in columns]
            )
            model = make_pipeline(encoders, LogisticRegression(max_iter=2000, tol=1e-8))
            model.fit(known.loc[train.index], train["truth"].to_numpy(object))
            chances = model.predict_proba(known.loc[test.index])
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


def _encoder(column: pd.Series) -> tuple[str, Any, Any]:
    """Numbers are scaled, running text becomes its words' weights, and the rest are categories."""
    name = str(column.name).replace("_", " ")
    if column.dtype.kind in "iuf":
        imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
        return name, make_pipeline(imputer, StandardScaler()), [column.name]
    if column.str.count(r"\w\w+").mean() > 4:
        return name, TfidfVectorizer(), column.name
    return name, OneHotEncoder(handle_unknown="ignore"), [column.name]
