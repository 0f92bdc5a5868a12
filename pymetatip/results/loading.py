"""Reads a saved result back, without Stan or R."""

import pkgutil
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from ..errors import InputError
from ..files import PathLike
from . import saving
from .base import Result

# By name, so that loading one kind of result imports no other analysis.
_CLASSES = {
    "borrowing": "pymetatip.borrowing.result:BorrowingResult",
    "prediction": "pymetatip.prediction.result:BorrowingPrediction",
    "training": "pymetatip.prediction.training_result:BorrowingTraining",
    "review": "pymetatip.review.result:ReviewResult",
    "tipping": "pymetatip.tipping.result:TippingResult",
    "sensitivity": "pymetatip.tipping.sensitivity_result:SensitivityResult",
}


def load(source: PathLike) -> Result:
    """Read a result from the file, or the text, that its ``to_json`` wrote."""
    if isinstance(source, str) and source.lstrip().startswith("{"):
        text = source
    else:
        try:
            text = Path(source).expanduser().read_text(encoding="utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise InputError(f"Cannot read the saved result {source}: {error}") from error
    return restored(text, {})


def restored(json: str, tables: Mapping[str, pd.DataFrame]) -> Result:
    """The result in `json`, brought up to today's format. R keeps its `tables` apart."""
    try:
        kind, saved_version, fields = saving.from_json(json)
        result_class = pkgutil.resolve_name(_CLASSES[kind])
        fields |= tables
        for version in range(saved_version, saving.FORMAT_VERSION):
            for step in result_class.migrations.get(version, ()):
                step(fields)
        return result_class(**fields)
    except (KeyError, TypeError) as error:
        raise InputError(
            f"This saved result is damaged, or from a later pymetatip ({error!r})."
        ) from error
