"""One analysis of a review, as a worker runs it. Workers write no files: they may be remote."""

import dataclasses
import hashlib
import importlib.metadata
import json
import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..data.cells import label
from ..data.tables import Analysis
from ..errors import EngineError, InputError
from ..results.base import presentation
from ..results.loading import load
from .result import failed_row, summary_row


@dataclass(frozen=True)
class Job:
    """An analysis and everything needed to run it."""

    name: str
    analysis: Analysis
    options: dict[str, Any]
    report: bool
    saved: str | None = None
    """The result's JSON, if only its report remains to be made."""


@dataclass(frozen=True)
class Finished:
    """What a job gives back."""

    name: str
    row: dict[str, Any]
    result: str | None = None
    report: str | None = None


def job_name(analysis: Analysis, options: dict[str, Any]) -> str:
    """A file name that changes with anything that would change the result."""
    version = importlib.metadata.version("pymetatip")
    inputs = [analysis, options, version]
    digest = hashlib.sha256(json.dumps(inputs, sort_keys=True, default=_plain).encode())
    plain = unicodedata.normalize("NFKD", " ".join(analysis.labels.values()))
    words = re.findall("[a-z0-9]+", plain.encode("ascii", "ignore").decode().lower())
    return f"{'-'.join(words)[:60].rstrip('-') or 'analysis'}-{digest.hexdigest()[:12]}"


def _plain(value: Any) -> Any:
    """What JSON has no form for, in one that is the same in every run."""
    if dataclasses.is_dataclass(value):
        return vars(value)
    if not isinstance(value, pd.DataFrame):
        return repr(value)
    rows = [value.columns, *value.to_numpy(object).tolist()]
    rows += [column.cat.categories for _, column in value.select_dtypes("category").items()]
    if value.index.dtype.kind not in "iuf":  # it may label the studies
        rows.append(value.index)
    return [list(map(label, row)) for row in rows]


def run_job(job: Job, cores: int) -> Finished:
    """Analyse on `cores` cores. Whatever goes wrong becomes this analysis's reason."""
    from ..engine import limit_cores
    from ..tipping.analysis import tipping_point

    if job.analysis.error:
        return Finished(job.name, failed_row(job.analysis.error))
    try:
        with limit_cores(cores):
            result = (
                load(job.saved) if job.saved else tipping_point(job.analysis.source, **job.options)
            )
        report = _report(result, job.analysis) if job.report else None
        return Finished(job.name, summary_row(result), result.to_json(), report)
    except (InputError, EngineError) as error:
        return Finished(job.name, failed_row(str(error)))
    except Exception as error:
        return Finished(job.name, failed_row(f"A fault in pymetatip; please report it: {error!r}"))


def _report(result: Any, analysis: Analysis) -> str:
    subject = " · ".join(filter(None, analysis.labels.values()))
    return presentation().report_html(result, subject, brief=True)
