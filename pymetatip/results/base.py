"""The behaviour that every result shares."""

import dataclasses
import functools
import importlib.metadata
import platform
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from .. import checks
from ..files import PathLike, write_text
from . import saving

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Drawing = Callable[[Any, "Figure"], None]
"""Sizes an empty figure and draws a result on it."""


_version = functools.cache(importlib.metadata.version)


def installed_versions(*packages: str, **others: str) -> dict[str, str]:
    """The versions that a result records: ours, Python's, those of `packages`, and `others`."""
    names = ("pymetatip", "numpy", *packages)
    found = {name: _version(name) for name in names}
    return found | {"python": platform.python_version()} | others


@dataclasses.dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result(ABC):
    """A finished analysis. Each field is a data frame or plain JSON data, so all are saved."""

    kind: ClassVar[str]
    """The name under which results of this class are saved."""

    settings: dict[str, Any]
    """The arguments as they were used, with priors and seed."""
    versions: dict[str, str]
    notes: list[str]
    """Every default, correction and dropped row that the user should know of."""

    @abstractmethod
    def __str__(self) -> str:
        """A short report that ends in the verdict."""

    @abstractmethod
    def drawings(self) -> dict[str, Drawing]:
        """The figures that this result has, by name, the main one first."""

    def __repr__(self) -> str:
        return str(self)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every data frame, by name, the main one first."""
        return {k: v for k, v in self._fields().items() if isinstance(v, pd.DataFrame)}

    def plot(self, kind: str | None = None, path: PathLike | None = None) -> "Figure":
        """Draw the main figure, or the one named `kind`; save it if `path` is given.

        The ending of `path` chooses PNG, SVG or PDF.
        """
        from ..plots.canvas import render

        drawings = self.drawings()
        name = next(iter(drawings)) if kind is None else checks.choice("kind", kind, drawings)
        return render(drawings[name], self, path)

    def to_r(self) -> Any:
        """A named R list of R data frames."""
        from ..rlink.frames import to_r_list

        return to_r_list(self.tables())

    def to_json(self, path: PathLike | None = None) -> str:
        """The whole result as JSON, also written to `path` if given; `load` reads it back."""
        text = saving.to_json(self.kind, self._fields())
        if path is not None:
            write_text(path, text)
        return text

    def report(self, path: PathLike) -> None:
        """Write a self-contained HTML report."""
        from ..report.page import write_report

        write_report(self, path)

    def _fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
