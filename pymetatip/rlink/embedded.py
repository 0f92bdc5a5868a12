"""The R that rpy2 embeds. Its low-level interface needs no converter, and starts sooner."""

import functools
import os
from importlib.resources import files
from typing import Any

import numpy as np

from ..errors import EngineError
from .serializing import serialized


def run_extractor(name: str, source: Any) -> bytes:
    """The packed answer of an extractor, for an rpy2 object or the path of an .rds file."""
    if isinstance(source, str | os.PathLike):
        source = _rinterface().baseenv["rawToChar"](_raw(os.fsencode(source)))
    # Inside a list, a call or a symbol stays a value; as an argument R would evaluate it.
    packed = _shared_code()["run_listed"](name, _rinterface().ListSexpVector([source]))
    return np.asarray(packed).tobytes()


def to_r(value: Any) -> Any:
    """`value` as an object of rpy2's low-level interface."""
    return _rinterface().baseenv["unserialize"](_raw(serialized(value)))


def _raw(contents: bytes) -> Any:
    raw = _rinterface().baseenv["raw"](len(contents))
    np.asarray(raw)[:] = np.frombuffer(contents, np.uint8)  # rpy2 would copy a byte at a time
    return raw


@functools.cache
def _rinterface() -> Any:
    try:
        from rpy2 import rinterface

        rinterface.initr()
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        raise EngineError(
            f"R objects and .rds files need R and rpy2, which did not start ({error}). Put R on "
            'PATH and run `pip install ".[r]"`, or save the table as CSV.'
        ) from error
    return rinterface


@functools.cache
def _shared_code() -> Any:
    """A private R environment that holds the code shared with the R package."""
    rinterface = _rinterface()
    environment = rinterface.baseenv["new.env"](parent=rinterface.baseenv)
    code = [
        file.read_text(encoding="utf-8")
        for file in (files("pymetatip.r_bridge") / "R").iterdir()
        if file.name.startswith(("wire", "extract"))
    ]
    code.append("run_listed <- function(name, listed) run_extractor(name, listed[[1]])")
    rinterface.baseenv["eval"](rinterface.parse("\n".join(code)), environment)
    return environment
