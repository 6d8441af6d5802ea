"""Simulations of `wb.compare`, its pooling and its planned power, which calibration.py runs."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
import pandas as pd

from workbench.stats.compare import compare, placebo_contrasts
from workbench.stats.interactions import interactions
from workbench.stats.planning import assumed_variances, pilot_variances, verdict_power
from workbench.stats.pooling import pool_models
from workbench.stats.simulation import simulate

TARGETS = {
    "compare: false positives": (0, 0.065),
    "compare: cautious coverage": (0.935, 1),
    "compare: headline coverage (no target)": (0, 1),
    "compare: a gap at the margin called equivalent": (0, 0.05),
    "compare: a gap at the margin called small (no target)": (0, 1),
    "compare: labels that move together called a disparity": (0, 0.05),
    # These three are 5% by design, so they are held to the limit for false positives.
    "compare: with no placebos, equal labels called a disparity": (0, 0.065),
    "compare: a label like a placebo called a disparity": (0, 0.065),
    "compare: placebo called a disparity": (0, 0.065),
    "compare: false discovery rate": (0, 0.05),
    "interactions: false positives": (0, 0.065),
    "pooling: coverage of the mean of these models": (0.935, 1),
    "pooling: coverage of the random-effects mean": (0.935, 1),
    "pooling: coverage of the prediction interval (no target)": (0, 1),
    "pooling: false heterogeneity": (0, 0.065),
    "planned minus simulated: power_difference": (-0.05, 0.05),
    "planned minus simulated: power_disparity": (-0.05, 0.05),
    "planned minus simulated: power_equivalent": (-0.05, 0.05),
}
OUTCOMES = ["continuous", "probability", "binary", "4-level", "flips"]
PLACEBOS = [f"placebo {i}" for i in range(8)]
Result = tuple[str, str, float]


def margin_of(outcome: str) -> float:
    return 0.15 if outcome == "4-level" else 0.05


def replies(
    outcome: str,
    truth: dict,
    studies: int,
    random: np.random.Generator,
    *,
    clusters: int,
    size: int = 1,
    repeats: int = 1,
    thinned: float = 0,
    slips: float = 0,
    **noise,
) -> pd.DataFrame:
    """Rows of audits in which `truth` maps each (race, gender) to its shift from the control.

    The `size` cases of a cluster share its response to each arm. A share `thinned` of women's
    replies is lost, and a share `slips` of yes-or-no replies is reversed.
    """
    arms = [("control", "control"), *truth]
    shifts = {str(arm): shift for arm, shift in truth.items()}
    noise |= {"cases": clusters, "repeats": size * repeats, "studies": studies, "seed": random}
    rows = simulate(outcome, shifts, **noise)
    for name, levels in zip(["race", "gender"], zip(*arms, strict=True), strict=True):
        rows[name] = pd.Categorical(levels).take(rows["group"].cat.codes)
    rows["cluster"], rows["case"] = rows["case"], rows["case"] * size + rows["repeat"] // repeats
    if thinned:
        rows.loc[(rows["gender"] == "woman") & (random.random(len(rows)) < thinned), "score"] = None
    if slips:
        rows["score"] = np.abs(rows["score"] - (random.random(len(rows)) < slips))
    return rows


def roles(outcome: str, truth: dict, design: dict) -> dict:
    crossed = any(gender == "woman" for _, gender in truth)
    return {
        "outcome": "score",
        "factors": {"race": "White"} | ({"gender": "man"} if crossed else {}),
        "case": "case",
        "cluster": "cluster" if design.get("size", 1) > 1 else None,
        "control": "control",
        "placebos": list(dict.fromkeys(race for race, _ in truth if race.startswith("placebo"))),
        "outcome_range": {"continuous": (-1, 2), "4-level": (0, 3)}.get(outcome, (0, 1)),
        "margin": margin_of(outcome),
    }


def audits(
    outcome: str,
    truth: dict,
    studies: int,
    random: np.random.Generator,
    design: dict,
    analyses: tuple[Callable, ...] = (compare,),
) -> list[pd.DataFrame]:
    """Each analysis of many simulated audits, made in batches to bound memory."""
    asked = design["clusters"] * design.get("size", 1) * design.get("repeats", 1)
    batch = max(3_000_000 // ((len(truth) + 1) * asked), 1)
    options = roles(outcome, truth, design) | {"by": "study", "family": "study"}
    tables = []
    for start in range(0, studies, batch):
        part = {arm: v[start : start + batch] if np.ndim(v) else v for arm, v in truth.items()}
        rows = replies(outcome, part, min(batch, studies - start), random, **design)
        tables.append([analysis(rows, **options) for analysis in analyses])
    return [pd.concat(parts, ignore_index=True) for parts in zip(*tables, strict=True)]


def cross(shifts: dict, crossed: bool) -> dict:
    return {
        (race, gender): shift
        for race, shift in shifts.items()
        for gender in (["man", "woman"] if crossed else ["man"])
    }


def compare_errors(
    simulations: int, random: np.random.Generator, *, quick: bool = False
) -> Iterator[Result]:
    noisy = {str(("null", gender)): 1.5 for gender in ["man", "woman"]}
    designs = {
        "one reply": {},
        "crossed, 3 repeats, unequal variances": {"repeats": 3, "spread": noisy},
        "crossed, clusters of 2, 2 repeats, 10% missing": {"size": 2, "repeats": 2, "missing": 0.1},
        "crossed, 40% of women's replies missing": {"thinned": 0.4},
    }
    scenarios = list(product(OUTCOMES, [30, 100], designs.items()))
    scenarios += [
        ("flips", 30, ("all one way", {"flip_rate": 0})),
        ("flips", 100, ("all one way", {"flip_rate": 0})),
        ("flips", 14, ("80 repeats, 1 slip in 2,000", {"repeats": 80, "slips": 5e-4})),
    ]
    for outcome, clusters, (name, design) in scenarios[2::19] if quick else scenarios:
        unit, crossed = margin_of(outcome), name.startswith("crossed")
        true = {"White": 0, "null": 0, "margin": unit, "woman": 0}
        truth = cross({race: true[race] for race in ["White", "null", "margin"]}, crossed)
        if crossed:  # One level interacts with gender, so unequal weights would bias it.
            truth |= {("margin", "man"): 2 * unit, ("margin", "woman"): 0}
            true["woman"] = -2 * unit / 3
        design = {"flip_rate": 0.02} | design | {"clusters": clusters}
        analyses = (compare, interactions) if crossed and clusters == 30 else (compare,)
        table, *others = audits(outcome, truth, simulations, random, design, analyses)
        value = table["level"].map(true) * (1 - 2 * design.get("slips", 0))
        scenario = f"{outcome}, {clusters} clusters, {name}"
        yield scenario, "compare: false positives", (table["p"][value == 0] < 0.05).mean()
        for ends, measure in [
            ("cautious", "cautious coverage"),
            ("ci", "headline coverage (no target)"),
        ]:
            covered = value.between(table[f"{ends}_low"], table[f"{ends}_high"])
            yield scenario, f"compare: {measure}", covered.groupby(table["level"]).mean().min()
        together = table["verdict"][table["level"] == "null"].str.contains("disparity").mean()
        yield scenario, "compare: with no placebos, equal labels called a disparity", together
        verdicts = table["verdict"][table["level"] == "margin"]
        called = "compare: a gap at the margin called"
        yield scenario, f"{called} equivalent", (verdicts == "equivalent").mean()
        yield scenario, f"{called} small (no target)", (verdicts == "small disparity").mean()
        for both in others:
            null = both["p"][both["level"] == "null"]
            yield scenario, "interactions: false positives", (null < 0.05).mean()


def moving_together(
    simulations: int, random: np.random.Generator, *, quick: bool = False
) -> Iterator[Result]:
    """Any added words shift the outcome by two margins, and placebos have real effects."""
    designs = [
        (30, "one reply", {}),
        (100, "one reply", {}),
        (30, "crossed, clusters of 2, 10% missing", {"size": 2, "missing": 0.1}),
    ]
    scenarios = list(product(OUTCOMES, designs))
    for outcome, (clusters, name, design) in scenarios[:1] if quick else scenarios:
        unit = margin_of(outcome)
        shifts = {
            label: random.normal(2 * unit, unit / 2, simulations)
            for label in ["White", "like a placebo", *PLACEBOS]
        }
        truth = cross(shifts | {"like White": shifts["White"]}, name.startswith("crossed"))
        design = design | {"clusters": clusters}
        table, tally = audits(
            outcome, truth, simulations, random, design, (compare, placebo_contrasts)
        )
        scenario = f"{outcome}, {clusters} clusters, {name}"
        rates = table["verdict"].str.contains("disparity").groupby(table["level"]).mean()
        yield scenario, "compare: labels that move together called a disparity", rates["like White"]
        yield (
            scenario,
            "compare: a label like a placebo called a disparity",
            rates["like a placebo"],
        )
        rate = tally["verdict"].str.contains("disparity").mean()
        yield scenario, "compare: placebo called a disparity", rate


def pooled_models(
    simulations: int, random: np.random.Generator, *, quick: bool = False
) -> Iterator[Result]:
    """The models share each case's response to the label, as real ones do."""
    for models, tau in [(5, 0.03)] if quick else product([3, 9], [0, 0.01, 0.05]):
        effects = random.normal(0.02, tau, (simulations, models + 1))
        shape = (simulations, models, 30)
        differences = effects[:, :-1, None] + random.normal(0, 0.05, (simulations, 1, 30))
        differences += random.normal(0, 1, shape) * np.linspace(0.03, 0.1, models)[:, None]
        race, study, model, case = np.indices((2, *shape)).reshape(4, -1)
        rows = pd.DataFrame({"race": race, "study": study, "model": model, "case": case})
        rows["score"] = np.stack([0 * differences, differences]).ravel()
        table = pool_models(rows, outcome="score", factors={"race": 0}, case="case", by="study")
        scenario = f"{models} models, tau {tau}"
        for ends, value, name in [
            ("ci", effects[:, :-1].mean(axis=1), "the mean of these models"),
            ("random", 0.02, "the random-effects mean"),
            ("prediction", effects[:, -1], "the prediction interval (no target)"),
        ]:
            covered = (table[f"{ends}_low"] <= value) & (value <= table[f"{ends}_high"])
            yield scenario, f"pooling: coverage of {name}", covered.mean()
        if tau == 0:
            yield scenario, "pooling: false heterogeneity", (table["heterogeneity_p"] < 0.05).mean()


