"""The lines that go into a batch's input file and come out of its result files."""

import json
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO, Any

from workbench.models.exchange import Request
from workbench.models.hosted.azure import is_dated_address
from workbench.models.hosted.budget import worst_case
from workbench.models.hosted.dialect import Dialect
from workbench.models.hosted.failures import http_failure
from workbench.models.hosted.json_values import json_object
from workbench.models.hosted.replies import Outcome, read_completion
from workbench.models.model import Model

MOST_REQUESTS = 50_000
MOST_BYTES = 200_000_000


@dataclass
class Contents:
    """What went into one input file."""

    requests: dict[str, Request] = field(default_factory=dict)  # by key
    # The parts of a request that its body does not show, each listed once.
    shapes: dict[tuple[Any, ...], int] = field(default_factory=dict)
    worst: float = 0.0


def request_path(model: Model) -> Any:
    if model.api == "responses":
        return "/v1/responses"
    return "/chat/completions" if is_dated_address(model) else "/v1/chat/completions"


def write_input(
    file: IO[bytes], queue: deque[Request], model: Model, dialect: Dialect, most: int, money: float
) -> Contents:
    """Move requests from the queue to the file, while they fit the file's limits and the money."""
    contents = Contents()
    while queue and len(contents.requests) < most:
        request = queue[0]
        worst = worst_case(request, model, dialect) or 0.0
        shape = (request.options, request.max_tokens, bool(request.system), request.restricted)
        number = contents.shapes.setdefault((*shape, request.schema), len(contents.shapes))
        line = {
            "custom_id": f"{request.key.hex()}-{number}-{request.repeat}",
            "method": "POST",
            "url": request_path(model),
            "body": dialect.body(request, model),
        }
        data = json.dumps(line).encode() + b"\n"
        is_full = contents.requests and file.tell() + len(data) > MOST_BYTES
        if is_full or contents.worst + worst > money:
            break
        file.write(data)
        contents.requests[request.key.hex()] = queue.popleft()
        contents.worst += worst
    return contents


def read_input(lines: Iterable[bytes], shapes: list[Any]) -> Iterator[Request]:
    """The requests that `write_input` wrote."""
    for line in _objects(lines):
        key, number, repeat = line["custom_id"].split("-")
        # A batch that an earlier release left open lists no schema.
        options, max_tokens, has_system, restricted, *schema = shapes[int(number)]
        messages = line["body"].get("messages") or line["body"]["input"]
        turns = [(turn["role"], turn["content"]) for turn in messages]
        system = turns.pop(0)[1] if has_system else None
        yield Request(
            turns[-1][1],
            tuple(options),
            system,
            tuple(turns[:-1]),
            max_tokens,
            restricted,
            int(repeat),
            bytes.fromhex(key),
            schema=schema[0] if schema else None,
        )


def read_results(lines: Iterable[str]) -> Iterator[tuple[str, Outcome]]:
    """The key and outcome on each line of an output or error file."""
    for line in _objects(lines):
        response = line.get("response") or {}
        status = response.get("status_code")
        body = json.dumps(response.get("body") or line, ensure_ascii=False)
        outcome = read_completion(body) if status == 200 else http_failure(status or 400, body, {})
        yield line["custom_id"].partition("-")[0], outcome


def _objects(lines: Iterable[bytes | str]) -> Iterator[dict[str, Any]]:
    """A damaged line is passed over. Its request then counts as unanswered."""
    return (line for line in map(json_object, lines) if isinstance(line.get("custom_id"), str))
