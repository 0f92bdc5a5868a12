"""Arms from R objects that have a row for each study: fits and escalc tables."""

import dataclasses

import numpy as np
import pandas as pd

from ...data.arm_checks import checked_arms
from ...data.columns import Columns
from ...data.tables import CONTROL, TREATED, Arms
from ...errors import InputError
from ...results.text import listing
from .counts import recomputed_counts, stored_counts, without_half_arms
from .estimates import pooled_estimate, reversed_estimate
from .recompute import Counts, is_double_zero
from .studies import Studies, model_notes, require_independent, row_labels


def wide_arms(studies: Studies, columns: Columns | None) -> Arms:
    """The treated and control arm of each study."""
    require_independent(studies)
    notes = model_notes(studies, studies.moderators)
    labels = row_labels(studies, columns, notes)
    if studies.counts is not None:
        if set(columns or ()) - {"study"}:
            raise InputError("This fit records its own counts. Leave them out of columns=.")
        counts, kept = stored_counts(studies, labels), np.ones(len(labels), bool)
        fit = pooled_estimate(studies, studies.measure)
    else:
        reading, kept = recomputed_counts(studies, labels, columns, notes, two_arms=True)
        counts = reading.counts
        fit = pooled_estimate(studies, reading.measure) if reading.measure else None
        fit = reversed_estimate(fit) if reading.negated else fit
        if _labels_are_stale(studies, counts):
            notes.append(
                "The rows were reordered after escalc() but its slab= labels were not, so the "
                "labels were taken from the table."
            )
            labels = row_labels(dataclasses.replace(studies, labels=None), columns, notes)
    labels, counts = np.array(labels)[kept].tolist(), counts[:, kept]
    counts = without_half_arms(counts, labels, notes)
    if studies.pooled is not None:
        notes += _restored(counts, ~studies.pooled[kept], labels)
    table = {
        "study": np.repeat(labels, 2),
        "treatment": [TREATED, CONTROL] * len(labels),
        "events": counts[0::2].ravel(order="F"),
        "n": counts[1::2].ravel(order="F"),
    }
    return checked_arms(pd.DataFrame(table), CONTROL, notes, fit)


def _labels_are_stale(studies: Studies, counts: Counts) -> bool:
    """Whether the study sizes that escalc stored beside its labels are now in another order."""
    if studies.labels is None or studies.sizes is None:
        return False
    stored, actual = np.nan_to_num([studies.sizes, counts[1] + counts[3]])
    return not np.array_equal(stored, actual) and np.array_equal(np.sort(stored), np.sort(actual))


def _restored(counts: Counts, dropped: np.ndarray, labels: list[str]) -> list[str]:
    """Notes on the studies that count here although the fit gave them no weight."""
    arms = (counts[1::2] > 0).sum(axis=0)
    double_zero = (arms == 2) & is_double_zero(counts)
    reasons = {
        "double-zero": double_zero,
        "single-arm": arms == 1,
        "a zero cell, or a missing moderator or weight": (arms == 2) & ~double_zero,
    }
    return [
        f"Restored, though the R fit had no estimate for them ({reason}): "
        f"{listing(np.array(labels)[rows & dropped], 50)}."
        for reason, rows in reasons.items()
        if (rows & dropped).any()
    ]
