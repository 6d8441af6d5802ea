"""Open a table of replies, wherever a `path` setting says that it is."""

import pandas as pd

from workbench.data._address import CATALOGUE
from workbench.data._hub import read_source
from workbench.data.published import published_replies


def read_reply_file(
    source: str, *, sheet: str | None = None, encoding: str | None = None
) -> pd.DataFrame:
    """A file, a data set or a catalogue name, with text left as it was typed."""
    if source.startswith(CATALOGUE):
        return published_replies(source)
    return read_source(source, sheet=sheet, encoding=encoding, as_text=True)
