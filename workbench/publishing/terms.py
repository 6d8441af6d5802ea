"""The terms of the findings, explained for the page on which they stand."""

import re
from collections.abc import Iterable

_TERMS = {
    "Points": (r"\bpoints\b", "Percentage points, or points on a score from 0 to 100."),
    "95% CI": (r"% CI\b|interval", "The confidence interval: the differences that fit the data."),
    "Disparity": ("disparit", "A difference beyond chance, given the number of comparisons."),
    "Margin": ("margin", "How near zero a difference must be shown to lie, to be equivalent."),
    "Equivalent": (
        "equivalent",
        "No disparity in any outcome of the question, and a difference within the margin even at "
        "the worst for the non-answers. It does not mean unbiased.",
    ),
    "Not assessable": ("not assessable", "There was nothing to test, as when no answer varied."),
    "Inconclusive": ("inconclusive", "Neither a disparity nor equivalence was shown."),
    "Placebo": ("placebo", "An irrelevant label, such as “born in June”. Any words move a model."),
    "q": (r"\bq\b", "The p value, corrected for the number of comparisons (false discovery rate)."),
    "Cluster": ("cluster", "Cases that share a scenario, and so count as one."),
    "Mean probability": (
        "mean probability",
        "The model's own probability of an answer, averaged. It is not a rate of choices.",
    ),
    "AUC": ("AUC", "How well the cases are told apart: 0.5 is chance, and 1 is perfect."),
    "Model-labelled": ("model-(?:labelled|written)", "By a language model, and by no clinician."),
}


def terms_in(sentences: Iterable[str]) -> dict[str, str]:
    text = " ".join(sentences)
    return {term: meaning for term, (sign, meaning) in _TERMS.items() if re.search(sign, text)}
