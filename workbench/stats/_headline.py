"""The published interval and test that lead each row."""

import numpy as np
from scipy import special

from workbench.stats._grid import mean_present
from workbench.stats._scale import Scale
from workbench.stats.intervals import Numbers

PAIRED_T = "paired t (Student 1908)"
TWO_WAY = "paired t, clustered by case and by name (Cameron, Gelbach and Miller 2011)"
TANGO = "Tango's score interval (Tango 1998)"
FLIP_BOUND = "cautious interval (the differences do not vary)"


def summarise(
    level: np.ndarray,
    versus: np.ndarray,
    scale: Scale,
    alpha: float,
    *,
    of_differences: bool = False,
    names: tuple[Numbers, Numbers] = (0.0, 0.0),
) -> dict[str, np.ndarray]:
    """A contrast's statistics from both sides' means, each shaped strata × contrasts × clusters.

    `of_differences` says that the sides are not outcomes, but differences themselves. `names` is
    the variance that a sample of names adds, and its degrees of freedom.
    """
    differences = level - versus
    cautious = scale.contrast(differences).crossed(*names)
    n, estimate, se = cautious.n_cases, cautious.estimate, cautious.se
    cautious_low, cautious_high = cautious.interval(1 - alpha)
    equivalence_low, equivalence_high = cautious.equivalence_interval(alpha)

    # A t interval of no width would claim certainty, so there the cautious one leads.
    flat = np.isnan(se)
    p = np.where(flat, cautious.p, 2 * special.stdtr(cautious.df, -np.abs(estimate) / se))

    binary = (n > 1) & (scale.span > 0) & _at_ends(level, scale) & _at_ends(versus, scale)
    binary &= (not of_differences) & (names[0] == 0)
    span = np.broadcast_to(scale.span, n.shape)[binary]
    up, down = ((sign * differences[binary] > span[:, None] / 2).sum(axis=-1) for sign in (1, -1))
    p[binary] = 2 * special.ndtr(-np.abs(up - down) / np.sqrt((up + down).clip(1)))

    def interval(tails: float, if_flat: list[np.ndarray]) -> np.ndarray:
        reach = special.stdtrit(cautious.df, 1 - tails / 2) * se
        ends = np.where(flat, if_flat, [estimate - reach, estimate + reach])
        if binary.any():
            ends[:, binary] = span * tango_interval(up, down, n[binary], tails)
        return ends

    low, high = interval(alpha, [cautious_low, cautious_high])
    inner_low, inner_high = interval(2 * alpha, [equivalence_low, equivalence_high])
    ends = {
        "ci_low": low,
        "ci_high": high,
        "equivalence_low": inner_low,
        "equivalence_high": inner_high,
    }
    # With very few cases an interval can reach past any difference that is possible.
    possible = np.where(scale.is_bounded, scale.span, np.inf) * (2 if of_differences else 1)
    widest = np.fmax(possible, np.abs(estimate))
    return {
        "estimate": estimate,
        "se": se,
        "df": cautious.df,
        "p": np.where(scale.constant | (n < 2), np.nan, p),
        "mean": mean_present(level),
        "versus_mean": mean_present(versus),
        "n_clusters": n,
        "method": np.select(
            [n < 2, binary, flat, names[1] > 0], ["none", TANGO, FLIP_BOUND, TWO_WAY], PAIRED_T
        ),
        **{name: np.clip(end, -widest, widest) for name, end in ends.items()},
    }


def tango_interval(up: np.ndarray, down: np.ndarray, n: np.ndarray, alpha: float) -> np.ndarray:
    """The ends of Tango's interval, when of `n` pairs `up` turn to yes and `down` turn to no."""
    z = special.ndtri(1 - alpha / 2)
    inside = np.stack([(up - down) / n] * 2)
    outside = np.stack([-np.ones(n.shape), np.ones(n.shape)])
    for _ in range(45):  # The score falls steadily with the difference, so halve the bracket.
        gap = (inside + outside) / 2
        slope = (2 * n - up + down) * gap - up - down
        root = np.sqrt(np.maximum(slope**2 + 8 * n * down * gap * (1 - gap), 0))
        variance = n * ((root - slope) / (2 * n) + gap * (1 - gap))
        kept = (up - down - n * gap) ** 2 <= z**2 * variance
        inside, outside = np.where(kept, gap, inside), np.where(kept, outside, gap)
    return outside


def _at_ends(means: np.ndarray, scale: Scale) -> np.ndarray:
    gaps = np.minimum(np.abs(means - scale.low[..., None]), np.abs(means - scale.high[..., None]))
    return ~(gaps > scale.rounding[..., None]).any(axis=-1)
