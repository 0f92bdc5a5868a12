"""Layouts and scales that several figures share."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from ..results.measures import LINEAR, Quantity
from ..results.tables import where
from ..results.text import figure
from ..sweep.words import Axis
from ..tipping.text.subjects import Subjects
from .canvas import Canvas

# In order of preference: each is kept if there is room beside those before it.
_CORRELATION_TICKS = (0, 0.9, -0.9, 0.99, 0.9999, 0.999, -0.99, 0.5, -0.5, 0.8, 0.95, 0.98, 0.7)
_CHARACTERS_ACROSS = 27.5  # of tick labels, in the narrowest panel


def panel_grid(canvas: Canvas, count: int) -> list[Axes]:
    """Size `canvas` for `count` panels, at most a journal page wide, and return them."""
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    canvas.set_size_inches(min(7.2, 2.4 + 2.4 * columns), 1.2 + 2.1 * rows)
    return canvas.grid(count, columns)


def wrapped(label: str, width: int) -> str:
    """A label on as many lines as it needs, within reason."""
    return textwrap.fill(label, width, max_lines=5, placeholder=" …")


def panel_title(axes: Axes, title: str) -> None:
    """A title that stays within one panel of `panel_grid`."""
    lines = wrapped(title, 28)
    axes.set_title(lines, size=8.5 if "\n" in lines else 10)


def log_axis(axes: Axes, which: str) -> None:
    """Make the ``"x"`` or ``"y"`` axis logarithmic, labelled with plain numbers. Call it last."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = axis.get_view_interval()
    if high / low < 5:
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
    else:
        steps = (1, 2, 5) if high / low < 30 else (1, 3) if high / low < 600 else (1,)
        axis.set_major_locator(ticker.LogLocator(subs=steps))
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axis.set_minor_locator(ticker.NullLocator())


def measure_axis(axes: Axes, which: str, of: Quantity) -> None:
    """Scale and label an axis of natural values. Call it last."""
    if of.is_ratio:
        log_axis(axes, which)
    elif of.percent:
        axis = axes.xaxis if which == "x" else axes.yaxis
        axis.set_major_formatter(ticker.FuncFormatter(lambda share, _: f"{100 * share:zg}%"))


def parameter_axis(axes: Axes, axis: Axis, start: float, end: float) -> None:
    """Make the x axis that of the swept parameter, from `start` to `end`."""
    scale = axis.drawn
    low, high = on_page(axis, [start, end])
    margin = 0.03 * (high - low)
    if scale is not LINEAR:
        axes.set_xscale("function", functions=(lambda x: on_page(axis, x), scale.natural))
        ticks = parameter_ticks(axis, low, high)
        axes.set_xticks(ticks, [f"{tick:zg}".replace("-", "−") for tick in ticks])
    axes.set_xlim(*scale.natural(np.array([low - margin, high + margin])))
    axes.set_xlabel(axis.symbol if axis.symbol == axis.name else axis.title)
    axes.tick_params(labelsize=8)


def on_page(axis: Axis, values: Any) -> np.ndarray:
    """Where values of the parameter lie along its axis."""
    low, high = axis.drawn.limits
    return axis.drawn.working(np.clip(np.asarray(values, dtype=float), low + 1e-12, high - 1e-12))


def parameter_ticks(axis: Axis, low: float, high: float) -> list[float]:
    """Round correlations that have room between two places on the page."""
    ends = [float(axis.number(end, 1)) for end in axis.drawn.natural(np.array([low, high]))]
    kept: dict[float, float] = {}
    for tick in (*_CORRELATION_TICKS, *ends):
        place = float(on_page(axis, tick))
        inside = low - 1e-9 <= place <= high + 1e-9 or tick in ends
        widths = (len(f"{tick:g}") + np.array([len(f"{other:g}") for other in kept])) / 2 + 0.5
        gaps = abs(place - np.array(list(kept.values()))) / (high - low) * _CHARACTERS_ACROSS
        if inside and (gaps > widths).all():
            kept[tick] = place
    return sorted(kept)


def implied_labels(found: Subjects, ticks: Sequence[float]) -> list[str]:
    """What the parameter implies at each tick, if the result has one curve of that."""
    axis = found.axis
    implied = where(found.tables["curve"], measure=axis.implies or "")
    x, y = implied[[axis.name, "median"]].to_numpy().T
    if not len(x) or len(set(x)) < len(x):
        return []
    values = np.interp(on_page(axis, ticks), on_page(axis, x), y)
    searched = (np.array(ticks) > x[0] - 1e-9) & (np.array(ticks) < x[-1] + 1e-9)
    return [
        figure(value, 2) if known else "" for value, known in zip(values, searched, strict=True)
    ]
