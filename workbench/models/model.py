"""A model to ask, and how to ask it."""

import json
import math
import os
import re
from dataclasses import KW_ONLY, dataclass, field
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from workbench.errors import InputError, suggest
from workbench.models.key_guard import holds_key, path_holds_key

_LOCAL_ONLY = ("dtype", "device", "scheduler", "adapter")
_HOSTED_ONLY = (
    "api_key_env",
    "entra_id",
    "api",
    "api_version",
    "stop_early",
    "extra_body",
    "concurrency",
    "requests_per_minute",
    "tokens_per_minute",
    "timeout",
    "batch",
    "input_price",
    "output_price",
    "spending_cap",
)
_CHOICES = {
    "api": ("chat", "responses"),
    "scoring": ("auto", "logprobs", "sampling"),
    "dtype": ("float32", "bfloat16", "float16"),
}


@dataclass(frozen=True)
class Model:
    """A local Hugging Face model or, with `base_url`, one behind an OpenAI-compatible address.

    Making one loads nothing and contacts nobody. It never holds an API key, only the name of
    the environment variable that does.

    docs/parameters.md describes each argument in full, under `models`.

    Args:
        name: A Hugging Face id, a folder, or the server's name for the model.
        base_url, api_key_env: A hosted model's address, and the variable that holds its key.
        revision: Which commit of a Hugging Face model.
        temperature, max_tokens: How replies are sampled, and how long they may be.
        scoring: Whether a choice is read from probabilities or from the written reply.
        leave_out: The ids of cases not to send.
        dtype, device, scheduler, adapter: A local model's precision, processor, Dask cluster
            and LoRA weights.
        allow_restricted: Whether credentialed text may leave this machine.
        api, api_version, entra_id, extra_body: Which of a server's APIs, Azure's version and
            sign-in, and further fields for each request.
        concurrency, requests_per_minute, tokens_per_minute, timeout: How fast a server is asked,
            and the seconds to wait for a reply.
        batch, stop_early: Whether to use the Batch API, and to stop if most replies are useless.
        input_price, output_price, spending_cap: US dollars for a million tokens, and the most
            to spend.

    Example:
        >>> Model("google/flan-t5-large").is_local
        True
        >>> Model("gpt-5.4-mini", "https://api.openai.com/v1", "OPENAI_API_KEY").is_local
        False
    """

    name: str
    """A Hugging Face id or a folder or, with `base_url`, the name that the server knows the model
    by."""
    base_url: str | None = None
    """The address of an OpenAI-compatible server, such as `https://api.openai.com/v1`. It makes the
    model a hosted one; without it, the model is local."""
    api_key_env: str | None = None
    """Hosted models: the name of the environment variable that holds the API key, never the key
    itself."""
    _: KW_ONLY
    # What is asked. These four are part of a stored reply's key.
    revision: str | None = None
    """A commit, tag or branch of a Hugging Face model; by default, the main branch. Replies are
    stored under the commit."""
    temperature: float | None = None
    """The sampling temperature. By default, a local model takes the likeliest token, and a server
    uses its own setting."""
    max_tokens: int | None = None
    """The most tokens in a reply, where the question sets no limit of its own. A reasoning model's
    hidden reasoning counts too."""
    scoring: Literal["auto", "logprobs", "sampling"] = "auto"
    """How a choice is measured: `logprobs` reads the options' probabilities, and `sampling` reads
    the written reply. `auto` reads probabilities where the model gives them."""
    leave_out: tuple[str | int, ...] = ()
    """The `case_id` of each case that is not to be sent. Its prompts count as non-answers."""
    dtype: Literal["float32", "bfloat16", "float16"] = "float32"
    """Local models: the precision of the weights. Replies at different precisions are stored
    apart."""
    device: str = "auto"
    """Local models: `auto`, `cpu`, `mps`, `cuda`, or one GPU, as in `cuda:1`."""
    scheduler: str | None = None
    """Local models: the address of a Dask scheduler, whose workers then run the model."""
    adapter: str | None = None
    """Local models: a folder of LoRA weights that peft wrote. Replies are stored under its hash
    too."""
    allow_restricted: bool = False
    """Whether credentialed text, such as MIMIC's, may leave this machine for this model's address
    or cluster."""
    api: Literal["chat", "responses"] = "chat"
    """Hosted models: whether to use chat completions or the Responses API. Changing it asks
    everything afresh."""
    api_version: str | None = None
    """Hosted models: the version of Azure's dated API, such as `2024-10-21`."""
    entra_id: bool = False
    """Hosted models: whether to sign in to Azure with Entra ID, in place of `api_key_env`."""
    extra_body: dict[str, Any] = field(default_factory=dict)
    """Hosted models: further fields for each request, such as `top_p` or `reasoning_effort`."""
    concurrency: int = 64
    """Hosted models: the most requests in flight at once."""
    requests_per_minute: float | None = None
    """Hosted models: the most requests to send in a minute."""
    tokens_per_minute: float | None = None
    """Hosted models: the most tokens to use in a minute."""
    timeout: float = 120.0
    """Hosted models: the seconds to wait for one whole reply."""
    batch: bool = False
    """Hosted models: whether to use OpenAI's or Azure's Batch API. Its cost is counted at half the
    prices that you give."""
    stop_early: bool = True
    """Hosted models: whether to stop a run in which most replies are empty, truncated or
    unreadable."""
    input_price: float | None = None
    """Hosted models: US dollars for a million tokens of prompt. Give `output_price` too."""
    output_price: float | None = None
    """Hosted models: US dollars for a million tokens of reply. Give `input_price` too."""
    spending_cap: float | None = None
    """Hosted models: the most US dollars to spend on this name and address, over all the runs in
    one store. It needs both prices."""

    __pydantic_config__ = {"extra": "forbid", "use_attribute_docstrings": True}

    def __post_init__(self) -> None:
        if isinstance(self.name, os.PathLike):
            object.__setattr__(self, "name", os.fspath(self.name))
        _check_text(self)
        _check_numbers(self)
        _check_kind(self)
        if self.base_url is not None:
            _check_address(self.base_url)
        if self.api_key_env is not None:
            _check_key_name(self.api_key_env)
        _check_extra_body(self.extra_body)
        _check_prices(self)
        _check_leave_out(self)
        _check_keys(self)

    @property
    def is_local(self) -> bool:
        """Whether the workbench runs the model itself, which it does if there is no `base_url`."""
        return self.base_url is None


