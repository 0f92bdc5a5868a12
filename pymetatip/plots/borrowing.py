"""The figures of a borrowing-of-strength result."""

from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..results.base import Drawing
from ..results.text import interval
from .canvas import BLACK, BLUE, GREY, PALE, Canvas

if TYPE_CHECKING:
    from ..borrowing.result import BorrowingResult

_MOST_STUDIES, _MOST_PANELS_ACROSS = 45, 4
_SCALES = {"OR": "Log odds ratio", "RR": "Log risk ratio", "RD": "Risk difference"}


def drawings(result: "BorrowingResult") -> dict[str, Drawing]:
    """The figures of a result, the main one first."""
    return {"weights": draw_weights, "forest": draw_forest}


def draw_weights(result: "BorrowingResult", canvas: Canvas) -> None:
    """Each study's weight in each pooled estimate, split into direct and borrowed."""
    names = result.summary["outcome"].tolist()
    shape = (len(names), len(result.data))
    direct, borrowed = (
        result.weights[column].to_numpy().reshape(shape) for column in ("direct", "borrowed")
    )
    shown = np.sort(np.argsort(-(direct + borrowed).max(axis=0), kind="stable")[:_MOST_STUDIES])
    panels = _panels(canvas, len(names), (2.8, 0.17 * len(shown) + 1.1), sharex=True, sharey=True)
    for p, (axes, bos) in enumerate(zip(panels, result.summary["bos"], strict=True)):
        rows = np.arange(len(shown))
        axes.barh(rows, direct[p, shown], color=PALE, edgecolor=GREY, lw=0.4, label="Direct")
        axes.barh(rows, borrowed[p, shown], left=direct[p, shown], color=BLUE, label="Borrowed")
        axes.set_yticks(rows, [short(study) for study in result.data["study"].iloc[shown]])
        axes.set(title=f"{short(names[p])}: BoS {bos:.1f}%", xlabel="Weight (%)")
        axes.set_ylim(len(shown) - 0.4, -0.6)
        axes.tick_params(axis="y", length=0, labelsize=8)
    canvas.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    if len(shown) < shape[1]:
        canvas.supxlabel(f"The {len(shown)} heaviest of {shape[1]:,} studies", fontsize=9)


def draw_forest(result: "BorrowingResult", canvas: Canvas) -> None:
    """The univariate and multivariate pooled estimates, under the studies' own."""
    joint, alone, data = result.summary, result.univariate, result.data
    plain = all(f"y_{name}" in data for name in joint["outcome"])
    studies = data if plain and len(data) <= _MOST_STUDIES else data.iloc[:0]
    count, level = len(studies), result.settings["level"]
    panels = _panels(canvas, len(joint), (4, 0.17 * count + 1.7), sharey=True)
    for axes, (p, name) in zip(panels, enumerate(joint["outcome"]), strict=True):
        if count:
            _draw_studies(axes, studies, name, level)
        for row, fit, colour in ((count + 0.6, alone, BLACK), (count + 1.9, joint, BLUE)):
            lower, middle, upper = fit[["lower", "estimate", "upper"]].iloc[p]
            axes.fill([lower, middle, upper, middle], row + np.array([0, 0.4, 0, -0.4]), colour)
            text, beside = interval(middle, lower, upper), axes.get_yaxis_transform()
            axes.text(1.02, row, text, color=colour, transform=beside, va="center", size=8)
        axes.axvline(0, color=GREY, lw=0.6, zorder=0)
        scale = _SCALES.get(result.settings["measure"], "Estimate")
        axes.set_xlabel(f"{scale} ({100 * level:g}% interval)")
        axes.set_title(f"{short(name)}: BoS {joint['bos'].iloc[p]:.1f}%")
        labels = [*map(short, studies["study"]), "Univariate", "Multivariate"]
        axes.set_yticks([*range(count), count + 0.6, count + 1.9], labels)
        axes.set_ylim(count + 2.8, -0.8)
        axes.tick_params(axis="y", length=0, labelsize=8)


def _draw_studies(axes: Axes, data: pd.DataFrame, name: str, level: float) -> None:
    reach = NormalDist().inv_cdf((1 + level) / 2) * np.sqrt(data[f"var_{name}"])
    axes.errorbar(data[f"y_{name}"], range(len(data)), xerr=reach, fmt="s", ms=3, c=GREY, lw=0.8)


def _panels(canvas: Canvas, count: int, size: tuple[float, float], **sharing: Any) -> list[Axes]:
    across = min(count, _MOST_PANELS_ACROSS)
    down = -(-count // across)
    canvas.set_size_inches(1.4 + size[0] * across, min(size[1] * down, 60))
    return canvas.grid(count, across, **sharing)


def short(label: str, most: int = 32) -> str:
    return label if len(label) <= most else label[: most - 1] + "…"
