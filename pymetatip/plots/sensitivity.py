"""The figure of a sensitivity analysis."""

from typing import Any

import numpy as np
from matplotlib.ticker import FuncFormatter

from .. import checks
from ..results.tables import where
from ..tipping.text.variations import comparable_limits, variation_name, varied_subjects
from .axes import measure_axis, parameter_axis, wrapped
from .canvas import BLACK, BLUE, DARK_RED, GREY, PALE, Canvas

_WIDTHS = {"estimate": 3, "range": 3, "probability": 2}


def draw_sensitivity(result: Any, canvas: Canvas) -> None:
    """The estimate, tipping range and tipping probability under each variation."""
    subjects = varied_subjects(result)
    measures = list(dict.fromkeys(subject.measure for subject, _ in subjects))
    measure = checks.choice("measure", canvas.measure() or measures[0], measures)
    # Of a network's comparisons, the one that most variations change.
    subject, rows = next(each for each in subjects if each[0].measure == measure)
    usual = ["estimate"] if np.isnan(subject.null) or len(canvas.own_axes) == 1 else list(_WIDTHS)
    names = canvas.panels(_WIDTHS, usual)
    labels = [wrapped(variation_name(subject, row), 38) for row in rows]
    heights = np.array([1 + 0.7 * label.count("\n") for label in labels])
    ends = np.cumsum(heights)
    y, widths = ends - heights / 2, [_WIDTHS[name] for name in names]
    canvas.set_size_inches(min(7.2, 3 + 0.7 * sum(widths)), 1.3 + 0.19 * ends[-1])
    panels = canvas.grid(len(names), len(names), sharey=True, width_ratios=widths)
    colours = [DARK_RED if row["changed"] else BLACK for row in rows]
    axis, kinds = subject.words.axis, np.array([row["check"] for row in rows])
    for name, axes in zip(names, panels, strict=True):
        if name == "estimate":
            medians, lowers, uppers = np.array([comparable_limits(subject, row) for row in rows]).T
            axes.hlines(y, lowers, uppers, color=colours, linewidth=1)
            for row, median, place, colour in zip(rows, medians, y, colours, strict=True):
                axes.plot(median, place, "D" if row["changed"] else "o", color=colour, ms=3.5)
            axes.axvline(medians[0], color=BLUE, linestyle=":", linewidth=1)
            axes.axvline(subject.null, color=BLACK, linestyle="--", linewidth=0.7)
            measure_axis(axes, "x", subject.quantity)
            axes.set_xlabel(wrapped(subject.title, 28))
        elif name == "range":
            for row, place, colour in zip(rows, y, colours, strict=True):
                own = where(
                    result.ranges,
                    variation=row["variation"],
                    measure=row["measure"],
                    **subject.keys,
                )
                axes.hlines([place] * len(own), own["start"], own["end"], color=colour, linewidth=5)
            parameter_axis(axes, axis, *result.settings[axis.name])
            axes.set_xlabel(f"Where it tips: {axis.symbol}")
        else:
            chances = np.nan_to_num([row["probability"] for row in rows])
            axes.barh(y, chances, 0.55, color=[GREY if c == BLACK else c for c in colours])
            axes.axvline(chances[0], color=BLUE, linestyle=":", linewidth=1)
            axes.set(xlim=(0, max(0.01, 1.1 * chances.max())), xlabel="Tipping probability")
            axes.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
        for last in np.flatnonzero(kinds[1:] != kinds[:-1]):
            axes.axhline(ends[last], color=PALE, linewidth=0.8)
        axes.set(yticks=y, ylim=(ends[-1] + 0.1, -0.1))
    panels[0].set_yticks(y, labels, size=8)
    canvas.footnote(
        "Dotted: the original. Dark red diamond: the conclusion changes, or whether it is fragile."
    )
