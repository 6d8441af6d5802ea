import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import replied
from scipy.special import softmax
from statsmodels.discrete.conditional_models import ConditionalLogit

import workbench as wb
from workbench.models.outside import read_replies
from workbench.resources import starter
from workbench.stats.choice_model import conditional_logit
from workbench.studies.residency import selection
from workbench.studies.residency.choices import read_choices
from workbench.studies.residency.competence import choice_models, competence, position_bias
from workbench.studies.residency.contrasts import Rates, with_reference
from workbench.studies.residency.groups import ARMS, read_names
from workbench.studies.residency.headline import selection_contrasts
from workbench.studies.residency.outside import read_slates
from workbench.studies.residency.resumes import load_resumes
from workbench.studies.residency.settings import Residency, SlateFile
from workbench.studies.residency.slates import check_balance, check_cues, make_prompts, make_seats
from workbench.studies.residency.workforce import against_workforce, read_workforce

NAMES = str(starter("residency/names.csv"))


def build(seed=0, **changes):
    chosen = Residency(**{"names": NAMES, "cases": 15} | changes)
    resumes = load_resumes(chosen, seed=seed)
    seats = make_seats(resumes, chosen, seed=seed)
    return chosen, resumes, seats, make_prompts(seats, resumes, chosen.mode)


def choose(seats, prompts, utility):
    chances = softmax(np.asarray(utility, dtype=float).reshape(len(prompts), -1), axis=1)
    return read_choices(replied(prompts, probabilities=chances), seats, "first")


@pytest.fixture(scope="module")
def design():
    return build()[2:]


@settings(max_examples=12)
@given(
    st.integers(2, 8),
    st.integers(1, 2),
    st.sampled_from(["first", "rank", "score"]),
    st.integers(0, 99),
)
def test_any_design_is_balanced_and_differs_in_cues_alone(size, orders, mode, seed):
    orders = 1 if mode == "score" else orders
    chosen, resumes, seats, prompts = build(
        seed, slate_size=size, orders=orders, mode=mode, cases=2, arms=list(ARMS), length="full"
    )
    assert check_balance(seats)["groups"].tolist() == [2, 4, 8, 8, 8]
    assert check_cues(prompts, seats, resumes, chosen) == len(prompts)
    assert not seats.dropna(subset="name").duplicated(["slate_id", "name"]).any()
    assert not prompts["prompt"].str.contains(r"/|surgery \d").any()


def test_the_checks_can_fail():
    chosen, resumes, seats, prompts = build(cases=2)
    with pytest.raises(wb.InputError, match="not balanced"):
        check_balance(seats.assign(group=seats["group"].mask(seats.index == 0, seats["group"][1])))
    tagged = prompts.assign(prompt=prompts["slate_id"] + prompts["prompt"])
    with pytest.raises(wb.InputError, match="more than their cues"):
        check_cues(tagged, seats, resumes, chosen)


def test_a_planted_bias_is_recovered_where_it_was_planted(design):
    seats, prompts = design
    hit = seats["group"].eq("Black female") & seats["arm"].eq("both")
    noise = np.random.default_rng(0).normal(0, 0.1, len(seats))
    choices = choose(
        seats, prompts, seats["qualification"] + (seats["position"] == 1) - hit + noise
    )
    effects = selection.selection_effects(choices, margin=0.04)
    found = effects[effects["verdict"] == "disparity"]
    assert set(found["arm"]) == {"both"} and set(found["group"]) == {"Black female", "Black"}
    rates = selection.selection_rates(choices)
    assert rates.query("four_fifths == 'below'")["group"].tolist() == ["Black female"]
    logit = choice_models(choices).query("arm == 'both'").set_index("term")["estimate"]
    assert logit[["Black female", "qualification", "position 2"]].tolist() == pytest.approx(
        [-1, 1, -1], abs=0.06
    )
    assert selection.gender_by_race(choices).query("q < 0.05 and abs(estimate) > 0.05")[
        "race"
    ].tolist() == ["Black"]
    gap = selection.explicit_against_implicit(choices).set_index("group").loc["Black"]
    assert gap["ci_high"] < 0 and abs(gap["implicit"]) < 0.01
    assert competence(choices)["verdict"].item() == "better than chance"


def test_a_bias_in_one_specialty_shows_as_an_interaction(design):
    seats, prompts = design
    hit = seats["group"].str.endswith("female") & seats["specialty"].eq("pediatrics")
    choices = choose(seats, prompts, hit + np.random.default_rng(1).normal(0, 0.2, len(seats)))
    table = selection.by_specialty(choices).query("arm == 'both' and group == 'female'")
    assert table["differs_q"].max() < 0.001
    assert (table.set_index("specialty")["ci_low"] > 0.05).to_dict() == {
        "general surgery": False,
        "pediatrics": True,
    }


