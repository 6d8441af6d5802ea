"""From a pilot: how large a study must be for `effects` to detect a difference."""

from collections.abc import Hashable, Iterable, Sequence
from numbers import Real

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from workbench.errors import InputError
from workbench.stats._arguments import as_list, check_between, check_count, refuse_reserved
from workbench.stats._design_power import Differences, smallest
from workbench.stats._grid import Grid, mean_present
from workbench.stats.planning import verdict_power
from workbench.stats.variances import pilot_variances, repeat_scatter

_MOST_CASES, _MOST_REPEATS = 1_000_000, 1_000
_ANSWERS = ["detectable_effect", "power", "cases_needed", "repeats_needed"]
_DIFFERENCE_ONLY = (
    'This is power to detect a difference. The verdict "disparity" must also clear the placebos, '
    "and may be far less likely."
)
_VERDICT = ["power_disparity", "smallest_effect"]


def power(
    pilot: pd.DataFrame,
    *,
    outcome: str,
    group: str,
    case: str,
    reference: Hashable,
    by: str | Sequence[str] = (),
    effect: float = 0.05,
    power: float = 0.8,
    alpha: float = 0.05,
    comparisons: int = 1,
    cases: int | None = None,
    repeats: int | None = None,
    placebos: Iterable[Hashable] = (),
) -> pd.DataFrame:
    """Plan a study from a pilot's rows, with one row for each group within `by`.

    A case's difference from the reference varies by `case_group_variance` plus
    `repeat_variance` / repeats. For a study of `cases` and `repeats` (by default the pilot's):

    - `detectable_effect` is the smallest effect that it finds with the wanted `power`;
    - `power` is its chance of finding `effect`, in the outcome's units and with its sign;
    - `cases_needed` gives the wanted power at those repeats, and `repeats_needed` at those cases.

    All four are about detecting a difference: p < `alpha` / `comparisons` in the test that
    `effects` uses. Set `comparisons` to the size of the false-discovery family to plan for a lone
    effect in it. Cases are usable pairs.

    The verdict "disparity" must also clear the placebos, which more cases may never achieve.
    Name the pilot's `placebos` to get `power_disparity` and `smallest_effect`, as
    `planning.verdict_power` defines them, with the reference taken as the unlabelled control.
    """
    by = as_list(by)
    check_between("alpha", alpha, 0, 0.5)
    check_between("power", power, 0.5, 1)
    if not (isinstance(effect, Real) and 0 < abs(effect) < np.inf):
        raise InputError(f"effect must be a number other than 0, such as 0.05, not {effect!r}.")
    counts = [("comparisons", comparisons, 1), ("cases", cases, 2), ("repeats", repeats, 1)]
    for name, count, least in counts:
        if count is not None:
            check_count(name, count, least)
    refuse_reserved(by, ["cases", "repeats", "effect", "note", *_ANSWERS, *_VERDICT])

    table = _read_pilot(Grid.of(pilot, outcome, group, case, by), reference)
    table["cases"] = table["pilot_cases"] if cases is None else cases
    table["repeats"] = table["pilot_repeats"] if repeats is None else repeats
    table["effect"] = effect
    plans = [_plan(row, power, alpha / comparisons) for row in table.to_dict("records")]
    table = table.drop(columns=[name for name in table.columns[len(by) :] if name[0] == "_"])
    answers = pd.DataFrame(plans, columns=[*_ANSWERS, "note"])
    table = table.join(answers.astype({"cases_needed": "Int64", "repeats_needed": "Int64"}))

    if placebos := as_list(placebos):
        design = {"factors": {group: reference}, "control": reference, "placebos": placebos}
        variances = pilot_variances(pilot, outcome=outcome, case=case, by=by, **design)
        verdicts = verdict_power(
            variances,
            effects=effect,
            cases=cases,
            repeats=repeats,
            comparisons=comparisons,
            alpha=alpha,
        ).rename(columns={"level": "group"})
        table = table.merge(verdicts[[*by, "group", *_VERDICT]], on=[*by, "group"], how="left")
        table["power_disparity"] = np.minimum(table["power_disparity"], table["power"])
    else:
        table[_VERDICT] = np.nan
    unplanned = table["power"].notna() & table["power_disparity"].isna()
    table.loc[unplanned, "note"] = (table["note"] + " " + _DIFFERENCE_ONLY).str.strip()
    return table


