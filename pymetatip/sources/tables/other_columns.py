"""The columns that hold none of our numbers, but could change what those numbers mean."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from ...data.cells import is_absent, label
from ...data.columns import key, plain_key
from ...data.names import CONTROL_NAMES
from ...errors import InputError
from ...results.text import listing
from .entries import spelt_alike

GROUPING_NAMES = ("review", "comparison", "analysis", "outcome")
"""The columns that usually tell meta-analyses apart."""

_FLAGS = {"", "0", "1", "yes", "no", "y", "n", "true", "false", "x", "maybe", "unclear"}
_FLAGS |= {"include", "included", "exclude", "excluded"}
_SIDES = (
    ("treatment", "intervention", "experimental", "treat", "trt", "drug", "treated"),
    ("control", "comparator", "reference", "ctrl"),
)
_NUMBERED_SIDE = re.compile(r"(t|trt|treat|treatment|arm|group|drug|intervention)(1|a)")


@dataclass(frozen=True)
class Hazard:
    """A kind of column in which rows that are pooled must agree."""

    names: str
    """A pattern for its `plain_key`."""
    cure: str
    is_flag: bool = False
    """Whether it counts only if it holds yes and no, as opposed to numbers of patients."""


_HAZARDS = (
    Hazard(
        f"({'|'.join(GROUPING_NAMES)}|endpoint)(name|label|id|no|type|measure)?|eventtype|outclab|complab",
        "Keep the rows of one, or analyse each with `pymetatip review` or run_review. To pool "
        "them all the same, remove the column.",
    ),
    Hazard(
        "(in|ex)clu(de|ded|sion)(from)?(ma|analysis|metaanalysis|study)?|use|keep|eligible|status"
        "|decision|retracted|duplicate",
        "Delete the rows that are not wanted, and then the column.",
        is_flag=True,
    ),
    Hazard(
        "(effect|scale)?direction|reversed?(scale|sign)?|flip(ped)?|swap.*|(high|low)er(is)?better",
        "Make every row point the same way, and then remove the column.",
    ),
    Hazard(
        "icc|designeffect",
        "If the counts of cluster trials have not been divided by their design effects, do so. "
        "Then remove the column.",
    ),
)
UNITS = Hazard(
    "(time)?units?(measure(ment)?)?", 'Convert them to one unit, or use measure="SMD" for means.'
)


def refuse_mixtures(
    table: pd.DataFrame, rows: list[int], used: Collection[str], hazards: Collection[Hazard] = ()
) -> None:
    """Refuse an unused column that shows that `rows` are not one meta-analysis."""
    for position, name in enumerate(table.columns):
        for hazard in () if name in used else (*_HAZARDS, *hazards):
            if not re.fullmatch(hazard.names, plain_key(name)):
                continue
            cells = ["" if is_absent(c) else label(c) for c in table.iloc[rows, position].tolist()]
            values = dict.fromkeys(spelt_alike(cells, name, []))
            if hazard.is_flag and not set(map(key, values)) <= _FLAGS:
                continue
            # A blank repeats the name above it, but among marks it is a value of its own.
            if not set(map(key, values)) <= _FLAGS and not plain_key(name).startswith(
                ("icc", "design")
            ):
                values.pop("", None)
            if len(values) > 1:
                shown = listing(value or "blank" for value in values)
                raise InputError(f'The rows differ in the column "{name}": {shown}. {hazard.cure}')


def compared_treatments(
    table: pd.DataFrame, rows: list[int], used: Collection[str], notes: list[str]
) -> tuple[list[str], list[str]] | None:
    """The first and the second treatment of every row, if the table names them and they matter.

    Columns such as treat1 and treat2 always matter. Columns such as Intervention and Control only
    describe each trial, unless some trial has them the other way round.
    """
    free = {key(name): name for name in table if name not in used and table[name].ndim == 1}
    numbered = [
        (name, free[other])
        for first, name in free.items()
        if _NUMBERED_SIDE.fullmatch(first)
        and (other := first[:-1] + ("2" if first[-1] == "1" else "b")) in free
        and (first != "t1" or any(re.search("[a-z]{2}", key(cell)) for cell in table[name]))
    ]
    described = [
        (free[a], free[b]) for a in _SIDES[0] for b in _SIDES[1] if a in free and b in free
    ]
    if not numbered + described:
        return None
    names = (numbered + described)[0]
    cells = ["" if is_absent(cell) else label(cell) for name in names for cell in table[name]]
    spelt = spelt_alike(cells, "treatment", notes if numbered else [])
    first, second = spelt[: len(table)], spelt[len(table) :]
    pairs = dict.fromkeys((first[row], second[row]) for row in rows)
    crossed = any(
        (a != b and (b, a) in pairs) or (key(a) in CONTROL_NAMES and key(b) not in CONTROL_NAMES)
        for a, b in pairs
        if a and b
    )
    if numbered or crossed:
        return first, second
    if len(pairs) > 1:
        notes.append(f'Every "{names[0]}" was pooled against every "{names[1]}", though they vary.')
    return None
