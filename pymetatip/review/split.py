"""Splits a review, a long table, a list of sources or a folder into its meta-analyses."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ..data.cells import label, one_spelling
from ..data.columns import Columns, find_column, require_column
from ..data.tables import Analysis, Source
from ..errors import InputError
from ..results.text import listing
from ..rlink.objects import is_r_source
from ..sources.reading import read_source
from ..sources.tables.effects import require_columns
from ..sources.tables.other_columns import GROUPING_NAMES

MOST_ANALYSES = 100_000
SOURCE = "source"
"""The grouping column that tells the members of a list or a folder apart."""
_ENDINGS = (".csv", ".tsv", ".txt", ".gz", ".xlsx", ".xlsm", ".xls", ".ods", ".dta", ".rds")
_ENDINGS_OF_REVIEWS = (".rm5", ".zip")

By = str | Sequence[str] | None


def split_analyses(
    source: Any, by: By, columns: Columns | None, load_fit: Callable[[Any], Source]
) -> tuple[list[Analysis], list[str]]:
    """The analyses in the source's order, and notes on reading it.

    R objects cannot be sent to a worker, so `load_fit` reads those of a list here.
    """
    notes: list[str] = []
    members = _members(source, notes)
    if members is None:
        analyses = _of_one_source(read_source(source), by, columns, notes)
    else:
        analyses = [
            Analysis({SOURCE: name} | found.labels, found.source, found.error)
            for name, member in members.items()
            for found in _of_member(member, by, columns, load_fit, notes)
        ]
    _check_count(len(analyses))
    blank = dict.fromkeys((name for analysis in analyses for name in analysis.labels), "")
    return [Analysis(blank | a.labels, a.source, a.error) for a in analyses], list(
        dict.fromkeys(notes)
    )


def _members(source: Any, notes: list[str]) -> dict[str, Any] | None:
    """The sources in a list or a folder, by name; None if `source` is a single one."""
    if isinstance(source, str | os.PathLike) and (folder := Path(source).expanduser()).is_dir():
        return _files(folder, notes)
    if isinstance(source, Mapping):
        names, members = list(map(label, source)), list(source.values())
    elif isinstance(source, list | tuple) or tuple(getattr(source, "rclass", ())) == ("list",):
        members = list(source)
        given = list(getattr(source, "names", None) or [""] * len(members))
        names = [label(name) or _file_name(m) for name, m in zip(given, members, strict=True)]
    else:
        return None
    names = [name or str(place) for place, name in enumerate(names, 1)]
    if repeated := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise InputError(f"Several sources are called {listing(repeated)}. Give each its own name.")
    return dict(zip(names, members, strict=True))


def _file_name(member: Any) -> str:
    return os.fspath(member) if isinstance(member, str | os.PathLike) else ""


def _files(folder: Path, notes: list[str]) -> dict[str, Path]:
    try:
        # Excel marks an open workbook with a file whose name starts with ~$.
        paths = sorted(p for p in folder.iterdir() if not p.name.startswith((".", "~$")))
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error
    endings = (*_ENDINGS, *_ENDINGS_OF_REVIEWS)
    files = {p.name: p for p in paths if p.suffix.lower() in endings and p.is_file()}
    if not files:
        raise InputError(f"The folder {folder} holds no file that ends in {', '.join(endings)}.")
    if others := [path.name for path in paths if path.name not in files]:
        notes.append(f"Passed over, not being files of data: {listing(others, 50)}.")
    return files


def _of_member(
    member: Any,
    by: By,
    columns: Columns | None,
    load_fit: Callable[[Any], Source],
    notes: list[str],
) -> list[Analysis]:
    """The analyses of one source among several. One that cannot be read spoils only its own row."""
    try:
        if is_r_source(member) and not by:
            return [Analysis({}, load_fit(member))]
        content = read_source(member)
        if isinstance(content, Source) and not by and not _usual_groups(content.table):
            return [Analysis({}, content)]
        return _of_one_source(content, by, columns, notes)
    except InputError as error:
        return [Analysis({}, Source(pd.DataFrame()), str(error))]


def _of_one_source(
    content: Source | list[Analysis], by: By, columns: Columns | None, notes: list[str]
) -> list[Analysis]:
    if isinstance(content, list):
        if by or columns:
            raise InputError("A RevMan file defines its own analyses. Leave out by= and columns=.")
        return content
    notes += content.notes
    names = _grouping_columns(content.table, by, notes)
    labels = [one_spelling(content.table[name], name, notes) for name in names]
    table = content.table.drop(columns=names)
    require_columns(table, columns)  # one error, not one an analysis
    rows: dict[tuple[str, ...], list[int]] = {}
    for row, group in enumerate(zip(*labels, strict=True)):
        rows.setdefault(group, []).append(row)
    _check_count(len(rows))
    return [
        Analysis(dict(zip(names, g, strict=True)), Source(table.iloc[r], content.reference))
        for g, r in rows.items()
    ]


def _usual_groups(table: pd.DataFrame) -> list[str]:
    return [name for usual in GROUPING_NAMES if (name := find_column(table, usual))]


def _grouping_columns(table: pd.DataFrame, by: By, notes: list[str]) -> list[str]:
    if by:
        asked = [by] if isinstance(by, str) else by
        if isinstance(by, str) and find_column(table, by) is None:
            asked = by.split(",")
        return list(dict.fromkeys(require_column(table, label(name), "by=") for name in asked))
    names = _usual_groups(table)
    if not names:
        raise InputError(
            "Which columns tell the meta-analyses apart? Name them with by= (--by in a shell). "
            f"The columns are: {listing(table.columns, 30)}."
        )
    notes.append(f"The analyses were told apart by the columns: {listing(names)}.")
    return names


def _check_count(count: int) -> None:
    if not count:
        raise InputError(
            "There is nothing to analyse: the table has no rows, or the list is empty."
        )
    if count > MOST_ANALYSES:
        raise InputError(f"{count:,} analyses are past the limit of {MOST_ANALYSES:,}. Check by=.")
