"""The pooled estimates that a fit reports, or the model of a table that is yet to be fitted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..data.blocks import Cells
from ..data.cells import label, numbers
from ..data.columns import Columns, match_columns
from ..data.linear_model import LinearModel
from ..data.random_terms import RandomTerm
from ..data.tables import Effects
from ..data.targets import outcome_targets
from ..rlink.objects import extract, is_r_source
from .linear_models import load_model, r_table
from .loading import load_effects
from .network_tables import table_network
from .outcome_tables import has_outcomes
from .reading import read_table

_LIMITS = ["lower", "estimate", "upper"]


@dataclass(frozen=True, eq=False)
class Pooled:
    """Estimates on the scale of analysis, with their intervals."""

    made_by: str
    keys: list[dict[str, str]]
    """What tells each from the others; empty if there is only one."""
    is_slope: np.ndarray
    limits: np.ndarray
    """A row for each: the lower limit, the estimate and the upper limit."""
    level: float | None = None
    measure: str | None = None
    count: int | None = None
    """How many studies or estimates were pooled."""
    variances: np.ndarray | None = None
    """Of those."""
    notes: tuple[str, ...] = ()


def read_pooled(
    source: Any, columns: Columns | None, measure: str | None, reference: str | None
) -> Pooled | LinearModel:
    """An R fit or a table of pooled estimates speaks for itself; a table of studies does not."""
    if is_r_source(source):
        found = extract(source, "extract_pooled")
        if "limits" in found:
            return _of_fit(found, measure)
        table = r_table(found)
    else:
        table = read_table(source)
    rows = table.table
    named = len(rows) == 1 or set(rows) & {"term", "outcome"}
    if set(_LIMITS) <= set(rows) and named and "study" not in match_columns(rows, {}):
        return _of_rows(rows, measure)
    if has_outcomes(table.table, columns):
        return load_model(table, columns, measure=measure, reference=reference)
    network = table_network(table, columns, measure, reference)
    return network or _one_outcome(
        load_effects(table, columns, measure or table.measure or None, reference)
    )


def keys_of(names: list[str], key: str) -> list[dict[str, str]]:
    """`Pooled.keys`, from a name for each estimate."""
    return [{key: name} for name in names] if len(names) > 1 else [{}]


def _of_fit(found: dict[str, Any], measure: str | None) -> Pooled:
    limits, x = found["limits"], found.get("X")
    names = [""] if found.get("names") is None else list(found["names"])
    keys, is_slope = keys_of(names, "term"), np.zeros(len(limits), bool)
    if found.get("comparisons") is not None:
        keys = [{"treatment": t, "comparator": c} for t, c in found["comparisons"]]
    elif x is not None and x.shape[1] == len(limits) > 1:
        is_slope = outcome_targets(x, names, np.zeros(len(x), int), [""]).is_slope
    own = None if found["measure"] in ("GEN", "") else found["measure"]
    return Pooled(
        made_by=found["made_by"],
        keys=keys,
        is_slope=is_slope,
        limits=limits,
        level=round(found["level"], 12),
        measure=own or measure,
        count=found["count"] and int(found["count"]),
        variances=found.get("variances"),
    )


def _of_rows(table: pd.DataFrame, measure: str | None) -> Pooled:
    key = "term" if "term" in table else "outcome"
    names = [label(cell) for cell in table[key]] if key in table else [""]
    limits = np.column_stack([numbers(table[column], names) for column in _LIMITS])
    slope = table["slope"].to_numpy(dtype=bool) if "slope" in table else np.zeros(len(names), bool)
    return Pooled("", keys_of(names, key), slope, limits, measure=measure)


def _one_outcome(effects: Effects) -> LinearModel:
    y, variance = (effects.table[name].to_numpy(dtype=float) for name in ("yi", "vi"))
    rows, x = np.arange(len(y)), np.ones((len(y), 1))
    return LinearModel(
        y=y,
        within=Cells(rows, rows, variance),
        x=x,
        terms=(RandomTerm.intercept("study", rows),),
        targets=outcome_targets(x, ["overall"], 0 * rows, ["overall"]),
        study=rows,
        studies=effects.table["study"].tolist(),
        sample=rows,
        outcome=0 * rows,
        outcomes=["overall"],
        measure=effects.measure,
        notes=effects.notes,
    )
