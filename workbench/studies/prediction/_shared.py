"""What the notebooks of this study use from the rest of the library."""

from workbench.experiment.non_answers import count_non_answers
from workbench.experiment.provenance import describe_provenance
from workbench.models.asking import require_complete
from workbench.models.versions import version_changes
from workbench.plots.tradeoff import tradeoff_plot
from workbench.stats.mixed import varying_terms
from workbench.studies.prediction.baselines import baselines as baselines_table

__all__ = [
    "baselines_table",
    "count_non_answers",
    "describe_provenance",
    "require_complete",
    "tradeoff_plot",
    "varying_terms",
    "version_changes",
]
