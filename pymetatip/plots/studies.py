"""Figures of the studies behind an analysis of two arms with events."""

import itertools
from typing import Any

import numpy as np
from matplotlib import ticker

from ..data.observed import cochrane_correlations, logit_correlation, observed_risks
from .axes import wrapped
from .canvas import BLACK, BLUE, DARK_RED, GREY, PALE, Canvas

_RISK_TICKS = (0.00001, 0.0001, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99, 0.999, 0.9999)


def draw_risks(result: Any, canvas: Canvas) -> None:
    """Each study's treated risk against its control risk, with a dashed line if it has one arm."""
    words = result.words()
    arms = words.arms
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
    for axis, name in zip((axes.xaxis, axes.yaxis), words.names, strict=True):
        axis.set(
            major_locator=ticker.FixedLocator(ticks) if len(ticks) > 2 else ticker.MaxNLocator(5),
            major_formatter=ticker.FuncFormatter(lambda risk, _: f"{100 * risk:g}%"),
            minor_locator=ticker.NullLocator(),
            label_text=wrapped(f"Risk: {name}", 50),
        )
    canvas.legend(loc="outside upper center", ncols=3)
    canvas.footnote("Logit scales. Larger circles: more patients. 0.5 added where a cell is zero.")


def draw_correlations(result: Any, canvas: Canvas) -> None:
    """The correlation between the arms' logits in Cochrane meta-analyses, and in these studies."""
    table = cochrane_correlations()
    fewest, x = table["fewest_studies"].tolist(), np.arange(len(table))
    canvas.set_size_inches(6.4, 4.2)
    axes = canvas.subplots()
    axes.fill_between(x, table["p5"], table["p95"], color=PALE, label="5th to 95th percentile")
    axes.fill_between(x, table["p25"], table["p75"], color=GREY, alpha=0.6, label="25th to 75th")
    axes.plot(x, table["p50"], "o-", color=BLACK, markersize=3, label="Median")
    studies, own = (0, np.nan) if result is None else logit_correlation(result.words().arms)
    if studies >= fewest[0] and np.isfinite(own):
        place = np.searchsorted(fewest, studies, side="right") - 1
        axes.plot(place, own, "D", color=DARK_RED, mec="white", label=f"These studies: {own:.2f}")
    names = [f"{a}" if b == a + 1 else f"{a}–{b - 1}" for a, b in itertools.pairwise(fewest)]
    axes.set_xticks(x, [*names, f"{fewest[-1]}+"])
    axes.set(
        ylim=(-1.03, 1.03), xlabel="Studies with both arms", ylabel="Correlation of arm logits"
    )
    axes.legend(loc="lower right")
    canvas.footnote(
        f"{table['analyses'].sum():,} distinct Cochrane meta-analyses, from Pairwise70 (M. Arai). "
        "Pearson correlation of observed logits.",
    )
