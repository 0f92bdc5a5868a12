"""Checks a reading of an outcome against the numbers that the review printed for it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...data.cells import is_absent, rounding
from ...data.effect_sizes import effect_size, usual_effect
from ...data.tables import LOG_MEASURES
from ...errors import InputError
from ...results.text import listing
from ..tables.estimate_columns import measure_called
from .rows import (
    BINARY,
    CONTINUOUS,
    GENERIC,
    OBSERVED_EXPECTED,
    Row,
    arms,
    column,
    standardised_difference,
)


@dataclass(frozen=True)
class RowsMeaning:
    """How an outcome's rows are to be taken."""

    data_type: str
    measure: str = ""
    """Empty for counts, which keep every measure open, and where it is not known."""
    swapped: bool = False
    unnamed_ratio: bool = False
    """Whether the estimates are logs of a ratio that the file does not name."""


def proved_reading(
    rows: list[Row], data_type: str | None, measure: str, swapped: bool | None
) -> RowsMeaning:
    """The reading that the file states or, where it is silent, the one that gives its estimates."""
    measure = measure_called(measure)
    reason = None
    for each in _possible_types(rows) if data_type is None else [data_type]:
        candidates = _candidates(rows, each, measure, swapped)
        wrong = {reading: _mismatches(rows, values) for reading, values in candidates.items()}
        if not wrong:
            continue
        best = min(wrong, key=lambda reading: len(wrong[reading]))
        if not wrong[best] and each == CONTINUOUS and not measure and not _printed(rows).any():
            return RowsMeaning(CONTINUOUS)
        if not wrong[best]:
            return best
        reason = reason or (
            f"The review's own estimate does not follow from the numbers beside it for: "
            f"{listing(wrong[best])}. If the file was edited, export it again, or copy the numbers "
            "into a plain table."
        )
    raise InputError(reason or "This outcome has no counts of events, means or estimates.")


def total_weight(rows: list[Row]) -> float | None:
    """The sum of the rows' weights; None unless the file has them and their estimates."""
    if not _printed(rows).any() or "weight" not in rows[0]:
        return None
    return float(np.nansum(column(rows, "weight")))


def check_patients(rows: list[Row], stated: str) -> None:
    """Refuse rows that hold fewer patients than the review pools, as some must be missing."""
    if is_absent(stated):
        return
    (total,), held = (
        column([{"study": "Total", "n_t": stated}], "n_t"),
        np.nansum(column(rows, "n_t")),
    )
    if held < total:
        raise InputError(
            f"The review's total is of {total:.0f} treated patients, and its rows hold {held:.0f}. "
            "Export it again, or copy the rows that you want into a plain table."
        )


def _possible_types(rows: list[Row]) -> list[str]:
    """Data rows without their settings fill the fields that they do not use with zeros."""
    marks = {
        CONTINUOUS: ("sd_t", "sd_c"),
        BINARY: ("events_t", "events_c"),
        OBSERVED_EXPECTED: ("o_e",),
        GENERIC: ("estimate",),
    }
    return [
        t for t, names in marks.items() if any(np.nan_to_num(column(rows, n)).any() for n in names)
    ]


@np.errstate(all="ignore")
def _candidates(
    rows: list[Row], data_type: str, measure: str, swapped: bool | None
) -> Mapping[RowsMeaning, list[np.ndarray]]:
    """Each possible reading, the likeliest first, with the estimates that it might have printed."""
    if data_type == BINARY:
        counted = arms(rows, "events", "n")
        turned = np.array([[n - events, n] for events, n in counted])
        plain, reverse = (_binary_estimates(*pair) for pair in (counted, turned))
        # A swap that the file states was asked for, even if its estimates were not made anew.
        found = {
            RowsMeaning(BINARY): plain,
            RowsMeaning(BINARY, swapped=True): reverse + (plain if swapped else []),
        }
        return {r: values for r, values in found.items() if swapped in (None, r.swapped)}
    if data_type == CONTINUOUS:
        treated, control = arms(rows, "mean", "sd", "n")
        by_measure = {
            "MD": treated[0] - control[0],
            "SMD": standardised_difference(treated, control)[0],
            "ROM": treated[0] / control[0],
        }
        if measure in by_measure:
            return {RowsMeaning(CONTINUOUS, measure): list(by_measure.values())}
        return {RowsMeaning(CONTINUOUS, name): [values] for name, values in by_measure.items()}
    if data_type not in (GENERIC, OBSERVED_EXPECTED):
        return {}
    yi = (
        column(rows, "estimate")
        if data_type == GENERIC
        else column(rows, "o_e") / column(rows, "variance")
    )
    if measure:
        return {
            RowsMeaning(data_type, measure): [np.exp(yi), yi] if measure in LOG_MEASURES else [yi]
        }
    ratio = {RowsMeaning(data_type, unnamed_ratio=True): [np.exp(yi)]}
    return ratio if data_type == OBSERVED_EXPECTED else {RowsMeaning(data_type): [yi]} | ratio


def _binary_estimates(treated: np.ndarray, control: np.ndarray) -> list[np.ndarray]:
    ratios = [usual_effect(measure, treated, control)[0] for measure in ("OR", "RR")]
    peto, difference = (effect_size(measure, treated, control)[0] for measure in ("PETO", "RD"))
    # Versions of RevMan differ on a study in which everyone had the event, or nobody did.
    events, n = treated + control
    return list(np.where(events % n == 0, np.nan, [*np.exp([*ratios, peto]), difference]))


def _printed(rows: list[Row]) -> np.ndarray:
    """Where the review has an estimate. One that is "not estimable" is all zeros, or blank."""
    return np.any([abs(column(rows, name)) > 0 for name in ("shown", "lower", "upper")], axis=0)


def _mismatches(rows: list[Row], estimates: list[np.ndarray]) -> list[str]:
    """The studies whose printed estimate differs from the nearest set of `estimates`."""
    shown, printed = column(rows, "shown"), _printed(rows)
    slack = rounding(shown) + 1e-3 * abs(shown)
    wrong = min((printed & (abs(values - shown) > slack) for values in estimates), key=np.sum)
    return [row["study"] for row, is_wrong in zip(rows, wrong, strict=True) if is_wrong]
