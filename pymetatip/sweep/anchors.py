"""The sweep. It knows no model: it asks one for the posterior at values of a parameter."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..errors import EngineError
from . import curves, marginal
from .doubts import BORDERLINE_ERRORS, doubts
from .marginal import ParameterPosterior
from .measures import Measure
from .parameter import Parameter
from .posterior import LOWER, UPPER, Posterior, bands, mc_error, nearest_scores

Efforts = dict[float, int]
"""Positions on the parameter's line, each with how often the work there has been doubled."""

FREE = float("inf")
"""The position that stands for a separate fit with the parameter free."""

_MOST_ANCHORS = 120
_BORDERLINE_DOUBLINGS = 3
LOOSEST_TOLERANCE = 1.4
"""The error, in bands, beyond which no number is given."""


@dataclass(frozen=True)
class Original:
    """The result with the parameter free, or at the value that the user assumed."""

    posterior: Posterior
    parameter: ParameterPosterior | None
    weights: dict[float, float]
    """How much it rests on each position."""
    under_uniform: ParameterPosterior | None = None
    """The parameter's posterior had its prior been uniform, if its range is bounded."""

    def least_precise(self, efforts: Efforts) -> list[float]:
        """The positions where more work would do it most good."""
        need = {
            position: weight / 2 ** efforts[position] for position, weight in self.weights.items()
        }
        return [position for position in need if need[position] > max(need.values()) / 8]


class Model(ABC):
    """What can be swept."""

    parameter: Parameter
    measures: list[Measure]
    level: float
    tolerance: float | None = None
    """The Monte Carlo error allowed, in bands; None if the model is computed exactly."""
    usual_effort = 0
    """What an anchor within the search starts with."""
    tipping_effort = 0
    """What the anchors on either side of a plausible tipping point get."""
    most_effort = 0
    degree = 3
    """Of the splines between its anchors."""

    @abstractmethod
    def first_efforts(self) -> Efforts:
        """The anchors to start from."""

    @abstractmethod
    def posteriors(self, efforts: Efforts) -> dict[float, Posterior]:
        """The posterior at each position. Work already done there is not done again."""

    def original(self, posteriors: Mapping[float, Posterior]) -> Original:
        """By default, the mixture of the anchors in proportion to their evidence and the prior."""
        anchors = _anchors(posteriors)
        evidence = _stacked(posteriors, "log_evidence")
        weighting = ParameterPosterior.from_evidence(self.parameter, anchors, evidence)
        mixed = marginal.mixture(anchors, _stacked(posteriors, "table"), weighting, self.level)
        weights = weighting.anchor_weights(anchors)[0]
        extras = np.tensordot(weights, _stacked(posteriors, "extras"), axes=1)
        uniform = self.parameter.under_uniform()
        return Original(
            dataclasses.replace(mixed, extras=extras),
            weighting,
            dict(zip(anchors, abs(weights), strict=True)),
            ParameterPosterior.from_evidence(uniform, anchors, evidence) if uniform else None,
        )

    def diagnostics(self, efforts: Efforts) -> dict[str, list[float]]:
        """Columns with a row for each position, saying how well it was computed."""
        return {}


@dataclass(frozen=True)
class Sweep:
    """A model's posterior along its parameter, and its original result."""

    model: Model
    efforts: Efforts
    posteriors: dict[float, Posterior]
    original: Original

    def summary_at(self, values: np.ndarray) -> np.ndarray:
        """(value, copy, measure, 3), on working scales."""
        return self._curve("summary", values)

    def extras_at(self, values: np.ndarray) -> np.ndarray:
        """(value, ...): the model's extras."""
        return self._curve("extras", values)

    def _curve(self, name: str, values: np.ndarray) -> np.ndarray:
        positions = self.model.parameter.to_line(values)
        known = _stacked(self.posteriors, name)
        return curves.interpolate(_anchors(self.posteriors), known, positions, self.model.degree)


def sweep(model: Model) -> Sweep:
    """Sweep `model`, adding anchors and work until every reported number is accurate."""
    efforts = model.first_efforts()
    # Among dozens of comparisons some call is always near, however much work is done.
    calls = _deciding(model).sum()
    settling = _BORDERLINE_DOUBLINGS - int(calls > 1) - calls // 20
    while True:
        posteriors = model.posteriors(efforts)
        if model.tolerance is None:
            return Sweep(model, efforts, posteriors, model.original(posteriors))
        wanted = _wanted_along(model, efforts, posteriors)
        if not wanted:
            original = model.original(posteriors)
            weak = original.least_precise(efforts)
            wanted = _raised(model, efforts, weak, original.posterior)
            found = Sweep(model, efforts, posteriors, original)
            if not wanted and settling > 0:
                settling -= 1
                wanted = _wanted_for_verdict(found)
            if not wanted:
                return found
        efforts = _granted(model, efforts, wanted)


def _ends_from_null(model: Model, summary: np.ndarray) -> np.ndarray:
    nulls = [np.nan if m.null is None else m.scale.working(m.null) for m in model.measures]
    return summary[..., [LOWER, UPPER]] - np.array(nulls)[:, None]


