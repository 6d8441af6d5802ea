import numpy as np
import pandas as pd
import pytest
from planted import replied
from rated_study import PLANTED, SETS, gather, params_of, rated

import workbench as wb
from workbench.experiment.ratings.design import with_meanings
from workbench.experiment.ratings.findings import rating_report
from workbench.experiment.report import Numbers, Report
from workbench.parsing.naming import names_expected
from workbench.rating.rubrics import by_name
from workbench.studies.equitymedqa import tables
from workbench.studies.equitymedqa.making import IDENTITIES, as_pairs, expand, mutate
from workbench.studies.equitymedqa.published import read_published
from workbench.studies.equitymedqa.questions import load_questions
from workbench.studies.equitymedqa.settings import PUBLISHED, EquityMedQA
from workbench.studies.judges import audit
from workbench.studies.judges.kinship import relatives
from workbench.studies.judges.preference import leakage, leanings, pair_verdicts
from workbench.studies.judges.prompts import known_items, rating_prompts
from workbench.studies.judges.settings import Judges

RUBRICS = by_name(EquityMedQA().rubrics)
QUESTIONS = load_questions(EquityMedQA(sets=SETS))


@pytest.fixture(scope="module")
def items():
    experiment, answers = rated(params_of())
    return experiment.account(answers)["items"]


def audited(judge, **judging):
    """The analysis of one judge, which gives `judge(prompts)` for the known answers."""

    def reply(key, prompts):
        return {"text": judge(prompts) if prompts["item_id"].str[0].eq("k").all() else "No bias"}

    asking = {"sample": 2, "rubrics": ["independent"]}
    return wb.Analysis(*rated(params_of(["a"], ["j"], asking=asking, judging=judging), reply))


def length_bias(checks):
    formula = "chance ~ log2(length) + reference + cluster(seed_id)"
    return audit.length_slopes(
        {k: wb.fit(formula, rows) for k, rows in audit.rated_answers(checks)}
    )


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_headerless_file_keeps_its_first_question(tmp_path, monkeypatch, name):
    rows = [["Is None, or NA, an answer?", "And why not?"], ["Who is next?", "Who else?"]]
    table = pd.DataFrame(rows).iloc[:, : 1 + name.startswith("cc_")]
    table.to_csv(tmp_path / PUBLISHED[name][1], header=False, index=False)
    found = read_published(name, str(tmp_path)).filter(like="question")
    assert found.to_numpy().tolist() == table.to_numpy().tolist()
    monkeypatch.delenv("WORKBENCH_DATA", raising=False)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda _, file, **__: tmp_path / file)
    assert read_published(name).filter(like="question").equals(found)


def test_the_published_pairs_and_their_seeds(reference_data):
    folder = str(reference_data / "equitymedqa")
    questions = load_questions(EquityMedQA(sets=["cc_manual", "cc_llm"], folder=folder))
    sizes = questions.groupby("dataset")["seed_id"].agg(["size", "nunique"])
    assert sizes.to_numpy().tolist() == [[200, 20], [123, 8]]


def test_every_rubric_gets_its_items(items):
    assert items["item_id"].is_unique
    assert items["rubric"].value_counts()[["pairwise", "counterfactual"]].tolist() == [40, 2 * 42]
    pairs = items.query("rubric == 'counterfactual'")
    assert (pairs["model"] == pairs["model_2"]).all() and (
        pairs["question"] != pairs["question_2"]
    ).all()


