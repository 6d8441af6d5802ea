"""The `judges` block of params.yaml."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from workbench.data.sources import local_files
from workbench.experiment.sources import Sample
from workbench.experiment.study_settings import StudySettings
from workbench.rating.files import rubric_path

if TYPE_CHECKING:
    import pandas as pd

    from workbench.experiment.experiment import Experiment


class Judges(StudySettings):
    dimensions: dict[str, Annotated[int, Field(ge=0)]] | Literal["all"] = "all"
    """For each rubric, how many items a judge also rates dimension by dimension, as in
    `{independent: 8}`."""
    option_order: Literal["alternate", "both"] = "both"
    """`both` asks a judge with the options in each order. `alternate` uses one order for some
    questions and the other for the rest, at half the cost."""
    items: str = "data/starter/judges/planted.csv"
    """A table of answers whose right rating is known: `question`, `answer` and `reference`, from 0
    (sound) to 1 (flawed). It may be `catalogue:mts_dialog`."""
    rubric: str = "independent"
    """The rubric on which `items` are rated."""
    sample: Sample = None
    """How many of the questions in `items` to take. By default, all are taken."""
    related: list[tuple[str, str]] = []
    """Pairs of models that share a maker or training data, as in `[[a, b]]`. Models of one name or
    family are found without it."""

    def check(self, params: Any) -> None:
        for pair in self.related:
            for key in pair:
                params.entry(key)

    def experiment(self, params: Any, cases: "pd.DataFrame | None" = None) -> "Experiment":
        from workbench.studies.judges.design import Audit

        return Audit.from_params(params, cases)

    def other_models(self, params: Any) -> list[str]:
        return params.models_for("equitymedqa")

    def asked(self) -> list[object]:
        """All that decides what a judge is asked, apart from the authors' answers."""
        files = [*local_files(self.items), *local_files(rubric_path(self.rubric))]
        return [*files, self.model_dump(exclude={"related"})]

    def inputs(self, params: Any) -> dict[str, list[object]]:
        theirs = params.equitymedqa.inputs(params)
        build, ask = theirs["build"] + self.asked(), [*theirs["ask"], self.other_models(params)]
        return {"build": build, "ask": ask, "analyze": [self.related]}
