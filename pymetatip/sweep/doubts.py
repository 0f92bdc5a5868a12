"""Finds the verdicts that Monte Carlo error would decide."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .posterior import LOWER, UPPER, mc_error, probabilities
from .rules import conclusion, margins

if TYPE_CHECKING:
    from .anchors import Sweep

BORDERLINE_ERRORS = 2
"""A call that is within this many Monte Carlo errors is not made."""
_POINTS = 200


class Doubt(NamedTuple):
    """Why a verdict cannot be called."""

    reason: str
    """``interval``: an end of the original one is at the null. ``plausibility``: it may or may not
    tip inside the parameter's interval. ``tipping``: it may or may not tip at all."""
    position: float | None = None
    """The place on the parameter's line that decides it, if one does."""


def doubts(sweep: Sweep, errors: float = BORDERLINE_ERRORS) -> dict[int, Doubt]:
    """The calls that are within `errors` Monte Carlo errors, by the index of their measure."""
    model, original = sweep.model, sweep.original
    if model.tolerance is None or original.parameter is None:
        return {}
    start, end = model.parameter.to_line(model.parameter.search)
    line = np.linspace(start, end, _POINTS)
    along = sweep.summary_at(model.parameter.from_line(line))
    plausible = original.parameter.quantiles(probabilities(model.level)[[LOWER, UPPER]])
    found = {}
    for index, measure in enumerate(model.measures):
        if measure.null is None:
            continue
        null = float(measure.scale.working(measure.null))
        ends = original.posterior.summary[:, index, [LOWER, UPPER]] - null
        if (abs(ends[0]) < errors * mc_error(ends)).any():
            found[index] = Doubt("interval")
            continue
        others = margins(along[:, :, index] - null, conclusion(ends[0, 0], ends[0, 1], 0))
        if doubt := _of_tipping(line, np.maximum(*others.values()), plausible, errors):
            found[index] = doubt
    return found


def _of_tipping(
    line: np.ndarray, margin: np.ndarray, plausible: np.ndarray, errors: float
) -> Doubt | None:
    """`margin` (place, copy) is positive where it tips; `plausible` (copy, 2) is an interval."""
    spans = {"tipping": np.tile(line[[0, -1]], (len(plausible), 1))}
    if plausible[0, 0] < line[-1] and plausible[0, 1] > line[0]:
        spans = {"plausibility": plausible} | spans
    for reason, ends in spans.items():
        places = line.clip(ends[:, :1], ends[:, 1:])
        within = np.array([np.interp(x, line, y) for x, y in zip(places, margin.T, strict=True)])
        most = within.max(axis=1)
        if abs(most[0]) < errors * mc_error(most):
            return Doubt(reason, float(places[0, within[0].argmax()]))
        if most[0] > 0:
            break
    return None
