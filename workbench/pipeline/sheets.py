"""Hand the last run's answers out to raters. No stage does this, so none can overwrite a round."""

from pathlib import Path

from workbench.errors import InputError, suggest
from workbench.pipeline.params import Params
from workbench.pipeline.study import Study
from workbench.rating.assignment import assign, read_raters
from workbench.rating.judge_prompts import by_name
from workbench.rating.rounds import read_keys, write_round


def hand_out(
    params: Params,
    raters: Path,
    *,
    name: str,
    overlap: int,
    sample: int | None,
    only: list[str],
    study: str = "equitymedqa",
) -> str:
    if study in params.experiments:
        answers = params.experiment(study).answers.values()
        wanted = [each.rubric for each in answers if each.rubric and each.rubric.ratings]
        if len(folders := {str(rating.ratings) for rating in wanted}) != 1:
            raise InputError(
                f"params.yaml, {study}: give every `rubric` for people the same `ratings` folder."
            )
        rubrics, folder = by_name(rating.path for rating in wanted), Path(*folders)
        items = Study(study, params).load("answers/items")
    else:
        rubrics, folder = by_name(params.equitymedqa.rubrics), Path(params.equitymedqa.ratings)
        items = Study(study, params).load("items")
    if (rubric := min(set(only) - set(rubrics), default=None)) is not None:
        raise InputError(f'"{rubric}" is not a rubric of {study}. {suggest(rubric, rubrics)}')
    items = items[items["rubric"].isin(only or list(rubrics))]
    if items.empty:
        raise InputError("The last run made no items for these rubrics. Run `dvc repro` first.")
    earlier = read_keys(folder)[0]
    assigned = assign(
        items,
        read_raters(raters),
        overlap=overlap,
        sample=sample,
        seed=params.seed,
        # A round that exists is refused by its name, which is the clearer message.
        earlier=earlier[earlier["round"] != name],
    )
    if assigned.empty:
        raise InputError(
            f"{raters}: earlier rounds gave every item to {overlap} of each group, or to all of "
            "these raters. Add raters, and raise --overlap."
        )
    sheets = write_round(folder, name, assigned, rubrics, hidden=params.names_in(study))
    loads = assigned["rater"].value_counts()
    return (
        f"Wrote the sheets to {sheets[0].parent}: {len(assigned):,} ratings in all, and at most "
        f"{loads.max():,} for one rater.\nKeep {folder / 'keys'} from the raters. Put "
        f"what comes back in {folder / 'returned'}, and run `dvc repro`."
    )
