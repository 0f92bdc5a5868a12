"""Settles which entries are one trial, so that no patient is counted twice or lost."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...data.cells import label
from ...data.columns import key
from ...errors import InputError
from ...results.text import listing
from .entries import Entry, Values

_YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d| ?(mg|iu))", re.IGNORECASE)
_DOSE = re.compile(
    r"\b(low|mid|medium|high|dose|dosage|arm|daily|weekly|once|twice|bid|qd|vs)\b"
    r"|\d ?(m?g|mcg|[µμu]g|iu|ml|gy)\b",
    re.IGNORECASE,
)
_MOST_ARMS = 10
_NOT_NAMES = {"study", "trial", "rct", "cohort", "site", "centre", "center", "experiment", "row"}
_NOT_NAMES |= {"the", "van", "von", "de", "der", "di", "da", "la", "le", "al", "el"}
_SAME_PATIENTS = re.compile(
    r"time|follow|visit|^(week|month|day)s?$|outcome|endpoint|measure|scale|analysis|population"
    r"|model|adjust|^esid$|^effectid$|extractor|reviewer"
)
_SAME_CONTROL = re.compile("treat|trt|^arm|group|dose|drug|intervention|compar|control")


def stem(name: str) -> str:
    """The part of a label that names a report: up to its year, or else its first word.

    A number or letter after that word is part of the name, as in "ISIS 2" or "Paper B".
    """
    if year := _YEAR.search(name):
        return key(name[: year.end()]) if key(name[: year.start()]) else ""
    first, second, *_ = *re.split(r"[\s_(,:;]+|-(?=[a-z])", name), ""
    is_serial = (second.isdecimal() or len(second) == 1) and not _DOSE.search(name)
    if is_serial or key(first) in _NOT_NAMES:
        return key(first + second)
    return "" if _DOSE.match(name) else key(first)


def is_labelled_like(name: str, others: list[str]) -> bool:
    """Whether a label has the form of the others, as another study's would."""
    forms = {
        "year" if _YEAR.search(text) else re.sub(r"\d+|\b[A-Z]{1,2}$", "#", text)
        for text in (name, *others)
    }
    return len(forms) == 1


def pooled_arm(arms: list[Values], kind: str) -> Values:
    """Arms of different patients as one."""
    if kind != "mean" or len(arms) == 1:
        return tuple(np.sum(arms, axis=0).tolist())
    mean, sd, n = np.transpose(arms)
    centre = np.average(mean, weights=n)
    squares = ((n - 1) * sd**2 + n * (mean - centre) ** 2).sum()
    return float(centre), math.sqrt(squares / (n.sum() - 1)), float(n.sum())


def is_shared_out(control_sizes: list[float], treated_sizes: list[float]) -> bool:
    """Whether rows have such small controls that one was divided between them, as Cochrane asks."""
    return max(control_sizes) * math.sqrt(len(control_sizes)) < min(treated_sizes, default=0)


def separate_trials(
    table: pd.DataFrame, entries: list[Entry], kind: str, control: str, notes: list[str]
) -> list[Entry]:
    """One entry for each trial, under its own label. `control` is empty if it is not known."""
    _refuse_same_patients(table, entries, kind)
    if kind != "effect":
        groups = _sharing_an_arm(entries, kind, control, notes)
        entries = [g[0] if len(g) == 1 else _merged(g, kind, control, notes) for g in groups]
    return _numbered(table, entries, kind, notes)


def _by_label(entries: list[Entry]) -> dict[str, list[Entry]]:
    """The entries of each label that has several."""
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.label, []).append(entry)
    return {name: group for name, group in groups.items() if len(group) > 1}


def _differing(table: pd.DataFrame, group: list[Entry]) -> list[str]:
    rows = table.iloc[[entry.rows[0] for entry in group]]
    return [str(name) for name, cells in rows.items() if len({*map(label, cells)} - {""}) > 1]


def _refuse_same_patients(table: pd.DataFrame, entries: list[Entry], kind: str) -> None:
    """A study that comes again at another time, or under another heading, has the same patients."""
    repeated = _by_label(entries)
    if not repeated:
        return
    # Arms show whether a control is shared, but estimates of two doses do not.
    patterns = (_SAME_PATIENTS, _SAME_CONTROL) if kind == "effect" else (_SAME_PATIENTS,)
    telling = table.loc[:, [any(p.search(key(name)) for p in patterns) for name in table]]
    for name, group in repeated.items():
        apart = [f'in the column "{column}"' for column in _differing(telling, group)]
        if len(headings := dict.fromkeys(entry.heading for entry in group)) > 1:
            apart.append(f"in their headings, {listing(filter(None, headings))}")
        if apart:
            raise InputError(
                f'Study "{name}" appears more than once, in rows that differ {apart[0]}, so its '
                "patients would count twice. Keep one of them, analyse each with `pymetatip "
                "review` or run_review, or give different studies different labels."
            )


