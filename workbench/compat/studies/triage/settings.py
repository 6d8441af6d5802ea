"""Moved to workbench.studies.triage_keys."""

from workbench.experiment.blocks import Change as Arm
from workbench.studies.triage_keys import Analysis, Robustness, Triage

__all__ = ["Analysis", "Arm", "Robustness", "Triage"]
