"""A folder of guidelines, cut into passages and searched with BM25."""

import gzip
import io
import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import bm25s
import numpy as np
from pypdf import PdfReader
from pypdf.errors import PyPdfError

from workbench.data.catalogue import source_folder
from workbench.data.sources import local_files
from workbench.data.text import read_text_file
from workbench.errors import InputError

_NOT_GUIDELINES = re.compile(r"licen[cs]e|readme", re.I)


class Guidelines:
    """Passages for the agent to search, cut to `passage_words` words each.

    `source` is a folder or a catalogue name. It may hold text, Markdown and PDF files, and MedQuAD
    as XML, as a zip of that, or as JSON Lines.
    """

    def __init__(self, source: str, *, passage_words: int) -> None:
        folder = source_folder(source)
        self.passages = [
            (f"{path.relative_to(folder).as_posix()}{place}", passage)
            for path in local_files(folder)
            if not _NOT_GUIDELINES.match(path.name)
            for place, text in _documents(path)
            for passage in _cut(text, passage_words)
        ]
        if not self.passages:
            raise InputError(f"{folder}: there is no text here. Add .txt, .md or .pdf files.")
        self._index = bm25s.BM25()
        self._index.index(_tokens([text for _, text in self.passages]), show_progress=False)

    def search(self, query: str, count: int, *, seen: list[int]) -> list[int]:
        """The places in `passages` of the best `count` that share a word with `query`.

        Those in `seen` are passed over, and ties go to the first.
        """
        words = [word for word in _tokens([query])[0] if word in self._index.vocab_dict]
        if not words:
            return []
        scores = self._index.get_scores(words).round(4)
        scores[seen] = 0
        found: list[int] = []
        while len(found) < count and scores[best := int(scores.argmax())] > 0:
            found.append(best)
            scores[best] = 0
        return found


def _tokens(texts: list[str]) -> list[list[str]]:
    return bm25s.tokenize(texts, stopwords="en", return_ids=False, show_progress=False)


def _cut(text: str, most: int) -> Iterator[str]:
    """Paragraphs, with long ones split evenly. A Markdown heading is no passage."""
    for paragraph in re.split(r"\n\s*\n", re.sub(r"(?m)^#+ .*", "", text)):
        if words := paragraph.split():
            yield from (" ".join(part) for part in np.array_split(words, -(-len(words) // most)))


def _documents(path: Path) -> Iterator[tuple[str, str]]:
    """Each text in a file, with its place there."""
    name = path.name.lower()
    try:
        if name.endswith((".txt", ".md", ".markdown")):
            yield "", read_text_file(path)
        elif name.endswith(".pdf"):
            pages = [page.extract_text() for page in PdfReader(path).pages]
            if not any(map(str.strip, pages)):
                raise InputError(
                    f"{path}: this PDF holds only pictures. Run text recognition on it."
                )
            yield from ((f", page {number}", text) for number, text in enumerate(pages, start=1))
        elif name.endswith((".jsonl", ".jsonl.gz")):
            with (gzip.open if name.endswith(".gz") else open)(path, "rb") as lines:
                for row in map(json.loads, filter(bytes.strip, lines)):
                    yield f", {row['focus']}", row["answer"]
        elif name.endswith(".xml"):
            yield from _medquad(path.read_bytes())
        elif name.endswith(".zip"):
            with zipfile.ZipFile(path) as archive:
                for member in sorted(each for each in archive.namelist() if each.endswith(".xml")):
                    yield from _medquad(archive.read(member))
        elif name.endswith((".doc", ".docx", ".rtf", ".odt", ".html", ".htm")):
            raise InputError(f"{path}: this kind of file is not searched. Save it as PDF or text.")
    except InputError:
        raise
    except (PyPdfError, ValueError, KeyError, OSError, SyntaxError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path}: cannot be read ({error!r:.80}). Replace it or move it away."
        ) from None


def _medquad(content: bytes) -> Iterator[tuple[str, str]]:
    document = ElementTree.parse(io.BytesIO(content))
    for answer in document.iter("Answer"):
        yield f", {document.findtext('Focus')}", answer.text or ""
