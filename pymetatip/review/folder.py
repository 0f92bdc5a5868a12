"""The output folder, which is also the record of what is done."""

import hashlib
import itertools
import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from ..data.tables import Analysis
from ..errors import InputError
from ..files import PathLike, check_output, write_text
from .job import Finished
from .result import ReviewResult

_LEDGER = ".pymetatip-review"
_OUTPUTS = ("summary.csv", "summary.xlsx", "index.html")


@dataclass(frozen=True)
class Folder:
    """The summaries, and ``results/NAME.json`` and ``reports/NAME.html`` of each analysis."""

    root: Path

    def claim(self, origin: str, analyses: Mapping[str, Analysis]) -> list[str]:
        """Take the folder for `analyses`, from the file `origin`, and say what was set aside.

        Another review is refused. An edited one may go on, and its earlier summary is kept.
        """
        record = self.root / _LEDGER / "review"
        labels = [list(analysis.labels.values()) for analysis in analyses.values()]
        now = {"origin": origin, "names": sorted(analyses), "labels": labels}
        before = _read(record)
        written = [self.root / name for name in _OUTPUTS if (self.root / name).exists()]
        for path in written:
            check_output(path)
        notes = []
        if written and before.get("names") != now["names"]:
            if before.keys() == now.keys() and _is_another_review(before, now):
                raise InputError(
                    f"{self.root} holds another review, whose summary would be replaced. Choose "
                    "another folder, or delete this one."
                )
            notes.append(
                f"The earlier summary in this folder is kept as {self._set_aside(written)}."
            )
        write_text(record, json.dumps(now))
        return notes

    def row(self, name: str, needs_report: bool) -> dict[str, Any] | None:
        """The summary row of an analysis that is done, and whose files are as they were written."""
        record = _read(self._row(name))
        try:
            whole = record["result"] == _digest(
                json.dumps(record["row"]), _text(self._result(name))
            )
            if whole and needs_report:
                whole = record["report"] == _digest(_text(self.root / report_path(name)))
        except OSError, ValueError, KeyError:
            return None
        return record["row"] if whole else None

    def saved_result(self, name: str) -> str | None:
        """The JSON of an analysis that is done, though its report may not be."""
        return _text(self._result(name)) if self.row(name, needs_report=False) else None

    def keep(self, finished: Finished) -> None:
        """Save an analysis. A failure leaves no record, so that the next run tries again."""
        if finished.result is None:
            return
        write_text(self._result(finished.name), finished.result)
        record = {"row": finished.row, "result": _digest(json.dumps(finished.row), finished.result)}
        if finished.report is not None:
            write_text(self.root / report_path(finished.name), finished.report)
            record["report"] = _digest(finished.report)
        write_text(self._row(finished.name), json.dumps(record))

    def summarise(self, result: ReviewResult) -> None:
        """Write the tables and the overview."""
        table, workbook, overview = (self.root / name for name in _OUTPUTS)
        result.save_table(table)
        result.save_table(workbook)
        result.report(overview)

    def _set_aside(self, paths: list[Path]) -> str:
        """Number the files, in place so that their links still work, and give the first's name."""
        for number in itertools.count(1):
            numbered = [path.with_stem(f"{path.stem}-{number}") for path in paths]
            if not any(map(Path.exists, numbered)):
                break
        for path, aside in zip(paths, numbered, strict=True):
            path.rename(aside)
        return numbered[0].name

    def _result(self, name: str) -> Path:
        return self.root / "results" / f"{name}.json"

    def _row(self, name: str) -> Path:
        return self.root / _LEDGER / f"{name}.json"


def _is_another_review(before: dict[str, Any], now: dict[str, Any]) -> bool:
    if set(before["names"]) & set(now["names"]):
        return False
    moved = before["origin"] and now["origin"] and before["origin"] != now["origin"]
    return bool(moved) or set(map(tuple, before["labels"])).isdisjoint(map(tuple, now["labels"]))


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _read(path: Path) -> dict[str, Any]:
    """A record of ours; empty if it is missing or damaged."""
    try:
        record = json.loads(_text(path))
    except OSError, ValueError:
        return {}
    return record if isinstance(record, dict) else {}


def _digest(*texts: str) -> str:
    return hashlib.sha256("".join(texts).encode()).hexdigest()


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