def error_in_bands(model: Model, posterior: Posterior) -> float:
    """The typical Monte Carlo error of the least precise third of a posterior's limits.

    The very largest counts for less, as it mostly measures the noise in estimating each error.
    """
    if posterior.table is None:
        return 0.0
    errors = mc_error(posterior.summary) / _allowance(model, posterior.table[0])
    errors = errors[_steering(model)]
    ordered = np.sort(errors[~np.isnan(errors)])
    typical = np.sqrt(np.mean(ordered[-max(3, len(ordered) // 3) :] ** 2))
    return float(max(typical, 0.8 * ordered[-1 - len(ordered) // 100]))


def _allowance(model: Model, table: np.ndarray) -> np.ndarray:
    # A new study's effect has two more dimensions of noise, and no conclusion rests on it.
    slack = np.array([4.0 if measure.predicts else 1.0 for measure in model.measures])
    # Where a prior alone bounds an arm, odds ratios run to 1e-40 and beyond, and have no digits.
    reach = abs(table[..., nearest_scores(model.level)])
    # Such a measure's other limits are as wild, and are chased only if the verdict rests on them.
    reach = np.where(_deciding(model)[:, None], reach, reach.max(axis=-1, keepdims=True))
    return np.where(reach > 100, np.inf, bands(table, model.level) * slack[:, None])


def _steering(model: Model) -> np.ndarray:
    return np.array([measure.steers for measure in model.measures])


def _deciding(model: Model) -> np.ndarray:
    return np.array([measure.decides for measure in model.measures])


def _raised(model: Model, efforts: Efforts, positions: list[float], found: Posterior) -> Efforts:
    """The efforts at `positions` that should bring the error of `found` within the tolerance."""
    assert model.tolerance is not None
    error = error_in_bands(model, found)
    if error <= model.tolerance:
        return {}
    if error <= LOOSEST_TOLERANCE:
        positions = [position for position in positions if efforts[position] < model.most_effort]
    doublings = 1 if error < 2.5 * model.tolerance else 2
    return {position: efforts[position] + doublings for position in positions}


def _wanted_along(model: Model, efforts: Efforts, posteriors: Mapping[float, Posterior]) -> Efforts:
    """More work at noisy anchors and plausible tipping points, and the anchors that are lacking."""
    anchors = _anchors(posteriors)
    start, end = model.parameter.to_line(model.parameter.search)
    searched = (np.array(anchors[1:]) > start + 1e-6) & (np.array(anchors[:-1]) < end - 1e-6)
    above = _ends_from_null(model, _stacked(posteriors, "summary")[:, 0])[:, _deciding(model)] > 0
    tips = np.diff(above, axis=0).any(axis=(1, 2))
    mass, new = np.zeros(len(tips)), []
    if posteriors[anchors[0]].log_evidence is not None:
        evidence = _stacked(posteriors, "log_evidence")
        weighting = ParameterPosterior.from_evidence(model.parameter, anchors, evidence)
        mass = np.diff(weighting.below(np.array(anchors))[0])
        new = marginal.missing_anchors(model.parameter, anchors, evidence, weighting)

    wanted: Efforts = {}
    for anchor in _beside(anchors, searched):
        wanted |= _raised(model, efforts, [anchor], posteriors[anchor])
    for gap in np.flatnonzero(_unsure(model, posteriors) & (searched | (mass > 0.1))):
        # Where there is no mass, only the tabulated values in a gap are ever read.
        narrowest = 0.25 if mass[gap] > 0.01 else np.inf
        new += model.parameter.split(anchors[gap], anchors[gap + 1], narrowest)
    wanted |= {p: model.usual_effort if start <= p <= end else 0 for p in new}
    # Where a conclusion changes amid posterior mass, the place sets the probability.
    for gap in np.flatnonzero(tips & (mass > 0.05)):
        for p, effort in (efforts | wanted).items():
            if anchors[gap] <= p <= anchors[gap + 1] and effort < model.tipping_effort:
                wanted[p] = model.tipping_effort
    return wanted


def _beside(anchors: list[float], gaps: np.ndarray) -> list[float]:
    return np.array(anchors)[np.append(gaps, False) | np.append(False, gaps)].tolist()


def _unsure(model: Model, posteriors: Mapping[float, Posterior]) -> np.ndarray:
    """For each gap, whether interpolation could be off by more than the tolerance."""
    allowance = _allowance(model, _stacked(posteriors, "table")[:, 0])
    error = curves.interpolation_error(_anchors(posteriors), _stacked(posteriors, "summary"))
    in_bands = error / ((allowance[1:] + allowance[:-1]) / 2)
    return in_bands[:, _steering(model)].max(axis=(1, 2)) > model.tolerance


def _wanted_for_verdict(found: Sweep) -> Efforts:
    """Twice the work wherever a call that Monte Carlo error might decide is made."""
    model, efforts = found.model, found.efforts
    anchors, places = np.array(_anchors(found.posteriors)), set()
    for index, doubt in doubts(found, BORDERLINE_ERRORS + 1).items():
        if not model.measures[index].decides:
            continue
        if doubt.reason != "tipping":
            places |= set(found.original.least_precise(efforts))
        if doubt.position is not None:
            places |= set(anchors[abs(anchors - doubt.position).argsort()[:3]].tolist())
    return {a: efforts[a] + 1 for a in sorted(places) if efforts[a] < model.most_effort}


def _granted(model: Model, efforts: Efforts, wanted: Efforts) -> Efforts:
    """The next round's efforts; refuses to go on if the limits have been reached."""
    for position, effort in wanted.items():
        spent = effort > efforts.get(position, effort) >= model.most_effort
        if spent or len(efforts) > _MOST_ANCHORS:
            name = model.parameter.name
            value = "free" if position == FREE else f"at {model.parameter.from_line(position):.4g}"
            raise EngineError(
                f"The posterior with {name} {value} could not be computed accurately, so no "
                f"result is given. Try a narrower range of {name}, more informative priors, a "
                "lower level, or the other method."
            )
    return efforts | {a: min(effort, model.most_effort) for a, effort in wanted.items()}


def _anchors(posteriors: Mapping[float, Posterior]) -> list[float]:
    return sorted(position for position in posteriors if position != FREE)


def _stacked(posteriors: Mapping[float, Posterior], name: str) -> np.ndarray:
    return np.array([getattr(posteriors[anchor], name) for anchor in _anchors(posteriors)])
