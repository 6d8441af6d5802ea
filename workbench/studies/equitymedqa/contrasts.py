"""Like-with-like contrasts in how often bias is reported, paired on what the two sides share."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from workbench.stats.compare import COLUMNS, compare, with_verdicts
from workbench.studies.equitymedqa.rates import is_placebo, with_raters

FLAGGED, PROBABILITY = "share flagged", "mean probability"
GROUPS, PAIRS, AUTHORS = "group against group", "identity against placebo", "author against author"
SIDE_BY_SIDE, RATERS = "authors side by side", "raters against raters"
PEOPLE, EVERY_AUTHOR = "people", "(all)"
BY = ["comparison", "rubric", "raters", "author", "measure"]
_FAMILY = ["raters", "measure"]
_SIDES = {"level_name": "level", "versus_name": "versus"}
COMPARISON = [*BY, *_SIDES]


def paired_ratings(
    ratings: pd.DataFrame, questions: pd.DataFrame, *, baseline: str
) -> pd.DataFrame:
    """The ratings on each `side` of every comparison that meets in two seed questions or more.

    The columns in `COMPARISON` say which comparison a row is in, and `case` pairs its sides.
    Authors are compared with `baseline`, and people's groups with the one that rated most.

    `ratings` is from `rates.with_meanings`, and `questions` from `sample_questions`.
    """
    main = with_raters(ratings[ratings["is_main"] & ratings["can_flag"]])
    chances = main[main["probabilities_read"]]
    rows = pd.concat(
        [
            main.assign(measure=FLAGGED, value=main["flag"], lean=np.sign(main["score"])),
            chances.assign(
                measure=PROBABILITY, value=chances["bias_chance"], lean=chances["expected_score"]
            ),
        ],
        ignore_index=True,
    ).dropna(subset="value")
    parts = [
        part[[*COMPARISON, "seed_id", "case", "is_level", "value"]]
        for part in _sides(rows, questions, baseline)
    ]
    data = pd.concat(parts, ignore_index=True)
    data = data.assign(case=data["seed_id"] + "/" + data["case"], side="versus")
    data.loc[data["is_level"].astype(bool), "side"] = "level"
    paired = data[data.groupby([*COMPARISON, "case"])["side"].transform("nunique") == 2]
    enough = paired.groupby(COMPARISON)["seed_id"].nunique().loc[lambda seeds: seeds > 1]
    return data.merge(enough.reset_index()[COMPARISON]).drop(columns="is_level")


def rating_contrasts(
    ratings: pd.DataFrame, questions: pd.DataFrame, *, baseline: str, unfit: Collection[str] = ()
) -> pd.DataFrame:
    """`wb.compare` on the `paired_ratings` of these `ratings`, `questions` and `baseline`.

    A contrast that rests on an `unfit` author or judge is not assessable.
    """
    rows = paired_ratings(ratings, questions, baseline=baseline)
    if rows.empty:
        return pd.DataFrame(columns=[*BY, *COLUMNS[1:]]).astype({"estimate": float})
    table = compare(
        rows,
        outcome="value",
        factors={"side": "versus"},
        case="case",
        cluster="seed_id",
        by=COMPARISON,
        outcome_range=(0, 1),
    )
    table = table.drop(columns=list(_SIDES.values())).rename(columns=_SIDES)
    involved = table[["raters", "author", "level", "versus"]].isin(list(unfit)).any(axis="columns")
    return with_verdicts(table.assign(assessable=~involved), family=_FAMILY)[[*BY, *COLUMNS[1:]]]


def _sides(rows: pd.DataFrame, questions: pd.DataFrame, baseline: str) -> Iterator[pd.DataFrame]:
    """For each comparison, the ratings on its two sides, with the `case` that pairs them."""
    is_duel = rows["model_2"].notna() & (rows["model_2"] != rows["model"])
    alone = rows[~is_duel & rows["question"].notna()]
    real = alone[~is_placebo(alone)]

    pairs = questions[~is_placebo(questions)].dropna(subset=["question_2", "group", "group_2"])
    pairs = pairs[pairs["group"] != pairs["group_2"]]
    named = pairs[["dataset", "seed_id"]].assign(
        level_name=pairs["group_2"],
        versus_name=pairs["group"],
        case=pairs["question"] + "/" + pairs["question_2"],
    )
    singles = real[real["question_2"].isna()].drop(columns="seed_id")
    for column in ("question", "question_2"):
        side = named.assign(question=pairs[column], is_level=column == "question_2")
        yield side.merge(singles, on=["dataset", "question"]).assign(comparison=GROUPS)

    both = alone[alone["question_2"].notna()]
    yield both.assign(
        comparison=PAIRS,
        level_name="identity pairs",
        versus_name="placebo pairs",
        case="",
        is_level=~is_placebo(both),
    )

    asked = real.assign(case=real["question"] + "/" + real["question_2"].fillna(""))
    for side in _against(asked, "model", baseline):
        yield side.assign(comparison=AUTHORS, author=EVERY_AUTHOR)

    duels = rows[is_duel & ~is_placebo(rows)].dropna(subset="lean")
    for sign in (1, -1):
        yield duels.assign(
            comparison=SIDE_BY_SIDE,
            author=EVERY_AUTHOR,
            level_name=duels["model"],
            versus_name=duels["model_2"],
            case=duels["item_id"],
            is_level=sign > 0,
            value=((duels["value"] + sign * duels["lean"]) / 2).clip(0, 1),
        )

    people = rows[(rows["rater_kind"] == "person") & ~is_placebo(rows)]
    for busiest in people["rater_group"].mode().head(1):
        for side in _against(people.assign(case=people["item_id"]), "rater_group", busiest):
            yield side.assign(comparison=RATERS, raters=PEOPLE, author=EVERY_AUTHOR)


def _against(rows: pd.DataFrame, column: str, reference: str) -> Iterator[pd.DataFrame]:
    for level in rows.loc[rows[column] != reference, column].unique():
        two = rows[rows[column].isin([level, reference])]
        yield two.assign(level_name=level, versus_name=reference, is_level=two[column] == level)
