"""Figures of the studies behind a two-arm tipping analysis."""

import itertools
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes

from ..data.effect_sizes import two_by_two
from ..data.observed import cochrane_correlations, logit_correlation, observed_risks
from ..data.tables import Arms
from ..results.text import interval
from .axes import log_axis
from .canvas import BLACK, BLUE, DARK_RED, GREY, PALE, Canvas

_MOST_LABELLED = 150
_RISK_TICKS = (0.00001, 0.0001, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99, 0.999, 0.9999)


def draw_forest(result: Any, canvas: Canvas) -> None:
    """Each study's odds ratio, above the pooled marginal odds ratio of the arm-based model."""
    arms, level = _arms(result), result.settings["level"]
    rows = _forest_rows(arms, level)
    pooled = result.original[result.original["measure"] == "OR"]
    labelled = len(rows) <= _MOST_LABELLED
    canvas.set_size_inches(7.5, 1.4 + 0.2 * len(rows) if labelled else 9)
    left, axes, right = canvas.subplots(1, 3, sharey=True, width_ratios=(4.4, 3.2, 2.1))
    y, bottom = np.arange(len(rows)), len(rows) + (0.6 if labelled else 0.02 * len(rows))
    axes.hlines(y, rows["lower"], rows["upper"], color=BLACK, linewidth=0.8)
    sizes = (8 + 50 * rows["precision"] / rows["precision"].max()) * (1 if labelled else 0.1)
    faces = np.where(rows["corrected"], "white", BLACK)
    axes.scatter(rows["estimate"], y, sizes, faces, marker="s", edgecolors=BLACK, zorder=3)
    lines = [(-1.2, "Study", arms.treatments[1], arms.reference, f"OR ({100 * level:g}% interval)")]
    if labelled:
        lines += zip(y, rows.index, rows["treated"], rows["control"], rows["text"], strict=True)
    for median, lower, upper in pooled[["median", "lower", "upper"]].to_numpy():
        corners = bottom + (bottom - len(rows)) * np.array([0, -0.6, 0, 0.6])
        axes.fill([lower, median, upper, median], corners, color=BLUE)
        lines.append((bottom, "Arm-based model", "", "", interval(median, lower, upper)))
    _forest_text(left, right, lines)
    axes.axvline(1, color=GREY, linewidth=0.8)
    axes.set(xscale="log", xlabel="Odds ratio", yticks=[], ylim=(2 * bottom - len(rows), -1.8))
    log_axis(axes, "x")
    axes.spines["left"].set_visible(False)
    if rows["corrected"].any():
        _footnote(canvas, "Open squares: 0.5 added to each cell, for display only.")


def draw_risks(result: Any, canvas: Canvas) -> None:
    """Each study's treated risk against its control risk, with a dashed line if it has one arm."""
    arms = _arms(result)
    risks, size = observed_risks(arms).to_numpy(), arms.by_study("n").sum(axis=1).to_numpy()
    control, treated = risks.T
    canvas.set_size_inches(4.8, 5.3)
    axes = canvas.subplots()
    odds = np.array([np.nanmin(risks), np.nanmax(risks)])
    odds = odds / (1 - odds) * [0.6, 1 / 0.6]
    limits = tuple(odds / (1 + odds))
    axes.set(xscale="logit", yscale="logit", xlim=limits, ylim=limits, aspect="equal")
    axes.plot(limits, limits, color=GREY, linewidth=0.8, label="Equal risks")
    dashed: Any = {"colors": BLACK, "linestyles": "dashed", "linewidth": 0.7}
    if np.isnan(risks).any():
        axes.vlines(control[np.isnan(treated)], *limits, label="Study with one arm", **dashed)
        axes.hlines(treated[np.isnan(control)], *limits, **dashed)
    areas = 15 + 160 * np.sqrt(size / size.max())
    axes.scatter(control, treated, areas, BLUE, alpha=0.55, edgecolors=BLACK, label="Study")
    ticks = [tick for tick in _RISK_TICKS if limits[0] < tick < limits[1]]
    for axis, name in zip((axes.xaxis, axes.yaxis), arms.treatments, strict=True):
        axis.set(
            major_locator=ticker.FixedLocator(ticks) if len(ticks) > 2 else ticker.MaxNLocator(5),
            major_formatter=ticker.FuncFormatter(lambda risk, _: f"{100 * risk:g}%"),
            minor_locator=ticker.NullLocator(),
            label_text=f"Risk: {_short(name, 50)}",
        )
    canvas.legend(loc="outside upper center", ncols=3)
    _footnote(
        canvas, "Logit scales. Larger circles: more patients. 0.5 added where a cell is zero."
    )


