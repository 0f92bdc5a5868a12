"""A model's variance components, laid out for the search in ``variance_search.stan``."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...data.blocks import Cells
from ...data.linear_model import LinearModel
from ...data.random_terms import CovariancePattern, RandomTerm

_IDENTITY, _SQUARE, _SINE = 1, 2, 3
_USUAL_START = 0.7


class TermEstimate(NamedTuple):
    """What was found of one random term."""

    covariance: np.ndarray
    """Of its levels."""
    correlation: float = np.nan
    """The one correlation of a pattern, if that was estimated."""


@dataclass(frozen=True, eq=False)
class TermSearch:
    """The arrays that Stan's functions describe, counting from 0."""

    maps: np.ndarray
    recipe: np.ndarray
    known: np.ndarray
    cells: Cells
    """With `entry`: what each entry adds to the covariance of two estimates."""
    entry: np.ndarray


def searches(model: LinearModel) -> list[TermSearch]:
    """One for each random term."""
    residual = model.y - model.x @ np.linalg.lstsq(model.x, model.y)[0]
    return [
        _patterned(model, term, term.pattern, residual)
        if term.pattern
        else _unstructured(model, term, residual)
        for term in model.terms
    ]


def estimates(model: LinearModel, found: np.ndarray) -> list[TermEstimate]:
    """Each term's covariance, from the components that the search `found`."""
    terms = []
    for term in model.terms:
        count, pattern = len(term.levels), term.pattern
        own, found = np.split(found, [len(pattern.fixed_sd) + 1 if pattern else count**2])
        if pattern is None:
            root = own.reshape(count, count)
            terms.append(TermEstimate(root.T @ root))
            continue
        sd, levels = np.broadcast_to(abs(own[:-1]), count), np.arange(count)
        covariance = np.outer(sd, sd) * own[-1] ** _lags(pattern, levels[:, None], levels)
        known = 1 if pattern.known is None else pattern.known
        estimated = pattern.correlation[0] < pattern.correlation[1]
        terms.append(TermEstimate(covariance * known, own[-1] if estimated else np.nan))
    return terms


def unidentified(model: LinearModel, term: RandomTerm) -> np.ndarray:
    """For each of the term's SDs, whether too few groups have it to tell it from the mean."""
    shared = term.pattern is not None and len(term.pattern.fixed_sd) == 1
    if term.pattern is not None and term.pattern.known is not None:
        return np.zeros(len(term.pattern.fixed_sd), bool)
    sets = np.ones((1, len(term.levels)), bool) if shared else np.eye(len(term.levels), dtype=bool)
    return np.array([term.is_absorbed(model.x, levels) for levels in sets])


def spread(y: np.ndarray, variance: np.ndarray) -> float:
    """A rough scale: how far the estimates scatter, and at least a typical standard error."""
    typical = np.sort(variance)[(len(y) - 1) // 2]
    weight = 1 / (variance + typical)
    weight /= weight.sum()
    return np.sqrt(typical + weight @ (y - weight @ y) ** 2)


def _scales(model: LinearModel, term: RandomTerm, residual: np.ndarray) -> np.ndarray:
    """The rough size of each SD; 0 for one that cannot be estimated, which then stays 0."""
    lost = unidentified(model, term)
    scales = np.zeros(len(lost))
    for r in np.flatnonzero(~lost):
        row, slot = np.nonzero((term.loading != 0) & ((term.level == r) | (len(lost) == 1)))
        size = np.mean(term.loading[row, slot] ** 2)
        if term.pattern is not None and term.pattern.known is not None:
            size *= np.diag(term.pattern.known).mean() or 1
        scales[r] = spread(residual[row], model.variance[row]) / np.sqrt(size)
    return scales


def _unstructured(model: LinearModel, term: RandomTerm, residual: np.ndarray) -> TermSearch:
    count = len(term.levels)
    column, row = np.divmod(np.arange(count**2), count)
    scale = _scales(model, term, residual)[row]
    maps = [0 * row + _IDENTITY, 0 * row, scale, _USUAL_START * (row == column), column + 1]
    cells, r, s = term.reach()
    recipe = np.array([row, column, 0 * row + count, 0 * row])
    return TermSearch(np.array(maps), recipe, np.zeros((3, count**2)), cells, r + s * count)


def _patterned(
    model: LinearModel, term: RandomTerm, pattern: CovariancePattern, residual: np.ndarray
) -> TermSearch:
    count, free = len(pattern.fixed_sd), np.isnan(pattern.fixed_sd)
    least, most = pattern.correlation
    # Two SDs' product must not change sign, lest it undo the bounds on their correlation.
    shape = _SQUARE if count > 1 and not pattern.overall else _IDENTITY
    maps = np.array(
        [
            [shape] * count + [_SINE],
            [*np.nan_to_num(pattern.fixed_sd), (least + most) / 2],
            [*_scales(model, term, residual) * free, (most - least) / 2],
            [_USUAL_START] * count + [0],
            [1] * (count + 1),
        ]
    )
    cells, r, s = term.reach()
    lag = _lags(pattern, r, s)
    if pattern.known is not None:
        cells = cells._replace(value=cells.value * pattern.known[r, s])
    if pattern.overall:
        # Each cell is an entry. Off the diagonal, the sampling errors are correlated too.
        entry = kept = np.arange(len(r))
        errors = np.sqrt(model.variance[[cells.first, cells.second]]) * (lag > 0)
    else:
        r, s = np.minimum(r, count - 1), np.minimum(s, count - 1)
        kind = (np.unique(lag, return_inverse=True)[1] * count + r) * count + s
        _, kept, entry = np.unique(kind, return_index=True, return_inverse=True)
        errors = np.zeros((2, len(kept)))
    recipe = np.array([r[kept], s[kept], 0 * kept, 0 * kept + count])
    return TermSearch(maps, recipe, np.vstack([lag[kept], errors]), cells, entry)


def _lags(pattern: CovariancePattern, r: np.ndarray, s: np.ndarray) -> np.ndarray:
    return (r != s).astype(float) if pattern.lag is None else pattern.lag[r, s]
