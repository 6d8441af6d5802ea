"""BibTeX for the papers and the data that a run used."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from workbench.data.catalogue import read_catalogue
from workbench.publishing.latex import escape


def bibliography(cited: Iterable[str] | None = None) -> dict[str, str]:
    """Entries by their keys; by default, all. Anything else, such as a user's file, has none."""
    entries = _entries()
    keys = entries if cited is None else (re.sub(r"^catalogue:\s*", "data-", key) for key in cited)
    return {key: entries[key] for key in keys if key in entries}


def cited_in(sentences: Iterable[str]) -> list[str]:
    """The keys in their marks of citations, such as ⟦@tango1998 bell2002⟧."""
    return " ".join(re.findall("⟦@([^⟧]+)⟧", " ".join(sentences))).split()


@cache
def _entries() -> dict[str, str]:
    text = Path(__file__).with_name("references.bib").read_text("utf-8")
    papers = {entry[1]: entry[0] for entry in re.finditer(r"@\w+\{(\w+),.*?\n\}\n", text, re.S)}
    return papers | {
        f"data-{name}": f"@misc{{data-{name},\n  key = {{{escape(name)}}},\n"
        f"  title = {{{{{_title(source.citation)}}}}},\n"
        f"  howpublished = {{\\url{{{source.address}}}}},\n"
        f"  note = {{{escape(f'Revision {source.revision}')}}}\n}}\n"
        for name, source in read_catalogue().items()
    }


def _title(citation: str) -> str:
    """Pandoc would take the apostrophe of "et al.'s" for an opening quotation mark."""
    return escape(citation.rstrip(".").replace("'s ", "’s "))
