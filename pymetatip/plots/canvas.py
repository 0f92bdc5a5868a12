"""Makes, styles and saves figures without touching matplotlib's global settings."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from .. import checks
from ..files import PathLike, atomic_path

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
    "savefig.dpi": 300,
}


def render(draw: Callable[[Any, Figure], None], result: Any, path: PathLike | None) -> Figure:
    """Draw `result`: into the file `path`, or else on a pyplot figure, ready to be shown."""
    if path is None:
        from matplotlib import pyplot

        # Made outside the style: in Jupyter the first figure changes settings that must last.
        figure = pyplot.figure(layout="constrained")
    else:
        checks.choice("the figure's ending", Path(path).suffix.lower(), (".png", ".svg", ".pdf"))
        figure = Figure(layout="constrained")
    with matplotlib.rc_context(STYLE):
        draw(result, figure)
        if path is not None:
            with atomic_path(path) as scratch:
                figure.savefig(scratch)
    return figure
