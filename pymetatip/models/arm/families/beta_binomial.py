"""Events among people, with risks that vary between studies as a beta."""

from typing import ClassVar

import numpy as np

from ....sweep.measures import Measure
from .binomial import Binomial


class BetaBinomial(Binomial):
    """A Gaussian copula joins the arms. A mean is the log odds of the beta's own mean."""

    name = "beta-binomial"
    links: ClassVar = {"logit": 1}
    beta_margins = True
    model_words = (
        "beta-binomial model, whose beta margins were joined by a Gaussian copula, keeping "
        "single-arm and double-zero studies and using no continuity correction"
    )

    def comparisons(self) -> list[Measure]:
        return [m for m in super().comparisons() if m.name != "conditional_OR"]

    def compare(
        self, control: np.ndarray, treated: np.ndarray, contrast: np.ndarray, new_study: np.ndarray
    ) -> list[np.ndarray]:
        *marginal, _, new = super().compare(control, treated, contrast, new_study)
        return [*marginal, new]
