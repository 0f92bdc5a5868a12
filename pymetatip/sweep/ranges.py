"""Finds the stretches of a sweep where a result tips, and how probable each is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .anchors import Sweep
from .marginal import ParameterPosterior
from .measures import Measure
from .posterior import LOWER, MEDIAN, UPPER, mc_error, probabilities
from .rules import conclusion, margins

_SEARCH_POINTS = 400


@dataclass(frozen=True)
class Stretch:
    """A run of values at which something tips."""

    start: float
    end: float
    mc_error: float
    """Of the less precise end; an end of the searched range has none."""
    deepest: int
    """The index of the value that tips most."""


def stretches(values: np.ndarray, margin: np.ndarray) -> Iterator[Stretch]:
    """Where a smooth `margin`, (value, copy), is positive."""

    def crossing(after: int) -> tuple[float, float]:
        if after in (0, len(values)):
            return values[min(after, len(values) - 1)], 0.0
        left, right = margin[after - 1], margin[after]
        share = left[0] / (left[0] - right[0])
        step = values[after] - values[after - 1]
        error = mc_error(left + share * (right - left)) * step / abs(right[0] - left[0])
        return values[after - 1] + share * step, min(float(error), values[-1] - values[0])

    changes = np.flatnonzero(np.diff(np.pad(margin[:, 0] > 0, 1)))
    for first, after in changes.reshape(-1, 2).tolist():
        (start, start_error), (end, end_error) = crossing(first), crossing(after)
        deepest = first + int(margin[first:after, 0].argmax())
        yield Stretch(float(start), float(end), max(start_error, end_error), deepest)


class Curves:
    """A sweep's curves on a fine grid, and what tips along them."""

    def __init__(self, sweep: Sweep) -> None:
        self.sweep, self.measures = sweep, sweep.model.measures
        self.parameter = parameter = sweep.model.parameter
        start, end = parameter.to_line(parameter.search)
        between = parameter.from_line(np.linspace(start, end, _SEARCH_POINTS)[1:-1])
        apart = abs(between[:, None] - parameter.grid()).min(axis=1) > 1e-7 * np.ptp(between)
        self.values = np.union1d(parameter.grid(), between[apart])
        self.along = sweep.summary_at(self.values)
        """(value, copy, measure, 3), on working scales."""
        self.original = sweep.original.posterior.summary.copy()
        for index in range(len(self.measures)):
            # Separate splines could put the OR and RR on different sides within their noise.
            if (leader := self.leader(index)) != index:
                for summary in (self.along[:, 0], self.original[0]):
                    own = summary[..., index, :]
                    own[...] = np.copysign(own, summary[..., leader, :])

    def leader(self, index: int) -> int:
        """The measure whose interval decides whether measure `index` tips."""
        own = self.measures[index]
        if own.follows is None:
            return index
        return next(
            i for i, m in enumerate(self.measures) if (m.name, m.keys) == (own.follows, own.keys)
        )

    def conclusion(self, index: int) -> str:
        """A measure's original conclusion."""
        summary = self.original[0, index]
        return conclusion(summary[LOWER], summary[UPPER], _working_null(self.measures[index]))

    def margins(self, index: int) -> dict[str, np.ndarray]:
        """For each conclusion but the original, (value, copy): positive where it holds."""
        index = self.leader(index)
        distance = self.along[:, :, index] - _working_null(self.measures[index])
        return margins(distance, self.conclusion(index))

    def interval_margin(self, index: int) -> np.ndarray:
        """(value, copy): positive where the conclusion differs from the original."""
        return np.maximum(*self.margins(index).values())

    def near_zero(self, index: int) -> bool:
        """Whether a difference is too close to zero for a relative change in it to mean much."""
        lower, median, upper = self.original[0, index]
        signed = self.measures[index].scale.limits[0] < 0
        return bool(signed and abs(median) < (upper - lower) / 8)

    def relative_change(self, index: int) -> np.ndarray:
        """(value, copy): the estimate's change from the original, as a share of it."""
        if self.near_zero(index):
            return np.full(self.along.shape[:2], np.nan)
        natural = self.measures[index].scale.natural
        return (
            natural(self.along[:, :, index, MEDIAN]) / natural(self.original[:, index, MEDIAN]) - 1
        )

    def ranges(self, thresholds: Sequence[float]) -> list[dict[str, Any]]:
        """A row for each stretch that tips: first by interval, then by magnitude."""
        by_interval, by_magnitude = [], []
        for index, measure in enumerate(self.measures):
            if measure.null is not None:
                flips = [
                    self._row(index, "interval", measure.null, found, becomes)
                    for becomes, margin in self.margins(index).items()
                    for found in stretches(self.values, margin)
                ]
                by_interval += sorted(flips, key=lambda row: row["start"])
            if measure.tips_by_size:
                change = self.relative_change(index)
                for threshold in thresholds:
                    for found in stretches(self.values, abs(change) - threshold):
                        side = "above" if change[found.deepest, 0] > 0 else "below"
                        by_magnitude.append(self._row(index, "magnitude", threshold, found, side))
        return by_interval + by_magnitude

    def _row(
        self, index: int, criterion: str, threshold: float, stretch: Stretch, direction: str
    ) -> dict[str, Any]:
        probability, in_interval = self._plausibility(stretch, self.sweep.original.parameter)
        return {
            "index": index,
            **self.measures[index].keys,
            "measure": self.measures[index].name,
            "criterion": criterion,
            "threshold": float(threshold),
            "start": stretch.start,
            "end": stretch.end,
            "mc_error": stretch.mc_error,
            "probability": probability,
            "probability_uniform": self._plausibility(stretch, self.sweep.original.under_uniform)[
                0
            ],
            "in_interval": in_interval,
            "direction": direction,
        }

    def _plausibility(
        self, stretch: Stretch, posterior: ParameterPosterior | None
    ) -> tuple[float, bool | None]:
        """The stretch's posterior probability, and whether it meets the credible interval."""
        parameter = self.parameter
        if posterior is None:
            return np.nan, None
        ends = parameter.to_line(np.array([stretch.start, stretch.end]))
        if stretch.start <= min(parameter.search[0], parameter.default_range[0]):
            ends[0] = -np.inf
        if stretch.end >= max(parameter.search[1], parameter.default_range[1]):
            ends[1] = np.inf
        before, through = posterior.below(ends)[0]
        lower, _, upper = probabilities(self.sweep.model.level)
        return float(through - before), bool(before < upper and through > lower)


def _working_null(measure: Measure) -> float:
    return float(measure.scale.working(measure.null))