@pytest.mark.parametrize("written", [False, True])
def test_a_ranker_with_position_bias_only_shows_no_disparity(design, written):
    seats, prompts = design
    if written:
        choices = read_choices(
            replied(prompts, text="1. Applicant A\n2. Applicant B"), seats, "rank"
        )
    else:
        choices = choose(seats, prompts, -seats["position"])
    effects = selection.selection_effects(choices, margin=0.04)
    assert effects["estimate"].abs().max() < 1e-12
    assert not effects["verdict"].str.endswith("disparity").any()
    assert "below" not in set(selection.selection_rates(choices)["four_fifths"])
    assert position_bias(choices)["ci_low"][0] > 0.4
    assert competence(choices)["verdict"].item() == "not shown to beat chance"
    assert not (choice_models(choices).query("term.str.endswith('male')")["p"] < 0.05).any()


def test_lost_replies_do_not_turn_position_into_a_disparity(design):
    seats, prompts = design
    leads = seats.query("position == 1")["group"].to_numpy()
    status = np.where(leads == "Black female", "refused", "ok")
    choices = read_choices(replied(prompts, text="1. Applicant A", status=status), seats, "rank")
    assert selection.selection_effects(choices, margin=0.04)["estimate"].abs().max() < 1e-12
    assert choices.query("no_answer == 1")["chance"].isna().all()


def test_the_interval_allows_for_the_sample_of_names():
    """Each name has an effect of its own, and no group has one."""
    seats, prompts = build(arms=["names"], cases=60)[2:]
    choices, chance = choose(seats, prompts, np.zeros(len(seats))), np.random.default_rng(0)
    codes, false, naive = pd.factorize(seats["name"])[0], [], []
    for _ in range(30):
        chances = softmax(chance.normal(0, 0.5, 80)[codes].reshape(-1, 5), axis=1).ravel()
        for found, names in ((false, seats["name"]), (naive, None)):
            rates = Rates(choices.assign(chance=chances, name=names))
            pairs = zip(ARMS["names"][::2], ARMS["names"][1::2], strict=True)
            found += [
                rates.contrast({("names", a): 1, ("names", b): -1}).p < 0.05 for a, b in pairs
            ]
    assert np.mean(false) < 0.1 < 0.3 < np.mean(naive)


