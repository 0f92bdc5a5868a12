"""A network of treatments as a linear model of contrasts, with one between-study SD."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from .. import checks
from ..errors import InputError
from ..results.text import listing
from .arm_checks import check_study_count
from .blocks import Cells, linked, pairs_within
from .effect_sizes import ARM_SCALE, CONTRASTS, effect_size, has_zero_cell, with_correction
from .linear_model import LinearModel, check_within
from .random_terms import ONE_SD, RandomTerm
from .tables import ARM_COLUMNS, Arms, Effects
from .targets import comparison_name, network_targets

_MOST_DISCREPANCY = 0.25
"""In standard errors: how far rounding may keep a study's contrasts from adding up."""


class StudyArms(NamedTuple):
    """One study's arms. Only differences of `y`, and the variances of those, have meaning."""

    study: str
    treatments: list[str]
    y: np.ndarray
    covariance: np.ndarray


def network_of_arms(arms: Arms, measure: str | None) -> LinearModel:
    """From counts, rates or means. A study with a zero cell gets 0.5 in all its cells."""
    possible = [name for name in CONTRASTS[arms.kind] if name in ARM_SCALE]
    measure = checks.choice("measure", measure or possible[0], possible)
    values = arms.table[list(ARM_COLUMNS[arms.kind])].to_numpy(dtype=float).T
    study, labels = pd.factorize(arms.table["study"])
    corrected = np.bincount(study, has_zero_cell(arms.kind, values)) > 0
    y, variance = effect_size(
        ARM_SCALE[measure], with_correction(arms.kind, values, 0.5 * corrected[study])
    )
    if (faulty := study[~np.isfinite(y + variance) | (variance <= 0)]).size:
        raise InputError(f'Study "{labels[faulty[0]]}" has an arm with no {measure}. Correct it.')
    notes, treatment = list(arms.notes), arms.table["treatment"].to_numpy()
    if corrected.any():
        notes.append(f"0.5 was added to each cell of: {listing(labels[corrected], 50)}.")
    studies = [
        StudyArms(name, treatment[rows].tolist(), y[rows], np.diag(variance[rows]))
        for name, rows in arms.table.groupby("study", sort=False).indices.items()
    ]
    studies.sort(key=lambda each: labels.get_loc(each.study))
    return network(studies, arms.treatments, measure, notes)


def network_of_effects(effects: Effects) -> LinearModel:
    """From effects that have every pair of each study's arms."""
    studies = arms_of_contrasts(effects.table)
    return network(studies, treatments_of(effects), effects.measure, ())


def treatments_of(effects: Effects) -> list[str]:
    """A network's reference, then the others in alphabetical order."""
    others = {*effects.table["treatment"], *effects.table["comparator"]} - {effects.reference}
    return [effects.reference, *sorted(others)]


