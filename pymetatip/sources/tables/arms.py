"""Arms from a table of any layout, with every row and column accounted for."""

import dataclasses
import itertools
import math
import re

import numpy as np
import pandas as pd

from ...data.arm_checks import (
    check_arm_values,
    check_study_limit,
    check_treatment_count,
    checked_arms,
    note_left_out,
)
from ...data.cells import SpannedText, is_absent, label
from ...data.columns import Columns, key, plain_key, row_labels
from ...data.covariates import Covariates, covariate_columns, study_covariates
from ...data.effect_sizes import KIND_OF
from ...data.names import CONTROL_NAMES, KIND_ROLES, LONG_NAMES_OF, WIDE_NAMES_OF
from ...data.tables import ARM_COLUMNS, CONTROL, Arms, Source, StudyRows
from ...errors import InputError
from .arm_cells import arm_counts, arm_values
from .entries import (
    Entry,
    Values,
    filled_down,
    gathered,
    require_labels,
    row_entries,
    row_studies,
    spelt_alike,
    tell_trials_apart,
)
from .estimate_columns import named_measure
from .layouts import Layout, arm_layout
from .other_columns import UNITS, compared_treatments, refuse_mixtures
from .repeats import separate_trials
from .summaries import is_summary_label, without_summaries

__all__ = ["arm_counts", "table_arms"]

_UNITLESS = ("SMD", "ROM", "IRR")


def table_arms(
    source: Source,
    columns: Columns | None = None,
    *,
    reference: str | None = None,
    covariates: Covariates = None,
    kind: str | None = None,
    measure: str | None = None,
) -> Arms:
    """The checked arms of a table, whose control may still be unsettled.

    `kind`, or the `measure` to be derived, chooses among kinds of outcome that it holds.
    `reference` only helps to find a control that several rows share.
    """
    table, notes = source.table, list(source.notes)
    layout = arm_layout(table, columns, kind or KIND_OF.get(measure or ""))
    used = layout.columns | set(covariate_columns(table, covariates))
    if set(columns or ()) <= {"study"}:
        _refuse_more_arms(table, layout, used)
        notes += [] if kind or measure else _other_outcomes(table, layout, used)
    entries, treatments = _entries(table, layout, notes)
    if not isinstance(source, StudyRows):
        entries = without_summaries(entries, layout.kind, notes)
    require_labels(entries)
    _check_values(entries, layout.kind)
    reporting = [entry for entry in entries if entry.reports]
    note_left_out(notes, "not reporting the outcome", [e.label for e in entries if not e.reports])
    rows = [row for entry in reporting for row in entry.rows]
    has_unit = layout.kind != "binary" and measure not in _UNITLESS
    refuse_mixtures(table, rows, used, [UNITS] if has_unit else [])
    control = CONTROL if layout.shape == "wide" else source.reference
    if layout.shape == "wide" and (sides := compared_treatments(table, rows, used, notes)):
        treatments, control = [], _name_arms(reporting, *sides)
    elif layout.shape == "tagged" and set(treatments) == {"0", "1"}:
        control = control or "0"
    if not isinstance(source, StudyRows):
        names = list(dict.fromkeys(name for entry in reporting for name in entry.arms))
        likely = _likely_control(names, label(reference) or control)
        others = table.drop(columns=[name for name in table if name in layout.columns])
        reporting = separate_trials(others, reporting, layout.kind, likely, notes)
    frame = _frame(reporting, layout.kind, treatments if layout.shape == "wide" else [])
    if layout.shape == "long":
        rows = [row for entry in reporting for row in entry.rows[: len(entry.arms)]]
        frame = frame.iloc[np.argsort(rows, kind="stable")]
    arms = checked_arms(frame, control if control in set(frame["treatment"]) else None, notes)
    found = study_covariates(table, row_studies(table, reporting), covariates, arms.table["study"])
    return dataclasses.replace(arms, measure=source.measure, labels=source.labels, covariates=found)


def _entries(
    table: pd.DataFrame, layout: Layout, notes: list[str]
) -> tuple[list[Entry], list[str]]:
    """The table's entries, and its treatments."""
    labels = spelt_alike(row_labels(table, layout.study), "study", notes)
    check_study_limit(len(set(labels) if layout.shape == "long" else labels))
    cells = [
        name if "treatment" not in arm else "" if is_absent(cell) else label(cell)
        for name, arm in layout.arms.items()
        for cell in (table[arm["treatment"]].tolist() if "treatment" in arm else labels)
    ]
    cells = spelt_alike(cells, "treatment", notes)
    check_treatment_count(len(set(cells)))
    treatments = np.reshape(np.array(cells, dtype=object), (len(layout.arms), len(table))).tolist()
    if layout.shape == "long":
        labels = filled_down(labels, treatments[0])
    shown = [name or f"row {row}" for row, name in enumerate(labels, 1)]
    found: list[dict[str, Values]] = [{} for _ in labels]
    for names, arm in zip(treatments, layout.arms.values(), strict=True):
        values = arm_values(table, arm, layout.kind, shown)
        for row in np.flatnonzero(~np.isnan(values).all(axis=0)).tolist():
            if names[row] in found[row]:
                raise _duplicate_arm(shown[row], names[row])
            found[row][names[row]] = tuple(values[:, row].tolist())
    entries = row_entries(table, labels, found, notes)
    outcomes = [table[arm[KIND_ROLES[layout.kind][0]]].tolist() for arm in layout.arms.values()]
    for above, entry in zip([None, *entries], entries, strict=False):
        entry.spanned = any(isinstance(cells[entry.rows[0]], SpannedText) for cells in outcomes)
        if above and not entry.label and layout.shape != "long" and _continues(above, entry):
            entry.label = above.label
    tell_trials_apart(table, entries, layout.study)
    if layout.shape == "long":
        entries = gathered(entries)
        _refuse_loose_arms(entries)
    return entries, list(dict.fromkeys(filter(None, cells)))


