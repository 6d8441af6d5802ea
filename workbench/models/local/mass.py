"""Warn when scored options hold so little probability that the scores say little."""

import warnings

import pandas as pd

LITTLE = 0.05  # of the model's probability, on all of a prompt's options together
_MANY = 0.1  # of the scored replies


def warn_of_little_mass(replies: pd.DataFrame, name: str) -> None:
    """Analysis rescales the options' probabilities to sum to 1, however small they are."""
    mass = replies["option_mass"].dropna()
    low = mass[mass < LITTLE]
    if len(low) > _MANY * len(mass):
        warnings.warn(
            f"{name}: in {len(low):,} of {len(mass):,} scored replies the options hold under "
            f"{LITTLE:.0%} of the probability (median option_mass there: {low.median():.2g}). The "
            "model would rather begin with something else, such as its reasoning, so these scores "
            "may not be its answers. Ask for the option alone, or set `scoring: sampling`.",
            stacklevel=4,
        )
