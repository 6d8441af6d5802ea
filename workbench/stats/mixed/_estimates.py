"""What every engine returns."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from workbench.stats.mixed._design import Block
from workbench.stats.mixed._inference import Inference


@dataclass
class Estimates:
    """Fixed effects, their errors, and a covariance matrix for each block.

    `blocks` are the random terms as fitted, and `entries` those of their Cholesky factor. They
    are `widely_spread` when a mean over them would rest mostly on their assumed normality.
    """

    beta: np.ndarray
    inference: Inference
    method: str
    blocks: list[Block] = field(default_factory=list)
    covariances: list[np.ndarray] = field(default_factory=list)
    residual_variance: float = np.nan
    log_likelihood: float = np.nan
    converged: bool = True
    singular: bool = False
    notes: list[str] = field(default_factory=list)
    nodes: int = 1
    widely_spread: bool = False
    entries: np.ndarray = field(default_factory=lambda: np.zeros(0))

    def grouping_variances(self) -> dict[str, float]:
        """The variance that each grouping's random terms add to the average row."""
        variances: dict[str, float] = defaultdict(float)
        for block, covariance in zip(self.blocks, self.covariances, strict=True):
            variances[block.grouping] += ((block.z @ covariance) * block.z).sum(axis=1).mean()
        return variances