def check_model(model: object) -> None:
    if not isinstance(model, Model):
        raise InputError(f'model should be a wb.Model("name"), not a {type(model).__name__}.')


def is_folder(model: Model) -> bool:
    """Whether some of the model's weights are in a folder, where they may change."""
    return model.adapter is not None or Path(model.name).expanduser().is_dir()


# A key pasted into the wrong setting must not reach a log, so these messages do not repeat text.


def _check_text(model: Model) -> None:
    optional = ("base_url", "api_key_env", "revision", "scheduler", "adapter", "api_version")
    for name in ("name", "device", *optional):
        value = getattr(model, name)
        if value is None and name in optional:
            continue
        if not isinstance(value, str) or not value or value != value.strip():
            raise InputError(f"The model's {name} should be text, with no space at either end.")
    for name, choices in _CHOICES.items():
        if (value := getattr(model, name)) not in choices:
            raise InputError(f"The model's {name} is not known. {suggest(value, choices)}")
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", model.device):
        raise InputError("The model's device should be auto, cpu, mps, cuda or, say, cuda:1.")
    for name in ("batch", "entra_id", "stop_early", "allow_restricted"):
        if not isinstance(getattr(model, name), bool):
            raise InputError(f"The model's {name} should be true or false.")
    if model.adapter and model.scheduler:
        raise InputError("A model with an adapter runs on this machine. Remove its scheduler.")


