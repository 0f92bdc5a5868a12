"""The effects that an R object pooled, or would pool, for the contrast-based model."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...data.arm_checks import with_reference
from ...data.columns import Columns
from ...data.effect_sizes import Effect
from ...data.effects import checked_effects
from ...data.tables import CONTROL, LOG_MEASURES, TREATED, Arms, Effects
from ...errors import InputError, NotPairwiseError
from ...results.text import interval, listing
from . import pairs
from .arm_values import searched_arms, stored_arms
from .estimate_proof import least_squares, peto_effects, prove_estimates, standard_errors
from .estimates import described, turned
from .labels import row_labels
from .moderators import rows_in_model, with_moderators
from .studies import RFit, Studies, fit_notes, require_independent

NEAR, NEAR_WITHOUT_ARMS = 0.1, 1.0
"""How many standard errors stand-in effects may move the interval of a fit that pooled counts.
Single proportions or rates get more room, as no other model here can take them."""


def own_effects(
    studies: Studies, columns: Columns | None, measure: str, reference: str | None
) -> Effects:
    """The object's effects against `reference`, once they have given back its estimate."""
    require_independent(studies)
    notes = fit_notes(studies)
    labels = pairs.study_names(studies) if studies.pairwise else row_labels(studies, columns, notes)
    if studies.arms is not None:
        stored_arms(replace(studies, sizes=None), labels)
    prove_estimates(studies)
    yi, vi = _as_pooled(studies, notes)
    yi, vi = np.where(np.isfinite(yi + vi), [yi, vi], np.nan)
    kept = rows_in_model(studies, labels, notes)
    treatments, control = _facing(studies, reference, notes)
    table = pd.DataFrame({"study": labels, "yi": np.where(treatments[1] == control, yi, -yi)})
    effects = checked_effects(table.assign(vi=vi)[kept], measure, notes)
    second = pairs.sole_control(treatments)
    effects = described(effects, studies, measure, pools=bool(second))
    effects = with_moderators(effects, studies, labels)
    if not second:  # its coefficients are about no one contrast
        effects = replace(effects, moderators=None)
    if studies.pairwise:
        (treated,) = set(treatments.ravel().tolist()) - {control}
        effects = replace(effects, labels=effects.labels | {TREATED: treated, CONTROL: control})
    elif control == TREATED:
        names = {TREATED: TREATED, CONTROL: CONTROL} | effects.labels
        effects = replace(
            effects, labels=names | {TREATED: names[CONTROL], CONTROL: names[TREATED]}
        )
    return effects if second == control else turned(effects)


def _facing(studies: Studies, reference: str | None, notes: list[str]) -> tuple[np.ndarray, str]:
    """The treatments that each row compares, and the control among them."""
    assert studies.yi is not None
    if studies.pairwise:
        arms = studies.arms
        if arms is None and studies.pairwise_yi is None:
            found = searched_arms(studies, pairs.study_names(studies), None, [], two_arms=True)[1]
            arms = found.arms[::-1] if found.negated else found.arms
        treatments = pairs.compared(studies, arms)
    else:
        treatments = np.tile([[TREATED], [CONTROL]], len(studies.yi))
    names = list(dict.fromkeys(treatments.ravel(order="F").tolist()))
    if len(names) > 2:
        raise NotPairwiseError(
            f"A contrast compares two treatments, and these data have {listing(names)}. Keep the "
            "rows of one comparison, or give the arms to the arm-based model."
        )
    own = pairs.reference_group(studies, names, notes) if studies.pairwise else CONTROL
    settled = with_reference(Arms(pd.DataFrame({"treatment": names}), own or ""), reference)
    notes += settled.notes
    return treatments, settled.reference


def _as_pooled(studies: Studies, notes: list[str]) -> Effect:
    """Effects that give the fit's estimate when they are weighted by inverse variance."""
    assert studies.yi is not None and studies.vi is not None
    fit, displayed = studies.fit, (studies.yi, studies.vi)
    if fit is None or fit.method == "inverse variance":
        return displayed
    if fit.method == "Peto":
        return peto_effects(studies, fit)
    if fit.method == "weights":
        raise InputError(
            f"This fit ({fit.description}) weights its studies in its own way, and the "
            "contrast-based model weights them by inverse variance at each tau. Refit it "
            "without weights= or weighted=FALSE, by the inverse-variance method."
        )
    stand_ins = {"the effects that it displays": displayed}
    if studies.measure == "OR" and studies.arms is not None:
        stand_ins["Peto's, which need no correction"] = peto_effects(
            studies, replace(fit, correction=None)
        )
    room = NEAR_WITHOUT_ARMS if studies.arms is None and fit.method == "GLMM" else NEAR
    for name, effects in stand_ins.items():
        if not (missed := [part for part in studies.fits if not _is_near(part, effects, room)]):
            notes.append(
                f"The R fit ({fit.description}) does not pool an effect from each study, as this "
                f"model must. In their place stand {name}: at its own tau they give "
                f"{_rebuilt(studies.fits[0], effects, studies.measure)}."
            )
            return effects
    ends = np.array([missed[0].coefficients, missed[0].lower, missed[0].upper], float)
    raise InputError(
        f"This fit ({fit.description}) gives {_shown(ends, studies.measure)}, but not by pooling "
        "an effect from each study, as the contrast-based model must. The effects that it displays "
        f"give {_rebuilt(missed[0], displayed, studies.measure)} at the same tau. "
        + ('Leave out model="contrast" to model its counts, or refit' if studies.kind else "Refit")
        + ' by inverse variance: with rma(), or meta\'s method="Inverse".'
    )


def _limits(fit: RFit, estimates: np.ndarray, errors: np.ndarray) -> np.ndarray:
    return estimates + np.outer([0, -1, 1], errors * ndtri((1 + fit.level) / 2))


def _rebuilt_limits(fit: RFit, effects: Effect) -> np.ndarray:
    estimates, covariance = least_squares(fit, *effects)
    return _limits(fit, estimates, np.sqrt(np.diag(covariance)))


def _is_near(fit: RFit, effects: Effect, room: float) -> bool:
    """Whether `effects` give nearly the fit's normal intervals, and on the same side of zero."""
    errors = standard_errors(fit)
    theirs, ours = _limits(fit, fit.coefficients, errors), _rebuilt_limits(fit, effects)
    same_side = (np.sign(ours[1:]) == np.sign(theirs[1:])).all() or room > NEAR
    return bool(same_side and (abs(ours - theirs) <= room * errors).all())


def _rebuilt(fit: RFit, effects: Effect, measure: str) -> str:
    return _shown(_rebuilt_limits(fit, effects), measure)


def _shown(ends: np.ndarray, measure: str) -> str:
    natural = np.exp(ends.clip(-700, 700)) if measure in LOG_MEASURES else ends
    return f"{measure} {listing([interval(*column) for column in natural.T])}"
