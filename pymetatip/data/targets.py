"""The quantities that a linear model reports, and the estimates that measure each directly."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import InputError

MOST_TREATMENTS = 50
NONE, ALL = -1, -2
"""In place of a quantity's direct evidence, where none or all of the estimates are."""


class DirectEvidence(NamedTuple):
    """Combinations of estimates, each within one study: a row of `rows`, times its `loading`."""

    rows: np.ndarray
    loading: np.ndarray

    def of(self, values: np.ndarray) -> np.ndarray:
        """The same combinations of a vector's entries, or of a matrix's rows."""
        return np.einsum("dw,dw...->d...", self.loading, values[self.rows])


@dataclass(frozen=True, eq=False)
class Targets:
    """Outcomes' means and slopes, or a network's comparisons."""

    names: list[str]
    matrix: np.ndarray
    """Quantities by coefficients."""
    source: np.ndarray
    """Each one's position in `evidence`, or `NONE` or `ALL`."""
    evidence: list[DirectEvidence]
    is_slope: np.ndarray
    """Whether each is a difference due to a moderator, and so not a pooled effect itself."""
    comparisons: list[tuple[str, str]] | None = None
    """For a network, each one's treatment and comparator."""

    @property
    def keys(self) -> dict[str, np.ndarray]:
        """The columns that name them in a frame."""
        keys = {"outcome": np.array(self.names, dtype=str)}
        if self.comparisons:
            keys["treatment"], keys["comparator"] = np.array(self.comparisons, dtype=str).T
        return keys


def outcome_targets(
    x: np.ndarray, coefficients: list[str], outcome: np.ndarray, outcomes: list[str]
) -> Targets:
    """Each outcome's own mean and slopes, however the fit has coded them, and any shared ones.

    Coefficients that are such quantities already keep their order and, beside slopes, their names.
    """
    rows = [np.flatnonzero(outcome == r) for r in range(len(outcomes))]
    matrix = np.eye(x.shape[1])
    first = x[[own[0] for own in rows]]
    constant = (x == first[outcome]).all(axis=0)
    if constant.sum() == len(outcomes):
        _recode(matrix, constant, first[:, constant])
    if len(outcomes) > 1 and not constant.all():
        slopes = np.vstack([_echelon(x[np.ix_(own, ~constant)]) for own in rows])
        _, distinct = np.unique(slopes.round(9) + 0.0, axis=0, return_index=True)
        _recode(matrix, ~constant, slopes[np.sort(distinct)])
    plain = x @ np.linalg.inv(matrix)
    plain[abs(plain) < 1e-9 * abs(plain).max(axis=0)] = 0
    touched = np.array([plain[own].any(axis=0) for own in rows]).T
    is_mean = np.zeros(len(matrix), bool)
    means = exclusive(plain.round(9), (0, 1), np.argsort(~constant, kind="stable"))
    is_mean[means] = plain[:, means].any(axis=1).all()
    names, changed = list(coefficients), matrix != np.eye(len(matrix))
    recoded = changed.any(axis=0) | changed.any(axis=1)
    for p, own in enumerate(touched):
        owner = outcomes[own.argmax()]
        if is_mean[p] and constant[p] and (recoded.any() or is_mean.all()):
            names[p] = owner if own.sum() == 1 else "overall" if own.all() else names[p]
        elif recoded[p] and own.sum() == 1:
            # The shortest name in a slope is the moderator's own: year, not outcomePD:year.
            names[p] = f"{owner}:{min(itertools.compress(coefficients, matrix[p]), key=len)}"
    if len(set(names)) < len(names):
        names = [f"{name} ({p + 1})" for p, name in enumerate(names)]
    sets = list(dict.fromkeys(tuple(own) for own in touched if not own.all()))
    source = [ALL if own.all() else sets.index(tuple(own)) for own in touched]
    chosen = [np.flatnonzero(np.array(own)[outcome])[:, None] for own in sets]
    evidence = [DirectEvidence(own, np.ones(own.shape)) for own in chosen]
    return Targets(names, matrix, np.array(source), evidence, ~is_mean)


def exclusive(x: np.ndarray, values: tuple[int, ...], order: Iterable[int]) -> list[int]:
    """Columns that hold only `values`, taken in `order` unless a row would get one value twice."""
    kept: list[int] = []
    for p in order:
        if np.isin(x[:, p], values).all() and not (x[:, kept] * x[:, [p]] > 0).any():
            kept.append(p)
    return kept


