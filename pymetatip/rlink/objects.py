"""Tells R sources from others, and runs an extractor on them. Importing this starts no R."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from . import wire


@dataclass(frozen=True)
class HostObject:
    """An object in the R process that is calling this Python through the R package."""

    run_extractor: Callable[[str], dict[str, Any]]


def is_r_source(source: object) -> bool:
    """Whether `source` is an rpy2 object, an object sent by the R package, or an .rds path."""
    if isinstance(source, str | os.PathLike):
        return str(source).lower().endswith(".rds")
    return isinstance(source, HostObject) or type(source).__module__.startswith("rpy2.")


def extract(source: Any, extractor: str) -> Any:
    """What the R function `extractor`, in ``r_bridge/R/extract*.R``, finds in `source`."""
    if isinstance(source, HostObject):
        answer = source.run_extractor(extractor)
    else:
        from . import embedded

        answer = wire.unpack(embedded.run_extractor(extractor, source))
    if "refusal" in answer:
        raise InputError(answer["refusal"])
    return answer["found"]
