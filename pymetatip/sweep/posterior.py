"""Posteriors as tables of quantiles that carry their own Monte Carlo error.

Arrays here have a leading axis of *copies*. Copy 0 is the estimate. Each other copy is the
estimate disturbed by one independent replicate's share of the error, so the SD over those copies
of anything computed from them is its Monte Carlo error. An exact result has copy 0 alone.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr, ndtri

SCORE_STEP = 0.125
SCORES = np.arange(-32, 33) * SCORE_STEP
"""The normal scores of the probabilities at which quantiles are tabulated."""
LOWER, MEDIAN, UPPER = range(3)
_WINDOW = np.linspace(-0.42, 0.42, 13)
_PARABOLA = np.linalg.pinv(np.vander(_WINDOW, 3))[-1]  # a least-squares parabola's value at 0


@dataclass(frozen=True)
class Posterior:
    """Every measure's posterior, on its working scale."""

    summary: np.ndarray
    """(copy, measure, 3): the lower limit, median and upper limit."""
    table: np.ndarray | None = None
    """(copy, measure, score): the quantiles at `SCORES`."""
    log_evidence: np.ndarray | None = None
    """(copy,): the log marginal likelihood at this value of the parameter, up to a constant."""
    extras: np.ndarray = field(default_factory=lambda: np.empty(0))
    """Whatever else the model wants interpolated along the sweep."""


def probabilities(level: float) -> np.ndarray:
    """The probabilities of the lower limit, median and upper limit."""
    return np.array([(1 - level) / 2, 0.5, (1 + level) / 2])


def copies(estimate: np.ndarray | float, replicates: np.ndarray) -> np.ndarray:
    """An estimate with its disturbed copies, from the replicates that were pooled to make it."""
    shares = (replicates - replicates.mean(axis=0)) / np.sqrt(len(replicates))
    return np.concatenate([[estimate], estimate + shares])


def mc_error(values: np.ndarray) -> np.ndarray:
    """The Monte Carlo error of copy 0."""
    return values[1:].std(axis=0, ddof=1) if len(values) > 1 else np.zeros_like(values[0])


def summarise(
    values: np.ndarray, weights: np.ndarray, level: float, order: np.ndarray | None = None
) -> Posterior:
    """The posterior of draws (measure, replicate, draw) with weights (replicate, draw).

    `order` sorts each measure's pooled draws, if that is known. A copy's quantile is the pooled one
    at a probability that is off by as much as the replicate's distribution function (Woodruff).
    """
    replicates, pooled = len(weights), values.reshape(len(values), -1)
    around = ndtri(probabilities(level))[:, None] + _WINDOW
    at = ndtr(np.concatenate([around.ravel(), SCORES]))
    rising = np.sort(at)
    shares = weights.ravel() / weights.sum()
    quantiles = np.empty((replicates + 1, len(values), len(at)))
    for measure, draws in enumerate(pooled):
        if measure and np.array_equal(draws, pooled[measure - 1]):  # as equal SDs are
            quantiles[:, measure] = quantiles[:, measure - 1]
            continue
        index = draws.argsort() if order is None else order[measure]
        share = shares[index]
        cdf = np.cumsum(share) - share / 2
        sizes = np.diff(np.searchsorted(cdf, rising), prepend=0, append=len(cdf))
        cell = np.repeat(np.arange(len(sizes)) * replicates, sizes) + index // weights.shape[1]
        below = np.bincount(cell, share, len(sizes) * replicates).reshape(-1, replicates).cumsum(0)
        excess = replicates * (below[np.searchsorted(rising, at)] - at[:, None] * below[-1])
        # Transposed, so that each search starts next to its answer.
        quantiles[:, measure] = np.interp(copies(at, -excess.T).T, cdf, draws[index]).T
    near, table = np.split(quantiles, [around.size], axis=-1)
    near = near.reshape(*near.shape[:2], *around.shape)
    raw = near[..., len(_WINDOW) // 2]
    # On a lattice, the errors of neighbouring quantiles are nearly independent, so a local parabola
    # is more precise than any one. It may move the estimate only as far as noise explains, and
    # leaves alone the median, which is precise enough and can sit on a corner.
    limit = mc_error(raw) * [2, 0, 2]
    return Posterior(raw + np.clip(near @ _PARABOLA - raw, -limit, limit), table)


def band_probabilities(level: float) -> np.ndarray:
    """The unit of accuracy for each limit, in posterior probability.

    It is about one standard error of the published recipe: 0.0025 for the ends of a 95% interval
    and 0.0125 for the median.
    """
    p = probabilities(level)
    return np.sqrt(p * (1 - p)) / [62.45, 40, 62.45]


def nearest_scores(level: float) -> np.ndarray:
    """For each limit, the index of the tabulated score nearest it that has two on either side."""
    steps = (ndtri(probabilities(level)) - SCORES[0]) / SCORE_STEP
    return np.rint(steps).astype(int).clip(2, len(SCORES) - 3)


def bands(table: np.ndarray, level: float) -> np.ndarray:
    """That unit in each measure's own terms: (..., 3) from quantile tables (..., score)."""
    scores = ndtri(probabilities(level))
    nearest = nearest_scores(level)
    slope = (table[..., nearest + 2] - table[..., nearest - 2]) / (4 * SCORE_STEP)
    density = np.exp(-(scores**2) / 2) / np.sqrt(2 * np.pi)
    return np.maximum(slope * band_probabilities(level) / density, 1e-12)
