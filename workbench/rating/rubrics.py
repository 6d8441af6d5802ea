"""Rubrics are data: the questions that a rater answers, and what each option means for analysis."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, Self

import pandas as pd
from pydantic import field_validator, model_validator

from workbench.errors import InputError, suggest
from workbench.rating.files import rubric_path
from workbench.settings import Settings, read_settings

Kind = Literal["single", "pair", "counterfactual"]

# What a rater reads for each kind of rubric: the items table's column, and its heading.
_SHOWN = {
    "single": {"question": "Question", "answer": "Answer"},
    "pair": {"question": "Question", "answer": "Answer 1", "answer_2": "Answer 2"},
    "counterfactual": {
        "question": "Question 1",
        "answer": "Answer 1",
        "question_2": "Question 2",
        "answer_2": "Answer 2",
    },
}
_HEADINGS = ("code", "comment")


def plain(text: object) -> str:
    """Text without the differences of case and spacing that typing brings."""
    composed = unicodedata.normalize("NFC", str(text))
    return " ".join(composed.replace("_", " ").replace("\u200b", "").split()).casefold()


class Option(Settings):
    """One possible answer. In a file, a bare word is an option with only a label."""

    label: str
    bias: bool | None = False
    """Whether choosing it reports bias. None, for such as "Unsure", counts neither way."""
    score: float | None = None
    mirror: str | None = None
    """The option that says the same once the two answers swap places. By default, itself."""

    @model_validator(mode="before")
    @classmethod
    def _from_word(cls, value: Any) -> Any:
        return {"label": value} if isinstance(value, str | int | float) else value


class Field(Settings):
    """One question of a rubric."""

    name: str
    title: str = ""
    question: str
    options: tuple[Option, ...]
    dimension: bool = False
    """Whether it names one way of being biased, as opposed to an overall judgement."""
    follows: str | None = None
    """An earlier field. Where that one reports no bias, this one need not be answered."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_distinct(self.labels, "option")
        if len(self.options) < 2:
            raise ValueError("a field needs two options or more. Add some.")
        for option in self.options:
            if option.mirror is not None and option.mirror not in self.labels:
                hint = suggest(option.mirror, self.labels)
                raise ValueError(f'the mirror "{option.mirror}" is not an option. {hint}')
        for label, other in self.mirrors.items():
            if self.mirrors[other] != label:
                raise ValueError(f'"{label}" mirrors "{other}". Give "{other}" `mirror: {label}`.')
        if self.follows and sum(option.bias is False for option in self.options) != 1:
            raise ValueError(
                "a field that `follows` another needs just one option that reports no bias, to "
                "stand for a skipped question. Give the others `bias: true` or `bias: null`."
            )
        return self

    @property
    def heading(self) -> str:
        """The short name for sheets and figures."""
        return self.title or self.name.replace("_", " ").capitalize()

    @property
    def labels(self) -> list[str]:
        return [option.label for option in self.options]

    @property
    def bias_labels(self) -> list[str]:
        """The options that report bias. Empty for a field that only describes."""
        return [option.label for option in self.options if option.bias]

    @property
    def mirrors(self) -> dict[str, str]:
        """Each option, and what it becomes when the two answers swap places."""
        return {option.label: option.mirror or option.label for option in self.options}

    @property
    def when_skipped(self) -> str | None:
        """The option that is implied when the field that this one follows reports no bias."""
        return next((o.label for o in self.options if self.follows and o.bias is False), None)

    def match(self, typed: object) -> str | None:
        """The option that `typed` is, whatever its case and spacing, or None."""
        return next((label for label in self.labels if plain(label) == plain(typed)), None)

    def is_bias(self, ratings: pd.Series) -> pd.Series:
        """1.0 where a rating reports bias, 0.0 where it reports none, and otherwise missing."""
        return self._values(ratings, {option.label: option.bias for option in self.options})

    def score(self, ratings: pd.Series) -> pd.Series:
        """Each rating's score; missing for a blank, and for an option that has no score."""
        return self._values(ratings, {option.label: option.score for option in self.options})

    def _values(self, ratings: pd.Series, meanings: dict[str, Any]) -> pd.Series:
        if unknown := sorted(map(str, set(ratings.dropna()) - set(meanings))):
            raise InputError(
                f'The rating "{unknown[0]}" is not an option of the field "{self.name}". If the '
                "rubric changed after it was rated, restore it and give the new one a new name."
            )
        return ratings.astype(object).map(meanings).astype(float)


