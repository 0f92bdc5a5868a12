"""Arms from R objects whose rows each compare two: fits, escalc tables and pairwise()."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...data.arm_checks import checked_arms
from ...data.columns import Columns
from ...data.tables import ARM_COLUMNS, CONTROL, TREATED, Arms
from ...errors import InputError
from ...results.text import listing
from . import pairs
from .arm_columns import Reading
from .arm_values import names_arm_columns, searched_arms, stored_arms, without_half_arms
from .effect_proof import is_double_zero
from .estimate_proof import prove_estimates
from .estimates import described, turned
from .labels import row_labels
from .moderators import rows_in_model, with_moderators
from .studies import NoArmsError, Studies, Values, fit_notes, require_independent

Oriented = tuple[Arms, str | None]
"""Arms, and the treatment that their fit's estimate takes as the control."""


def wide_arms(studies: Studies, columns: Columns | None) -> Oriented:
    """The two arms of each row; an arm that several rows share, once."""
    if not studies.pairwise:
        require_independent(studies)
    notes = fit_notes(studies)
    labels = pairs.study_names(studies) if studies.pairwise else row_labels(studies, columns, [])
    kind, reading, kept = _read(studies, labels, columns, notes)
    prove_estimates(studies)
    if studies.pairwise:
        treatments = pairs.compared(studies, reading.arms)
        reference = pairs.reference_group(studies, list(np.unique(treatments)), notes)
    else:
        labels = row_labels(studies, columns, notes, reading.arms)
        treatments, reference = np.tile([[TREATED], [CONTROL]], len(labels)), CONTROL
    kept = kept & rows_in_model(studies, labels, notes)
    names = np.array(labels)[kept].tolist()
    values = without_half_arms(kind, reading.arms[..., kept], names, notes)
    if studies.fit:
        notes += _restored(kind, values, studies.fit.pooled[kept], names)
    table = pd.DataFrame(
        {"study": np.repeat(names, 2), "treatment": treatments[:, kept].ravel(order="F")}
        | {name: values[:, i].ravel(order="F") for i, name in enumerate(ARM_COLUMNS[kind])}
    )
    if studies.pairwise:  # back in the table's own order
        exchanged = np.repeat(pairs.is_exchanged(studies, treatments)[kept], 2)
        table = table.iloc[np.arange(len(table)) ^ exchanged].drop_duplicates()
    arms = checked_arms(table, reference, notes)
    control = pairs.sole_control(treatments[:, kept])
    arms = described(arms, studies, reading.measure or studies.measure, pools=bool(control))
    arms = with_moderators(arms, studies, labels)
    if not (control and reading.measure):  # its coefficients are about no known contrast
        arms = replace(arms, fit=None, moderators=None)
    return turned(arms) if reading.negated else arms, control


def _read(
    studies: Studies, labels: list[str], columns: Columns | None, notes: list[str]
) -> tuple[str, Reading, np.ndarray]:
    own = (studies.kind, stored_arms(studies, labels)) if studies.arms is not None else None
    if own is None and studies.pairwise:
        own = pairs.own_arms(studies)
    if own and names_arm_columns(columns):
        raise InputError("This object records its own arms. Leave them out of columns=.")
    if own:
        return *own, np.ones(len(labels), bool)
    if studies.pairwise and studies.yi is None:
        raise NoArmsError("This pairwise object holds neither arms nor effects. Make it again.")
    return searched_arms(studies, labels, columns, notes, two_arms=True)


def _restored(kind: str, arms: Values, pooled: np.ndarray, labels: list[str]) -> list[str]:
    """Notes on the studies that count here although the fit gave them no weight."""
    present = (arms[:, -1] > 0).sum(axis=0)
    dropped, double_zero = ~pooled & (present == 2), is_double_zero(kind, arms)
    reasons = {
        "double-zero": dropped & double_zero,
        "single-arm": present == 1,
        "a zero": dropped & ~double_zero,
    }
    return [
        f"Restored, though the R fit had no estimate for them ({reason}): "
        f"{listing(dict.fromkeys(np.array(labels)[rows]), 50)}."
        for reason, rows in reasons.items()
        if rows.any()
    ]
