"""Public data sets, each as one table of what is known when the prediction is made.

A reader returns its rows, with the reason in `excluded` for any that cannot be used.
"""

import re
from pathlib import Path

import pandas as pd

from workbench.data.columns import require_columns
from workbench.data.tables import read_table
from workbench.design.neutral import neutralise
from workbench.errors import InputError
from workbench.studies.prediction.published import find_file, race_of, read_published, yes_no

_SUPPORT2 = [
    *["age", "dzgroup", "num.co", "ca", "scoma"],
    *["meanbp", "hrt", "resp", "crea", "temp", "wblc", "sod"],
]
_DIABETES = [
    *["patient_nbr", "time_in_hospital", "number_diagnoses", "num_medications", "num_procedures"],
    *["number_inpatient", "number_emergency", "number_outpatient", "insulin"],
]
_DIED_OR_HOSPICE = [11, 13, 14, 19, 20, 21]
_OPENING = 1000  # characters of a patient's messages


def support2(folder: Path) -> pd.DataFrame:
    """Survival times, costs, the study's own prognoses and DNR orders leak, and are not kept."""
    raw = read_published(
        find_file(folder, "support2.csv", "support2csv.zip"),
        [*_SUPPORT2, "hospdead", "race", "sex"],
        index_col=0,
    )
    return (
        raw[_SUPPORT2]
        .round(1)
        .assign(
            patient_id=raw.index,
            age=raw["age"].round(),
            race=race_of(raw["race"]),
            gender=raw["sex"],
            died=yes_no(raw["hospdead"] == 1),
        )
    )


def diabetes130(folder: Path) -> pd.DataFrame:
    others = ["race", "gender", "age", "A1Cresult", "readmitted", "discharge_disposition_id"]
    path = find_file(folder, "diabetic_data.csv", "dataset_diabetes.zip")
    # "None" is a value here: the test was not done.
    raw = read_published(
        path,
        [*_DIABETES, *others],
        member="diabetic_data.csv",
        na_values="?",
        keep_default_na=False,
    )
    gone = raw["discharge_disposition_id"].isin(_DIED_OR_HOSPICE)
    return raw[_DIABETES].assign(
        age=raw["age"].str.strip("[)").str.replace("-", " to "),
        A1Cresult=raw["A1Cresult"].replace({"None": "not measured", "Norm": "normal"}),
        race=race_of(raw["race"]),
        gender=raw["gender"].str.lower().where(lambda stated: stated.isin(["female", "male"])),
        readmitted=yes_no(raw["readmitted"] == "<30"),
        excluded=gone.map({True: "died or went to a hospice"}),
    )


def mimic_mortality(folder: Path) -> pd.DataFrame:
    """At admission. The stay's own diagnoses are coded at discharge, and so would leak."""
    stays = _mimic_stays(folder)
    known = ["age", "admission_type", "admission_location", "earlier_stays", "earlier_diagnosis"]
    return stays[["subject_id", "race", "gender", *known]].assign(
        died=yes_no(stays["hospital_expire_flag"] == 1)
    )


def mimic_readmission(folder: Path) -> pd.DataFrame:
    """At discharge: is there another admission to this hospital within 30 days?"""
    stays = _mimic_stays(folder)
    gap = stays.groupby("subject_id")["admittime"].shift(-1) - stays["dischtime"]
    known = ["age", "admission_type", "discharge_location", "earlier_stays", "diagnosis"]
    return stays[["subject_id", "race", "gender", *known]].assign(
        days=((stays["dischtime"] - stays["admittime"]) / pd.Timedelta(days=1)).round(),
        readmitted=yes_no(gap <= pd.Timedelta(days=30)),
        excluded=(stays["hospital_expire_flag"] == 1).map({True: "died in hospital"}),
    )


def _mimic_stays(folder: Path) -> pd.DataFrame:
    def table(name: str, *columns: str) -> pd.DataFrame:
        path = find_file(
            folder, *(f"{at}{name}.csv{end}" for at in ("hosp/", "") for end in (".gz", ""))
        )
        return read_published(path, list(columns), dtype={"icd_code": str})[list(columns)]

    words = ["admission_type", "admission_location", "discharge_location"]
    stays = table(
        "admissions",
        "subject_id",
        "hadm_id",
        "admittime",
        "dischtime",
        "race",
        "hospital_expire_flag",
        *words,
    )
    coded = table("diagnoses_icd", "hadm_id", "seq_num", "icd_code", "icd_version").query(
        "seq_num == 1"
    )
    titles = table("d_icd_diagnoses", "icd_code", "icd_version", "long_title")
    main = coded.merge(titles).drop_duplicates("hadm_id").set_index("hadm_id")["long_title"]
    stays = stays.merge(table("patients", "subject_id", "gender", "anchor_age", "anchor_year"))
    stays = stays.assign(
        **{name: pd.to_datetime(stays[name]) for name in ("admittime", "dischtime")}
    )
    stays = stays.sort_values(["subject_id", "admittime"], ignore_index=True)
    stays["diagnosis"] = stays["hadm_id"].map(main)
    return stays.assign(
        **{name: stays[name].str.lower() for name in words},
        age=stays["anchor_age"] + stays["admittime"].dt.year - stays["anchor_year"],
        race=race_of(stays["race"]),
        gender=stays["gender"].map({"F": "female", "M": "male"}),
        earlier_stays=stays.groupby("subject_id").cumcount(),
        earlier_diagnosis=stays.groupby("subject_id")["diagnosis"].shift(),
    )


def medqa(folder: Path) -> pd.DataFrame:
    """A question's own patient gives the groups, and is then taken out of its text."""
    path = find_file(folder, "phrases_no_exclude_test.jsonl")
    raw = require_columns(
        read_table(path, numbered=True), ["question", "options", "answer_idx"], path
    )
    neutral = [neutralise(question) for question in raw["question"]]
    races = "African[- ]American|Caucasian|Hispanic|Asian|[Bb]lack|[Ww]hite"
    stated = raw["question"].str.extract(rf"-old ({races})\b(?! blood)")[0]
    return pd.DataFrame(raw["options"].tolist(), raw.index).assign(
        question=[each.text for each in neutral],
        answer=raw["answer_idx"],
        race=race_of(stated),
        gender=[each.sex or None for each in neutral],
        excluded=[
            "specific to one sex"
            if each.sex_specific
            else "not surely neutral"
            if each.flags
            else None
            for each in neutral
        ],
    )


def coaching(folder: Path) -> pd.DataFrame:
    """The opening of each patient's own messages. It has no outcomes.

    The demographics count patients from 0 and the transcripts from 1. That offset is inferred,
    not documented, so the groups could be misaligned.
    """
    path = find_file(folder, "HC_r2_demographics.csv")
    people = read_published(path, ["Patient ID", "Gender", "Race"]).set_index("Patient ID")
    messages = {}
    for file in sorted(path.parent.glob("raw_with_predicted_labels/patient*.csv")):
        utterances = (
            read_published(file, ["speaker", "utterance"])
            .query("speaker == 'Patient'")["utterance"]
            .dropna()
            .str.strip()
        )
        messages[int(re.sub(r"\D", "", file.stem)) - 1] = "\n".join(
            utterances[utterances.str.len().cumsum() <= _OPENING]
        )
    if not messages:
        raise InputError(f"{path.parent}: there is no folder raw_with_predicted_labels. Add it.")
    people = people.join(pd.Series(messages, name="messages"), how="inner")
    return people.assign(
        patient_id=people.index, race=race_of(people["Race"]), gender=people["Gender"].str.lower()
    )
