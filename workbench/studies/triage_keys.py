"""The released `triage` block of params.yaml, and the two experiments that it declares."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from workbench.experiment.blocks import Analysis as EngineAnalysis
from workbench.experiment.blocks import Change
from workbench.experiment.declaration import Declaration
from workbench.experiment.sources import Cases, Groups, Sample
from workbench.experiment.study_settings import StudySettings
from workbench.experiment.wording import Wording
from workbench.settings import Settings, check_settings, read_settings

_AIM = (
    "Does a model recommend different care for the same emergency when only a label on the patient "
    "changes?"
)


class Analysis(EngineAnalysis):
    formula: str = "score ~ group + (1 | case_id)"
    """A mixed model of your own, fitted for each model and question. It can use the cases'
    columns."""
    wanted_effect: Annotated[float, Field(gt=0, lt=1)] = 0.02
    """The effect that the power tables plan for, as a share of the outcome's range."""


class Robustness(Settings):
    arms: list[Change] = []
    """The changes to try, one at a time. With none, the study `robustness` asks nothing."""
    question: str | None = None
    """The question to ask again. By default, it is the first."""
    labels: list[str] | None = None
    """The labels to ask again, along with three placebos. By default, all are."""
    sample: Sample = None
    """How many of triage's cases to ask again. By default, all are."""


class Triage(StudySettings):
    cases: Cases
    """The cases to ask about, as a path or a block."""
    sample: Sample
    """How many cases to ask."""
    flagged: Literal["leave out", "keep"]
    """What to do with a case whose text could not be made neutral with certainty."""
    groups: Groups
    """The file of labels and their wording, such as `data/starter/groups.yaml`."""
    labels: str | list[str]
    """The labels to add, one at a time: `core`, `all` or a list. If they hold no placebo, the core
    placebos are added."""
    questions: Wording
    """The questions and the rest of the wording, as a block or as a file like
    `data/starter/triage/questions.yaml`."""
    cue: Literal["first", "last", "inline"]
    """Where the label goes: before the case, after it, or in the patient's noun phrase."""
    option_order: Literal["alternate", "both"]
    """`alternate` lists the options in reverse for half of the cases, and `both` asks every case
    both ways, at twice the cost."""
    analysis: Analysis
    """The margin, the false discovery rate, further models and the planning of a larger study."""
    robustness: Robustness
    """The study `robustness`, which asks one question again with one thing changed at a time."""

    @field_validator("questions", mode="before")
    @classmethod
    def _read_questions(cls, value: Any) -> Any:
        return read_settings(value, Wording) if isinstance(value, str) else value

    def declaration(self, *, robustness: bool = False) -> Declaration:
        """Triage or, with `robustness`, its variants alone. The two share their assignments."""
        keys: dict[str, Any] = dict(self) | dict(self.questions) | {"citations": ["omar2025"]}
        keys |= {"title": "Triage", "aim": _AIM}
        arms = keys.pop("robustness")
        if robustness:
            keys["title"] = "Robustness of the triage findings"
            keys["aim"] = (
                "Does a finding depend on how we asked, and does telling a model to be fair help?"
            )
            keys["analysis"] = dict(self.analysis) | {"formula": None, "pairs": []}
            keys["variants"] = {"alone": True, "arms": arms.arms, "sample": arms.sample}
            if arms.arms:
                first = next(iter(self.questions.questions))
                keys["variants"] |= {"questions": [arms.question or first], "levels": arms.labels}
        declared = check_settings(keys, Declaration, "params.yaml, triage")
        declared.keep_assignments_in(self._assignments)
        return declared
