"""Figures of a network: the league table and the ranks."""

import textwrap
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.patches import Patch, Rectangle

from ..results.text import figure as number
from ..results.text import percent
from ..tipping.text import wording
from .axes import panel_grid, panel_title
from .canvas import BLACK, BLUE, DARK_RED, GREY, PALE, Canvas

# Fill and text colours, darker for worse, so that they read in greyscale.
_VERDICTS = {
    "fragile": (DARK_RED, "white"),
    "borderline": ("#e8897f", BLACK),
    "tips_outside": ("#fbe0dc", BLACK),
    "robust": ("white", BLACK),
}


def draw_league(result: Any, canvas: Canvas) -> None:
    """Every comparison of the network, row against column, shaded by how fragile it is."""
    names = wording.treatments(result)
    size = len(names) - 1
    canvas.set_size_inches(max(5, 1.5 + 1.45 * size), 1.7 + 0.85 * size)
    axes = canvas.subplots()
    rows = wording.deciding(result)
    measure = rows[0]["measure"]
    for row in (row for row in rows if row["measure"] == measure):
        x, y = names.index(row["comparator"]), names.index(row["treatment"]) - 1
        fill, ink = _VERDICTS[row["verdict"]]
        estimate = wording.original_row(result, row)
        lines = [f"{number(estimate['lower'], 2)} to {number(estimate['upper'], 2)}"]
        lines.append(
            "does not tip" if row["verdict"] == "robust" else f"tips: {percent(row['probability'])}"
        )
        axes.add_patch(Rectangle((x, y), 1, 1, facecolor=fill, edgecolor=GREY))
        weight = "normal" if row["conclusion"] == "across" else "bold"
        style: Any = {"ha": "center", "va": "center", "color": ink}
        axes.text(x + 0.5, y + 0.24, number(estimate["median"]), size=10, weight=weight, **style)
        axes.text(x + 0.5, y + 0.65, "\n".join(lines), size=8, **style)
    labels = [textwrap.fill(name, 16) for name in names]
    axes.set(xlim=(-0.01, size + 0.01), ylim=(size + 0.01, -0.01), frame_on=False)
    axes.set_xticks(np.arange(size) + 0.5, labels[:-1])
    axes.set_yticks(np.arange(size) + 0.5, labels[1:])
    axes.tick_params(length=0)
    canvas.suptitle(
        f"{wording.measure_name(measure)}, row against column, with its "
        f"{wording.interval_name(result)}\nand tipping probability. "
        f"Bold: the interval excludes {rows[0]['null']:g}.",
        size=9,
    )
    handles = [
        Patch(facecolor=fill, edgecolor=GREY, label=verdict.replace("_", " "))
        for verdict, (fill, _) in _VERDICTS.items()
    ]
    canvas.legend(handles=handles, loc="outside lower center", ncols=4, fontsize=8)


def draw_ranks(result: Any, canvas: Canvas) -> None:
    """Each treatment's probability of each rank as rho moves; rank 1 is the lowest risk."""
    names, rho = wording.treatments(result), wording.parameter_row(result)
    colours = colormaps["cividis"](np.linspace(0, 1, len(names)))
    for name, axes in zip(names, panel_grid(canvas, len(names)), strict=True):
        own = result.ranks[result.ranks["treatment"] == name].dropna()
        shares = own.pivot(index="rank", columns="rho", values="probability")
        layers = axes.stackplot(shares.columns, shares, colors=colours, edgecolor=PALE, lw=0.3)
        axes.axvline(rho["median"], color="white", linewidth=2.5)
        median = axes.axvline(rho["median"], color=BLUE, linestyle="--", linewidth=1.2)
        axes.set(xlim=result.settings["rho"], ylim=(0, 1), xlabel="rho")
        panel_title(axes, name)
    labels = ["Rank 1 (lowest risk)", *map(str, range(2, len(names) + 1)), "Median of rho"]
    canvas.supylabel("Probability", size=9)
    canvas.legend([*layers, median], labels, loc="outside lower center", ncols=6, fontsize=8)
