"""Figures of a sweep: estimates against the parameter, and their relative change."""

import itertools
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from .. import checks
from ..results.base import Drawing
from ..tipping.text.subjects import Subject, Subjects
from . import forest, network, studies
from .axes import implied_labels, measure_axis, on_page, panel_grid, panel_title, parameter_axis
from .canvas import BLACK, BLUE, DARK_RED, GREY, PALE, RED, Canvas

_MOST_ESTIMATES = 11
_MOST_REACH = 3
_MUTED = "#555555"
_TIPPED: Any = {"facecolor": "white", "hatch": "////", "edgecolor": RED, "linewidth": 0}
_TIPPED_INSIDE: Any = _TIPPED | {"hatch": "xxxxx", "edgecolor": DARK_RED}


def drawings(result: Any) -> dict[str, Drawing]:
    """The figures that the model of `result` has, the main one first."""
    known = {
        "curves": draw_curves,
        "change": draw_change,
        "forest": forest.draw_forest,
        "league": network.draw_league,
        "ranks": network.draw_ranks,
        "risks": studies.draw_risks,
        "cochrane": studies.draw_correlations,
    }
    return {name: known[name] for name in result.words().figures()} or {"verdict": draw_verdict}


def brief_drawings(result: Any) -> dict[str, Drawing]:
    """The main figure, with a panel for the verdict's measure alone."""
    name, draw = next(iter(drawings(result).items()))
    return {name: draw_leading_curves if draw is draw_curves else draw}


def draw_leading_curves(result: Any, canvas: Canvas) -> None:
    """The estimate and its interval as the parameter moves, hatched where the conclusion tips."""
    draw_curves(result, canvas, leading_only=True)
    axes, *others = canvas.axes
    if not others and "\n" not in axes.get_title():
        # The usual figure, for which measuring every label would take as long as drawing it.
        canvas.figure.set_layout_engine("none")
        axes.set_position((0.14, 0.31, 0.8, 0.51))
        axes.xaxis.set_label_coords(0.5, -0.17)
        axes.yaxis.set_label_coords(0, 0.5)


def draw_verdict(result: Any, canvas: Canvas) -> None:
    """Why there is no estimate to draw."""
    canvas.set_size_inches(6, 1.6)
    axes = canvas.subplots()
    axes.text(0, 0.5, result.findings().lead(), va="center", wrap=True)
    axes.set_axis_off()


def draw_curves(result: Any, canvas: Canvas, leading_only: bool = False) -> None:
    """Each estimate and its interval as the parameter moves, hatched where the conclusion tips."""
    found = result.subjects()
    along, extras = _Along(found), found.words.extra_curves()
    density = [] if found.posterior is None else [found.axis.name]
    subjects, names = _panels(found, canvas, density, list(extras), leading_only)
    drawn = [subjects[name] for name in names if name in subjects]
    for name, axes in zip(names, panel_grid(canvas, len(names)), strict=True):
        if name in density:
            along.density(axes)
        elif name in extras:
            along.extra(axes, drawn or found.deciding, name, extras[name])
        else:
            along.estimate(axes, subjects[name])
    symbol = found.axis.symbol
    handles: list[Any] = [
        Line2D([], [], color=BLACK, label=f"Estimate, {found.words.interval_name()}")
    ]
    if density:
        handles.append(Line2D([], [], color=GREY, label=f"The same, outside {symbol}'s interval"))
    if not np.isnan(along.median):
        label = f"At {symbol}'s median" if density else "As assumed"
        handles.append(Line2D([], [], color=BLUE, marker="o", ls="", label=label))
    else:
        handles.append(Line2D([], [], color=BLUE, linewidth=1, label="Original result"))
    if flips := [flip for subject in drawn for flip in subject.flips]:
        handles.append(Patch(**_TIPPED, label="The conclusion tips"))
    if density and any(flip["in_interval"] for flip in flips):
        handles.append(Patch(**_TIPPED_INSIDE, label=f"It tips inside {symbol}'s interval"))
    along.finish(canvas, handles)


def draw_change(result: Any, canvas: Canvas) -> None:
    """Each estimate's change from the original as the parameter moves, with the thresholds."""
    found = result.subjects()
    along, (subjects, names) = _Along(found), _panels(found, canvas, [], [])
    for name, axes in zip(names, panel_grid(canvas, len(names)), strict=True):
        along.change(axes, subjects[name])
    symbol, weighed = found.axis.symbol, found.posterior is not None
    sizes = ", ".join(f"±{100 * threshold:g}%" for threshold in result.settings["thresholds"])
    handles = [Line2D([], [], color=GREY, linestyle=":", label=f"Thresholds, {sizes}")]
    if weighed:
        handles += [
            Line2D([], [], color=RED, linewidth=3.2, label=f"Inside {symbol}'s interval"),
            Line2D([], [], color=BLACK, linewidth=1, label="Outside it"),
        ]
    if not np.isnan(along.median):
        label = f"Median of {symbol}" if weighed else "As assumed"
        handles.append(Line2D([], [], color=BLUE, linestyle="--", linewidth=1, label=label))
    scale = ", as analysed" if any(subjects[name].transformed for name in names) else ""
    canvas.supylabel(f"Change in the estimate{scale}", size=9)
    along.finish(canvas, handles)


