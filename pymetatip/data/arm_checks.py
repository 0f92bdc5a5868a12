"""The checks that every table of arms passes, wherever it came from."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..results.text import listing
from .cells import counts, label, numbers, one_spelling
from .columns import key
from .names import CONTROL_NAMES
from .tables import ARM_COLUMNS, Arms, FittedEstimate

MOST_STUDIES, MOST_TREATMENTS = 20_000, 100
_WHOLE = ("events", "n")


def checked_arms(
    table: pd.DataFrame,
    reference: str | None = None,
    notes: Iterable[str] = (),
    fit: FittedEstimate | None = None,
) -> Arms:
    """Check ``study, treatment`` and the `ARM_COLUMNS` of any kind.

    An absent arm is blank, of size 0 or left out. Give `reference` only if the source says which
    arm is the control. Otherwise it stays empty until `with_reference` settles it.
    """
    notes, names = list(notes), ARM_COLUMNS[Arms(table).kind]
    studies = one_spelling(table["study"], "study", notes)
    arms = pd.DataFrame(
        {"study": studies, "treatment": one_spelling(table["treatment"], "treatment", notes)}
        | {name: (counts if name in _WHOLE else numbers)(table[name], studies) for name in names}
    )
    outcome, size = arms[names[0]].to_numpy(), arms[names[-1]].to_numpy()
    check_arm_values(arms, names)
    kept = arms[(size > 0) & ~np.isnan(outcome)].reset_index(drop=True)
    kept = kept.astype({name: "int64" for name in names if name in _WHOLE})
    reporting = set(kept["study"])
    silent = [study for study in dict.fromkeys(studies) if study not in reporting]
    note_left_out(notes, "not reporting the outcome", silent)
    check_study_count(len(reporting))
    _check_design(kept, arms["treatment"].unique())
    checked = Arms(kept, notes=tuple(notes), fit=fit)
    return checked if reference is None else with_reference(checked, reference)


def with_reference(arms: Arms, reference: object = None) -> Arms:
    """`arms` with its control settled: `reference`, or the source's, or one named as a control."""
    names = list(arms.table["treatment"].unique())
    if reference is not None:
        found = [name for name in names if name.casefold() == label(reference).casefold()]
        if not found:
            raise InputError(
                f'reference="{label(reference)}" is none of the treatments: {listing(names, 30)}.'
            )
        return dataclasses.replace(arms, reference=found[0])
    if arms.reference:
        return arms
    controls = [name for name in names if key(name) in CONTROL_NAMES]
    # A network compares every pair, so its reference only orders the output.
    if len(controls) != 1 and len(names) == 2:
        raise InputError(
            f'Which of "{names[0]}" and "{names[1]}" is the control? Name it with reference=.'
        )
    chosen = (controls or names)[0]
    note = f'"{chosen}" was taken as the control; reference= chooses another.'
    return dataclasses.replace(arms, reference=chosen, notes=(*arms.notes, note))


def check_study_count(count: int) -> None:
    """Refuse fewer than two studies, or more than the limit."""
    if count < 2:
        raise InputError(f"A meta-analysis needs at least two studies with data; found {count}.")
    check_study_limit(count)


def check_study_limit(count: int) -> None:
    """Refuse more studies than the limit."""
    if count > MOST_STUDIES:
        raise InputError(
            f"{count:,} studies are past the limit of {MOST_STUDIES:,}. If the table holds "
            "many meta-analyses, use `pymetatip review` or run_review."
        )


def check_treatment_count(count: int) -> None:
    """Refuse more treatments than the limit."""
    if count > MOST_TREATMENTS:
        raise InputError(
            f"{count:,} treatments are past the limit of {MOST_TREATMENTS}. "
            "Check that the treatment column is the right one."
        )


def note_left_out(notes: list[str], reason: str, names: Sequence[str]) -> None:
    """Say which studies or rows were left out, if any were."""
    if len(names):
        notes.append(f"Left out, {reason}: {listing(names, 50)}.")


def check_arm_values(arms: Mapping[str, Any] | pd.DataFrame, names: Sequence[str]) -> None:
    """Refuse an arm whose numbers, called `names`, are impossible or only partly given.

    A study that gives only its sizes did not report the outcome, and passes.
    """
    values = {name: np.asarray(arms[name], dtype=float) for name in names}
    studies = np.asarray(arms["study"], dtype=object)
    first, last = names[0], names[-1]
    outcome, size = values[first], values[last]
    reporting = set(studies[~np.isnan(outcome)])
    expected = (size > 0) & np.array([study in reporting for study in studies], dtype=bool)
    cure = "Give all its numbers, or leave them all blank for an absent arm."
    shown = "a mean of {mean:g}" if first == "mean" else "{events:.0f} events"
    sized = "an n of {n:.0f}" if last == "n" else "a time of {time:g}"
    absent = "mean" if first == "mean" else "events (0 if there were none)"
    faults = {
        f"{shown}, but no {last}. {cure}": ~np.isnan(outcome) & np.isnan(size),
        f"{sized}, but no {absent}. {cure}": np.isnan(outcome) & expected,
    }
    if first == "mean":
        given = ~np.isnan(outcome) & (size > 0)
        faults |= {
            f"{shown}, but no sd. Work it out from an SE or an interval, impute it, or leave the "
            "study's means blank.": given & np.isnan(values["sd"]),
            "an sd of {sd:g}. It must be above zero; correct it, or leave the study's means "
            "blank.": given & (values["sd"] <= 0),
            f"{shown} in no patients. Correct n.": (size == 0) & (abs(outcome) > 0),
        }
    elif last == "time":
        impossible = (size < 0) | (size == 0) & (outcome > 0)
        faults[f"{shown} in a time of {{time:g}}. Give the person-time, above zero."] = impossible
    else:
        faults[f"{shown} in {{n:.0f}} patients. Events cannot exceed n; correct the counts."] = (
            outcome > size
        )
    for problem, faulty in faults.items():
        if faulty.any():
            row, others = faulty.argmax(), pd.unique(studies[faulty])[1:]
            raise InputError(
                f'Study "{studies[row]}", arm "{np.asarray(arms["treatment"])[row]}", has '
                + problem.format(**{name: column[row] for name, column in values.items()})
                + (f" Also: {listing(others)}." if len(others) else "")
            )


def _check_design(arms: pd.DataFrame, treatments: Sequence[str]) -> None:
    repeated = arms[arms.duplicated(["study", "treatment"])]
    if len(repeated):
        raise InputError(
            f'Study "{repeated["study"].iloc[0]}" has a duplicate arm: '
            f'"{repeated["treatment"].iloc[0]}" appears more than once. Remove the repeat, add '
            "the counts together, or give different studies different labels."
        )
    check_treatment_count(len(treatments))
    reported = set(arms["treatment"])
    if absent := [name for name in treatments if name not in reported]:
        raise InputError(
            f'No study reports the arm "{absent[0]}", so it cannot be compared. Add its data.'
        )
    if len(reported) < 2:
        raise InputError(
            f'No study reports any arm but "{treatments[0]}". A comparison needs two treatments.'
        )