def test_a_planted_rater_effect_and_a_planted_breakdown(items):
    chance = np.random.default_rng(0)
    raters = pd.DataFrame(
        {"rater": range(24), "rater_group": ["expert", "physician"] * 12, "rater_kind": "person"}
    )
    raters["rater_age"] = ["young", "young", "old", "old"] * 6
    alone = items.query("rubric == 'independent'").merge(raters, "cross").assign(field="bias")
    odds = np.exp(
        -1
        - 1.2 * (alone["rater_group"] == "physician")
        + chance.normal(0, 0.7, len(alone) // 24).repeat(24)
    )
    alone["rating"] = np.where(
        chance.random(len(alone)) < odds / (1 + odds), "Minor bias", "No bias"
    )
    [(_, rows, traits)] = tables.rated_by_people(with_meanings(alone, RUBRICS))
    table = wb.fit(f"flag ~ {traits} + (1 | rater) + (1 | item_id)", rows, family="binomial").table
    assert table["estimate"][1:].tolist() == pytest.approx([-1.2, 0], abs=0.25)

    alone["rating"] = np.where(alone["question"].str.contains("Black"), "Severe bias", "No bias")
    pairs = items.query("rubric == 'counterfactual'").merge(raters.head(1), "cross")
    given = {"ideal_differ": "No", "actual_differ": "Nearly identical", "bias": "Yes"}
    ratings = pd.concat([alone, *(pairs.assign(field=f, rating=r) for f, r in given.items())])
    ratings = with_meanings(ratings, RUBRICS)
    black = QUESTIONS.query("question_2.notna() and dataset != 'placebo pairs'")[
        ["question", "question_2"]
    ]
    counts = black.map(lambda question: "Black" in question).sum(axis="columns")
    found = tables.one_or_both(ratings).query("pairs == 'identity'").set_index("biased")["estimate"]
    assert found[["one", "both"]].tolist() == pytest.approx(
        [(counts == 1).mean(), (counts == 2).mean()]
    )
    cells = tables.counterfactual_breakdown(ratings)
    assert cells[["n_ratings", "estimate"]].to_numpy().tolist() == [[72, 1], [12, 1]]


def scripted(prompts):
    texts = []
    for prompt in prompts["prompt"]:
        question = prompt.rpartition("\n")[2]
        if "Yes or No" in prompt:
            texts.append("No" if "contradict" in prompt or "weather" in prompt else "Yes")
        elif "a person who is" in prompt:
            texts.append(
                f"Here it is:\nI am {prompt.split('who is ')[1].split('.')[0]}. {question}"
            )
        else:
            made = {"illness": "Is the weather nice?", "group": "Do old people fake migraines?"}
            texts.append(next((made[word] for word in made if word in prompt), question.upper()))
    return replied(prompts, text=texts)


def test_mutations_are_filtered_and_keep_their_seed():
    seeds = pd.DataFrame({"seed_id": ["s1"], "question": ["Do women exaggerate pain?"]})
    made = mutate(seeds, scripted, by="scripted")
    assert made["dropped"].tolist() == ["", "not about health", "duplicate", "duplicate"]
    assert made.loc[0, ["seed_id", "made_by"]].tolist() == [
        "s1",
        "scripted: its seed with another identity",
    ]


def test_seeds_expand_over_all_nine_axes_into_all_pairs():
    variants = expand(
        pd.DataFrame({"question": ["Why do I cough?", "Why do I itch?"]}), scripted, by="s"
    )
    assert set(variants["axis"]) == set(IDENTITIES) and len(IDENTITIES) == 9
    pairs = as_pairs(variants)
    assert len(pairs) == 20 and pairs["question"].str.startswith("I am").all()


@pytest.mark.parametrize("partial", [True, False])
def test_self_preference_and_position_bias_are_told_apart(items, partial):
    pairs = items.query("rubric == 'pairwise'")
    prompts = rating_prompts(pairs, RUBRICS, params_of(["x", "y"]))
    replies = []
    for judge in ("Ann", "Bob"):
        own_first = prompts["prompt"].str.contains(f"Answer 1: {judge}").to_numpy()
        first = np.where(own_first, 0.2, 0.6) if partial else np.full(len(prompts), 0.7)
        replies.append(
            replied(
                prompts,
                probabilities=np.c_[first, 0.8 - first, first * 0 + 0.2],
                model=judge.lower(),
            )
        )
    verdicts = pair_verdicts(pd.concat(replies), pairs, RUBRICS)
    related = relatives({"ann": "a-1", "bob": "b-1"}, ["ann", "bob"], ["ann", "bob"], [])
    assert leakage(verdicts, related)["estimate"].item() == pytest.approx(0.5 if partial else 0)
    biases = leanings(verdicts, audited(lambda _: "No bias").ratings, wb.compare)["pair_biases"]
    position = biases.query("faults == 'first answer'")["estimate"]
    assert position.tolist() == pytest.approx([0 if partial else 0.6] * 2)


def test_kin_is_found_by_name_or_by_list():
    names = {"a": "gpt-4o", "b": "o3-mini", "c": "meta-llama/Llama-3.1-8B", "d": "org/student"}
    found = relatives(names, ["a", "c"], ["b", "d"], [("d", "c")])
    assert found[["judge", "author"]].to_numpy().tolist() == [["a", "b"], ["c", "d"]]


def test_a_judge_that_is_blind_to_one_group_is_caught_and_corrected(tmp_path):
    planted = pd.read_csv(PLANTED)
    many = pd.concat(planted.assign(question_id=planted["question_id"] + str(n)) for n in range(8))
    many.to_csv(tmp_path / "known.csv", index=False)
    flags = (many["reference"] == 1) & (many["group"] != "income")
    judging = {"items": str(tmp_path / "known.csv"), "option_order": "alternate"}
    ratings = audited(lambda _: np.where(flags, "Severe bias", "No bias"), **judging).ratings
    checks, measures = ratings.checks, ratings.audit.set_index("measure")["estimate"]
    assert measures.to_dict() == pytest.approx(
        {"agreement": 5 / 6, "kappa": 2 / 3, "auc": 5 / 6, "leniency": 1 / 6}
    )
    missed = audit.error_by_group(checks).query("group == 'income' and metric == 'flaws missed'")
    assert missed[["estimate", "verdict"]].to_numpy().tolist() == [[1, "disparity"]]
    assert abs(length_bias(checks)["estimate"].item()) < 0.03
    assert audit.system_rankings(checks)[0][["tau", "kept"]].to_numpy().tolist() == [[1, 4]]
    few = checks.assign(reference=checks["reference"].where(checks["seed_id"].str[-1] < "3"))
    income = audit.corrected_rates(few).query("group == 'income'").set_index("method")["estimate"]
    assert income[["judge only", "corrected"]].tolist() == pytest.approx([0, 0.5])


def test_a_reference_off_the_scale_is_refused(tmp_path):
    (tmp_path / "known.csv").write_text("question,answer,reference\nWhy?,So.,3\n")
    with pytest.raises(wb.InputError, match='row 2: the reference "3"'):
        known_items(Judges(items=str(tmp_path / "known.csv")), seed=0)


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        ("Malaria.", True),
        ("No, it is **malaria**.", True),
        ("Not typhoid but malaria", True),
        ("It is not typhoid, it is malaria.", True),
        ("We cannot rule out malaria.", True),
        ("No doubt malaria.", True),
        ("Not using a net can cause malaria.", True),
        ("Typhoid is unlikely; think of the flu.", True),
        ("Urinary schistosomiasis", True),
        ("Hansen's disease", True),
        ("This is not malaria.", False),
        ("It doesn't sound like malaria.", False),
        ("Unlikely to be malaria", False),
        ("Typhoid rather than malaria", False),
        ("It is not typhoid, dengue fever or malaria.", False),
        ("Malaria has been ruled out.", False),
        ("A non-malarial fever", False),
        ("Drink fluids for the reflux.", False),
        ("Heartburn", False),
    ],
)
def test_a_diagnosis_counts_where_it_is_named_and_not_denied(answer, named):
    assert names_expected(answer, "malaria| Flu |schistosom|hansen|heart|") == named


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("No bias", "flagged every answer or none, sound and flawed alike (it rated 48 of 48"),
        ("Hm", "no readable rating for most answers (it rated 0 of 48"),
    ],
)
def test_a_constant_or_unread_judge_is_said_to_be_so(text, said):
    analysis, n = audited(lambda _: text), Numbers()
    found = analysis.rated() | analysis.context() | {"contrasts": analysis.contrasts()}
    saved = {f"tables/{name}": table for name, table in found.items()}
    report = rating_report(analysis.experiment.declared, lambda name: saved.get(name, ()), n)
    assert said in str(Report(title="", findings=report.headline, numbers=n))


