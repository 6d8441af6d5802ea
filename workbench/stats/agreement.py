"""How far do raters agree?"""

import re

import numpy as np
import pandas as pd
from scipy import special

from workbench.errors import InputError, suggest
from workbench.stats._arguments import check_between, check_columns
from workbench.stats.rates import clustered_mean

_LEVELS = ("nominal", "ordinal", "interval")
_STATISTICS = ("percent_agreement", "randolph_kappa", "fleiss_kappa", "krippendorff_alpha")
_MOST_CATEGORIES = 1000
# With fewer items than this outside the commonest category, the jackknife alone is too narrow.
_FEW_ITEMS = 20


def agreement(
    data: pd.DataFrame,
    *,
    item: str,
    rater: str,
    rating: str,
    categories: list | None = None,
    level: str = "nominal",
    cluster: str | None = None,
    alpha: float = 0.05,
) -> pd.DataFrame:
    """Agreement beyond chance, where 0 is chance and 1 is perfect, with a row for each statistic.

    `percent_agreement` is the share, from 0 to 1, of an item's pairs of ratings that agree.
    `randolph_kappa` takes every category as equally likely by chance. `fleiss_kappa` and
    `krippendorff_alpha` take chance from the ratings themselves, and are low where one category
    is rare.

    Raters may skip items. Blank ratings, and items with only one rating, are left out. Intervals
    allow for the sample of items, and take these raters as given. Ratings that differ only in
    case, spacing or type, such as 1 and "1.0", are the same.

    Args:
        data: One row for each rating.
        item: The column that names what was rated.
        rater: The column that names who rated it.
        rating: The column of ratings.
        categories: Every possible rating. Give it if some were never chosen.
        level: "nominal", "ordinal" (in the order of `categories`) or "interval". The last two let
            Krippendorff's alpha count a near miss as partly right.
        cluster: A column shared by items that are not independent. The intervals then allow for
            the sample of clusters.
        alpha: 1 minus the level of the intervals.

    Example:
        >>> rows = pd.DataFrame({"item": [1, 1, 2, 2, 3, 3, 4, 4], "rater": ["Ana", "Bo"] * 4})
        >>> rows["biased"] = [1, 1, 0, 0, 0, 0, 1, 0]
        >>> table = agreement(rows, item="item", rater="rater", rating="biased")
        >>> table[["statistic", "estimate"]].head(2)
                   statistic  estimate
        0  percent_agreement      0.75
        1     randolph_kappa      0.50
    """
    if level not in _LEVELS:
        raise InputError(f'"{level}" is not a level of measurement. {suggest(level, _LEVELS)}')
    check_between("alpha", alpha, 0, 0.5)
    check_columns(data, [item, rater, rating, *([cluster] if cluster not in (None, item) else [])])
    given = data[data[rating].notna() & (data[rating].astype(str).str.strip() != "")]
    for name in (item, rater, cluster or item):
        if given[name].isna().any():
            raise InputError(f'The column "{name}" has blanks. Give every rating its {name}.')
    if len(repeated := given[given.duplicated([item, rater])]):
        row = repeated.head(1).to_dict("records")[0]
        raise InputError(
            f'The rater "{row[rater]}" has rated the item "{row[item]}" twice. Keep one rating, '
            "or pass one question's ratings at a time."
        )
    ratings, values = _categories(given[rating], categories, level)
    given = given.assign(**{rating: ratings})
    given = given[given.groupby(item, observed=True)[rating].transform("size") > 1]
    places, items = pd.factorize(given[item], sort=True)
    counts = np.zeros((len(items), len(values)))
    np.add.at(counts, (places, pd.Index(values).get_indexer(given[rating])), 1)
    units = np.zeros(len(items), dtype=int)
    units[places] = pd.factorize(given[cluster or item], sort=True)[0]

    table = pd.DataFrame(np.nan, index=_STATISTICS, columns=["estimate", "ci_low", "ci_high"])
    notes = pd.Series("" if len(items) else "No item has two ratings.", index=_STATISTICS)
    if len(items):
        sizes = counts.sum(axis=1)
        agreeing = (counts * (counts - 1)).sum(axis=1) / (sizes * (sizes - 1))
        share = clustered_mean(np.bincount(units, agreeing), np.bincount(units), level=1 - alpha)
        table.loc["percent_agreement"] = share[:3]
        if len(values) > 1:
            table.loc["randolph_kappa"] = (np.array(share[:3]) - 1 / len(values)) / (
                1 - 1 / len(values)
            )
        corrected = _corrected(counts, units, values, level, alpha)
        commonest = counts.sum(axis=0).argmax()
        if 0 < (rare := int((counts[:, commonest] < sizes).sum())) < _FEW_ITEMS:
            _widen(corrected, counts, units, values, level, alpha)
            notes[list(corrected)] = (
                f"Only {rare} of the items got a rating other than the commonest, so the interval "
                "is widened."
            )
        for name, found in corrected.items():
            # Where raters never disagreed, the jackknife has no width, and yet they might.
            if found[0] == 1 and (chance := ((counts.sum(axis=0) / sizes.sum()) ** 2).sum()) < 1:
                found = [1, np.fmin(found[1], (share.ci_low - chance) / (1 - chance)), 1]
            table.loc[name] = np.clip(found, -1, 1)
        notes[table["ci_low"].isna()] = "Too few items vary to give an interval."
        notes[table["estimate"].isna()] = "Every rating is the same, so chance explains it all."
    sample = {"n_items": len(items), "n_ratings": len(given), "n_raters": given[rater].nunique()}
    return table.assign(**sample, note=notes).reset_index(names="statistic")


