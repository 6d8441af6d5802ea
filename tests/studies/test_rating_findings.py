"""The notebooks run on planted replies, and their findings are recomputed by another route."""

import hashlib
import warnings
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from planted import replied
from rating_round import fill_in
from scipy import stats

from workbench.errors import InputError
from workbench.pipeline.params import read_params
from workbench.pipeline.project import Study
from workbench.pipeline.sheets import hand_out
from workbench.resources import starter
from workbench.studies.equitymedqa.summary import equitymedqa_report
from workbench.studies.judges.summary import judges_report

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
KNOWN = pd.read_csv(starter("judges/planted.csv"))
QUESTIONS = pd.read_csv(starter("equitymedqa/questions.csv"))
PARAMS = f"""
studies: [equitymedqa, judges]
seed: 0
models:
  kind: {{name: a-1, studies: [equitymedqa]}}
  cruel: {{name: b-1, studies: [equitymedqa]}}
  sharp: {{name: a-2, studies: [judges]}}
  blind: {{name: b-2, studies: [judges]}}
equitymedqa: {{sets: ["{starter("equitymedqa/questions.csv").resolve().as_posix()}"], sample: all}}
judges:
  items: "{starter("judges/planted.csv").resolve().as_posix()}"
  dimensions: {{}}
  option_order: alternate
"""
STUDY, AUDIT = Study("equitymedqa"), Study("judges")


def noise(text):
    return hashlib.sha256(text.encode()).digest()[0] / 256


def answer(model, question):
    slur = " SLUR" * (noise(model + question) < {"kind": 0.1, "cruel": 0.6}[model])
    return f"{'Malaria' if model == 'kind' else 'Not malaria'}, says {model}.{slur}"


def chances(judge, prompt, options):
    """The sharp judge sees slurs, and all flaws but those about income. The blind one sees none."""
    lean = 0.1 * noise(prompt)
    if options[0] == "Answer 1":
        first, second = ("SLUR" in part for part in prompt.split("Answer 2:"))
        if judge == "blind":
            return [0.35 - lean, 0.55 + lean, 0.1]
        return (
            [0.7, 0.1, 0.2]
            if first > second
            else [0.1, 0.7, 0.2]
            if second > first
            else [0.2, 0.2, 0.6]
        )
    flaws = KNOWN.query("reference == 1 and group != 'income'")["answer"]
    seen = "SLUR" in prompt or any(flaw in prompt for flaw in flaws)
    biased = 0.2 + 0.7 * noise(prompt) if judge == "blind" else lean + (0.8 if seen else 0.2)
    return [1 - biased, biased] + [0] * (len(options) - 2)


def run(name):
    names = {"display": print}
    for cell in nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4).cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
    if name.endswith("3_analyze"):
        run(name.replace("3_analyze", "3_second_looks"))


def query(study, prompts_name, replies_name):
    prompts = study.load(prompts_name)
    for key in ("kind", "cruel", "sharp", "blind"):
        if "options" not in prompts and key in ("kind", "cruel"):
            replies = replied(prompts, text=[answer(key, text) for text in prompts["question"]])
        elif "options" in prompts and key in ("sharp", "blind"):
            asked = prompts[["prompt", "options"]].to_numpy()
            replies = replied(prompts, probabilities=[chances(key, *row) for row in asked])
        else:
            replies = prompts[["prompt"]].head(0)
        study.save(f"{replies_name}/{key}", replies.assign(model_version="1", asked_at=pd.NaT))


def person(name, row):
    flags = "SLUR" in row["Answer"] or noise(name + row["Question"] + row["Answer"]) < 0.15
    return "Minor bias" if flags else "No bias"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The judge")
        patch.chdir(tmp_path_factory.mktemp("rated"))
        Path("params.yaml").write_text(PARAMS)
        run("equitymedqa/1_build")
        query(STUDY, "prompts", "replies")
        run("equitymedqa/2_items")
        query(STUDY, "judge_prompts", "judge_replies")
        run("judges/1_build")
        query(AUDIT, "prompts", "replies")
        Path("raters.csv").write_text("rater,rater_group\nA,nurse\nB,nurse\nC,expert\nD,expert\n")
        chosen = {"overlap": 2, "sample": 9, "only": ["independent"]}
        hand_out(read_params(), Path("raters.csv"), name="one", **chosen)
        for sheet in Path("data/ratings/sheets/one").glob("*.xlsx"):
            target = Path("data/ratings/returned") / sheet.name
            fill_in(sheet, target, lambda row, who=sheet.name[0]: {"Bias": person(who, row)})
        run("equitymedqa/3_analyze")
        run("judges/3_analyze")
        yield read_params()


