"""Numbers, tables and paragraphs for printed results."""

import contextlib
import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar

WIDTH = 88
DIGITS = 3
_digits = ContextVar("digits", default=DIGITS)


@contextlib.contextmanager
def significant_digits(digits: int) -> Iterator[None]:
    """Within this block, `figure` and `interval` write so many significant figures."""
    before = _digits.set(digits)
    try:
        yield
    finally:
        _digits.reset(before)


def current_digits() -> int:
    """How many significant figures are being written."""
    return _digits.get()


def figure(value: float, digits: int | None = None) -> str:
    """A number to `digits` significant figures, without an exponent at everyday sizes."""
    digits = digits or current_digits()
    if math.isnan(value):
        return "-"
    if value == 0 or not 1e-5 <= abs(value) < 1e6:
        return f"{value:.{digits}g}"
    return f"{value:.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"


def interval(estimate: float, lower: float, upper: float) -> str:
    """An estimate with its interval."""
    return f"{figure(estimate)} ({figure(lower)} to {figure(upper)})"


def percent(proportion: float) -> str:
    """A probability as a percentage that never rounds to impossible or certain."""
    if proportion < 0.001:
        return "under 0.1%"
    return "over 99.9%" if proportion > 0.999 else f"{100 * proportion:.1f}%"


def listing(names: Iterable[object], most: int = 8, separator: str = ", ") -> str:
    """Names in a list, with a count for those beyond `most`."""
    labels = [str(name) for name in names]
    rest = f" and {len(labels) - most} more" if len(labels) > most else ""
    return separator.join(labels[:most]) + rest


def series(items: Iterable[str]) -> str:
    """Items joined as in a sentence: "a, b and c"."""
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def capitalised(text: str) -> str:
    """Text that starts a sentence; the rest of it keeps its case."""
    return text[:1].upper() + text[1:]


def counted(count: int, one: str, many: str) -> str:
    """A count with its noun."""
    return f"{count:,} {one if count == 1 else many}"


def paragraph(text: str, bullet: str = "") -> str:
    """Text wrapped to the report's width, hanging from `bullet`."""
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )


def columns(rows: Sequence[Sequence[str]]) -> str:
    """Rows of cells as indented, left-aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    padded = ("  ".join(c.ljust(w) for c, w in zip(row, widths, strict=True)) for row in rows)
    return "\n".join(f"  {line}".rstrip() for line in padded)
