"""One estimate and variance a study, read from a table or derived from its counts."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..data.arm_checks import check_study_count
from ..data.cells import numbers, one_spelling, refuse
from ..data.columns import Columns, match_columns, study_labels
from ..data.names import EFFECT_NAMES, LONG_NAMES, WIDE_NAMES
from ..data.tables import Arms, Effects, FittedEstimate
from ..errors import InputError
from ..results.text import listing
from ..rlink.objects import is_r_source
from .arms import arm_columns, load_arms
from .reading import read_table

COUNT_MEASURES = ("OR", "RR", "RD")


def load_effects(
    source: Any,
    columns: Columns | None = None,
    measure: str | None = None,
    reference: str | None = None,
) -> Effects:
    """The checked effects of any source: its ``yi`` with ``vi`` or ``sei``, or else its counts."""
    if isinstance(source, Effects):
        return source
    if isinstance(source, Arms):
        return effects_of_arms(load_arms(source, reference=reference), measure)
    if is_r_source(source):
        from .r_fits.readers import r_effects

        return r_effects(source, columns, measure, reference)
    table = read_table(source)
    found = effect_columns(table, columns)
    if "yi" in found:
        return _table_effects(table, found, measure)
    return effects_of_arms(load_arms(table, columns, reference), measure)


def effect_columns(table: pd.DataFrame, columns: Columns | None = None) -> dict[str, str]:
    """The table's names for its estimates or, if it has none, for its counts."""
    asks_for_counts = set(columns or ()) & {*WIDE_NAMES, *LONG_NAMES}
    found = {} if asks_for_counts else match_columns(table, EFFECT_NAMES, columns)
    if "sei" in (columns or ()) and "vi" not in (columns or ()):
        found.pop("vi", None)
    return found if "yi" in found else arm_columns(table, columns)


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
    return Effects(effects, measure or "GEN", tuple(notes), fit)


def two_by_two(
    measure: str, events_t: np.ndarray, n_t: np.ndarray, events_c: np.ndarray, n_c: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Log OR, log RR or RD, its variance, and whether 0.5 was added to a table's four cells."""
    cells = np.array([events_t, n_t - events_t, events_c, n_c - events_c], dtype=float)
    corrected = (cells == 0).any(axis=0)
    a, b, c, d = cells + 0.5 * corrected
    n1, n2 = a + b, c + d
    if measure == "OR":
        return np.log(a * d / (b * c)), 1 / a + 1 / b + 1 / c + 1 / d, corrected
    if measure == "RR":
        return np.log(a * n2 / (c * n1)), 1 / a - 1 / n1 + 1 / c - 1 / n2, corrected
    return a / n1 - c / n2, a * b / n1**3 + c * d / n2**3, corrected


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


def _table_effects(table: pd.DataFrame, found: Columns, measure: str | None) -> Effects:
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
    known = table.attrs.get("measure")
    if known and measure not in (None, known):
        raise InputError(f'These estimates are {known}s, so measure="{measure}" cannot apply.')
    return checked_effects(effects, known or measure, table.attrs.get("notes", ()))
