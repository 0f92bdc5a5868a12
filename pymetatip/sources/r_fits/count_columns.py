"""Finds which columns of a table hold the counts behind its ``yi`` and ``vi``."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.columns import Columns, key, match_columns
from ...data.names import LONG_NAMES, WIDE_NAMES
from ...errors import InputError
from ...results.text import listing
from ..tables.arms import arm_counts
from . import recompute
from .recompute import Counts

MOST_SEARCHED_COLUMNS = 40


@dataclass(frozen=True, eq=False)
class Reading:
    """One way to take counts from a table."""

    columns: dict[str, str]
    counts: Counts
    measure: str | None = None
    """The measure under which the counts give ``yi``; None if that could not be checked."""
    negated: bool = False

    def __str__(self) -> str:
        return ", ".join(f"{ours} = {theirs}" for ours, theirs in self.columns.items())


def possible_arms(table: pd.DataFrame, suffix: str = "") -> list[Reading]:
    """Every pair of columns that could be an arm's events with its n, or with its non-events."""
    numeric = {name: c.to_numpy(float) for name, c in table.items() if c.dtype.kind in "iuf"}
    usable = {n: c for n, c in numeric.items() if not ((c < 0) | (c % 0.5 > 1e-6)).any()}
    usable = {n: c for n, c in usable.items() if not np.isnan(c).all()}
    if len(usable) > MOST_SEARCHED_COLUMNS:
        raise InputError(
            f"{len(usable)} columns could hold the counts, and at most {MOST_SEARCHED_COLUMNS} "
            'are searched. Name them with columns=, such as {"events_t": "deaths"}.'
        )
    return [
        Reading({f"events{suffix}": first, f"{role}{suffix}": second}, np.array([events, n]))
        for first, events in usable.items()
        for second, other in usable.items()
        for role, n in (("n", other), ("nonevents", events + other))
        if first != second and not (events > n).any()
    ]


def joined(treated: Reading, control: Reading) -> Reading:
    """Two arms as one reading."""
    return Reading(treated.columns | control.columns, np.vstack([treated.counts, control.counts]))


def distinct(readings: Sequence[Reading]) -> list[Reading]:
    """The first reading of each different set of counts."""
    first: dict[bytes, Reading] = {}
    for reading in readings:
        first.setdefault(np.nan_to_num(reading.counts, nan=-1).tobytes(), reading)
    return list(first.values())


