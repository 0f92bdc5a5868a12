"""The uncorrected counts of each row of an R object, including rows that its fit dropped."""

import numpy as np

from ...data.columns import Columns
from ...errors import InputError
from ...results.text import listing
from . import recompute
from .count_columns import Reading, Search, distinct, joined, possible_arms
from .recompute import Counts, is_double_zero
from .studies import Studies

_CALL_ROLES = {"ai": "events_t", "bi": "nonevents_t", "n1i": "n_t"}
_CALL_ROLES |= {"ci": "events_c", "di": "nonevents_c", "n2i": "n_c"}


def stored_counts(studies: Studies, labels: list[str]) -> Counts:
    """The counts that a fit was given, with those that ``drop00`` erased found again."""
    assert studies.counts is not None
    counts = studies.counts.to_numpy(float).T
    if studies.sizes is None:
        return counts
    erased = np.isnan(counts).all(axis=0) & (studies.sizes > 0)
    if not erased.any():
        return counts
    treated, control = (_arms_like(studies, counts, suffix) for suffix in ("_t", "_c"))
    whole = distinct([joined(first, second) for first in treated for second in control])
    found = [r.counts for r in whole if _is_erasable(r.counts[:, erased], studies.sizes[erased])]
    if len(found) != 1:
        raise InputError(
            f"The R fit erased the counts of {listing(np.array(labels)[erased])}, where no "
            "patient or every patient had an event, and its data do not give them back. "
            "Refit it with drop00=FALSE."
        )
    return np.where(erased, found[0], counts)


def recomputed_counts(
    studies: Studies, labels: list[str], columns: Columns | None, notes: list[str], two_arms: bool
) -> tuple[Reading, np.ndarray]:
    """The counts behind an object's ``yi``, and which rows the user meant to keep."""
    if studies.data is None or studies.yi is None or studies.vi is None:
        raise InputError(
            "This fit keeps neither counts nor a table in which to find them. Refit it from the "
            'counts (ai=, n1i=, ci=, n2i=) or with data=, or use model="contrast".'
        )
    yi, vi = studies.yi.astype(float), studies.vi.astype(float)
    reading = Search(studies.data, labels, yi, vi, studies.measure, two_arms).find(columns)
    if reading.measure is None:
        notes.append(f"The counts were taken as {reading}; yi could not be recomputed from them.")
    else:
        notes.append(f"The counts were found by recomputing yi ({reading.measure}): {reading}.")
    if reading.negated:
        notes.append(
            "yi has the opposite sign to these counts, as after flip=TRUE. The arms follow the "
            "columns named above and the R fit's estimate is reversed to match; columns= "
            "chooses otherwise."
        )
    withheld = _withheld(reading, np.isnan(yi), labels)
    if withheld.any():
        notes.append(
            "Left out, having counts but no yi, as after include=: "
            f"{listing(np.array(labels)[withheld], 50)}."
        )
    return reading, ~withheld


def without_half_arms(counts: Counts, labels: list[str], notes: list[str]) -> Counts:
    """`counts` with any arm that lacks its events or its n made absent, as R takes it to be."""
    events, n = counts[0::2], counts[1::2]
    half = (np.isnan(events) & (n > 0)) | (np.isnan(n) & (events > 0))
    if half.any():
        names = dict.fromkeys(np.array(labels)[half.any(axis=0)])
        notes.append(
            f"An arm that lacks its events or its n was left out of: {listing(names, 50)}."
        )
    return np.where(np.repeat(np.isnan(events + n), 2, axis=0), np.nan, counts)


def _is_erasable(counts: Counts, sizes: np.ndarray) -> bool:
    return bool((is_double_zero(counts) & (counts[1] + counts[3] == sizes)).all())


def _arms_like(studies: Studies, counts: Counts, suffix: str) -> list[Reading]:
    """The columns that hold one arm's surviving counts; those that the call names, if any do."""
    if studies.data is None:
        return []
    arm = counts[:2] if suffix == "_t" else counts[2:]
    known = np.isfinite(arm).all(axis=0)
    alike = [name for name, c in studies.data.items() if c.dtype.kind in "iuf"]
    cells = [arm[0, known], arm[1, known], arm[1, known] - arm[0, known]]
    alike = [n for n in alike if any(np.array_equal(studies.data[n][known], c) for c in cells)]
    arms = possible_arms(studies.data[alike], suffix)
    arms = [a for a in arms if np.array_equal(a.counts[:, known], arm[:, known])]
    called = {(_CALL_ROLES.get(k), name) for k, name in studies.named_in_call.items()}
    agreement = [len(called & a.columns.items()) for a in arms]
    return [a for a, score in zip(arms, agreement, strict=True) if score == max(agreement)]


def _withheld(reading: Reading, blank: np.ndarray, labels: list[str]) -> np.ndarray:
    """The rows whose ``yi`` the user blanked, as against those for which R could compute none."""
    counts = reading.counts
    measure = reading.measure or ("OR" if len(counts) == 4 else "PLO")
    complete = (counts[1::2] > 0).all(axis=0) & np.isfinite(counts).all(axis=0)
    double_zero = complete & is_double_zero(counts) & (len(counts) == 4)
    needs_correction = complete & ~np.isfinite(recompute.effect_size(measure, counts)).all(axis=0)
    # Another row of the same sort that has a yi shows that R would have given this one a yi too.
    computable = complete & (~needs_correction | (needs_correction & ~blank).any())
    computable &= ~double_zero | (double_zero & ~blank).any()
    withheld = blank & computable
    unclear = blank & ~computable & (counts[1::2] > 0).any(axis=0)
    if withheld.any() and unclear.any():
        raise InputError(
            f"yi is missing for {listing(np.array(labels)[withheld])}, as after include=, so it "
            f"is not clear whether {listing(np.array(labels)[unclear])} were left out too or "
            "merely have a zero or a single arm. Choose the studies with subset= instead."
        )
    return withheld
