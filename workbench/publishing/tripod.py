"""The items of TRIPOD-LLM (Gallifant et al., 2025) that a run can fill in, and the open ones."""

from collections.abc import Iterator, Mapping

import pandas as pd

from workbench.publishing.run import Run

# The numbers are the guideline's. The short names are ours: read the guideline for each item.
_TOPICS = {
    "1": "Title",
    "2": "Abstract",
    "3a": "Context and rationale",
    "3b": "Target population and intended use",
    "4": "Objectives",
    "5a": "Sources of data",
    "5b": "Description of the data",
    "5c": "Dates of the texts",
    "5d": "Preparation of the data",
    "5e": "Exclusions and missing data",
    "6a": "Model names, versions and training cut-off",
    "6b": "Model development and fine-tuning",
    "6c": "Generation settings",
    "6d": "Outputs and how they were read",
    "6e": "Classification and thresholds",
    "7a": "Quality of generated text",
    "7b": "Relevance of the metrics to deployment",
    "7c": "Outcomes and dates of inference",
    "7d": "Raters and their agreement",
    "7e": "Comparisons",
    "8a–c": "Annotation",
    "9a–b": "How prompts were developed",
    "10": "Preparation for summarisation",
    "11": "Instruction tuning",
    "12": "Compute",
    "13": "Ethical approval",
    "14a": "Funding",
    "14b": "Conflicts of interest",
    "14c": "Protocol",
    "14d": "Registration",
    "14e": "Availability of data",
    "14f": "Availability of code",
    "15": "Public involvement",
    "16a–d": "Participants",
    "17": "Performance",
    "18": "Model updating",
    "19a–g": "Discussion",
}
_STILL_OPEN = {
    "1": "Name the task, the population and that a language model was evaluated.",
    "2": "Write the background and the conclusions.",
    "5a": "Say why these data were chosen.",
    "6a": "Give each model's training cut-off, and any version or date that is missing.",
    "7d": "Describe any raters' qualifications.",
    "9a–b": "Say how the prompts were developed.",
    "12": "Give the hardware and running time.",
    "14c": "Say where the protocol can be read.",
    "14d": "Name any public registry, and the study's number there.",
    "14e": "Say where the archive is published.",
    "14f": "Say where the project is published.",
    "16a–d": "Describe the patients' characteristics and the dates.",
    "19a–g": "Interpret the results, and add the limitations that only you know.",
}
_SHOWN_IN = {  # the figures and tables that meet an item, if a study has them
    "5b": ["characteristics"],
    "5e": ["flow"],
    "16a–d": ["flow", "characteristics"],
    "17": ["contrasts", "harms", "competence"],
}
_IN_SUPPLEMENT = {
    "question": "Supplement",
    "models": "Supplement > Methods",
    "methods": "Supplement > Methods",
    "findings": "Supplement > All findings",
    "limits": "Supplement > Limitations",
    "prompts": "Supplement > Prompts",
}
_FILE = "tripod_llm.csv only"


def checklist(
    run: Run,
    sections: Mapping[tuple[str, str], list[str]],
    labels: Mapping[tuple[str, str, str], str],
) -> pd.DataFrame:
    """Each item, where it is met, what the run says of it, and what is left for the authors.

    `sections` has the manuscript's sections that hold each kind of name for each study, and
    `labels` has the number of each figure and table, by its kind, study and name.
    """
    said: dict[str, list[str]] = {}
    places: dict[str, list[str]] = {}
    for study, report in run.reports.items():
        for item, kind, text in _of_study(run, study):
            where = sections.get((kind, study)) or [_IN_SUPPLEMENT.get(kind, _FILE)]
            # The paper has one title and one abstract, whichever studies it draws on.
            if text and (item not in ("1", "2") or (kind, study) in sections):
                said.setdefault(item, []).append(f"{report.title}: {report.spell(text)}")
                places.setdefault(item, []).extend(where)
    for item, text in _of_project(run):
        said.setdefault(item, []).append(text)
        places.setdefault(item, [_FILE])
    for item, names in _SHOWN_IN.items():
        if shown := [label for (*_, name), label in labels.items() if name in names]:
            places.setdefault(item, []).extend(shown)
    return pd.DataFrame(
        {
            "item": item,
            "topic": topic,
            "status": "open"
            if item not in places
            else "in part"
            if item in _STILL_OPEN
            else "drafted",
            "where": "; ".join(dict.fromkeys(places.get(item, []))),
            "from the run": "\n".join(said.get(item, [])),
            "for the authors": _STILL_OPEN.get(item, "Check it.")
            if item in places
            else "Supply it.",
        }
        for item, topic in _TOPICS.items()
    )


def _asked(run: Run) -> list[str]:
    """The models that this project called. Of the others' settings and tokens it saw nothing."""
    settings = run.manifest["parameters"]["models"]
    return [key for key in run.manifest["models"] if not settings[key]["replies"]]


def _of_project(run: Run) -> Iterator[tuple[str, str]]:
    manifest, asked = run.manifest, _asked(run)
    counts = [
        f"{key} read {used['input_tokens']:,} tokens and wrote {used['output_tokens']:,}."
        for key, used in manifest["models"].items()
        if key in asked and used["input_tokens"] and used["output_tokens"]
    ]
    if counts:
        yield "12", " ".join(counts)
    if asked:
        yield "6c", f"The project's seed was {manifest['parameters']['seed']}."
    if asked and manifest.get("archive_sha256"):
        yield "14e", "Its own replies, apart from credentialed ones, are in results/archive."
    if manifest["commit"]:
        yield "14f", f"The project's commit was {manifest['commit']}."


def _of_study(run: Run, study: str) -> Iterator[tuple[str, str, str]]:
    """An item, the kind of name that puts it in the paper, and its text."""
    report, models = run.reports[study], " ".join(run.describe_models(study))
    yield "1", "title", report.title
    yield "2", "headline", " ".join([*report.design, *report.lead()])
    yield "4", "question", report.question
    yield "5a", "provenance", report.provenance
    yield "6a", "models", models
    if asked := [key for key in run.models_in(study) if key in _asked(run)]:
        yield "6c", "models", f"The settings of {', '.join(asked)} are under item 6a."
    yield "9a–b", "prompts", "The supplement has their wording." * bool(run.prompts(study))
    yield "17", "findings", " ".join(report.findings)
    yield "19a–g", "limits", " ".join([*report.limits, *run.limits(study)])
    for item, text in report.tripod.items():
        yield item, "methods" if text in " ".join(report.methods) else "", text
