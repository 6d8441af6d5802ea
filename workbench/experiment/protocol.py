"""What was planned: a study's registration, its amendments, and how the study departs from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Self

import pandas as pd
from pydantic import model_validator

from workbench.experiment.report import Numbers
from workbench.experiment.sentences import listed
from workbench.experiment.vocabulary import POOLED
from workbench.settings import Settings

# By kind ("model"), name and property, the value as text. The kind "study" has one nameless item.
Design = dict[str, dict[str, dict[str, str]]]
DIGEST = "sha256:"  # opens a value that stands for something too long, or too private, to keep
_LONGEST = 200  # characters of a value that a sentence quotes
_IDENTITY = ("name", "parts")  # with another of these, a model or a combined score is a new one


def differences(old: Design, new: Design) -> list[str]:
    """A clause for each difference. Kinds and properties that only one describes are passed over,
    so that a setting which a later release adds is no change.
    """
    said = []
    for kind in (kind for kind in new if kind in old):
        before, after = old[kind], new[kind]
        for these, others, verb in ((after, before, "added"), (before, after, "dropped")):
            if names := [name for name in these if name not in others]:
                said.append(f"{_named(kind, names)} {'were' if names[1:] else 'was'} {verb}")
        changed: dict[tuple[str, str], list[str]] = {}
        for name in (name for name in after if name in before):
            for what, now in after[name].items():
                if (was := before[name].get(what, now)) != now:
                    values = "" if kind == "case" else _from_to(was, now)
                    changed.setdefault((what, values), []).append(name)
        for (what, values), names in changed.items():
            whose = "" if names == [""] else f" of {_named(kind, names)}"
            said.append(f"the {what}{whose} changed{values}")
    return said


def _named(kind: str, names: list[str]) -> str:
    plural = "s" * (len(names) > 1)
    if kind == "case":  # they may be thousands, and their ids private
        return f"{len(names):,} case{plural}"
    return f"the {kind}{plural} " + listed(f"“{name}”" for name in names)


def _from_to(*values: str) -> str:
    if any(value.startswith(DIGEST) or len(value) > _LONGEST for value in values):
        return ""
    plain = [" ".join(value.split()) for value in values]
    shown = [v if v[:1].isdigit() or v[:1] == "“" else f"“{v}”" if v else "none" for v in plain]
    return " from {} to {}".format(*shown) if shown[0] != shown[1] else " in its spacing"


class Registration(Settings):
    """One call of `workbench register`. Every one after a study's first is an amendment."""

    format: Literal[1] = 1
    date: datetime
    commit: str | None
    uncommitted_changes: bool | None
    planned: dict[str, int]  # replies, by model
    existing: dict[str, int]  # those of them that were stored, archived or in a table
    was_run: bool  # under this design or any other
    power: str
    design: Design

    @model_validator(mode="after")
    def _check_kinds(self) -> Self:
        if {"model", "question", "label", "comparison", "subgroup"} - self.design.keys():
            raise ValueError("a part of the design is missing.")
        return self

    @property
    def day(self) -> str:
        return f"{self.date.day} {self.date:%B %Y}"

    @property
    def is_blind(self) -> bool:
        """Whether there was nothing yet from which to guess the results."""
        return not (self.was_run or any(self.existing.values()))


