"""Arm-level counts from wide and long tables."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...data.arm_checks import checked_arms
from ...data.cells import counts, label, one_spelling, part_of
from ...data.columns import (
    TOTAL_LABELS,
    Columns,
    find_column,
    key,
    match_columns,
    refuse_totals,
    row_labels,
    study_labels,
)
from ...data.names import FRACTION_NAMES, LONG_NAMES, WIDE_NAMES
from ...data.tables import CONTROL, TREATED, Arms, Source
from ...errors import InputError
from ...results.text import listing

_FRACTION = re.compile(r"([\d\s.,'-]+)/([\d\s.,'-]+)(?:\([\d\s.,]+%\))?")


def table_arms(source: Source, columns: Columns | None = None) -> Arms:
    """The checked arms of a wide or long table; the control of a long one may be unsettled."""
    found = arm_columns(source.table, columns)
    return _long_arms(source, found) if "treatment" in found else _wide_arms(source, found)


def arm_columns(table: pd.DataFrame, columns: Columns | None = None) -> dict[str, str]:
    """The table's names for the columns of a wide table or, failing that, of a long one."""
    asked = set(columns) if isinstance(columns, Mapping) else set()
    wide = {} if asked & set(LONG_NAMES) else match_columns(table, WIDE_NAMES, columns)
    if {"events_t", "events_c"} <= set(wide) or asked & set(WIDE_NAMES):
        return _as_asked(wide, asked)
    long = match_columns(table, LONG_NAMES, columns)
    if {"study", "treatment", "events"} <= set(long):
        return _as_asked(long, asked)
    fractions = {} if asked - {"study"} else match_columns(table, FRACTION_NAMES, columns)
    if set(FRACTION_NAMES) <= set(fractions):
        return fractions
    if find_column(table, "yi"):
        raise InputError(
            "These data are effect estimates, such as those of a continuous outcome, and not "
            'counts of events. Analyse them with model="contrast".'
        )
    raise InputError(
        "Cannot find the counts. A table needs the columns study, events_t, n_t, events_c, "
        f"n_c, or else study, treatment, events, n; this one has: {listing(table, 30)}. "
        'Map other names with columns=, such as {"events_t": "deaths"}.'
    )


def arm_counts(
    table: pd.DataFrame, found: Columns, suffix: str, studies: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The events and n of the arm whose columns end in `suffix`, however the table gives them."""
    events, n, others = (found.get(name + suffix) for name in ("events", "n", "nonevents"))
    if events is not None:
        typed_events, typed_n = _fractions(table[events], studies)
        if n is None and others is None and not np.isnan(typed_n).all():
            return typed_events, typed_n
        if n is not None or others is not None:
            size = counts(table[n], studies) if n else typed_events + counts(table[others], studies)
            if (clash := np.flatnonzero(abs(size - typed_n) > 0)).size:
                raise InputError(
                    f'Study "{studies[clash[0]]}": column "{events}" gives another n than '
                    f'column "{n or others}". Correct one of them.'
                )
            return typed_events, np.where(np.isnan(size), typed_n, size)
    missing = ("n" if events else "events") + suffix
    raise InputError(
        f"Cannot find the column {missing} among: {listing(table, 30)}. "
        f'Name it with columns={{"{missing}": "..."}}.'
    )


def _as_asked(found: dict[str, str], asked: set[str]) -> dict[str, str]:
    """Keep a recognised n from overriding, or from mismatching, columns that the user named."""
    for suffix, other in (("", ""), ("_t", "_c"), ("_c", "_t")):
        events, n = f"events{suffix}", f"n{suffix}"
        if n in asked:
            continue
        other_arm = map(key, [f"events{other}", *WIDE_NAMES[f"events{other}"]] if other else [])
        if f"nonevents{suffix}" in asked:
            found.pop(n, None)
        elif events in asked and key(found[events]) in other_arm:
            raise InputError(
                f'columns= takes {events} from "{found[events]}", a name of the other arm. '
                f"Name {n} too, so that events and patients cannot be mismatched."
            )
    return found


def _fractions(column: pd.Series, studies: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Events, and the n of those cells that are typed as 12/50."""
    cells = column.tolist()
    splits = [_FRACTION.fullmatch(label(c)) if isinstance(c, str) else None for c in cells]
    if not any(splits):
        return counts(column, studies), np.full(len(cells), np.nan)
    events, n = column.astype(object), column.astype(object)
    events[:] = [
        part_of(cell, split[1]) if split else cell
        for cell, split in zip(cells, splits, strict=True)
    ]
    n[:] = [split and part_of(cell, split[2]) for cell, split in zip(cells, splits, strict=True)]
    return counts(events, studies), counts(n, studies)


def _wide_arms(source: Source, found: Columns) -> Arms:
    table, notes = source.table, list(source.notes)
    studies = row_labels(table, found.get("study"))
    treated, control = (arm_counts(table, found, suffix, studies) for suffix in ("_t", "_c"))
    cells = np.stack([treated, control], axis=-1)  # events or n, study, arm
    rows = [i for i, study in enumerate(studies) if study or not np.isnan(cells[:, i]).all()]
    if rows and _is_total(studies[rows[-1]], cells[:, rows]):
        rows.pop()
        notes.append("The last row holds the totals of the others, and was left out.")
    studies = one_spelling(pd.Series([studies[row] for row in rows]), "study", notes)
    refuse_totals(studies)
    events, n = cells[:, rows].reshape(2, -1)
    arms = {"study": np.repeat(studies, 2), "treatment": [TREATED, CONTROL] * len(studies)}
    return checked_arms(pd.DataFrame(arms | {"events": events, "n": n}), CONTROL, notes)


def _is_total(last_label: str, cells: np.ndarray) -> bool:
    """Whether the last row is the sum of those above it, and is not labelled as a study."""
    sums = np.nansum(cells[:, :-1], axis=1)
    if cells.shape[1] < 3 or not np.array_equal(sums, cells[:, -1]):
        return False
    if not last_label or key(last_label) in TOTAL_LABELS:
        return True
    # A real study can match the sum of a few small ones by chance.
    if cells.shape[1] > 3 and sums[0].sum() > 10:
        raise InputError(
            f'The last row, "{last_label}", is the sum of all the others. Remove it if it holds '
            "totals; if it is a study, move it up."
        )
    return False


def _long_arms(source: Source, found: Columns) -> Arms:
    table = source.table
    studies = study_labels(table, found["study"])
    events, n = arm_counts(table, found, "", studies)
    treatments = [label(cell) for cell in table[found["treatment"]].tolist()]
    arms = pd.DataFrame({"study": studies, "treatment": treatments, "events": events, "n": n})
    arms = arms[(arms["study"] + arms["treatment"] != "") | ~np.isnan(events) | ~np.isnan(n)]
    kept = source.reference or None
    return checked_arms(arms, kept if kept in treatments else None, source.notes)
