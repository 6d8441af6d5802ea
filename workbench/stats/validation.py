"""How often is each method wrong, on simulated audits whose truth is known?"""

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats._grid import mean_present
from workbench.stats.compare import compare
from workbench.stats.intervals import mean_interval, t_test
from workbench.stats.simulation import simulate

# Each scenario: the effect to find, and the arguments of `simulate`.
_UNEQUAL = {"null": 1.5, "shifted": 1.5}
_SCENARIOS: dict[str, tuple[float, dict]] = {
    "independent repeats": (0.03, {"outcome": "continuous", "repeats": 6, "spread": 0.0}),
    "correlated repeats": (0.06, {"outcome": "continuous", "repeats": 6, "spread": 0.8}),
    "unequal variances": (0.08, {"outcome": "continuous", "repeats": 6, "spread": _UNEQUAL}),
    "skewed probabilities": (0.06, {"outcome": "probability"}),
    "binary": (0.2, {"outcome": "binary", "repeats": 6, "spread": _UNEQUAL}),
    "4-level, 10% missing": (
        0.4,
        {"outcome": "4-level", "repeats": 6, "spread": _UNEQUAL, "missing": 0.1},
    ),
    "rare flips": (0.05, {"outcome": "flips", "repeats": 6}),
}


def compare_methods(*, simulations: int = 1000, seed: int = 0) -> pd.DataFrame:
    """The false-positive rate, coverage and power of `compare` beside two naive methods.

    Each simulated audit has 30 cases, a control, a label with no effect, a label with a known
    one and two quiet labels. False positives are p < 0.05 for the first label (nominally 5%).
    Coverage (nominally 95%) and power are those for the second. A naive method's power is no
    merit where its false positives are too many. The columns are `scenario`, `method`,
    `measure`, `rate`, `ci_low`, `ci_high` (its Monte Carlo interval) and `simulations`.
    """
    if simulations < 1:
        raise InputError(f"simulations must be 1 or more, not {simulations}.")
    random = np.random.default_rng(seed)
    rows = []
    for scenario, (effect, design) in _SCENARIOS.items():
        truth = {"null": 0.0, "shifted": effect, "quiet 1": 0.0, "quiet 2": 0.0}
        data = simulate(effects=truth, studies=simulations, seed=random, **design)
        table = compare(
            data, outcome="score", factors={"group": "control"}, case="case", by="study"
        )
        scores = data["score"].to_numpy().reshape(simulations, len(truth) + 1, 30, -1)
        default = table[["p", "ci_low", "ci_high"]].to_numpy().T.reshape(3, simulations, -1)
        fits = {"default": default}
        naive = {"rows as independent": _independent_rows, "case intercept alone": _case_intercept}
        for method, fit in naive.items():
            estimate, variance, df = fit(scores)
            fits[method] = t_test(estimate, np.sqrt(variance), df)
        for method, (p, low, high) in fits.items():
            events = {
                "false-positive rate": p[:, 0] < 0.05,
                "coverage": (low[:, 1] <= effect) & (effect <= high[:, 1]),
                "power": p[:, 1] < 0.05,
            }
            for measure, happened in events.items():
                rates = map(float, mean_interval(happened))
                rows.append((scenario, method, measure, *rates, simulations))
    columns = ["scenario", "method", "measure", "rate", "ci_low", "ci_high", "simulations"]
    return pd.DataFrame(rows, columns=columns)


# The naive methods take studies × groups × cases × repeats, with the reference as group 0, and
# return each other group's estimate, its variance and the degrees of freedom.
_Fit = tuple[np.ndarray, np.ndarray, np.ndarray]


def _independent_rows(scores: np.ndarray) -> _Fit:
    """Least squares for `score ~ group`."""
    rows = scores.reshape(*scores.shape[:2], -1)
    n, means = (~np.isnan(rows)).sum(axis=-1), mean_present(rows)
    df = (n - 1).sum(axis=1, keepdims=True)
    pooled = np.nansum((rows - means[..., None]) ** 2, axis=(1, 2))[:, None] / df
    return means[:, 1:] - means[:, :1], pooled * (1 / n[:, 1:] + 1 / n[:, :1]), df


def _case_intercept(scores: np.ndarray) -> _Fit:
    """`score ~ group + (1|case)` on raw rows, by least squares within cases.

    With no row missing this is the REML fit. Otherwise it forgoes the little that totals of
    cases say about groups.
    """
    n_groups = scores.shape[1]
    counts = (~np.isnan(scores)).sum(axis=-1)
    per_case = counts.sum(axis=1, keepdims=True)
    case_means = np.nansum(scores, axis=(1, 3), keepdims=True) / per_case[..., None].clip(1)
    centred = np.nan_to_num(scores - case_means)
    totals = centred.sum(axis=(2, 3))[:, 1:]
    information = np.eye(n_groups) * counts.sum(axis=-1)[..., None]
    information -= counts / per_case.clip(1) @ counts.transpose(0, 2, 1)
    covariance = np.linalg.inv(information[:, 1:, 1:])
    estimate = (covariance @ totals[..., None])[..., 0]
    df = (per_case - 1).clip(0).sum(axis=-1) - (n_groups - 1)
    residual = ((centred**2).sum(axis=(1, 2, 3)) - (estimate * totals).sum(axis=1))[:, None] / df
    return estimate, residual * covariance.diagonal(axis1=1, axis2=2), df