def _recode(matrix: np.ndarray, columns: np.ndarray, wanted: np.ndarray) -> None:
    """Report `wanted` in place of the coefficients marked, if it is another coding of them."""
    unchanged = ((wanted != 0).sum(axis=1) == 1).all() and np.isin(wanted, (0, 1)).all()
    if not unchanged and len(wanted) == columns.sum() == np.linalg.matrix_rank(wanted):
        matrix[np.ix_(columns, columns)] = wanted


def _echelon(x: np.ndarray) -> np.ndarray:
    """What a regression on the first independent columns of `x` estimates, of its coefficients."""
    lengths = np.linalg.norm(x, axis=0)
    unit = x / np.where(lengths > 0, lengths, 1)
    kept: list[int] = []
    for p in np.flatnonzero(lengths).tolist():
        if np.linalg.matrix_rank(unit[:, [*kept, p]], tol=1e-9) > len(kept):
            kept.append(p)
    found = np.linalg.lstsq(unit[:, kept], unit)[0]
    found = np.where(abs(found) < 1e-9, 0, found) * lengths / lengths[kept, None]
    return np.where(abs(found - found.round()) < 1e-9 * abs(found), found.round(), found)


def network_targets(
    treatments: list[str], signs: np.ndarray, effects: np.ndarray, study: np.ndarray
) -> Targets:
    """Every comparison of two treatments, the earlier one being the comparator.

    `signs` is estimates by treatments: 1 and -1 for a contrast, or a lone 1 for an arm. `effects`
    is treatments by coefficients.
    """
    if len(treatments) > MOST_TREATMENTS:
        raise InputError(
            f"{len(treatments):,} treatments are past the limit of {MOST_TREATMENTS}. Group them, "
            "or keep those of interest."
        )
    pairs = [(t, c) for c, t in itertools.combinations(range(len(treatments)), 2)]
    found: dict[tuple[int, int], list[tuple[np.ndarray, np.ndarray]]] = {}
    for rows in np.split(np.argsort(study, kind="stable"), np.cumsum(np.bincount(study))[:-1]):
        for c, t in itertools.combinations(np.flatnonzero(signs[rows].any(axis=0)).tolist(), 2):
            for loading in _contrasts(signs[rows], t, c):
                found.setdefault((t, c), []).append((rows[loading != 0], loading[loading != 0]))
    position = {pair: at for at, pair in enumerate(found)}
    source = [ALL] if len(pairs) == 1 else [position.get(pair, NONE) for pair in pairs]
    comparisons = [(treatments[t], treatments[c]) for t, c in pairs]
    return Targets(
        [comparison_name(*pair) for pair in comparisons],
        np.array([effects[t] - effects[c] for t, c in pairs]),
        np.array(source),
        [] if len(pairs) == 1 else [_padded(own) for own in found.values()],
        np.zeros(len(pairs), bool),
        comparisons,
    )


def comparison_name(treatment: str, comparator: str) -> str:
    """What a comparison is called where one label must do."""
    return f"{treatment} vs {comparator}"


def _contrasts(signs: np.ndarray, treatment: int, comparator: int) -> np.ndarray:
    """A study's own estimates of a comparison; failing those, the contrast of its two arms."""
    own = signs[:, treatment] * (signs[:, treatment] * signs[:, comparator] == -1)
    if own.any():
        return np.diag(own)[own != 0]
    wanted = np.zeros(signs.shape[1])
    wanted[[treatment, comparator]] = 1, -1
    loading = np.linalg.lstsq(signs.T, wanted)[0].round(12)
    return loading[None][: int(np.allclose(loading @ signs, wanted))]


def _padded(combinations: list[tuple[np.ndarray, np.ndarray]]) -> DirectEvidence:
    width = max(len(rows) for rows, _ in combinations)
    return DirectEvidence(
        np.array([np.pad(rows, (0, width - len(rows)), "edge") for rows, _ in combinations]),
        np.array([np.pad(loading, (0, width - len(loading))) for _, loading in combinations]),
    )


def estimable(x: np.ndarray, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The design `x` with independent columns, and the quantities in `matrix` in its terms.

    A quantity that these rows cannot estimate comes back as zeros.
    """
    lengths = np.linalg.norm(x, axis=0)
    lengths[lengths == 0] = 1
    left, values, right = np.linalg.svd(x / lengths, full_matrices=False)
    kept = values > 1e-10 * values[0]
    scaled = matrix / lengths
    own = scaled @ right[kept].T
    missed = abs(scaled - own @ right[kept]).max(axis=1) > 1e-8 * abs(scaled).max(axis=1)
    return left[:, kept], np.where(missed[:, None], 0, own / values[kept])
