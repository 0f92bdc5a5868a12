"""The checked table of whatever the user passed: a frame, a file or an R object."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import pandas as pd

from ..data.arm_checks import with_reference
from ..data.columns import Columns
from ..data.covariates import Covariates
from ..data.effects import effects_of_arms
from ..data.tables import Arms, Effects
from ..errors import InputError, NotPairwiseError
from ..rlink.objects import is_r_source
from .contrast_networks import network_effects
from .r_fits.readers import r_any, r_arms, r_effects, r_source
from .r_fits.studies import Studies
from .reading import read_table
from .tables.arms import table_arms
from .tables.effects import arms_suffice, has_arms, table_effects
from .tables.layouts import KIND_WORDS


def read_arms(
    source: Any, columns: Columns | None = None, reference: str | None = None
) -> pd.DataFrame:
    """Read and check the arms that an analysis of `source` would use.

    Parameters
    ----------
    source
        A DataFrame, an R object, or the path of a CSV, Excel, RevMan or ``.rds`` file.
    columns
        The source's name for any of our columns, such as ``{"events_t": "deaths"}``.
    reference
        The control treatment of a long table.

    Returns
    -------
    pandas.DataFrame
        One row an arm: ``study, treatment``, then ``events, n`` or ``events, time`` or
        ``mean, sd, n``. ``attrs["reference"]`` keeps the control for an analysis of this table,
        and ``attrs["notes"]`` says what was assumed or left out, which is also printed on standard
        error.
    """
    arms = _arms(source, columns, reference)
    for note in arms.notes:
        print(note, file=sys.stderr)
    table = arms.table.copy()
    table.attrs = {"reference": arms.reference or None, "notes": list(arms.notes)}
    return table


def load_arms(
    source: Any,
    columns: Columns | None = None,
    reference: str | None = None,
    covariates: Covariates = None,
    kind: str | None = None,
) -> Arms:
    """The checked arms of any source, with the control settled. With no `kind`, any will do."""
    arms = with_reference(_arms(source, columns, reference, covariates, kind))
    if kind and kind != arms.kind:
        raise InputError(
            f"These data are {KIND_WORDS[arms.kind]}, and that family needs {KIND_WORDS[kind]}. "
            "Leave out family=, or name the right columns with columns=."
        )
    return arms


def _or_network[Found](load: Callable[..., Found]) -> Callable[..., Found | Effects]:
    """Read a source that proves to be no pairwise analysis as a network of contrasts."""

    @functools.wraps(load)
    def either(
        source: Any,
        columns: Columns | None = None,
        measure: str | None = None,
        reference: str | None = None,
        covariates: Covariates = None,
    ) -> Found | Effects:
        try:
            return load(source, columns, measure, reference, covariates)
        except NotPairwiseError:
            if covariates or not (effects := network_effects(source, columns, measure, reference)):
                raise
        return effects

    return either


@_or_network
def load_effects(
    source: Any,
    columns: Columns | None = None,
    measure: str | None = None,
    reference: str | None = None,
    covariates: Covariates = None,
) -> Effects:
    """The checked effects of any source: its own estimates, or else those that its arms give."""
    if isinstance(source, Effects):
        return source
    if isinstance(source, Arms):
        return effects_of_arms(load_arms(source, reference=reference, kind=None), measure)
    if is_r_source(source):
        source = r_source(source, columns)
    if isinstance(source, Studies):
        return r_effects(source, columns, measure, reference, covariates)
    return table_effects(read_table(source), columns, measure, reference, covariates)


@_or_network
def load_any(
    source: Any,
    columns: Columns | None = None,
    measure: str | None = None,
    reference: str | None = None,
    covariates: Covariates = None,
) -> Arms | Effects:
    """The arms of any source, if it has them and they can give `measure`; otherwise effects."""
    if is_r_source(source):
        source = r_source(source, columns)
    if isinstance(source, Studies):
        return r_any(source, columns, measure, reference, covariates)
    if not isinstance(source, Arms | Effects):
        source = read_table(source)
    if arms_suffice(source, columns, measure):
        return load_arms(source, columns, reference, covariates, kind=None)
    return load_effects(source, columns, measure, reference, covariates)


def _arms(
    source: Any,
    columns: Columns | None,
    reference: str | None,
    covariates: Covariates = None,
    kind: str | None = None,
) -> Arms:
    if is_r_source(source):
        source = r_source(source, columns)
    if isinstance(source, Arms):
        arms = source
    elif isinstance(source, Studies):
        arms = r_arms(source, columns, reference, covariates)
    elif has_arms(source := read_table(source), columns):
        arms = table_arms(source, columns, reference=reference, covariates=covariates, kind=kind)
    else:
        raise InputError(
            "These data are effect estimates, with no counts, rates or means for each arm. "
            'Analyse them with model="contrast".'
        )
    return arms if reference is None else with_reference(arms, reference)
