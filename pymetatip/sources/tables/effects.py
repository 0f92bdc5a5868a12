"""One estimate and variance a study, read from a table or derived from its arms."""

import contextlib
import dataclasses
import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...data.arm_checks import check_study_limit, note_left_out, with_reference
from ...data.cells import label, numbers, rounding
from ...data.columns import Columns, key, row_labels
from ...data.covariates import Covariates, covariate_columns, study_covariates
from ...data.effect_sizes import KIND_OF
from ...data.effects import checked_effects, effects_of_arms
from ...data.names import ARM_ROLES, CONTROL_NAMES
from ...data.tables import CONTROL, TREATED, Arms, Effects, Source, StudyRows
from ...errors import InputError, NotPairwiseError
from ...results.text import listing
from .arm_cells import arm_values
from .arms import table_arms
from .entries import (
    Entry,
    Values,
    require_labels,
    row_entries,
    row_studies,
    spelt_alike,
    tell_trials_apart,
)
from .estimate_columns import EstimateColumns, estimate_columns
from .estimates import read_estimates
from .layouts import MissingColumnsError, TwoKindsError, arm_layout
from .other_columns import UNITS, compared_treatments, refuse_mixtures
from .repeats import separate_trials
from .summaries import without_summaries

WITHOUT_ARMS = ("SMD", "HR")
"""The measures that no arm-based model gives."""
_ESTIMATE = "estimate"


def table_effects(
    source: Source,
    columns: Columns | None = None,
    measure: str | None = None,
    reference: str | None = None,
    covariates: Covariates = None,
) -> Effects:
    """The checked effects of a table: its own estimates, or else those that its arms give."""
    if found := _estimates_to_use(source.table, columns, measure):
        return _effects(source, found, measure, reference, covariates)
    measure = measure or ("SMD" if _standardises(source.table, columns) else None)
    arms = table_arms(source, columns, reference=reference, covariates=covariates, measure=measure)
    return effects_of_arms(with_reference(arms, reference), measure)


def has_arms(source: Source, columns: Columns | None) -> bool:
    """False if the table has only estimates, or `columns` asks for those."""
    if isinstance(source, Arms | Effects):
        return isinstance(source, Arms)
    if _asks_for_arms(columns) or _has_layout(source.table, columns):
        return True
    return estimate_columns(source.table, columns) is None


def arms_suffice(source: Source, columns: Columns | None, measure: str | None) -> bool:
    """Whether there are arms, and they can give `measure` or else the table's own estimates."""
    if measure in WITHOUT_ARMS or not has_arms(source, columns):
        return False
    return bool(measure) or isinstance(source, Arms) or not _standardises(source.table, columns)


def require_columns(table: pd.DataFrame, columns: Columns | None) -> None:
    """Refuse a table that has the columns neither of arms nor of estimates."""
    if has_arms(Source(table), columns):
        with contextlib.suppress(TwoKindsError):  # an analysis's options may settle it
            arm_layout(table, columns)


def _asks_for_arms(columns: Columns | None) -> bool:
    return isinstance(columns, Mapping) and bool(set(columns) & ARM_ROLES)


def _has_layout(table: pd.DataFrame, columns: Columns | None) -> bool:
    """Whether the table's own names give arms, even if they leave a choice to be made."""
    if not set(columns or ()) <= {"study"}:
        return False
    try:
        arm_layout(table, columns)
    except InputError as error:
        return not isinstance(error, MissingColumnsError)
    return True


def _standardises(table: pd.DataFrame, columns: Columns | None) -> bool:
    """Whether two arms' means stand beside estimates that are not their differences."""
    try:
        layout = arm_layout(table, columns)
        if layout.kind != "mean" or len(layout.arms) != 2 or _asks_for_arms(columns):
            return False
        found = estimate_columns(table, columns)
        if found is None or found.measure:
            return found is not None and found.measure == "SMD"
        rows = [""] * len(table)
        first, second = (arm_values(table, arm, "mean", rows)[0] for arm in layout.arms.values())
        yi = numbers(table[found.estimate], rows)
    except InputError:  # reading the table will name the fault
        return False
    slack = 3 * max(rounding(yi), rounding(first, second))
    return bool(np.sum(abs(abs(yi) - abs(first - second)) > slack) > len(table) / 2)


