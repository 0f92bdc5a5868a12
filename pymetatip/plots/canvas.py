"""Makes, styles and saves figures without touching matplotlib's global settings."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from .. import checks
from ..errors import InputError
from ..files import PathLike, atomic_path
from ..results.base import Drawing
from ..results.text import counted

# Far enough apart in lightness to survive greyscale.
BLACK, GREY, PALE = "#000000", "#8c8c8c", "#e3e3e3"
BLUE, RED, DARK_RED = "#1f6fc5", "#f4776b", "#8f0d14"

# DejaVu has no Chinese, Japanese or Korean; matplotlib takes missing glyphs from later families.
_FALLBACK_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "PingFang SC",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "WenQuanYi Zen Hei",
    "Droid Sans Fallback",
)

STYLE: Any = {
    "font.family": ["DejaVu Sans", *(f for f in _FALLBACK_FONTS if f in get_font_names())],
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # a label such as $5_x$ is text
    "text.usetex": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
}


class Canvas:
    """Where a drawing goes: a figure of ours, or the user's own axes, with what they chose.

    Its methods are named as a figure's are. On the user's axes, they leave the figure alone.
    """

    def __init__(
        self,
        figure: Any,
        *,
        own_axes: Sequence[Axes] = (),
        measure: str | None = None,
        panels: Sequence[str] | None = None,
        inches: Sequence[float] = (),
    ) -> None:
        if inches:
            figure.set_size_inches(*inches)
        self._sized = bool(inches or own_axes)
        self.figure, self.own_axes = figure, list(own_axes)
        self.axes: list[Axes] = []
        self._columns = 0
        self._asked: dict[str, Any] = {"measure": measure, "panels": panels}

    def measure(self) -> str | None:
        """The measure that the user asked for, if any."""
        return self._asked.pop("measure")

    def panels(self, available: Collection[str], default: Sequence[str]) -> list[str]:
        """The panels to draw."""
        asked = self._asked.pop("panels") or default
        return [checks.choice("panels", name, available) for name in asked]

    def chose(self, option: str) -> bool:
        """Whether the user gave ``measure`` or ``panels``, and it is still to be used."""
        return self._asked.get(option) is not None

    def set_size_inches(self, width: float, height: float) -> None:
        """The size that suits the drawing."""
        if not self._sized:
            self.figure.set_size_inches(width, height)

    def grid(self, count: int, columns: int, **sharing: Any) -> list[Axes]:
        """`count` panels, row by row."""
        self._columns = columns
        if not self.own_axes:
            made = self.figure.subplots(-(-count // columns), columns, squeeze=False, **sharing)
            self.axes = list(made.flat)[:count]
            for spare in made.flat[count:]:
                spare.remove()
        elif len(self.own_axes) == count:
            self.axes = self.own_axes
        else:
            raise InputError(
                f"This figure has {counted(count, 'panel', 'panels')}, and ax has "
                f"{len(self.own_axes)}. Give one of your axes for each."
            )
        return self.axes

    def top_row(self) -> list[Axes]:
        """The panels that have none of ours above them."""
        return self.own_axes or self.axes[: self._columns]

    def subplots(self, rows: int = 1, columns: int = 1, **sharing: Any) -> Any:
        """One panel, or an array of them."""
        panels = np.array(self.grid(rows * columns, columns, **sharing))
        return panels.reshape(rows, columns).squeeze()[()]

    def legend(self, *entries: Any, loc: str, ncols: int = 1, **style: Any) -> None:
        """A legend outside the panels; or inside the last of the user's."""
        if self.own_axes:
            self.axes[-1].legend(*entries, **style | {"fontsize": 7})
            return
        legend = self.figure.legend(*entries, loc=loc, ncols=ncols, **style)
        if self._sized and ncols > 1 and legend.get_window_extent().width > self.figure.bbox.width:
            legend.remove()
            self.legend(*entries, loc=loc, ncols=ncols - 1, **style)

    def suptitle(self, text: str, **style: Any) -> None:
        """A heading."""
        if self.own_axes:
            self.axes[0].title.set(text=text, **style)
        else:
            self.figure.suptitle(text, wrap=True, **style)

    def supxlabel(self, text: str, **style: Any) -> None:
        """A footnote; on the user's axes, their caption must say it."""
        if not self.own_axes:
            self.figure.supxlabel(text, wrap=True, **style)

    def footnote(self, text: str) -> None:
        """A small one, at the left."""
        self.supxlabel(text, size=7, x=0.01, ha="left")

    def supylabel(self, text: str, **style: Any) -> None:
        """One label for every vertical axis."""
        if self.own_axes:
            self.axes[0].set_ylabel(text, **style)
        else:
            self.figure.supylabel(text, **style)


def render(
    draw: Drawing,
    result: Any,
    path: PathLike | None,
    *,
    measure: str | None = None,
    panels: str | Sequence[str] | None = None,
    size: Sequence[float] | None = None,
    title: str | None = None,
    ax: Any = None,
    dpi: float | None = None,
) -> Figure:
    """Draw `result` on the axes `ax`, into the file `path`, or else on a pyplot figure."""
    if path is not None:
        endings = [f".{ending}" for ending in FigureCanvasBase.get_supported_filetypes()]
        checks.choice("the figure's ending", Path(path).suffix.lower(), endings)
    if size is not None and (np.ndim(size) != 1 or len(size) != 2):
        raise InputError(f"size must be a width and a height, in inches; got {size!r}.")
    inches = [] if size is None else [checks.number("size, in inches,", x, 0, 200) for x in size]
    dpi = None if dpi is None else checks.number("dpi", dpi, 9, 2401)
    own_axes = [] if ax is None else list(np.ravel(ax))
    if ax is not None and not (own_axes and all(isinstance(axes, Axes) for axes in own_axes)):
        raise InputError(f"ax must be matplotlib axes, or a list of them; got {ax!r}.")
    figure = _figure(own_axes, shown=path is None)
    listed = [panels] if isinstance(panels, str) else None if panels is None else list(panels)
    canvas = Canvas(figure, own_axes=own_axes, measure=measure, panels=listed, inches=inches)
    with matplotlib.rc_context(STYLE):
        draw(result, canvas)
        for option in filter(canvas.chose, ("measure", "panels")):
            raise InputError(f"This figure has no choice of {option}. Leave {option}= out.")
        if title is not None:
            canvas.suptitle(title)
        if path is not None:
            with atomic_path(path) as scratch:
                figure.savefig(scratch, dpi=dpi)
    return figure


def _figure(own_axes: Sequence[Axes], shown: bool) -> Any:
    if own_axes:
        subfigure: Any = own_axes[0].figure
        return subfigure.figure
    if not shown:
        return Figure(layout="constrained")
    from matplotlib import pyplot

    # Made outside the style: in Jupyter the first figure changes settings that must last.
    return pyplot.figure(layout="constrained")