def _continues(above: Entry, entry: Entry) -> bool:
    """Whether an unlabelled row is another arm of the study above, as merged cells leave it."""
    return len(entry.arms) < len(above.arms) or bool(entry.arms.items() & above.arms.items())


def _refuse_loose_arms(entries: list[Entry]) -> None:
    """Two entries of one label can be two trials only if each is a whole block of rows."""
    first: dict[str, Entry] = {}
    for entry in entries:
        other = first.setdefault(entry.label, entry)
        if other is entry or not entry.label or is_summary_label(entry.label):
            continue
        again = [name for name in entry.arms if name in other.arms]
        if all(
            key(name) in CONTROL_NAMES and entry.arms[name] == other.arms[name] for name in again
        ):
            continue  # a control that is listed beside each dose
        for block in (other, entry):
            if len(block.rows) < 2 or block.rows[-1] - block.rows[0] >= len(block.rows):
                raise _duplicate_arm(entry.label, next(iter(entry.arms)))


def _duplicate_arm(study: str, treatment: str) -> InputError:
    return InputError(
        f'Study "{study}" has a duplicate arm: "{treatment}" appears more than once. If its rows '
        "are for different outcomes or times, keep one. If they are different patients, add them "
        "together, or give different studies different labels."
    )


def _refuse_more_arms(table: pd.DataFrame, layout: Layout, used: set[str]) -> None:
    """A numbered twin of the outcome's column is a third arm, or a second outcome."""
    outcome = KIND_ROLES[layout.kind][0]
    known = (LONG_NAMES_OF if layout.shape == "long" else WIDE_NAMES_OF)[layout.kind]
    for name in table:
        bare = re.sub(r"\d", "", plain_key(name))
        if name in used or bare == plain_key(name) or len(bare) < 3 or layout.shape == "tagged":
            continue
        for ours, others in known.items():
            if ours.startswith(outcome) and bare in map(key, (ours, *others)):
                raise InputError(
                    f'The column "{name}" holds another arm or another outcome. For three arms, '
                    "use a long table, with a row for each arm. To leave it out, remove it or "
                    f'name the column to use, as in columns={{"{ours}": "..."}}.'
                )


def _other_outcomes(table: pd.DataFrame, layout: Layout, used: set[str]) -> list[str]:
    """Notes on what else could have been analysed, beside the counts."""
    if layout.kind != "binary":
        return []
    unused = [name for name in table if name not in used]
    mean_names = set(map(key, ("mean", "mean_t", *WIDE_NAMES_OF["mean"]["mean_t"])))
    choices = {name: 'family="normal"' for name in unused if key(name) in mean_names}
    choices |= {name: 'measure="HR"' for name in unused if named_measure(name)[0] == "HR"}
    return [
        f'The counts were analysed, and not the column "{name}"; {choice} chooses that.'
        for name, choice in choices.items()
    ]


def _check_values(entries: list[Entry], kind: str) -> None:
    """Check each entry alone, before any are added together; then drop arms without patients."""
    for reports in (True, False):
        arms = [
            (e.label, t, *v) for e in entries if e.reports == reports for t, v in e.arms.items()
        ]
        if arms:
            names = ("study", "treatment", *ARM_COLUMNS[kind])
            check_arm_values(dict(zip(names, zip(*arms, strict=True), strict=True)), names[2:])
    for entry in (entry for entry in entries if entry.reports):
        kept = [values[-1] > 0 for values in entry.arms.values()]
        if len(entry.rows) == len(kept):
            entry.rows = list(itertools.compress(entry.rows, kept))
        entry.arms = dict(itertools.compress(entry.arms.items(), kept))


def _name_arms(entries: list[Entry], first: list[str], second: list[str]) -> str:
    """Give a wide table's arms their treatments' names. The control, if the order shows it."""
    for entry in entries:
        row = entry.rows[0]
        if first[row] == second[row] and len(entry.arms) > 1 and first[row]:
            raise _duplicate_arm(entry.label, first[row])
        entry.arms = {
            (second if arm == CONTROL else first)[row]: v for arm, v in entry.arms.items()
        }
    require_labels(entries)
    firsts, seconds = ({side[e.rows[0]] for e in entries} - {""} for side in (first, second))
    ordered = len(seconds) == 1 and not firsts & seconds
    return seconds.pop() if ordered and not set(map(key, firsts)) & CONTROL_NAMES else ""


def _likely_control(treatments: list[str], stated: str) -> str:
    found = [name for name in treatments if name.casefold() == stated.casefold()]
    found = found or [name for name in treatments if key(name) in CONTROL_NAMES]
    return found[0] if len(found) == 1 else ""


def _frame(entries: list[Entry], kind: str, treatments: list[str]) -> pd.DataFrame:
    """A row for each arm, and a blank one for each of `treatments` that an entry lacks."""
    blank = dict.fromkeys(treatments, (math.nan,) * len(ARM_COLUMNS[kind]))
    rows = [(e.label, name, *values) for e in entries for name, values in (blank | e.arms).items()]
    return pd.DataFrame(rows, columns=["study", "treatment", *ARM_COLUMNS[kind]])
