"""Gathers a table's rows into entries: what it lists as one study, before any are merged."""

import itertools
import math
import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.arm_checks import note_left_out
from ...data.cells import label, one_spelling
from ...data.columns import key
from ...errors import InputError

Values = tuple[float, ...]
"""An arm's `ARM_COLUMNS`, or a study's estimate and variance."""

_TRIAL_COLUMNS = {"year", "studyyear", "publicationyear", "trial", "trialid", "trialname", "nct"}
_TRIAL_COLUMNS |= {"registration", "cohort", "experiment"}
_EXCLUDED = re.compile(r"(excluded|not included|ineligible)\b", re.IGNORECASE)
_OUTCOME = re.compile(r"\b(outcome|endpoint|analysis|comparison)s?\b", re.IGNORECASE)


@dataclass(eq=False)
class Entry:
    """A row of a wide table, or the rows of one study in a long one."""

    label: str
    rows: list[int]
    arms: dict[str, Values]
    """By treatment. An arm with no numbers at all is left out."""
    heading: str = ""
    """The last row of text alone above it."""
    spanned: bool = False
    """Whether merged cells give it an arm of the entry above."""

    @property
    def reports(self) -> bool:
        """Whether it gives the outcome, and not just its sizes."""
        return any(values[-1] > 0 and not math.isnan(values[0]) for values in self.arms.values())


def row_entries(
    table: pd.DataFrame, labels: list[str], arms: list[dict[str, Values]], notes: list[str]
) -> list[Entry]:
    """An entry for each row that has `arms`. The others are headings, or empty studies."""
    entries, heading, unused = [], "", []
    for row, (name, found) in enumerate(zip(labels, arms, strict=True)):
        if found:
            entries.append(Entry(name, [row], found, heading))
            continue
        texts = [text for text in map(label, table.iloc[row].tolist()) if text]
        heading = texts[0] if len(texts) == 1 else heading
        unused += [name or texts[0]] if texts else []
    _refuse_headings(list(dict.fromkeys(entry.heading for entry in entries)))
    listed = {entry.label for entry in entries}
    note_left_out(notes, "having no numbers", [n for n in dict.fromkeys(unused) if n not in listed])
    return entries


def spelt_alike(labels: list[str], what: str, notes: list[str]) -> list[str]:
    """`one_spelling`, of labels among which some may be blank."""
    spelt = iter(
        one_spelling(pd.Series([name for name in labels if name], dtype=object), what, notes)
    )
    return [name and next(spelt) for name in labels]


def filled_down(labels: list[str], treatments: list[str]) -> list[str]:
    """A long table's labels, where each study is named only on the first of its rows."""
    if any(above and above == name for above, name in itertools.pairwise(labels)):
        return labels
    filled, study, seen = [], "", set[str]()
    for name, treatment in zip(labels, treatments, strict=True):
        if name or treatment in seen:
            study, seen = name, set()
        seen.add(treatment)
        filled.append(study if treatment else name)
    return filled


def tell_trials_apart(table: pd.DataFrame, entries: list[Entry], study: str | None) -> None:
    """Where a label comes twice and the years or the trials' names differ, add those to it."""
    for column in [name for name in table.columns.unique() if key(name) in _TRIAL_COLUMNS]:
        listed = Counter((entry.label, treatment) for entry in entries for treatment in entry.arms)
        clashing = {name for (name, _), count in listed.items() if name and count > 1}
        if not clashing or column == study or table[column].ndim > 1:
            continue
        cells = [label(cell) for cell in table[column].tolist()]
        found = {(e.label, cells[e.rows[0]]) for e in entries if e.label in clashing}
        kinds = Counter(name for name, _ in found)
        blank = {name for name, cell in found if not cell}
        for entry in entries:
            if kinds[entry.label] > 1 and entry.label not in blank:
                entry.label += f" {cells[entry.rows[0]]}"


def gathered(entries: list[Entry]) -> list[Entry]:
    """A long table's rows by label. A treatment that comes again starts another entry."""
    found: list[Entry] = []
    latest: dict[str, Entry] = {}
    for entry in entries:
        study = latest.get(entry.label)
        if study is None or study.arms.keys() & entry.arms.keys():
            found.append(entry)
            latest[entry.label] = entry
        else:
            study.rows += entry.rows
            study.arms |= entry.arms
    return found


def require_labels(entries: list[Entry]) -> None:
    """Refuse numbers that belong to no study, or to no treatment."""
    for entry in entries:
        if not entry.label or "" in entry.arms:
            what = "treatment" if entry.label else "study"
            row = entry.rows[
                list(entry.arms).index("") if entry.label and len(entry.rows) > 1 else 0
            ]
            raise InputError(
                f"Row {row + 1} of the data has no {what}. Name the {what} on every row, and "
                "remove any row of totals."
            )


def row_studies(table: pd.DataFrame, entries: list[Entry]) -> list[str]:
    """The study of each of the table's rows; blank for those that were left out."""
    labels = np.full(len(table), "", dtype=object)
    for entry in entries:
        labels[entry.rows] = entry.label
    return labels.tolist()


def _refuse_headings(headings: list[str]) -> None:
    """Headings may name subgroups, which are pooled, but not things that must be kept apart."""
    for heading in headings if len(headings) > 1 else ():
        if _EXCLUDED.match(heading) or _OUTCOME.search(heading):
            raise InputError(
                f'The rows under the heading "{heading}" do not seem to belong with the others. '
                "Keep one meta-analysis in the table or, to pool them all, remove the headings."
            )
