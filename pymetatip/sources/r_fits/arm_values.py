"""The uncorrected arms of each row of an R object, including rows that its fit dropped."""

import numpy as np

from ...data.columns import Columns
from ...data.effect_sizes import ARM_MEASURES, CONTRASTS, effect_size
from ...data.tables import ARM_COLUMNS
from ...errors import InputError
from ...results.text import listing
from .arm_columns import Reading, Search, distinct, joined, possible_arms
from .effect_proof import KINDS, gives, is_double_zero
from .studies import NoArmsError, Studies, Values

_CALL_ROLES = {"ai": "events_t", "bi": "nonevents_t", "n1i": "n_t"}
_CALL_ROLES |= {"ci": "events_c", "di": "nonevents_c", "n2i": "n_c"}
_CALL_ROLES |= {"x1i": "events_t", "t1i": "time_t", "x2i": "events_c", "t2i": "time_c"}
_CALL_ROLES |= {"m1i": "mean_t", "sd1i": "sd_t", "m2i": "mean_c", "sd2i": "sd_c"}


def stored_arms(studies: Studies, labels: list[str]) -> Reading:
    """The arms that a fit was given, proved, with those that ``drop00`` erased found again."""
    arms = studies.arms
    assert arms is not None and studies.yi is not None
    if studies.measure in KINDS.keys() - {"SMD"}:  # meta has five ways to standardise
        wrong = np.isfinite(studies.yi)
        wrong &= ~gives(studies.measure, arms, studies.yi, studies.corrections)
        if (wrong & np.isfinite(arms).all(axis=(0, 1))).any():
            raise InputError(
                f"The arms that this fit records do not give its {studies.measure} for: "
                f"{listing(np.array(labels)[wrong])}. Fit it again, or give its data."
            )
    erased = np.isnan(arms[:, 0]).all(axis=0)
    if studies.sizes is not None and (erased := erased & (studies.sizes > 0)).any():
        arms = _with_erased(studies, arms, erased, labels)
    return Reading({}, arms, studies.measure)


def searched_arms(
    studies: Studies, labels: list[str], columns: Columns | None, notes: list[str], two_arms: bool
) -> tuple[str, Reading, np.ndarray]:
    """The kind of arms behind an object's ``yi``, those arms, and which rows the user kept."""
    if studies.data is None or studies.yi is None or studies.vi is None:
        raise NoArmsError(
            "This fit keeps neither counts nor a table in which to find them. Refit it from the "
            'counts (ai=, n1i=, ci=, n2i=) or with data=, or use model="contrast".'
        )
    failures = []
    for kind in _likely_kinds(studies.measure, columns):
        search = Search(
            studies.data, labels, studies.yi, studies.vi, studies.measure, kind, two_arms
        )
        try:
            reading = search.find(columns if names_arm_columns(columns) else _called(studies, kind))
            break
        except NoArmsError as failure:
            failures.append(failure)
    else:
        raise failures[0]
    what = "means" if kind == "mean" else "counts"
    if reading.measure is None:
        notes.append(f"The {what} were taken as {reading}; yi could not be recomputed from them.")
    else:
        notes.append(f"The {what} were found by recomputing yi ({reading.measure}): {reading}.")
    if reading.negated:
        notes.append(
            f"yi has the opposite sign to these {what}, as after flip=TRUE. The arms follow the "
            "columns named above and the R fit's estimate is reversed to match; columns= "
            "chooses otherwise."
        )
    withheld = _withheld(kind, reading, np.isnan(studies.yi), labels)
    if withheld.any():
        notes.append(
            f"Left out, having {what} but no yi, as after include=: "
            f"{listing(np.array(labels)[withheld], 50)}."
        )
    return kind, reading, ~withheld


def without_half_arms(kind: str, arms: Values, labels: list[str], notes: list[str]) -> Values:
    """`arms` with any that lacks one of its numbers made absent, as R takes it to be."""
    incomplete = np.isnan(arms).any(axis=1)
    half = incomplete & (abs(arms) > 0).any(axis=1)
    if half.any():
        names = dict.fromkeys(np.array(labels)[half.any(axis=0)])
        lacking = " or its ".join(ARM_COLUMNS[kind])
        notes.append(f"An arm that lacks its {lacking} was left out of: {listing(names, 50)}.")
    return np.where(incomplete[:, None], np.nan, arms)


