"""Finds which columns of a table describe which arm, and what kind of outcome they hold."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from ...data.cells import is_absent, label
from ...data.columns import Columns, find_column, key, match_columns, plain_key
from ...data.names import (
    ARM_ROLES,
    CONTROL_NAMES,
    FRACTION_NAMES,
    KIND_ROLES,
    LONG_NAMES_OF,
    ROLE_WORDS,
    WIDE_NAMES,
    WIDE_NAMES_OF,
)
from ...data.tables import ARM_COLUMNS, CONTROL, TREATED
from ...errors import InputError
from ...results.text import listing
from .arm_cells import holds_sd

_TREATMENT_WORDS = ("t", "trt", "treat", "treatment", "arm", "drug", "intervention", "name")
_FRACTION = re.compile(r"\d ?(/|of|out of) ?\d")
_WORDS = re.compile(r"\d+|[A-Z]?[a-z]+|[^\W\d_]+")
_SMALL_N, _BIG_N = (re.compile(rf"(?<![^\W\d_]){n}(?![^\W\d_])") for n in "nN")
_ROLE_OF = {
    kind: {key(word): role for role in roles for word in ROLE_WORDS[role]}
    | dict.fromkeys(_TREATMENT_WORDS, "treatment")
    | ({"y": "mean"} if kind == "mean" else {})
    for kind, roles in KIND_ROLES.items()
}
KIND_WORDS = {"binary": "counts", "rate": "rates", "mean": "means"}


@dataclass(frozen=True)
class Layout:
    """One way to read a table as arms."""

    kind: str
    shape: str
    """Whether arms are side by side as ours ("wide"), under any names ("tagged"), or "long"."""
    study: str | None
    arms: dict[str, dict[str, str]]
    """Each arm's columns by role. Its name is its treatment, unless a column gives that."""

    @property
    def columns(self) -> set[str]:
        """All that it reads."""
        return {name for arm in self.arms.values() for name in arm.values()} | {self.study or ""}


class MissingColumnsError(InputError):
    """The table does not have the columns of arms."""


class TwoKindsError(InputError):
    """The table's arms could be of two kinds."""


def arm_layout(
    table: pd.DataFrame, columns: Columns | None = None, kind: str | None = None
) -> Layout:
    """The layout that `columns` and the table's names give, of `kind` if it has that."""
    asked = match_columns(table, dict.fromkeys(sorted(ARM_ROLES), ()), columns) if columns else {}
    asked = {ours: asked[ours] for ours in columns or ()}
    partial = []
    for layout in _candidates(table, asked, sorted(KIND_ROLES, key=lambda other: other != kind)):
        if _missing(table, layout):
            partial.append(layout)
            continue
        for name in filter(None, layout.columns):
            find_column(table, name)  # which refuses two of one name
        if layout.kind == "binary" and not kind:
            _refuse_person_time(table, asked, layout)
        return layout
    raise MissingColumnsError(_what_is_missing(table, partial, kind))


def missing_header(table: pd.DataFrame) -> str:
    """The advice for a table whose first study was taken for its header; otherwise empty."""
    if sum(bool(re.fullmatch(r"-?[\d.,/]+", label(name))) for name in table) < 2:
        return ""
    return (
        f"The table has no header: its first row holds numbers ({listing(table)}). Add a first row "
        "that names the columns, such as study, events_t, n_t, events_c, n_c."
    )


def _candidates(
    table: pd.DataFrame,
    asked: dict[str, str],
    kinds: list[str],
    shapes: tuple[str, ...] = ("wide", "long", "tagged"),
) -> Iterator[Layout]:
    for kind in kinds:
        for shape in shapes:
            if shape == "tagged":
                if set(asked) <= {"study"}:
                    yield from _tagged(table, asked, kind)
            elif set(asked) <= {
                "study",
                *(WIDE_NAMES_OF if shape == "wide" else LONG_NAMES_OF)[kind],
            }:
                yield from (_wide if shape == "wide" else _long)(table, asked, kind)


def _matched(
    table: pd.DataFrame, known: Mapping[str, tuple[str, ...]], asked: dict[str, str]
) -> dict[str, str]:
    """`match_columns`, reading n beside N as the events if nothing else gives them."""
    renamed = _events_beside_totals(table)
    if renamed and not any(ours.startswith("events") for ours in asked):
        others = table.drop(columns=list(renamed))
        events = {ours: names for ours, names in known.items() if ours.startswith("events")}
        if events and not set(match_columns(others, events)) & set(events):
            found = match_columns(pd.DataFrame(columns=list(renamed.values())), events)
            typed = {new: old for old, new in renamed.items() if old not in asked.values()}
            asked = asked | {o: typed[found[o]] for o in events if found.get(o) in typed}
    return match_columns(table, known, asked)


