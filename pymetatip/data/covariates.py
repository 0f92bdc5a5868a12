"""Characteristics of whole studies, from columns that the user names."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from ..errors import InputError
from ..results.text import listing
from .cells import is_absent, label, numbers, one_spelling
from .columns import require_column

Covariates = str | Sequence[str] | None
"""The names of study-level columns."""


def covariate_columns(table: pd.DataFrame, names: Covariates) -> list[str]:
    """The table's own names for the columns asked for."""
    asked = [names] if isinstance(names, str) else [] if names is None else names
    if not isinstance(asked, Iterable) or not all(isinstance(name, str) for name in asked):
        raise InputError('covariates must be names of columns, such as ["dose", "setting"].')
    return list(dict.fromkeys(require_column(table, name, "covariates=") for name in asked))


def study_covariates(
    table: pd.DataFrame, labels: Sequence[str], names: Covariates, studies: Iterable[str]
) -> pd.DataFrame | None:
    """The columns `names`, with a row for each of `studies`; `labels` gives each row's study.

    One of a study's rows is enough to give its value. A column of numbers becomes floats, and any
    other becomes categories, in a factor's own order or else alphabetically, as in R.
    """
    columns = covariate_columns(table, names)
    if not columns:
        return None
    index = pd.Index(list(dict.fromkeys(studies)), name="study")
    used = pd.Index(labels).isin(index)
    owners = np.array(labels, dtype=object)[used]
    found = {name: _of_each_study(table[name][used], owners, index) for name in columns}
    return of_studies(pd.DataFrame(found), index)


def of_studies(covariates: pd.DataFrame, studies: Iterable[str]) -> pd.DataFrame:
    """The rows of `studies`, among which every covariate must still vary."""
    kept = covariates.loc[list(studies)].copy()
    for name, column in kept.items():
        if column.nunique() < 2:
            raise InputError(
                f'The covariate "{name}" is {label(column.iloc[0])} in every study, so its effect '
                "cannot be estimated. Leave it out of covariates=."
            )
        if isinstance(column.dtype, pd.CategoricalDtype):
            kept[name] = column.cat.remove_unused_categories()
    return kept


def _of_each_study(column: pd.Series, owners: np.ndarray, studies: pd.Index) -> pd.Series:
    given = np.array([not is_absent(cell) for cell in column.tolist()], dtype=bool)
    values = pd.Series(_values(column[given], list(owners[given])), index=owners[given])
    distinct = values[
        ~pd.DataFrame({"study": values.index, "value": values.array}).duplicated().to_numpy()
    ]
    if len(varying := distinct.index[distinct.index.duplicated()]):
        raise InputError(
            f'Study "{varying[0]}" has several values of the covariate "{column.name}": '
            f"{listing(map(label, distinct[varying[0]]))}. Give one value for the whole study."
        )
    if len(missing := studies.difference(distinct.index, sort=False)):
        raise InputError(
            f'The covariate "{column.name}" is missing for: {listing(missing)}. Fill it in, or '
            "remove those studies."
        )
    return distinct.reindex(studies)


def _values(column: pd.Series, owners: list[str]) -> np.ndarray | pd.Categorical:
    if isinstance(column.dtype, pd.CategoricalDtype):
        order = dict.fromkeys(map(label, column.cat.categories))
        return pd.Categorical(list(map(label, column.tolist())), list(order))
    # A stray word among numbers is a slip, and must not turn them all into categories.
    numeric = sum(
        not label(cell).strip("0123456789+-−.,eE ")
        for cell in column.tolist()
        if any(map(str.isdigit, label(cell)))
    )
    if numeric > len(column) / 2:
        return numbers(column, owners)
    words = one_spelling(column, str(column.name), [])
    return pd.Categorical(words, sorted(set(words), key=str.casefold))
