"""Tipping points for every meta-analysis in a review."""

import os
import sys
from collections.abc import Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import checks, engine
from ..data.columns import Columns
from ..data.tables import Analysis
from ..engine.progress import Progress
from ..errors import InputError
from ..files import PathLike
from ..models.priors import PaperPriors
from ..results.base import installed_versions
from ..tipping.analysis import load_source
from ..tipping.options import Options
from .folder import Folder, open_folder, report_path
from .job import Job, job_name
from .result import COLUMNS, ReviewResult, ranked, settings_used
from .split import split_analyses
from .workers import finished_jobs


def run_review(
    source: Any,
    *,
    by: str | Sequence[str] | None = None,
    out: PathLike | None = None,
    columns: Columns | None = None,
    reference: str | None = None,
    cores: int | None = None,
    dask: Any = None,
    reports: bool = True,
    progress: bool = True,
    **options: Any,
) -> ReviewResult:
    """Find the tipping points of every meta-analysis in a review or a long table.

    Parameters
    ----------
    source
        A RevMan 5 file or its CSV export, a Cochrane data package, or any table that
        `tipping_point` takes with columns that tell its meta-analyses apart. Or a folder of files,
        or a list or dictionary of R fits, tables and paths.
    by
        Those columns. By default, whichever of ``review, comparison, analysis, outcome`` exist.
    out
        A folder for the summary as CSV and Excel, an overview page, and each analysis's result
        and report. Run again with the same folder to go on after an interruption. Without it,
        only the summary is kept.
    columns, reference
        As in `tipping_point`.
    cores
        How many of this machine's cores to use; by default, all.
    dask
        The address of a Dask scheduler, or a cluster or client, to use instead.
    reports
        Whether to write a report of each analysis into `out`.
    progress
        Whether to show progress on standard error.
    **options
        Any other argument of `tipping_point`, for every analysis.

    Returns
    -------
    ReviewResult
        Its ``summary`` has a row for each analysis, most fragile first. An analysis that could
        not run has the reason in ``error``.
    """
    options |= {"columns": columns, "reference": reference}
    checked = Options.named(options)
    settings = _settings(checked)
    cores = engine.cores() if cores is None else checks.whole_number("cores", cores, 1, 4096)
    if out is not None and _origin(out) == _origin(source):
        raise InputError("out= is where the data are. Choose another folder.")
    analyses, notes = split_analyses(source, by, columns, lambda fit: load_source(fit, checked))
    groups = list(analyses[0].labels)
    if clash := [name for name in groups if name in COLUMNS]:
        raise InputError(
            f'The summary has its own column "{clash[0]}". Rename that grouping column.'
        )
    if dask is None:
        engine.versions()  # without Stan, one error and not one an analysis
    named = {job_name(analysis, settings): analysis for analysis in analyses}
    with nullcontext() if out is None else open_folder(out) as folder:
        if folder:
            notes += folder.claim(_origin(source), named)
        reports = bool(reports and folder)
        rows = _rows(named, options, folder, reports, cores, dask, progress)
        table = [
            rows[name] | a.labels | _link(name, rows[name], reports) for name, a in named.items()
        ]
        place = {"by": groups, "out": folder and str(folder.root)}
        result = ReviewResult(
            summary=ranked(pd.DataFrame(table), groups),
            settings=settings | settings_used(rows.values()) | place,
            versions=installed_versions("joblib", **engine.versions()),
            notes=notes,
        )
        if folder:
            folder.summarise(result)
    return result


def _origin(source: Any) -> str:
    """The full path of a file or a folder; empty for any other source."""
    return str(Path(source).expanduser().resolve()) if isinstance(source, str | os.PathLike) else ""


def _settings(checked: Options) -> dict[str, Any]:
    """Every option of `tipping_point`, checked, as plain data."""
    given = vars(checked) | {"level": checked.criteria().level}
    given["priors"] = "paper" if isinstance(checked.priors, PaperPriors) else "default"
    given["priors"] = checked.priors.written() or given["priors"]
    return {name: np.asarray(value).tolist() for name, value in given.items()}


def _rows(
    named: dict[str, Analysis],
    options: dict[str, Any],
    folder: Folder | None,
    reports: bool,
    cores: int,
    dask: Any,
    progress: bool,
) -> dict[str, dict[str, Any]]:
    """The summary row of each analysis, running those that the folder does not hold."""
    rows = {name: row for name in named if folder and (row := folder.row(name, reports))}
    waiting = [name for name in named if name not in rows]
    if not waiting:
        return rows
    # Largest first, so that no core is left alone with a long one at the end.
    waiting.sort(key=lambda name: -len(named[name].source.table))
    jobs = (
        Job(name, named[name], options, reports, folder.saved_result(name) if folder else None)
        for name in waiting
    )
    bar = Progress(
        desc="Analyses",
        total=len(named),
        initial=len(rows),
        unit="",
        disable=not progress,
        mininterval=0.5 if sys.stderr.isatty() else 10,
    )
    with bar, closing(finished_jobs(jobs, len(waiting), cores, dask)) as results:
        for finished in results:
            if folder:
                folder.keep(finished)
            rows[finished.name] = finished.row
            bar.update()
    return rows


def _link(name: str, row: dict[str, Any], reports: bool) -> dict[str, str]:
    return {"report": report_path(name) if reports and not row["error"] else ""}
