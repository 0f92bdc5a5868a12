"""What is known of a review before its counts: study sizes, and who reports which outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data.arm_checks import check_study_count
from ..data.cells import counts, is_absent, label, refuse
from ..data.columns import Columns, match_columns, study_labels
from ..data.names import WIDE_NAMES
from ..data.tables import Source
from ..errors import InputError
from ..results.text import listing
from .outcome_tables import OUTCOME_NAMES, grouped, long_layout, on_grid

MOST_PLANNED_STUDIES = 1000

_NAMES = OUTCOME_NAMES | WIDE_NAMES | {"n": ("total", "sample size", "patients", "participants")}
_YES, _NO = ("1", "true", "yes", "y", "x", "✓"), ("0", "false", "no", "n")


@dataclass(frozen=True, eq=False)
class PlannedReview:
    """Two outcomes, in studies whose counts may be unknown."""

    studies: list[str]
    names: list[str]
    n: np.ndarray
    """Patients by study, outcome and arm, treated first; NaN where an outcome is not reported."""
    events: np.ndarray
    """Shaped as `n`; NaN also where not yet extracted."""
    notes: tuple[str, ...] = ()

    @property
    def reported(self) -> np.ndarray:
        return ~np.isnan(self.n[..., 0])

    @property
    def extracted(self) -> np.ndarray:
        return ~np.isnan(self.events).any(axis=2)

    @property
    def sizes(self) -> np.ndarray:
        """Patients by study and arm."""
        return np.fmax.reduce(self.n, axis=1)

    def pooled_rates(self) -> np.ndarray:
        """Each outcome's events per patient over both arms, where extracted; NaN if nowhere."""
        events, n = (np.where(self.extracted, v.sum(axis=2), 0) for v in (self.events, self.n))
        return events.sum(axis=0) / np.where(n.any(axis=0), n.sum(axis=0), np.nan)

    def to_frame(self) -> pd.DataFrame:
        """The long table, as `planned_review` reads it."""
        i, r = np.nonzero(self.reported)
        return pd.DataFrame(
            {"study": [self.studies[j] for j in i], "outcome": [self.names[j] for j in r]}
            | {"events_t": self.events[i, r, 0], "n_t": self.n[i, r, 0].astype(int)}
            | {"events_c": self.events[i, r, 1], "n_c": self.n[i, r, 1].astype(int)}
        )


def lacks_counts(table: pd.DataFrame, columns: Columns | None) -> bool:
    """Whether `table` gives study sizes, with some or all of the events still to come."""
    if _flag_columns(table):
        return True
    if not set(columns or ()) <= {"study", *_NAMES}:
        return False
    found = match_columns(table, _NAMES, columns)
    size = found.get("n_t") or found.get("n")
    if "outcome" not in found or size is None or "yi" in table:
        return False
    events = table[found["events_t"]] if "events_t" in found else [None] * len(table)
    return any(is_absent(e) and not is_absent(n) for e, n in zip(events, table[size], strict=True))


def planned_review(source: Source, columns: Columns | None = None) -> PlannedReview:
    """From ``study, outcome, n_t, n_c``, or from ``study, n_t, n_c, reports_A, reports_B``."""
    table = source.table
    found = match_columns(table, _NAMES, columns)
    labels = study_labels(table, found.get("study"))
    notes = list(source.notes)
    n = _arm_sizes(table, found, labels, notes)
    events = np.full(n.shape, np.nan)
    if flags := _flag_columns(table):
        study_of, studies = grouped(labels, "study")
        if len(studies) < len(labels):
            repeated = studies[np.bincount(study_of).argmax()]
            raise InputError(f'Study "{repeated}" appears more than once. Keep one row for each.')
        names = [column[len("reports_") :] for column in flags]
        reports = np.column_stack([_flags(table[column], labels) for column in flags])
        rows = np.where(reports, np.arange(len(table))[:, None], -1)
    elif "outcome" in found:
        studies, names, rows = long_layout(table, found)
        if {"events_t", "events_c"} <= set(found):
            events = np.column_stack([counts(table[found[f"events_{a}"]], labels) for a in "tc"])
            problem = "has more events than patients. Correct the counts."
            refuse((events > n).any(axis=1), table[found["outcome"]], labels, problem)
    else:
        raise InputError(
            "Cannot tell which studies report which outcome. Give a row for each study and outcome "
            f"(study, outcome, n_t, n_c), or columns reports_NAME; this has: {listing(table, 30)}."
        )
    return _checked(studies, names, on_grid(n, rows), on_grid(events, rows), notes)


def _flag_columns(table: pd.DataFrame) -> list[str]:
    return [c for c in table if c.lower().startswith(("reports_", "reports "))]


def _flags(column: pd.Series, studies: list[str]) -> np.ndarray:
    words = [label(cell).casefold() for cell in column.tolist()]
    unclear = [word not in _YES + _NO and not is_absent(word) for word in words]
    refuse(unclear, column, studies, "is neither yes nor no. Write yes or no, or 1 or 0.")
    return np.array([word in _YES for word in words], dtype=bool)


def _arm_sizes(table: pd.DataFrame, found: Columns, labels: list[str], notes: list) -> np.ndarray:
    sources = [found[name] for name in ("n_t", "n_c") if name in found]
    if len(sources) < 2:
        if "n" not in found:
            raise InputError(
                f"Cannot find the study sizes, n_t and n_c or else n, among: {listing(table, 30)}. "
                "Name them with columns=."
            )
        sources = [found["n"]]
        notes.append("Each study's patients were split equally between its arms.")
    n = np.column_stack([counts(table[column], labels) for column in sources])
    if len(sources) == 1:
        n = np.column_stack([np.ceil(n / 2), n // 2])
    problem = "leaves an arm without patients. Give the sizes, or remove the row."
    for column, sizes in zip(sources * 2, n.T, strict=False):
        refuse(~(sizes > 0), table[column], labels, problem)
    return n


def _checked(
    studies: list[str], names: list[str], n: np.ndarray, events: np.ndarray, notes: list[str]
) -> PlannedReview:
    if len(names) != 2:
        raise InputError(f"A prediction is for two outcomes; these are: {listing(names)}.")
    reported = ~np.isnan(n[..., 0])
    for name, column in zip(names, reported.T, strict=True):
        if not column.any():
            raise InputError(f'No study reports the outcome "{name}", so it cannot be pooled.')
    kept, labels = reported.any(axis=1), np.array(studies, dtype=object)
    if not kept.all():
        notes.append(f"Left out, reporting neither outcome: {listing(labels[~kept], 50)}.")
    check_study_count(int(kept.sum()))
    if kept.sum() > MOST_PLANNED_STUDIES:
        raise InputError(
            f"{kept.sum():,} studies are past the simulation's limit, {MOST_PLANNED_STUDIES:,}. "
            "Predict from the numbers of studies instead, with studies= and both=."
        )
    if (uneven := (abs(n[:, 0] - n[:, 1]) > 0).any(axis=1)).any():
        notes.append(
            f"The larger size was used for both outcomes of: {listing(labels[uneven], 50)}."
        )
    return PlannedReview(list(labels[kept]), names, n[kept], events[kept], tuple(notes))