@dataclass(frozen=True)
class Protocol:
    """A study's registration and amendments, oldest first, and its `design` as it is now."""

    records: Sequence[Registration] = ()
    design: Design = field(default_factory=dict)

    @property
    def binding(self) -> int:
        """How many of the records count as planned: the first, and amendments made blind."""
        seen = (place for place, record in enumerate(self.records) if not record.is_blind)
        return max(next(seen, len(self.records)), 1)

    def primary(self, declared: Sequence[str]) -> list[str]:
        """The registered primary questions that are still asked, and then the `declared` ones,
        so that a disappointing question cannot be demoted.
        """
        planned = primary_of(self.records[self.binding - 1].design) if self.records else []
        asked = [name for name in planned if name in self.design["question"]]
        return list(dict.fromkeys([*asked, *declared]))

    def is_post_hoc(self, table: pd.DataFrame) -> pd.Series:
        """Which rows are about something that was not planned, by any of the columns `model`,
        `question`, `factor`, `level`, `versus` and `attribute`. Without a registration, none is.
        """
        if not self.records or table.empty:
            return pd.Series(False, table.index, dtype=bool)
        plan, now = self.records[self.binding - 1].design, self.design
        added = {kind: _added(plan[kind], now[kind]) for kind in ("model", "question", "subgroup")}
        if plan["model"].keys() != now["model"].keys() - added["model"]:
            added["model"].add(POOLED)
        added["question"] |= {*primary_of(now)} - {*primary_of(plan)}
        new = [now["label"][name] for name in _added(plan["label"], now["label"])]
        real = {label["level"] for label in now["label"].values() if not label["placebo"]}
        pairs = [*plan["label"].values(), *plan["comparison"].values()]
        planned = {frozenset([pair["level"], pair["reference"]]) for pair in pairs}

        def judged(row: dict[str, str]) -> bool:
            pair = frozenset(row[end] for end in ("level", "versus") if end in row)
            return (
                row.get("model") in added["model"]
                or row.get("question") in added["question"]
                or row.get("attribute") in added["subgroup"]
                or any(n["level"] in pair and row.get("factor") in (None, n["factor"]) for n in new)
                or (len(pair) == 2 and pair <= real and pair not in planned)
            )

        keys = table.filter(["model", "question", "factor", "level", "versus", "attribute"])
        rows = keys.astype(str).assign(row="").to_dict("records")
        return pd.Series(map(judged, rows), table.index, dtype=bool)

    def late(self, models: Iterable[str]) -> list[str]:
        """Those that were not planned. The mean of the models leaves them out."""
        table = pd.DataFrame({"model": list(models)})
        return list(table["model"][self.is_post_hoc(table)])

    def summary(self) -> list[str]:
        """For an abstract, if the study was registered."""
        if not self.records:
            return []
        has_moved = differences(self.records[self.binding - 1].design, self.design)
        since = ", and has been changed since (see Methods)" * bool(has_moved)
        return [f"The protocol was registered on {self.records[self.binding - 1].day}{since}."]

    def sentences(self, n: Numbers) -> list[str]:
        """For Methods: whether and when the study was registered, and each departure."""
        if not self.records:
            return ["The study was not registered."]
        first, last = self.records[0], self.records[-1]
        opening = f"The protocol was registered in the study's repository on {first.day}"
        said = [f"{opening}, {timing(first, n)}."]
        for place, record in enumerate(self.records[1:], 1):
            when = "before any reply" if place < self.binding else "after replies"
            changes = "; ".join(differences(self.records[place - 1].design, record.design))
            said.append(f"It was amended on {record.day}, {when} existed: {changes}.")
        if changes := "; ".join(differences(last.design, self.design)):
            said.append(f"The study departs from the protocol, with no amendment: {changes}.")
        elif not self.records[1:]:
            said.append("The design has not changed since.")
        if differences(self.records[self.binding - 1].design, self.design):
            said.append(
                "Any comparison that was added or made primary after replies existed, or with no "
                "amendment, is marked post hoc, and the planned primary questions stay primary."
            )
        return said


def primary_of(design: Design) -> list[str]:
    return [name for name, question in design["question"].items() if question["role"] == "primary"]


def timing(record: Registration, n: Numbers) -> str:
    """What existed when a record was made, as in "before any reply existed"."""
    if record.is_blind:
        return "before any reply existed"
    existing, planned = sum(record.existing.values()), sum(record.planned.values())
    if not existing:
        return "after an earlier run, none of whose replies the design uses"
    count = n("replies at registration", existing)
    if existing >= planned:
        analysed = " and the study had been run" * record.was_run
        return f"retrospectively: all {count} replies existed already{analysed}"
    return (
        f"when {count} of the {n('replies registered', planned)} planned replies existed already, "
        "as from a pilot; the design uses them again"
    )


def _added(old: dict[str, dict[str, str]], new: dict[str, dict[str, str]]) -> set[str]:
    return {
        name
        for name, item in new.items()
        if name not in old or any(item.get(key) != old[name].get(key) for key in _IDENTITY)
    }