def _panels(
    found: Subjects, canvas: Canvas, before: list[str], after: list[str], leading_only: bool = False
) -> tuple[dict[str, Subject], list[str]]:
    """The estimates that can be drawn, under their panels' names, and the panels to draw."""
    curved = found.tables["curve"]["measure"].unique().tolist()
    measures = found.leading if leading_only else found.words.panels(found.leading)
    if (measure := canvas.measure()) is not None:
        measures = [checks.choice("measure", measure, curved)]
    usual = found.of(measures)
    subjects: dict[str, Subject] = {}
    for subject in [*usual, *found.of(curved)]:
        if subject not in subjects.values():
            brief = subject.about or subject.measure
            subjects[f"{subject.measure}, {brief}" if brief in subjects else brief] = subject
    names = list(subjects)[: len(usual)]
    if len(names) > _MOST_ESTIMATES:
        order = [subject.keys for subject in found.by_worry] + [s.keys for s in usual]
        names = sorted(names, key=lambda name: order.index(subjects[name].keys))[:_MOST_ESTIMATES]
        if not canvas.chose("panels") and not canvas.own_axes:
            canvas.suptitle(f"The {len(names)} of {len(usual)} that are likeliest to tip")
    default = names if leading_only else [*before, *names, *after]
    if len(canvas.own_axes) == 1:
        default = names[:1]
    return subjects, canvas.panels(
        [*before, *subjects, *after], default[: len(canvas.own_axes) or None]
    )


