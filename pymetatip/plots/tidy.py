"""The numbers and labels of a figure, for those who draw it themselves, as R's autoplot() does."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..errors import InputError
from ..results.findings import verdict_in_words
from ..results.measures import LINEAR, Quantity
from ..review.result import verdicts_by_size
from ..tipping.text.subjects import Subject, Subjects
from ..tipping.text.variations import comparable_limits, variation_name, varied_subjects
from .axes import implied_labels, on_page, parameter_ticks
from .forest import forest_rows

Chart = dict[str, Any]
"""Its ``shape`` ("curves", "intervals" or "bars"), its ``data``, and how to label the axes."""


def plot_data(result: Any, kind: str | None, measure: str | None) -> Chart:
    """The chart of `result` named `kind`, or else its first."""
    charts = _CHARTS[result.kind]
    if result.kind == "tipping":
        charts = {name: chart for name, chart in charts.items() if name in result.drawings()}
    if not charts:
        raise InputError(f"There is no estimate to draw. {result.findings().lead()}")
    name = next(iter(charts)) if kind is None else checks.choice("kind", kind, charts)
    return charts[name](result, measure)


def _scaled(of: Quantity) -> Chart:
    return {"label": of.title, "log": of.is_ratio, "percent": of.percent}


def _chosen(found: Subjects, measure: str | None) -> list[Subject]:
    known = found.tables["curve"]["measure"].unique().tolist()
    return found.of([checks.choice("measure", measure or found.leading[0], known)])


def _along(found: Subjects, subjects: list[Subject], columns: Callable[..., Any]) -> Chart:
    axis, frames = found.axis, []
    for subject in subjects:
        curve = subject.rows_of(found.tables["curve"])
        rows = {"panel": subject.about, axis.name: curve[axis.name].to_numpy()}
        frame = pd.DataFrame(rows | columns(subject, curve))
        # A value at which the analysis failed ends a run, and no line may bridge it.
        failed = curve["median"].isna().to_numpy()
        frames.append(frame.assign(run=failed.cumsum())[~failed])
    flips = [[s.about, flip["start"], flip["end"]] for s in subjects for flip in s.flips]
    ticks = []
    if axis.drawn is not LINEAR:
        ticks = parameter_ticks(axis, *on_page(axis, found.words.settings[axis.name]))
    posterior = found.posterior
    return {
        "shape": "curves",
        "data": pd.concat(frames, ignore_index=True),
        "tips": pd.DataFrame(flips, columns=["panel", "start", "end"]),
        "parameter": axis.name,
        "parameter_label": axis.title,
        "fisher_ticks": ticks,
        "implied": f"Implied {axis.implies}",
        "implied_labels": implied_labels(found, ticks),
        "plausible": [] if posterior is None else [posterior["lower"], posterior["upper"]],
        "interval": found.words.interval_name(),
        "symbol": axis.symbol,
    }


def _curves(result: Any, measure: str | None) -> Chart:
    def columns(subject: Subject, curve: pd.DataFrame) -> dict[str, Any]:
        limits = subject.natural(curve[["median", "lower", "upper"]]).T
        return dict(zip(["estimate", "lower", "upper"], limits, strict=True)) | {
            "null": subject.null
        }

    subjects = _chosen(found := result.subjects(), measure)
    return _along(found, subjects, columns) | _scaled(subjects[0].quantity)


def _change(result: Any, measure: str | None) -> Chart:
    def columns(subject: Subject, curve: pd.DataFrame) -> dict[str, Any]:
        return {"estimate": curve["relative_change"].to_numpy(), "null": 0.0}

    found = result.subjects()
    change = Quantity("change", "change in the estimate", percent=True)
    return _along(found, _chosen(found, measure), columns) | _scaled(change)


def _intervals(rows: Any, of: Quantity, null: float) -> Chart:
    columns = ["panel", "name", "estimate", "lower", "upper", "group"]
    data = pd.DataFrame(rows, columns=columns).assign(null=null)
    return {"shape": "intervals", "data": data} | _scaled(of)


def _forest(result: Any, measure: str | None) -> Chart:
    found = result.subjects()
    drawn = forest_rows(found, measure)
    studies = zip(drawn.effects.table["study"], *drawn.limits, strict=True)
    rows = [["", *row, "Study"] for row in studies]
    rows += [["", s.about or drawn.effects.pooled, *s.limits(), "Pooled"] for s in drawn.pooled]
    return _intervals(rows, drawn.quantity, drawn.null)


def _sensitivity(result: Any, measure: str | None) -> Chart:
    subjects = varied_subjects(result)
    known = list(dict.fromkeys(subject.measure for subject, _ in subjects))
    measure = checks.choice("measure", measure or known[0], known)
    chosen = [each for each in subjects if each[0].measure == measure]
    rows = [
        [s.about, variation_name(s, row), *comparable_limits(s, row)]
        + ["Changed" if row["changed"] else "Unchanged"]
        for s, own in chosen
        for row in own
    ]
    return _intervals(rows, chosen[0][0].quantity, chosen[0][0].null)


def _bars(data: pd.DataFrame, label: str) -> Chart:
    data = data[["panel", "name", "share", "group"]].reset_index(drop=True)
    return {"shape": "bars", "data": data} | _scaled(Quantity("share", label, percent=True))


def _weights(result: Any, measure: str | None) -> Chart:
    long = result.weights.melt(["outcome", "study"], ["direct", "borrowed"], "part", "weight")
    named = {"panel": long["outcome"], "name": long["study"], "share": long["weight"] / 100}
    return _bars(long.assign(**named, group=long["part"].str.capitalize()), "weight")


def _verdicts(result: Any, measure: str | None) -> Chart:
    counts = verdicts_by_size(result.summary)
    rows = [
        ["", f"{size} studies", count / own.sum(), verdict_in_words(verdict)]
        for size, own in counts.iterrows()
        for verdict, count in own.items()
    ]
    return _bars(
        pd.DataFrame(rows, columns=["panel", "name", "share", "group"]), "share of analyses"
    )


def _prediction(result: Any, measure: str | None) -> Chart:
    shares = result.summary[["bos", "lower", "upper"]].to_numpy() / 100
    rows = [
        ["", name, *row, ""] for name, row in zip(result.summary["outcome"], shares, strict=True)
    ]
    return _intervals(
        rows, Quantity("bos", "predicted borrowing of strength", percent=True), np.nan
    )


def _coefficients(result: Any, measure: str | None) -> Chart:
    rows = result.coefficients[["model", "term", "estimate", "lower", "upper"]].assign(group="")
    return _intervals(rows.to_numpy().tolist(), Quantity("coefficient", "coefficient"), 0.0)


_CHARTS: dict[str, dict[str, Callable[[Any, str | None], Chart]]] = {
    "tipping": {"curves": _curves, "change": _change, "forest": _forest},
    "sensitivity": {"sensitivity": _sensitivity},
    "borrowing": {"weights": _weights},
    "review": {"verdicts": _verdicts},
    "prediction": {"prediction": _prediction},
    "training": {"coefficients": _coefficients},
}
