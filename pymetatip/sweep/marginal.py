"""The swept parameter's own posterior, and the result with that parameter left free."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from . import curves
from .parameter import Parameter
from .posterior import SCORE_STEP, SCORES, Posterior, probabilities

_TAIL_STEP = 0.8
"""The spacing of the anchors beyond the search."""
_FEWEST_ANCHORS = 6  # for a quintic to check the cubic
_CELLS = 600
_MIXTURE_NODES = 48


@dataclass(frozen=True)
class ParameterPosterior:
    """A distribution function along the parameter's line."""

    edges: np.ndarray
    cdf: np.ndarray
    """(copy, edge)."""

    @classmethod
    def from_evidence(
        cls, parameter: Parameter, anchors: Sequence[float], log_evidence: np.ndarray
    ) -> ParameterPosterior:
        """The prior times the anchors' marginal likelihoods, (anchor, copy)."""

        def on(edges: np.ndarray) -> ParameterPosterior:
            log_likelihood = curves.interpolate(anchors, log_evidence, (edges[1:] + edges[:-1]) / 2)
            prior = np.maximum(parameter.prior_masses(edges), 1e-300)
            log_mass = log_likelihood.T + np.log(prior)
            mass = np.exp(log_mass - log_mass.max(axis=1, keepdims=True))
            cdf = np.pad(mass.cumsum(axis=1), [(0, 0), (1, 0)])
            return cls(edges, cdf / cdf[:, -1:])

        coarse = on(np.linspace(*parameter.prior_limits(), _CELLS + 1))
        # With many studies the posterior fills only a few cells, so those are cut up again.
        first, last = np.searchsorted(coarse.cdf[0], [1e-6, 1 - 1e-6]) + [-1, 0]
        fine = np.linspace(coarse.edges[first], coarse.edges[last], _CELLS + 1)
        return on(np.concatenate([coarse.edges[:first], fine, coarse.edges[last + 1 :]]))

    def below(self, position: np.ndarray) -> np.ndarray:
        """The probability below each position, (copy, position)."""
        return np.array([np.interp(position, self.edges, cdf) for cdf in self.cdf])

    def quantiles(self, at: np.ndarray) -> np.ndarray:
        """Positions on the line, (copy, probability)."""
        return np.array([np.interp(at, cdf, self.edges) for cdf in self.cdf])

    def nodes(self) -> tuple[np.ndarray, np.ndarray]:
        """Positions, and their weights (copy, node), that integrate a smooth function."""
        inner = self.quantiles(ndtr(np.linspace(-4, 4, _MIXTURE_NODES - 1)))[0]
        cuts = np.searchsorted(self.edges, inner)
        starts = np.unique([0, *cuts[cuts < len(self.edges) - 1]])
        mass = np.diff(self.cdf, axis=1)
        weights = np.add.reduceat(mass, starts, axis=1)
        moment = np.add.reduceat(mass[0] * (self.edges[1:] + self.edges[:-1]) / 2, starts)
        return moment / np.maximum(weights[0], 1e-300), weights

    def anchor_weights(self, anchors: Sequence[float]) -> np.ndarray:
        """(copy, anchor): what each anchor adds to the posterior mean of an interpolated curve."""
        positions, weights = self.nodes()
        return weights @ curves.interpolate(anchors, np.eye(len(anchors)), positions)


def needed_anchors(
    parameter: Parameter, anchors: Sequence[float], log_evidence: np.ndarray, slack: float
) -> list[float]:
    """Of these, whose evidence is rough, the run that the parameter's posterior rests on."""
    below = ParameterPosterior.from_evidence(parameter, anchors, log_evidence).below(
        np.array(anchors)
    )[0]
    slopes = np.diff(log_evidence[:, 0])
    first = int(np.argmax(_tail_harm(below[1:], np.append(slopes[1:], 1)) > slack / 2))
    beyond = _tail_harm(1 - below[:-1], np.append(1, slopes[:-1]))
    last = len(anchors) - 1 - int(np.argmax(beyond[::-1] > slack / 2))
    spare = max(0, _FEWEST_ANCHORS - (last - first)) // 2
    return list(anchors[max(0, first - spare) : last + spare + 1])


def missing_anchors(
    parameter: Parameter,
    anchors: Sequence[float],
    log_evidence: np.ndarray,
    weighting: ParameterPosterior,
    slack: float = 0.001,
) -> list[float]:
    """Where more anchors are needed before `weighting`, which these give, is right to `slack`."""
    below = weighting.below(np.array(anchors))[0]
    error = curves.interpolation_error(anchors, log_evidence)
    # A gap could hold this much more mass than it seems to.
    hidden = np.diff(below) * np.expm1(np.minimum(error, 50))
    gaps = np.flatnonzero(hidden > 2 * slack).tolist()
    wanted = [p for gap in gaps for p in parameter.split(anchors[gap], anchors[gap + 1], 0.02)]
    for end, inner, beyond in ((0, 1, below[0]), (-1, -2, 1 - below[-1])):
        harm = _tail_harm(beyond, log_evidence[end, 0] - log_evidence[inner, 0])
        if abs(anchors[end]) < 8:
            steps = np.arange(1, 1 + int(harm > slack) + int(harm > 10 * slack))
            wanted += list(
                anchors[end] + np.sign(anchors[end] - anchors[inner]) * _TAIL_STEP * steps
            )
    return [float(position) for position in wanted]


def _tail_harm(beyond: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """Curves are held level past the last anchor, which does no harm where they are level."""
    return beyond * abs(slope).clip(0.05, 1)


def mixture(
    anchors: Sequence[float], tables: np.ndarray, weighting: ParameterPosterior, level: float
) -> Posterior:
    """Average the anchors' quantile tables, (anchor, copy, measure, score), over `weighting`."""
    positions, weights = weighting.nodes()
    to_nodes = curves.interpolate(anchors, np.eye(len(anchors)), positions)
    wanted = np.concatenate([ndtri(probabilities(level)), SCORES])
    each = [
        _mixed(np.tensordot(to_nodes, own, axes=1), weights, wanted)
        for own in np.moveaxis(tables, 2, 0)
    ]
    quantiles = np.stack(each, axis=1)
    return Posterior(quantiles[..., :3], quantiles[..., 3:])


def _mixed(tables: np.ndarray, weights: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """One measure's quantiles at the `wanted` scores, (copy, score), from (node, copy, score)."""
    estimates = np.sort(tables[:, 0], axis=-1)
    # The mixture's distribution function is tabulated at a spread of its components' quantiles.
    x = np.sort(estimates[:, ::2], axis=None)[:: len(tables) // 8 + 1]
    scores = np.array([np.interp(x, row, SCORES, -9, 9) for row in estimates])
    # A copy moves each quantile so little that its effect is linear.
    spacing = np.maximum(np.gradient(estimates, axis=-1), 1e-12)[:, None]
    moved = ((tables - tables[:, :1]) / spacing * SCORE_STEP).clip(-1, 1) * np.exp(-(SCORES**2) / 2)
    nearest = np.rint((scores - SCORES[0]) / SCORE_STEP).astype(int).clip(0, len(SCORES) - 1)
    lost = moved.swapaxes(1, 2)[np.arange(len(tables))[:, None], nearest] / np.sqrt(2 * np.pi)
    cdf = weights @ ndtr(scores) - np.tensordot(weights[0], lost, axes=1).T
    rows = ndtri(np.maximum.accumulate(cdf, axis=1).clip(1e-12, 1 - 1e-12))
    return np.array([np.interp(wanted, row, x) for row in rows])
