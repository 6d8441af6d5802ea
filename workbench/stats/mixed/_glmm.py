"""The only module that knows the glmm library. It sees numbers and codes, never users' names."""

import warnings
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pandas as pd

from workbench.errors import InputError
from workbench.stats.mixed._coding import INTERCEPT
from workbench.stats.mixed._design import MOST_CORRELATED, Block, Design
from workbench.stats.mixed._estimates import Estimates
from workbench.stats.mixed._inference import Inference

# The library's other warnings are about its search, or repeat a check that is made before the fit.
_NOTES = {
    "ill_conditioned": "Some terms are nearly collinear, so their errors are large.",
    "hessian_se_fallback": "The errors treat the variances as known, and may be too small.",
    "satterthwaite_curvature": "The degrees of freedom are approximate.",
}


def installed() -> bool:
    return find_spec("glmm") is not None


def takes(design: Design) -> bool:
    """glmm needs one block for each grouping, with an intercept and slopes that are also fixed."""
    return len({block.grouping for block in design.blocks}) == len(design.blocks) and all(
        block.names[0] == INTERCEPT and set(block.names[1:]) <= set(design.names)
        for block in design.blocks
    )


def widened(design: Design) -> Design:
    """The smallest model that glmm takes and that contains this one."""
    blocks = []
    for grouping, codes in {block.grouping: block.codes for block in design.blocks}.items():
        grouping_blocks = [block for block in design.blocks if block.grouping == grouping]
        slopes = [name for block in grouping_blocks for name in block.names if name != INTERCEPT]
        if absent := [name for name in slopes if name not in design.names]:
            raise InputError(
                f'A binomial or ordinal model needs the random slope "{absent[0]}" among its '
                f"fixed terms too. Add it there, and write the random term as (x | {grouping})."
            )
        if len(slopes) >= MOST_CORRELATED:
            raise InputError(
                f'A binomial model cannot take {len(slopes)} random slopes for "{grouping}". '
                f"For a factor such as group, write (1 | {grouping}/group)."
            )
        z = design.x[:, [design.names.index(name) for name in slopes]]
        blocks.append(Block(grouping, codes, [INTERCEPT, *slopes], np.c_[np.ones(len(z)), z]))
    return replace(design, blocks=blocks)


def fit_glmm(design: Design, y: np.ndarray, *, reml: bool = True, nodes: int = 1) -> Estimates:
    """A linear model of `y`, or a binomial one when `y` has columns of successes and failures."""
    import glmm

    binomial = y.ndim == 2
    data = {f"x{i}": column for i, column in enumerate(design.x.T)}
    terms = ["0", *data]
    for i, block in enumerate(design.blocks):
        data[f"g{i}"] = pd.Categorical.from_codes(block.codes, range(block.n_levels))
        slopes = "".join(f" + x{design.names.index(name)}" for name in block.names[1:])
        terms.append(f"(1{slopes} | g{i})")
    # The search fails when the outcome's spread is tiny beside its mean, as near-certain
    # probabilities' is. Fitting what least squares leaves gives the same model.
    ordinary = np.zeros(len(design.names)) if binomial else np.linalg.lstsq(design.x, y)[0]
    data |= {"y": y[:, 0], "n": y[:, 1]} if binomial else {"y": y - design.x @ ordinary}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", glmm.DiagnosticWarning)
        model = glmm.fit(
            data,
            f"{'cbind(y, n)' if binomial else 'y'} ~ {' + '.join(terms)}",
            "binomial" if binomial else "gaussian",
            reml=None if binomial else reml,
            nagq=nodes,
        )
    # A fit that failed has no covariances.
    triangles = dict(zip([name for name, _ in model.re_groups], model.varcorr, strict=False))
    blocks, covariances = design.blocks if triangles else [], []
    for i, block in enumerate(blocks):
        upper = np.zeros((len(block.names),) * 2)
        upper[np.triu_indices(len(upper))] = triangles[f"g{i}"]
        covariances.append(upper + np.triu(upper, 1).T)
    df = np.full(len(model.beta), np.inf) if binomial else np.asarray(model.coef_df)
    if binomial:
        how = f"quadrature with {model.nagq} nodes" if model.nagq > 1 else "Laplace approximation"
        method = f"binomial mixed model, {how}, Wald z tests"
    else:
        method = f"linear mixed model, {'REML' if reml else 'ML'}, Satterthwaite t tests"
    return Estimates(
        beta=ordinary + model.beta,
        inference=Inference(model.vcov, df),
        method=method,
        blocks=blocks,
        covariances=covariances,
        residual_variance=np.nan if binomial else model.dispersion,
        log_likelihood=model.loglik,
        converged=bool(
            model.converged
            and model.diagnostics["boundary"] in ("interior", "at_boundary")
            and np.isfinite(model.se).all()
            and (df > 0).all()
        ),
        singular=bool(model.singular),
        nodes=model.nagq,
        notes=[_NOTES[w["kind"]] for w in model.warnings if w["kind"] in _NOTES],
    )
