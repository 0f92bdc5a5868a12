"""A network from a table of arms, or of contrasts."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..data.arm_checks import with_reference
from ..data.cells import numbers, one_spelling, refuse
from ..data.columns import Columns, match_columns, study_labels
from ..data.linear_model import LinearModel
from ..data.names import EFFECT_NAMES, LONG_NAMES
from ..data.networks import arms_of_contrasts, network, network_of_arms
from ..data.tables import Arms, Source
from ..errors import InputError
from ..results.text import listing
from .outcome_tables import has_outcomes, variances
from .tables.arms import table_arms

_PAIR_NAMES = {
    "treatment": (*LONG_NAMES["treatment"], "treat1", "trt1", "treatment1"),
    "comparator": ("treat2", "trt2", "treatment2"),
}


def table_network(
    source: Source, columns: Columns | None, measure: str | None, reference: str | None
) -> LinearModel | None:
    """The network in a table; None if the table is not laid out for one."""
    table = source.table
    asked = dict(columns) if isinstance(columns, Mapping) else {}
    several = has_outcomes(table, columns)
    if several and not set(asked) & set(_PAIR_NAMES):
        return None
    named = match_columns(table, _PAIR_NAMES, {k: v for k, v in asked.items() if k in _PAIR_NAMES})
    if "comparator" in named and "treatment" in named:
        return _of_contrasts(source, columns, measure, reference)
    try:
        arms = table_arms(source, columns)
    except InputError:
        if "treatment" in named:
            raise
        return None
    if arms.table["treatment"].nunique() < 3:
        return None
    return network_of_arms(with_reference(arms, reference), measure)


def reference_first(
    contrasts: pd.DataFrame, reference: str | None
) -> tuple[list[str], tuple[str, ...]]:
    """The treatments with the reference first, and a note if that had to be guessed."""
    names = pd.DataFrame({"treatment": contrasts[["comparator", "treatment"]].to_numpy().ravel()})
    settled = with_reference(Arms(names), reference)
    return settled.treatments, settled.notes


def _of_contrasts(
    source: Source, columns: Columns | None, measure: str | None, reference: str | None
) -> LinearModel:
    table, notes = source.table, list(source.notes)
    found = match_columns(table, {**_PAIR_NAMES, **EFFECT_NAMES}, columns)
    if missing := [name for name in ("study", "yi") if name not in found]:
        raise InputError(
            f"A table of contrasts needs the column {missing[0]}; this has: {listing(table, 30)}. "
            "Name it with columns=."
        )
    studies = study_labels(table, found["study"])
    y = numbers(table[found["yi"]], studies)
    variance = variances(table, found.get("vi"), found.get("sei"), studies, "vi or sei")
    refuse(np.isnan(variance) & ~np.isnan(y), table[found["yi"]], studies, "has no variance.")
    both = pd.concat([table[found[name]] for name in _PAIR_NAMES], ignore_index=True)
    names = np.reshape(one_spelling(both, "treatment", notes), (2, -1))
    contrasts = pd.DataFrame(
        {"study": one_spelling(pd.Series(studies), "study", notes), "yi": y, "vi": variance}
        | dict(zip(_PAIR_NAMES, names, strict=True))
    )
    if len(empty := contrasts["study"][np.isnan(y)].unique()):
        notes.append(f"Rows without an estimate were left out, in: {listing(empty, 50)}.")
    contrasts = contrasts[~np.isnan(y)]
    treatments, guessed = reference_first(contrasts, reference or source.reference or None)
    measure = measure or source.measure or None
    return network(arms_of_contrasts(contrasts), treatments, measure, [*notes, *guessed])
