"""Which figures each kind of result has."""

from collections.abc import Callable
from typing import Any

from ..results.base import Drawing, Result
from . import borrowing, prediction, review, sensitivity, tipping

_BY_KIND: dict[str, Callable[[Any], dict[str, Drawing]]] = {
    "tipping": tipping.drawings,
    "sensitivity": lambda _: {"sensitivity": sensitivity.draw_sensitivity},
    "review": lambda _: {"verdicts": review.draw_verdicts},
    "borrowing": borrowing.drawings,
    "prediction": prediction.drawings,
    "training": prediction.training_drawings,
}


def drawings(result: Result) -> dict[str, Drawing]:
    """The figures of `result` by name, the main one first."""
    return _BY_KIND[result.kind](result)