class _Along:
    """Draws panels along the swept parameter."""

    def __init__(self, found: Subjects) -> None:
        self.found, self.axis = found, found.axis
        self.search = found.words.settings[self.axis.name]
        # With no posterior, every value is as plausible as any other.
        self.lower, self.median, self.upper = self.search[0], found.words.assumed(), self.search[1]
        if (row := found.posterior) is not None:
            self.lower, self.median, self.upper = row["lower"], row["median"], row["upper"]

    def density(self, axes: Axes) -> None:
        x, density = self.found.tables["density"][[self.axis.name, "density"]].to_numpy().T
        # Equal areas on the page are equal probabilities.
        step = 1e-6
        ends = self.axis.drawn.natural(on_page(self.axis, x) + np.array([[-step], [step]]))
        density = density * (ends[1] - ends[0]) / (2 * step)
        inside = _between(x, self.lower, self.upper)
        height = self._at(inside, x, density)
        axes.plot(x, density, color=GREY, linewidth=1)
        axes.plot(inside, height, color=BLACK, linewidth=1.4)
        axes.fill_between(inside, height, color=PALE, linewidth=0)
        if len(self.found.deciding) == 1:
            self._hatch(axes, self.found.deciding[0], x, 0 * x, density)
        peak = self._at(self.median, x, density)
        axes.plot(self.median, peak, "o", color=BLUE, markersize=4, clip_on=False)
        span = min(self.search[0], self.lower), max(self.search[1], self.upper)
        parameter_axis(axes, self.axis, *span)
        axes.set(ylim=(0, None), yticks=[])
        panel_title(axes, f"Posterior of {self.axis.symbol}")

    def estimate(self, axes: Axes, subject: Subject) -> None:
        curve = subject.rows_of(self.found.tables["curve"])
        x = curve[self.axis.name].to_numpy()
        low, middle, high = subject.natural(curve[["lower", "median", "upper"]]).T
        inside = _between(x, self.lower, self.upper)
        bottom, top = (self._at(inside, x, y) for y in (low, high))
        axes.fill_between(inside, bottom, top, color=PALE, linewidth=0)
        for y, width in ((low, 0.9), (middle, 1.7), (high, 0.9)):
            axes.plot(x, y, color=GREY, linewidth=width)
            axes.plot(inside, self._at(inside, x, y), color=BLACK, linewidth=width)
        if not np.isnan(subject.null):
            axes.axhline(subject.null, color=BLACK, linestyle="--", linewidth=0.7)
        self._hatch(axes, subject, x, low, high)
        if x[0] <= self.median <= x[-1]:
            ends = [self._at(self.median, x, y) for y in (low, middle, high)]
            style: Any = {"color": BLUE, "marker": "o", "markersize": 4, "zorder": 4}
            axes.plot([self.median] * 3, ends, markevery=[1], **style)
        elif np.isnan(self.median):  # the original result lies at no one value
            for height, dashes in zip(subject.limits(), ("-", ":", ":"), strict=True):
                axes.axhline(height, color=BLUE, linestyle=dashes, linewidth=1, zorder=4)
        if len(inside) and not subject.quantity.is_ratio and self.found.posterior is not None:
            _keep_in_view(axes, [*bottom, *top, subject.null])
        measure_axis(axes, "y", subject.quantity)
        parameter_axis(axes, self.axis, *self.search)
        panel_title(axes, subject.title)

    def change(self, axes: Axes, subject: Subject) -> None:
        panel_title(axes, subject.title)
        parameter_axis(axes, self.axis, *self.search)
        curve = subject.rows_of(self.found.tables["curve"])
        x, change = curve[[self.axis.name, "relative_change"]].to_numpy().T
        if np.isnan(change).all():
            text = "Too near zero for a relative\nchange to mean anything"
            axes.text(0.5, 0.5, text, ha="center", transform=axes.transAxes, size=8)
            axes.set_yticks([])
            return
        axes.axhline(0, color=GREY, linewidth=0.6)
        for threshold in self.found.words.settings["thresholds"]:
            for height in (-threshold, threshold):
                axes.axhline(height, color=GREY, linestyle=":", linewidth=0.9)
        axes.plot(x, change, color=BLACK, linewidth=1)
        if self.found.posterior is not None:
            inside = _between(x, self.lower, self.upper)
            axes.plot(inside, self._at(inside, x, change), color=RED, linewidth=3.2, zorder=3)
        axes.axvline(self.median, color=BLUE, linestyle="--", linewidth=1)
        axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))

    def extra(self, axes: Axes, subjects: list[Subject], column: str, title: str) -> None:
        for subject, dashes in zip(subjects, itertools.cycle(["-", "--", ":", "-."]), strict=False):
            curve = subject.rows_of(self.found.tables["curve"])
            axes.plot(curve[self.axis.name], curve[column], linestyle=dashes)
        axes.legend(axes.lines, [subject.about for subject in subjects], fontsize=7)
        axes.set_ylim(0, None)
        parameter_axis(axes, self.axis, *self.search)
        panel_title(axes, title)

    def finish(self, canvas: Canvas, handles: list[Any]) -> None:
        for axes in canvas.top_row():
            if not (labels := implied_labels(self.found, ticks := axes.get_xticks().tolist())):
                break
            # As minor ticks of the same axis, since a secondary axis would not share its scale.
            axes.xaxis.remove_overlapping_locs = False
            axes.set_xticks(ticks, labels, minor=True)
            above = {"top": True, "labeltop": True, "bottom": False, "labelbottom": False}
            axes.tick_params("x", which="minor", labelsize=7, colors=_MUTED, pad=1, **above)
            axes.spines["top"].set(visible=True, color=_MUTED)
            style: Any = {"textcoords": "offset points", "ha": "center", "size": 7, "c": _MUTED}
            axes.annotate(
                f"Implied {self.axis.implies}", (0.5, 1), (0, 14), "axes fraction", **style
            )
            axes.set_title(axes.get_title(), size=axes.title.get_fontsize(), y=1, pad=26)
        columns = 3 if len(canvas.axes) > 2 and len(canvas.axes) != 4 else 2
        canvas.legend(handles=handles, loc="outside lower center", ncols=columns, fontsize=8)

    def _at(self, values: Any, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.interp(on_page(self.axis, values), on_page(self.axis, x), y)

    def _hatch(self, axes: Axes, subject: Subject, x: np.ndarray, *bounds: np.ndarray) -> None:
        """Mark the stretches that tip, more heavily inside the parameter's interval."""
        for flip in subject.flips:
            parts = [(flip["start"], flip["end"], _TIPPED)]
            if self.found.posterior is not None:
                start, end = max(flip["start"], self.lower), min(flip["end"], self.upper)
                parts.append((start, end, _TIPPED_INSIDE))
            for start, end, style in parts:
                part = _between(x, start, end)
                edges = [self._at(part, x, y) for y in bounds]
                axes.fill_between(part, edges[0], edges[1], **style)
                for edge in edges:
                    axes.plot(part, edge, color=style["edgecolor"], linewidth=1.1)


def _keep_in_view(axes: Axes, heights: list[float]) -> None:
    """Cut off intervals at implausible values, where they would flatten all the rest."""
    least, most = np.nanmin(heights), np.nanmax(heights)
    reach, (bottom, top) = _MOST_REACH * (most - least), axes.get_ylim()
    ends = np.clip([least - reach, most + reach], bottom, top)
    if ends[0] > bottom or ends[1] < top:
        axes.set_ylim(max(ends[0], min(0, axes.dataLim.y0)), ends[1])


def _between(x: np.ndarray, start: float, end: float) -> np.ndarray:
    """The part of the grid from `start` to `end`, with those two as its ends."""
    start, end = max(start, x[0]), min(end, x[-1])
    return np.concatenate([[start], x[(x > start) & (x < end)], [end]]) if start < end else x[:0]