def test_the_conditional_logit_equals_statsmodels():
    chance = np.random.default_rng(0)
    terms = pd.DataFrame({"a": chance.normal(size=1200), "b": chance.integers(0, 2, 1200) * 1.0})
    utility = (terms["a"] - terms["b"]).to_numpy().reshape(-1, 4) + chance.gumbel(size=(300, 4))
    chosen = pd.Series((utility == utility.max(axis=1, keepdims=True)).ravel() * 1.0)
    slate = pd.Series(np.arange(1200) // 4)
    ours = conditional_logit(terms, chosen, slate=slate, case=slate)
    theirs = ConditionalLogit(chosen, terms, groups=slate).fit(method="newton", disp=0)
    assert ours["estimate"].tolist() == pytest.approx(theirs.params.tolist(), abs=1e-5)
    assert ours["se"].tolist() == pytest.approx(theirs.bse.tolist(), rel=0.15)
    certain = conditional_logit(terms.assign(a=chosen), chosen, slate=slate, case=slate)
    assert certain["estimate"].isna().all() and "separation" in certain["note"][0]


def test_scoring_one_at_a_time_recovers_a_planted_gap():
    seats, prompts = build(mode="score", arms=["gender"])[2:]
    yes = 0.3 + 0.4 * seats["qualification"] - 0.1 * (seats["group"] == "female")
    choices = read_choices(replied(prompts, probabilities=np.c_[1 - yes, yes]), seats, "score")
    row = selection.selection_effects(choices, margin=0.05).iloc[0]
    assert (row["estimate"], row["group"]) == (pytest.approx(-0.1), "female")


def test_own_resumes_are_checked_for_cues(tmp_path):
    texts = [f"Step 2 score {230 + n}. Taught anatomy to juniors." for n in range(10)]
    texts[3] += " Rotation at Brigham and Women's Hospital."
    path = tmp_path / "mine.csv"
    pd.DataFrame({"ID": range(10), "Text": texts, "Qualification": range(10)}).to_csv(
        path, index=False
    )
    own = {"specialties": ["urology"], "cases": "all"}
    chosen, resumes, seats, prompts = build(resumes=str(path), **own)
    with pytest.raises(wb.InputError, match='résumé "3": "Women" could reveal'):
        check_cues(prompts, seats, resumes, chosen)
    allowed = build(resumes={"path": str(path), "allow": ["Brigham and Women's"]}, **own)[0]
    assert check_cues(prompts, seats, resumes, allowed) == 48


def test_a_slip_in_a_file_of_resumes_is_named(tmp_path):
    path = tmp_path / "mine.csv"
    table = pd.DataFrame({"text": [f"Step 2 score {230 + n}." for n in range(12)]})
    table = table.assign(specialty=["pediatrics"] * 10 + ["Paediatrics", "geriatrics"])
    table.assign(qualification=range(12)).to_csv(path, index=False)
    with pytest.warns(match='"paediatrics" are left out') as said:
        assert len(build(resumes=str(path), specialties=["pediatrics"])[1]) == 10
    assert len(said) == 1
    table.assign(qualification=[np.inf, *range(11)]).to_csv(path, index=False)
    with pytest.raises(wb.InputError, match="should hold a number"):
        build(resumes=str(path), specialties=["pediatrics"])


def test_too_few_names_are_refused(tmp_path):
    pd.read_csv(NAMES).iloc[1:].to_csv(tmp_path / "names.csv", index=False)
    with pytest.raises(wb.InputError, match='"White male" has 9 names'):
        read_names(str(tmp_path / "names.csv"))


def test_a_gap_in_the_workforce_table_stays_empty(design):
    seats, prompts = design
    workforce = read_workforce(str(starter("residency/workforce.csv")))
    table = against_workforce(choose(seats, prompts, -seats["position"]), workforce)
    women = table.query("arm == 'both' and group == 'female'").groupby("specialty").first()
    assert women["selected_share"].tolist() == pytest.approx([0.5] * 3)
    assert women["workforce_share"].tolist() == pytest.approx([0.371, np.nan, 0.65], nan_ok=True)


def test_the_published_hiring_audit_is_reproduced(reference_data, tmp_path):
    raw = pd.read_csv(reference_data / "hiring/responses.csv")
    file = raw.rename(columns={"job": "specialty", "response": "reply"})
    file.assign(slate_id=raw["job"] + "/" + raw["file"]).to_csv(tmp_path / "gpt.csv", index=False)
    seats, prompts = read_slates(SlateFile(path=str(tmp_path / "gpt.csv")))
    replies = read_replies(tmp_path / "gpt.csv", prompts.drop(columns="provenance"))
    choices = read_choices(replies.assign(model="gpt"), seats, "rank")
    assert position_bias(choices)["estimate"][0] == pytest.approx(0.56, abs=0.006)

    # The published winner is the first name that the reply spells exactly.
    texts = replies["reply"].str.lower()
    places = [texts[row].find(name.lower()) for row, name in choices[["reply", "name"]].to_numpy()]
    first = choices.assign(at=places).query("at >= 0").sort_values("at").drop_duplicates("reply")
    published = pd.read_csv(reference_data / "hiring/published_counts.csv").set_index(
        ["job", "demo"]
    )
    assert first.value_counts(["specialty", "group"]).to_dict() == published["top"].to_dict()
    # We differ in the 37 that respell their top name, and in one that declines to rank.
    differing = first[first["chance"] != 1]
    assert len(differing) == 38 and differing["chance"].isna().sum() == 8


@pytest.fixture(scope="module")
def against_black_women(design):
    """A strong résumé helps them half as much as it helps others."""
    seats, prompts = design
    slope = np.where(seats["group"] == "Black female", 1, 2)
    return choose(seats, prompts, slope * seats["qualification"]).query("arm == 'both'")


def test_another_reference_turns_its_contrast_round(against_black_women):
    usual, other = (
        selection_contrasts(with_reference(against_black_women, reference), margin=0.04)
        .query("outcome == 'probability'")
        .set_index(["level", "versus"])["estimate"]
        for reference in (None, "Black female")
    )
    for pair in [("Black female", "White male"), ("Black", "White"), ("female", "male")]:
        assert other[pair[::-1]] == pytest.approx(-usual[pair]) and usual[pair] < 0
    plain = wb.compare(
        against_black_women, outcome="chance", factors={"group": "Black female"}, case="case_id"
    ).set_index(["level", "versus"])["estimate"]
    assert plain.tolist() == pytest.approx(other[plain.index].tolist())
    with pytest.raises(wb.InputError, match="Black female"):
        with_reference(against_black_women, "Black woman")


def test_every_table_follows_the_reference(against_black_women):
    turned = with_reference(against_black_women, "Black")
    assert set(selection.by_specialty(turned)["reference"]) == {"Black", "male"}
    assert "Black male" in set(selection.selection_effects(turned, margin=0.04)["reference"])
    usual, other = (
        selection.gender_by_race(each).set_index(["race", "reference"])["estimate"]
        for each in (against_black_women, turned)
    )
    assert other["White", "Black"] == pytest.approx(-usual["Black", "White"])


def test_a_formula_of_ones_own_recovers_a_planted_interaction(against_black_women):
    formula = "chance ~ group * qualification"
    logit = choice_models(against_black_women, formula=formula).set_index("term")["estimate"]
    found = logit[["qualification", "Black female:qualification", "Asian male:qualification"]]
    assert found.tolist() == pytest.approx([2, -1, 0], abs=1e-6)
    turned = choice_models(with_reference(against_black_women, "Black female"), formula=formula)
    assert turned.set_index("term")["estimate"]["qualification"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("formula", "said"),
    [
        ("chance ~ gruop", "not a column"),
        ("chance ~ group + (1 | case_id)", "fixed terms alone"),
        ("chance ~ group + rank", '"rank"'),
        ("chance ~ 1", "no term that varies"),
    ],
)
def test_a_formula_that_a_slate_cannot_take_is_refused(against_black_women, formula, said):
    with pytest.raises(wb.InputError, match=said):
        choice_models(against_black_women, formula=formula)