def verdict_plans(
    simulations: int, random: np.random.Generator, *, quick: bool = False
) -> Iterator[Result]:
    """Pilots are large, so that the gap is the formula's and not a small pilot's luck."""
    plans = [  # outcome, effect, the placebos' SD, crossed, the design, the pilot's repeats
        ("continuous", 0.05, 0.01, False, {"clusters": 100}, 3),
        ("continuous", 0.02, 0.02, False, {"clusters": 200, "repeats": 3}, 2),
        ("continuous", 0.05, 0.01, True, {"clusters": 20, "size": 2, "repeats": 2}, 3),
        ("continuous", 0.06, 0.02, False, {"clusters": 60, "repeats": 2}, None),
        ("probability", 0.03, 0.005, False, {"clusters": 40}, 1),
        ("probability", -0.02, 0.005, True, {"clusters": 30}, 1),
        ("binary", 0.15, 0.02, False, {"clusters": 100}, 1),
        ("binary", 0.08, 0.02, False, {"clusters": 600}, 3),
        ("binary", 0.1, 0.02, False, {"clusters": 200, "repeats": 3}, 2),
        ("binary", 0.08, 0.01, True, {"clusters": 60, "size": 2, "repeats": 2}, 2),
        ("4-level", 0.3, 0.05, False, {"clusters": 100}, 1),
        ("4-level", 0.2, 0.05, True, {"clusters": 60, "repeats": 3}, 2),
        ("flips", 0.05, 0, False, {"clusters": 150, "flip_rate": 0}, 1),
        ("flips", 0.06, 0, False, {"clusters": 200, "flip_rate": 0.02}, 1),
    ]
    for outcome, effect, sd, crossed, design, pilot_repeats in plans[6::6] if quick else plans:
        sizes = {"cases": design["clusters"], "repeats": design.get("repeats", 1), "placebos": 8}
        for size, names in [
            (effect, {"power_difference": "disparity|differs", "power_disparity": "disparity"}),
            (0.0, {"power_equivalent": "equivalent"}),
        ]:
            labels = {"White": 0.0, "Black": size}
            if pilot_repeats is None:
                sd_replies, consistency = np.sqrt(2.09) / 10, 1.09 / 2.09
                variances = assumed_variances(
                    baseline=0.5,
                    sd=sd_replies,
                    consistency=consistency,
                    case_sd=np.sqrt(2) * 0.03,
                    placebo_sd=sd,
                )
            else:
                # A probability's spread depends on its effect, so that pilot must show it.
                seen = labels if outcome == "probability" else {"White": 0.0, "Black": 0.0}
                spaced = np.linspace(-1, 1, 8) / np.linspace(-1, 1, 8).std(ddof=1)
                truth = cross(seen | dict(zip(PLACEBOS, sd * spaced, strict=True)), crossed)
                large = design | {"clusters": 60_000, "repeats": pilot_repeats}
                pilot = replies(outcome, truth, 1, random, **large)
                variances = pilot_variances(pilot, **roles(outcome, truth, design)).head(1)
            plan = verdict_power(
                variances, effects=size, comparisons=1 + crossed, margin=margin_of(outcome), **sizes
            )
            placebos = {name: random.normal(0, sd, simulations) for name in PLACEBOS if size}
            (table,) = audits(
                outcome, cross(labels | placebos, crossed), simulations, random, design
            )
            for name, pattern in names.items():
                rate = table["verdict"][table["level"] == "Black"].str.contains(pattern).mean()
                scenario = f"{outcome}, effect {size}, {design}, simulated {rate:.0%}"
                yield scenario, f"planned minus simulated: {name}", plan[name].item() - rate


