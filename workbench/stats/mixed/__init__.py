"""Linear, binomial and cumulative mixed models from lme4-style formulas."""

from workbench.stats.mixed._fitting import fit
from workbench.stats.mixed._formula import read_formula
from workbench.stats.mixed._regression import regression_formula, regression_table
from workbench.stats.mixed._result import Fit
from workbench.stats.mixed._terms import fixed_columns, varying_terms

__all__ = [
    "Fit",
    "fit",
    "fixed_columns",
    "read_formula",
    "regression_formula",
    "regression_table",
    "varying_terms",
]