def _estimates_to_use(
    table: pd.DataFrame, columns: Columns | None, measure: str | None
) -> EstimateColumns | None:
    """Beside arms, only a ``yi`` and its variance are data. An OR there is rounded for display."""
    if _asks_for_arms(columns):
        return None
    if not _has_layout(table, columns) or (measure and measure not in KIND_OF):
        return estimate_columns(table, columns)
    found = estimate_columns(table, columns, by_measure=False)
    if found is None or not {"vi", "sei"} & set(found.roles):
        return None
    is_arm_mean = key(found.estimate) == "y" and arm_layout(table, columns).kind == "mean"
    return None if is_arm_mean else found


def _effects(
    source: Source,
    found: EstimateColumns,
    measure: str | None,
    reference: str | None,
    covariates: Covariates,
) -> Effects:
    table, notes, study = source.table, list(source.notes), found.roles.get("study")
    check_study_limit(len(table))
    labels = spelt_alike(row_labels(table, study), "study", notes)
    shown = [name or f"row {row}" for row, name in enumerate(labels, 1)]
    yi, vi, measure = read_estimates(table, found, shown, source.measure, measure, notes)
    given: list[dict[str, Values]] = [
        {} if math.isnan(y) and math.isnan(v) else {_ESTIMATE: (y, v)}
        for y, v in zip(yi.tolist(), vi.tolist(), strict=True)
    ]
    entries = row_entries(table, labels, given, notes)
    tell_trials_apart(table, entries, study)
    if not isinstance(source, StudyRows):
        entries = without_summaries(entries, "effect", notes)
    require_labels(entries)
    note_left_out(notes, "having no estimate", [e.label for e in entries if not e.reports])
    entries = [entry for entry in entries if entry.reports]
    rows = [entry.rows[0] for entry in entries]
    used = {*found.roles.values(), *covariate_columns(table, covariates)}
    refuse_mixtures(table, rows, used, [UNITS] if measure in ("MD", "IRD") else [])
    sides = compared_treatments(table, rows, used, notes)
    signs, words = _signs(entries, sides, label(reference), notes)
    others = table.drop(columns=list(found.roles.values()))
    entries = separate_trials(others, entries, "effect", "", notes)
    frame = {"study": [entry.label for entry in entries], "yi": yi[rows] * signs, "vi": vi[rows]}
    effects = checked_effects(pd.DataFrame(frame), measure, notes)
    kept = study_covariates(table, row_studies(table, entries), covariates, effects.table["study"])
    return dataclasses.replace(effects, labels=source.labels | words, covariates=kept)


def _signs(
    entries: list[Entry],
    sides: tuple[list[str], list[str]] | None,
    reference: str,
    notes: list[str],
) -> tuple[list[int], dict[str, str]]:
    """What makes each estimate one of treated against control, and the names of those two."""
    pairs = [
        (sides[0][e.rows[0]], sides[1][e.rows[0]]) if sides else (TREATED, CONTROL) for e in entries
    ]
    if not pairs:
        return [], {}
    for entry, pair in zip(entries, pairs, strict=True):
        if "" in pair or pair[0] == pair[1]:
            raise InputError(f'Study "{entry.label}" must name two different treatments.')
    contrasts = {frozenset(pair): " against ".join(pair) for pair in reversed(pairs)}
    if len(contrasts) > 1:
        raise NotPairwiseError(
            f"The rows compare different treatments: {listing(reversed(contrasts.values()))}. Keep "
            "one comparison, or give the arms themselves for a network. To pool the treatments as "
            "a class, give them one name."
        )
    names = pairs[0]
    if reference:
        controls = [name for name in names if name.casefold() == reference.casefold()]
        if not controls:
            raise InputError(
                f'reference="{reference}" is none of the treatments: {listing(names)}.'
                + ("" if sides else " These estimates do not name theirs; leave it out.")
            )
    elif len(set(pairs)) == 1:
        controls = [names[1]]
    elif len(controls := [name for name in names if key(name) in CONTROL_NAMES]) != 1:
        raise InputError(
            f'The rows compare "{names[0]}" and "{names[1]}" in both directions. Which is the '
            "control? Name it with reference=."
        )
    (treated,) = set(names) - set(controls)
    signs = [1 if second == controls[0] else -1 for _, second in pairs]
    if turned := [entry.label for entry, sign in zip(entries, signs, strict=True) if sign < 0]:
        notes.append(f"Reversed, to be {treated} against {controls[0]}: {listing(turned, 50)}.")
    return signs, {TREATED: treated, CONTROL: controls[0]} if sides else {}
