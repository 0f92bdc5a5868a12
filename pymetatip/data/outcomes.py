"""Estimates of several outcomes with their within-study covariances, and their checks."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError
from ..results.text import listing
from .arm_checks import check_study_count, note_left_out

MOST_OUTCOMES = 20


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A multivariate data set. `checked_outcomes` vouches for one."""

    studies: list[str]
    names: list[str]
    y: np.ndarray
    """Studies by outcomes, NaN where not reported; likewise `variance`."""
    variance: np.ndarray
    correlation: np.ndarray
    """Each study's matrix of within-study correlations. Only its reported pairs are read."""
    counts: pd.DataFrame | None = None
    """The binary outcomes that the estimates came from, with ``corrected`` and ``capped``."""
    subset: int | None = None
    """The position of the binary outcome that is a subset of the other."""
    notes: tuple[str, ...] = ()

    @property
    def reported(self) -> np.ndarray:
        return ~np.isnan(self.y)

    @property
    def together(self) -> np.ndarray:
        """For each study and pair of outcomes, whether it reports both."""
        return self.reported[:, :, None] & self.reported[:, None, :]

    @property
    def within(self) -> np.ndarray:
        return covariances(self.variance, self.correlation)

    def with_correlation(self, correlation: float | np.ndarray) -> Outcomes:
        """The same estimates with one correlation for all, or one for each study; not checked."""
        matrices = correlation_matrices(
            np.broadcast_to(correlation, len(self.studies)), len(self.names)
        )
        return dataclasses.replace(self, correlation=matrices)

    def to_table(self) -> pd.DataFrame:
        """The wide table, as `load_outcomes` reads it."""
        columns = {"study": np.array(self.studies, dtype=str)}
        for r, name in enumerate(self.names):
            columns |= {f"y_{name}": self.y[:, r], f"var_{name}": self.variance[:, r]}
        known = np.where(self.together, self.correlation, np.nan)
        for (r, a), (s, b) in itertools.combinations(enumerate(self.names), 2):
            columns["corr" if len(self.names) == 2 else f"corr_{a}_{b}"] = known[:, r, s]
        return pd.DataFrame(columns)


def correlation_matrices(correlation: np.ndarray, size: int) -> np.ndarray:
    """For each value, the matrix with that value off its diagonal."""
    return np.where(np.eye(size, dtype=bool), 1.0, correlation[..., None, None])


def covariances(variance: np.ndarray, correlation: np.ndarray) -> np.ndarray:
    """Covariance matrices, with zeros wherever a variance is NaN."""
    se = np.sqrt(variance)
    products = se[..., :, None] * se[..., None, :]
    return np.where(np.isnan(products), 0.0, products * correlation)


def check_outcome_count(names: Sequence[str]) -> None:
    """Refuse fewer than two outcomes, or more than the limit."""
    if len(names) < 2:
        raise InputError(
            "Borrowing of strength needs two or more outcomes, and these data have "
            f"{listing(names) or 'none'}. Add the other outcome."
        )
    if len(names) > MOST_OUTCOMES:
        raise InputError(
            f"{len(names):,} outcomes are past the limit of {MOST_OUTCOMES}: {listing(names)}."
        )


def checked_outcomes(data: Outcomes) -> Outcomes:
    """`data` once it has passed every check, without the studies that report nothing."""
    check_outcome_count(data.names)
    _check_labels(data.studies)
    data = _without_lone_variances(data)
    _check_estimates(data)
    data = _without_empty_studies(data)
    check_study_count(len(data.studies))
    _check_correlations(data)
    return data


def _check_labels(studies: list[str]) -> None:
    if "" in studies:
        raise InputError(
            f"Row {studies.index('') + 1} of the data has no study. Name the study on every row, "
            "and remove any row of totals."
        )
    if repeated := [study for study, count in Counter(studies).items() if count > 1]:
        raise InputError(
            f'Study "{repeated[0]}" appears more than once, and the model takes studies to be '
            "independent. Keep one row for each, or give different studies different labels."
        )


def _check_estimates(data: Outcomes) -> None:
    faults = {
        "has the variance {v:g}. A variance must be above zero; correct it.": data.variance <= 0,
        "has an estimate but no variance. Give both, or leave both blank.": (
            data.reported & np.isnan(data.variance)
        ),
        "has the estimate {y:g} and variance {v:g}, past what can be computed. Change its units.": (
            (abs(data.y) > 1e30) | (data.variance > 1e60) | (data.variance < 1e-60)
        ),
    }
    for problem, faulty in faults.items():
        if faulty.any():
            i, r = np.argwhere(faulty)[0]
            found = problem.format(y=data.y[i, r], v=data.variance[i, r])
            raise InputError(f'Study "{data.studies[i]}", outcome "{data.names[r]}", {found}')
    for name, reported in zip(data.names, data.reported.T, strict=True):
        if not reported.any():
            raise InputError(
                f'No study reports the outcome "{name}". Add its estimates, or remove the outcome.'
            )


def _without_lone_variances(data: Outcomes) -> Outcomes:
    """Extraction sheets often keep the standard error of an outcome that is not reported."""
    lone = np.argwhere(~data.reported & ~np.isnan(data.variance))
    notes = list(data.notes)
    names = [f"{data.studies[i]} ({data.names[r]})" for i, r in lone]
    note_left_out(notes, "having a variance but no estimate", names)
    variance = np.where(data.reported, data.variance, np.nan)
    return dataclasses.replace(data, variance=variance, notes=tuple(notes))


def _without_empty_studies(data: Outcomes) -> Outcomes:
    kept = data.reported.any(axis=1)
    if kept.all():
        return data
    empty = listing(itertools.compress(data.studies, ~kept), 50)
    return dataclasses.replace(
        data,
        studies=list(itertools.compress(data.studies, kept)),
        y=data.y[kept],
        variance=data.variance[kept],
        correlation=data.correlation[kept],
        notes=(*data.notes, f"Left out, having no estimate of any outcome: {empty}."),
    )


def _check_correlations(data: Outcomes) -> None:
    correlation = np.where(data.together, data.correlation, np.eye(len(data.names)))
    faults = {
        "no within-study correlation. Give it, or assume one for every study with "
        'within_correlation=, or do without by method="riley".': np.isnan(correlation),
        "a within-study correlation of {:g}, which is not between -1 and 1. Correct it.": (
            abs(correlation) > 1 + 1e-12
        ),
    }
    for problem, faulty in faults.items():
        if faulty.any():
            i, r, s = np.argwhere(faulty)[0]
            raise InputError(
                f'Study "{data.studies[i]}" reports "{data.names[r]}" and "{data.names[s]}" with '
                + problem.format(correlation[i, r, s])
            )
    singular = np.flatnonzero(np.linalg.eigvalsh(correlation)[:, 0] < 1e-9)
    if singular.size:
        refuse_singular([data.studies[i] for i in singular])


def refuse_singular(studies: Sequence[str]) -> None:
    """Refuse studies whose sampling covariances no data could have."""
    others = f" Also: {listing(studies[1:])}." if len(studies) > 1 else ""
    raise InputError(
        f'Study "{studies[0]}" has a within-study covariance matrix that is not positive definite: '
        "a variance is 0, a correlation is 1 or -1, or the correlations contradict one another. "
        f"Correct them; 0.99 is the usual stand-in for 1.{others}"
    )