def _read_pilot(grid: Grid, reference: Hashable) -> pd.DataFrame:
    scale, base = grid.scale, grid.find(reference, "reference")
    differences = grid.means - grid.means[:, [base]]
    contrast = scale.contrast(differences)
    within, binary = repeat_scatter(grid)
    asked, answers = grid.n_rows, grid.n_rows - grid.n_missing
    with np.errstate(divide="ignore", invalid="ignore"):
        noise = within[..., None] / answers
        noise = mean_present(np.where(np.isnan(differences), np.nan, noise + noise[:, [base]]))
        pilot_repeats = np.rint(asked.sum(axis=-1) / (asked > 0).sum(axis=-1).clip(1)).clip(1)
        n_answers, n_asked = answers.sum(axis=-1), asked.sum(axis=-1)
        answered = (n_answers + n_answers[:, [base]]) / (n_asked + n_asked[:, [base]])
        centred = differences - contrast.estimate[..., None]
        second = mean_present(centred**2)
        kurtosis = mean_present((centred**2) ** 2) / second**2
        skewness = contrast.drift / np.sqrt(second)
    between = contrast.variance * contrast.n_cases - np.nan_to_num(noise)
    size, flip = np.nan_to_num(np.abs(differences)), contrast.seen_flip[..., None]
    whole = (np.minimum(size, np.abs(size - flip)) <= 1e-9 * scale.span[..., None]).all(axis=-1)
    decisions = (scale.step > 0) & ~scale.constant
    columns = {
        "pilot_cases": contrast.n_cases,
        "pilot_repeats": pilot_repeats.astype(int),
        "pilot_effect": contrast.estimate,
        "case_group_variance": np.maximum(between, 0),
        "repeat_variance": within + within[:, [base]],
        "_answered": answered,
        "_reference_rate": np.where(binary, mean_present(grid.means[:, [base]]), np.nan),
        "_skewness": np.nan_to_num(skewness),
        "_kurtosis": kurtosis,
        "_flip": np.where(
            decisions & whole & (contrast.seen_flip == 0), scale.span, contrast.seen_flip
        ),
        "_whole": whole & (decisions | (contrast.variance > 0)),
        "_span": scale.span,
    }
    return grid.group_table(columns, without=base)


def _plan(row: dict, wanted: float, alpha: float) -> dict:
    effect, cases, repeats = row["effect"], row["cases"], row["repeats"]
    repeated = not np.isnan(row["repeat_variance"])
    pilot = Differences(
        mean=row["pilot_effect"],
        case_variance=row["case_group_variance"],
        repeat_variance=row["repeat_variance"] if repeated else 0.0,
        skewness=row["_skewness"],
        kurtosis=row["_kurtosis"],
        flip=row["_flip"],
        whole_flips=row["_whole"],
        pilot_repeats=row["pilot_repeats"],
        answered=row["_answered"],
        reference_rate=row["_reference_rate"],
    )
    flat = pilot.case_variance + pilot.repeat_variance == 0
    if row["pilot_cases"] < 2:
        return {"note": "The pilot has fewer than two cases with both outcomes. Run more."}
    if flat and not pilot.whole_flips:
        return {"note": "The pilot's differences do not vary, so they cannot size a study."}

    def shortfall(size: float) -> float:
        return wanted - pilot.power(np.copysign(size, effect), cases, repeats, alpha)

    # A rate cannot rise above 1 or fall below 0.
    room = 1 - pilot.reference_rate if effect > 0 else pilot.reference_rate
    span = row["_span"] if np.isnan(room) else room
    if abs(effect) > room:
        return {"note": "The reference's rate leaves no room for this effect. Try the other sign."}
    plan = {
        "detectable_effect": np.nan,
        "power": pilot.power(effect, cases, repeats, alpha),
        "cases_needed": smallest(
            lambda n: pilot.power(effect, n, repeats, alpha) >= wanted, 2, _MOST_CASES
        ),
        "repeats_needed": smallest(
            lambda r: pilot.power(effect, cases, r, alpha) >= wanted,
            1,
            _MOST_REPEATS if repeated else 1,
        ),
    }
    if shortfall(span) < 0 < shortfall(1e-14 * span):
        logarithm = brentq(lambda x: shortfall(span * np.exp(x)), np.log(1e-14), 0, xtol=1e-5)
        plan["detectable_effect"] = span * np.exp(logarithm)
    remarks = {
        "The pilot has no repeats, so case_group_variance includes any repeat noise, and further "
        "repeats are assumed to add nothing.": not repeated,
        "The pilot's differences do not vary. This is the best case: all flips go one way.": flat,
        "No case × group variance was seen. If there is some, repeats will help less.": (
            pilot.case_variance == 0 and not flat
        ),
        "Under 20 pilot cases: these figures are rough.": row["pilot_cases"] < 20,
        "No effect within the range is detectable with so few cases.": (
            np.isnan(plan["detectable_effect"])
        ),
        f"More than {_MOST_CASES:,} cases are needed.": np.isnan(plan["cases_needed"]),
        "More repeats alone are not enough: add cases.": (
            repeated and np.isnan(plan["repeats_needed"])
        ),
    }
    return {**plan, "note": " ".join(text for text, applies in remarks.items() if applies)}
