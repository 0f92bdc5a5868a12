"""Arms and effects from R objects that say what their numbers mean. The loaders call these."""

import contextlib
from dataclasses import replace
from typing import Any

from ...data.arm_checks import with_reference
from ...data.columns import Columns
from ...data.covariates import Covariates
from ...data.effect_sizes import ARM_MEASURES
from ...data.effects import effects_of_arms
from ...data.tables import Arms, Effects, Source
from ...errors import InputError, NotPairwiseError
from .arm_values import names_arm_columns
from .effect_proof import KINDS
from .estimates import turned
from .frames import as_table, is_review, require_one_analysis
from .long_arms import arm_level_arms, compares_arms, is_longarm, long_arms, to_long_part
from .own_effects import own_effects
from .studies import NoArmsError, Studies, read_studies
from .wide_arms import Oriented, wide_arms

_OF_ONE_ARM = {measure for measures in ARM_MEASURES.values() for measure in measures}
_OF_ARM_MODEL = ("OR", "RR", "RD", "IRR", "IRD", "MD", "ROM")
_WITH_ARMS = {*KINDS, "GEN", "RTET", "ZTET"} - {"SMD"}


def r_source(source: Any, columns: Columns | None) -> Studies | Source:
    """What an R source holds; just its table, if nothing in R has given that a meaning."""
    studies = read_studies(source)
    table = studies.data
    if studies.network and not studies.pairwise:
        raise NotPairwiseError(
            "This netmeta fit has no arms. Fit it to the whole pairwise() object, with keepdata = "
            'TRUE, or use model="contrast".'
        )
    if studies.rows is not None or table is None:
        return studies
    if is_review(table):
        require_one_analysis(table)
    elif not set(columns or ()) & {"yi", "vi", "sei"}:
        is_long = to_long_part(table) is not None or is_longarm(table)
        if studies.yi is not None or studies.pairwise or is_long and not names_arm_columns(columns):
            return studies
    return as_table(studies)


def r_arms(
    studies: Studies, columns: Columns | None, reference: str | None, covariates: Covariates
) -> Arms:
    """The checked arms, with the fit's estimate turned to face `reference`."""
    if studies.measure not in _WITH_ARMS:
        raise NoArmsError(
            f"The measure {studies.measure} does not compare separate arms on a scale of their "
            'own, as the arm-based model must. Use model="contrast".'
        )
    arms = _facing(replace(studies, covariates=covariates), columns, reference)
    if arms.null is not None and arms.measure not in _OF_ARM_MODEL:
        raise NoArmsError(
            f"This fit's null.effect is on the scale of {studies.measure}, which the arm-based "
            'model does not report. Use model="contrast".'
        )
    return replace(arms, **studies.network)


def r_effects(
    studies: Studies,
    columns: Columns | None,
    measure: str | None,
    reference: str | None,
    covariates: Covariates,
) -> Effects:
    """The effects that the object pooled, unless other ones are asked for or it has none."""
    studies = replace(studies, covariates=covariates)
    own = measure if studies.measure == "GEN" and measure else studies.measure
    by_arm = _is_arm_level(studies, columns) and compares_arms(studies, columns)
    can_face = reference is None or studies.pairwise or own in KINDS.keys() - _OF_ONE_ARM
    is_own = (
        measure in (None, own, "OR" if own == "PETO" else own)
        and can_face
        and not names_arm_columns(columns)
    )
    if studies.yi is not None and is_own and not by_arm:
        return own_effects(studies, columns, own, reference)
    try:
        if studies.measure not in {*_WITH_ARMS, "SMD"}:
            raise NoArmsError("It has no arms.")
        arms = with_reference(_facing(studies, columns, reference), reference)
    except NoArmsError as error:
        if names_arm_columns(columns) or by_arm:
            raise
        raise InputError(
            f"This object's estimates are {own}s, and it has no counts or means to work out "
            "others from. Leave out measure= and reference=, or make it again in R."
        ) from error
    return effects_of_arms(arms, measure)


def r_any(
    studies: Studies,
    columns: Columns | None,
    measure: str | None,
    reference: str | None,
    covariates: Covariates,
) -> Arms | Effects:
    """The arms, if the object's effects come from any that can give `measure`; or else effects."""
    could_compare = not _is_arm_level(studies, columns) or compares_arms(studies, columns)
    if could_compare and measure in (None, *_OF_ARM_MODEL):
        try:
            return with_reference(r_arms(studies, columns, reference, covariates), reference)
        except NoArmsError:
            if names_arm_columns(columns) or studies.yi is None:
                raise
    return r_effects(studies, columns, measure, reference, covariates)


def _facing(studies: Studies, columns: Columns | None, reference: str | None) -> Arms:
    arms, control_of_fit = _arms(studies, columns)
    # While the control is unknown so is the estimate's direction; an analysis will ask for it.
    with contextlib.suppress(InputError):
        if with_reference(arms, reference).reference != control_of_fit:
            return turned(arms)
    return arms


def _arms(studies: Studies, columns: Columns | None) -> Oriented:
    if studies.yi is None and not studies.pairwise:
        return long_arms(studies, columns), None
    if _is_arm_level(studies, columns):
        return arm_level_arms(studies, columns)
    return wide_arms(studies, columns)


def _is_arm_level(studies: Studies, columns: Columns | None) -> bool:
    if studies.measure != "GEN" or studies.pairwise or studies.yi is None:
        return studies.measure in _OF_ONE_ARM
    is_long = to_long_part(studies.data) is not None
    return bool(studies.grouping) or is_long or "treatment" in (columns or ())
