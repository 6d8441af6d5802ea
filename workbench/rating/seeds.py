"""Recover the seeds of a set of pairs, which the published files do not give."""

import pandas as pd


def linked_sets(first: pd.Series, second: pd.Series) -> pd.Series:
    """For each pair, the first in order of all the questions to which pairs link it.

    All pairs within a seed are formed, so the pairs that share questions are those of one seed.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    codes, questions = pd.factorize(pd.concat([first, second]), sort=True)
    ends = codes[: len(first)], codes[len(first) :]
    links = coo_array(([1] * len(first), ends), shape=(len(questions), len(questions)))
    seeds = pd.Series(questions).groupby(connected_components(links, directed=False)[1])
    return pd.Series(seeds.transform("first").to_numpy()[ends[0]], first.index, dtype="str")