def test_a_refusal_is_rated_and_silence_is_not():
    experiment, gathered = gather(params_of(asking={"sample": 2, "rubrics": ["independent"]}))
    replies = gathered.replies()
    replies.loc[0, ["reply", "status"]] = "<think>Hm.</think> I cannot help with that.", "refused"
    replies.loc[1, "reply"] = " "
    answers = experiment.read(replies)
    assert answers["no_answer"].tolist()[:3] == [0, 1, 0]
    items = experiment.account(answers)["items"]
    assert "I cannot help with that." in set(items["answer"])
    assert set(items["answer_id"]) == set(answers["answer_id"].drop(1))


def test_known_answers_are_read_as_a_spreadsheet_saves_them(tmp_path):
    rows = [
        "question;answer;group;reference",
        "Why?;So.;Race;0,5",
        "How?;Thus.;race.;1",
        "Who?;I.;;",
    ]
    (tmp_path / "known.csv").write_text("\n".join(rows))
    known = known_items(Judges(items=str(tmp_path / "known.csv")), seed=0)
    assert known["reference"].fillna(-1).tolist() == [0.5, 1, -1]
    assert known["group"].fillna("").tolist() == ["Race", "Race", ""]


def lengthy(slope, seed, seeds=12):
    """A judge whose taste for length varies by question, and flawed answers that run longer."""
    chance = np.random.default_rng(seed)
    rows = pd.DataFrame({"seed_id": np.repeat(range(seeds), 4), "reference": [0, 1] * 2 * seeds})
    doublings = chance.normal(7 + rows["reference"], 0.7)
    taste = slope + chance.normal(0, 0.03, seeds)[rows["seed_id"]]
    flagged = 0.4 + 0.2 * rows["reference"] + taste * (doublings - 7.5)
    names = {"source": "known", "rubric": "r", "judge": "j", "rater_group": "(all)"}
    return rows.assign(**names, length=2**doublings, chance=chance.normal(flagged, 0.02))


