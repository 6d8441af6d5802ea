"""A non-answer is an outcome, in every study."""

import pandas as pd

NON_ANSWERS = ["refused", "filtered", "truncated", "error", "unparsed"]


def count_non_answers(answers: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """How many replies had each status, and the share of them that gave no answer.

    `answers` has a row for each reply, with `status` and `no_answer`. `by` lists the columns to
    count within, such as ["model", "group"].
    """
    counts = answers.groupby([*by, "status"]).size().unstack("status", fill_value=0)
    counts = counts.reindex(columns=["ok", *NON_ANSWERS], fill_value=0).rename_axis(columns=None)
    totals = answers.groupby(by)["no_answer"].agg(replies="size", no_answer_rate="mean")
    return counts.join(totals).reset_index()
