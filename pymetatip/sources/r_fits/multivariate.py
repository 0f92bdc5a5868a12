"""Outcomes from an rma.mv, mvmeta or mixmeta fit, as ``extract-multivariate.R`` copies it out."""

import os
from typing import Any

import numpy as np
import pandas as pd

from ...data.outcomes import Design, Outcomes, OwnFit, check_outcome_count
from ...errors import InputError
from ...rlink.objects import extract
from ..outcome_tables import on_grid, row_grid
from .studies import as_studies

_COMMON_EFFECT = ("fixed", "fe", "ee", "ce")
_T_INTERVALS = "The intervals here are normal ones, whereas the fit's use the t distribution."
_REFIT = (
    "Refit with a mean for each outcome, as in mods = ~ outcome - 1 (for mixmeta, "
    "y ~ outcome - 1), and give each outcome its own slopes, as in + outcome:year."
)


def read_multivariate(source: Any) -> Outcomes | pd.DataFrame:
    """The unchecked outcomes of a fit, or the table if `source` is a data frame."""
    found = extract(source, "extract_multivariate")
    if "data" in found:
        return as_studies(found).data
    outcome_of, names = _factor(found["outcome"]) or _outcomes_of_design(found)
    study_of, studies = _factor(found["study"]) or _studies_of_covariances(found)
    used, outcome_of = np.unique(outcome_of, return_inverse=True)
    names = [names[r] for r in used]
    if len(names) < 2:
        raise InputError(
            f"This fit has one outcome, or coefficients that are not outcomes. {_REFIT}"
        )
    check_outcome_count(names)
    rows = row_grid(studies, names, study_of, outcome_of)
    variance, correlation = _within(found["within"], studies, study_of, outcome_of, rows)
    method = found["method"].lower()
    common = found["psi"] is None or method in _COMMON_EFFECT
    fit = OwnFit(
        package=found["package"],
        method="common" if common else method,
        psi=np.zeros((len(names),) * 2) if common else found["psi"][np.ix_(used, used)],
        coefficients=found["coefficients"],
        vcov=found["vcov"],
    )
    design = _design(found, names, outcome_of, rows)
    y = on_grid(found["y"], rows)
    notes = () if found["z_intervals"] else (_T_INTERVALS,)
    return Outcomes(studies, names, y, variance, correlation, design, fit, notes=notes)


def _factor(factor: dict[str, np.ndarray] | None) -> tuple[np.ndarray, list[str]] | None:
    return None if factor is None else (factor["index"] - 1, list(factor["labels"]))


def _outcomes_of_design(found: dict[str, Any]) -> tuple[np.ndarray, list[str]]:
    """Without random effects, an outcome is a set of estimates that share their coefficients."""
    estimates, coefficients = np.nonzero(found["X"])
    count = len(found["y"])
    groups = _linked(estimates, count + coefficients, count + len(found["names"]))
    if not np.isin(groups[:count], groups[count:]).all():
        raise InputError(f"Some of this fit's estimates have no coefficient. {_REFIT}")
    first = np.unique(groups[count:], return_index=True)[1]
    names = [found["names"][p] for p in first]
    # R puts the factor's name before each level. Its end is only known if it is the usual word.
    prefix = os.path.commonprefix(names)
    for word in ("outcome", "factor(outcome)"):
        if prefix.lower().startswith(word) and len(word) < min(map(len, names)):
            names = [name[len(word) :] for name in names]
    return groups[:count], names


def _studies_of_covariances(found: dict[str, Any]) -> tuple[np.ndarray, list[str]]:
    """Without random effects, a study is a set of correlated estimates, named after the first."""
    first, second = found["within"][:, :2].T.astype(int) - 1
    groups = _linked(first, second, len(found["y"]))
    return groups, [found["row_labels"][i] for i in np.unique(groups, return_index=True)[1]]


def _linked(first: np.ndarray, second: np.ndarray, count: int) -> np.ndarray:
    from scipy import sparse

    links = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return sparse.csgraph.connected_components(links, directed=False)[1]


def _within(
    cells: np.ndarray,
    studies: list[str],
    study_of: np.ndarray,
    outcome_of: np.ndarray,
    rows: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    first, second = cells[:, :2].T.astype(int) - 1
    if (across := np.flatnonzero(study_of[first] != study_of[second])).size:
        a, b = (studies[study_of[i[across[0]]]] for i in (first, second))
        raise InputError(
            f'V correlates study "{a}" with study "{b}", and borrowing of strength needs '
            "independent studies. Refit with V made over the same studies as random =."
        )
    within = np.zeros((*rows.shape, rows.shape[1]))
    for r, s in ((first, second), (second, first)):
        within[study_of[first], outcome_of[r], outcome_of[s]] = cells[:, 2]
    variance = np.where(rows < 0, np.nan, np.diagonal(within, axis1=1, axis2=2))
    se = np.sqrt(np.where(variance > 0, variance, np.nan))
    return variance, within / (se[:, :, None] * se[:, None, :])


def _design(
    found: dict[str, Any], names: list[str], outcome_of: np.ndarray, rows: np.ndarray
) -> Design:
    owners = []
    for name, column in zip(found["names"], found["X"].T, strict=True):
        touched = np.unique(outcome_of[column != 0])
        if len(touched) != 1:
            raise InputError(
                f'The coefficient "{name}" does not belong to one outcome, so borrowing of '
                f"strength does not describe this fit. {_REFIT}"
            )
        owners.append(touched[0])
    x = np.column_stack(
        [on_grid(column, rows[:, r]) for column, r in zip(found["X"].T, owners, strict=True)]
    )
    only_means = len(owners) == len(names) and (np.isnan(x) | (x == 1)).all()
    labels = [names[r] for r in owners] if only_means else list(found["names"])
    return Design(labels, np.array(owners), np.nan_to_num(x))
