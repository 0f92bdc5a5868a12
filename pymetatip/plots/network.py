"""Figures of a network: the league table and the ranks."""

from typing import Any

import numpy as np
from matplotlib import colormaps, ticker
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.patches import Patch, Rectangle

from .. import checks
from ..results.findings import verdict_in_words
from ..results.text import figure as number
from ..results.text import percent
from .axes import panel_grid, panel_title, parameter_axis, wrapped
from .canvas import BLACK, BLUE, DARK_RED, GREY, PALE, Canvas

# Fill and text colours, darker for worse, so that they read in greyscale.
_VERDICTS = {
    "fragile": (DARK_RED, "white"),
    "borderline": ("#e8897f", BLACK),
    "tips_outside": ("#fbe0dc", BLACK),
    "robust": ("white", BLACK),
}
_MOST_IN_FULL = 6
"""With more treatments, a comparison gets one number and a treatment one line."""


def draw_league(result: Any, canvas: Canvas) -> None:
    """Every comparison of the network, row against column, shaded by how fragile it is."""
    found = result.subjects()
    names = found.words.names
    measure = canvas.measure() or found.leading[0]
    subjects = found.of([checks.choice("measure", measure, found.judged())])
    # With moderators, the first setting; the curves have the others.
    term = subjects[0].keys.get("term")
    subjects = [subject for subject in subjects if subject.keys.get("term") == term]
    size, full = len(names) - 1, len(names) <= _MOST_IN_FULL
    across, down = (1.3, 0.85) if full else (max(0.4, 5 / size), 0.3)
    canvas.set_size_inches(max(5, 1.7 + across * size), (1.7 if full else 2.9) + down * size)
    axes = canvas.subplots()
    cells = []
    for subject in subjects:
        row, (median, lower, upper) = subject.row, subject.limits()
        x, y = names.index(row["comparator"]), names.index(row["treatment"]) - 1
        fill, ink = _VERDICTS[row["verdict"]]
        cells.append(Rectangle((x, y), 1, 1, facecolor=fill, edgecolor=GREY, linewidth=0.6))
        weight = "normal" if row["conclusion"] == "across" else "bold"
        style: Any = {"ha": "center", "va": "center", "color": ink, "in_layout": False}
        if not full:
            axes.text(x + 0.5, y + 0.5, number(median, 2), size=7, weight=weight, **style)
            continue
        tips = f"tips: {percent(row['probability'])}" if subject.flips else "does not tip"
        axes.text(x + 0.5, y + 0.24, number(median), size=10, weight=weight, **style)
        axes.text(x + 0.5, y + 0.65, f"{number(lower)} to {number(upper)}\n{tips}", size=8, **style)
    axes.add_collection(PatchCollection(cells, match_original=True, clip_on=False))
    labels = [wrapped(name, 16 if full else 24) for name in names]
    axes.set(xlim=(-0.01, size + 0.01), ylim=(size + 0.01, -0.01), frame_on=False)
    axes.set_xticks(np.arange(size) + 0.5, labels[:-1], rotation=0 if full else 90)
    axes.set_yticks(np.arange(size) + 0.5, labels[1:])
    axes.tick_params(length=0, labelsize=9 if full else 8)
    first, interval = subjects[0], found.words.interval_name()
    at = f" at {term}" if term else ""
    told = f", with its {interval} and tipping probability" if full else ""
    axes.set_title(
        f"{first.quantity.title}{at}, row against column{told}.\n"
        f"Bold: the {interval} excludes {first.quantity.exact(first.null)}.",
        size=9,
        loc="right",
    )
    handles = [
        Patch(facecolor=fill, edgecolor=GREY, label=verdict_in_words(verdict))
        for verdict, (fill, _) in _VERDICTS.items()
    ]
    canvas.legend(handles=handles, loc="outside lower center", ncols=4, fontsize=8)


def draw_ranks(result: Any, canvas: Canvas) -> None:
    """How the treatments rank as the parameter moves."""
    found = result.subjects()
    words, axis = found.words, found.axis
    along = result.ranks.dropna(subset=axis.name)
    few = len(words.names) <= _MOST_IN_FULL and len(canvas.own_axes) != 1
    names = canvas.panels(["sucra", *words.names], words.names if few else ["sucra"])
    colours = colormaps["cividis"](np.linspace(0, 1, len(words.names)))
    panels = panel_grid(canvas, len(names))
    if names == ["sucra"]:
        canvas.set_size_inches(6.5, max(3.5, 1.5 + 0.2 * len(words.names)))
    for name, axes in zip(names, panels, strict=True):
        if name == "sucra":
            _sucra(axes, along.pivot_table("sucra", axis.name, "treatment"))
            axes.set_ylabel(f"SUCRA; rank 1 is the {words.first_rank()}")
        else:
            shares = along[along["treatment"] == name].pivot_table("probability", "rank", axis.name)
            axes.stackplot(shares.columns, shares, colors=colours, edgecolor=PALE, lw=0.3)
            panel_title(axes, name)
        axes.axvline(found.posterior["median"], color="white", linewidth=2.5)
        median = axes.axvline(found.posterior["median"], color=BLUE, linestyle="--", linewidth=1.2)
        axes.set_ylim(0, 1)
        axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
        parameter_axis(axes, axis, *result.settings[axis.name])
    median.set_label(f"Median of {axis.symbol}")
    ranks = [f"Rank 1: {words.first_rank()}", *map(str, range(2, len(colours) + 1))]
    layers = [Patch(color=colour, label=rank) for colour, rank in zip(colours, ranks, strict=True)]
    if names != ["sucra"]:
        canvas.supylabel("Probability", size=9)
    handles = [median] if names == ["sucra"] else [*layers, median]
    canvas.legend(handles=handles, loc="outside lower center", ncols=7, fontsize=8, columnspacing=1)


def _sucra(axes: Axes, curves: Any) -> None:
    """A line for each treatment, named in the order in which the lines end."""
    order = curves.iloc[-1].sort_values().index
    for place, name in enumerate(order):
        colour = colormaps["Dark2"](place % 8)
        axes.plot(curves.index, curves[name], color=colour, linewidth=1.2)
        axes.annotate(
            wrapped(name, 34),
            (curves.index[-1], curves[name].iloc[-1]),
            (1.08, (place + 0.5) / len(order)),
            textcoords="axes fraction",
            va="center",
            size=8,
            arrowprops={"arrowstyle": "-", "color": colour, "linewidth": 0.6, "relpos": (0, 0.5)},
        )
