"""Finds which columns of a table hold the arms behind its ``yi`` and ``vi``."""

import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...data.cells import numbers
from ...data.columns import Columns, key, match_columns
from ...data.effect_sizes import ARM_MEASURES, CONTRASTS, effect_size
from ...data.names import LONG_NAMES_OF, WIDE_NAMES_OF
from ...data.tables import ARM_COLUMNS
from ...errors import InputError
from ...results.text import listing
from .effect_proof import KINDS, could_give, gives, last_digit_misses, reproduces
from .studies import NoArmsError, Values

MOST_SEARCHED_COLUMNS = 40
_LAYOUTS = {kind: [names] for kind, names in ARM_COLUMNS.items()}
_LAYOUTS["binary"].append(("events", "nonevents"))
_COMPLEMENT = ("nonevents", "n")
"""As in ``ai = n1i - deaths``, for survival."""


@dataclass(frozen=True, eq=False)
class Reading:
    """One way to take arms from a table."""

    columns: dict[str, str]
    arms: Values
    measure: str | None = None
    """The measure under which the arms give ``yi``; None if that could not be checked."""
    negated: bool = False

    def __str__(self) -> str:
        return ", ".join(f"{ours} = {theirs}" for ours, theirs in self.columns.items())


def possible_arms(
    table: pd.DataFrame, layouts: Sequence[Sequence[str]], suffix: str = ""
) -> list[Reading]:
    """Every choice of columns that could be one arm, in any of `layouts`."""
    numeric = {name: c.to_numpy(float) for name, c in table.items() if c.dtype.kind in "iuf"}
    numeric = {name: cells for name, cells in numeric.items() if not np.isnan(cells).all()}
    usable = {
        role: [name for name, cells in numeric.items() if _could_be(role, cells)]
        for role in {role for layout in layouts for role in layout}
    }
    if (most := max(map(len, usable.values()))) > MOST_SEARCHED_COLUMNS:
        raise NoArmsError(
            f"{most} columns could hold the arms, and at most {MOST_SEARCHED_COLUMNS} "
            'are searched. Name them with columns=, such as {"events_t": "deaths"}.'
        )
    readings = []
    for layout in layouts:
        for names in itertools.product(*(usable[role] for role in layout)):
            arm = _arm(dict(zip(layout, (numeric[name] for name in names), strict=True)))
            possible = "mean" in layout or "time" in layout or not (np.diff(arm, axis=0) < 0).any()
            if possible and len(set(names)) == len(names):
                columns = {role + suffix: name for role, name in zip(layout, names, strict=True)}
                readings.append(Reading(columns, arm[None]))
    return readings


def joined(treated: Reading, control: Reading) -> Reading:
    """Two arms as one reading."""
    return Reading(treated.columns | control.columns, np.vstack([treated.arms, control.arms]))


def distinct(readings: Sequence[Reading]) -> list[Reading]:
    """The first reading of each different set of arms."""
    first: dict[bytes, Reading] = {}
    for reading in readings:
        first.setdefault(np.nan_to_num(reading.arms, nan=-1).tobytes(), reading)
    return list(first.values())