def names_arm_columns(columns: Columns | None) -> bool:
    """Whether the user's `columns` names any but the labels."""
    return bool(set(columns or ()) - {"study", "treatment"})


def _likely_kinds(measure: str, columns: Columns | None) -> list[str]:
    if measure != "GEN":
        return [KINDS.get(measure, "binary")]
    roles = {name.partition("_")[0] for name in columns or ()} - {"study", "treatment"}
    return [k for k, names in ARM_COLUMNS.items() if roles <= set(names)] or ["binary"]


def _called(studies: Studies, kind: str) -> dict[str, str]:
    """The columns that a fit of means names in its call, as it keeps no copy of them."""
    if kind != "mean" or studies.data is None:
        return {}
    called = {k: name for k, name in studies.named_in_call.items() if name in studies.data}
    columns = {_CALL_ROLES[k]: name for k, name in called.items() if k in _CALL_ROLES}
    return columns if len(set(columns.values())) == len(columns) and "mean_t" in columns else {}


def _with_erased(studies: Studies, arms: Values, erased: np.ndarray, labels: list[str]) -> Values:
    if studies.kind == "rate":  # the times survive, and drop00 erases only counts of 0
        return np.where(erased & np.isnan(arms), 0, arms)
    assert studies.sizes is not None
    treated, control = map(_arms_like, (studies, studies), arms, ("_t", "_c"), strict=True)
    whole = distinct([joined(first, second) for first in treated for second in control])
    found = [
        reading.arms
        for reading in whole
        if is_double_zero("binary", reading.arms)[erased].all()
        and (reading.arms[:, 1].sum(axis=0) == studies.sizes)[erased].all()
    ]
    if len(found) != 1:
        raise InputError(
            f"The R fit erased the counts of {listing(np.array(labels)[erased])}, where no "
            "patient or every patient had an event, and its data do not give them back. "
            "Refit it with drop00=FALSE."
        )
    return np.where(erased, found[0], arms)


def _arms_like(studies: Studies, arm: np.ndarray, suffix: str) -> list[Reading]:
    """The columns that hold one arm's surviving counts; those that the call names, if any do."""
    if studies.data is None:
        return []
    known = np.isfinite(arm).all(axis=0)
    alike = [name for name, c in studies.data.items() if c.dtype.kind in "iuf"]
    cells = [arm[0, known], arm[1, known], arm[1, known] - arm[0, known]]
    alike = [n for n in alike if any(np.array_equal(studies.data[n][known], c) for c in cells)]
    layouts = [("events", "n"), ("events", "nonevents"), ("nonevents", "n")]
    arms = possible_arms(studies.data[alike], layouts, suffix)
    arms = [a for a in arms if np.array_equal(a.arms[0][:, known], arm[:, known])]
    called = {(_CALL_ROLES.get(k), name) for k, name in studies.named_in_call.items()}
    agreement = [len(called & a.columns.items()) for a in arms]
    return [a for a, score in zip(arms, agreement, strict=True) if score == max(agreement)]


def _withheld(kind: str, reading: Reading, blank: np.ndarray, labels: list[str]) -> np.ndarray:
    """The rows whose ``yi`` the user blanked, as against those for which R could compute none."""
    arms = reading.arms
    measures = (CONTRASTS if len(arms) == 2 else ARM_MEASURES)[kind]
    measure = reading.measure if reading.measure in measures else measures[0]
    complete = (arms[:, -1] > 0).all(axis=0) & np.isfinite(arms).all(axis=(0, 1))
    double_zero = complete & is_double_zero(kind, arms) & (len(arms) == 2)
    needs_correction = complete & ~np.isfinite(np.array(effect_size(str(measure), *arms))).all(
        axis=0
    )
    # Another row of the same sort that has a yi shows that R would have given this one a yi too.
    computable = complete & (~needs_correction | (needs_correction & ~blank).any())
    computable &= ~double_zero | (double_zero & ~blank).any()
    withheld = blank & computable
    unclear = blank & ~computable & (arms[:, -1] > 0).any(axis=0)
    if withheld.any() and unclear.any():
        raise InputError(
            f"yi is missing for {listing(np.array(labels)[withheld])}, as after include=, so it "
            f"is not clear whether {listing(np.array(labels)[unclear])} were left out too or "
            "merely have a zero or a single arm. Choose the studies with subset= instead."
        )
    return withheld