def independent_contrasts(model: LinearModel) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A `network` as a plain meta-regression: estimates, their variances, and a design.

    One rotation of a study's contrasts makes their errors and their random effects independent.
    """
    check_within(model)
    y, v, x, within = model.y.copy(), model.variance.copy(), model.x.copy(), model.within_matrix
    for study in np.flatnonzero(np.bincount(model.study) > 1):
        own = np.flatnonzero(model.study == study)
        v[own], rotation = eigh(within[own][:, own].toarray(), (np.eye(len(own)) + 1) / 2)
        y[own], x[own] = rotation.T @ y[own], rotation.T @ x[own]
    return y, v, x


def arms_of_contrasts(contrasts: pd.DataFrame, tau: float | None = None) -> list[StudyArms]:
    """From ``study, treatment, comparator, yi, vi``, with every pair of a study's arms.

    Contrasts that do not quite add up are reconciled by their weights at `tau`, as netmeta does.
    Without `tau`, a discrepancy beyond rounding is refused.
    """
    studies = []
    for study, own in contrasts.groupby("study", sort=False):
        position, names = pd.factorize(pd.concat([own["treatment"], own["comparator"]]))
        first, second = position.reshape(2, -1)
        pairs = sorted(zip(np.minimum(first, second), np.maximum(first, second), strict=True))
        if pairs != list(itertools.combinations(range(len(names)), 2)):
            raise InputError(
                f'Study "{study}" must have one row for each pair of its treatments '
                f"({listing(names)}), as pairwise() gives, so that their covariances follow. Add "
                "or remove rows, or give a table of arms."
            )
        apart, differences = np.zeros((2, len(names), len(names)))
        apart[first, second] = apart[second, first] = own["vi"]
        differences[first, second], differences[second, first] = own["yi"], -own["yi"]
        centre = np.eye(len(names)) - 1 / len(names)
        covariance = -centre @ apart @ centre / 2
        total = covariance + centre * (tau or 0) ** 2 / 2
        weights = -np.linalg.pinv(total, rtol=1e-12, hermitian=True)
        y = total @ (weights * differences).sum(axis=1)
        off = abs(y[first] - y[second] - own["yi"]) / np.sqrt(own["vi"])
        if tau is None and (off > _MOST_DISCREPANCY).any():
            raise InputError(
                f'The contrasts of study "{study}" do not add up. Check the sign of each: it is '
                "the first treatment's against the second's."
            )
        studies.append(StudyArms(str(study), list(names), y, covariance))
    return studies


def network(
    studies: Sequence[StudyArms], treatments: list[str], measure: str | None, notes: Sequence[str]
) -> LinearModel:
    """Each study's arms against its earliest. The first of `treatments` is the reference."""
    if single := [each.study for each in studies if len(each.treatments) < 2]:
        notes = [*notes, f"Left out, having one arm and so no contrast: {listing(single, 50)}."]
    studies = [each for each in studies if len(each.treatments) > 1]
    check_study_count(len(studies))
    compared = {name for each in studies for name in each.treatments}
    treatments = [name for name in treatments if name in compared]
    ys, covariances, pairs = [], [], []
    for each in studies:
        position = np.array([treatments.index(name) for name in each.treatments])
        first, *others = np.argsort(position)
        contrast = np.eye(len(position))[others] - np.eye(len(position))[first]
        ys.append(contrast @ each.y)
        covariances.append((contrast @ each.covariance @ contrast.T).ravel())
        pairs += [(position[other], position[first]) for other in others]
    level, study = np.array(pairs), np.repeat(np.arange(len(ys)), [len(y) for y in ys])
    _check_connected(treatments, level)
    effects = np.eye(len(treatments))
    signs = effects[level[:, 0]] - effects[level[:, 1]]
    outcome, outcomes = row_comparisons(treatments, signs)
    loading = np.tile([0.5**0.5, -(0.5**0.5)], (len(study), 1))
    return LinearModel(
        y=np.concatenate(ys),
        within=Cells(*pairs_within(study), np.concatenate(covariances)),
        x=signs[:, 1:],
        terms=(RandomTerm("study", study, treatments, level, loading, ONE_SD),),
        targets=network_targets(treatments, signs, effects[:, 1:], study),
        study=study,
        studies=[each.study for each in studies],
        sample=study,
        outcome=outcome,
        outcomes=outcomes,
        measure=measure,
        notes=tuple(notes),
    )


def row_comparisons(treatments: list[str], signs: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """What each estimate is of, a comparison or an arm, as a position among their names."""
    names = [
        comparison_name(treatments[row.argmax()], treatments[row.argmin()])
        if row.min() < 0
        else treatments[row.argmax()]
        for row in signs
    ]
    position, distinct = pd.factorize(np.array(names, dtype=object))
    return position, distinct.tolist()


def _check_connected(treatments: list[str], pairs: np.ndarray) -> None:
    part = linked(len(treatments), *pairs.T)
    if part.any():
        parts = (listing(itertools.compress(treatments, part == p)) for p in range(part.max() + 1))
        raise InputError(
            f"No study joins these groups of treatments: {'; '.join(parts)}. Analyse each apart."
        )
