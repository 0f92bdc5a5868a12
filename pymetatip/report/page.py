"""Any result as one self-contained HTML page."""

import base64
import functools
import inspect
import io
import math
import threading
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import jinja2
import matplotlib
import pandas as pd
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from ..files import PathLike, write_text
from ..plots.canvas import STYLE, Canvas
from ..plots.tipping import brief_drawings
from ..results.base import Drawing, Result
from ..results.findings import verdict_in_words
from ..results.text import figure
from .overview import overview

_DRAWING = threading.Lock()  # matplotlib's settings are global, and Dask workers have threads
_LONG = 120  # rows
_PAGES = {"review": overview}


def write_report(result: Result, path: PathLike) -> None:
    """Write the report of `result`."""
    page = _PAGES.get(result.kind, lambda _result, _path: {})(result, path)
    write_text(path, report_html(result, **page))


def report_html(
    result: Any,
    subject: str = "",
    *,
    brief: bool = False,
    template: str = "report.html",
    **extras: Any,
) -> str:
    """The report of `result`, which `subject` tells apart from others of its kind.

    A `brief` one, of a tipping result, has all the findings but only the main figure and the
    short tables. Drawing them all would take three times as long as the analysis.
    """
    findings, drawings = result.findings(), result.drawings()
    tables = {name: frame for name, frame in result.tables().items() if len(frame)}
    if brief:
        drawings = brief_drawings(result)
        tables = {n: frame for n, frame in tables.items() if len(frame) <= _LONG or n == "data"}
    return (
        _templates()
        .get_template(template)
        .render(
            findings=findings,
            subject=subject,
            verdict=verdict_in_words(findings.verdict),
            look=findings.verdict.replace("_", "-"),
            figures=[_figure(name, draw, result) for name, draw in drawings.items()],
            paragraphs=findings.paragraphs(),
            tables={name: _table(frame) for name, frame in tables.items()},
            brief=brief,
            settings=list(_flattened(result.settings)),
            versions=result.versions,
            **extras,
        )
    )


@functools.cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("pymetatip.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _figure(name: str, draw: Drawing, result: Result) -> dict[str, str]:
    """As an SVG image, whose text the browser sets in fonts that cover every script."""
    image = io.BytesIO()
    style = STYLE | {"svg.hashsalt": name, "font.family": [*STYLE["font.family"], "sans-serif"]}
    with _DRAWING, matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        page = FigureCanvasSVG(Figure(dpi=72, layout="constrained"))
        draw(result, Canvas(page.figure))
        # Once, here: saving a figure that has a layout engine draws it twice.
        if layout := page.figure.get_layout_engine():
            layout.execute(page.figure)
            page.figure.set_layout_engine("none")
        page.print_svg(image, metadata={"Date": None})
    summary = (inspect.getdoc(getattr(draw, "func", draw)) or name).split("\n\n")[0]
    return {
        "name": name,
        "caption": " ".join(summary.replace("`", "").split()),
        "source": "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode(),
    }


def _table(frame: pd.DataFrame) -> dict[str, Any]:
    if "verdict" in frame:
        frame = frame.assign(verdict=frame["verdict"].map(verdict_in_words, na_action="ignore"))
    return {
        "long": len(frame) > _LONG,
        "names": list(frame.columns),
        "numeric": [dtype.kind in "iuf" for dtype in frame.dtypes],
        "rows": [[_cell(value) for value in row] for row in frame.itertuples(index=False)],
    }


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float) and math.isfinite(value):
        return f"{value:g}" if value == round(value, 3) and abs(value) < 1000 else figure(value, 4)
    return str(value)


def _flattened(settings: Mapping[Any, Any], within: str = "") -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{within}{name}: ")
        elif isinstance(value, list) and value and isinstance(value[0], Mapping):
            yield from _flattened(dict(enumerate(value, 1)), f"{within}{name}: ")
        elif value not in (None, []):
            listed = value if isinstance(value, list | tuple) else [value]
            yield f"{within}{name}", ", ".join(map(str, listed))