@dataclass(frozen=True, eq=False)
class Search:
    """A table with effect sizes, whose arms are to be found."""

    table: pd.DataFrame
    labels: list[str]
    yi: np.ndarray
    vi: np.ndarray
    measure: str
    kind: str
    two_arms: bool
    """Whether a row is a study with two arms, rather than one arm."""

    def find(self, columns: Columns | None) -> Reading:
        """The one reading that the numbers and the names support, or else an `InputError`."""
        asked = {k: v for k, v in (columns or {}).items() if k not in ("study", "treatment")}
        chosen = match_columns(self.table, dict.fromkeys(self._names, ()), asked)
        chosen = {ours: chosen[ours] for ours in asked}
        named = self._by_name(chosen)
        if named and (checked := self._checked(named, exactly=True)):
            return checked if chosen else self._right_way_up(checked)
        if found := self._by_value(chosen, _LAYOUTS[self.kind]):
            return self._settled(found, bool(chosen))
        if self.kind == "binary" and (found := self._by_value(chosen, [_COMPLEMENT])):
            return self._settled(found, True)
        if named is None:
            raise NoArmsError(
                "Cannot find the counts behind yi and vi among the columns: "
                f"{listing(self.table, 30)}. Name them with columns=, or fit from the counts "
                '(ai=, n1i=, ci=, n2i=). If there are none, use model="contrast".'
            )
        by_the_user = chosen.keys() >= named.columns.keys()
        # Without vi nothing would vouch for an arm's SD and n.
        if (self.kind != "mean" or by_the_user) and (checked := self._checked(named, False)):
            return checked if chosen else self._right_way_up(checked)
        if by_the_user and self.measure not in KINDS:
            return named
        raise self._mismatch(named)

    @property
    def _suffixes(self) -> tuple[str, ...]:
        return ("_t", "_c") if self.two_arms else ("",)

    @property
    def _names(self) -> dict[str, Sequence[str]]:
        names = (WIDE_NAMES_OF if self.two_arms else LONG_NAMES_OF)[self.kind]
        roles = dict.fromkeys(role for layout in _LAYOUTS[self.kind] for role in layout)
        return {role + s: names[role + s] for s in self._suffixes for role in roles}

    @property
    def _measures(self) -> Sequence[str]:
        if self.measure == "GEN":
            known = (CONTRASTS if self.two_arms else ARM_MEASURES)[self.kind]
            return [measure for measure in known if measure != "SMD"]
        return [self.measure] if self.measure in KINDS else []

    def _testable(self, reading: Reading) -> np.ndarray:
        return np.isfinite(self.yi + self.vi + reading.arms.sum(axis=(0, 1)))

    def _by_name(self, chosen: Columns) -> Reading | None:
        """The reading that `chosen` and the recognised names give, if they give a whole one."""
        try:
            found = match_columns(self.table, self._names, chosen)
        except InputError:  # several columns have likely names, so their values must decide
            found = dict(chosen)
        layouts = [*_LAYOUTS[self.kind], *([_COMPLEMENT] if chosen else [])]
        used: dict[str, str] = {}
        arms = []
        for suffix in self._suffixes:
            whole = [roles for roles in layouts if all(role + suffix in found for role in roles)]
            if not whole:
                return None
            layout = max(whole, key=lambda roles: sum(role + suffix in chosen for role in roles))
            used |= {role + suffix: found[role + suffix] for role in layout}
            cells = {role: self.table[found[role + suffix]] for role in layout}
            if not chosen and any(column.dtype.kind not in "iuf" for column in cells.values()):
                return None
            arms.append(_arm({role: numbers(cells[role], self.labels) for role in layout}))
        return Reading(used, np.array(arms))

    def _checked(self, reading: Reading, exactly: bool) -> Reading | None:
        """`reading` with the measure and the sign under which it gives ``yi``."""
        rows = self._testable(reading)
        if not rows.any() or (np.isfinite(self.yi + self.vi) & ~rows).any():
            return None
        for sign, measure in itertools.product((1, -1)[: 1 + self.two_arms], self._measures):
            arms, yi = reading.arms, sign * self.yi[rows]
            if measure == "IRD" and not exactly:
                arms = _in_units_of(self.vi, arms)
            if exactly:
                fits = reproduces(measure, arms[..., rows], yi, self.vi[rows])
            else:
                fits = could_give(measure, arms[..., rows], yi)
            if fits.all():
                return Reading(reading.columns, arms, measure, negated=sign < 0)
        return None

    def _by_value(self, chosen: Columns, layouts: Sequence[Sequence[str]]) -> list[Reading]:
        """Every reading that agrees with `chosen` and gives exactly ``yi`` and ``vi``."""
        complete = len(chosen) >= len(layouts[0]) * len(self._suffixes)
        if complete or not self._measures or not np.isfinite(self.yi + self.vi).any():
            return []
        sides = [possible_arms(self.table, layouts, suffix) for suffix in self._suffixes]
        candidates = self._likely_pairs(*sides) if self.two_arms else sides[0]
        allowed = (c for c in candidates if chosen.items() <= c.columns.items())
        return [r for c in allowed if (r := self._checked(c, exactly=True)) and not r.negated]

    def _likely_pairs(self, treated: list[Reading], control: list[Reading]) -> Iterator[Reading]:
        """The pairs of arms that fit one row, which spares a full check of nearly all."""
        if self.kind == "mean":
            means = self._means_behind_yi()
            treated = [arm for arm in treated if arm.columns["mean_t"] in means[0]]
            control = [arm for arm in control if arm.columns["mean_c"] in means[1]]
        filled = self.table.notna().sum(axis="columns").to_numpy()
        row = np.argmax(np.isfinite(self.yi + self.vi) * (filled + (self.yi != 0) / 2))
        controls = np.array([arm.arms[0, :, row] for arm in control]).T
        for arm in treated if control else ():
            arms = np.array([np.broadcast_to(arm.arms[0][:, [row]], controls.shape), controls])
            for measure in self._measures:
                fits = reproduces(measure, arms, self.yi[row], self.vi[row])
                yield from (joined(arm, control[second]) for second in np.flatnonzero(fits))

    def _means_behind_yi(self) -> tuple[set[str], set[str]]:
        """The columns that could be each arm's mean, as ``yi`` depends on nothing else."""
        rows, treated, control = np.isfinite(self.yi), set(), set()
        numeric = {
            n: c.to_numpy(float)[rows] for n, c in self.table.items() if c.dtype.kind in "iuf"
        }
        for first, second in itertools.permutations(numeric, 2):
            arms = np.ones((2, 3, rows.sum()))
            arms[:, 0] = numeric[first], numeric[second]
            if any(gives(measure, arms, self.yi[rows]).all() for measure in self._measures):
                treated.add(first)
                control.add(second)
        return treated, control

    def _settled(self, found: list[Reading], outcome_is_known: bool) -> Reading:
        """The only reading, or the only one that the columns' names support."""
        roles = {key(name): ours for ours, names in self._names.items() for name in (ours, *names)}

        def named_roles(reading: Reading) -> list[tuple[str, str]]:
            pairs = reading.columns.items()
            return [(ours, roles[key(name)]) for ours, name in pairs if key(name) in roles]

        agreeing = [r for r in found if (p := named_roles(r)) and all(a == b for a, b in p)]
        left = distinct(agreeing or list(filter(_is_named_in_pairs, found)) or found)
        if len(left) == 1 and not outcome_is_known:
            left = [self._right_way_up(left[0])]
        crossed = self.two_arms and any(a[-2:] != b[-2:] for a, b in named_roles(left[0]))
        if len(left) == 1 and not crossed:
            return left[0]
        options = listing([f"({reading})" for reading in left], 4)
        doubt = (
            f"More than one reading of the columns gives these yi and vi: {options}. They imply "
            "different arms, and the names do not settle it."
            if len(left) > 1
            else f"The reading that gives these yi and vi, {options}, goes against the names."
        )
        example = ", ".join(f'"{ours}": "..."' for ours in left[0].columns)
        raise InputError(f"{doubt} Say which is which with columns={{{example}}}.")

    def _right_way_up(self, reading: Reading) -> Reading:
        """`reading`, or its twin for the opposite outcome if that is what ``yi`` came from.

        Counting non-events negates an odds ratio or a difference, just as exchanging the arms or
        flip=TRUE does, and escalc records none of these. But they round differently.
        """
        if self.kind != "binary" or not self.two_arms:
            return reading
        twin = self._checked(_of_opposite_outcome(reading), exactly=True)
        if twin is None or twin.negated:
            return reading
        ours, theirs = (
            last_digit_misses(str(r.measure), r.arms, -self.yi if r.negated else self.yi)
            for r in (reading, twin)
        )
        if theirs == 0 and ours > 1:
            return twin
        if not reading.negated or (ours == 0 and theirs > 1):
            return reading
        raise InputError(
            f"yi has the opposite sign to the {reading.measure} of these columns. Either it was "
            "flipped, or it is about the patients without an event; the risks differ. For the "
            f"first give columns={reading.columns}, and for the second columns={twin.columns}."
        )

    def _mismatch(self, named: Reading) -> InputError:
        wrong = np.isfinite(self.yi)
        if self.measure in KINDS and self.kind == "mean":
            wrong &= ~reproduces(self.measure, named.arms, self.yi, self.vi)
        elif self.measure in KINDS:
            wrong &= ~could_give(self.measure, named.arms, self.yi)
        effect = "effect" if self.measure == "GEN" else self.measure
        return NoArmsError(
            f"The columns {named} do not give the {effect} in yi for: "
            f"{listing(np.array(self.labels)[wrong])}. Name the right ones with columns=. If yi "
            "was edited, or flipped for some studies, give a plain data frame of the counts, or "
            'use model="contrast".'
        )


