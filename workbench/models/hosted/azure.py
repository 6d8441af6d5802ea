"""Azure's two kinds of address, and signing in to it with Entra ID."""

import asyncio
import warnings
from collections.abc import Awaitable, Callable

from workbench.errors import InputError, RunError
from workbench.models.model import Model

_SCOPE = "https://cognitiveservices.azure.com/.default"


def is_dated_address(model: Model) -> bool:
    """The older kind, with the deployment in the path and a date in api_version."""
    return bool(model.api_version) and not str(model.base_url).rstrip("/").endswith("/openai/v1")


def v1_query(model: Model) -> dict[str, str]:
    if model.api_version in ("preview", "v1"):
        return {"api-version": model.api_version}
    if model.api_version:
        warnings.warn(
            f'"{model.name}": an address that ends in /openai/v1 takes no dated api_version, so '
            "none is sent.",
            stacklevel=1,
        )
    return {}


def entra_tokens(model: Model, on_token: Callable[[str], None]) -> Callable[[], Awaitable[str]]:
    """A function that gives the current token. Azure's library renews it before it expires."""
    try:
        from azure import identity
        from azure.core.exceptions import AzureError
    except ImportError:
        raise InputError(
            f'"{model.name}" has entra_id, which needs Azure\'s library. Run `pip install '
            '"health-equity-workbench[azure]"` (in a checkout, `pip install -e ".[azure]"`).'
        ) from None
    fetch = identity.get_bearer_token_provider(identity.DefaultAzureCredential(), _SCOPE)
    turn = asyncio.Lock()  # or every request in flight would sign in at once

    async def current() -> str:
        async with turn:
            try:
                token = await asyncio.to_thread(fetch)
            except AzureError as error:
                raise RunError(
                    f'"{model.name}" got no token from Entra ID ({error!s:.600}). Sign in with '
                    "`az login`, then run again: the replies so far are stored."
                ) from None
        on_token(token)
        return token

    return current