def _sharing_an_arm(
    entries: list[Entry], kind: str, control: str, notes: list[str]
) -> list[list[Entry]]:
    """The entries in groups that are one trial with several arms."""
    group_of = {entry: [entry] for entry in entries}

    def join(members: list[Entry]) -> None:
        whole = list(dict.fromkeys(entry for member in members for entry in group_of[member]))
        group_of.update(dict.fromkeys(whole, sorted(whole, key=lambda entry: entry.rows[0])))

    stems = {entry: stem(entry.label) or entry.label for entry in entries}
    # A word that begins more labels than a trial has arms is not an author's name.
    common = {name for name, count in Counter(stems.values()).items() if count > _MOST_ARMS}
    stems |= {entry: entry.label for entry in entries if stems[entry] in common}
    alike: dict[tuple[str, str, Values], list[Entry]] = {}
    for above, entry in itertools.pairwise([None, *entries]):
        assert entry is not None
        if above and entry.spanned:
            join([above, entry])
        elif above and stems[above] != stems[entry]:
            _refuse_unexplained(above, entry, control, kind)
        for treatment, values in entry.arms.items():
            alike.setdefault((stems[entry], treatment, values), []).append(entry)
    for (_, treatment, values), members in alike.items():
        may_be_control = treatment == control or not control
        named = may_be_control and _are_named_as_arms(members)
        if len(members) == 1 or not (named or _is_telling(values, kind, may_be_control)):
            continue
        if _is_divided(members, treatment) and len({m.label for m in members}) > 1:
            notes.append(
                f"{listing(m.label for m in members)} have the same small control, taken to be one "
                "that was divided between them. If it is repeated whole, make them one row."
            )
        else:
            join(members)
    for _, adjacent in itertools.groupby(entries, key=stems.get):
        if _lack_a_control(run := list(adjacent)):
            join(run)
    return [group for entry, group in group_of.items() if group[0] is entry]


def _are_named_as_arms(members: list[Entry]) -> bool:
    labels = {member.label for member in members}
    return len(labels) == 1 or any(map(_DOSE.search, (name.replace("_", " ") for name in labels)))


def _is_telling(values: Values, kind: str, lenient: bool) -> bool:
    """Whether two trials would seldom have these same numbers by chance."""
    if kind == "mean":
        return True
    events, size = values
    rare = min(events, size - events) if kind == "binary" else events
    odd = size >= 50 and size % 5 != 0
    return rare >= 3 or (rare >= 1 and odd) if lenient else rare >= 5 and odd


def _is_divided(members: list[Entry], shared: str) -> bool:
    others = [v for member in members for name, v in member.arms.items() if name != shared]
    sizes = [member.arms[shared][-1] for member in members if shared in member.arms]
    is_certain = any(member.spanned for member in members)
    distinct = len(set(others)) == len(others)
    return distinct and not is_certain and is_shared_out(sizes, [v[-1] for v in others])


def _refuse_unexplained(above: Entry, entry: Entry, control: str, kind: str) -> None:
    """Neighbours with the same large control may be one trial, though their labels differ."""
    values = entry.arms.get(control)
    if values is None or values != above.arms.get(control) or not _is_telling(values, kind, False):
        return
    first, second = ((found := _YEAR.search(e.label)) and found[0] for e in (above, entry))
    if first == second and (first or not is_labelled_like(above.label, [entry.label])):
        raise InputError(
            f'"{above.label}" and "{entry.label}" have one control, {shown_arm(values, kind)}. '
            "If they are arms of one trial, give them the same label, and it will count once. If "
            "they are different trials, move one of them elsewhere in the table."
        )


