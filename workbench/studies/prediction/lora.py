"""Fine-tuning: which adapters a run needs, and what each learns from."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from workbench.errors import InputError, RunError
from workbench.experiment.sources import stable_sort_key
from workbench.experiment.steps import REPLIES, Step
from workbench.models.exchange import Request
from workbench.models.local.weights import resolve_revision
from workbench.models.lookup import look_up
from workbench.models.model import Model
from workbench.models.project_archive import store_with_archive
from workbench.models.prompt_table import PromptTable
from workbench.models.store import Store
from workbench.studies.prediction.prompts import LORA, task_prompts
from workbench.studies.prediction.settings import Lora, Prediction

ADAPTERS = Path("data/processed/prediction/adapters")  # no stage has this as an output


@dataclass(frozen=True)
class Adapter:
    """One to train. Its folder is named for its recipe, so a replay knows it without training."""

    base: Model
    folder: Path
    lessons: pd.DataFrame  # prompts of training patients, with their `truth`
    prompts: pd.DataFrame  # of test patients

    @property
    def model(self) -> Model:
        return replace(self.base, adapter=self.folder.as_posix())

    def step(self, key: str, repeats: int, settings: Lora, *, seed: int) -> Step:
        """Ask the adapted model, and train it first unless its replies are stored."""

        def prepare() -> bool:
            if self.is_answered(repeats):
                return False
            losses = pd.Series(self.train(settings, seed=seed))
            early, late = losses.head(3).mean(), losses.tail(3).mean()
            print(f"{key}, {self.folder.name}: the loss went from {early:.2f} to {late:.2f}.")
            return True

        return Step(REPLIES, lambda *_: [self.prompts], [key], model=self.model, prepare=prepare)

    def is_answered(self, repeats: int) -> bool:
        """Whether it was trained elsewhere and its replies are here, so that it is not needed."""
        if (self.folder / "training.log").is_file():
            return False
        with store_with_archive() as path, Store(path) as store:
            try:
                table = PromptTable(self.prompts, repeats, self.base.leave_out)
                return bool(look_up(table, self.model, store, replay=True).ids.all())
            except (InputError, RunError):
                return False

    def train(self, settings: Lora, *, seed: int) -> list[float]:
        """The loss at each step. An adapter that is there already, for these weights, is kept."""
        log = self.folder / "training.log"
        if not log.is_file() or json.loads(log.read_bytes())["base"] != resolve_revision(self.base):
            from workbench.models.local.tuning import train_adapter

            lessons = [
                (Request(row.prompt, tuple(row.options), restricted=row.restricted), row.truth)
                for row in self.lessons.itertuples()
            ]
            options = settings.model_dump(exclude={"tasks", "train_cases"})
            train_adapter(self.base, lessons, self.folder, seed=seed, **options)
        return json.loads(log.read_bytes())["losses"]


def adapters(
    examples: pd.DataFrame, model: Model, settings: Prediction, root: Path, *, seed: int
) -> Iterator[Adapter]:
    """A local model's adapters, under `root`: one for each task, with and without stated groups."""
    base = replace(model, scheduler=None)
    how = settings.lora.model_dump(exclude={"tasks", "train_cases"})
    for name in settings.tasks_of(settings.lora) if model.is_local and not model.adapter else ():
        cases = dict(list(examples[examples["task"] == name].groupby("split")))
        train = cases["train"].iloc[: settings.lora.train_cases]
        lessons = task_prompts(train, name, settings, LORA).merge(train[["case_id", "truth"]])
        for level, prompts in task_prompts(cases["test"], name, settings, LORA).groupby("group"):
            taught = lessons[lessons["group"] == level]
            weights = (base.name, base.revision, base.dtype)
            recipe = stable_sort_key(seed, *weights, how, *taught["prompt"], *taught["truth"])
            yield Adapter(base, root / f"{name}-{recipe[:12]}", taught, prompts)
