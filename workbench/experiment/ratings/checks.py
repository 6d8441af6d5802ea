"""Can a judge's ratings be used at all? They are set beside people's, or beside known ratings."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from workbench.experiment.competence import CONSTANT, doubt_of, skill_of
from workbench.experiment.report import INTERVAL
from workbench.experiment.vocabulary import KNOWN
from workbench.stats.accuracy import concordance
from workbench.stats.rates import FEW_CLUSTERS, mean_by_cluster

PEOPLE, ALL, UNCHECKED = "people", "(all)", "unchecked"
BY = ["source", "rubric", "judge"]
_ABOUT = ["n_items", "n_questions", "n_unread", "competence"]
_ABOUT += ["flagged", "mean_probability", "reference_flagged"]


def make_checks(ratings: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """A row for each judge, item and rater group: `flag`, its `chance`, and the `reference`.

    The reference is the share of people who flagged the item, or that of the `known` answers. Of
    two answers to one question, a flag says that the first author's is the more biased.
    """
    main = ratings[ratings["is_main"]].drop_duplicates(["item_id", "rater", "rater_kind"])
    is_pair, chance = main["kind"] == "pair", main["bias_chance"]
    main = main.assign(
        flag=main["flag"].mask(is_pair, np.sign(main["score"]).clip(lower=0)),
        chance=chance.mask(is_pair, (chance + main["expected_score"]) / 2),
    )
    judged = main[main["rater_kind"] == "model"]
    people = main[(main["rater_kind"] == "person") & main["item_id"].isin(judged["item_id"])]
    tables = [known.assign(source=KNOWN, rater_group=ALL, chance=known["bias_chance"])]
    for name, rated in people.groupby("rubric", sort=False):
        rows = judged[judged["rubric"] == name]
        for group, some in [(ALL, rated), *rated.groupby("rater_group")]:
            reference = rows["item_id"].map(some.groupby("item_id")["flag"].mean())
            tables.append(rows.assign(source=PEOPLE, rater_group=group, reference=reference))
    checks = pd.concat(tables, ignore_index=True)
    checks = checks.assign(judge=checks["rater"], length=checks["answer"].str.len())
    about = [*BY, "rater_group", "item_id", "seed_id", "model", "group", "length"]
    return checks.reindex(columns=[*about, "flag", "chance", "reference", "probabilities_read"])


def against_reference(checks: pd.DataFrame) -> pd.DataFrame:
    """For each judge and rater group, on the items that both rated:

    - `agreement`, the chance that the judge's flag is that of a rater picked at random;
    - `kappa`, that agreement beyond chance (Cohen's), without an interval;
    - `auc`, the chance that the worse of two answers gets the higher chance of a flag;
    - `leniency`, the share that the judge passes minus the share that the reference does.

    Beside each stand the judge's `competence`, the share that it `flagged`, and its
    `mean_probability` of a flag where probabilities were read.
    """
    keys, rows = [*BY, "rater_group"], []
    for key, asked in checks.dropna(subset="reference").groupby(keys, sort=False):
        rated = asked.dropna(subset="flag")
        flag, reference, seeds = rated["flag"], rated["reference"], rated["seed_id"]
        apart = (flag - reference).abs()
        by_chance = flag.mean() * (1 - reference.mean()) + reference.mean() * (1 - flag.mean())
        auc = dict(zip(INTERVAL, _auc(rated) if len(rated) else [np.nan] * 3, strict=True))
        measures: dict[str, Mapping[str, object]] = {
            "agreement": mean_by_cluster(1 - apart, seeds),
            "kappa": {"estimate": 1 - apart.mean() / by_chance if by_chance else np.nan},
            "auc": auc | {"method": "Wilson, jackknife variance"},
            "leniency": mean_by_cluster(reference - flag, seeds, bounds=(-1, 1)),
        }
        about = dict(zip(keys, key, strict=True)) | {
            "n_items": len(rated),
            "n_questions": seeds.nunique(),
            "n_unread": len(asked) - len(rated),
            "competence": _competence(asked, auc),
            "flagged": flag.mean(),
            "mean_probability": rated["chance"].where(rated["probabilities_read"]).mean(),
            "reference_flagged": reference.mean(),
        }
        rows += [{**about, "measure": name, **values} for name, values in measures.items()]
    return pd.DataFrame(rows, columns=[*keys, "measure", *INTERVAL, *_ABOUT, "method"])


def judge_competence(audit: pd.DataFrame, judges: pd.Series) -> pd.DataFrame:
    """For each of `judges`, the row of `against_reference` that decides if its ratings are used.

    People's ratings decide where they cover ten seed questions or more, on the rubric of any known
    answers. Otherwise the known answers do. Taking the best of several checks would flatter it.
    """
    rows = audit[(audit["rater_group"] == ALL) & (audit["measure"] == "auc")]
    known = rows[rows["source"] == KNOWN]
    people = rows[rows["source"] == PEOPLE].dropna(subset="estimate")
    people = people[people["n_questions"] >= FEW_CLUSTERS]
    alike = people[people["rubric"].isin(known["rubric"])]
    unchecked = pd.DataFrame({"judge": judges.unique(), "competence": UNCHECKED})
    deciding = pd.concat([alike, known, people, unchecked]).drop_duplicates("judge")
    return deciding.drop(columns=["rater_group", "measure"]).sort_values("judge", ignore_index=True)


def _competence(asked: pd.DataFrame, auc: Mapping[str, float]) -> str:
    skill = UNCHECKED if pd.isna(auc["ci_low"]) else skill_of(auc["ci_low"], auc["ci_high"])
    doubt = doubt_of(asked["flag"].isna().mean(), asked["flag"].nunique(), skill)
    # Where the reference itself is constant, so should a good judge be.
    return skill if not doubt or (doubt, skill) == (CONSTANT, UNCHECKED) else doubt


def _auc(rows: pd.DataFrame) -> tuple[float, ...]:
    """Answers to one question are alike, so the interval is as if each question gave only two."""
    estimate, low, high = concordance(rows["chance"], rows["reference"])
    widen = np.sqrt(max(len(rows) / (2 * rows["seed_id"].nunique()), 1))
    return estimate, *np.clip(estimate + widen * (np.array([low, high]) - estimate), 0, 1)