def _events_beside_totals(table: pd.DataFrame) -> dict[str, str]:
    """The columns called n that have a twin called N, each with "events" in place of its n."""
    totals = {key(name) for name in table if _BIG_N.search(label(name))}
    return {
        name: _SMALL_N.sub("events", label(name))
        for name in map(label, table)
        if key(name) in totals and not _BIG_N.search(name) and _SMALL_N.search(name)
    }


def _wide(table: pd.DataFrame, asked: dict[str, str], kind: str) -> Iterator[Layout]:
    found = _matched(table, WIDE_NAMES_OF[kind], asked)
    for suffix, other in (("_t", "_c"), ("_c", "_t")) if kind == "binary" else ():
        events, n = f"events{suffix}", f"n{suffix}"
        other_arm = map(key, [f"events{other}", *WIDE_NAMES[f"events{other}"]])
        sized = {n, f"nonevents{suffix}"} & set(asked)
        if events in asked and not sized and key(found[events]) in other_arm:
            raise InputError(
                f'columns= takes {events} from "{found[events]}", a name of the other arm. '
                f"Name {n} too, so that events and patients cannot be mismatched."
            )
    if kind == "binary" and not {"events_t", "events_c"} & set(found):
        free = table.drop(columns=list(found.values()))
        with contextlib.suppress(InputError):
            cells = match_columns(free, FRACTION_NAMES)
            found |= {
                o: cells[o]
                for o in FRACTION_NAMES
                if o in cells and _holds_numbers(table[cells[o]])
            }
    arms = {
        name: _as_asked(found, asked, kind, suffix)
        for name, suffix in ((TREATED, "_t"), (CONTROL, "_c"))
    }
    yield Layout(kind, "wide", found.get("study"), arms)


def _long(table: pd.DataFrame, asked: dict[str, str], kind: str) -> Iterator[Layout]:
    known = LONG_NAMES_OF[kind]
    if KIND_ROLES[kind][0] not in _matched(table, known | {"treatment": ()}, asked):
        return
    found = _matched(table, known, asked)
    if "treatment" not in found:  # these names could mean other things, so they come last
        found = match_columns(table, known | {"treatment": ("t", "drug", "regimen")}, found)
    arm = _as_asked(found, asked, kind, "")
    if "treatment" in found:
        arm["treatment"] = found["treatment"]
    yield Layout(kind, "long", found.get("study"), {"": arm})


def _as_asked(found: Columns, asked: Columns, kind: str, suffix: str) -> dict[str, str]:
    """An arm's columns. One that was only recognised yields to a rival that the user named."""
    arm = {role: found[role + suffix] for role in KIND_ROLES[kind] if role + suffix in found}
    named = {role for role in arm if role + suffix in asked}
    for rivals in ({"n", "nonevents"}, {"sd", "se"}):
        if len(rivals & named) == 1:
            arm = {role: name for role, name in arm.items() if role not in rivals - named}
    if "events" in named and "n" in arm and "nonevents" not in named:
        arm.pop("nonevents", None)  # they belong to the events that were passed over
    return arm


def _tagged(table: pd.DataFrame, asked: dict[str, str], kind: str) -> Iterator[Layout]:
    """Arms told apart by a number, as in t1, r1, n1, or by name, as in Placebo events."""
    arms: dict[str, dict[str, str]] = {}
    spelling: dict[str, str] = {}
    renamed = _events_beside_totals(table) if kind == "binary" else {}
    for name in table.columns.unique():
        if parts := _role_and_tag(renamed.get(name, label(name)), kind):
            arm = arms.setdefault(spelling.setdefault(key(parts[1]), parts[1]), {})
            if arm.setdefault(parts[0], name) != name:
                return
    arms = {tag: arm for tag, arm in arms.items() if KIND_ROLES[kind][0] in arm}
    numbered = all(map(str.isdecimal, arms))
    if len(arms) > 1 and (numbered or any(key(tag) in CONTROL_NAMES for tag in arms)):
        yield Layout(kind, "tagged", match_columns(table, {}, asked).get("study"), arms)


