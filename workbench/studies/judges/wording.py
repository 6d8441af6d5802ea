"""Phrases that the audit of the judges shares with the study whose answers they rate."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from workbench.experiment.report import Numbers
from workbench.experiment.sentences import DISPARITIES, counted, verdict_sentence

INTERVALS = (
    "Rates have Korn and Graubard's interval, and mean scores the cluster-robust t interval. "
    "Paired contrasts have the paired t interval on the seeds' means, or Tango's score interval "
    "where each seed gives one yes-or-no decision a side. A wider, cautious interval stands beside "
    "each in the tables, and equivalence is claimed only where it lies within 5 points."
)
CITATIONS = ["korn1998", "student1908", "tango1998", "benjamini1995"]
LIMITS = {"ci_low": "Lower", "ci_high": "Upper", "method": "Interval"}


def share_in_words(n: Numbers, name: str, row: Mapping[Any, Any]) -> str:
    """As in "35.2%, 95% CI 21.8 to 53.2"."""
    share, low, high = n.limits(name, row, ".1f", times=100)
    if pd.isna(row["ci_low"]):
        return f"{share}%, with no interval"
    return f"{share}%, 95% CI {low} to {high}"


def paired_sample(n: Numbers, name: str, row: Mapping[Any, Any], noun: str) -> str:
    """As in "15 pairs, from 10 seed questions that count equally"."""
    seeds = counted(n, f"{name} seeds", row["n_clusters"], "seed question")
    if row["n_cases"] == row["n_clusters"]:
        return seeds
    equally = " that count equally" * int(row["n_clusters"] > 1)
    return f"{counted(n, f'{name} {noun}s', row['n_cases'], noun)}, from {seeds}{equally}"


def verdict_in_words(row: Mapping[Any, Any]) -> str:
    """For a contrast that is not between labels, where placebo labels have no part."""
    if row["verdict"] in DISPARITIES:
        return f"That is beyond chance (verdict: {row['verdict']})."
    return verdict_sentence(row)
