"""What a declared study's notebooks open: its parameters, its files and its experiment."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from workbench.errors import InputError
from workbench.experiment.experiment import Experiment
from workbench.experiment.provenance import describe_provenance
from workbench.pipeline.params import Params
from workbench.pipeline.project import Study, open_study

ELSEWHERE = "_elsewhere"  # in place of a model's key, for the replies of a table


@dataclass(frozen=True, kw_only=True)
class ExperimentFiles(Study):
    params: Params = field(repr=False)
    experiment: Experiment = field(repr=False)

    def table(self, name: str) -> pd.DataFrame:
        """A table that the study has only where its design allows it, or else an empty one."""
        looks = name.replace("tables/", "second_looks/")
        found = [each for each in (name, looks) if self.path(each).is_file()]
        return self.load(found[0]) if found else pd.DataFrame()

    def keep_design(self, tables: Mapping[str, pd.DataFrame]) -> None:
        """Save all that later steps read: the cases, and the prompts or the given replies."""
        experiment, nothing = self.experiment, pd.DataFrame({"prompt": []})
        is_given = experiment.declared.replies is not None
        self.save("design/cases", experiment.cases)
        self.save(f"replies/{ELSEWHERE}", experiment.replies() if is_given else nothing)
        self.save("prompts", nothing if is_given else experiment.prompts())
        self.save("follow_ups", nothing if is_given else experiment.follow_ups())
        self.publish_all("design", tables)

    def stored_replies(self) -> pd.DataFrame:
        """Every model's replies without their prompts, each with its place in the saved tables."""
        self.save("helper_replies/_none", pd.DataFrame())  # DVC warns of an empty folder
        self.save("answers/answers", pd.DataFrame())
        if not self.experiment.declared.replies:
            return self.replies(self.params.models_for(self.name))
        name = f"replies/{ELSEWHERE}"
        replies = self.load(name, without=["prompt"])
        return replies.assign(reply_table=f"{self.name}/{name}", reply_row=range(len(replies)))

    def ask_helper(self, key: str, prompts: pd.DataFrame) -> pd.DataFrame:
        """Ask a reader or a judge through the store, and note its replies for the archive."""
        from workbench.models.asking import ask, require_complete

        given = ask(prompts, self.params.entry(key).model, replay=self.params.replay)
        require_complete(given)
        name = f"helper_replies/{key}"
        self.save(name, pd.concat([self.table(name), given], ignore_index=True))
        return given

    def publish_all(self, folder: str, tables: Mapping[str, pd.DataFrame]) -> None:
        """Keep each table that has rows, saying who wrote and labelled the cases."""
        self.make_folder(folder)
        provenance = describe_provenance(self.experiment.cases)
        for name, table in tables.items():
            if len(table):
                self.publish(f"{folder}/{name}", table, provenance=provenance)

    def keep_references(self, references: Mapping[str, Any]) -> None:
        """Note the references that the analysis chose, for the second looks."""
        self.save("tables/references", pd.DataFrame({"json": [json.dumps(references)]}))

    def references(self) -> dict[str, Any]:
        """Those that `keep_references` noted."""
        return json.loads(self.load("tables/references")["json"].item())

    def keep_answers(self, answers: pd.DataFrame) -> None:
        """Note the replies behind the contrasts, with what was read from each."""
        from workbench.experiment.contrasts import measures_of

        factors = [factor.name for factor in self.experiment.factors]
        keys = ["question", *factors, "case_id", *answers.filter(["cluster"])]
        keys += ["wording", "order", "repeat", *answers.filter(["choice", "route", "reason"])]
        measured = [
            measure.rows(answers).assign(outcome=measure.name)
            for measure in measures_of(self.experiment, answers)
            if measure.is_primary
        ]
        self.keep_evidence(pd.concat(measured), [*keys, "outcome", "value"])


def open_experiment(name: str, *, built: bool = True) -> tuple[Params, ExperimentFiles, Experiment]:
    """Enter the project, and return its parameters, one study's files and its experiment.

    Args:
        name: An entry of `experiments` in params.yaml.
        built: Whether to take the cases that the build stage saved, or read them afresh.

    Example:
        >>> params, study, experiment = open_experiment("triage", built=False)
        >>> experiment.declared.title
        'Triage'
    """
    params, study = open_study(name)
    if built and name not in params.studies and not study.path("design/cases").is_file():
        raise InputError(
            f'"{name}" is not one of the `studies` in params.yaml. Set the notebook\'s '
            f"`study_name` to one of them: {', '.join(params.studies)}."
        )
    cases = study.load("design/cases") if built else None
    experiment = Experiment.of(params.experiment(name), seed=params.seed, cases=cases)
    return (
        params,
        ExperimentFiles(name, study.root, params=params, experiment=experiment),
        experiment,
    )