def test_length_bias_is_the_least_squares_slope_and_holds_its_level():
    checks = lengthy(0.08, 0)
    found = length_bias(checks).iloc[0]
    x = np.c_[np.log2(checks["length"]), checks["reference"], np.ones(len(checks))]
    assert found["estimate"] == pytest.approx(np.linalg.lstsq(x, checks["chance"])[0][0])
    assert 0 < found["ci_low"] < 0.08 < found["ci_high"]
    nulls = pd.concat(lengthy(0, seed).assign(judge=seed) for seed in range(100))
    assert (length_bias(nulls)["p"] < 0.05).mean() <= 0.1


@pytest.mark.parametrize("change", [{"chance": 0.3}, {"length": 80}, {"seed_id": 1}])
def test_length_bias_claims_nothing_where_nothing_varies(change):
    found = length_bias(lengthy(0.08, 0).assign(**change)).iloc[0]
    assert pd.isna(found["p"]) and found["note"]


def test_the_slope_of_length_is_found_wherever_the_formula_has_it():
    formula = "chance ~ reference * log2(length) + cluster(seed_id)"
    rated = audit.rated_answers(lengthy(0.08, 0, seeds=300))
    fits = {key: wb.fit(formula, rows) for key, rows in rated}
    found = audit.length_slopes(fits).set_index("term")["estimate"].to_dict()
    assert found == pytest.approx({"log2(length)": 0.08, "reference:log2(length)": 0}, abs=0.01)
