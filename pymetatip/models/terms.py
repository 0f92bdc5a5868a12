"""Study-level covariates as a model's terms, and the values at which effects are reported."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..errors import InputError
from ..results.text import listing

MOST_TERMS = 20
COVARIATE, DESIGN = "x_", "design_"
"""What begins the name of each in a result's data."""


@dataclass(frozen=True)
class Interaction:
    """The change in an effect from one setting to another, divided by `per`."""

    label: str
    start: int
    end: int
    per: float = 1.0


@dataclass(frozen=True, eq=False)
class Terms:
    """A constant, then each covariate's terms, centred and brought to a like size."""

    matrix: np.ndarray
    """Studies by terms."""
    settings: np.ndarray
    """A row of terms for each subgroup or stated value; any other covariate is at its mean."""
    labels: list[str]
    """Of the settings. Without covariates there is one, with an empty label."""
    owners: list[str]
    """The covariate that each setting is a value of."""
    interactions: list[Interaction]

    @classmethod
    def of(cls, studies: int, covariates: pd.DataFrame | None, at: Any = None) -> Terms:
        """`at` gives the values of numeric covariates to report; by default their quartiles."""
        frame = pd.DataFrame(index=range(studies)) if covariates is None else covariates
        stated = _checked_values(frame, at)
        coded = [_coded(str(name), frame[name], stated.get(name)) for name in frame]
        matrix = np.hstack([np.ones((studies, 1)), *(columns for columns, _, _ in coded)])
        if matrix.shape[1] > MOST_TERMS:
            raise InputError(
                f"The covariates {listing(frame)} make {matrix.shape[1] - 1} terms, past the limit "
                f"of {MOST_TERMS - 1}. Use fewer, or merge categories."
            )
        if not coded:
            return cls(matrix, np.ones((1, 1)), [""], [""], [])
        settings, labels, owners, interactions, first = [], list[str](), [], [], 1
        for name, (columns, values, names) in zip(frame, coded, strict=True):
            rows = np.zeros((len(values), matrix.shape[1]))
            rows[:, 0], rows[:, first : first + columns.shape[1]] = 1, values
            start, count = len(labels), len(values)
            labels += [f"{name} = {value}" for value in names]
            owners += [str(name)] * count
            if isinstance(frame[name].dtype, pd.CategoricalDtype):
                interactions += [
                    Interaction(f"{name}: {names[i]} against {names[0]}", start, start + i)
                    for i in range(1, count)
                ]
            else:
                gap = float(np.ptp(values) * 2 * frame[name].std(ddof=0))
                interactions.append(Interaction(f"{name}, per unit", start, start + count - 1, gap))
            settings.append(rows)
            first += columns.shape[1]
        return cls(matrix, np.vstack(settings), labels, owners, interactions)

    def keys(self, label: str) -> dict[str, str]:
        """What tells the measures of a setting or an interaction from those of others."""
        return {"term": label} if label else {}


def check_estimable(matrix: np.ndarray, whose: str) -> None:
    """Refuse terms that the studies in `matrix` cannot tell apart."""
    lengths = np.linalg.norm(matrix, axis=0)
    if not lengths.all() or np.linalg.matrix_rank(matrix / lengths) < matrix.shape[1]:
        raise InputError(
            f"{whose} cannot tell the covariates' effects apart: a subgroup is empty, or one "
            "covariate follows from the others. Use fewer covariates, or merge categories."
        )


def with_columns(table: pd.DataFrame, columns: pd.DataFrame | None, prefix: str) -> pd.DataFrame:
    """A result's data: `table`, joined by study-level `columns` under a `prefix`."""
    return table if columns is None else table.join(columns.add_prefix(prefix), on="study")


def saved_columns(data: pd.DataFrame, prefix: str) -> pd.DataFrame | None:
    """What `with_columns` put in `data`."""
    if not (names := [name for name in data.columns if name.startswith(prefix)]):
        return None
    own = data.drop_duplicates("study").set_index("study")[names]
    return own.rename(columns=lambda name: name.removeprefix(prefix))


def moderator_names(data: pd.DataFrame | None) -> list[str]:
    """The covariates in a result's data, or else the columns of its design that vary."""
    for prefix in (COVARIATE, DESIGN):
        if data is not None and (own := saved_columns(data, prefix)) is not None:
            return [str(name) for name in own if own[name].nunique() > 1]
    return []


def with_covariates(table: pd.DataFrame, covariates: pd.DataFrame | None) -> pd.DataFrame:
    """`with_columns`, with categories as plain text."""
    types = dict.fromkeys(category_orders(covariates), str)
    return with_columns(table, None if covariates is None else covariates.astype(types), COVARIATE)


def category_orders(covariates: pd.DataFrame | None) -> dict[str, list[str]]:
    """Each categorical covariate's categories, which a saved table does not keep."""
    categorical = {} if covariates is None else covariates.select_dtypes("category")
    return {name: list(map(str, column.cat.categories)) for name, column in categorical.items()}


def saved_covariates(data: pd.DataFrame, orders: Mapping[str, list[str]]) -> pd.DataFrame | None:
    """What `with_covariates` put in `data`."""
    own = saved_columns(data, COVARIATE)
    types = {name: pd.CategoricalDtype(order) for name, order in orders.items()}
    return None if own is None else own.astype(types)


def _coded(
    name: str, column: pd.Series, stated: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """One covariate's terms in each study and at each setting, and the settings' values as text."""
    if column.nunique() < 2:
        raise InputError(f'The covariate "{name}" is the same in every study. Leave it out.')
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.remove_unused_categories()
        count = len(column.cat.categories)
        # Orthogonal contrasts, so that no category is special. Any two lie 1 apart.
        contrasts = helmert(count) / np.sqrt(2)
        own = contrasts[column.cat.codes]
        centre = own.mean(axis=0)
        return own - centre, contrasts - centre, list(map(str, column.cat.categories))
    x = column.to_numpy(float)
    if stated is None:
        stated = np.unique(np.quantile(x, [0.25, 0.5, 0.75], method="nearest"))
        stated = stated if len(stated) > 1 else np.array([x.min(), x.max()])
    centre, size = x.mean(), 2 * x.std()
    names = [f"{value:.10g}" for value in stated]
    return (x[:, None] - centre) / size, (stated[:, None] - centre) / size, names


def helmert(count: int) -> np.ndarray:
    """(count, count - 1): orthonormal columns that each sum to zero."""
    rows, columns = np.indices((count, count - 1))
    steps = np.where(rows <= columns, -1.0, (rows == columns + 1) * (columns + 1.0))
    return steps / np.linalg.norm(steps, axis=0)


def _checked_values(covariates: pd.DataFrame, at: Any) -> dict[Any, np.ndarray]:
    if not isinstance(at, Mapping | None):
        raise InputError(f'at must name a covariate, as in at={{"dose": [10, 40]}}; got {at!r}.')
    numeric, stated = list(covariates.select_dtypes("number")), {}
    for name, values in (at or {}).items():
        if name not in numeric:
            raise InputError(
                f'at= names "{name}", but the numeric covariates are: {listing(numeric) or "none"}.'
            )
        listed = [checks.number(f"Each value of at for {name}", x) for x in np.ravel(values)]
        # One value is set beside the mean, since an interaction needs two.
        stated[name] = np.unique(
            listed if len(set(listed)) > 1 else [*listed, float(f"{covariates[name].mean():.3g}")]
        )
        if len(stated[name]) < 2:
            raise InputError(f'at= needs two different values of "{name}".')
    return stated
