"""The figures of a prediction of borrowing of strength, and of training a model for it."""

from typing import TYPE_CHECKING

import numpy as np

from ..borrowing.verdict import MODEST, SUBSTANTIAL
from ..prediction.result import BorrowingPrediction, step_name
from ..results.base import Drawing
from ..results.text import paragraph
from .axes import wrapped
from .canvas import BLACK, BLUE, DARK_RED, GREY, PALE, Canvas

if TYPE_CHECKING:
    from ..prediction.training_result import BorrowingTraining

_MOST_STEPS = 20


def drawings(result: BorrowingPrediction) -> dict[str, Drawing]:
    """The figures of a prediction, the main one first."""
    return {"prediction": draw_prediction} | ({} if result.plan.empty else {"plan": draw_plan})


def training_drawings(result: BorrowingTraining) -> dict[str, Drawing]:
    """The figures of a training, the main one first."""
    return {"calibration": draw_calibration, "histograms": draw_histograms}


def draw_prediction(result: BorrowingPrediction, canvas: Canvas) -> None:
    """Predicted borrowing of strength, with its central half (thick) and interval (thin)."""
    canvas.set_size_inches(6.5, 2.7)
    axes, summary = canvas.subplots(), result.summary
    quartiles = result.distribution[result.distribution["probability"].isin([0.25, 0.75])]
    axes.axvspan(MODEST, SUBSTANTIAL, color=PALE, lw=0)
    axes.hlines([0, 1], summary["lower"], summary["upper"], color=BLUE, lw=1.2)
    axes.hlines([0, 1], *quartiles["bos"].to_numpy().reshape(2, 2).T, color=BLUE, lw=5)
    axes.plot(summary["bos"], [0, 1], "o", c=BLACK, mfc="w", label="Predicted", clip_on=False)
    if "observed" in summary:
        axes.plot(summary["observed"], [0, 1], "x", c=DARK_RED, label="Observed", clip_on=False)
    axes.set_yticks([0, 1], [wrapped(name, 32) for name in summary["outcome"]])
    level = f"{100 * result.settings['level']:g}%"
    axes.set(xlim=(0, 100), ylim=(1.6, -0.6))
    axes.set_xlabel(f"BoS (%), with 50% and {level} prediction intervals; shaded: modest")
    canvas.legend(loc="outside upper right", ncols=2)
    canvas.supxlabel(paragraph(result.provenance()), fontsize=7)


def draw_plan(result: BorrowingPrediction, canvas: Canvas) -> None:
    """How far each further piece of data would reduce the variance of each pooled estimate."""
    plan = result.plan.assign(step=[step_name(row) for row in result.plan.itertuples()])
    steps = list(plan["step"].unique()[:_MOST_STEPS])
    canvas.set_size_inches(7, 1.6 + 0.28 * len(steps))
    axes = canvas.subplots()
    for name, shift, colour in zip(
        result.summary["outcome"], (-0.17, 0.17), (BLUE, BLACK), strict=True
    ):
        own = plan[(plan["outcome"] == name) & plan["step"].isin(steps)]
        rows = np.array([steps.index(step) for step in own["step"]]) + shift
        axes.hlines(rows, own["lower"], own["upper"], color=colour, lw=0.8)
        axes.plot(
            own["variance_reduction"], rows, "o", ms=4, c=colour, label=f" {wrapped(name, 32)}"
        )
    axes.set_yticks(range(len(steps)), [wrapped(step, 56) for step in steps])
    axes.set(ylim=(len(steps) - 0.4, -0.6), xlabel="Fall in the pooled estimate's variance (%)")
    axes.axvline(0, color=GREY, lw=0.6, zorder=0)
    canvas.legend(loc="outside upper right", ncols=2)
    canvas.supxlabel(paragraph(result.provenance()), fontsize=7)


def draw_calibration(result: BorrowingTraining, canvas: Canvas) -> None:
    """Observed against predicted borrowing of strength, for the two shrunken models."""
    canvas.set_size_inches(7, 3.9)
    data, panels = result.data, canvas.subplots(1, 2, sharex=True, sharey=True)
    for axes, row in zip(panels, result.summary.itertuples(), strict=True):
        predicted, new = data[f"predicted_{row.model}"], result.predictions
        axes.axline((0, 0), slope=1, color=GREY, lw=0.8, ls="--")
        axes.plot(predicted, data["bos"], "o", ms=3, c=GREY, alpha=0.6, mew=0, label="Training")
        fifths = np.array_split(np.argsort(predicted.to_numpy()), 5)
        means = [[values.iloc[f].mean() for f in fifths] for values in (predicted, data["bos"])]
        axes.plot(*means, "s-", ms=4, c=BLUE, label="Mean of each fifth")
        if len(new := new[new["model"] == row.model]):
            axes.plot(new["bos"], new["observed"], "x", ms=4, c=DARK_RED, label="New reviews")
        axes.set_title(
            f"{row.model.capitalize()} model: optimism-adjusted R² {row.r2_corrected:.2f}"
        )
        axes.set_xlabel("Predicted BoS (%)")
    panels[0].set_ylabel("Observed BoS (%)")
    canvas.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)


def draw_histograms(result: BorrowingTraining, canvas: Canvas) -> None:
    """The distribution of borrowing of strength, and of each characteristic, over the corpus."""
    canvas.set_size_inches(9, 4.4)
    panels = canvas.subplots(2, 4)
    for axes, name in zip(panels.flat, result.descriptives["variable"], strict=True):
        axes.hist(result.data[name].round(9), bins=15, color=BLUE if name == "bos" else GREY)
        axes.set_xlabel("BoS (%)" if name == "bos" else name.replace("_", " ").capitalize())
    canvas.supylabel("Outcomes", fontsize=9)
