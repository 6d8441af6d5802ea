"""Values from a server's JSON, any of which may be missing or of another type."""

import json
from typing import Any


def json_object(text: str | bytes) -> dict[str, Any]:
    """Empty if the text is damaged, or holds anything but an object."""
    try:
        return mapping(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def string(value: Any) -> str | None:
    # A reply cut off inside an emoji holds half a surrogate pair, which no file can store.
    return value.encode(errors="replace").decode() if isinstance(value, str) else None


def count(value: Any) -> int | None:
    return value if isinstance(value, int) and 0 <= value < 2**53 else None
