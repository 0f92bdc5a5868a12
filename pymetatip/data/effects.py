"""The checks that every table of effects passes, and the effects that arms give."""

import dataclasses
from collections.abc import Iterable

import numpy as np
import pandas as pd

from .. import checks
from ..errors import InputError, NotPairwiseError
from ..results.text import listing
from .arm_checks import check_study_count, note_left_out
from .cells import numbers, one_spelling, refuse
from .columns import study_labels
from .covariates import of_studies
from .effect_sizes import usual_effect
from .tables import ARM_COLUMNS, COUNT_MEASURES, Arms, Effects, FittedEstimate

DERIVED_MEASURES = {"binary": COUNT_MEASURES, "rate": ("IRR", "IRD"), "mean": ("MD", "SMD", "ROM")}
"""What ``measure=`` can make of arms of each kind."""


def checked_effects(
    table: pd.DataFrame,
    measure: str | None = None,
    notes: Iterable[str] = (),
    fit: FittedEstimate | None = None,
) -> Effects:
    """Check ``study, yi, vi``. A study with no estimate is left out, with a note."""
    notes, studies = list(notes), study_labels(table, "study")
    studies = one_spelling(pd.Series(studies), "study", notes)
    yi, vi = numbers(table["yi"], studies), numbers(table["vi"], studies)
    refuse(vi <= 0, table["vi"], studies, "is not above zero, as a variance must be.")
    problem = "has no variance. Give one, or leave the estimate blank."
    refuse(np.isnan(vi) & ~np.isnan(yi), table["yi"], studies, problem)
    effects = pd.DataFrame({"study": studies, "yi": yi, "vi": vi})
    note_left_out(notes, "having no estimate", effects["study"][np.isnan(yi)].tolist())
    effects = effects.dropna().reset_index(drop=True)
    check_study_count(len(effects))
    if len(repeated := effects["study"][effects["study"].duplicated()]):
        raise InputError(
            f'Study "{repeated.iloc[0]}" appears more than once, and the model takes estimates to '
            "be independent. Keep one for each study, or give different studies different labels."
        )
    return Effects(effects, measure=measure or "GEN", notes=tuple(notes), fit=fit)


def effects_of_arms(arms: Arms, measure: str | None = None) -> Effects:
    """The effects of the studies that have both arms, as metafor's ``escalc`` gives them.

    The measure is by default the source's own, or else the first of `DERIVED_MEASURES`.
    """
    choices, names = DERIVED_MEASURES[arms.kind], ARM_COLUMNS[arms.kind]
    usual = arms.measure if arms.measure in choices else choices[0]
    measure = checks.choice("measure", measure or usual, choices)
    if len(arms.treatments) > 2:
        raise NotPairwiseError(
            f"A contrast compares two treatments, and these data have {listing(arms.treatments)}. "
            "Keep two, or use the arm-based model."
        )
    both = (arms.by_study(names[-1]) > 0).all(axis=1)
    control, treated = np.array([arms.by_study(n)[both] for n in names], float).transpose(2, 0, 1)
    yi, vi, corrected = usual_effect(measure, treated, control)
    studies, notes = both.index[both], list(arms.notes)
    if (undefined := ~np.isfinite(yi + vi)).any():
        need = "means above zero" if measure == "ROM" else "more patients"
        raise InputError(
            f'Study "{studies[undefined][0]}" has no {measure}, which needs {need}. Correct it, '
            f'or use measure="{choices[0]}".'
        )
    note_left_out(notes, "having one arm and so no contrast", both.index[~both].tolist())
    if corrected.any():
        where = "each cell" if arms.kind == "binary" else "the events in each arm"
        notes.append(f"0.5 was added to {where} of: {listing(studies[corrected], 50)}.")
    effects = checked_effects(pd.DataFrame({"study": studies, "yi": yi, "vi": vi}), measure, notes)
    moderators = arms.moderators and dataclasses.replace(
        arms.moderators, design=arms.moderators.design.loc[studies]
    )
    return dataclasses.replace(
        effects,
        fit=arms.fit,
        level=arms.level,
        null=arms.null if measure == arms.measure else None,
        labels=arms.labels,
        moderators=moderators,
        covariates=None if arms.covariates is None else of_studies(arms.covariates, studies),
    )