def _could_be(role: str, cells: np.ndarray) -> bool:
    """Counts may end in a half, where the user has corrected them."""
    if role == "mean":
        return True
    return not ((cells < 0) | ((cells % 0.5 > 1e-6) & (role not in ("time", "sd")))).any()


def _arm(cells: dict[str, np.ndarray]) -> np.ndarray:
    """The `ARM_COLUMNS` of an arm in any layout."""
    if "nonevents" not in cells:
        return np.array(list(cells.values()))
    if "events" in cells:
        return np.array([cells["events"], cells["events"] + cells["nonevents"]])
    events = cells["n"] - cells["nonevents"]
    return np.array([np.where(events < 0, np.inf, events), cells["n"]])


def _of_opposite_outcome(reading: Reading) -> Reading:
    """The reading with non-events for events that has the same ``yi``."""
    arms = np.stack([np.diff(reading.arms, axis=1)[:, 0], reading.arms[:, 1]], axis=1)
    roles = {"events": "nonevents", "nonevents": "events", "n": "n"}
    sides = {"t": "t", "c": "c"} if reading.negated else {"t": "c", "c": "t"}
    columns = {
        f"{roles[ours[:-2]]}_{sides[ours[-1]]}": name for ours, name in reading.columns.items()
    }
    return replace(reading, columns=columns, arms=arms if reading.negated else arms[::-1])


def _in_units_of(vi: np.ndarray, arms: Values) -> Values:
    """Rates in the unit of time that `vi` is in, as after ``t1i = years / 1000``."""
    usable = (arms[:, 0] > 0).all(axis=0) & np.isfinite(vi)
    ratios = (effect_size("IRD", *arms)[1][usable] / vi[usable]) if usable.any() else 1
    return arms * np.array([1, float(f"{np.sqrt(np.median(ratios)):.10g}")])[:, None]


def _is_named_in_pairs(reading: Reading) -> bool:
    """Whether each arm's names differ from the other's in one way, as Me, Se from Mc, Sc."""
    names = [key(name) for name in reading.columns.values()]
    differences = set()
    for pair in zip(names[: len(names) // 2], names[len(names) // 2 :], strict=False):
        rests = [name[len(os.path.commonprefix(pair)) :][::-1] for name in pair]
        differences.add(tuple(rest[len(os.path.commonprefix(rests)) :] for rest in rests))
    return len(names) > 3 and len(differences) == 1
