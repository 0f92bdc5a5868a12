"""Layouts and scales that several figures share."""

import math
import textwrap

from matplotlib import ticker
from matplotlib.axes import Axes

from .canvas import Canvas


def panel_grid(canvas: Canvas, count: int) -> list[Axes]:
    """Size `figure` for `count` panels, at most a journal page wide, and return them."""
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    canvas.set_size_inches(min(7.2, 1.6 + 2.4 * columns), 0.7 + 2.15 * rows)
    return canvas.grid(count, columns)


def panel_title(axes: Axes, title: str) -> None:
    """A title that stays within one panel of `panel_grid`."""
    lines = textwrap.wrap(title, 28, max_lines=3, placeholder="...")
    axes.set_title("\n".join(lines), size=8.5 if len(lines) > 1 else 10)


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