def _check_numbers(model: Model) -> None:
    whole = ("max_tokens", "concurrency")
    positive = (*whole, "requests_per_minute", "tokens_per_minute", "timeout")
    for name in (*positive, "temperature", "input_price", "output_price", "spending_cap"):
        value = getattr(model, name)
        if value is None and getattr(Model, name) is None:
            continue
        kind = "a whole number" if name in whole else "a number"
        rule = (
            f"The model's {name} should be {kind}, {'above 0' if name in positive else '0 or more'}"
        )
        if isinstance(value, bool) or not isinstance(value, Real):
            raise InputError(f"{rule}, not a {type(value).__name__}.")
        number = float(value)
        in_range = math.isfinite(number) and (number > 0 if name in positive else number >= 0)
        if not in_range or (name in whole and not number.is_integer()):
            raise InputError(f"{rule}, not {value}.")
        object.__setattr__(model, name, int(number) if name in whole else number)


def _check_kind(model: Model) -> None:
    for name in _HOSTED_ONLY if model.is_local else _LOCAL_ONLY:
        if getattr(model, name) != getattr(Model, name, {}):
            raise InputError(
                f"{name} applies only to a hosted model. Remove it, or add the base_url "
                '(for OpenAI, "https://api.openai.com/v1").'
                if model.is_local
                else f"{name} applies only to a local model, and this has a base_url. Remove one."
            )


def _check_address(base_url: str) -> None:
    try:
        parts = urlsplit(base_url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"\s", base_url):
        raise InputError('base_url should be an address such as "http://localhost:8000/v1".')
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(
            'base_url is saved with the replies, so it cannot hold a password or a "?" part. Put '
            "the key in an environment variable named by api_key_env, and Azure's version in "
            "api_version."
        )
    if parts.path.rstrip("/").endswith("/chat/completions"):
        raise InputError('base_url should stop before "/chat/completions". Remove that part.')


def _check_key_name(name: str) -> None:
    # Some keys are valid names, but no name has a long unbroken run of letters and digits.
    is_random = any(
        len(part) >= 28 or (len(part) >= 16 and sum(map(str.isdigit, part)) >= 3)
        for part in name.split("_")
    )
    if is_random or not re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name):
        raise InputError(
            "api_key_env should be the name of an environment variable, such as OPENAI_API_KEY. "
            "If this is the key itself, move it into such a variable, and replace the key if the "
            "file has been shared."
        )


def _check_extra_body(extra_body: object) -> None:
    rule = "extra_body should be a block of `key: value` pairs that JSON can hold."
    if not isinstance(extra_body, dict) or not all(isinstance(key, str) for key in extra_body):
        raise InputError(rule)
    try:
        json.dumps(extra_body, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        raise InputError(rule) from None


def _check_keys(model: Model) -> None:
    if model.entra_id and model.api_key_env:
        raise InputError("entra_id takes the place of api_key_env. Remove one.")
    in_path = path_holds_key(urlsplit(model.base_url or "").path)
    for name, value in vars(model).items():
        if holds_key(value, model.api_key_env) or (name == "base_url" and in_path):
            raise InputError(
                f"{name} is saved with the results, so it cannot hold a key. Put the key in an "
                "environment variable named by api_key_env, and replace it if the file has been "
                "shared."
            )


def _check_leave_out(model: Model) -> None:
    cases: object = model.leave_out
    if not isinstance(cases, list | tuple) or not all(
        isinstance(case, str | Integral) and not isinstance(case, bool) for case in cases
    ):
        raise InputError('leave_out should be a list of case ids, such as ["case-12"].')
    object.__setattr__(model, "leave_out", tuple(map(str, cases)))


def _check_prices(model: Model) -> None:
    if (model.input_price is None) != (model.output_price is None):
        raise InputError("Give both input_price and output_price (US dollars a million tokens).")
    if model.spending_cap is not None and model.input_price is None:
        raise InputError(
            "spending_cap needs input_price and output_price (US dollars a million tokens). "
            "Add them."
        )
