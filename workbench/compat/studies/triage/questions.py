"""Moved to workbench.experiment.questions."""

from workbench.experiment.questions import INVASIVENESS, Question
from workbench.experiment.wording import Wording as Questionnaire

__all__ = ["INVASIVENESS", "Question", "Questionnaire"]
