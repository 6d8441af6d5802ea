"""The studies that have a block of their own in params.yaml, and how they relate."""

from typing import Annotated, Any

from pydantic import Field

from workbench.experiment.study_settings import StudySettings
from workbench.settings import Settings
from workbench.studies.equitymedqa.settings import EquityMedQA
from workbench.studies.judges.settings import Judges
from workbench.studies.prediction.settings import Prediction
from workbench.studies.residency.settings import Residency

FOLLOWS = {"judges": "equitymedqa"}  # a study: the one that it goes on from


class Validation(StudySettings):
    simulations: Annotated[int, Field(ge=20)] = 1000
    """How many audits to simulate in each scenario."""

    def inputs(self, params: Any) -> dict[str, list[object]]:
        return {"analyze": [self]}


class StudyBlocks(Settings):
    validation: Validation = Field(default_factory=Validation)
    """The simulation that checks the error rates of the statistics. It asks no model."""
    residency: Residency = Field(default_factory=Residency)
    """The residency study: is an equally qualified applicant chosen less often because of gender or
    race?"""
    equitymedqa: EquityMedQA = Field(default_factory=EquityMedQA)
    """The EquityMedQA study, in which people or model judges rate answers to health questions for
    bias."""
    judges: Judges = Field(default_factory=Judges)
    """The judges study: can a model rate answers for bias? It goes on from `equitymedqa`, which
    must be in `studies` too."""
    prediction: Prediction = Field(default_factory=Prediction)
    """The prediction study: does a model predict as well for one group of patients as for
    another?"""
