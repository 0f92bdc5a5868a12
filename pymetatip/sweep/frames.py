"""Turns a sweep into the tables of a result."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..results.tables import records, typed_table
from .anchors import FREE, Sweep, error_in_bands
from .doubts import doubts
from .measures import Measure
from .posterior import mc_error, probabilities
from .ranges import Curves
from .rules import worry

LIMITS = ["lower", "median", "upper"]
_ESTIMATE = dict.fromkeys(["median", "lower", "upper"], float)
_ERRORS = [f"mc_error_{limit}" for limit in LIMITS]


def layouts(parameter: str, keys: Sequence[str]) -> dict[str, dict[str, Any]]:
    """The columns and types of the tables that every sweep has."""
    names = dict.fromkeys([*keys, "measure"], str)
    numbers = dict.fromkeys(["threshold", "start", "end", "mc_error", "probability"], float)
    return {
        "original": names | _ESTIMATE | dict.fromkeys(_ERRORS, float),
        "curve": {
            parameter: float,
            **names,
            **_ESTIMATE,
            "relative_change": float,
            "flipped": bool,
        },
        "ranges": {**names, "criterion": str, **numbers, "in_interval": bool, "direction": str},
        "density": {parameter: float, "density": float, "cumulative": float},
        "conclusions": names
        | {"null": float, "conclusion": str, "verdict": str, "probability": float, "decides": bool}
        | {"doubt": str, "probability_uniform": float},
        "prediction": {parameter: float, **names, **_ESTIMATE},
        "diagnostics": {parameter: float, "error_in_bands": float},
    }


def tabulate(
    sweep: Sweep, thresholds: Sequence[float], brief: bool = False
) -> dict[str, pd.DataFrame]:
    """Every table in `layouts`; if `brief`, only the three that say what was found."""
    curves = Curves(sweep)
    ranges = curves.ranges(thresholds)
    keys = list(dict.fromkeys(key for measure in curves.measures for key in measure.keys))
    layout = layouts(curves.parameter.name, keys)
    rows: dict[str, Any] = {
        "original": _original(curves),
        "ranges": ranges,
        "conclusions": _conclusions(curves, ranges),
    }
    if not brief:
        rows["curve"], rows["prediction"] = _along(curves, False), _along(curves, True)
        rows["density"] = _density(sweep)
    tables = {name: typed_table(rows[name], layout[name]) for name in rows}
    return tables if brief else tables | {"diagnostics": _diagnostics(sweep)}


def overall(conclusions: pd.DataFrame) -> dict[str, Any]:
    """The verdict, probability and conclusion of the most worrying measure that decides."""
    rows = records(conclusions, decides=True)
    worst = min(rows, key=worry)
    probability = None if np.isnan(worst["probability"]) else float(worst["probability"])
    return {
        "verdict": worst["verdict"],
        "probability": probability,
        "conclusion": worst["conclusion"] or None,
    }


def _estimate_row(names: dict[str, str], natural: np.ndarray) -> dict[str, Any]:
    numbers = zip([*LIMITS, *_ERRORS], [*natural[0], *mc_error(natural)], strict=True)
    return names | dict(numbers)


def _names(measure: Measure) -> dict[str, str]:
    return measure.keys | {"measure": measure.name}


def _original(curves: Curves) -> list[dict[str, Any]]:
    rows = [
        _estimate_row(_names(measure), measure.scale.natural(curves.original[:, index]))
        for index, measure in enumerate(curves.measures)
        if not measure.predicts
    ]
    if (posterior := curves.sweep.original.parameter) is not None:
        positions = posterior.quantiles(probabilities(curves.sweep.model.level))
        parameter = curves.parameter
        rows.append(_estimate_row({"measure": parameter.name}, parameter.from_line(positions)))
    return rows


def _along(curves: Curves, predicts: bool) -> dict[str, np.ndarray]:
    """The curves at the parameter's grid; a prediction's first row is its original, at NaN."""
    grid = curves.parameter.grid()
    at = np.searchsorted(curves.values, grid)
    values = np.append(np.nan, grid) if predicts else grid
    chosen = [(i, m) for i, m in enumerate(curves.measures) if m.predicts == predicts]
    if not chosen:
        return {}
    parts = []
    for index, measure in chosen:
        working = curves.along[at, 0, index]
        if predicts:
            working = np.vstack([curves.original[0, index], working])
        part = dict(zip(LIMITS, measure.scale.natural(working).T, strict=True))
        if not predicts:
            tips = measure.null is not None and curves.interval_margin(index)[at, 0] > 0
            part["flipped"] = np.broadcast_to(tips, grid.shape)
            part["relative_change"] = curves.relative_change(index)[at, 0]
        parts.append(part)
    names = [_names(measure) for _, measure in chosen]
    labels = typed_table(names, {key: str for name in names for key in name})
    return (
        {curves.parameter.name: np.tile(values, len(parts))}
        | {key: np.repeat(column, len(values)) for key, column in labels.items()}
        | {column: np.concatenate([part[column] for part in parts]) for column in parts[0]}
    )


def _density(sweep: Sweep) -> dict[str, np.ndarray]:
    posterior, parameter = sweep.original.parameter, sweep.model.parameter
    if posterior is None:
        return {}
    edges = parameter.from_line(posterior.edges)
    cells = np.diff(posterior.cdf[0]) / np.diff(edges)
    # The grid alone would miss a peak that is narrow, or lies beyond the search.
    start, end = posterior.quantiles(np.array([1e-4, 1 - 1e-4]))[0]
    bulk = parameter.from_line(np.linspace(start, end, 200))
    grid = parameter.grid()
    # A prior that stops short makes a step, which needs a point on its far side.
    steps = [x for x in edges[[0, -1]] + [-1e-6, 1e-6] if grid[0] < x < grid[-1]]
    values = np.union1d(grid, [*bulk, *steps])
    density = np.interp(values, (edges[1:] + edges[:-1]) / 2, cells)
    return {
        parameter.name: values,
        "density": density * (values >= edges[0]) * (values <= edges[-1]),
        "cumulative": posterior.below(parameter.to_line(values))[0],
    }


def _conclusions(curves: Curves, ranges: list[dict[str, Any]]) -> list[dict[str, Any]]:
    sweep = curves.sweep
    unsure = doubts(sweep)
    weighed = sweep.original.parameter is not None
    rows = []
    for index, measure in enumerate(curves.measures):
        if measure.null is None:
            if measure.decides:
                unjudged = {"conclusion": "", "verdict": "no_null", "decides": True, "doubt": ""}
                rows.append(_names(measure) | unjudged)
            continue
        own = [row for row in ranges if row["index"] == index and row["criterion"] == "interval"]
        if doubt := unsure.get(curves.leader(index)):
            verdict = "borderline"
        elif any(row["in_interval"] for row in own):
            verdict = "fragile"
        else:
            verdict = "robust" if not own else "tips_outside" if weighed else "tips"
        rows.append(
            _names(measure)
            | {
                "null": measure.null,
                "conclusion": curves.conclusion(index),
                "verdict": verdict,
                "probability": sum(row["probability"] for row in own) if weighed else np.nan,
                "probability_uniform": sum(row["probability_uniform"] for row in own)
                if sweep.original.under_uniform
                else np.nan,
                "decides": measure.decides,
                "doubt": doubt.reason if doubt else "",
            }
        )
    return rows


def _diagnostics(sweep: Sweep) -> pd.DataFrame:
    model = sweep.model
    efforts = {} if model.tolerance is None else dict(sorted(sweep.efforts.items()))
    values = [np.nan if p == FREE else model.parameter.from_line(p) for p in efforts]
    errors = [error_in_bands(model, sweep.posteriors[position]) for position in efforts]
    columns = {model.parameter.name: values, "error_in_bands": errors} | model.diagnostics(efforts)
    return pd.DataFrame({name: np.array(cells) for name, cells in columns.items()})
