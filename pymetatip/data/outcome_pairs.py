"""Estimates and within-study correlations of two binary outcomes from the same patients."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError
from ..results.text import listing
from .arm_checks import note_left_out
from .effect_sizes import two_by_two
from .outcomes import Outcomes, correlation_matrices

RELATIONS = ("subset", "exclusive")
CAP = 0.99


class PairEffects(NamedTuple):
    """The first three have an entry for each outcome; the others one for the pair."""

    y: np.ndarray
    variance: np.ndarray
    corrected: np.ndarray
    correlation: np.ndarray
    capped: np.ndarray


def pair_effects(events: np.ndarray, n: np.ndarray, relation: str, measure: str) -> PairEffects:
    """The effects of counts shaped (..., outcome, arm), treated arm first, NaN if unreported.

    Under "subset", the second outcome is the subset.
    """
    events, n = np.broadcast_arrays(events, n)
    y, variance, corrected = two_by_two(
        measure, events[..., 0], n[..., 0], events[..., 1], n[..., 1]
    )
    size = n + corrected[..., None]
    risk = (events + corrected[..., None] / 2) / size
    first, second = risk[..., 0, :], risk[..., 1, :]
    both = second if relation == "subset" else 0
    # The delta method. Where only one table was corrected, the arm's two sizes differ by one.
    slope = {"OR": 1 / (risk * (1 - risk)), "RR": 1 / risk, "RD": np.ones_like(risk)}[measure]
    covariance = ((both - first * second) * (slope / np.sqrt(size)).prod(axis=-2)).sum(axis=-1)
    correlation = covariance / np.sqrt(variance.prod(axis=-1))
    capped = abs(correlation) > 1 - 1e-8
    correlation = np.where(capped, np.copysign(CAP, correlation), correlation)
    return PairEffects(y, variance, corrected, correlation, capped)


def pair_outcomes(
    studies: list[str],
    names: list[str],
    events: np.ndarray,
    n: np.ndarray,
    relation: str | None,
    measure: str,
) -> Outcomes:
    """Outcomes from counts shaped (study, outcome, arm). With no `relation`, no correlations."""
    labels = np.array(studies, dtype=object)
    notes: list[str] = []
    unreported = np.isnan(events).all(axis=2, keepdims=True) & (n > 0)
    blank = [f"{studies[i]} ({names[r]})" for i, r in np.argwhere(unreported.any(axis=2))]
    note_left_out(notes, "having sizes but no events", blank)
    n = np.where(unreported, np.nan, n)
    _check_counts(labels, names, events, n)
    one_armed = (n > 0).sum(axis=2) == 1
    lost = [f"{studies[i]} ({names[r]})" for i, r in np.argwhere(one_armed)]
    note_left_out(notes, "having one arm and so no contrast", lost)
    events, n = np.where((n > 0).all(axis=2, keepdims=True), [events, n], np.nan)
    y, variance, corrected = two_by_two(
        measure, events[..., 0], n[..., 0], events[..., 1], n[..., 1]
    )
    for name, rows in zip(names, corrected.T, strict=True):
        if rows.any():
            notes.append(f'0.5 was added to each cell of "{name}" in: {listing(labels[rows], 50)}.')
    correlation, capped = np.full(len(studies), np.nan), np.zeros(len(studies), bool)
    subset = None
    if relation is not None:
        order = related_order(labels, names, events, n, relation)
        *_, correlation, capped = pair_effects(events[:, order], n[:, order], relation, measure)
        if relation == "subset":
            subset = order[1]
            notes.append(f'By the counts, "{names[order[1]]}" is a subset of "{names[order[0]]}".')
        if capped.any():
            notes.append(
                f"A within-study correlation of {np.sign(correlation[capped][0]):.0f} became "
                f"{correlation[capped][0]:g} in: {listing(labels[capped], 50)}."
            )
    i, r = np.nonzero(~np.isnan(y))
    counts = pd.DataFrame(
        {"study": labels[i], "outcome": np.array(names, dtype=object)[r]}
        | {
            f"{name}_{arm}": values[i, r, a].astype(int)
            for a, arm in enumerate("tc")
            for name, values in (("events", events), ("n", n))
        }
        | {"corrected": corrected[i, r], "capped": capped[i]}
    )
    matrices = correlation_matrices(correlation, len(names))
    return Outcomes(
        studies, names, y, variance, matrices, counts=counts, subset=subset, notes=tuple(notes)
    )


def related_order(
    studies: np.ndarray, names: list[str], events: np.ndarray, n: np.ndarray, relation: str
) -> list[int]:
    """The outcomes' positions with the subset last, once the counts fit the relation."""
    if len(names) != 2:
        raise InputError(
            f"relation= describes two outcomes, and these data have: {listing(names)}. Keep two, "
            "or assume one correlation with within_correlation= instead."
        )
    _refuse(
        studies,
        abs(n[:, 0] - n[:, 1]) > 0,
        "has different numbers of patients for the two outcomes, so they are not from the same "
        "patients. Correct n, or assume a correlation with within_correlation= instead.",
    )
    if relation == "exclusive":
        problem = (
            f'has an arm with more events of "{names[0]}" and "{names[1]}" together than patients, '
            "so they are not mutually exclusive. Correct the counts or relation=."
        )
        _refuse(studies, events.sum(axis=1) > n[:, 0], problem)
        return [0, 1]
    excess = events[:, 1] - events[:, 0]
    whole, part = (1, 0) if (excess > 0).sum() > (excess < 0).sum() else (0, 1)
    problem = (
        f'has an arm with more events of "{names[part]}" than of "{names[whole]}", while other '
        "arms have fewer, so neither is a subset of the other. Correct the counts or relation=."
    )
    _refuse(studies, events[:, part] > events[:, whole], problem)
    return [whole, part]


def _check_counts(studies: np.ndarray, names: list[str], events: np.ndarray, n: np.ndarray) -> None:
    for r, name in enumerate(names):
        problem = f'has more events of "{name}" than patients. Correct the counts.'
        _refuse(studies, events[:, r] > n[:, r], problem)
        half_given = np.isnan(events[:, r]) & (n[:, r] > 0) | np.isnan(n[:, r]) & (
            events[:, r] >= 0
        )
        problem = f'has events or n for "{name}", but not both. Give both, or leave both blank.'
        _refuse(studies, half_given, problem)


def _refuse(studies: np.ndarray, faulty_arms: np.ndarray, problem: str) -> None:
    faulty = studies[faulty_arms.any(axis=1)]
    if len(faulty):
        others = f" Also: {listing(faulty[1:])}." if len(faulty) > 1 else ""
        raise InputError(f'Study "{faulty[0]}" {problem}{others}')