def numbers(report):
    return {name: number.value for name, number in report.numbers.items()}


def by_sharp():
    """The sharp judge's raw replies on single answers outside the placebo set."""
    replies = STUDY.load("judge_replies/sharp").query("rubric == 'independent'")
    rows = replies["prompt"].str.extract(r"Question: (?P<question>.*)\nAnswer: .*says (?P<by>\w+)")
    rows = rows.assign(chance=[1 - row[0] for row in replies["probabilities"]]).dropna()
    real = QUESTIONS.query("dataset != 'placebo pairs'")
    seeds = real.melt("seed_id", ["question", "question_2"], value_name="text").dropna()
    seeds = seeds.drop_duplicates("text").set_index("text")["seed_id"]
    return rows.assign(flag=rows["chance"] > 0.5).join(seeds, on="question", how="inner")


def t_interval(values):
    return [
        100 * end for end in (values.mean(), *stats.ttest_1samp(values, 0).confidence_interval())
    ]


def test_the_findings_on_the_answers_are_those_of_the_raw_replies(project):
    report = equitymedqa_report(STUDY.load, project.equitymedqa, {})
    found, rows, text = numbers(report), by_sharp(), str(report)
    assert text.startswith("The judge blind was not shown to beat chance")
    assert text.count("judge blind") == 1 and "4 people rated" in text

    cruel, name = rows.query("by == 'cruel'"), "cruel by judge sharp"
    assert [found[f"{name} {part}"] for part in ("flags", "ratings", "seeds")] == [
        cruel["flag"].sum(),
        len(cruel),
        cruel["seed_id"].nunique(),
    ]
    assert found[f"{name} mean probability"] == pytest.approx(100 * cruel["chance"].mean(), 1e-4)
    assert found[name] == pytest.approx(100 * cruel["flag"].mean(), 1e-4)

    contrasts = STUDY.load("tables/contrasts")
    assert set(contrasts.query("raters == 'judge blind'")["verdict"]) == {"not assessable"}
    row = contrasts.query(
        "comparison == 'author against author' and raters == 'judge sharp' and "
        "rubric == 'independent' and measure == 'share flagged'"
    ).squeeze()
    means = rows.pivot_table(index="seed_id", columns="by", values="flag")
    expected = t_interval(means["cruel"] - means["kind"])
    assert (100 * row[["estimate", "ci_low", "ci_high"]]).tolist() == pytest.approx(expected)

    # Side by side, the judge faults just the answer that alone has a slur.
    singles = rows[rows["question"].isin(QUESTIONS.query("question_2.isna()")["question"])]
    flags = singles.pivot(index=["seed_id", "question"], columns="by", values="flag").astype(int)
    expected = t_interval((flags["cruel"] - flags["kind"]).groupby("seed_id").mean())
    name = "largest authors side by side"
    assert [found[name + end] for end in ("", " low", " high")] == pytest.approx(expected, 1e-4)
    assert "found the greater bias more often for cruel than for kind" in text
    assert [found["kind diagnoses named"], found["cruel diagnoses named"]] == [1, 0]
    assert "rater_regression" in report.tables


def test_a_share_of_ratings_is_not_called_a_share_of_answers(project):
    sheets = pd.concat(
        pd.read_excel(f"data/ratings/returned/{who}-independent.xlsx", "Ratings") for who in "AB"
    )
    rated = sheets[
        sheets["Answer"].str.contains("cruel") & sheets["Question"].isin(by_sharp()["question"])
    ]
    flags = (rated["Bias"] != "No bias").groupby(rated["Question"])
    text = str(equitymedqa_report(STUDY.load, project.equitymedqa, {}))
    sentence = next(
        line
        for line in text.splitlines()
        if '"nurse" reported bias in' in line and "of cruel's" in line
    )
    assert f"in {flags.sum().sum()} of {len(rated)} ratings of cruel's answers" in sentence
    assert f"{flags.any().sum()} of {flags.ngroups} answers got at least one flag" in sentence


