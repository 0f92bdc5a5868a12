"""The checks that every table of effects passes, and the effects that arms give."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from .. import checks
from ..errors import InputError
from ..results.text import listing
from .arm_checks import check_study_count
from .cells import numbers, one_spelling, refuse
from .columns import study_labels
from .effect_sizes import two_by_two
from .tables import COUNT_MEASURES, Arms, Effects, FittedEstimate


def checked_effects(
    table: pd.DataFrame,
    measure: str | None = None,
    notes: Iterable[str] = (),
    fit: FittedEstimate | None = None,
) -> Effects:
    """Check ``study, yi, vi``. A study with neither number is left out, with a note."""
    notes, studies = list(notes), study_labels(table, "study")
    studies = one_spelling(pd.Series(studies), "study", notes)
    yi, vi = numbers(table["yi"], studies), numbers(table["vi"], studies)
    refuse(vi <= 0, table["vi"], studies, "is not above zero, as a variance must be.")
    cure = "Give both, or leave both blank."
    refuse(np.isnan(vi) & ~np.isnan(yi), table["yi"], studies, f"has no variance. {cure}")
    refuse(np.isnan(yi) & ~np.isnan(vi), table["vi"], studies, f"has no estimate. {cure}")
    effects = pd.DataFrame({"study": studies, "yi": yi, "vi": vi})
    if np.isnan(yi).any():
        notes.append(
            f"Left out, having no estimate: {listing(effects['study'][np.isnan(yi)], 50)}."
        )
    effects = effects.dropna().reset_index(drop=True)
    check_study_count(len(effects))
    if len(repeated := effects["study"][effects["study"].duplicated()]):
        raise InputError(
            f'Study "{repeated.iloc[0]}" appears more than once, and the model takes estimates to '
            "be independent. Keep one for each study, or give different studies different labels."
        )
    return Effects(effects, measure=measure or "GEN", notes=tuple(notes), fit=fit)


def effects_of_arms(arms: Arms, measure: str | None = None) -> Effects:
    """The effects of the studies that have both arms, as metafor's ``escalc`` gives them."""
    measure = checks.choice("measure", measure or "OR", COUNT_MEASURES)
    if len(arms.treatments) > 2:
        raise InputError(
            f"A contrast compares two treatments, and these data have {listing(arms.treatments)}. "
            "Keep two, or use the arm-based model."
        )
    events, n = arms.by_study("events"), arms.by_study("n")
    both = (n > 0).all(axis=1)
    (events_c, events_t), (n_c, n_t) = events[both].to_numpy().T, n[both].to_numpy().T
    yi, vi, corrected = two_by_two(measure, events_t, n_t, events_c, n_c)
    studies, notes = n.index[both], list(arms.notes)
    if not both.all():
        notes.append(f"Left out, having one arm and so no contrast: {listing(n.index[~both], 50)}.")
    if corrected.any():
        notes.append(f"0.5 was added to each cell of: {listing(studies[corrected], 50)}.")
    table = pd.DataFrame({"study": studies, "yi": yi, "vi": vi})
    return checked_effects(table, measure, notes, arms.fit)