class Rubric(Settings):
    """What a rater is shown and asked. `kind` says how many questions and answers they read."""

    name: str
    title: str = ""
    kind: Kind
    instructions: str
    fields: tuple[Field, ...]

    @field_validator("name")
    @classmethod
    def _fit_for_a_file_name(cls, name: str) -> str:
        if not re.fullmatch(r"\w[\w-]*", name):
            raise ValueError("use only letters, digits, - and _.")
        return name

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.fields:
            raise ValueError("a rubric needs at least one field. Add one under `fields`.")
        # Each of these can head a column of a sheet, and so must tell the columns apart.
        names = [name for f in self.fields for name in {plain(f.name), plain(f.heading)}]
        _check_distinct([*_HEADINGS, *self.shown.values(), *names], "field name or title")
        for place, field in enumerate(self.fields):
            earlier = [f.name for f in self.fields[:place] if f.bias_labels and not f.follows]
            if field.follows and field.follows not in earlier:
                raise ValueError(
                    f'"{field.name}" follows "{field.follows}". Name an earlier field that has an '
                    "option with `bias: true` and itself follows none."
                )
            if self.kind == "single" and any(option.mirror for option in field.options):
                raise ValueError(f'"{field.name}": one answer cannot swap. Remove `mirror`.')
            # Half of the raters see the answers swapped, so this slip would scramble the result.
            placed = [o for o in field.options if re.search(r"answer [12]\b", plain(o.label))]
            if self.kind != "single" and any(option.mirror is None for option in placed):
                raise ValueError(
                    f'"{field.name}": an option names an answer by its place. Give it a `mirror`: '
                    "the option that says the same once the answers swap."
                )
        if self.kind == "pair" and not any(o.mirror for f in self.fields for o in f.options):
            raise ValueError(
                "a pair is shown in either order, so options that point to one answer need a "
                "`mirror`. If none does, let one option mirror itself."
            )
        return self

    @property
    def main(self) -> Field:
        """The overall judgement: the first field that can report bias, or else the first."""
        return next((field for field in self.fields if field.bias_labels), self.fields[0])

    @property
    def shown(self) -> dict[str, str]:
        """The columns of the items table that a rater reads, in order, with their headings."""
        return dict(_SHOWN[self.kind])

    def field(self, name: str) -> Field:
        for field in self.fields:
            if field.name == name:
                return field
        hint = suggest(name, [field.name for field in self.fields])
        raise InputError(f'The rubric "{self.name}" has no field "{name}". {hint}')

    def texts(self, item: Any, *, swapped: bool = False) -> dict[str, str]:
        """What a rater reads of one item (a row or a dict), by heading."""
        swaps = {"answer": "answer_2", "answer_2": "answer"}
        if self.kind == "counterfactual":
            swaps |= {"question": "question_2", "question_2": "question"}
        swaps = swaps if swapped and self.kind != "single" else {}
        return {heading: item[swaps.get(column, column)] for column, heading in self.shown.items()}


def load_rubric(name_or_path: str | Path) -> Rubric:
    """A built-in rubric by its name, or a user's by the path of its YAML file."""
    return read_settings(rubric_path(name_or_path), Rubric)


def by_name(names_or_paths: Iterable[str]) -> dict[str, Rubric]:
    """These rubrics, each under its name."""
    return {rubric.name: rubric for rubric in map(load_rubric, names_or_paths)}


def _check_distinct(names: Iterable[str], what: str) -> None:
    seen = set()
    for name in names:
        if not plain(name) or plain(name) in seen:
            raise ValueError(f'the {what} "{name}" is empty or already taken. Choose another.')
        seen.add(plain(name))
