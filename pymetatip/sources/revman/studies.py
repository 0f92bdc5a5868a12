"""The table of one analysis, with a row for each study."""

import numpy as np
import pandas as pd

from ...data.arm_checks import note_left_out
from ...data.cells import refuse
from ...data.tables import ARM_COLUMNS, LOG_MEASURES
from ...errors import InputError
from ...results.text import listing
from ..tables.entries import Values
from ..tables.estimates import is_lopsided
from ..tables.repeats import is_shared_out, pooled_arm, shown_arm
from .evidence import RowsMeaning
from .rows import BINARY, CONTINUOUS, GENERIC, Row, arms, column, standardised_difference


def study_table(rows: list[Row], reading: RowsMeaning, notes: list[str]) -> pd.DataFrame:
    """A wide table of arms; or ``yi`` and ``vi``, if the review's measure has no arms."""
    studies = [row["study"] for row in rows]
    if reading.data_type == BINARY:
        return _wide(studies, _counts(rows, reading, notes), "binary", notes)
    if reading.data_type != CONTINUOUS:
        return _estimates(rows, reading, notes)
    means = arms(rows, *ARM_COLUMNS["mean"])
    # RevMan calls a study with no SD "not estimable".
    unusable = ((means[:, 2] > 0) & (~(means[:, 1] > 0) | np.isnan(means[:, 0]))).any(axis=0)
    note_left_out(notes, "having no SD", np.array(studies)[unusable].tolist())
    table = _wide(np.array(studies)[~unusable].tolist(), means[..., ~unusable], "mean", notes)
    if reading.measure != "SMD":
        return table
    yi, vi = standardised_difference(*table.iloc[:, 1:].to_numpy(float).T.reshape(2, 3, -1))
    return pd.DataFrame(
        {"study": table["study"], "yi": np.where(np.isfinite(vi), yi, np.nan), "vi": vi}
    )


def _counts(rows: list[Row], reading: RowsMeaning, notes: list[str]) -> np.ndarray:
    counted, cells = arms(rows, "events", "n"), pd.DataFrame(rows)
    for arm, (events, n) in zip("tc", counted, strict=True):
        typed, studies = cells[f"events_{arm}"], cells["study"].tolist()
        refuse(events > n, typed, studies, f"exceeds n_{arm}. Correct the review.")
        blank = np.isnan(events) != np.isnan(n)
        refuse(blank, typed, studies, f"and n_{arm} must be both given or both blank.")
        if reading.swapped:
            events[:] = n - events
    if reading.swapped:
        notes.append("Events and non-events were swapped, as they are in the review.")
    return counted


def _wide(studies: list[str], values: np.ndarray, kind: str, notes: list[str]) -> pd.DataFrame:
    listed: dict[str, list[list[Values]]] = {}
    for study, pair in zip(studies, values.transpose(2, 0, 1).tolist(), strict=True):
        sides = listed.setdefault(study, [[], []])
        for side, arm in zip(sides, pair, strict=True):
            side += [tuple(arm)] if arm[-1] > 0 else []
    names = [f"{name}_{arm}" for arm in "tc" for name in ARM_COLUMNS[kind]]
    merged = [[study, *_once(study, t, c, kind, notes)] for study, (t, c) in listed.items()]
    return pd.DataFrame(merged, columns=["study", *names])


def _once(
    study: str, treated: list[Values], control: list[Values], kind: str, notes: list[str]
) -> list[float]:
    """One row from a study's rows, which a pooled analysis takes to hold different patients."""
    sides, count = [treated, control], max(len(treated), len(control))
    sizes_t, sizes_c = ([arm[-1] for arm in side] for side in sides)
    if control and len(set(treated)) == len(treated) and is_shared_out(sizes_c, sizes_t):
        how = "Its control seems to be shared out between its rows, so they were added together"
    elif len(set(sizes_t)) <= 1 and len(set(sizes_c)) <= 1 and len(treated) == len(control):
        sides = [side[:1] for side in sides]
        how = "Its rows have the same arm sizes and may be the same patients, so the first was kept"
    else:
        sides = [list(dict.fromkeys(side)) for side in sides]
        how = "Its rows were added together, counting a repeated arm once"
    absent = (np.nan,) * len(ARM_COLUMNS[kind])
    kept = [pooled_arm(side, kind) if side else absent for side in sides]
    if count > 1:
        shown = " against ".join(shown_arm(arm, kind) for arm in kept if arm is not absent)
        notes.append(f"{study} is listed {count} times. {how}: {shown}.")
    return [*kept[0], *kept[1]]


@np.errstate(all="ignore")
def _estimates(rows: list[Row], reading: RowsMeaning, notes: list[str]) -> pd.DataFrame:
    if reading.data_type == GENERIC:
        yi, vi = column(rows, "estimate"), column(rows, "se") ** 2
        yi = _as_printed(rows, reading) if np.isnan(yi).all() else yi
    else:
        variance = column(rows, "variance")
        yi, vi = column(rows, "o_e") / variance, 1 / variance
    usable = np.isfinite(yi + vi) & (vi > 0)
    if reading.unnamed_ratio:
        notes.append(
            "The estimates are logs of a ratio that the file does not name, and are shown as logs "
            "unless measure= names it."
        )
    table = pd.DataFrame({"study": [row["study"] for row in rows], "yi": yi, "vi": vi})
    note_left_out(notes, "having no estimate", table["study"][~usable].tolist())
    table = table[usable]
    if table.duplicated().any():
        raise InputError(
            f'Study "{table["study"][table.duplicated()].iloc[0]}" is listed twice with the same '
            "estimate. Remove one of them from the review."
        )
    again = table["study"].duplicated(keep=False)
    if again.any():
        notes.append(
            "Studies listed more than once were numbered and pooled as independent, as the review "
            f"pools them: {listing(table['study'][again].unique(), 50)}."
        )
    numbers = (table.groupby("study").cumcount() + 1).astype(str)
    return table.assign(study=table["study"].mask(again, table["study"] + "." + numbers))


def _as_printed(rows: list[Row], reading: RowsMeaning) -> np.ndarray:
    """An export has only the printed estimate, which for a ratio may or may not be its log."""
    shown = np.where(column(rows, "se") > 0, column(rows, "shown"), np.nan)
    lopsided = is_lopsided(shown, np.array([column(rows, "lower"), column(rows, "upper")]))
    is_ratio = reading.measure in LOG_MEASURES if lopsided is None else lopsided
    return np.log(shown) if is_ratio else shown
