"""The linear model of any source: a table of outcomes, a network, or a fit."""

import dataclasses
from typing import Any

from ..data.columns import Columns
from ..data.linear_model import LinearModel, check_within
from ..data.tables import Source
from ..errors import InputError
from ..rlink.objects import extract, is_r_source
from .network_tables import table_network
from .outcome_tables import ONLY_FOR_COUNTS, settled_outcomes
from .r_fits.frames import as_table
from .r_fits.multivariate import fitted_model
from .r_fits.studies import as_studies
from .reading import read_table


def load_model(
    source: Any,
    columns: Columns | None = None,
    *,
    within_correlation: float | None = None,
    relation: str | None = None,
    measure: str | None = None,
    reference: str | None = None,
    needs_correlations: bool = True,
) -> LinearModel:
    """The arguments are `borrowing_of_strength`'s. Only a table of outcomes takes
    `within_correlation` here; a fit must first be proved as it stands."""
    found = extract(source, "extract_multivariate") if is_r_source(source) else {}
    if "package" in found:
        model: LinearModel | None = _named(fitted_model(found, columns, reference), measure)
    else:
        table = r_table(found) if found else read_table(source)
        model = table_network(table, columns, measure, reference)
    if model is None:
        if reference is not None:
            raise InputError(
                "reference= is for networks, and these data are not one. Leave it out."
            )
        data = settled_outcomes(
            table, columns, within_correlation, relation, measure, needs_correlations
        )
        if data.counts is not None:
            return LinearModel.of(data, measure or "OR")
        return _named(LinearModel.of(data, table.measure or None), measure)
    if relation is not None:
        raise InputError(ONLY_FOR_COUNTS)
    if model.fit is None:
        check_within(model)
    return model


def r_table(found: dict[str, Any]) -> Source:
    """The data frame that an extractor passed on."""
    studies = as_studies(found)
    own = "" if studies.measure == "GEN" else studies.measure
    source = as_table(studies)
    if studies.yi is not None and not studies.pairwise:  # escalc may have given them other names
        source = dataclasses.replace(
            source, table=source.table.assign(yi=studies.yi, vi=studies.vi)
        )
    return dataclasses.replace(source, measure=own)


def _named(model: LinearModel, measure: str | None) -> LinearModel:
    """With `measure` as the name of what its estimates are, if it has none of its own."""
    own = None if model.measure == "GEN" else model.measure
    if own and measure and measure != own:
        raise InputError(
            f"These estimates are {own}s, and cannot become {measure}s. Leave measure= out."
        )
    return dataclasses.replace(model, measure=own or measure)
