"""The study label of each row of an R object."""

import re
from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from ...data.cells import label
from ...data.columns import Columns, match_columns, study_labels
from ...errors import InputError
from ...results.text import listing
from .studies import Studies, Values


def row_labels(
    studies: Studies, columns: Columns | None, notes: list[str], arms: Values | None = None
) -> list[str]:
    """A different label for each row: the named column's, the object's own, or its data's."""
    named = {"study": columns["study"]} if columns and "study" in columns else None
    labels = None if named else _own_labels(studies, arms, notes)
    if labels is None and studies.data is not None:
        labels = study_labels(studies.data, match_columns(studies.data, {}, named).get("study"))
        if labels == [f"Study {row}" for row in range(1, len(labels) + 1)]:
            labels = [""] * len(labels)
    elif named:
        raise InputError("This fit keeps no data in which to find columns=. Refit it with data=.")
    # A study without a label takes the number that it had before subset=, as in R's own output.
    rows = range(1, len(labels or ()) + 1) if studies.rows is None else studies.rows
    given = labels or [""] * len(rows)
    labels = [name or f"Study {row}" for name, row in zip(given, rows, strict=True)]
    return _numbered_if_repeated(labels, notes)


def _own_labels(studies: Studies, arms: Values | None, notes: list[str]) -> list[str] | None:
    """The object's labels. Those from escalc stay put when other tools sort its table."""
    if studies.escalc_labels is None:
        return None if studies.labels is None else list(map(label, studies.labels.tolist()))
    attached = list(map(label, studies.escalc_labels.tolist()))
    table = studies.data if studies.escalc_table is None else studies.escalc_table
    assert table is not None
    labels = _beside_their_rows(attached, table)
    if labels is None and not _sizes_have_moved(studies, arms):
        labels = attached
    if labels != attached:
        notes.append(
            "The rows were reordered after escalc() but its slab= labels were not, so each row "
            "was labelled from its own cells."
        )
    if labels is None or studies.rows is None:
        return labels
    return [labels[row - 1] for row in studies.rows.astype(int)]


def _beside_their_rows(labels: list[str], table: pd.DataFrame) -> list[str] | None:
    """`labels` in the order of the cells that they were made from; None if there are none such."""
    holders = defaultdict(set)
    for position, name in enumerate(labels):
        for word in _words(name):
            holders[word].add(position)
    parts = []  # for each column that is a part of every label, the labels that fit each row
    for _, column in table.items():
        fitting = []
        for cell in column.tolist():
            words = _words(cell)
            if not words or not (fits := set.intersection(*(holders[word] for word in words))):
                break
            fitting.append(fits)
        else:
            if len(set().union(*fitting)) == len(labels) and column.nunique() > 1:
                parts.append(fitting)
    in_place = [part for part in parts if all(row in fits for row, fits in enumerate(part))]
    if parts and (in_place == parts or any(max(map(len, part)) == 1 for part in in_place)):
        return labels
    free, ordered = set(range(len(labels))), []
    for of_row in zip(*parts, strict=True):
        if not (fits := free.intersection(*of_row)):
            return None
        position = min(fits, key=lambda at: (len(labels[at]), at))
        free.remove(position)
        ordered.append(labels[position])
    return ordered or None


def _words(cell: object) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", label(cell).casefold())


def _sizes_have_moved(studies: Studies, arms: Values | None) -> bool:
    """Whether the study sizes that escalc stored beside its labels belong to other rows."""
    if arms is None or studies.sizes is None:
        return False
    stored, actual = np.nan_to_num([studies.sizes, arms[:, -1].sum(axis=0)])
    return not np.allclose(stored, actual)


def _numbered_if_repeated(labels: list[str], notes: list[str]) -> list[str]:
    """Labels as metafor tells them apart: A.1, A.2."""
    totals, seen = Counter(name.casefold() for name in labels), Counter[str]()
    repeated = dict.fromkeys(name for name in labels if totals[name.casefold()] > 1)
    if repeated:
        notes.append(
            f"Rows with the same label were numbered and kept as separate studies, as R keeps "
            f"them: {listing(repeated)}."
        )
    numbered = []
    for name in labels:
        seen[name.casefold()] += 1
        numbered.append(f"{name}.{seen[name.casefold()]}" if name in repeated else name)
    return numbered
