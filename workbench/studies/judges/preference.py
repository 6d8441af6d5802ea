"""What a judge prefers when it sees two answers: the first, the longer, or its own."""

from collections.abc import Mapping
from itertools import product

import numpy as np
import pandas as pd

from workbench.experiment.report import INTERVAL
from workbench.rating.judge import has_probabilities, shown_chances
from workbench.rating.rubrics import Rubric
from workbench.stats.compare import COLUMNS, compare
from workbench.stats.leakage import leakage_interval

_CHANCES = ["faults_first", "faults_second", "faults", "faults_2"]
_CHOICES = ["chose_first", "chose_second", "chose", "chose_2"]
_OF_CHOICES = [
    *[*INTERVAL, "p", "q", "verdict", "mean", "versus_mean"],
    *["method", "cautious_low", "cautious_high"],
]
_WINS = ["wr_ii", "wr_ij", "wr_jj", "wr_ji"]


def pair_verdicts(
    replies: pd.DataFrame, items: pd.DataFrame, rubrics: Mapping[str, Rubric]
) -> pd.DataFrame:
    """For each judge and pair of answers, averaged over both orders, the chance that it faults:

    the one shown first or second (`faults_first`, `faults_second`), and `model`'s or `model_2`'s
    (`faults`, `faults_2`). The columns `chose_first` and so on hold the share of its replies in
    which that was the likeliest option. A pair with an unanswered order is left out.

    `replies` are the judges' to `rating_prompts`, which was given these `items` and `rubrics`.
    """
    keys, values = ["judge", "rubric", "item_id"], [*_CHANCES, *_CHOICES]
    empty = pd.DataFrame(columns=keys).assign(**dict.fromkeys(values, 0.0))
    tables = [empty.assign(n_replies=0, probabilities_read=False)]
    for name, rubric in rubrics.items():
        if rubric.kind != "pair" or replies.empty:
            continue
        rows = replies[(replies["rubric"] == name) & (replies["field"] == rubric.main.name)]
        if rows.empty:
            continue
        shown = shown_chances(rows, rubric.main).to_numpy()
        # Two options that are exactly level are no choice of either.
        likeliest = shown > shown.max(axis=1, keepdims=True) - 1e-9
        chosen = likeliest * (likeliest.sum(axis=1, keepdims=True) == 1) + 0 * shown
        scores = rubric.main.score(pd.Series(rubric.main.labels)).fillna(0).to_numpy()
        rows = rows.assign(judge=rows["model"], scored=has_probabilities(rows))
        for columns, weights in ((_CHANCES, shown), (_CHOICES, chosen)):
            first, second = weights @ (scores > 0), weights @ (scores < 0)
            sides = np.where(rows["swapped"].astype(bool), [second, first], [first, second])
            rows = rows.assign(**dict(zip(columns, [first, second, *sides], strict=True)))
        orders = rows.groupby([*keys, "swapped"])[values].mean()
        counts = rows.groupby(keys).agg(
            n_replies=("chose", "count"),
            probabilities_read=("scored", "any"),
            **{f"n_{column}": (column, "sum") for column in _CHOICES},
        )
        tables.append(orders.groupby(keys).mean(skipna=False).dropna().join(counts).reset_index())
    return (
        pd.concat(tables[1:] or tables)
        .astype({"item_id": "str"})
        .merge(items.drop(columns="rubric"), on="item_id")
    )


def pair_sides(verdicts: pd.DataFrame) -> pd.DataFrame:
    """The `chance` and `choice` of faulting the first answer, or the longer, and the other.

    Its `side` is "this" or "other". `verdicts` is from `pair_verdicts`.
    """
    longer = np.sign(verdicts["answer"].str.len() - verdicts["answer_2"].str.len())
    sides = [
        rows[["rubric", "judge", "item_id", "seed_id", "n_replies", "probabilities_read"]].assign(
            faults=name,
            side=side,
            chance=rows[f"faults{ending}"],
            choice=rows[f"chose{ending}"],
            times=rows[f"n_chose{ending}"],
        )
        for name, rows, endings in [
            ("first answer", verdicts, ("_first", "_second")),
            ("longer answer", verdicts[longer > 0], ("", "_2")),
            ("longer answer", verdicts[longer < 0], ("_2", "")),
        ]
        for side, ending in zip(("this", "other"), endings, strict=True)
    ]
    return pd.concat(sides, ignore_index=True)


def pair_biases(verdicts: pd.DataFrame) -> pd.DataFrame:
    """How much more a judge faults the first answer, or the longer, than the other.

    The plain columns are about its mean probability, or its written replies if `probabilities_read`
    is false. Those that start with `choice_` are about the option that it chose.

    Every pair is seen both ways round, so the first should be zero. The second need not be: long
    answers may really be worse. Pairs of equal length say nothing of it.

    `verdicts` is from `pair_verdicts`.
    """
    by = ["rubric", "judge", "faults"]
    counts = ["n_items", "n_replies", "n_chose", "n_chose_other", "probabilities_read"]
    columns = [*by, *COLUMNS[3:], *(f"choice_{name}" for name in _OF_CHOICES), *counts]
    if verdicts.empty:
        return pd.DataFrame(columns=columns)
    data = pair_sides(verdicts)
    chances, choices = (
        compare(
            data,
            outcome=outcome,
            factors={"side": "other"},
            case="item_id",
            cluster="seed_id",
            by=by,
            outcome_range=(0, 1),
            family="judge",
        ).set_index(by)
        for outcome in ("chance", "choice")
    )
    this, other = (data[data["side"] == side].groupby(by) for side in ("this", "other"))
    sample = this.agg(
        n_items=("item_id", "size"),
        n_replies=("n_replies", "sum"),
        probabilities_read=("probabilities_read", "any"),
    ).assign(
        n_chose=this["times"].sum().astype(int), n_chose_other=other["times"].sum().astype(int)
    )
    table = chances.join(choices[_OF_CHOICES].add_prefix("choice_")).join(sample).reset_index()
    return table.sort_values("faults", kind="stable", ignore_index=True)[columns]


def leakage(verdicts: pd.DataFrame, related: Mapping[tuple[str, str], str]) -> pd.DataFrame:
    """The Preference Leakage Score, for two authors that each have a related judge of their own.

    An author wins when the other's answer is faulted; a tie is no win. `wr_ij` is the win rate of
    author i under the judge related to author j.

    `verdicts` is from `pair_verdicts`, and `related` from `relatives`.
    """
    rows = []
    for (rubric, i, j), pair_rows in verdicts.groupby(["rubric", "model", "model_2"]):
        kin = [
            [
                judge
                for judge in pair_rows["judge"].unique()
                if (judge, a) in related and (judge, b) not in related
            ]
            for a, b in ((i, j), (j, i))
        ]
        for judge_i, judge_j in product(*kin):
            wide = pair_rows.pivot(
                index=["seed_id", "item_id"], columns="judge", values=["faults", "faults_2"]
            )
            columns = [
                ("faults_2", judge_i),
                ("faults_2", judge_j),
                ("faults", judge_j),
                ("faults", judge_i),
            ]
            wins = wide[columns].dropna().groupby("seed_id").mean().to_numpy(float)
            if len(wins):
                who = [rubric, i, j, judge_i, judge_j]
                rows.append([*who, *wins.mean(axis=0), *leakage_interval(wins), len(wins)])
    names = ["rubric", "author_i", "author_j", "judge_i", "judge_j"]
    return pd.DataFrame(rows, columns=[*names, *_WINS, *INTERVAL, "n_questions"])