@dataclass(frozen=True, eq=False)
class Search:
    """A table with effect sizes, whose counts are to be found."""

    table: pd.DataFrame
    labels: list[str]
    yi: np.ndarray
    vi: np.ndarray
    measure: str
    two_arms: bool
    """Whether a row is a study with two arms, rather than one arm."""

    def find(self, columns: Columns | None) -> Reading:
        """The one reading that the numbers and the names support, or else an `InputError`."""
        asked = {k: v for k, v in (columns or {}).items() if k not in ("study", "treatment")}
        chosen = match_columns(self.table, dict.fromkeys(self._names, ()), asked)
        chosen = {ours: chosen[ours] for ours in asked}
        named = self._by_name(chosen)
        if named and (checked := self._checked(named, exactly=True)):
            return checked
        if found := self._by_value(chosen):
            return self._settled(found)
        if named is None:
            raise InputError(
                "Cannot find the counts behind yi and vi among the columns: "
                f"{listing(self.table, 30)}. Name them with columns=, or fit from the counts "
                '(ai=, n1i=, ci=, n2i=). If there are none, use model="contrast".'
            )
        if checked := self._checked(named, exactly=False):
            return checked
        if self.measure not in self._measures:
            return named
        fits = recompute.could_give(self.measure, named.counts, self.yi) | ~self._testable(named)
        raise InputError(
            f"The columns {named} do not give the {self.measure} in yi for: "
            f"{listing(np.array(self.labels)[~fits])}. Name the right ones with columns=. If yi "
            "was edited, or flipped for some studies, give a plain data frame of the counts."
        )

    @property
    def _names(self) -> dict[str, tuple[str, ...]]:
        names = WIDE_NAMES if self.two_arms else LONG_NAMES
        return {ours: others for ours, others in names.items() if ours != "treatment"}

    @property
    def _measures(self) -> Sequence[str]:
        known = recompute.CONTRASTS if self.two_arms else recompute.PROPORTIONS
        return known if self.measure == "GEN" else [m for m in known if m == self.measure]

    def _testable(self, reading: Reading) -> np.ndarray:
        return np.isfinite(self.yi + self.vi + reading.counts.sum(axis=0))

    def _by_name(self, chosen: Columns) -> Reading | None:
        """The reading that `chosen` and the recognised names give, if they give a whole one."""
        suffixes = ("_t", "_c") if self.two_arms else ("",)
        try:
            found = match_columns(self.table, self._names, chosen)
        except InputError:  # several columns have likely names, so their values must decide
            found = dict(chosen)
        used: dict[str, str] = {}
        for suffix in suffixes:
            sizes = ["n" + suffix, "nonevents" + suffix]
            size = next((s for s in sizes if s in chosen), sizes[sizes[0] not in found])
            if "events" + suffix not in found or size not in found:
                return None
            used |= {ours: found[ours] for ours in ("events" + suffix, size)}
        arms = [arm_counts(self.table, used, suffix, self.labels) for suffix in suffixes]
        return Reading(used, np.vstack(arms))

    def _checked(self, reading: Reading, exactly: bool) -> Reading | None:
        """`reading` with the measure and the sign under which it gives ``yi``."""
        rows = self._testable(reading)
        counts, vi = reading.counts[:, rows], self.vi[rows]
        for sign in (1, -1)[: 1 + self.two_arms] if rows.any() else ():
            for measure in self._measures:
                yi = sign * self.yi[rows]
                if exactly:
                    fits = recompute.reproduces(measure, counts, yi, vi)
                else:
                    fits = recompute.could_give(measure, counts, yi)
                if fits.all():
                    return Reading(reading.columns, reading.counts, measure, negated=sign < 0)
        return None

    def _by_value(self, chosen: Columns) -> list[Reading]:
        """Every reading that agrees with `chosen` and gives exactly ``yi`` and ``vi``."""
        if len(chosen) >= 2 + 2 * self.two_arms or not np.isfinite(self.yi + self.vi).any():
            return []
        candidates = self._likely_pairs() if self.two_arms else possible_arms(self.table)
        allowed = (c for c in candidates if chosen.items() <= c.columns.items())
        found = [r for c in allowed if (r := self._checked(c, exactly=True)) and not r.negated]
        most = max((self._testable(reading).sum() for reading in found), default=0)
        return [reading for reading in found if self._testable(reading).sum() == most]

    def _likely_pairs(self) -> Iterator[Reading]:
        """The pairs of arms that fit one row, which spares a full check of nearly all."""
        treated, control = possible_arms(self.table, "_t"), possible_arms(self.table, "_c")
        filled = self.table.notna().sum(axis="columns").to_numpy()
        row = np.argmax(np.isfinite(self.yi + self.vi) * (filled + (self.yi != 0) / 2))
        arms = np.array([arm.counts[:, row] for arm in control]).reshape(-1, 2).T
        for first, arm in enumerate(treated):
            counts = np.vstack([np.broadcast_to(arms[:, [first]], arms.shape), arms])
            for measure in self._measures:
                fits = recompute.reproduces(measure, counts, self.yi[row], self.vi[row])
                yield from (joined(arm, control[second]) for second in np.flatnonzero(fits))

    def _settled(self, found: list[Reading]) -> Reading:
        """The only reading, or the only one that the columns' names support."""
        roles = {key(name): ours for ours, names in self._names.items() for name in (ours, *names)}

        def named_roles(reading: Reading) -> list[tuple[str, str]]:
            pairs = reading.columns.items()
            return [(ours, roles[key(name)]) for ours, name in pairs if key(name) in roles]

        agreeing = [r for r in found if (p := named_roles(r)) and all(a == b for a, b in p)]
        left = distinct(agreeing or found)
        crossed = self.two_arms and any(a[-2:] != b[-2:] for a, b in named_roles(left[0]))
        if len(left) == 1 and not crossed:
            return left[0]
        options = listing([f"({reading})" for reading in left], 4)
        doubt = (
            f"More than one reading of the columns gives these yi and vi: {options}. They imply "
            "different risks, and the names do not settle it."
            if len(left) > 1
            else f"The reading that gives these yi and vi, {options}, goes against the names."
        )
        example = ", ".join(f'"{ours}": "..."' for ours in left[0].columns)
        raise InputError(f"{doubt} Say which is which with columns={{{example}}}.")