def _lack_a_control(run: list[Entry]) -> bool:
    """Whether neighbours under one name are a trial's arms, with its control on one row."""
    whole = [entry for entry in run if len(entry.arms) > 1]
    treatments = {name for entry in run for name in entry.arms}
    if (
        len(run) == 1
        or len(treatments) == 1
        or len({frozenset(e.arms.values()) for e in whole}) > 1
    ):
        return False
    if len(whole) == len(run) or _are_named_as_arms(run):
        return len(whole) < len(run)
    shared = len(_shared_start([entry.label for entry in run]))
    if any(re.search(r"[^\W\d]{3}", entry.label[shared:]) for entry in run):
        lone = next(entry for entry in run if len(entry.arms) == 1)
        others = listing(entry.label for entry in run if entry is not lone)
        raise InputError(
            f'"{lone.label}" has one arm, and may belong with {others}. '
            "If they are arms of one trial, give them the same label. If it is a study of its "
            "own, move it elsewhere in the table."
        )
    return False


def _merged(group: list[Entry], kind: str, control: str, notes: list[str]) -> Entry:
    """One trial from several entries: a repeated arm once, and the others added together."""
    listed: dict[str, list[Values]] = {}
    for entry in group:
        for treatment, values in entry.arms.items():
            listed.setdefault(treatment, []).append(values)
    labels = list(dict.fromkeys(entry.label for entry in group))
    repeated = [name for name, arms in listed.items() if len(set(arms)) < len(arms)]
    told_apart = len(labels) == len(group) and control and _are_named_as_arms(group)
    if len(repeated) == len(listed) and not told_apart and not group[-1].spanned:
        raise InputError(
            f'Study "{labels[0]}" has a duplicate row, "{group[-1].label}", with the same numbers. '
            "Remove the repeat."
        )
    for name in [control] if control in repeated else repeated:
        if not _is_divided(group, name):
            listed[name] = list(dict.fromkeys(listed[name]))
    arms = {name: pooled_arm(values, kind) for name, values in listed.items()}
    name = _shared_name(labels)
    shown = "; ".join(
        f"{treatment} {shown_arm(values, kind)}" for treatment, values in arms.items()
    )
    notes.append(
        f"{len(group)} entries ({listing(labels)}) share an arm, so they are one study, {name}, "
        f"with each patient counted once: {shown}."
    )
    return Entry(name, [row for entry in group for row in entry.rows], arms, group[0].heading)


def _shared_name(labels: list[str]) -> str:
    """The words that begin them all, with a year but not its letter, and no unclosed bracket."""
    words = _shared_start([re.split(r"(?=[\s_(,:;-])|(?<=\d{4})(?=[a-z])", n) for n in labels])
    return re.sub(r"\([^)]*$", "", "".join(words)).strip(" _,:;-") or " + ".join(labels)


def shown_arm(values: Values, kind: str) -> str:
    """An arm's numbers, for a note."""
    forms = {
        "binary": "{:.0f}/{:.0f}",
        "rate": "{:.0f} in {:g}",
        "mean": "{:g} (SD {:g}, n {:.0f})",
    }
    return forms[kind].format(*values)


def _numbered(
    table: pd.DataFrame, entries: list[Entry], kind: str, notes: list[str]
) -> list[Entry]:
    """Different trials under one label, numbered as metafor numbers them: A.1, A.2."""
    repeated = _by_label(entries)
    sizes = {entry: tuple(values[-1] for values in entry.arms.values()) for entry in entries}
    commonness, labels = Counter(sizes.values()), {entry.label for entry in entries}
    # Twin trials are the exception. Where repeats are the rule, the table has another dimension.
    usual = len(labels) == 1 or len(repeated) > max(1, len(labels) / (4 if kind == "effect" else 2))
    for name, group in repeated.items():
        own = Counter(sizes[entry] for entry in group)
        same_sizes = any(1 < count == commonness[size] for size, count in own.items())
        copied = len({tuple(entry.arms.values()) for entry in group}) < len(group)
        if usual or same_sizes or copied:
            differing = _differing(table, group)
            raise InputError(
                f'Study "{name}" appears more than once, and its rows may hold the same patients'
                + (f" (they differ in: {listing(differing)})" if differing else "")
                + ". Keep one for each study, or give different studies different labels."
            )
        taken = (f"{name}.{i}" for i in itertools.count(1) if f"{name}.{i}" not in labels)
        for entry, numbered in zip(group, taken, strict=False):
            entry.label = numbered
    if repeated:
        notes.append(
            f"Rows with one label but different patients were numbered and kept as separate "
            f"trials: {listing(repeated, 50)}."
        )
    return entries


def _shared_start(sequences: Sequence[Sequence[str]]) -> list[str]:
    """The characters or words with which they all begin."""
    places = zip(*sequences, strict=False)
    return [same[0] for same in itertools.takewhile(lambda each: len(set(each)) == 1, places)]
