"""The sweep of the user's own analysis over any value that it assumed."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..borrowing.preparing import LIKELIHOOD_METHODS
from ..data.columns import Columns
from ..errors import InputError
from ..models.assumption import Assumption, AssumptionModel
from ..results.measures import LINEAR
from ..results.tables import typed_table
from ..results.text import figure, listing
from ..sources.pooled import Pooled
from ..sweep import frames, probing
from ..sweep.anchors import sweep
from ..sweep.criteria import Criteria
from ..sweep.measures import Measure, pooled_measures, with_nulls
from ..sweep.parameter import checked_range
from ..sweep.probing import Probe
from .assembly import make_result
from .refits import Refits
from .result import TippingResult

_TAKEN_NAMES = {
    *("model", "name", "assumed", "made_by", "calls", "estimates", "examined", "method", "labels"),
    *("measure", "term", "outcome", "treatment", "comparator", "median", "lower", "upper", "error"),
    *("relative_change", "flipped", "density", "cumulative", "rank", "probability", "per_1000"),
    *(field.name for field in dataclasses.fields(Criteria)),
}
"""Those of the frames' other columns, and of the other settings."""


def assumption_tipping(
    make: Callable[[float], Any],
    over: Sequence[float],
    assumed: float,
    name: str = "value",
    *,
    method: str | None = None,
    level: float | None = None,
    thresholds: float | Sequence[float] = (0.15, 0.3),
    null: Mapping[str, float] | float | None = None,
    measure: str | None = None,
    reference: str | None = None,
    columns: Columns | None = None,
) -> TippingResult:
    """Find where a conclusion flips as a value that you had to assume moves.

    That may be a pre-post or crossover correlation, a cluster trial's ICC, or an imputed SD.

    Parameters
    ----------
    make
        A function from the value to your analysis. It may return a fit of metafor, meta, netmeta,
        mvmeta or mixmeta, a result of `borrowing_of_strength`, or a table of pooled results
        (``estimate, lower, upper``, with ``term`` for several), whose own intervals are used; or a
        table of studies, which is fitted here. It is called at most 40 times. Values at which it
        fails are reported, and nothing is said of them.
    over
        The two ends of the range to search.
    assumed
        The value that your analysis used.
    name
        What the frames, figures and paragraphs call the value.
    method
        For a table of studies: ``"reml"`` (the default), ``"ml"`` or ``"common"``.
    level
        Of the intervals: by default a fit's own, or 0.95.
    thresholds
        The relative changes in an estimate, up or down, beyond which it tips by magnitude.
    null
        A decision threshold in place of no effect, on the natural scale.
    measure
        metafor's name for what the estimates are, if they do not say; for counts, what to compute.
    reference, columns
        For a table of studies, as in `tipping_point`.
    """
    if not callable(make):
        raise InputError(
            "make must be a function that takes the value, and gives a fit or a table."
        )
    if not isinstance(name, str) or not name.strip() or name in _TAKEN_NAMES:
        raise InputError(f'name={name!r} cannot name a column of the result. Use one such as "r".')
    ends, assumed = checked_range("over", over, -np.inf, np.inf), checks.number("assumed", assumed)
    if method is not None:
        checks.choice("method", method, LIKELIHOOD_METHODS)
    criteria = Criteria.checked(Criteria.level if level is None else level, thresholds, null, None)
    reading = {"columns": columns, "measure": measure, "reference": reference}
    refits = Refits(make, name, assumed, method, criteria.level, reading)
    original = refits.original
    if original.level is not None and original.level != criteria.level:
        if level is not None:
            raise InputError(
                f"The fit's own level is {original.level:g}. Set it there, and not here."
            )
        criteria = dataclasses.replace(criteria, level=original.level)
    measures = with_nulls(_measures(original), null)
    whole = Assumption(name=name, support=ends, default_range=ends, search=ends)
    tolerance = min(0.001, (ends[1] - ends[0]) / 2000)
    probes = _probe(refits, whole, assumed, tolerance, measures, criteria.thresholds)
    examined = probing.runs(probes, working=True)
    if not any(len(values) > 1 for values in examined):
        raise InputError(
            f"The analysis fails all over the range. At {name} = {min(refits.errors):g}: "
            f"{refits.errors[min(refits.errors)]}"
        )
    parts = [_tables(refits, whole, values, tolerance, measures, criteria) for values in examined]
    settings = {
        "model": "assumption",
        "name": name,
        name: list(ends),
        "assumed": assumed,
        "examined": [[values[0], values[-1]] for values in examined],
        "made_by": original.made_by,
        "calls": len(refits.found) + len(refits.errors),
        "estimates": original.count,
        "measure": original.measure,
    }
    notes = [*original.notes]
    notes += [f"At {name} = {v[0]:.4g}: {refits.errors[v[0]]}" for v in probing.runs(probes, False)]
    warned = _cautions(name, refits, probes, max(tolerance, (ends[1] - ends[0]) / 2000))
    return make_result(
        _joined(parts, refits, name), name, criteria, settings, notes, cautions=warned
    )