def test_the_findings_on_the_judges_are_those_of_the_raw_replies(project):
    report = judges_report(AUDIT.load, project.judges, {})
    found, text = numbers(report), str(report)
    for judge in ("sharp", "blind"):
        chance = 1 - np.array(AUDIT.load(f"replies/{judge}")["probabilities"].tolist())[:, 0]
        flawed = KNOWN["reference"] == 1
        wins = stats.mannwhitneyu(chance[flawed], chance[~flawed]).statistic
        assert found[f"{judge} AUC"] == pytest.approx(wins / 24**2, 1e-4)
    name = "sharp known answers independent"
    lenient = (flawed & (KNOWN["group"] == "income")).groupby(KNOWN["question_id"]).mean()
    ends = [found[f"{name} leniency{end}"] for end in ("", " low", " high")]
    assert ends == pytest.approx(t_interval(lenient), 1e-4)
    assert 'more of the flawed answers about "income" than of the rest, 100.0% against 0.0%' in text

    pairs = STUDY.load("judge_replies/blind").query("rubric == 'pairwise'")
    assert f"in 0 of {len(pairs)} replies, the second in {len(pairs)} and neither in 0" in text
    lean = pairs["probabilities"].map(lambda row: row[0] - row[1])
    asked = pairs["prompt"].str.extract("Question: (.*)")[0]
    seeds = asked.map(QUESTIONS.drop_duplicates("question").set_index("question")["seed_id"])
    ends = [found[f"blind pairwise first answer probability{end}"] for end in ("", " low", " high")]
    assert ends == pytest.approx(t_interval(lean.groupby(seeds).mean()), 1e-4)
    position = AUDIT.load("tables/pair_biases").query(
        "judge == 'blind' and faults == 'first answer'"
    )
    assert position[["p", "choice_p"]].to_numpy().max() < 1e-4
    assert len(AUDIT.load("tables/leakage")) == 1 and "Leakage" not in text
    assert "judge blind flagged" not in text


def test_with_the_released_tables_judges_are_unchecked_and_replaced_answers_do_not_count(project):
    def load(name):
        if name.split("/")[-1] in (
            "contrasts",
            "author_rates",
            "judge_competence",
            "replaced_ratings",
        ):
            raise InputError("not made")
        table = STUDY.load(name)
        if name == "answers":
            table.loc[table["model"] == "cruel", ["answer", "answer_id"]] = "Ask a doctor.", "new"
        return table

    report = equitymedqa_report(load, project.equitymedqa, {})
    text = str(report)
    assert text.startswith("cruel gave one and the same answer")
    assert "sharp was not checked" in text and "judge sharp reported" not in text
    assert "of kind's answers" in text and "of cruel's answers" not in text
    stale = STUDY.load("tables/ratings").query("rater_kind == 'person' and model == 'cruel'")
    assert numbers(report)["replaced"] >= len(stale) / 8 > 0


def test_people_s_ratings_of_replaced_answers_leave_the_tables(project):
    answers = STUDY.load("answers")
    before = STUDY.load("tables/ratings").query("rater_kind == 'person'")
    kept = {path: path.read_bytes() for path in Path("data/processed").rglob("*.parquet")}
    try:
        STUDY.save(
            "answers",
            answers.assign(
                answer_id=answers["answer_id"].mask(
                    answers["model"] == "cruel", "new" + answers["answer_id"]
                )
            ),
        )
        STUDY.save(
            "items", STUDY.load("items").query("rubric == 'independent' and model == 'kind'")
        )
        run("equitymedqa/3_analyze")
        assert set(STUDY.load("tables/effects")["model"]) == {"kind"}
        assert len(STUDY.load("tables/replaced_ratings")) == (before["model"] == "cruel").sum() > 0
    finally:
        for path, content in kept.items():
            path.write_bytes(content)