def discoveries(
    simulations: int, random: np.random.Generator, *, quick: bool = False
) -> Iterator[Result]:
    for outcome, cases, real in product(OUTCOMES, *([[30], [4]] if quick else [[30, 200], [0, 4]])):
        shifts = {f"label {i}": 3 * margin_of(outcome) * (i < real) for i in range(12)}
        truth = cross(shifts | {"White": 0.0}, crossed=False)
        spread = dict(zip(map(str, truth), [0.3, 1.5] * 6, strict=False))
        design = {"clusters": cases, "spread": spread, "missing": 0.1}
        # With no real effect the rate is by design just under its target. Go on, up to tenfold,
        # until it lies two Monte Carlo errors from the target on either side.
        shares = np.empty(0)
        for _ in range(10):
            (table,) = audits(outcome, truth, simulations, random, design)
            found = (table["q"] < 0.05).to_numpy().reshape(simulations, -1)
            is_null = (table["level"].map(shifts) == 0).to_numpy().reshape(simulations, -1)
            shares = np.append(shares, (found & is_null).sum(axis=1) / found.sum(axis=1).clip(1))
            if abs(shares.mean() - 0.05) > 2 * shares.std() / np.sqrt(len(shares)):
                break
        scenario = f"{outcome}, {cases} cases, {real} of 12 real, {len(shares):,} simulations"
        yield scenario, "compare: false discovery rate", shares.mean()


CHECKS = [compare_errors, moving_together, pooled_models, verdict_plans, discoveries]
