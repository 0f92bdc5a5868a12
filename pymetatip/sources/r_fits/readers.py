"""Tables, arms and effects from any R source. The loaders hand over to these."""

import contextlib
import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from ...data.arm_checks import with_reference
from ...data.columns import Columns
from ...data.effects import checked_effects, effects_of_arms
from ...data.tables import CONTROL, COUNT_MEASURES, Arms, Effects, Source
from ...errors import InputError
from ..tables.arms import table_arms
from ..tables.effects import table_effects
from .estimates import pooled_estimate, reversed_estimate
from .long_arms import Oriented, arm_level_arms, is_to_long, pairwise_arms, to_long_arms
from .recompute import ONE_ARM_MEASURES, TWO_ARM_MEASURES
from .studies import Studies, model_notes, read_studies, require_independent, row_labels
from .wide_arms import wide_arms

_FROM_COUNTS = ("GEN", *TWO_ARM_MEASURES, *ONE_ARM_MEASURES)


def r_table(source: Any) -> Source:
    """An R data frame or tibble, or an .rds file that holds one."""
    studies = read_studies(source)
    if studies.rows is not None:
        raise InputError("This analysis reads a table, not a fitted model. Give the fit's data.")
    return _table(studies)


def r_arms(source: Any, columns: Columns | None = None, reference: str | None = None) -> Arms:
    """The checked arms of an R source, its fit's estimate turned to face `reference`."""
    return _facing(read_studies(source), columns, reference)


def r_effects(
    source: Any, columns: Columns | None, measure: str | None, reference: str | None
) -> Effects:
    """The object's own ``yi`` and ``vi``, unless other ones are asked for or it has none."""
    studies = read_studies(source)
    if studies.yi is None and not studies.pairwise and not is_to_long(studies.data):
        return table_effects(_table(studies), columns, measure, reference)
    if set(columns or ()) & {"yi", "vi", "sei"} and studies.rows is None:
        return table_effects(_table(studies), columns, measure, reference)
    own = measure if studies.measure == "GEN" and measure else studies.measure
    by_arm = studies.pairwise or (_is_arm_level(studies, columns) and _names_arms(studies))
    unchanged = measure in (None, own) and reference is None and set(columns or ()) <= {"study"}
    if studies.yi is None or studies.vi is None or by_arm or not unchanged:
        if studies.measure not in _FROM_COUNTS:
            raise InputError(
                f"This object's estimates are {own}s, and it has no counts to work out others "
                "from. Leave out measure=, reference= and columns=, or make it again in R."
            )
        arms = with_reference(_facing(studies, columns, reference), reference)
        return effects_of_arms(arms, measure or (own if own in COUNT_MEASURES else None))
    require_independent(studies)
    notes = model_notes(studies, studies.moderators)
    yi, vi = np.where(np.isfinite(studies.yi + studies.vi), [studies.yi, studies.vi], np.nan)
    table = pd.DataFrame({"study": row_labels(studies, columns, notes), "yi": yi, "vi": vi})
    return checked_effects(table, own, notes, pooled_estimate(studies, own))


def _table(studies: Studies) -> Source:
    assert studies.data is not None
    return Source(studies.data, studies.reference or "")


def _facing(studies: Studies, columns: Columns | None, reference: str | None) -> Arms:
    arms, control_of_fit = _arms(studies, columns)
    # While the control is unknown so is the estimate's direction; an analysis will ask for it.
    with contextlib.suppress(InputError):
        if with_reference(arms, reference).reference != control_of_fit:
            return dataclasses.replace(arms, fit=reversed_estimate(arms.fit))
    return arms


def _arms(studies: Studies, columns: Columns | None) -> Oriented:
    if studies.pairwise:
        return pairwise_arms(studies)
    if studies.yi is None:
        source = _table(studies)
        own_counts = set(columns or ()) - {"study", "treatment"}
        if is_to_long(source.table) and not own_counts:
            return to_long_arms(source.table, columns), None
        return table_arms(source, columns), None
    if studies.measure not in _FROM_COUNTS:
        raise InputError(
            f"The measure {studies.measure} does not come from counts of events in separate arms, "
            'which the arm-based model needs. Use model="contrast".'
        )
    if _is_arm_level(studies, columns):
        return arm_level_arms(studies, columns)
    return wide_arms(studies, columns), CONTROL


def _is_arm_level(studies: Studies, columns: Columns | None) -> bool:
    if studies.measure != "GEN":
        return studies.measure in ONE_ARM_MEASURES
    return bool(studies.grouping) or is_to_long(studies.data) or "treatment" in (columns or ())


def _names_arms(studies: Studies) -> bool:
    """Whether proportions are the arms of trials, rather than a meta-analysis of their own."""
    return bool(studies.grouping) or is_to_long(studies.data)
