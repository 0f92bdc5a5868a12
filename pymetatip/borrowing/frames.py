"""The frames of a borrowing-of-strength result."""

import numpy as np
import pandas as pd

from ..data.linear_model import LinearModel
from ..data.random_terms import RandomTerm
from ..data.targets import ALL, NONE
from ..models.multivariate.components import TermEstimate
from ..results.tables import typed_table
from .cautions import is_by_outcome
from .fitting import OTHER_CAP, Fitted
from .verdict import conclusion_changes

_BETWEEN: dict[str, type] = {"outcome": str, "other": str}
_BETWEEN |= dict.fromkeys(["tau", "tau_other", "correlation"], float) | {
    "studies": int,
    "level": str,
}
_COMPONENTS = {"level": str, "outcome": str, "sd": float, "correlation": float}


def tabulate(model: LinearModel, fitted: Fitted) -> dict[str, pd.DataFrame]:
    """Every frame, by name."""
    summary = _summary(model, fitted)
    no_counts = pd.DataFrame({"study": np.array([], dtype=str)})
    return {
        "summary": summary,
        "weights": _weights(model, fitted),
        "univariate": _univariate(model, fitted, summary),
        "between": _between(model, fitted),
        "components": _components(model, fitted),
        "cap": _cap(model, fitted),
        "data": model.to_table(),
        "counts": no_counts if model.counts is None else model.counts,
    }


def _summary(model: LinearModel, fitted: Fitted) -> pd.DataFrame:
    targets, bos = model.targets, fitted.joint["bos"]
    counts = {
        s: len(np.unique(model.study[own.rows[:, 0]])) for s, own in enumerate(targets.evidence)
    }
    counts |= {NONE: 0, ALL: len(model.studies)}
    indirect = ~fitted.direct.any(axis=1)
    studies = np.array([counts[source] for source in targets.source]) * ~indirect
    return pd.DataFrame(
        targets.keys
        | fitted.joint
        | {
            "studies": studies,
            "extra_studies": studies * bos / np.where(indirect, np.nan, 100 - bos),
            "evidence": np.select(
                [targets.source == ALL, indirect], ["direct", "indirect"], "mixed"
            ),
            "slope": targets.is_slope,
        }
    )


def _weights(model: LinearModel, fitted: Fitted) -> pd.DataFrame:
    borrowed = fitted.total - fitted.direct
    return pd.DataFrame(
        {"study": np.tile(np.array(model.studies, dtype=str), len(borrowed))}
        | {key: np.repeat(names, len(model.studies)) for key, names in model.targets.keys.items()}
        | {
            "direct": fitted.direct.ravel(),
            "borrowed": np.where(abs(borrowed) < 1e-11, 0, borrowed).ravel(),
            "total": fitted.total.ravel(),
        }
    )


def _univariate(model: LinearModel, fitted: Fitted, summary: pd.DataFrame) -> pd.DataFrame:
    reduction = 100 * (1 - (fitted.joint["se"] / fitted.alone["se"]) ** 2)
    alone = pd.DataFrame(model.targets.keys | fitted.alone | {"variance_reduction": reduction})
    return alone.assign(conclusion_changes=conclusion_changes(summary, alone, model.measure))


def _between(model: LinearModel, fitted: Fitted) -> pd.DataFrame:
    terms = list(zip(model.terms, fitted.terms, strict=False))
    if not terms and model.is_grid:
        term = RandomTerm.by_level("study", model.study, model.outcomes, model.outcome)
        terms = [(term, TermEstimate(np.zeros((len(term.levels),) * 2)))]
    rows = []
    for term, (psi, shared) in terms:
        if is_by_outcome(model, term) and not model.is_network:
            tau, met = np.sqrt(np.diag(psi)), term.together()
            correlation = (psi / np.where(np.outer(tau, tau) > 0, np.outer(tau, tau), np.nan)).clip(
                -1, 1
            )
            if term.pattern and term.pattern.overall:
                correlation[:] = shared
            rows += [
                (term.levels[r], term.levels[s], tau[r], tau[s])
                + (correlation[r, s] if met[r, s] else np.nan, met[r, s], term.name or "study")
                for r, s in zip(*np.triu_indices(len(tau), 1), strict=True)
            ]
    return typed_table([dict(zip(_BETWEEN, row, strict=True)) for row in rows], _BETWEEN)


def _components(model: LinearModel, fitted: Fitted) -> pd.DataFrame:
    rows = []
    for term, (psi, correlation) in zip(model.terms, fitted.terms, strict=False):
        sds = np.sqrt(np.diag(psi))
        shared = len(term.pattern.fixed_sd if term.pattern else sds) == 1
        if shared:
            sds = np.sqrt([np.diag(psi).mean()])
        for name, sd in zip([""] if shared else term.levels, sds, strict=False):
            rows.append(
                dict(zip(_COMPONENTS, (term.name or "study", name, sd, correlation), strict=True))
            )
    return typed_table(rows, _COMPONENTS)


def _cap(model: LinearModel, fitted: Fitted) -> pd.DataFrame:
    other = fitted.other_cap or dict.fromkeys(("estimate", "se", "bos"), np.empty(0))
    rows = len(other["bos"])
    return pd.DataFrame(
        dict(
            outcome=np.array(model.targets.names[:rows], dtype=str),
            cap=np.full(rows, OTHER_CAP),
            **{name: other[name] for name in ("estimate", "se", "bos")},
            bos_change=other["bos"] - fitted.joint["bos"][:rows],
        )
    )
