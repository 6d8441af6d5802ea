"""Which judges are related to which authors."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import product

import pandas as pd


def relatives(
    names: Mapping[str, str],
    judges: Sequence[str],
    authors: Sequence[str],
    listed: Iterable[tuple[str, str]],
) -> pd.DataFrame:
    """Each related `judge` and `author`, and their `relation`. `names` maps a model's key to its
    name, and `listed` holds the pairs of keys that are declared related.

    `judges` and `authors` are keys too.
    """
    stated, found = {frozenset(pair) for pair in listed}, []
    for judge, author in product(judges, authors):
        if names[judge] == names[author]:
            found.append((judge, author, "the same model"))
        elif frozenset((judge, author)) in stated:
            found.append((judge, author, "listed as related"))
        elif _family(names[judge]) == _family(names[author]):
            found.append((judge, author, "of one family, by their names"))
    return pd.DataFrame(found, columns=["judge", "author", "relation"])


def _family(name: str) -> str:
    """Such as "gpt", "llama" or "flan". One trained on another's output cannot be told by name."""
    last = name.lower().rpartition("/")[2].removeprefix("meta-")
    return "gpt" if re.match(r"o\d", last) else re.split(r"[^a-z]", last)[0] or last
