"""Figures of a sweep: estimates against the parameter, and their relative change."""

import itertools
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..data.tables import LOG_MEASURES
from ..results.base import Drawing
from ..tipping.text import wording
from . import network, studies
from .axes import log_axis, panel_grid, panel_title
from .canvas import BLACK, BLUE, DARK_RED, GREY, PALE, RED, Canvas

_MOST_PANELS = 12
_TIPPED: Any = {"facecolor": "white", "hatch": "////", "edgecolor": RED, "linewidth": 0}
_TIPPED_INSIDE: Any = _TIPPED | {"hatch": "xxxxx", "edgecolor": DARK_RED}


def drawings(result: Any) -> dict[str, Drawing]:
    """The figures that apply to `result`, the main one first."""
    found: dict[str, Drawing] = {}
    if len(result.ranks):
        found["league"] = network.draw_league
    if len(result.curve):
        found |= {"curves": draw_curves, "change": draw_change}
    if len(result.ranks):
        found["ranks"] = network.draw_ranks
    if result.settings["model"] == "arm" and "comparator" not in result.original:
        found |= {
            "forest": studies.draw_forest,
            "risks": studies.draw_risks,
            "cochrane": studies.draw_correlations,
        }
    return found or {"verdict": draw_verdict}


def draw_verdict(result: Any, canvas: Canvas) -> None:
    """Why there is no estimate to draw."""
    canvas.set_size_inches(6, 1.6)
    canvas.figure.text(0.03, 0.5, wording.verdict(result), va="center", wrap=True)


def draw_curves(result: Any, canvas: Canvas) -> None:
    """Each estimate and its interval as the parameter moves, hatched where the conclusion tips."""
    rows, weighed = _subjects(result, canvas), not result.density.empty
    borrowing = "bos" in result.curve
    panels = panel_grid(canvas, len(rows) + (weighed or borrowing))
    if weighed:
        _density(result, panels.pop(0))
    if borrowing:
        _borrowing(result, rows, panels.pop())
    for row, axes in zip(rows, panels, strict=True):
        _estimate(result, row, axes)
    name = wording.symbol(result)
    handles: list[Any] = [
        Line2D([], [], color=BLACK, label=f"Estimate, {wording.interval_name(result)}")
    ]
    tips = result.ranges[result.ranges["criterion"] == "interval"]
    if weighed:
        handles += [
            Line2D([], [], color=GREY, label=f"The same, outside {name}'s interval"),
            Line2D([], [], color=BLUE, marker="o", ls="", label=f"At {name}'s median"),
        ]
    elif result.settings["assumed"] is not None:
        handles.append(Line2D([], [], color=BLUE, marker="o", ls="", label="As assumed"))
    if len(tips):
        handles.append(Patch(**_TIPPED, label="The conclusion tips"))
    if weighed and tips["in_interval"].any():
        handles.append(Patch(**_TIPPED_INSIDE, label=f"It tips inside {name}'s interval"))
    _finish(result, canvas, handles)


def draw_change(result: Any, canvas: Canvas) -> None:
    """Each estimate's change from the original as the parameter moves, with the thresholds."""
    rows = _subjects(result, canvas)
    lower, median, upper = _plausible(result)
    for row, axes in zip(rows, panel_grid(canvas, len(rows)), strict=True):
        panel_title(axes, wording.subject(row))
        axes.set_xlim(*_limits(result))
        curve = wording.matching(result.curve, row)
        x, change = curve[[result.parameter, "relative_change"]].to_numpy().T
        if np.isnan(change).all():
            text = "Too near zero for a relative\nchange to mean anything"
            axes.text(0.5, 0.5, text, ha="center", transform=axes.transAxes, size=8)
            axes.set_yticks([])
            continue
        axes.axhline(0, color=GREY, linewidth=0.6)
        for threshold in result.settings["thresholds"]:
            for height in (-threshold, threshold):
                axes.axhline(height, color=GREY, linestyle=":", linewidth=0.9)
        axes.plot(x, change, color=BLACK, linewidth=1)
        if not result.density.empty:
            inside = _between(x, lower, upper)
            axes.plot(inside, np.interp(inside, x, change), color=RED, linewidth=3.2, zorder=3)
        axes.axvline(median, color=BLUE, linestyle="--", linewidth=1)
        axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    name = wording.symbol(result)
    sizes = ", ".join(f"±{100 * threshold:g}%" for threshold in result.settings["thresholds"])
    handles = [Line2D([], [], color=GREY, linestyle=":", label=f"Thresholds, {sizes}")]
    if not result.density.empty:
        handles += [
            Line2D([], [], color=RED, linewidth=3.2, label=f"Inside {name}'s interval"),
            Line2D([], [], color=BLACK, linewidth=1, label="Outside it"),
        ]
    if not np.isnan(median):
        label = "As assumed" if result.density.empty else f"Median of {name}"
        handles.append(Line2D([], [], color=BLUE, linestyle="--", linewidth=1, label=label))
    canvas.supylabel("Change from the original estimate", size=9)
    _finish(result, canvas, handles)


