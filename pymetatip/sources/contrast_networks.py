"""A network of contrasts, from any table or fit, for the contrast-based model."""

import dataclasses
import itertools
from typing import Any

import numpy as np
import pandas as pd

from ..data.columns import Columns
from ..data.linear_model import LinearModel
from ..data.networks import independent_contrasts, network_of_arms, network_of_effects
from ..data.tables import Arms, Effects
from ..errors import InputError
from .linear_models import load_model

_AS_NETWORK = (
    "The studies compare different treatments, so they were analysed as a network. To pool some "
    "treatments as a class, give them one name."
)
_PROVED_TO = 0.02
"""In standard errors. netmeta reconciles rounded contrasts a little differently at each tau."""


def network_effects(
    source: Any, columns: Columns | None, measure: str | None, reference: str | None
) -> Effects | None:
    """Every pair of each study's arms; None if the source's rows are not a network's contrasts."""
    if isinstance(source, Arms):
        model = network_of_arms(source, measure)
    else:
        model = load_model(source, columns, measure=measure, reference=reference)
    if not (comparisons := model.targets.comparisons) or (pairs := _pairs(model)) is None:
        return None
    notes = (*model.notes, *([_AS_NETWORK] if model.fit is None else []))
    effects = Effects(pairs, comparisons[0][1], measure=model.measure or "GEN", notes=notes)
    if model.fit is None:
        return effects
    level, matrix = model.fit.level, model.targets.matrix
    estimate = matrix @ model.fit.coefficients
    error = np.sqrt(np.diag(matrix @ model.fit.vcov @ matrix.T))
    _prove(effects, model, estimate, error)
    lower, upper = model.inference.limits(estimate, error, level or 0.95)
    league = pd.DataFrame(comparisons, columns=["treatment", "comparator"])
    league = league.assign(lower=lower, upper=upper)
    return dataclasses.replace(effects, level=level, league=league)


def _pairs(model: LinearModel) -> pd.DataFrame | None:
    """In alphabetical order within a study, so that the choice of reference changes nothing."""
    comparisons, matrix = model.targets.comparisons or [], model.targets.matrix
    sides = dict(zip(map(_key, matrix), comparisons, strict=True))
    sides |= {_key(-row): pair[::-1] for row, pair in zip(matrix, comparisons, strict=True)}
    compared = [sides.get(_key(row)) for row in model.x]
    within, rows = model.within_matrix, []
    for number, study in enumerate(model.studies):
        own = np.flatnonzero(model.study == number)
        names = sorted({name for row in own for name in compared[row] or ()})
        signs = np.array(
            [
                [(n == t) - (n == c) for n in names]
                for t, c in (compared[r] or ("", "") for r in own)
            ]
        )
        if not len(own) == len(names) - 1 == (np.linalg.matrix_rank(signs) if names else 0):
            return None
        to_arms, covariance = np.linalg.pinv(signs), within[own][:, own]
        for c, t in itertools.combinations(range(len(names)), 2):
            weights = to_arms[t] - to_arms[c]
            variance = weights @ covariance @ weights
            rows.append((study, names[t], names[c], weights @ model.y[own], variance))
    return pd.DataFrame(rows, columns=["study", "treatment", "comparator", "yi", "vi"])


def _key(row: np.ndarray) -> bytes:
    return (row.round(8) + 0.0).tobytes()


def _prove(effects: Effects, model: LinearModel, estimate: np.ndarray, error: np.ndarray) -> None:
    """The pairs must give the fit's own estimates at its own tau."""
    fitted = model.terms[0].fitted if model.terms else None
    ours = network_of_effects(effects)
    y, v, x = independent_contrasts(ours)
    root = (v + (0 if fitted is None else fitted[0, 0])) ** -0.5
    values = ours.targets.matrix @ np.linalg.lstsq(x * root[:, None], y * root)[0]
    found = dict(zip(ours.targets.comparisons or (), values, strict=True))
    found |= {pair[::-1]: -value for pair, value in found.items()}
    rebuilt = np.array([found[pair] for pair in model.targets.comparisons or ()])
    if len(model.terms) > 1 or (abs(rebuilt - estimate) > _PROVED_TO * error).any():
        raise InputError(
            "This fit is not the usual network model, in which all comparisons share one tau and "
            "a study's contrasts have the correlation 0.5. Refit it with random = ~ comparison | "
            "study and rho = 0.5, or give the table of arms."
        )