def _role_and_tag(name: str, kind: str) -> tuple[str, str] | None:
    words = _WORDS.findall(re.sub(r"\bn ?\(%\)|\([nN%]\)$", "", name) if len(name) > 8 else name)
    for size in range(len(words) - 1, 0, -1):
        for role_words, rest in ((words[:size], words[size:]), (words[-size:], words[:-size])):
            role = _ROLE_OF[kind].get(key("".join(role_words)))
            tag = " ".join(word for word in rest if key(word) not in ("arm", "group")) or rest[0]
            if role and (role != "treatment" or tag.isdecimal()):
                return role, tag
    return None


def _holds_numbers(column: pd.Series) -> bool:
    cells = [label(cell) for cell in column.tolist() if not is_absent(cell)]
    return sum(cell[0].isdecimal() for cell in cells) > len(cells) / 2


def _missing(table: pd.DataFrame, layout: Layout) -> list[str]:
    """Our names for the columns that `layout` lacks."""
    missing = []
    for (name, arm), ending in zip(layout.arms.items(), _endings(layout), strict=True):
        has = set(arm) | {{"nonevents": "n", "se": "sd"}.get(role) for role in arm}
        if layout.kind == "binary" and "events" in arm and "n" not in has:
            cells = table[arm["events"]].to_numpy().ravel()
            has |= {"n"} if any(_FRACTION.search(label(cell)) for cell in cells) else set()
        has |= {"sd"} if holds_sd(arm.get("mean", "")) else set()
        needed = [*ARM_COLUMNS[layout.kind], *([] if name else ["treatment"])]
        missing += [role + ending for role in needed if role not in has]
    if layout.shape == "long" and layout.study is None:
        missing.append("study")
    return missing


def _endings(layout: Layout) -> list[str]:
    return ["_t", "_c"] if layout.shape == "wide" else [f" {t}".rstrip() for t in layout.arms]


def _refuse_person_time(table: pd.DataFrame, asked: dict[str, str], binary: Layout) -> None:
    """Events with both patients and person-time could be either kind of outcome."""
    for rate in _candidates(table, asked, ["rate"], (binary.shape,)):
        if _missing(table, rate):
            continue
        names = [arm["time"] for arm in rate.arms.values()]
        if not all(_holds_numbers(table[name]) for name in names) or _is_follow_up(table, rate):
            continue
        ending = _endings(rate)[0]
        size = next(iter(binary.arms.values())).get("n", "...")
        by_name = (
            f'columns={{"n{ending}": "{size}"}} for risks, '
            f'or columns={{"time{ending}": "{names[0]}"}} for rates'
        )
        raise TwoKindsError(
            f"The events have both numbers of patients and person-time ({listing(names)}). Choose "
            + ("by removing one of them." if rate.shape == "tagged" else f"{by_name}.")
        )


def _is_follow_up(table: pd.DataFrame, rate: Layout) -> bool:
    """A column called just "time", the same in a study's arms, is the length of the study."""
    times = table[[arm["time"] for arm in rate.arms.values()]].map(label)
    if rate.shape != "long":
        return bool((times.nunique(axis=1) == 1).all())
    rows = pd.DataFrame({"study": table[rate.study].map(label), "time": times.iloc[:, 0]})
    rows = rows[rows["study"].duplicated(keep=False) & (rows["time"] != "")]
    shared = rows.duplicated(keep=False).all()
    return plain_key(times.columns[0]) == "time" and bool(shared)


def _what_is_missing(table: pd.DataFrame, partial: list[Layout], kind: str | None) -> str:
    if advice := missing_header(table):
        return advice
    begun = [p for p in partial if any(KIND_ROLES[p.kind][0] in arm for arm in p.arms.values())]
    if nearest := min(
        begun, key=lambda p: (len(_missing(table, p)), -len(p.columns)), default=None
    ):
        missing = _missing(table, nearest)
        cure = f'Name it with columns={{"{missing[0]}": "..."}}, or add it.'
        return f"Cannot find the column {listing(missing)} among: {listing(table, 30)}. " + (
            "Add it." if nearest.shape == "tagged" else cure
        )
    roles = ARM_COLUMNS[kind or "binary"]
    wide = ", ".join(f"{role}_{arm}" for arm in "tc" for role in roles)
    return (
        f"Cannot find the {KIND_WORDS[kind or 'binary']}. A table needs the columns study, {wide}, "
        f"or else study, treatment, {', '.join(roles)}"
        + ("" if kind else ". Rates have events and time, and means have mean, sd and n")
        + f". This one has: {listing(table, 30)}. Map other names with columns=, such as "
        f'{{"{roles[0]}_t": "..."}}.'
    )
