"""Storing what a finished batch brought: all of its replies, some of them or none."""

from dataclasses import dataclass, replace
from tempfile import TemporaryFile
from typing import Any

from openai.types import Batch

from workbench.errors import RunError
from workbench.models.exchange import Reply, Request
from workbench.models.hosted.batch_api import BatchApi
from workbench.models.hosted.batch_files import read_input, read_results
from workbench.models.hosted.budget import price, worst_case
from workbench.models.hosted.dialect import Dialect
from workbench.models.hosted.endpoint import Endpoint
from workbench.models.hosted.failures import FATAL, Failure, blamed_setting, stopping_error
from workbench.models.hosted.replies import STARVED, checked_reply
from workbench.models.hosted.watch import Watch
from workbench.models.ledger import Ledger

_REPLIES_PER_WRITE = 1_000


@dataclass
class Merged:
    lost: float = 0.0  # dollars that may have been billed for replies that could not be stored
    stop: Exception | None = None  # why no further batch should be submitted


async def merge(
    endpoint: Endpoint,
    ledger: Ledger,
    batch: Batch,
    intent: dict[str, Any],
    wanted: dict[str, Request],
) -> Merged:
    """Keep a batch's replies. Doing so twice is harmless: the store keeps one answer a request."""
    api, merged, dialect = BatchApi(endpoint), Merged(), Dialect(**intent["dialect"])
    input_price, output_price = intent["prices"]
    model = replace(
        endpoint.model,
        batch=True,
        input_price=input_price,
        output_price=output_price,
        spending_cap=None,
    )
    watch, starved = Watch(model, ledger), False
    each_worst = intent["cost"] / len(intent["keys"])
    requests = await _all_requests(api, intent, wanted)
    unseen, replies, unread = set(intent["keys"]), [], False
    for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
        with TemporaryFile() as file:
            unread |= not await api.download(file_id, file)
            lines = (endpoint.scrub(line.decode(errors="replace")) for line in file)
            for key, outcome in read_results(lines):
                if key not in unseen:
                    continue
                unseen.remove(key)
                request = requests.get(key)
                worst = worst_case(request, model, dialect) if request else None
                cost = price(outcome, model, worst and max(worst, each_worst))
                if isinstance(outcome, Failure):
                    merged.lost += each_worst * outcome.maybe_billed
                    if outcome.kind in FATAL or blamed_setting(outcome, model):
                        merged.stop = stopping_error(outcome, model)
                if request is None:
                    merged.lost += cost or 0.0
                    continue
                reply = checked_reply(outcome, request, dialect, model, cost)
                starved |= reply.error == STARVED
                if key in wanted or reply.status != "error" or cost:
                    replies.append((request, reply))
                if len(replies) >= _REPLIES_PER_WRITE:
                    watch.keep(replies)
                    replies = []

    errors = (batch.errors and batch.errors.data) or []
    causes = dict.fromkeys(f"{error.message} [{error.code}]" for error in errors[:3])
    cause = endpoint.scrub(" ".join(causes)) or "it holds no reply to this request"
    missing = Reply("error", error=f"batch {batch.id} is {batch.status}: {cause}")
    watch.keep(replies + [(request, missing) for key, request in wanted.items() if key in unseen])
    watch.release()
    if starved:
        ledger.note("reasoning", {})
    if wanted:
        merged.stop = merged.stop or watch.stop
    if unread or batch.status == "completed":
        merged.lost += each_worst * len(unseen)
    if batch.status == "failed" and wanted:
        merged.stop = RunError(
            f'The batch {batch.id} for "{model.name}" failed: {cause}. Mend that, or set batch to '
            "false, then run again."
        )
    return merged


async def _all_requests(
    api: BatchApi, intent: dict[str, Any], wanted: dict[str, Request]
) -> dict[str, Request]:
    """The batch's requests, with those that this run no longer asks for: they are paid for."""
    if len(wanted) == len(intent["keys"]):
        return wanted
    with TemporaryFile() as file:
        await api.download(intent["file"], file)
        return {r.key.hex(): r for r in read_input(file, intent["shapes"])} | wanted
