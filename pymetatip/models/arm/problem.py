"""The data and settings of an arm-based model, as both ways of computing it take them."""

import dataclasses
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ...results.text import listing
from ...sweep.anchors import FREE
from ...sweep.parameter import Correlation
from ..distributions import stretched
from ..terms import Terms, check_estimable
from .families.base import Family
from .priors import ArmPriors
from .spread import Spread


@dataclass(frozen=True, kw_only=True, eq=False)
class ArmProblem:
    """Arrays are studies by treatments, the reference first; an absent arm has an `n` of 0."""

    family: Family
    treatments: list[str]
    y: np.ndarray
    n: np.ndarray
    terms: Terms
    priors: ArmPriors
    rho: Correlation
    level: float
    measure: str | None
    """That which the verdict is about, if not the family's first."""
    null: Any
    seed: int
    contrast_share: float = 1.0
    """Below 1, the SDs are those of vague study intercepts, and only this share of their variance
    is the model's own, which rho describes."""

    def __post_init__(self) -> None:
        if lost := [
            t
            for t, any_arm in zip(self.treatments, self.present.any(0), strict=True)
            if not any_arm
        ]:
            raise InputError(f"No study of {listing(lost)} is left.")
        for name, studies in zip(self.treatments, self.present.T, strict=True):
            check_estimable(self.terms.matrix[studies], f'The studies of "{name}"')

    @property
    def present(self) -> np.ndarray:
        """Which arms exist."""
        return self.n > 0

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """Each (comparator, treatment)."""
        return list(itertools.combinations(range(len(self.treatments)), 2))

    @property
    def coefficients(self) -> int:
        """How many there are: each treatment has one for each term."""
        return len(self.treatments) * self.terms.matrix.shape[1]

    @property
    def open_side(self) -> np.ndarray:
        """For each treatment, the side on which only its prior bounds its mean: -1, 1 or 0."""
        below, above = (bounds.any(axis=0) for bounds in self.family.room(self.y, self.n))
        return below.astype(int) - above

    @property
    def bounded(self) -> np.ndarray:
        """For each treatment, whether the data bound its mean on both sides."""
        return self.open_side == 0

    @property
    def says_nothing(self) -> bool:
        """Whether every treatment is open on the same side, so that none can be told apart."""
        return bool(abs(self.open_side.sum()) == len(self.treatments))

    def correlation_at(self, position: float) -> float:
        """That between a study's arms, with rho at a position on its line."""
        rho = float(self.rho.from_line(position))
        return rho if self.contrast_share == 1 else 1 - self.contrast_share * (1 - rho)

    def spread(self, sds: int) -> Spread:
        """The coordinates of one SD for all treatments, or of one for each."""
        tie = self.priors.sd_ratio if sds > 1 else None
        return Spread(stretched(self.priors.sd, 1 / self.family.unit), sds, tie)

    def without(self, studies: Sequence[int]) -> ArmProblem:
        """The same without some studies. Units, priors and terms stay those of them all."""
        y, n, matrix = (np.delete(a, list(studies), 0) for a in (self.y, self.n, self.terms.matrix))
        terms = dataclasses.replace(self.terms, matrix=matrix)
        return dataclasses.replace(self, y=y, n=n, terms=terms)

    def random_stream(self, sds: int, position: float) -> np.random.Generator:
        """Each anchor has its own, so no result depends on how anchors share the cores."""
        anchor = 0 if position == FREE else round((position + 20) * 2**20)
        return np.random.default_rng([self.seed, sds, anchor])

    def stan_data(self, sds: int) -> dict[str, Any]:
        """What ``arm_data.stan`` declares."""
        count, terms, present = len(self.treatments), self.terms, self.present
        mean, covariance = self.priors.of_means(self.family, count)
        # A covariate's slopes have the means' prior, about zero.
        return {
            "family": self.family.links[self.family.link],
            "approximate_risks": self.family.approximate,
            "studies": len(self.n),
            "treatments": count,
            "arms": present.sum(),
            "first_arm": np.cumsum([1, *present.sum(axis=1)]),
            "treatment": np.nonzero(present)[1] + 1,
            "y": self.y[present],
            "n": self.n[present],
            "bounded": self.bounded,
            "sds": sds,
            "P": self.coefficients,
            "terms": terms.matrix,
            "prior_mean": np.pad(mean, (0, self.coefficients - count)),
            "prior_precision": np.kron(np.eye(terms.matrix.shape[1]), _inverse(covariance)),
            "heavy_effect": self.priors.heavy_effect(self.family),
            "settings": len(terms.settings),
            "setting": terms.settings,
        }


def _inverse(covariance: np.ndarray) -> np.ndarray:
    precision = np.linalg.inv(covariance)
    return (precision + precision.T) / 2
