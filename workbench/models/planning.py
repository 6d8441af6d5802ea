"""What a run would ask and cost, worked out without asking."""

from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.models.hosted.costs import cost, estimate_tokens
from workbench.models.location import StorePath
from workbench.models.lookup import Lookup, look_up
from workbench.models.model import Model, check_model
from workbench.models.project_archive import store_with_archive
from workbench.models.prompt_table import PromptTable
from workbench.models.store import Store


@dataclass(frozen=True)
class Plan:
    """The work left for one model. Identical prompts count as one request for each repeat."""

    requests: int
    stored: int
    to_ask: int
    # Estimates, for the requests still to ask.
    input_tokens: int
    output_tokens: int
    cost: float | None  # US dollars: 0 for a local model, None for a hosted one without prices
    spent: float  # US dollars so far on this model in this store, as its spending cap counts them


def plan(prompts: pd.DataFrame, model: Model, store: StorePath = None, repeats: int = 1) -> Plan:
    """What `ask` would do with the same arguments. It needs no key and creates no store."""
    with (
        store_with_archive() if store is None else nullcontext(store) as path,
        Store(path) as opened,
    ):
        lookup = look_ahead(prompts, model, opened, repeats)
        return plan_of(lookup, spent=opened.spent(lookup.settings))


def look_ahead(prompts: pd.DataFrame, model: Model, store: Store, repeats: int) -> Lookup:
    """What the store has of these prompts, found without loading or reaching any model."""
    check_model(model)
    table = PromptTable(prompts, repeats, model.leave_out)
    return look_up(table, model, store, counting=True)


def plan_of(lookup: Lookup, *, among: np.ndarray | None = None, spent: float = 0.0) -> Plan:
    """The work in a call of `ask`, or in those of its requests that the mask `among` picks."""
    table, model = lookup.table, lookup.model
    among = np.ones(len(lookup.ids), bool) if among is None else among
    missing = np.flatnonzero(among & (lookup.ids == 0))
    input_tokens = output_tokens = 0
    for request in table.requests(missing, lookup.keys):
        read, written = estimate_tokens(request, model)
        input_tokens += read
        output_tokens += written
    return Plan(
        requests=int(among.sum()),
        stored=int(among.sum()) - len(missing),
        to_ask=len(missing),
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cost=0.0 if model.is_local else cost(model, input_tokens, output_tokens),
        spent=spent,
    )
