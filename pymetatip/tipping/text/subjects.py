"""A tipping result's frames, sorted by what each row is about and put on the natural scale."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...results.measures import LINEAR, Quantity
from ...results.tables import records
from ...sweep.rules import worry
from ...sweep.words import Keys, Words

Row = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Subject:
    """One measure of one comparison, outcome or term."""

    words: Words
    keys: Keys
    measure: str
    row: Row
    """Its rows of ``original`` and ``conclusions`` together."""
    ranges: Sequence[Row] = ()

    @functools.cached_property
    def quantity(self) -> Quantity:
        return self.words.quantity(self.measure)

    @property
    def transformed(self) -> bool:
        """Whether its frames are on another scale than the natural one."""
        return self.words.scale(self.measure) is not LINEAR

    def natural(self, values: Any) -> Any:
        """Numbers of its frames, on the natural scale."""
        return self.words.scale(self.measure).natural(np.asarray(values, dtype=float))

    def limits(self, row: Row | None = None) -> tuple[float, float, float]:
        """The natural median, lower and upper limit: the original's, or those of `row`."""
        median, lower, upper = self.natural([(row or self.row)[k] for k in _LIMITS]).tolist()
        return median, lower, upper

    def estimate(self, row: Row | None = None) -> str:
        """The same, written out."""
        return self.quantity.interval(*self.limits(row))

    @property
    def null(self) -> float:
        """On the natural scale; NaN if it has none."""
        return float(self.natural(self.row.get("null", math.nan)))

    @property
    def flips(self) -> list[Row]:
        """The stretches where its conclusion tips."""
        return [row for row in self.ranges if row["criterion"] == "interval"]

    @property
    def about(self) -> str:
        """Its comparison, outcome or term; empty if the result has only one."""
        return self.words.about(self.keys)

    @property
    def title(self) -> str:
        """Its name in a table or above a panel."""
        return ", ".join(filter(None, [self.quantity.title, self.about]))

    @property
    def name(self) -> str:
        """Its name inside a sentence."""
        return f"the {self.quantity.words}" + (f" for {self.about}" if self.about else "")

    def lies(self, conclusion: str, past: bool = False) -> str:
        """Where an interval lies, as a predicate."""
        null = self.quantity.exact(self.null)
        if conclusion == "across":
            return f"{'included' if past else 'includes'} {null}"
        return f"{'lay' if past else 'lies'} {conclusion} {null}"

    def rows_of(self, table: pd.DataFrame) -> pd.DataFrame:
        """Its rows of another frame."""
        kept = table["measure"].to_numpy() == self.measure
        for key in key_columns(table, self.words):
            column = table[key]
            kept &= (column == self.keys[key] if key in self.keys else column.isna()).to_numpy()
        return table[kept]


_LIMITS = ("median", "lower", "upper")


def key_columns(table: pd.DataFrame, words: Words) -> list[str]:
    """The columns that tell estimates of one measure apart. They stand before ``measure``."""
    before = list(table)[: list(table).index("measure")]
    return [name for name in before if name not in (words.axis.name, "check", "variation")]


def keys_of(row: Row, columns: Iterable[str]) -> dict[str, str]:
    """The row's keys, without those that it lacks."""
    return {key: row[key] for key in columns if isinstance(row[key], str)}


class Subjects:
    """Everything that a result estimates."""

    def __init__(self, words: Words, tables: Mapping[str, pd.DataFrame]) -> None:
        self.words, self.axis, self.tables = words, words.axis, tables
        columns = key_columns(tables["original"], words)

        def identity(row: Row) -> tuple[str, ...]:
            return (row["measure"], *(f"{k}={v}" for k, v in keys_of(row, columns).items()))

        judged = {identity(row): row for row in records(tables["conclusions"])}
        ranges = defaultdict(list)
        for row in records(tables["ranges"]):
            ranges[identity(row)].append(row)
        self.all = [
            Subject(
                words,
                keys_of(row, columns),
                row["measure"],
                row | judged.get(identity(row), {}),
                ranges[identity(row)],
            )
            for row in records(tables["original"])
        ]
        self.deciding = [subject for subject in self.all if subject.row.get("decides")]
        """Those that the verdict is about."""
        self.by_worry = sorted(self.deciding, key=lambda subject: worry(subject.row))
        self.leading = list(dict.fromkeys(subject.measure for subject in self.deciding))
        """Their measures."""
        self.posterior = next((s.row for s in self.all if s.measure == self.axis.name), None)
        """The swept parameter's own estimate; None if it was assumed."""

    def of(self, measures: Iterable[str]) -> list[Subject]:
        """Those of the given measures, in that order."""
        return [s for measure in measures for s in self.all if s.measure == measure]

    def judged(self) -> list[str]:
        """The measures that have a verdict, first those that decide."""
        return list(
            dict.fromkeys([*self.leading, *(s.measure for s in self.all if "verdict" in s.row)])
        )

    def stretch(self, row: Row) -> str:
        """The ends of a row of ``ranges``."""
        return self.axis.stretch(row["start"], row["end"])

    def parameter_estimate(self) -> str:
        """The swept parameter's median with its interval."""
        assert self.posterior is not None
        median, lower, upper = (self.posterior[k] for k in _LIMITS)
        return f"{self.axis.number(median)} ({self.axis.stretch(lower, upper)})"

    def left_out(self) -> float:
        """The posterior probability of the values that were not searched; NaN without one."""
        density = self.tables["density"]
        if density.empty:
            return math.nan
        search = self.words.settings[self.axis.name]
        start, end = np.interp(search, density[self.axis.name], density["cumulative"])
        return float(1 - (end - start))
