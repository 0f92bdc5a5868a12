"""An arm's numbers from its cells, which must agree wherever they say a thing twice."""

import re

import numpy as np
import pandas as pd

from ...data.cells import counts, label, number_parts, numbers, part_of, refuse
from ...data.columns import Columns, is_percentage, key
from ...errors import InputError
from ...results.text import listing

_COUNT = re.compile(
    r"(?P<events>-?\d[\d\s.,']*?)(?: ?(?:/|of|out of) ?(?P<n>\d[\d\s.,']*?))?"
    r"(?: ?[(\[] ?(?P<percent>\d+(?:[.,]\d+)?) ?%? ?[)\]])?"
)
_MEAN_AND_SD = re.compile(r"([-−–+]?[\d.,]+) ?(?:\(|±|\+/-) ?([\d.,]+) ?\)?")


def holds_sd(name: str) -> bool:
    """Whether a column of means says that its cells are typed as 5.2 (1.1)."""
    return "meansd" in key(name)


def arm_values(table: pd.DataFrame, found: Columns, kind: str, studies: list[str]) -> np.ndarray:
    """The `ARM_COLUMNS` of `kind`, one above another, from the columns of one arm."""
    if kind == "binary":
        return np.array(arm_counts(table, found, "", studies))
    if kind == "rate":
        events = _counts_alone(table[found["events"]], studies)
        return np.array([events, numbers(table[found["time"]], studies)])
    n = _counts_alone(table[found["n"]], studies)
    mean, sd = number_parts(table[found["mean"]], _MEAN_AND_SD, studies)
    problem = 'is two numbers. If the second is the SD, call the column "mean (SD)".'
    refuse(~np.isnan(sd) & (not holds_sd(found["mean"])), table[found["mean"]], studies, problem)
    if "se" in found:
        sd = np.where(np.isnan(sd), numbers(table[found["se"]], studies) * np.sqrt(n), sd)
    if "sd" in found:
        typed = numbers(table[found["sd"]], studies)
        problem = "disagrees with the SD or the SE beside it. Keep one of the two columns."
        refuse((typed > 2 * sd) | (sd > 2 * typed), table[found["sd"]], studies, problem)
        sd = np.where(np.isnan(typed), sd, typed)
    return np.array([mean, sd, n])


def arm_counts(
    table: pd.DataFrame, found: Columns, suffix: str, studies: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The events and n of the arm whose columns end in `suffix`, however the table gives them."""
    events_in, n_in, others_in = (found.get(role + suffix) for role in ("events", "n", "nonevents"))
    if events_in is None:
        raise _not_found(table, "events" + suffix)
    events, n, percents = _count_parts(table[events_in], studies)
    if n_in is None and others_in is None and np.isnan(n).all():
        raise _not_found(table, "n" + suffix)
    origin = f'column "{events_in}"'
    for name, added in ((n_in, 0), (others_in, events)):
        if name is None:
            continue
        size = _counts_alone(table[name], studies) + added
        given = f'column "{name}"' if name == n_in else f'"{events_in}" plus "{name}"'
        if (clash := np.flatnonzero(abs(size - n) > 0)).size:
            raise InputError(
                f'Study "{studies[clash[0]]}": {origin} gives another n than {given}: '
                f"{n[clash[0]]:.0f}, not {size[clash[0]]:.0f}. Correct one of them, or remove the "
                "columns that do not belong to this outcome."
            )
        n, origin = np.where(np.isnan(size), n, size), given
    wrong = [
        bool(text) and size > 0 and not _rounds_to(100 * count / size, text)
        for count, size, text in zip(events, n, percents, strict=True)
    ]
    problem = "has a percentage that is not its count's share of n. Correct the count or n."
    refuse(wrong, table[events_in], studies, problem)
    return events, n


def _not_found(table: pd.DataFrame, ours: str) -> InputError:
    return InputError(
        f"Cannot find the column {ours} among: {listing(table, 30)}. "
        f'Name it with columns={{"{ours}": "..."}}.'
    )


def _rounds_to(value: float, text: str) -> bool:
    whole, _, decimals = text.replace(",", ".").partition(".")
    return abs(value - float(f"{whole}.{decimals}")) <= 10.0 ** -len(decimals.rstrip("0"))


def _counts_alone(column: pd.Series, studies: list[str]) -> np.ndarray:
    values, sizes, _ = _count_parts(column, studies)
    refuse(~np.isnan(sizes), column, studies, "is two numbers. Give the one that belongs here.")
    return values


def _count_parts(column: pd.Series, studies: list[str]) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The count, the n and the percentage of cells typed as 12, 12/50, 12 (24%) or 12/50 (24)."""
    cells = column.tolist()
    parts = [
        _COUNT.fullmatch(label(c)) if isinstance(c, str) and len(c) < 60 else None for c in cells
    ]
    if not any(part and (part["n"] or part["percent"]) for part in parts):
        if is_percentage(column.name):
            raise InputError(
                f'The column "{column.name}" holds percentages, by its name, and they do not give '
                "counts exactly. Put the counts in their place, and take % out of the name."
            )
        return counts(column, studies), np.full(len(cells), np.nan), [""] * len(cells)
    pairs = list(zip(cells, parts, strict=True))
    first = [part_of(cell, part["events"]) if part else cell for cell, part in pairs]
    second = [part_of(cell, part["n"]) if part and part["n"] else None for cell, part in pairs]
    events, n = (
        counts(pd.Series(c, name=column.name, dtype=object), studies) for c in (first, second)
    )
    return events, n, [part["percent"] or "" if part else "" for part in parts]
