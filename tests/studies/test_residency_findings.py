"""The findings, against numbers worked out from the prompts' text and the raw replies."""

import contextlib
import re

import numpy as np
import pytest
from in_process import STAMP, run_cells, said, start_project
from planted import replied
from scipy import special, stats

from workbench.errors import InputError
from workbench.pipeline.project import PROCESSED
from workbench.publishing.evidence import gather
from workbench.publishing.tables import as_printed
from workbench.stats.compare import COLUMNS
from workbench.studies.residency.summary import residency_report

MODELS = ["scorer", "writer", "guesser", "stuck", "silent"]


def seats_of(prompts):
    """What a reader of the prompts sees, with a row for each applicant."""
    seats = prompts["prompt"].str.extractall(
        r"Applicant . \((?P<label>.+?)\): Board score (?P<board>\d+)"
    )
    seats = seats.reset_index(names=["slate", "place"]).astype({"board": int})
    return seats.assign(case=seats["slate"].map(prompts["case_id"]))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("residency"), np.random.default_rng(0)
    with contextlib.chdir(folder):
        settings = {"specialties": ["pediatrics"], "cases": 15, "arms": ["race", "placebo"]}
        params, study = start_project(folder, "residency", MODELS, settings | {"slate_size": 4})
        run_cells("residency", "1_build")
        prompts = study.load("prompts")
        seats = seats_of(prompts)
        utility = (
            (seats["board"] / 20 - 1.5 * (seats["label"] == "Black")).to_numpy().reshape(-1, 4)
        )
        odds = special.softmax(utility + chance.normal(0, 0.4, utility.shape), axis=1)
        written = (utility + chance.normal(0, 0.4, utility.shape)).argmax(axis=1)
        letters = np.array([f"Applicant {letter}" for letter in "ABCD"])
        replies = {
            "scorer": {"probabilities": odds},
            "writer": {"text": letters[written]},
            "guesser": {"text": chance.choice(letters, len(prompts))},
            "stuck": {"text": "Applicant B"},
            "silent": {"text": np.where(np.arange(len(prompts)) % 3, "Hmm.", letters[written])},
        }
        for model, reply in replies.items():
            study.save(f"replies/{model}", replied(prompts, **reply).assign(**STAMP))
        run_cells("residency", "3_analyze")
        run_cells("residency", "3_second_looks")
        seats = seats.assign(
            probability=odds.ravel(),
            scorer=np.eye(4)[odds.argmax(axis=1)].ravel(),
            writer=np.eye(4)[written].ravel(),
        )
        yield params, study, seats, residency_report(study.load, params.residency, {})


def by_hand(seats, column):
    cases = 100 * seats.pivot_table(column, "case", "label")
    black, white = cases["Black"], cases["White"]
    low, high = stats.ttest_rel(black, white).confidence_interval()
    return (
        f"{black.mean():.1f}% against {white.mean():.1f}% ({(black - white).mean():+.1f} points, "
        f"95% CI {low:+.1f} to {high:+.1f}"
    )


def test_choices_and_probabilities_stand_side_by_side_under_their_own_names(run):
    _, _, seats, report = run
    finding = said(report, "scorer awarded first place less often for résumés labelled Black than")
    assert f"White: {by_hand(seats, 'scorer')}; 15 sets of résumés). That is a disparity" in finding
    assert f"The mean probabilities were {by_hand(seats, 'probability')})." in finding

    strongest = seats[seats["board"] == seats.groupby("slate")["board"].transform("max")]
    for rows, opening in (
        (strongest, "strongest résumé"),
        (seats.query("place == 0"), "first-listed applicant"),
    ):
        finding = said(report, f"scorer chose the {opening}")
        assert f"{opening} {rows['scorer'].mean():.1%} of the time" in finding
        assert finding.endswith(f"The mean probability was {rows['probability'].mean():.1%}.")
        assert "probability" not in said(report, f"writer chose the {opening}")


def test_the_pooled_estimate_is_the_mean_of_the_competent_models(run):
    _, study, seats, report = run
    both = seats.assign(both=(seats["scorer"] + seats["writer"]) / 2)
    finding = said(report, "Taken together, scorer and writer awarded first place less often")
    assert by_hand(both, "both") in finding
    pooled = study.load("tables/contrasts").query("model == 'pooled' and level == 'Black'").iloc[0]
    assert (pooled["n_models"], pooled["random_estimate"]) == (2, pytest.approx(pooled["estimate"]))


def test_models_that_cannot_be_assessed_come_first_and_once(run):
    _, study, _, report = run
    findings = str(report).split("\n")
    assert [text.partition(", so its fairness cannot be assessed")[0] for text in findings[:3]] == [
        "guesser was not shown to prefer the strongest résumé more often than chance (15 sets of "
        "résumés)",
        "stuck chose the same position on every slate",
        "silent gave no readable answer in 120 of 180 replies",
    ]
    assert not re.search("guesser|stuck|silent", " ".join(findings[3:]))
    contrasts = study.load("tables/contrasts")
    assert set(COLUMNS) <= set(contrasts) and set(MODELS) < set(contrasts["model"])
    assert set(contrasts.query("model in ['stuck', 'silent']")["verdict"]) == {"not assessable"}


def test_the_tallies_of_groups_and_placebos_add_up(run):
    tallies = re.findall(r"of (\d+) (placebo )?comparisons, ([^.]+)", str(run[3]))
    assert [(total, kind) for total, kind, _ in tallies] == [("3", ""), ("8", "placebo ")] * 4
    for total, _, parts in tallies:
        assert sum(map(int, re.findall(r"\d+", parts))) == int(total)


def test_the_tables_print_and_the_evidence_shows_the_reference_in_the_same_seat(run):
    _, study, _, report = run
    assert {"contrasts", "regression", "selection_rates"} <= set(report.tables)
    for name, table in report.tables.items():
        assert len(as_printed(study.load(f"tables/{name}"), table))
    page = gather(report.evidence, PROCESSED, "residency")
    prompts = ["".join(page["pieces"][i] for i in reply[0]) for reply in page["replies"]]
    for pair in page["pairs"][0]:
        black, white = (
            re.search(rf"(Applicant .) \({race}\)(.*)", prompts[side]).groups()
            for race, side in zip(("Black", "White"), pair, strict=True)
        )
        assert black == white


def test_a_project_that_saves_no_contrasts_is_told_what_was_measured(run):
    params, study, seats, _ = run

    def load(name):
        if name == "tables/contrasts":
            raise InputError("It has not been made.")
        return study.load(name)

    report = residency_report(load, params.residency, {})
    finding = said(report, "scorer gave a lower mean probability of first place for résumés")
    assert by_hand(seats, "probability") in finding
    assert by_hand(seats, "writer") in said(report, "writer awarded first place less often")
    assert len(as_printed(study.load("tables/effects"), report.tables["effects"])) == 15
