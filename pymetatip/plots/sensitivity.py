"""The figure of a sensitivity analysis."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.ticker import FuncFormatter

from ..data.tables import LOG_MEASURES
from ..results.tables import where
from ..tipping.text import wording
from .axes import log_axis
from .canvas import BLACK, BLUE, DARK_RED, GREY, PALE, Canvas


def draw_sensitivity(result: Any, canvas: Canvas) -> None:
    """The estimate, tipping range and tipping probability under each variation."""
    computed = result.summary[result.summary["error"] == ""]
    # Of a network's comparisons, the one that most variations change.
    groups = [rows for _, rows in computed.groupby(result.subjects(), sort=False)]
    table = max(groups, key=lambda rows: (rows["changed"].sum(), rows["probability"].max()))
    rows = table.to_dict("records")
    flips = wording.matching(result.ranges, rows[0])
    canvas.set_size_inches(7.2, 1.3 + 0.19 * len(rows))
    estimates, ranges, chances = canvas.subplots(1, 3, sharey=True, width_ratios=[3, 3, 2])
    for y, row in enumerate(rows):
        colour, marker = (DARK_RED, "D") if row["changed"] else (BLACK, "o")
        estimates.plot([row["lower"], row["upper"]], [y, y], color=colour, linewidth=1)
        estimates.plot(row["median"], y, marker, color=colour, markersize=3.5)
        own = where(flips, variation=row["variation"])
        ranges.hlines([y] * len(own["start"]), own["start"], own["end"], color=colour, linewidth=5)
        chances.barh(y, row["probability"], height=0.55, color=colour if row["changed"] else GREY)
    for axes, original in ((estimates, rows[0]["median"]), (chances, rows[0]["probability"])):
        axes.axvline(original, color=BLUE, linestyle=":", linewidth=1)
    for last in np.flatnonzero(table["check"].to_numpy()[1:] != table["check"].to_numpy()[:-1]):
        for axes in canvas.axes:
            axes.axhline(last + 0.5, color=PALE, linewidth=0.8)
    estimates.axvline(rows[0]["null"], color=BLACK, linestyle="--", linewidth=0.7)
    if rows[0]["measure"] in (*LOG_MEASURES, "conditional_OR"):
        log_axis(estimates, "x")
    labels = [textwrap.shorten(row["variation"], 42, placeholder="...") for row in rows]
    estimates.set_yticks(range(len(rows)), labels, size=8)
    estimates.set(ylim=(len(rows) - 0.4, -0.6), xlabel=textwrap.fill(wording.subject(rows[0]), 28))
    start, end = result.settings[result.parameter]
    margin = 0.03 * (end - start)
    ranges.set(xlim=(start - margin, end + margin), xlabel=f"Where it tips: {result.parameter}")
    chances.set(xlim=(0, max(0.01, 1.1 * table["probability"].max())), xlabel="Tipping probability")
    chances.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
    key = "Dotted: the original. Diamond and dark red: the conclusion or verdict changes."
    canvas.supxlabel(key, size=8)
