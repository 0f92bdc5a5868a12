"""The forest plot. It takes one axes, with its columns of text on either side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.transforms import offset_copy
from scipy.special import ndtri

from .. import checks
from ..results.measures import Quantity
from ..sweep.words import StudyEffects
from ..tipping.text.subjects import Subject, Subjects
from .axes import measure_axis, wrapped
from .canvas import BLACK, BLUE, GREY, Canvas

_MOST_LABELLED = 150
_SIZE, _GAP = 7.5, 9  # points


@dataclass(frozen=True)
class Forest:
    """What a forest plot shows, on the natural scale."""

    quantity: Quantity
    effects: StudyEffects
    limits: np.ndarray
    """Each study's estimate, lower and upper limit: (3, study)."""
    pooled: list[Subject]
    null: float


def forest_rows(found: Subjects, measure: str | None) -> Forest:
    """The studies and the model's estimates of `measure`, or else of the verdict's."""
    words, judged = found.words, found.words.forest_measures(found.judged())
    measure = checks.choice("measure", measure or judged[0], judged)
    of, effects, pooled = words.quantity(measure), words.study_effects(measure), found.of([measure])
    pooled = [subject for subject in pooled if subject.row["decides"]] or pooled
    yi = effects.table["yi"].where(effects.table["missing"] == "").to_numpy()
    margin = ndtri((1 + words.settings["level"]) / 2) * np.sqrt(effects.table["vi"].to_numpy())
    limits = effects.scale.natural(np.array([yi, yi - margin, yi + margin]))
    no_effect = np.nan if of.null is None else of.null
    return Forest(of, effects, limits, pooled, pooled[0].null if pooled else no_effect)


def draw_forest(result: Any, canvas: Canvas) -> None:
    """Each study's own estimate, above the model's pooled one."""
    found = result.subjects()
    forest = forest_rows(found, canvas.measure())
    words, level = found.words, result.settings["level"]
    of, effects, pooled = forest.quantity, forest.effects, forest.pooled
    table, (middle, lower, upper) = effects.table, forest.limits

    labelled = len(table) <= _MOST_LABELLED
    studies = [wrapped(study, 28) if labelled else "" for study in table["study"]]
    models = [wrapped(subject.about or effects.pooled, 28) for subject in pooled]
    step = 1 if labelled else len(table) / 40
    y, height = _places(studies, 1, 0)
    below, height = _places(models, step, height + 0.6 * step)
    headings = [wrapped(heading, 14) for heading, _ in effects.columns]
    top = -step * (1.2 + 0.35 * max((heading.count("\n") for heading in headings), default=0))
    canvas.set_size_inches(7.5, 1.2 + 0.2 * (height - 2 * top) / step)
    axes = canvas.subplots()

    axes.hlines(y, lower, upper, color=BLACK, linewidth=0.8)
    precision = 1 / table["vi"].to_numpy()
    sizes = (8 + 50 * precision / np.nanmax(precision)) * (1 if labelled else 0.1)
    faces = np.where(effects.corrected or False, "white", BLACK).tolist()
    axes.scatter(middle, y, sizes, faces, marker="s", edgecolors=BLACK, zorder=3)
    for place, subject in zip(below, pooled, strict=True):
        median, start, end = subject.limits()
        corners = place + step * np.array([0, -0.4, 0, 0.4])
        axes.fill([start, median, end, median], corners, color=BLUE)
    axes.axvline(forest.null, color=GREY, linewidth=0.8)
    axes.set(xlabel=of.title, yticks=[], ylim=(height, 2 * top + 0.5 * step))
    measure_axis(axes, "x", of)
    axes.spines["left"].set_visible(False)

    limits = zip(table["missing"], middle, lower, upper, strict=True)
    estimates = [reason or of.interval(*numbers) for reason, *numbers in limits]
    plain: Any = y if labelled else []

    def column(heading: str, cells: Sequence[str], last: Sequence[str]) -> list[Any]:
        bold = [(top, heading), *zip(below, last, strict=False)]
        return [(*cell, "bold") for cell in bold] + [
            (*cell, "normal") for cell in zip(plain, cells, strict=False)
        ]

    edge: float = -_GAP
    for heading, (_, cells) in reversed(list(zip(headings, effects.columns, strict=True))):
        edge -= _write(axes, column(heading, cells, []), edge, "right") + _GAP
    names = column("Study", studies, models)
    _write(axes, names, edge - _widest(names)[0], "left")
    summaries = [subject.estimate() for subject in pooled]
    _write(
        axes, column(f"Estimate ({100 * level:g}% interval)", estimates, summaries), _GAP, "left"
    )
    if outcome := words.label("outcome"):
        axes.set_title(wrapped(outcome, 45))
    squares = "Open squares: 0.5 added to each cell, for display only."
    if key := f"{effects.key} {squares if any(effects.corrected) else ''}".strip():
        canvas.footnote(key)


def _places(labels: Sequence[str], step: float, start: float) -> tuple[np.ndarray, float]:
    """The middle of each label's row, and where the last ends."""
    heights = step * np.array([1 + 0.65 * label.count("\n") for label in labels])
    return start + np.cumsum(heights) - heights / 2 - step / 2, start + heights.sum()


def _widest(cells: Sequence[Any]) -> tuple[float, Any]:
    """The width of a column in points, and the cell that sets it."""

    def width(cell: Any) -> float:
        font = FontProperties(size=_SIZE, weight=cell[2])
        lines = cell[1].split("\n")
        return max(text_to_path.get_text_width_height_descent(x, font, False)[0] for x in lines)

    longest = sorted(cells, key=lambda cell: max(map(len, cell[1].split("\n"))))[-6:]
    return max(((width(cell), cell) for cell in longest), key=lambda pair: pair[0])


def _write(axes: Axes, cells: Sequence[Any], offset: float, side: str) -> float:
    """A column of (y, text, weight), so many points outside the axes. Returns its width."""
    beside = offset_copy(axes.get_yaxis_transform(), axes.figure.figure, offset, units="points")
    width, widest = _widest(cells)
    for cell in cells:
        y, text, weight = cell
        style: Any = {"ha": side, "va": "center", "size": _SIZE, "weight": weight}
        written = axes.text(float(offset > 0), y, text, transform=beside, **style)
        written.set_in_layout(cell is widest or weight == "bold")
    return width
