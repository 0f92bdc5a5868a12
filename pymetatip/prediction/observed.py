"""A corpus's meta-analyses, all fitted in one Stan call, and its table of characteristics."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..data.cells import label, numbers, refuse
from ..data.columns import Columns, find_column, match_columns
from ..data.linear_model import LinearModel
from ..data.outcomes import Outcomes
from ..errors import InputError
from ..models.multivariate.batch import ModelFit, Problem, fit_all
from ..results.text import listing
from ..sources.corpus import Pair, corpus_pairs
from .characteristics import SEVEN, Knowledge, characteristics

_KEYS = ["review", "pair", "outcome"]
_FIT_COLUMNS = ["estimate", "se", "tau", "bos", "univariate_estimate", "univariate_se"]


@dataclass(frozen=True, eq=False)
class Observed:
    """The tables of `BorrowingTraining` that have these names."""

    data: pd.DataFrame
    fits: pd.DataFrame
    reviews: pd.DataFrame
    notes: list[str]


def observe(
    tables: list[pd.DataFrame], columns: Columns | None, settings: dict[str, Any]
) -> list[Observed]:
    """Each table's BoS values and characteristics. Only the first must meet the inclusion rule."""
    if "bos" in (columns or ()) or find_column(tables[0], "bos"):
        return [_as_given(table, columns) for table in tables]
    corpora = [
        corpus_pairs(table, columns, settings["relation"], settings["measure"], rule)
        for table, rule in zip(tables, (settings["inclusion"], "none"), strict=False)
    ]
    methods = ["common", "ml" if settings["method"] == "ml" else "reml"]
    models = [LinearModel.of(data) for pairs in corpora for data in _included(pairs)]
    problems = [
        Problem(model, method)
        for versions in ((joint, joint.alone(0), joint.alone(1)) for joint in models)
        for method in methods
        for model in versions
    ]
    fits = iter(fit_all(problems) if problems else [])
    return [_fitted(pairs, fits, methods, settings["method"]) for pairs in corpora]


def _included(pairs: list[Pair]) -> list[Outcomes]:
    return [pair.data for pair in pairs if pair.data]


def _fitted(
    pairs: list[Pair], fits: Iterator[ModelFit], methods: list[str], modelled: str
) -> Observed:
    rows = []
    for pair in pairs:
        if pair.data is None:
            continue
        for method in methods:
            joint, *alone = next(fits), next(fits), next(fits)
            for r, name in enumerate(pair.data.names):
                tau = sum(term.covariance[r, r] for term in joint.terms) ** 0.5
                values = joint.estimate[r], joint.se[r], tau, joint.bos[r]
                univariate = alone[r].estimate[0], alone[r].se[0]
                rows.append((pair.review, pair.pair, name, method, *values, *univariate))
    table = _fit_table(rows)
    data = table.loc[table["method"] == modelled, [*_KEYS, "bos"]].reset_index(drop=True)
    included = _included(pairs)
    reviews = pd.DataFrame(
        [
            (
                p.review,
                p.pair,
                p.data is not None,
                p.reason,
                " ".join(p.data.notes if p.data else ()),
            )
            for p in pairs
        ],
        columns=["review", "pair", "included", "reason", "notes"],
    )
    left_out = [f"{p.review} {p.pair}".strip() for p in pairs if p.data is None]
    note = f"{len(left_out)} of {len(pairs)} pairs of outcomes do not qualify: {listing(left_out)}."
    known = characteristics([Knowledge.of(outcomes) for outcomes in included])
    return Observed(data.join(known[list(SEVEN)]), table, reviews, [note] if left_out else [])


def _fit_table(rows: list[tuple]) -> pd.DataFrame:
    types = dict.fromkeys([*_KEYS, "method"], str) | dict.fromkeys(_FIT_COLUMNS, float)
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _as_given(table: pd.DataFrame, columns: Columns | None) -> Observed:
    found = match_columns(table, dict.fromkeys([*_KEYS, "bos", *SEVEN], ()), columns)
    if missing := [name for name in ("review", "bos", *SEVEN) if name not in found]:
        raise InputError(
            f"A table of BoS values also needs: {listing(missing)}. Map names with columns=."
        )
    data = pd.DataFrame(
        {k: [label(c) for c in table[found[k]]] if k in found else "" for k in _KEYS}
    )
    labels = data["review"].tolist()
    refuse(data["review"] == "", table[found["review"]], labels, "is blank. Name the review.")
    for name in ("bos", *SEVEN):
        data[name] = numbers(table[found[name]], labels)
        refuse(np.isnan(data[name]), table[found[name]], labels, "is blank. Fill it in.")
    problem = "is not a percentage from 0 to 100."
    refuse(~data["bos"].between(0, 100), table[found["bos"]], labels, problem)
    reviews = data[["review", "pair"]].drop_duplicates(ignore_index=True)
    return Observed(data, _fit_table([]), reviews.assign(included=True, reason="", notes=""), [])
