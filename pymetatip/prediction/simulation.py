"""BoS of simulated reviews that have a given design, and what more data would add to them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..data.outcome_pairs import pair_effects
from ..data.outcomes import correlation_matrices, covariances
from ..models.multivariate.batch import common_effect_bos
from .model import PROBABILITIES

_SPREAD_OF_SPREADS = 0.5
"""Reviews differ in how much their studies vary: the SD of the log of each SD."""
_HIGHEST_SHARE = 0.995
"""Rates pooled over different studies can contradict the relation, and are pulled back to this."""


class RiskSpread(NamedTuple):
    """Typical between-study SDs, on the logit scale."""

    first: float
    """Of the first outcome's risk."""
    second: float
    """Of the second's, among the patients who could have it."""


@dataclass(frozen=True, eq=False)
class Simulated:
    """Draws of every study's variances and correlation, whether it reports the outcomes or not."""

    variance: np.ndarray
    correlation: np.ndarray

    def bos(self, reported: np.ndarray) -> np.ndarray:
        """Draws by outcomes, if the studies report what `reported` says."""
        used = reported.any(axis=1)
        variance = np.where(reported, self.variance, np.nan)[:, used]
        matrices = correlation_matrices(self.correlation[:, used], 2)
        return common_effect_bos(covariances(variance, matrices))

    def precision(self, reported: np.ndarray) -> np.ndarray:
        """Of each multivariate estimate: the direct precision, and what BoS adds to it."""
        return (reported / self.variance).sum(axis=1) / (1 - self.bos(reported) / 100)


def simulate(
    sizes: np.ndarray,
    reported: np.ndarray,
    rates: np.ndarray,
    variation: RiskSpread,
    draws: int,
    rng: np.random.Generator,
    relation: str = "subset",
    measure: str = "OR",
) -> Simulated:
    """Counts for studies of these arm `sizes`. Under "subset", the second outcome is the subset.

    In every draw the risks, pooled over the studies that report an outcome, equal its rate. So a
    large study stays near the rate, as it must have done in the real review.
    """
    spread = np.exp(_SPREAD_OF_SPREADS * rng.normal(size=(2, draws, 1)))
    logits = np.array(variation)[:, None, None] * spread * rng.normal(size=(2, draws, len(sizes)))
    patients = sizes.sum(axis=1) * reported.T
    patients = patients / patients.sum(axis=1, keepdims=True)
    first = _pooling_to(rates[0], logits[0], patients[0])
    eligible = patients[1] * (first if relation == "subset" else 1 - first)
    pool = eligible.sum(axis=1, keepdims=True)
    second = _pooling_to(rates[1] / pool, logits[1], eligible / pool)
    n = sizes.astype(int)
    a = rng.binomial(n, first[..., None])
    b = rng.binomial(a if relation == "subset" else n - a, second[..., None])
    effects = pair_effects(np.stack([a, b], axis=2), n[:, None, :], relation, measure)
    return Simulated(effects.variance, effects.correlation)


def _pooling_to(rate: float | np.ndarray, logits: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Risks from `logits`, each draw's shifted until their weighted mean is `rate`."""
    target = np.clip(rate, 1e-7, _HIGHEST_SHARE)
    logits = logits + np.log(target / (1 - target))
    for _ in range(12):
        risk = 1 / (1 + np.exp(-logits.clip(-30, 30)))
        gap = target - (weights * risk).sum(axis=1, keepdims=True)
        logits += (gap / (weights * risk * (1 - risk)).sum(axis=1, keepdims=True)).clip(-2, 2)
    return risk


@dataclass(frozen=True)
class Calibration:
    """Corrects simulated BoS by how it compared with the real one in a corpus."""

    slope: float
    ranks: list[float]
    """The quantiles of where the real BoS fell among the simulated ones."""

    @classmethod
    def learnt(cls, draws: np.ndarray, observed: np.ndarray) -> Calibration:
        """From draws by cases. The line runs through zero: no overlap means no borrowing."""
        mean = draws.mean(axis=0)
        ranks = ((draws < observed).mean(axis=0) + (draws <= observed).mean(axis=0)) / 2
        quantiles = np.quantile(ranks, PROBABILITIES, method="weibull")
        return cls(float(mean @ observed / (mean @ mean)), quantiles.tolist())

    def predict(self, draws: np.ndarray) -> np.ndarray:
        return (self.slope * draws.mean(axis=0)).clip(0, 100)

    def quantiles(self, draws: np.ndarray, probabilities: np.ndarray | list[float]) -> np.ndarray:
        """The predictive distribution: a row for each case."""
        return np.quantile(draws, np.interp(probabilities, PROBABILITIES, self.ranks), axis=0).T
