"""The behaviour that every result shares."""

import dataclasses
import functools
import importlib.metadata
import platform
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from .. import checks
from ..files import PathLike, write_text
from . import saving
from .findings import Findings
from .text import DIGITS, significant_digits

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Drawing = Callable[[Any, Any], None]
"""Draws a result on a `plots.canvas.Canvas`."""
Migration = Callable[[dict[str, Any]], None]
"""Changes the fields of a saved result in place, towards the next format."""


_version = functools.cache(importlib.metadata.version)


def installed_versions(*packages: str, **others: str) -> dict[str, str]:
    """The versions that a result records: ours, Python's, those of `packages`, and `others`."""
    names = ("pymetatip", "numpy", *packages)
    found = {name: _version(name) for name in names}
    return found | {"python": platform.python_version()} | others


def presentation() -> Any:
    """The one way from a result down to figures, reports and R, which load only when used."""
    from ..report import presentation

    return presentation


@dataclasses.dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result(ABC):
    """A finished analysis. Each field is a data frame or plain JSON data, so all are saved."""

    kind: ClassVar[str]
    """The name under which results of this class are saved."""
    migrations: ClassVar[Mapping[int, Sequence[Migration]]] = {}
    """For each earlier format, the steps that bring its fields to the next."""

    settings: dict[str, Any]
    """The arguments as they were used, with priors and seed."""
    versions: dict[str, str]
    notes: list[str]
    """Every default, correction and dropped row that the user should know of."""

    @abstractmethod
    def findings(self) -> Findings:
        """What the result says, as data. Every way of showing it renders these."""

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return str(self)

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def to_text(self, digits: int = DIGITS) -> str:
        """A short report that leads with the verdict, with `digits` significant figures."""
        return self._findings_to(digits).as_text()

    def to_markdown(self, digits: int = DIGITS) -> str:
        """The same as Markdown, with real tables."""
        return self._findings_to(digits).as_markdown()

    def paragraphs(self, digits: int = DIGITS) -> dict[str, str]:
        """Methods and results, ready to paste into a paper."""
        return self._findings_to(digits).paragraphs()

    def citations(self) -> list[str]:
        """The works that the paragraphs cite."""
        return list(self.findings().citations)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every data frame, by name, the main one first."""
        return {k: v for k, v in self._fields().items() if isinstance(v, pd.DataFrame)}

    def drawings(self) -> dict[str, Drawing]:
        """The figures that this result has, by name, the main one first."""
        return presentation().drawings(self)

    def plot(
        self,
        kind: str | None = None,
        path: PathLike | None = None,
        *,
        measure: str | None = None,
        panels: str | Sequence[str] | None = None,
        size: Sequence[float] | None = None,
        title: str | None = None,
        ax: Any = None,
        dpi: float = 300,
    ) -> "Figure":  # noqa: UP037 (quoted, so that inspect.signature needs no matplotlib)
        """Draw the main figure, or the one named `kind`.

        Parameters
        ----------
        path
            A file to save it in, in any format that matplotlib writes.
        measure
            The measure to draw, such as ``"RR"``; by default that of the verdict.
        panels
            The panels to draw and their order. An unknown name lists the others.
        size
            The width and height, in inches.
        title
            A title above it.
        ax
            Your own matplotlib axes to draw on, one for each panel.
        dpi
            The resolution of a saved image.
        """
        drawings = self.drawings()
        name = next(iter(drawings)) if kind is None else checks.choice("kind", kind, drawings)
        chosen = {"measure": measure, "panels": panels, "size": size, "title": title, "ax": ax}
        return presentation().render(drawings[name], self, path, dpi=dpi, **chosen)

    def plot_data(self, kind: str | None = None, measure: str | None = None) -> dict[str, Any]:
        """A figure's numbers, as a tidy frame under ``data``, and its labels, to draw your way."""
        return presentation().plot_data(self, kind, measure)

    def to_r(self) -> Any:
        """A named R list of R data frames."""
        return presentation().to_r_list(self.tables())

    def to_json(self, path: PathLike | None = None) -> str:
        """The whole result as JSON, also written to `path` if given; `load` reads it back."""
        text = saving.to_json(self.kind, self._fields())
        if path is not None:
            write_text(path, text)
        return text

    def report(self, path: PathLike) -> None:
        """Write a self-contained HTML report."""
        presentation().write_report(self, path)

    def _findings_to(self, digits: int) -> Findings:
        with significant_digits(checks.whole_number("digits", digits, 1, 15)):
            return self.findings()

    def _fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