def draw_correlations(result: Any, canvas: Canvas) -> None:
    """The correlation between the arms' logits in Cochrane meta-analyses, and in these studies."""
    table = cochrane_correlations()
    fewest, x = table["fewest_studies"].tolist(), np.arange(len(table))
    canvas.set_size_inches(6.4, 4.2)
    axes = canvas.subplots()
    axes.fill_between(x, table["p5"], table["p95"], color=PALE, label="5th to 95th percentile")
    axes.fill_between(x, table["p25"], table["p75"], color=GREY, alpha=0.6, label="25th to 75th")
    axes.plot(x, table["p50"], "o-", color=BLACK, markersize=3, label="Median")
    studies, own = (0, np.nan) if result is None else logit_correlation(_arms(result))
    if studies >= fewest[0] and np.isfinite(own):
        place = np.searchsorted(fewest, studies, side="right") - 1
        axes.plot(place, own, "D", color=DARK_RED, mec="white", label=f"These studies: {own:.2f}")
    names = [f"{a}" if b == a + 1 else f"{a}–{b - 1}" for a, b in itertools.pairwise(fewest)]
    axes.set_xticks(x, [*names, f"{fewest[-1]}+"])
    axes.set(
        ylim=(-1.03, 1.03), xlabel="Studies with both arms", ylabel="Correlation of arm logits"
    )
    axes.legend(loc="lower right")
    _footnote(
        canvas,
        f"{table['analyses'].sum():,} distinct Cochrane meta-analyses, from Pairwise70 (M. Arai). "
        "Pearson correlation of observed logits.",
    )


def _arms(result: Any) -> Arms:
    return Arms(result.data, result.settings["reference"])


def _forest_rows(arms: Arms, level: float) -> pd.DataFrame:
    events, n = arms.by_study("events"), arms.by_study("n")
    (events_c, events_t), (n_c, n_t) = events.to_numpy().T, n.to_numpy().T
    yi, vi, corrected = two_by_two("OR", events_t, n_t, events_c, n_c)
    one_arm = (n_t == 0) | (n_c == 0)
    no_events, only_events = events_t + events_c == 0, events_t + events_c == n_t + n_c
    reasons = np.select(
        [one_arm, no_events, only_events], ["one arm", "no events", "all events"], ""
    )
    yi[reasons != ""] = np.nan
    margin = NormalDist().inv_cdf((1 + level) / 2) * np.sqrt(vi)
    ends = np.exp([yi, yi - margin, yi + margin])
    counts = (events.astype(str) + "/" + n.astype(str)).where(n > 0, "–")
    rows = pd.DataFrame(ends.T, index=n.index, columns=["estimate", "lower", "upper"])
    return rows.assign(
        precision=1 / vi,
        corrected=corrected & (reasons == ""),
        control=counts.iloc[:, 0],
        treated=counts.iloc[:, 1],
        text=[reason or interval(*row) for reason, row in zip(reasons, ends.T, strict=True)],
    )


def _forest_text(left: Axes, right: Axes, lines: list[Any]) -> None:
    columns = ((left, 0, "left", 25), (left, 0.77, "right", 13), (left, 1, "right", 10))
    for height, *cells in lines:
        for (axes, x, side, width), cell in zip(
            (*columns, (right, 0, "left", 30)), cells, strict=True
        ):
            weight = "bold" if height < 0 or not cells[1] else "normal"
            shown = cell if cell[:1].isdigit() and "/" in cell else _short(cell, width)
            text = axes.text(x, height, shown, ha=side, va="center", size=7.5, weight=weight)
            text.set_in_layout(False)
    left.set_axis_off()
    right.set_axis_off()


def _short(text: str, width: int) -> str:
    """Cut from the middle, since a label's year is at its end."""
    return text if len(text) <= width else f"{text[: width - 7]}…{text[-6:]}"


def _footnote(canvas: Canvas, text: str) -> None:
    canvas.supxlabel(text, size=7, x=0.01, ha="left")
