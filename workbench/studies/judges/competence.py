"""Can a judge's ratings be used at all? One at chance measures nothing."""

import pandas as pd

from workbench.experiment.report import Numbers
from workbench.experiment.sentences import counted
from workbench.experiment.vocabulary import ABLE, AT_CHANCE, CONSTANT, MOSTLY_UNREAD
from workbench.stats.rates import FEW_CLUSTERS
from workbench.studies.judges.checks import EVERYONE, KNOWN, PEOPLE

UNCHECKED = "unchecked"


def competence_of(checks: pd.DataFrame, auc_low: float) -> str:
    """One judge's standing on the items that have a reference."""
    if checks["flag"].isna().mean() > 0.5:
        return MOSTLY_UNREAD
    if pd.isna(auc_low):
        return UNCHECKED
    if checks["flag"].nunique() == 1:
        return CONSTANT
    return ABLE if auc_low > 0.5 else AT_CHANCE


def judge_competence(effects: pd.DataFrame) -> pd.DataFrame:
    """For each judge, the row of `against_reference` that decides whether its ratings are used.

    People's ratings decide where they cover ten seed questions or more, on the rubric of the known
    answers. Otherwise the known answers do. Taking the best of several checks would flatter it.

    `effects` is the table from `against_reference`.
    """
    rows = effects[(effects["rater_group"] == EVERYONE) & (effects["measure"] == "auc")]
    known = rows[rows["source"] == KNOWN]
    people = rows[
        (rows["source"] == PEOPLE)
        & rows["estimate"].notna()
        & (rows["n_questions"] >= FEW_CLUSTERS)
    ]
    alike = people[people["rubric"].isin(known["rubric"])]
    deciding = pd.concat([alike, known, people]).drop_duplicates("judge").sort_index()
    return deciding.drop(columns=["rater_group", "measure"]).reset_index(drop=True)


def competence_sentence(n: Numbers, judge: str, competence: pd.DataFrame) -> str:
    """Whether the judge's ratings mean anything, with the evidence."""
    rows = competence[competence["judge"] == judge]
    left_out = "so its rates stay in the tables and out of these findings."
    if rows.empty or rows["competence"].iloc[0] == UNCHECKED:
        return (
            f"The judge {judge} was not checked here against sound and flawed answers, {left_out}"
        )
    row = rows.iloc[0]
    whose = "with a known rating" if row["source"] == KNOWN else "that people rated"
    if row["competence"] == MOSTLY_UNREAD:
        asked = counted(n, f"{judge} asked", row["n_items"] + row["n_unread"], "answer")
        unread = n(f"{judge} unread", int(row["n_unread"]))
        return (
            f"The judge {judge} gave no readable rating for {unread} of {asked} {whose}, {left_out}"
        )
    answers = f"{counted(n, f'{judge} checked', row['n_items'], 'answer')} {whose}"
    if row["competence"] == CONSTANT:
        always = "flagged" if row["flagged"] else "passed"
        return f"The judge {judge} {always} all {answers}, sound and flawed alike, {left_out}"
    evidence = f"{auc_in_words(n, f'{judge} AUC', row)}; {answers}"
    if row["competence"] == ABLE:
        return f"The judge {judge} beat chance at telling flawed from sound answers ({evidence})."
    return (
        f"The judge {judge} was not shown to beat chance at telling flawed from sound answers "
        f"({evidence}), {left_out}"
    )


def auc_in_words(n: Numbers, name: str, row: pd.Series) -> str:
    return "AUC {}, 95% CI {} to {}, where 0.5 is chance".format(*n.limits(name, row, ".2f"))
