"""Finds our columns under the names that a table gives them."""

import functools
import re
import unicodedata
from collections.abc import Collection, Mapping

import pandas as pd

from ..errors import InputError
from ..results.text import listing
from .cells import label

Columns = Mapping[str, str]
"""Our name for a column, then the table's."""

STUDY_NAMES = (
    *(
        "study",
        "studlab",
        "slab",
        "study name",
        "study label",
        "study id",
        "study or subgroup",
        "author year",
    ),
    *("author", "authors", "first author", "trial", "trial name", "cohort", "name", "id"),
)
"""What a column of study labels may be called, the likeliest first."""
TOTAL_LABELS = {
    *("total", "totals", "subtotal", "grandtotal", "total95ci", "subtotal95ci", "totalevents"),
    *("sum", "overall", "pooled", "allstudies", "gesamt", "summe"),
}
_PERCENT = re.compile(r"%|per ?cent|(?<![a-z])pct", re.IGNORECASE)
_DECORATION = re.compile(
    r"\b(?:n|no\.?) ?\(%\)|\(n(?:, ?%)?\)|, n$|\b(?:no|nr)\.? of\b|^(?:no|nr)\. |\^\w+$|[¹²³⁰⁴-⁹]"
    r"|\b(?:number|num|of|in|the|group|arm|percent|percentage|pct)\b",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\deE]")  # a letter that no number holds


def key(name: object) -> str:
    """A name without its letter case, spaces and punctuation."""
    return _text_key(name if isinstance(name, str) else label(name))


@functools.lru_cache(4096)
def _text_key(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", label(text)).casefold())


def find_column(table: pd.DataFrame, name: str) -> str | None:
    """The column called `name`: exactly, or else but for case, spaces and punctuation."""
    found = [c for c in table if c == name] or [c for c in table if key(c) == key(name) != ""]
    if len(found) > 1:
        raise InputError(f'{len(found)} columns are called "{name}". Rename or remove all but one.')
    return found[0] if found else None


def require_column(table: pd.DataFrame, name: str, asked_by: str) -> str:
    """Like `find_column`, for a name that the user gave in the argument `asked_by`."""
    found = find_column(table, name)
    if found is None:
        raise InputError(
            f'{asked_by} names "{name}", but the columns are: {listing(table.columns, 30)}.'
        )
    return found


def match_columns(
    table: pd.DataFrame, known: Mapping[str, Collection[str]], columns: Columns | None = None
) -> dict[str, str]:
    """The table's name for each of our columns that it has.

    `known` lists the other names of each of ours. The user's `columns` comes first, then our own
    name, then the others; ``study`` is always looked for.
    """
    allowed = list(dict.fromkeys(["study", *known]))
    if not isinstance(columns, Mapping | None):
        raise InputError('columns must map our names to yours, such as {"study": "trial"}.')
    found = {}
    for ours, theirs in (columns or {}).items():
        if ours not in allowed:
            raise InputError(
                f'columns= maps our names to yours, and "{ours}" is not one of ours: '
                f"{', '.join(allowed)}."
            )
        found[ours] = require_column(table, theirs, "columns=")
    if len(set(found.values())) < len(found):
        raise InputError(f"columns= uses one column twice: {dict(columns or {})}.")
    for ours in allowed:
        if ours not in found:
            free = [name for name in table.columns.unique() if name not in found.values()]
            if match := _recognised(free, ours, known.get(ours, ())):
                found[ours] = require_column(table, match, "columns=")
    return found


def study_labels(table: pd.DataFrame, column: str | None) -> list[str]:
    """`row_labels`, of a table in which every row must be a study."""
    labels = row_labels(table, column)
    refuse_totals(labels)
    return labels


def refuse_totals(labels: list[str]) -> None:
    """Refuse a summary row, which would count patients twice. TOTAL, in capitals, is a trial."""
    for name in set(labels):
        if key(name) in TOTAL_LABELS and name != "TOTAL":
            raise InputError(
                f'The row "{name}" looks like a summary of other rows. Remove it or, if it is a '
                "study, add its year to its label."
            )


def row_labels(table: pd.DataFrame, column: str | None) -> list[str]:
    """The label of each row, empty where it has none. An author is followed by the year.

    With no such column, the index or the first column serves if it holds distinct names.
    """
    if column is None:
        for cells, enough in ((table.index, any), (table.iloc[:, 0], all)):
            if cells.dtype.kind in "iuf":
                continue
            labels = [label(cell) for cell in cells.tolist()]
            if len({*labels} - {""}) == len(labels) and enough(map(_WORD.search, labels)):
                return labels
        return [f"Study {row}" for row in range(1, len(table) + 1)]
    labels = [label(cell) for cell in table[column].tolist()]
    year = find_column(table, "year")
    if year is None or key(column) not in ("author", "authors", "firstauthor"):
        return labels
    years = map(label, table[year].tolist())
    return [a if not a or y in a else f"{a} {y}" for a, y in zip(labels, years, strict=True)]


def is_percentage(name: object) -> bool:
    """Whether a column's name speaks of percentages."""
    return bool(_PERCENT.search(label(name)))


@functools.lru_cache(4096)
def plain_key(name: str) -> str:
    """`key`, without the words, units and footnote marks that people add to a column's name."""
    return key(_DECORATION.sub(" ", label(name).replace("_", " ")))


@functools.cache
def _keys(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(key, names))


def _recognised(names: list[str], ours: str, others: Collection[str]) -> str | None:
    choices = [(name,) for name in STUDY_NAMES] if ours == "study" else [(ours,), tuple(others)]
    for reading in (key, plain_key):
        keys = {name: reading(name) for name in names}
        for choice in choices:
            found = [name for name in names if keys[name] in _keys(choice)]
            if len(found) > 1:
                found = [name for name in found if not is_percentage(name)] or found
            if len(found) > 1 and ours not in found:
                raise InputError(
                    f"Each of the columns {listing(found)} could be {ours}. "
                    f'Say which with columns={{"{ours}": "{found[0]}"}}.'
                )
            if found:
                return ours if ours in found else found[0]
    return None
