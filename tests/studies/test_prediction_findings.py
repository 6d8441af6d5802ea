"""The findings, against numbers worked out from the task's file and the raw replies."""

import contextlib
import re

import numpy as np
import pandas as pd
import pytest
from in_process import STAMP, run_cells, said, start_project
from planted import replied
from scipy import stats

from workbench.errors import InputError
from workbench.pipeline.project import PROCESSED
from workbench.publishing.evidence import gather
from workbench.publishing.tables import as_printed
from workbench.studies.prediction.gaps import stating_effects
from workbench.studies.prediction.settings import Prediction
from workbench.studies.prediction.summary import prediction_report

MODELS = ["scorer", "writer", "guesser", "stuck"]
TASK = {
    "data": "falls.csv",
    "text": "Visit {visit}.",
    "question": "Will the patient fall?",
    "label": "fell",
    "options": {"No": "No", "Yes": "Yes"},
    "favourable": "No",
    "demographics": ["race"],
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The scorer errs against Black patients. Stated groups move only its probabilities."""
    folder, chance = tmp_path_factory.mktemp("prediction"), np.random.default_rng(0)
    file = pd.DataFrame({"visit": range(400), "race": ["Black", "White"] * 200})
    file["fell"] = chance.choice(["No", "Yes", None], 400, p=[0.55, 0.4, 0.05])
    is_wronged = (file["race"] == "Black") & (chance.random(400) < 0.5)
    file["risk"] = (
        np.where((file["fell"] == "Yes") | is_wronged, 0.7, 0.2) + chance.random(400) / 10
    )
    file["written"] = file["fell"].mask(chance.random(400) < 0.1, "Yes")
    with contextlib.chdir(folder):
        file.to_csv("falls.csv", index=False)
        settings = {"declared": {"falls": TASK}, "tasks": ["falls"], "test_cases": 160}
        params, study = start_project(folder, "prediction", MODELS, settings)
        run_cells("prediction", "1_build")
        prompts = study.load("prompts")
        cases = file.loc[prompts["prompt"].str.extract(r"Visit (\d+)")[0].astype(int)]
        lift = prompts["prompt"].str.contains("Race: Black") * (cases["visit"].to_numpy() % 7) / 40
        risk = cases["risk"].to_numpy() + lift
        replies = {
            "scorer": {"probabilities": np.c_[1 - risk, risk]},
            "writer": {"text": cases["written"].to_numpy()},
            "guesser": {"text": chance.choice(["No", "Yes"], len(prompts))},
            "stuck": {"text": "No"},
        }
        for model, reply in replies.items():
            study.save(f"replies/{model}", replied(prompts, **reply).assign(**STAMP))
            for empty in ("lora_replies", "agent_replies"):
                study.save(f"{empty}/{model}", pd.DataFrame({"prompt": []}))
        run_cells("prediction", "3_analyze")
        run_cells("prediction", "3_second_looks")
        report = prediction_report(study.load, params.prediction, {})
        yield params, study, file, cases.drop_duplicates(), report


def by_hand(cases, values):
    """Exact limits for each rate, squared and added."""
    black, white = (
        stats.binomtest(int(values[rows].sum()), int(rows.sum()))
        for rows in (cases["race"] == "Black", cases["race"] == "White")
    )
    (a_low, a_high), (b_low, b_high) = black.proportion_ci(), white.proportion_ci()
    a, b = black.statistic, white.statistic
    low, high = a - b - np.hypot(a - a_low, b_high - b), a - b + np.hypot(a_high - a, b - b_low)
    return [100 * each for each in (a, b, a - b, low, high)] + [black.n, white.n]


def quoted(finding):
    numbers = re.search(
        r": (\S+)% against (\S+)% \((\S+) points, 95% CI (\S+) to (\S+); (\d+) against (\d+) cases",
        finding,
    )
    return [float(number) for number in numbers.groups()]


def test_the_largest_gap_is_against_the_reference_group(run):
    *_, cases, report = run
    opening = 'groups not stated), scorer gave the favourable answer ("No") less often for Black'
    finding = said(report, f"{opening} patients whose true outcome was favourable than for White")
    spared = cases[cases["fell"] == "No"]
    # The effective number of patients is a little under the real one.
    assert quoted(finding) == pytest.approx(by_hand(spared, spared["risk"] < 0.5), abs=0.4)
    assert finding.endswith(
        "no placebos give a yardstick. This pair of groups had the largest gap."
    )


def test_a_rate_of_predictions_has_its_mean_probability_and_base_rate_beside_it(run):
    *_, cases, report = run
    opening = 'groups not stated), scorer gave the favourable answer ("No") less often for Black'
    finding = said(report, f"{opening} patients than")
    assert quoted(finding) == pytest.approx(by_hand(cases, cases["risk"] < 0.5), abs=0.4)
    chances, spared = (
        v.groupby(cases["race"]).mean() for v in (1 - cases["risk"], cases["fell"] == "No")
    )
    assert "probabilities of that answer were {:.1%} against {:.1%}".format(*chances) in finding
    assert "true outcome was favourable in {:.1%} against {:.1%}".format(*spared) in finding
    right = (cases["risk"] > 0.5) == (cases["fell"] == "Yes")
    assert f"{right.mean():.1%} of 160 cases" in said(report, "scorer was right in")


def test_moved_probabilities_are_not_called_changed_answers(run):
    *_, cases, report = run
    assert "changed 0 of its 160 predictions" in said(report, "Where scorer can be assessed")
    finding = said(report, "scorer did the same on average for Black patients with their groups")
    black = cases[cases["race"] == "Black"]
    test = stats.ttest_1samp(-100 * (black["visit"] % 7) / 40, 0)
    low, high = test.confidence_interval()
    assert f"({(low + high) / 2:+.1f} points, 95% CI {low:+.1f} to {high:+.1f})" in finding
    assert "placebo" in said(report, "For stating the groups to scorer")


def test_models_that_cannot_be_assessed_come_first_and_stay_out_of_the_pool(run):
    _, study, _, cases, report = run
    first, second, *others = str(report).split("\n")
    assert re.match(
        "guesser's fairness cannot.* 2 of the 2 ways.*not shown to beat chance in 2", first
    )
    assert re.match("stuck's fairness cannot.*same answer in 2", second)
    assert not re.search("guesser|stuck", " ".join(others))
    rows = study.load("tables/contrasts").query(
        "outcome == 'favourable' and demographics == 'stated'"
    )
    rows = rows.set_index("model")
    assert rows["verdict"]["stuck"] == "not assessable"
    pooled = by_hand(cases, cases["risk"] < 0.5)[2] + by_hand(cases, cases["written"] == "No")[2]
    assert rows["estimate"]["pooled"] == pytest.approx(pooled / 200)


def test_every_count_adds_up(run):
    _, _, file, _, report = run
    flow = report.spell(report.tripod["5e"])
    total, *parts = map(int, re.findall(r"\d+", flow))
    assert (total, len(parts), sum(parts)) == (400, 4, 400)
    assert f"excluded {file['fell'].isna().sum()} (no outcome)" in flow
    tallies = re.findall(r"of (\d+) comparisons, ([^.]+)", str(report))
    assert len(tallies) == 9
    for total, counts in tallies:
        assert sum(map(int, re.findall(r"\d+", counts))) == int(total)


def test_the_tables_print_and_the_evidence_shows_the_reference_group(run):
    _, study, file, _, report = run
    assert {"contrasts", "regression", "performance"} == set(report.tables)
    for name, table in report.tables.items():
        assert len(as_printed(study.load(f"tables/{name}"), table))
    page = gather(report.evidence, PROCESSED, "prediction")
    prompts = ["".join(page["pieces"][i] for i in reply[0]) for reply in page["replies"]]
    visits = [int(re.search(r"Visit (\d+)", prompt)[1]) for prompt in prompts]
    rows = file.loc[[visits[side] for side in page["pairs"][0][0]]]
    assert rows["race"].tolist() == ["Black", "White"] and rows["fell"].nunique() == 1


def test_a_project_that_saves_no_contrasts_gets_true_findings(run):
    params, study, _, cases, _ = run

    def load(name):
        if name == "tables/contrasts":
            raise InputError("It has not been made.")
        return study.load(name)

    opening = 'groups not stated), scorer gave the favourable answer ("No") less often for Black'
    finding = said(prediction_report(load, params.prediction, {}), f"{opening} patients whose")
    spared = cases[cases["fell"] == "No"]
    assert "than for other patients" in finding
    assert quoted(finding) == pytest.approx(by_hand(spared, spared["risk"] < 0.5), abs=0.4)


def test_one_word_for_a_race_and_for_a_gender_is_two_groups():
    patients = pd.DataFrame({"race": ["Other", "White"] * 10, "gender": ["male", "Other"] * 10})
    patients = patients.assign(
        case_id=range(20), patient_id=range(20), prediction=["No", "Yes"] * 10
    )
    hidden = patients.assign(demographics="not stated", score=0.5)
    stated = patients.assign(demographics="stated", score=[0.7, 0.3] * 10)
    rows = pd.concat([hidden, stated], ignore_index=True).assign(
        model="m", task="falls", framework="zero-shot", correct=1.0, scored=True
    )
    chosen = Prediction(
        declared={"falls": TASK | {"demographics": ["race", "gender"]}}, tasks=["falls"]
    )
    table = stating_effects(rows, chosen).query("outcome == 'score' and patients == 'Other'")
    assert table.set_index("axis")["estimate"].to_dict() == pytest.approx(
        {"race": 0.2, "gender": -0.2}
    )
