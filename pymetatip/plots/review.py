"""The figure of a whole review."""

from typing import Any

import pandas as pd
from matplotlib import ticker

from ..results.findings import verdict_in_words
from ..review.result import verdicts_by_size
from .canvas import BLACK, BLUE, DARK_RED, PALE, RED, Canvas

_LOOKS = {
    "fragile": (DARK_RED, ""),
    "borderline": (RED, "////"),
    "tips_outside": (RED, ""),
    "robust": (BLUE, ""),
    "no_null": (PALE, "...."),
    "not_assessable": (PALE, ""),
}


def draw_verdicts(result: Any, canvas: Canvas) -> None:
    """The share of the analyses that get each verdict, by their number of studies."""
    counts = verdicts_by_size(result.summary)
    totals = counts.sum(axis=1)
    canvas.set_size_inches(6.4, 1.5 + 0.35 * len(counts))
    axes = canvas.subplots()
    names = [f"{size} ({total:,})" for size, total in totals.items()]
    start = pd.Series(0.0, counts.index)
    for verdict in counts:
        colour, hatch = _LOOKS[verdict]
        share = counts[verdict] / totals
        axes.barh(
            names,
            share,
            0.7,
            start,
            color=colour,
            hatch=hatch,
            ec=BLACK,
            lw=0.4,
            label=verdict_in_words(verdict),
        )
        start = start + share
    axes.set(xlim=(0, 1), xlabel="Share of analyses", ylabel="Studies (analyses)")
    axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))
    axes.invert_yaxis()
    if len(counts):
        canvas.legend(loc="outside upper center", ncols=3, columnspacing=1)