def _meaning(rating: object) -> object:
    """What is left of a rating without the differences that typing and file formats bring."""
    text = " ".join(str(rating).split()).casefold()
    if text in ("true", "false"):
        return float(text == "true")
    return float(text) if re.fullmatch(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d\d?)?", text) else text


def _categories(ratings: pd.Series, categories: list | None, level: str) -> tuple[pd.Series, list]:
    """The ratings, each in its category's spelling, and the categories in order."""
    ratings, declared = ratings.astype(object), getattr(ratings.dtype, "categories", None)
    meanings = {rating: _meaning(rating) for rating in ratings.unique()}
    if categories is None and declared is not None:
        categories = list({_meaning(name): name for name in declared}.values())
    if categories is None:
        ratings = ratings.map(meanings)
        values = sorted(set(meanings.values()), key=lambda value: (isinstance(value, str), value))
    else:
        values, spellings = list(categories), {_meaning(name): name for name in categories}
        ratings = ratings.map(
            {r: r if r in values else spellings.get(meant, r) for r, meant in meanings.items()}
        )
    if len(unknown := ratings[~ratings.isin(values)]):
        value = unknown.iloc[0]
        raise InputError(f'The rating "{value}" is not in `categories`. {suggest(value, values)}')
    if len(values) > _MOST_CATEGORIES:
        raise InputError(f"There are {len(values):,} different ratings. Round or group them.")
    is_text = any(isinstance(value, str) for value in values)
    if is_text and (level == "interval" or (level == "ordinal" and categories is None)):
        raise InputError('Text has no scale. Give numbers, or `categories` with level="ordinal".')
    return ratings, values


def _widen(
    found: dict[str, list[float]],
    counts: np.ndarray,
    units: np.ndarray,
    values: list,
    level: str,
    alpha: float,
) -> None:
    """Stretch each interval to hold those of a sample with one more item, of a kind it may lack.

    Where flags are rare, a sample often has no item on which raters agree in flagging, and then
    nothing in it shows how far one such item would move the statistic.
    """
    common, rare = np.eye(len(values))[np.argsort(-counts.sum(axis=0), kind="stable")[:2]]
    size = round(counts.sum(axis=1).mean())
    for extra in (size * rare, rare + (size - 1) * common):
        enlarged = np.vstack([counts, extra]), np.append(units, units.max() + 1)
        for name, (_, low, high) in _corrected(*enlarged, values, level, alpha).items():
            found[name][1:] = np.fmin(found[name][1], low), np.fmax(found[name][2], high)


def _corrected(
    counts: np.ndarray, units: np.ndarray, values: list, level: str, alpha: float
) -> dict[str, list[float]]:
    """Fleiss' kappa and Krippendorff's alpha, each with its jackknife interval."""
    sizes, totals = counts.sum(axis=1), counts.sum(axis=0)
    unequal = 1 - np.eye(len(values))
    scale = np.array(values, dtype=float) if level == "interval" else totals.cumsum() - totals / 2
    distance = unequal if level == "nominal" else np.subtract.outer(scale, scale) ** 2

    def without_each(parts: np.ndarray) -> np.ndarray:
        """The sum over all items, and then that sum less each unit's part."""
        by_unit = np.zeros((units.max() + 2, *parts.shape[1:]))
        np.add.at(by_unit, units + 1, parts)
        return parts.sum(axis=0) - by_unit

    def pairs(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return ((rows @ weights) * rows).sum(axis=1)

    with np.errstate(divide="ignore", invalid="ignore"):
        items, ratings = without_each(np.ones(len(sizes))), without_each(sizes)
        observed = without_each(pairs(counts, unequal) / (sizes * (sizes - 1))) / items
        expected = pairs(without_each(counts / sizes[:, None]) / items[:, None], unequal)
        apart = without_each(pairs(counts, distance) / (sizes - 1)) * (ratings - 1)
        estimates = {
            "fleiss_kappa": 1 - observed / expected,
            "krippendorff_alpha": 1 - apart / pairs(without_each(counts), distance),
        }
        n, found = units.max() + 1, {}
        for name, (whole, *others) in estimates.items():
            reach = special.stdtrit(n - 1, 1 - alpha / 2) * np.sqrt((n - 1) * np.var(others))
            reach = reach if reach > 1e-12 else np.nan
            found[name] = [whole, whole - reach, whole + reach]
    return found
