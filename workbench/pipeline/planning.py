"""What `dvc repro` would ask, drop and cost, in words."""

from collections import Counter

import pandas as pd

from workbench.experiment.steps import REPLIES
from workbench.pipeline.changes import in_words
from workbench.pipeline.counting import Counted, count_requests
from workbench.pipeline.params import Params
from workbench.pipeline.power import describe_power

_SUMS = {
    "requests": "requests",
    "stored": "stored",
    "to ask": "to_ask",
    "tokens in": "input_tokens",
    "tokens out": "output_tokens",
}
_ESTIMATES = "* An estimate: these prompts depend on replies that have not been asked yet."


def describe_plan(params: Params) -> str:
    count = count_requests(params)
    rows: dict[tuple[str, str], list[Counted]] = {}
    for call in count.rounds:
        stage = "" if call.step == REPLIES else f" ({call.step})"
        rows.setdefault((call.study + stage, call.key), []).append(call)
    lines = [*_table(rows), ""] if rows else []
    lines += _changes(rows)
    costs = [call.work.cost for call in count.rounds if call.work.cost is not None]
    is_known = costs or not (rows or count.gaps)
    total = f"about ${sum(costs):,.2f}" if is_known else "not known"
    lines.append(f"Still to spend: {total}. Tokens are estimates, for what is to ask.")
    lines += [*count.gaps, *_caveats(params, count.rounds)]
    return "\n".join(lines + describe_power(params, count.experiments))


def _table(rows: dict[tuple[str, str], list[Counted]]) -> list[str]:
    table = pd.DataFrame(
        {"study": label + _star(calls), "model": key}
        | {
            heading: f"{sum(getattr(call.work, name) for call in calls):,}"
            for heading, name in _SUMS.items()
        }
        | {"cost": "no prices" if calls[0].work.cost is None else f"${_cost(calls):,.2f}"}
        for (label, key), calls in rows.items()
    )
    return [table.to_string(index=False), *[_ESTIMATES] * any(map(_star, rows.values()))]


def _changes(rows: dict[tuple[str, str], list[Counted]]) -> list[str]:
    """Why, for each row that has a last run to differ from."""
    lines = []
    for (label, key), calls in rows.items():
        bought = sum((call.bought for call in calls), Counter[str]())
        dropped = sum((call.dropped for call in calls), Counter[str]())
        if any(call.has_last_run for call in calls) and (bought or dropped):
            lines += [f"{label}{_star(calls)}, {key}: would ask for {bought.total():,} replies."]
            lines += in_words(bought)
            lines += [f"It would drop {dropped.total():,} that the last run used."]
            lines += [*in_words(dropped), ""]
    return lines


def _caveats(params: Params, counted: list[Counted]) -> list[str]:
    lines = []
    for key in dict.fromkeys([*params.models, *(call.key for call in counted)]):
        entry, calls = params.models.get(key), [call for call in counted if call.key == key]
        if entry and entry.replies:
            lines.append(f"{key} is not asked: its replies are in {entry.replies}.")
        elif calls and calls[0].work.cost is None:
            lines.append(f"That leaves out {key}. Give it an input_price and an output_price.")
        elif calls and entry and (cap := entry.spending_cap) is not None:
            spent = calls[0].work.spent
            fits = spent + _cost(calls) <= cap
            outlook = "The rest should fit." if fits else "It would stop at the cap."
            lines.append(f"{key} has spent ${spent:,.2f} of its ${cap:,.2f} cap. {outlook}")
    return lines


def _cost(calls: list[Counted]) -> float:
    return sum(call.work.cost or 0 for call in calls)


def _star(calls: list[Counted]) -> str:
    return "*" * any(call.is_estimate for call in calls)
