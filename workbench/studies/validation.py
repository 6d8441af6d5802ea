"""What the site and the paper say of the simulation that validates the statistics."""

import pandas as pd

from workbench.experiment.report import Numbers, Report
from workbench.plots.validation import validation_plot
from workbench.stats.validation import compare_methods

__all__ = ["compare_methods", "validation_plot", "validation_report"]


def validation_report(rates: pd.DataFrame, simulations: int, figures: dict[str, str]) -> Report:
    n, findings = Numbers(), []
    for method, method_rows in rates.groupby("method", sort=False):
        percent = 100 * method_rows.set_index("measure")["rate"]
        false = n(f"{method} false positives", percent[["false-positive rate"]].max(), ".1f")
        covered = n(f"{method} coverage", percent[["coverage"]].min(), ".1f")
        findings.append(
            f"{method}: up to {false}% false positives, and coverage down to {covered}%."
        )
    return Report(
        title="Validation of the statistics",
        question="If a label does nothing, how often would we say that it does?",
        provenance="simulated",
        findings=findings,
        figures=figures,
        numbers=n,
        methods=[
            f"The default method and two common alternatives were run on "
            f"{n('simulations', simulations)} simulated audits in each of "
            f"{n('scenarios', rates['scenario'].nunique())} scenarios with a planted truth."
        ],
    )