def _subjects(result: Any, canvas: Canvas) -> list[Any]:
    """What gets a panel: the paper's five measures, or whatever the verdict is about."""
    if "risk_t" in set(result.original["measure"]):
        return [{"measure": name} for name in ("risk_t", "risk_c", "OR", "RR", "RD")]
    rows = wording.deciding(result)
    if len(rows) >= _MOST_PANELS:
        canvas.suptitle(f"The {_MOST_PANELS - 1} of {len(rows)} that are likeliest to tip")
        rows.sort(key=lambda row: (row["verdict"] == "robust", -row["probability"]))
    return rows[: _MOST_PANELS - 1]


def _plausible(result: Any) -> tuple[float, float, float]:
    """The parameter's interval and median; with no posterior, all values and that assumed."""
    if (row := wording.parameter_row(result)) is not None:
        return row["lower"], row["median"], row["upper"]
    assumed = result.settings["assumed"]
    return -np.inf, np.nan if assumed is None else assumed, np.inf


def _limits(result: Any) -> tuple[float, float]:
    start, end = result.settings[result.parameter]
    return start - 0.03 * (end - start), end + 0.03 * (end - start)


def _between(x: np.ndarray, start: float, end: float) -> np.ndarray:
    """The part of the grid from `start` to `end`, with those two as its ends."""
    start, end = max(start, x[0]), min(end, x[-1])
    return np.concatenate([[start], x[(x > start) & (x < end)], [end]]) if start < end else x[:0]


def _density(result: Any, axes: Axes) -> None:
    x, density = result.density[result.parameter].to_numpy(), result.density["density"].to_numpy()
    lower, median, upper = _plausible(result)
    inside = _between(x, lower, upper)
    axes.plot(x, density, color=GREY, linewidth=1)
    axes.plot(inside, np.interp(inside, x, density), color=BLACK, linewidth=1.4)
    axes.fill_between(inside, np.interp(inside, x, density), color=PALE, linewidth=0)
    if len(rows := wording.deciding(result)) == 1:
        _hatch(result, rows[0], axes, x, 0 * x, density)
    axes.plot(median, np.interp(median, x, density), "o", color=BLUE, markersize=4, clip_on=False)
    start, end = _limits(result)
    axes.set(xlim=(min(start, lower), max(end, upper)), ylim=(0, None))
    axes.set_title(f"Posterior density of {result.parameter}")


def _estimate(result: Any, row: Any, axes: Axes) -> None:
    curve = wording.matching(result.curve, row)
    x, low, middle, high = curve[[result.parameter, "lower", "median", "upper"]].to_numpy().T
    lower, median, upper = _plausible(result)
    inside = _between(x, lower, upper)
    axes.fill_between(inside, *(np.interp(inside, x, y) for y in (low, high)), color=PALE, lw=0)
    for y, width in ((low, 0.9), (middle, 1.7), (high, 0.9)):
        axes.plot(x, y, color=GREY, linewidth=width)
        axes.plot(inside, np.interp(inside, x, y), color=BLACK, linewidth=width)
    for null in wording.matching(result.conclusions, row)["null"]:
        axes.axhline(null, color=BLACK, linestyle="--", linewidth=0.7)
        _hatch(result, row, axes, x, low, high)
    if x[0] <= median <= x[-1]:
        ends = [np.interp(median, x, y) for y in (low, middle, high)]
        axes.plot([median] * 3, ends, color=BLUE, marker="o", markevery=[1], markersize=4, zorder=4)
    if row["measure"] in (*LOG_MEASURES, "conditional_OR"):
        log_axis(axes, "y")
    axes.set_xlim(*_limits(result))
    panel_title(axes, wording.subject(row))


def _hatch(result: Any, row: Any, axes: Axes, x: np.ndarray, *bounds: np.ndarray) -> None:
    """Mark the stretches that tip, more heavily inside the parameter's interval."""
    lower, _, upper = _plausible(result)
    for flip in wording.flips(result, row):
        parts = [(flip["start"], flip["end"], _TIPPED)]
        if not result.density.empty:
            parts.append((max(flip["start"], lower), min(flip["end"], upper), _TIPPED_INSIDE))
        for start, end, style in parts:
            part = _between(x, start, end)
            axes.fill_between(part, *(np.interp(part, x, y) for y in bounds), **style)
            for y in bounds:
                axes.plot(part, np.interp(part, x, y), color=style["edgecolor"], linewidth=1.1)


def _borrowing(result: Any, rows: list[Any], axes: Axes) -> None:
    for row, dashes in zip(rows, itertools.cycle(["-", "--", ":", "-."]), strict=False):
        curve = wording.matching(result.curve, row)
        axes.plot(curve[result.parameter], curve["bos"], linestyle=dashes)
    axes.legend(axes.lines, [wording.subject(row) for row in rows], fontsize=7)
    axes.set(xlim=_limits(result), ylim=(0, None), title="Borrowing of strength (%)")


def _finish(result: Any, canvas: Canvas, handles: list[Any]) -> None:
    for axes in canvas.axes:
        axes.set_xlabel(result.parameter.replace("_correlation", "-study correlation"))
    columns = 3 if canvas.figure.get_figwidth() > 6.5 else 2
    canvas.legend(handles=handles, loc="outside lower center", ncols=columns, fontsize=8)
