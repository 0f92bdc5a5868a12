"""The checks that every table of arms passes, wherever it came from."""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from ..errors import InputError
from ..results.text import listing
from .cells import counts, label, one_spelling
from .columns import key
from .names import CONTROL_NAMES
from .tables import Arms, FittedEstimate

MOST_STUDIES, MOST_TREATMENTS = 20_000, 100


def checked_arms(
    table: pd.DataFrame,
    reference: str | None = None,
    notes: Iterable[str] = (),
    fit: FittedEstimate | None = None,
) -> Arms:
    """Check ``study, treatment, events, n``, in which an absent arm is blank, 0/0 or left out.

    Give `reference` only if the source says which arm is the control. Otherwise it stays empty
    until `with_reference` settles it.
    """
    notes = list(notes)
    studies = one_spelling(table["study"], "study", notes)
    arms = pd.DataFrame(
        {
            "study": studies,
            "treatment": one_spelling(table["treatment"], "treatment", notes),
            "events": counts(table["events"], studies),
            "n": counts(table["n"], studies),
        }
    )
    _check_counts(arms)
    kept = arms[arms["n"] > 0].astype({"events": "int64", "n": "int64"}).reset_index(drop=True)
    reporting = set(kept["study"])
    if empty := [study for study in dict.fromkeys(studies) if study not in reporting]:
        notes.append(f"Left out, having no patients in any arm: {listing(empty, 50)}.")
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
    if count > MOST_STUDIES:
        raise InputError(
            f"{count:,} studies are past the limit of {MOST_STUDIES:,}. If the table holds "
            "many meta-analyses, use `pymetatip review` or run_review."
        )


def _check_counts(arms: pd.DataFrame) -> None:
    events, n = arms["events"].to_numpy(), arms["n"].to_numpy()
    cure = "Give both, or leave both blank for an absent arm."
    faults = {
        "{events:.0f} events in {n:.0f} patients. Events cannot exceed n; correct the counts.": (
            events > n
        ),
        "{events:.0f} events, but no n. " + cure: (events >= 0) & np.isnan(n),
        "an n of {n:.0f}, but no events (0 if there were none). " + cure: np.isnan(events)
        & (n > 0),
    }
    for problem, faulty in faults.items():
        if faulty.any():
            arm = arms[faulty].iloc[0]
            others = arms["study"][faulty].unique()[1:]
            raise InputError(
                f'Study "{arm["study"]}", arm "{arm["treatment"]}", has {problem.format(**arm)}'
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
    if len(treatments) > MOST_TREATMENTS:
        raise InputError(
            f"{len(treatments):,} treatments are past the limit of {MOST_TREATMENTS}. "
            "Check that the treatment column is the right one."
        )
    reported = set(arms["treatment"])
    if absent := [name for name in treatments if name not in reported]:
        raise InputError(
            f'No study reports the arm "{absent[0]}", so it cannot be compared. Add its counts.'
        )
    if len(reported) < 2:
        raise InputError(
            f'No study reports any arm but "{treatments[0]}". A comparison needs two treatments.'
        )
