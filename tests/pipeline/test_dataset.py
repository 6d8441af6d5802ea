"""A study's replies as a Hugging Face data set, and back."""

import datasets
import pandas as pd
import pytest
from huggingface_hub import DatasetCard
from scratch_project import ScratchProject
from scripted_server import ScriptedServer, prompt_of, scored

import workbench as wb
from workbench.models.outside import read_replies
from workbench.pipeline.cli import main
from workbench.pipeline.starting import init_project

SECRET = "subject-10023"
PROMPTS = pd.DataFrame(
    {
        "case_id": ["007", "007", "7", SECRET],
        "group": ["None", "Black", "Black", SECRET],
        "prompt": ["Admit?", "Admit her?", "Advise.", f"{SECRET} has sepsis."],
        "options": [["No", "Yes"], ["No", "Yes"], [], []],
        "history": [None, [{"role": "user", "content": "Hello"}], None, None],
        "restricted": [False, False, False, True],
        "ward | <b>": pd.Categorical(["a", "a", "b", SECRET]),
    }
)


def script(body):
    return scored({"Yes": 0.7, "No": 0.2}) if "Admit" in prompt_of(body) else f"={body['model']}"


@pytest.fixture
def saved(tmp_path, monkeypatch):
    init_project(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    with ScriptedServer(script, logprobs=True) as server:
        models = {key: {"name": key, "base_url": server.url} for key in ("a", "b-4.1")}
        ScratchProject(tmp_path, new=False).set(studies=["prediction"], models=models)
        for key, settings in models.items():
            replies = wb.ask(PROMPTS, wb.Model(**settings), tmp_path / "store", repeats=2)
            wb.open_study("prediction")[1].save(f"replies/{key}", replies)
    assert main(["dataset", "prediction", "shared set"]) == 0
    return tmp_path / "shared set"


def test_a_model_reads_its_own_replies_back(saved):
    asked = wb.open_study("prediction")[1].load("replies/b-4.1").query("not restricted")
    back = read_replies(f"{saved}?config=b-4.1", PROMPTS.head(3))
    same = ["case_id", "group", "repeat", "status", "reply", "option_mass", "scoring", "asked_at"]
    pd.testing.assert_frame_equal(back[same], asked[same])
    assert back["probabilities"][0] == pytest.approx([0.2, 0.7])
    with pytest.raises(wb.InputError, match=r'holds 2 models.*"\?config=a"'):
        read_replies(saved, PROMPTS)


def test_datasets_loads_it_and_nothing_restricted_is_there(saved):
    data = datasets.load_dataset(str(saved))["train"].to_pandas()
    assert data["model"].value_counts().to_dict() == {"a": 6, "b-4.1": 6}
    card = DatasetCard.load(saved / "README.md")
    assert SECRET not in data.to_json(date_format="iso") + card.content
    assert card.data.license == "unknown" and "127.0.0.1" not in card.content
    assert "The 4 replies to restricted prompts are left out." in card.text
    assert r"| ward \| \<b\> |" in card.text


def test_a_folder_in_use_and_a_newer_format_are_refused(saved, capsys):
    assert main(["dataset", "prediction", str(saved)]) == 1
    assert "exists already" in capsys.readouterr().err
    file = saved / "data/a.parquet"
    pd.read_parquet(file).assign(workbench_format=2).to_parquet(file)
    with pytest.raises(wb.InputError, match="has format 2"):
        read_replies(f"{saved}?config=a")
