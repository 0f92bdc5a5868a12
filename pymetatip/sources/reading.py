"""The table, or the many analyses, in whatever the user passed."""

import dataclasses
import os
import re
from pathlib import Path
from typing import Any

import pandas as pd

from ..data.cells import label
from ..data.tables import Analysis, Source
from ..errors import InputError
from ..results.text import listing
from ..rlink.objects import is_r_source
from .files import formats, workbooks
from .r_fits.frames import r_table
from .revman import outcomes as revman_outcomes
from .revman import parsing as revman

_STATA = re.compile(rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01\0")
_WITH_PART = re.compile(r"(.+\.(?:xls[xm]?|ods|rm5|zip|csv))#(.+)", re.IGNORECASE)


def read_table(source: Any) -> Source:
    """The table in `source`, with tidy column names and its cells as they were typed."""
    content = read_source(source)
    if isinstance(content, Source):
        return content
    candidates = [a for a in content if "events_t" in a.source.table] or content
    if len(candidates) > 1:
        raise InputError(
            f"The review holds several analyses: {listing(map(_title, candidates))}. Choose one "
            f'by adding its number to the path, as in "FILE#{candidates[0].labels["analysis"]}", '
            "or analyse them all with `pymetatip review` or run_review."
        )
    chosen = candidates[0]
    if chosen.error:
        raise InputError(f"Analysis {_title(chosen)}: {chosen.error}")
    note = f"This is the review's analysis {_title(chosen)}."
    return dataclasses.replace(chosen.source, notes=(note, *chosen.source.notes))


def read_source(source: Any) -> Source | list[Analysis]:
    """A table; or the analyses of a review, if `source` is in one of Cochrane's formats.

    A path may end in ``#SHEET`` or ``#NUMBER`` to choose a sheet or an analysis.
    """
    part = None
    content: Source | list[revman_outcomes.Outcome]
    if isinstance(source, Source):
        content = source
    elif is_r_source(source):
        content = r_table(source)
    elif isinstance(source, pd.DataFrame):
        content = _frame_source(source)
    elif isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if not path.exists() and (split := _WITH_PART.fullmatch(str(path))):
            path, part = Path(split[1]), split[2]
        data = formats.read_bytes(path)
        if workbooks.is_workbook(data):
            content, part = workbooks.workbook_table(data, part), None
        else:
            content = _parsed(data)
    else:
        raise InputError(
            f"Cannot read data from a {type(source).__name__}. Pass a pandas DataFrame, an R "
            "object, or the path of a CSV, Excel, RevMan or .rds file."
        )
    outcomes = revman.table_outcomes(content.table) if isinstance(content, Source) else content
    if outcomes is not None:
        return _chosen([a for outcome in outcomes for a in revman_outcomes.analyses(outcome)], part)
    if part is not None:
        raise InputError(f'The file is a plain table, with no part "{part}". Remove "#{part}".')
    assert isinstance(content, Source)
    return content


def _frame_source(frame: pd.DataFrame) -> Source:
    """A frame that `read_arms` made keeps its control and its notes."""
    table = frame.rename(columns=label)
    table.attrs = {}
    notes = frame.attrs.get("notes")
    return Source(
        table,
        label(frame.attrs.get("reference")),
        notes=tuple(map(str, notes)) if isinstance(notes, list | tuple) else (),
    )


def _parsed(data: bytes) -> Source | list[revman_outcomes.Outcome]:
    if _STATA.match(data):
        return formats.stata_table(data)
    formats.refuse_other_formats(data)
    if data.startswith(b"PK\x03\x04"):
        return revman.package_outcomes(data)
    start = data[:200].replace(b"\0", b"")
    if b"<?xml" in start or b"COCHRANE_REVIEW" in start:
        return revman.rm5_outcomes(data)
    return formats.csv_table(data)


def _chosen(analyses: list[Analysis], number: str | None) -> list[Analysis]:
    if not analyses:
        raise InputError("The review holds no analyses. Add its data in RevMan first.")
    if number is None:
        return analyses
    chosen = [a for a in analyses if f"{a.labels['analysis']}.".startswith(f"{number}.")]
    if not chosen:
        raise InputError(
            f"The review has no analysis {number}. It has: {listing(map(_title, analyses), 30)}."
        )
    return chosen


def _title(analysis: Analysis) -> str:
    names = filter(None, (analysis.labels["outcome"], analysis.labels["subgroup"]))
    return f"{analysis.labels['analysis']} ({': '.join(names)})"
