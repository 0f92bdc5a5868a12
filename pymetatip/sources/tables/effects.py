"""One estimate and variance a study, read from a table or derived from its counts."""

import pandas as pd

from ...data.arm_checks import with_reference
from ...data.cells import numbers, refuse
from ...data.columns import Columns, match_columns, study_labels
from ...data.effects import checked_effects, effects_of_arms
from ...data.names import EFFECT_NAMES, LONG_NAMES, WIDE_NAMES
from ...data.tables import Effects, Source
from ...errors import InputError
from ...results.text import listing
from .arms import arm_columns, table_arms


def table_effects(
    source: Source,
    columns: Columns | None = None,
    measure: str | None = None,
    reference: str | None = None,
) -> Effects:
    """The checked effects of a table: its ``yi`` with ``vi`` or ``sei``, or else its counts."""
    found = effect_columns(source.table, columns)
    if "yi" in found:
        return _estimates(source, found, measure)
    return effects_of_arms(with_reference(table_arms(source, columns), reference), measure)


def effect_columns(table: pd.DataFrame, columns: Columns | None = None) -> dict[str, str]:
    """The table's names for its estimates or, if it has none, for its counts."""
    asks_for_counts = set(columns or ()) & {*WIDE_NAMES, *LONG_NAMES}
    found = {} if asks_for_counts else match_columns(table, EFFECT_NAMES, columns)
    if "sei" in (columns or ()) and "vi" not in (columns or ()):
        found.pop("vi", None)
    return found if "yi" in found else arm_columns(table, columns)


def _estimates(source: Source, found: Columns, measure: str | None) -> Effects:
    table = source.table
    studies = study_labels(table, found.get("study"))
    if "vi" in found:
        vi = numbers(table[found["vi"]], studies)
    elif "sei" in found:
        sei = numbers(table[found["sei"]], studies)
        refuse(sei <= 0, table[found["sei"]], studies, "is not above zero, as an SE must be.")
        vi = sei**2
    else:
        raise InputError(
            f"Cannot find the variances (vi) or standard errors (sei) among: {listing(table, 30)}. "
            'Name them with columns=, such as {"sei": "SE"}.'
        )
    yi = numbers(table[found["yi"]], studies)
    effects = pd.DataFrame({"study": studies, "yi": yi, "vi": vi})
    known = source.measure
    if known and measure not in (None, known):
        raise InputError(f'These estimates are {known}s, so measure="{measure}" cannot apply.')
    return checked_effects(effects, known or measure, source.notes)