def _measures(pooled: Pooled) -> list[Measure]:
    variances: Any = pooled.variances  # only some measures need them
    return [
        Measure("slope", LINEAR, keys, null=0, decides=True)
        if slope
        else pooled_measures(pooled.measure or "GEN", variances, keys)[0]
        for keys, slope in zip(pooled.keys, pooled.is_slope, strict=True)
    ]


def _probe(
    refits: Refits,
    parameter: Assumption,
    assumed: float,
    tolerance: float,
    measures: list[Measure],
    thresholds: Sequence[float],
) -> dict[float, Probe | None]:
    """Call the function across the range, and then wherever the result is least certain."""
    original = refits.original.limits
    widths = original[:, [2]] - original[:, [0]]
    judged = [m.null is not None for m in measures]
    nulls = np.array([m.scale.working(m.null) for m in measures if m.null is not None])
    # As in the ranges, a difference near zero has no relative change.
    sized = [
        (i, m.scale.natural)
        for i, m in enumerate(measures)
        if m.scale.limits[0] >= 0 or abs(original[i, 1]) >= widths[i, 0] / 8
    ]
    steps = np.array([*thresholds, *(-size for size in thresholds)])

    def probed(pooled: Pooled | None) -> Probe | None:
        if pooled is None:
            return None
        limits = pooled.limits
        changes = np.array(
            [natural(limits[i, 1]) / natural(original[i, 1]) - 1 for i, natural in sized]
        )
        flips = limits[judged][:, [0, 2]] - nulls[:, None]
        return Probe((limits / widths).ravel(), flips.ravel(), (changes[:, None] - steps).ravel())

    start, end = parameter.search
    probes = {assumed: probed(refits.original)} if start <= assumed <= end else {}
    for value in probing.first_values(parameter.grid(), assumed):
        probes[value] = probed(refits.call(value))
    while len(refits.found) + len(refits.errors) < probing.MOST_CALLS:
        if not (wanted := probing.wants(probes, tolerance)):
            break
        probes[wanted[0].value] = probed(refits.call(wanted[0].value))
    return probes


def _tables(
    refits: Refits,
    whole: Assumption,
    values: list[float],
    tolerance: float,
    measures: list[Measure],
    criteria: Criteria,
) -> dict[str, pd.DataFrame]:
    """Of one run of values at which the analysis worked. No curve reaches beyond it."""
    limits = {value: refits.found[value].limits for value in values}
    if len(values) == 1:  # a sweep needs some width
        limits[values[0] + tolerance / 1000] = limits[values[0]]
    parameter = dataclasses.replace(whole, search=(min(limits), max(limits)))
    model = AssumptionModel(parameter, measures, criteria.level, refits.original.limits, limits)
    return frames.tabulate(sweep(model), criteria.thresholds)


def _joined(
    parts: list[dict[str, pd.DataFrame]], refits: Refits, name: str
) -> dict[str, pd.DataFrame]:
    """The runs' tables as one set. The curves have a blank row at each value that failed."""
    tables = dict(parts[0])
    original = tables["original"]
    keys = list(original.columns[: original.columns.get_loc("measure") + 1])
    blanks = [original[keys].assign(**{name: value}, flipped=False) for value in refits.errors]
    curve = pd.concat([part["curve"] for part in parts] + blanks).sort_values(name, kind="stable")
    tables["curve"] = original[keys].merge(curve, how="left")[tables["curve"].columns]
    tables["ranges"] = pd.concat([part["ranges"] for part in parts], ignore_index=True)
    tips = np.any([part["conclusions"]["verdict"] == "tips" for part in parts], axis=0)
    tables["conclusions"].loc[tips, "verdict"] = "tips"
    calls = [
        {name: value, "estimates": own.count, "error": ""} for value, own in refits.found.items()
    ]
    calls += [{name: value, "error": error} for value, error in refits.errors.items()]
    layout = {name: float, "estimates": float, "error": str}
    tables["diagnostics"] = typed_table(sorted(calls, key=lambda row: row[name]), layout)
    return tables | {"data": typed_table([], {"study": str})}


def _cautions(name: str, refits: Refits, probes: probing.Probes, tolerance: float) -> list[str]:
    def stretch(values: Sequence[float]) -> str:
        return " to ".join(dict.fromkeys(figure(value) for value in (values[0], values[-1])))

    said = []
    if failed := probing.runs(probes, working=False):
        said.append(
            f"The analysis could not be made at {name} = {listing(map(stretch, failed), 20)}, so "
            "nothing is known of the conclusion there."
        )
    counts = {pooled.count for pooled in refits.found.values() if pooled.count is not None}
    if len(counts) > 1:
        said.append(
            f"The analysis used from {min(counts)} to {max(counts)} estimates, depending on "
            f"{name}, so a change may be due to the studies that it left out."
        )
    for by_interval, what in ((True, "conclusion"), (False, "size of the estimate")):
        if gaps := probing.unsettled(probing.wants(probes, 2 * tolerance), by_interval):
            said.append(
                f"{probing.MOST_CALLS} analyses placed a change in the {what} only between "
                f"{name} = {listing(map(stretch, gaps))}; a narrower range would place it better."
            )
    return said
