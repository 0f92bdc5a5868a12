"""The figures of a borrowing-of-strength result."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..borrowing.result import BorrowingResult
from ..borrowing.verdict import NOTHING_TO_BORROW
from ..borrowing.words import fit_names, measure_of, natural_interval
from ..results.base import Drawing
from ..results.measures import Quantity, quantity
from ..results.tables import records
from ..results.text import capitalised
from .axes import measure_axis, wrapped
from .canvas import BLACK, BLUE, GREY, PALE, Canvas

_MOST_STUDIES, _MOST_PANELS, _MOST_PANELS_ACROSS = 45, 20, 4
_LABEL_WIDTH = 32


def drawings(result: BorrowingResult) -> dict[str, Drawing]:
    """The figures of a result, the main one first."""
    usual: dict[str, Drawing] = {"weights": draw_weights, "forest": draw_forest}
    several = "comparator" in result.summary and result.verdict != NOTHING_TO_BORROW
    return {"evidence": draw_evidence, **usual} if several else usual


def draw_evidence(result: BorrowingResult, canvas: Canvas) -> None:
    """How much of each comparison's precision is direct, and how much borrowed from the network."""
    summary = result.summary.set_index("outcome")
    names = _chosen(result, canvas, 3 * _MOST_STUDIES)
    shown, rows = summary.loc[names], np.arange(len(names))
    canvas.set_size_inches(6.5, 1.1 + 0.24 * len(names))
    (axes,) = canvas.grid(1, 1)
    _stacked(axes, 100 - shown["bos"].to_numpy(), shown["bos"].to_numpy())
    for row, own in enumerate(records(shown)):
        text = f"{own['bos']:.1f}% ({own['studies']})"
        axes.text(1.02, row, text, transform=axes.get_yaxis_transform(), va="center", size=8)
    axes.text(1.02, 1, "BoS (direct studies)", transform=axes.transAxes, va="bottom", size=8)
    _label_rows(axes, rows, names, 2 * _LABEL_WIDTH)
    axes.set(xlim=(0, 100), ylim=(len(names) - 0.4, -0.6), xlabel="Share of precision (%)")
    canvas.legend(*axes.get_legend_handles_labels(), loc="outside upper left", ncols=2)
    _footnote(canvas, result, names)


def draw_weights(result: BorrowingResult, canvas: Canvas) -> None:
    """Each study's weight in each pooled estimate, split into direct and borrowed."""
    names, every = _chosen(result, canvas, _MOST_PANELS), result.summary["outcome"].tolist()
    at = [every.index(name) for name in names]
    direct, borrowed, labels = (
        result.weights[column].to_numpy().reshape(len(every), -1)[at]
        for column in ("direct", "borrowed", "study")
    )
    shown = np.sort(np.argsort(-(direct + borrowed).max(axis=0), kind="stable")[:_MOST_STUDIES])
    height = _row_height(labels[0, shown]) * len(shown) + 1.1
    panels = _panels(canvas, len(names), (2.8, height), sharex=True, sharey=True)
    for p, (axes, row) in enumerate(zip(panels, records(result.summary.iloc[at]), strict=True)):
        _stacked(axes, direct[p, shown], borrowed[p, shown])
        _label_rows(axes, np.arange(len(shown)), labels[0, shown])
        axes.set(title=_title(row), xlabel="Weight (%)", ylim=(len(shown) - 0.4, -0.6))
        axes.tick_params(labelbottom=True)
    if result.verdict != NOTHING_TO_BORROW:
        canvas.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    studies = labels.shape[1]
    heaviest = f"The {len(shown)} heaviest of {studies:,} studies." if len(shown) < studies else ""
    _footnote(canvas, result, names, heaviest)


