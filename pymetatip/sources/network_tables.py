"""A network from a table of arms, or of contrasts."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..data.arm_checks import with_reference
from ..data.cells import label, numbers, one_spelling, refuse
from ..data.columns import Columns, find_column, match_columns, study_labels
from ..data.linear_model import LinearModel
from ..data.names import EFFECT_NAMES
from ..data.networks import arms_of_contrasts, network, network_of_arms
from ..data.tables import Arms, Source
from ..errors import InputError
from ..results.text import listing
from .outcome_tables import has_outcomes, variances
from .tables.arms import table_arms
from .tables.effects import estimate_columns, has_arms

_PAIR_NAMES = [
    ("treatment", "comparator"),
    ("treat1", "treat2"),
    ("trt1", "trt2"),
    ("treatment1", "treatment2"),
]
"""What the columns of a contrast's two treatments may be called, the likeliest first."""
_PAIR = _PAIR_NAMES[0]


def table_network(
    source: Source, columns: Columns | None, measure: str | None, reference: str | None
) -> LinearModel | None:
    """The network in a table; None if the table is not laid out for one."""
    table = source.table
    asked = dict(columns) if isinstance(columns, Mapping) else {}
    if has_outcomes(table, columns) and not set(asked) & set(_PAIR):
        return None
    for names in _PAIR_NAMES:
        pair = {ours: find_column(table, name) for ours, name in zip(_PAIR, names, strict=True)}
        named = {ours: theirs for ours, theirs in pair.items() if theirs} | asked
        if set(_PAIR) <= set(named) and estimate_columns(table, _without_pair(asked)):
            return _of_contrasts(source, named, measure, reference)
    if not has_arms(source, columns):
        return None
    try:
        arms = table_arms(source, columns)
    except InputError:
        if "treatment" in asked or any(find_column(table, name) for name in ("treatment", "trt")):
            raise
        return None
    if arms.table["treatment"].nunique() < 3:
        return None
    return network_of_arms(with_reference(arms, reference), measure)


def _without_pair(columns: Columns) -> Columns:
    return {ours: theirs for ours, theirs in columns.items() if ours not in _PAIR}


def reference_first(
    contrasts: pd.DataFrame, reference: str | None
) -> tuple[list[str], tuple[str, ...]]:
    """The treatments with the reference first, and a note if that had to be guessed."""
    names = pd.DataFrame({"treatment": contrasts[["comparator", "treatment"]].to_numpy().ravel()})
    settled = with_reference(Arms(names), reference)
    return settled.treatments, settled.notes


def _of_contrasts(
    source: Source, columns: Columns, measure: str | None, reference: str | None
) -> LinearModel:
    table, notes = source.table, list(source.notes)
    found = match_columns(table, {**dict.fromkeys(_PAIR, ()), **EFFECT_NAMES}, columns)
    if missing := [name for name in ("study", "yi") if name not in found]:
        raise InputError(
            f"A table of contrasts needs the column {missing[0]}; this has: {listing(table, 30)}. "
            "Name it with columns=."
        )
    studies = study_labels(table, found["study"])
    y = numbers(table[found["yi"]], studies)
    variance = variances(table, found.get("vi"), found.get("sei"), studies, "vi or sei")
    refuse(np.isnan(variance) & ~np.isnan(y), table[found["yi"]], studies, "has no variance.")
    for column in (table[found[name]] for name in _PAIR):
        refuse(column.map(label) == "", column, studies, "is blank. Name the treatment.")
    both = pd.concat([table[found[name]] for name in _PAIR], ignore_index=True)
    names = np.reshape(one_spelling(both, "treatment", notes), (2, -1))
    contrasts = pd.DataFrame(
        {"study": one_spelling(pd.Series(studies), "study", notes), "yi": y, "vi": variance}
        | dict(zip(_PAIR, names, strict=True))
    )
    if len(empty := contrasts["study"][np.isnan(y)].unique()):
        notes.append(f"Rows without an estimate were left out, in: {listing(empty, 50)}.")
    contrasts = contrasts[~np.isnan(y)]
    treatments, guessed = reference_first(contrasts, reference or source.reference or None)
    measure = measure or source.measure or None
    return network(arms_of_contrasts(contrasts), treatments, measure, [*notes, *guessed])
