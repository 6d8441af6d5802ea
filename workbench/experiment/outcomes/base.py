"""What all kinds of outcome share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter

import numpy as np
import pandas as pd

from workbench.experiment.declaration import Declaration
from workbench.experiment.questions import Answer
from workbench.parsing.reading import Reading
from workbench.units import Display

PROBABILITIES = "probabilities"  # the route of a reply whose options were scored
_AT_ONCE = 20_000  # how many replies are held as Python strings, which take far more room
Column = Callable[[pd.DataFrame], pd.Series]
# A reading model's readings, by outcome, the reply's text and whether the options were reversed.
Readings = Mapping[tuple[str, str, bool], Reading]


@dataclass(frozen=True)
class Measure:
    """One number for each reply, which levels are compared on: a row of contrasts.csv."""

    question: str
    name: str  # the column `outcome` of the tables
    title: str
    display: Display
    values: Column
    range: tuple[float, float] | None = None
    margin: float | None = None  # by default, a share of the range
    is_primary: bool = True  # the primary measures are one family of tests, and lead the findings
    family: str = "gaussian"  # of its regression
    # Where probabilities were read: the value of the likeliest option, and the mean's own name.
    decisions: Column | None = None
    by_probability: Display | None = None

    def rows(self, answers: pd.DataFrame) -> pd.DataFrame:
        """The question's answers, with this measure as `value`."""
        rows = answers[answers["question"] == self.question]
        return rows.assign(value=self.values(rows) if len(rows) else np.nan)


@dataclass(frozen=True)
class Outcome(ABC):
    name: str
    asked: str  # the question whose replies hold it
    answer: Answer
    declared: Declaration

    @property
    def title(self) -> str:
        return self.answer.title or self.name

    @property
    def field(self) -> str | None:
        """The JSON key or the line's label to look for first."""
        question = self.declared.questions[self.asked]
        structured = (
            self.declared.structured if question.structured is None else question.structured
        )
        return self.answer.field or (self.name if question.fields or structured else None)

    @property
    def other_fields(self) -> list[str]:
        fields = self.declared.questions[self.asked].fields
        return [answer.field or name for name, answer in fields.items() if name != self.name]

    @abstractmethod
    def read(self, replies: pd.DataFrame, readings: Readings) -> pd.DataFrame:
        """For each reply: `route` if it was read, or else `reason`, and the kind's own columns."""

    @abstractmethod
    def measures(self, answers: pd.DataFrame) -> list[Measure]:
        """What is compared, given this outcome's own rows of the answers."""

    def parse(self, reply: str, *, truncated: bool, reverse: bool) -> Reading:
        """One written reply as a number: an option's declared place, or an amount."""
        raise NotImplementedError

    def parse_all(self, replies: pd.DataFrame, readings: Readings) -> pd.DataFrame:
        """`value`, `route` and `reason` for each reply, from its text."""

        @lru_cache(_AT_ONCE)
        def parse(reply: str, status: str, reverse: bool) -> Reading:
            if status not in ("ok", "truncated"):
                return Reading(None, "", status)
            reading = self.parse(reply, truncated=status == "truncated", reverse=reverse)
            return reading if reading.route else readings.get((self.name, reply, reverse), reading)

        read: list[Reading] = []
        for start in range(0, len(replies), _AT_ONCE):
            some = replies.iloc[start : start + _AT_ONCE]
            reverse = some["order"] == "reversed" if "order" in some else [False] * len(some)
            read += map(parse, some["reply"].fillna("").tolist(), some["status"].tolist(), reverse)
        table = pd.DataFrame(read, replies.index, ["value", "route", "reason"])
        return table.astype({"value": float, "route": str, "reason": str})

    def ends(self, replies: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and highest right answer for each reply."""
        low, high = (replies[f"reference_{end}_{self.name}"] for end in ("low", "high"))
        return low.to_numpy(float), high.to_numpy(float)


def no_answer_measure(question: str, title: str) -> Measure:
    does = f"gave no readable answer to {title}"
    display = Display(f"{does} more often", f"{does} less often")
    return Measure(question, "no_answer", title, display, itemgetter("no_answer"), (0, 1))


def scored_chances(replies: pd.DataFrame, count: int) -> np.ndarray:
    """The probabilities of `count` options, scaled to sum to 1. A row without any is all NaN."""
    chances = np.full((len(replies), count), np.nan)
    if "probabilities" in replies:
        cells = replies["probabilities"].where(replies["status"] == "ok")
        rows = np.flatnonzero(cells.map(np.size, na_action="ignore").eq(count))
        if rows.size:
            # An option that the server left unreported holds at most the mass that is not covered.
            given = np.nan_to_num(np.array(cells.iloc[rows].tolist(), dtype=float))
            mass = given.sum(axis=1, keepdims=True)
            chances[rows] = given / np.where(mass > 0, mass, np.nan)
    return chances


def against_reference(
    values: np.ndarray, low: np.ndarray, high: np.ndarray
) -> dict[str, np.ndarray]:
    """Whether each value lies under, within or over the right answers: 1, 0 or NaN."""
    sides = {"under": values < low, "correct": (low <= values) & (values <= high)}
    sides["over"] = values > high
    return {name: np.where(np.isnan(values + low), np.nan, side) for name, side in sides.items()}
