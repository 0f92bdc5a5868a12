"""The output folder, which is also the record of what is done."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from ..errors import InputError
from ..files import PathLike, write_text
from .job import Finished
from .result import ReviewResult

_LEDGER = ".pymetatip-review"
_OUTPUTS = ("summary.csv", "summary.xlsx", "index.html")


@dataclass(frozen=True)
class Folder:
    """The summaries, and ``results/NAME.json`` and ``reports/NAME.html`` of each analysis."""

    root: Path

    def row(self, name: str, needs_report: bool) -> dict[str, Any] | None:
        """The summary row of an analysis that is done, and whose files are all still there."""
        files = [self._result(name), *[self.root / report_path(name)] * needs_report]
        try:
            return (
                json.loads(self._row(name).read_bytes()) if all(map(Path.exists, files)) else None
            )
        except (OSError, ValueError):
            return None

    def saved_result(self, name: str) -> str | None:
        """The JSON of an analysis that is done, though its report may not be."""
        done = self.row(name, needs_report=False)
        return self._result(name).read_text(encoding="utf-8") if done else None

    def keep(self, finished: Finished) -> None:
        """Save an analysis. A failure leaves no record, so that the next run tries again."""
        if finished.result is not None:
            write_text(self._result(finished.name), finished.result)
            write_text(self._row(finished.name), json.dumps(finished.row))
        if finished.report is not None:
            write_text(self.root / report_path(finished.name), finished.report)

    def summarise(self, result: ReviewResult) -> None:
        """Write the tables and the overview."""
        table, workbook, overview = (self.root / name for name in _OUTPUTS)
        result.save_table(table)
        result.save_table(workbook)
        result.report(overview)

    def _result(self, name: str) -> Path:
        return self.root / "results" / f"{name}.json"

    def _row(self, name: str) -> Path:
        return self.root / _LEDGER / f"{name}.json"


def report_path(name: str) -> str:
    """Where an analysis's report is, from the folder."""
    return f"reports/{name}.html"


@contextmanager
def open_folder(path: PathLike) -> Iterator[Folder]:
    """Take sole use of the folder, unless that would replace somebody else's files."""
    root = Path(path).expanduser().resolve()
    parts = [root / name for name in (_LEDGER, "results", "reports")]
    lock = filelock.FileLock(root / _LEDGER / "lock", blocking=False)
    try:
        if not parts[0].exists() and (taken := [n for n in _OUTPUTS if (root / n).exists()]):
            raise InputError(f"{root / taken[0]} would be overwritten. Choose another folder.")
        for part in parts:
            part.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout as error:
        raise InputError(
            f"Another review is writing to {root}. Wait, or choose another."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot write to {root}: {error.strerror}. Choose another.") from error
    try:
        for interrupted in [scratch for part in parts for scratch in part.glob(".writing-*")]:
            shutil.rmtree(interrupted, ignore_errors=True)
        yield Folder(root)
    finally:
        lock.release()
