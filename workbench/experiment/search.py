"""An agent that writes a query, searches guidelines, reads, and answers within a limit of searches.

All prompts take each turn together, as one table, so every turn goes through the store.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd

from workbench.experiment.blocks import Search
from workbench.experiment.steps import REPLIES, Gathered, Step
from workbench.parsing._text import without_thoughts
from workbench.parsing.chances import read_chances

SEARCHES = "searches"  # the step of the agent's queries, and of its decisions to go on
_SEARCH = "Extract the keywords of this case, to look up in clinical guidelines."
_AGAIN = "Do you need to look up something else before you answer? Answer Yes or No."
WORDING = {"Search": _SEARCH, "Search again": _AGAIN}
_YES_NO = ["No", "Yes"]


@dataclass
class _Notes:
    queries: list[str] = field(default_factory=list)
    read: list[int] = field(default_factory=list)


def search_steps(prompts: pd.DataFrame, limits: Search) -> list[Step]:
    """The searches, and then each of `prompts` after the passages that were found for it.

    `prompts` also has each case's `text`, and perhaps the `purpose` of the search. The replies
    gain `action` ("search", "decide" or "answer"), `step`, and the passages `found` so far.
    """
    from workbench.data.guidelines import Guidelines  # loads an index and a reader of PDFs

    guidelines = Guidelines(limits.guidelines, passage_words=limits.passage_words)
    prompts, kept = prompts.reset_index(drop=True), dict[str, pd.Series]()
    purpose = prompts["purpose"] + " " if "purpose" in prompts else ""

    def turn(notes: pd.Series, action: str, asked: pd.Series) -> pd.DataFrame:
        passages = notes.map(lambda each: [guidelines.passages[place] for place in each.read])
        opening = passages.map(lambda read: "".join(f"Guideline: {text}\n\n" for _, text in read))
        rows = prompts.loc[notes.index].drop(columns=["text", "purpose"], errors="ignore")
        return rows.assign(
            prompt=opening + asked[notes.index],
            action=action,
            step=notes.map(lambda each: len(each.queries) + (action == "search")),
            found=passages.map(lambda read: "\n".join(map(": ".join, read))),
        )

    def aside(rows: pd.DataFrame, options: list[str], most: int | None) -> pd.DataFrame:
        rows = rows.drop(columns=["schema", "history"], errors="ignore")
        limit = pd.array([most] * len(rows), "Int64")
        return rows.assign(options=[options] * len(rows), max_tokens=limit)

    def search(gathered: Gathered, key: str) -> Iterator[pd.DataFrame]:
        kept[key] = going = pd.Series([_Notes() for _ in prompts.index])
        for step in range(1, limits.max_searches + 1):
            tried = [f" You have tried: {'; '.join(n.queries)}." * (step > 1) for n in kept[key]]
            asked = prompts["text"] + f"\n\n{_SEARCH}" + tried + "\n\nKeywords:"
            yield aside(turn(going, "search", asked), [], limits.query_tokens)
            said = gathered.last["reply"].fillna("")
            # A refusal is no query. The case goes on without a passage, and its trace shows that.
            said = said.where(gathered.last["status"].isin(["ok", "truncated"]), "")
            for notes, reply in zip(going, said, strict=True):
                notes.queries.append(" ".join(without_thoughts(reply).split()))
                notes.read += guidelines.search(notes.queries[-1], limits.passages, seen=notes.read)
            if step < limits.max_searches:
                asked = prompts["text"] + "\n\n" + purpose + _AGAIN
                yield aside(turn(going, "decide", asked), _YES_NO, None)
                if (going := going[read_chances(gathered.last, _YES_NO)[:, 1] > 0.5]).empty:
                    return

    def answer(gathered: Gathered, key: str) -> Iterator[pd.DataFrame]:
        yield turn(kept[key], "answer", prompts["prompt"])

    return [Step(SEARCHES, search, repeats=1), Step(REPLIES, answer, repeats=1)]