def draw_forest(result: BorrowingResult, canvas: Canvas) -> None:
    """The separate and the joint pooled estimates, under the studies' own."""
    names, data, level = (
        _chosen(result, canvas, _MOST_PANELS),
        result.data,
        result.settings["level"],
    )
    plain = all(f"y_{name}" in data for name in names)
    studies = data if plain and len(data) <= _MOST_STUDIES else data.iloc[:0]
    count, measure = len(studies), measure_of(result)
    joint_name, separate_name = map(capitalised, fit_names(result))
    fits = {separate_name: (result.univariate, BLACK), joint_name: (result.summary, BLUE)}
    if result.verdict == NOTHING_TO_BORROW:
        fits = {"Pooled": (result.summary, BLUE)}
    places = count + 0.6 + 1.3 * np.arange(len(fits))
    height = _row_height(studies["study"]) * count + 1.7
    panels = _panels(canvas, len(names), (4, height), sharey=True)
    for axes, name in zip(panels, names, strict=True):
        (row,) = records(result.summary, outcome=name)
        own = quantity("slope") if row["slope"] else measure
        if count:
            _draw_studies(axes, studies, name, own, level)
        for place, (frame, colour) in zip(places, fits.values(), strict=True):
            (fit,) = records(frame, outcome=name)
            corners = np.array([fit[end] for end in ("lower", "estimate", "upper", "estimate")])
            axes.fill(own.scale.natural(corners), place + np.array([0, 0.4, 0, -0.4]), colour)
            text, beside = natural_interval(measure, fit, row["slope"]), axes.get_yaxis_transform()
            axes.text(1.02, place, text, color=colour, transform=beside, va="center", size=8)
        if own.null is not None:
            axes.axvline(own.null, color=GREY, lw=0.6, zorder=0)
        _label_rows(axes, [*range(count), *places], [*studies["study"], *fits])
        axes.set(title=_title(row), ylim=(places[-1] + 0.9, -0.8))
        axes.set_xlabel(f"{capitalised(own.title)} ({100 * level:g}% interval)")
        measure_axis(axes, "x", own)
    _footnote(canvas, result, names)


def _draw_studies(axes: Axes, data: pd.DataFrame, name: str, of: Quantity, level: float) -> None:
    y = data[f"y_{name}"].to_numpy()
    reach = NormalDist().inv_cdf((1 + level) / 2) * np.sqrt(data[f"var_{name}"].to_numpy())
    lower, middle, upper = of.scale.natural(np.array([y - reach, y, y + reach]))
    axes.hlines(range(len(y)), lower, upper, color=GREY, lw=0.8)
    axes.plot(middle, range(len(y)), "s", ms=3, color=GREY)


def _stacked(axes: Axes, direct: np.ndarray, borrowed: np.ndarray) -> None:
    rows = np.arange(len(direct))
    axes.barh(rows, direct, color=PALE, edgecolor=GREY, lw=0.4, label="Direct")
    axes.barh(rows, borrowed, left=direct, color=BLUE, label="Borrowed")
    axes.use_sticky_edges = False


def _chosen(result: BorrowingResult, canvas: Canvas, most: int) -> list[str]:
    names = result.summary["outcome"].tolist()
    return canvas.panels(names, names[:most])


def _footnote(canvas: Canvas, result: BorrowingResult, names: list[str], more: str = "") -> None:
    count = len(result.summary)
    some = f"{len(names)} of {count} estimates." if len(names) < count else ""
    if some or more:
        canvas.supxlabel(f"{some} {more}".strip(), fontsize=9)


def _title(row: Any) -> str:
    bos = "" if row["evidence"] == "direct" else f": BoS\N{NO-BREAK SPACE}{row['bos']:.1f}%"
    return wrapped(row["outcome"] + bos, _LABEL_WIDTH)


def _label_rows(axes: Axes, places: Any, labels: Any, width: int = _LABEL_WIDTH) -> None:
    axes.set_yticks(places, [wrapped(label, width) for label in labels])
    axes.tick_params(axis="y", length=0, labelsize=8)


def _row_height(labels: Any) -> float:
    return 0.17 + 0.11 * max((wrapped(x, _LABEL_WIDTH).count("\n") for x in labels), default=0)


def _panels(canvas: Canvas, count: int, size: tuple[float, float], **sharing: Any) -> list[Axes]:
    across = 3 if count in (5, 6, 9) else min(count, _MOST_PANELS_ACROSS)
    down = -(-count // across)
    canvas.set_size_inches(1.4 + size[0] * across, min(size[1] * down, 60))
    return canvas.grid(count, across, **sharing)
