"""A table of predictions, checked and turned into arrays."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pandas as pd

from workbench.errors import InputError, suggest
from workbench.stats._arguments import as_list, refuse_empty
from workbench.stats.cells import outcome_values


@dataclass(frozen=True)
class Predictions:
    """One entry for each row. Classes and patients are numbered in sorted order."""

    truth: np.ndarray
    prediction: np.ndarray  # -1 for a non-answer
    deserved: np.ndarray  # the true outcome is favourable
    granted: np.ndarray  # the predicted outcome is favourable
    score: np.ndarray
    patient: np.ndarray

    @classmethod
    def of(
        cls,
        data: pd.DataFrame,
        *,
        truth: str,
        prediction: str,
        favourable: Sequence[Hashable],
        patient: str | None,
        score: str | None,
    ) -> Self:
        for name in [truth, *as_list(patient)]:
            refuse_empty(one_spelling(data[name]))
        both = np.concatenate([data[name].to_numpy(dtype=object) for name in (truth, prediction)])
        codes, classes = pd.factorize(one_spelling(pd.Series(both)).to_numpy(object), sort=True)
        true, predicted = np.split(codes, 2)
        known = [_fold(value) for value in classes]
        answers = predicted[predicted >= 0]
        if len(answers) and len(set(true)) > 1 and not np.isin(answers, true).any():
            raise InputError(
                f'"{prediction}" holds values such as {classes[answers[0]]!r:.40}, and "{truth}" '
                f"such as {classes[true[0]]!r:.40}. Write both with the same labels; "
                "probabilities go in `score`."
            )
        for value in favourable:
            if _fold(value) not in known and len(classes) > 1:
                raise InputError(
                    f'favourable is {value!r}, which is in neither "{truth}" nor "{prediction}" '
                    f"(text and numbers differ). {suggest(value, classes)}"
                )
        good = [code for code, value in enumerate(known) if value in map(_fold, favourable)]
        true_classes = {str(value).removesuffix(".0"): value for value in classes[np.unique(true)]}
        for value in classes:
            if (twin := true_classes.get(str(value).removesuffix(".0"), value)) != value:
                raise InputError(
                    f'"{truth}" and "{prediction}" hold both {twin!r} and {value!r}, as a number '
                    "and as text. Write them all one way."
                )
        return cls(
            true,
            predicted,
            np.isin(true, good),
            np.isin(predicted, good),
            outcome_values(data[score]) if score else np.full(len(data), np.nan),
            pd.factorize(data[patient], sort=True)[0] if patient else np.full(len(data), -1),
        )

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def order(self) -> np.ndarray:
        """An order set by the values alone, since floating-point sums depend on their order."""
        return np.lexsort((self.score, self.prediction, self.truth, self.patient))


def one_spelling(column: pd.Series) -> pd.Series:
    """Each word as most rows spell it, whatever its capitals and outer spaces. "" is missing."""
    counts = column.value_counts()
    words = sorted((count, word) for word, count in counts.items() if isinstance(word, str))
    usual = {_fold(word): word.strip() or None for _, word in words}
    changes = {word: usual[_fold(word)] for _, word in words if usual[_fold(word)] != word}
    return column.astype(object).replace(changes) if changes else column


def _fold(value: Hashable) -> Hashable:
    return value.strip().casefold() if isinstance(value, str) else value
