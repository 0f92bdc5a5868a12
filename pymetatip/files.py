"""Writing a file so that it is either whole or untouched, and never in place of an input."""

import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError

PathLike = str | os.PathLike[str]


HTML, JSON = (".html", ".htm"), (".json",)

_inputs: set[tuple[int, ...]] = set()


def protect_input(path: PathLike) -> None:
    """Keep this process from replacing a file that it reads data from, under any of its names."""
    if identity := _identity(path):
        _inputs.add(identity)


def check_output(path: PathLike, endings: Collection[str] = ()) -> None:
    """Refuse to write over an input, or under an ending other than `endings`, if it has one."""
    target = Path(path).expanduser()
    if _identity(target) in _inputs:
        raise InputError(
            f"{target} holds your data, and would be overwritten. Choose another name."
        )
    if endings and target.suffix and target.suffix.lower() not in endings:
        raise InputError(
            f"Cannot write {target}: its ending must be {' or '.join(endings)}, as its format is."
        )


def _identity(path: PathLike) -> tuple[int, ...]:
    try:
        status = Path(path).expanduser().stat()
    except OSError, ValueError:
        return ()
    return status.st_dev, status.st_ino, status.st_mtime_ns


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path of the same name, which replaces `path` if the block succeeds."""
    target = Path(path).expanduser()
    check_output(target)
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".writing-") as folder:
            scratch = Path(folder) / target.name
            yield scratch
            scratch.replace(target)
    except OSError as error:
        raise InputError(
            f"Cannot write {target}: {error.strerror}. Choose a file in a writable folder."
        ) from error


def write_text(path: PathLike, text: str) -> None:
    """Write a page of HTML, or else JSON, atomically."""
    check_output(path, HTML if text.lstrip().startswith("<") else JSON)
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
