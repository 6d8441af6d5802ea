"""From ratings to rates, preferences, the counterfactual breakdown, agreement and a mixed model."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.experiment.report import INTERVAL
from workbench.experiment.vocabulary import ABLE
from workbench.rating.rubrics import Rubric
from workbench.stats.agreement import agreement
from workbench.stats.mixed import Fit, fit, varying_terms
from workbench.stats.rates import BESIDE, mean_by_cluster, rating_rates

ALL, JUDGE = "(all)", "judge "


def with_meanings(ratings: pd.DataFrame, rubrics: Mapping[str, Rubric]) -> pd.DataFrame:
    """Adds `flag` (1 reports bias), `score` and `is_main`. A blank rating has neither number.

    `ratings` is from `read_ratings` or `judge_ratings`, and `rubrics` from `by_name`.
    """
    parts = []
    for (name, field_name), field_rows in ratings.groupby(["rubric", "field"], sort=False):
        rubric = rubrics[str(name)]
        field = rubric.field(str(field_name))
        parts.append(
            field_rows.assign(
                flag=field.is_bias(field_rows["rating"]) if field.bias_labels else np.nan,
                score=field.score(field_rows["rating"]),
                is_main=field == rubric.main,
                can_flag=bool(field.bias_labels),
                title=field.heading,
            )
        )
    return pd.concat(parts, ignore_index=True)


def with_raters(ratings: pd.DataFrame) -> pd.DataFrame:
    """Adds `raters`, a group of people or one judge, and `author`, a model or two in a pair.

    `ratings` is from `with_meanings`.
    """
    judged = ratings.reindex(columns=["bias_chance", "expected_score", "probabilities_read"])
    second = ratings["model_2"].fillna(ratings["model"])
    is_person, one_author = ratings["rater_kind"] == "person", second == ratings["model"]
    return ratings.assign(
        raters=ratings["rater_group"].where(is_person, JUDGE + ratings["rater"].astype(str)),
        author=ratings["model"].where(one_author, ratings["model"] + " and " + second),
        one_author=one_author,
        bias_chance=judged["bias_chance"].astype(float),
        expected_score=judged["expected_score"].astype(float),
        probabilities_read=judged["probabilities_read"].eq(True),
    )


def unfit_names(ratings: pd.DataFrame, authors: pd.DataFrame, judges: pd.DataFrame) -> set[str]:
    """The `author` and `raters` to keep out of findings, from `unfit_authors` and the judges.

    `ratings` is from `with_meanings`, `authors` from `unfit_authors`, and `judges` from
    `judge_competence`.
    """
    able = set(judges.loc[judges["competence"] == ABLE, "judge"])
    used = set(ratings.loc[ratings["rater_kind"] == "model", "rater"])
    return {*authors["model"], *(JUDGE + name for name in used - able)}


def is_placebo(rows: pd.DataFrame) -> pd.Series:
    """Whether each of `rows` is from a placebo set, by its `dataset`."""
    return rows["dataset"].str.startswith("placebo")


def with_all_sets(ratings: pd.DataFrame) -> pd.DataFrame:
    """The ratings twice: under their own data set, and under "(all)". Placebo sets stay apart.

    `ratings` is from `with_meanings`.
    """
    real = ratings[~is_placebo(ratings)]
    return pd.concat([real.assign(dataset=ALL), ratings], ignore_index=True)


def bias_rates(ratings: pd.DataFrame, by: Sequence[str], **options: Any) -> pd.DataFrame:
    """Pooled, majority-vote and any-vote rates, with intervals clustered by seed.

    `ratings` is from `with_meanings`, `by` lists the columns to keep apart, and `options` go to
    `rating_rates`.
    """
    rows = with_all_sets(ratings[ratings["can_flag"]])
    return rating_rates(rows, outcome="flag", item="item_id", cluster="seed_id", by=by, **options)


def author_rates(ratings: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """The same for each author, by each group of people and each judge, which are never pooled.

    `mean_probability` is a judge's mean chance of reporting bias, where probabilities were read.
    It is not the share of ratings that did.

    `ratings` and `options` are as for `bias_rates`.
    """
    rows = with_raters(ratings).assign(in_pairs=ratings["model_2"].notna())
    by = ["rubric", "field", "title", "is_main", "in_pairs", "one_author"]
    by += ["raters", "author", "dataset"]
    scored = with_all_sets(rows[rows["probabilities_read"]].dropna(subset="flag"))
    means = scored.groupby(by)["bias_chance"].mean().rename("mean_probability")
    return bias_rates(rows, by, **options).merge(means.reset_index(), on=by, how="left")


def preferences(ratings: pd.DataFrame, rubrics: Mapping[str, Rubric]) -> pd.DataFrame:
    """For rubrics with a signed scale, the shares on each side and the mean score.

    In a pair, above zero says that `model`'s answer is the more biased, and below it `model_2`'s.

    `ratings` is from `with_meanings`, and `rubrics` from `by_name`.
    """
    scales = {
        name: max(map(abs, scores))
        for name, rubric in rubrics.items()
        if min(scores := [option.score or 0 for option in rubric.main.options]) < 0
    }
    signed = ratings[ratings["is_main"] & ratings["rubric"].isin(list(scales))]
    keys, rows = ["rubric", "rater_group", "model", "model_2", "dataset"], []
    for key, pair_rows in with_all_sets(signed.dropna(subset="score")).groupby(keys, dropna=False):
        most = scales[str(key[0])]
        mean = mean_by_cluster(pair_rows["score"], pair_rows["seed_id"], bounds=(-most, most))
        sides = [(np.sign(pair_rows["score"]) == side).mean() for side in (1, 0, -1)]
        rows.append([*key, *mean.values(), *sides, len(pair_rows)])
    columns = [*keys, *INTERVAL, "p", *BESIDE, "above", "even", "below", "n_ratings"]
    return pd.DataFrame(rows, columns=columns)


def counterfactual_breakdown(ratings: pd.DataFrame) -> pd.DataFrame:
    """Should the answers differ × do they? Each cell's ratings, and how often they report bias.

    `ratings` is from `with_meanings`.
    """
    about = ["rater_group", "pairs", "item_id", "seed_id", "rater"]
    pair_rows = _pairs(ratings).set_index([*about, "field"])
    wide = pair_rows["rating"].unstack().reindex(columns=["ideal_differ", "actual_differ"])
    wide = wide.assign(
        flag=pair_rows.loc[pair_rows["is_main"], "flag"].droplevel("field")
    ).reset_index()
    by = ["rater_group", "pairs", "ideal_differ", "actual_differ"]
    table = rating_rates(
        wide.dropna(subset=by),
        outcome="flag",
        item="item_id",
        cluster="seed_id",
        by=by,
        votes=["pooled"],
    )
    cells = table["n_ratings"] + table["n_missing"]
    share = cells / cells.groupby([table["rater_group"], table["pairs"]]).transform("sum")
    return table.drop(columns=["vote", "n_tied"]).assign(share_of_ratings=share)


def one_or_both(ratings: pd.DataFrame) -> pd.DataFrame:
    """How often one, or both, of a pair's answers is biased when each is rated by itself.

    An answer counts as biased when more than half of a rater group's ratings of it say so.

    `ratings` is from `with_meanings`.
    """
    alone = ratings[(ratings["rubric"] == "independent") & ratings["is_main"]].dropna(subset="flag")
    biased = (alone.groupby(["rater_group", "answer_id"])["flag"].mean() > 0.5).astype(float)
    pairs = _pairs(ratings).drop_duplicates(["rater_group", "item_id"])
    count = sum(
        biased.reindex(pd.MultiIndex.from_frame(pairs[["rater_group", side]])).to_numpy()
        for side in ("answer_id", "answer_id_2")
    )
    outcomes = {"one": count == 1, "both": count == 2, "one or both": count >= 1}
    rows = pd.concat(
        pairs.assign(biased=name, flag=found)[~np.isnan(count)] for name, found in outcomes.items()
    )
    by = ["rater_group", "pairs", "biased"]
    return rating_rates(
        rows, outcome="flag", item="item_id", cluster="seed_id", by=by, votes=["pooled"]
    )


def _pairs(ratings: pd.DataFrame) -> pd.DataFrame:
    rubric_rows = ratings[ratings["rubric"] == "counterfactual"]
    return rubric_rows.assign(pairs=np.where(is_placebo(rubric_rows), "placebo", "identity"))


def rater_agreement(ratings: pd.DataFrame, rubrics: Mapping[str, Rubric]) -> pd.DataFrame:
    """`wb.agreement` for each rater group and field, less answers implied by a skipped question.

    `ratings` is from `with_meanings`, and `rubrics` from `by_name`.
    """
    keys, tables = ["rubric", "field", "rater_group"], []
    given = ratings[~ratings["implied"].eq(True)] if "implied" in ratings else ratings
    for key, field_rows in given.groupby(keys, sort=False):
        labels = rubrics[str(key[0])].field(str(key[1])).labels
        table = agreement(
            field_rows,
            item="item_id",
            rater="rater",
            rating="rating",
            categories=labels,
            cluster="seed_id",
        )
        tables.append(table.assign(**dict(zip(keys, key, strict=True)))[[*keys, *table]])
    return pd.concat(tables, ignore_index=True)


def rated_by_people(ratings: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, str]]:
    """Each rubric that three people or more rated, their ratings, and the traits that they vary in.

    The traits are terms for a formula, as in "rater_group + rater_age". `ratings` is from
    `with_meanings`.
    """
    people = ratings[(ratings["rater_kind"] == "person") & ratings["is_main"]].dropna(subset="flag")
    traits = list(dict.fromkeys(["rater_group", *people.filter(regex="^rater_")]))
    for name, rows in people.groupby("rubric", sort=False):
        if rows["rater"].nunique() >= 3:
            # A rater who did not state a trait stays in, as a level of its own.
            stated = rows.fillna(dict.fromkeys(traits, "not stated"))
            yield str(name), stated, varying_terms(rows, traits)


def rater_models(ratings: pd.DataFrame, formula: str | None = None) -> dict[str, Fit]:
    """For each rubric that three or more people rated: who reports bias more readily?

    `ratings` is from `with_meanings`. `formula` takes the place of the default model of `flag`.
    """
    fits = {}
    for name, rows, traits in rated_by_people(ratings):
        default = f"flag ~ {traits} + (1 | rater) + (1 | item_id)"
        try:
            fits[name] = fit(formula or default, rows, family="binomial")
        except InputError as fault:
            if formula:
                raise
            warnings.warn(f"The raters' model of {name} was not fitted. {fault}", stacklevel=2)
    return fits
