"""Answers the calls of the R package. R is the host here, so rpy2 is never imported."""

import atexit
import contextlib
import functools
import inspect
import os
import sys
import typing
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import pymetatip

from ..errors import EngineError, InputError
from ..results import saving
from ..results.base import Result
from ..results.loading import restored
from ..rlink import wire
from ..rlink.objects import HostObject
from ..rlink.serializing import serialized

Extract = Callable[[str, str, float | None], bytes]
"""Has R run the named extractor on the argument of the given name; or, given a number, on what
that argument, a function, makes of it."""

PROTOCOL = b"\x03"
"""Begins every request, and is the whole reply to one that begins otherwise.

Raise it here and in ``calls.R`` when a request or a reply changes form.
"""

_CONDITIONS = {InputError: "metatip_input_error", EngineError: "metatip_engine_error"}


class NamedList(list):
    """An R list, whose names may be blank or repeated."""

    names: list[str]


def answer(request: bytes, extract: Extract) -> bytearray:
    """The reply to one call, as ``r_bridge/R/calls.R`` makes it; an error is a reply too."""
    if request[:1] != PROTOCOL:
        return bytearray(PROTOCOL)
    try:
        reply = _described(_call(extract, **wire.unpack(bytes(request[1:]))))
    except Exception as error:
        condition = next((c for kind, c in _CONDITIONS.items() if isinstance(error, kind)), None)
        message = str(error) if condition else f"{type(error).__name__}: {error}"
        reply = {"error": message, "condition": condition}
    return bytearray(serialized(reply))  # which reticulate makes a raw vector


def close() -> None:
    """Clear up as Python would at its exit, which reticulate leaves out."""
    if workers := sys.modules.get("pymetatip.review.workers"):
        workers.stop_idle_workers()
        atexit._run_exitfuncs()  # joblib removes its temporary folders nowhere else


def serve(mailbox: Path) -> None:
    """Answer calls from a process of our own, until R closes our standard input.

    Each message is left in the file `mailbox` and announced by a line.
    """
    # Nothing else that prints, here or in a child process, may be taken for such a line.
    to_r = os.fdopen(os.dup(1), "w", encoding="ascii", newline="\n")
    os.dup2(2, 1)

    def exchange(line: str, message: bytes | bytearray) -> bytes:
        mailbox.write_bytes(message)
        print(line, file=to_r, flush=True)
        return receive()

    def receive() -> bytes:
        if not sys.stdin.readline():
            raise SystemExit
        message = mailbox.read_bytes()
        mailbox.unlink()  # as R does: overwriting a file makes some file systems wait for the disk
        return message

    def extract(argument: str, extractor: str, value: float | None) -> bytes:
        return exchange(
            "extract", serialized({"argument": argument, "extractor": extractor, "value": value})
        )

    with contextlib.suppress(KeyboardInterrupt):
        request = receive()
        while True:
            request = exchange("reply", answer(request, extract))


def _call(
    extract: Extract,
    name: str,
    folder: str,
    owner: dict[str, Any] | None = None,
    values: Any = (),
    objects: Any = (),
    results: Any = (),
    functions: Any = (),
) -> Any:
    """Call a public function, or a method of the saved result `owner`, in R's working folder."""
    os.chdir(folder)
    function = getattr(pymetatip if owner is None else restored(**owner), name, None)
    if function is None:
        raise InputError(f"{name}() does not apply to this result.")
    signature = inspect.signature(function)
    given = dict(values) | dict(objects) | dict(results) | dict(functions)
    arguments = {}
    for key, argument in _argument_names(signature, list(given)).items():
        if key in values:
            arguments[argument] = _plain(given[key], _takes_names(signature, argument))
        elif key in objects:
            arguments[argument] = _host_object(extract, key, given[key])
        elif key in functions:
            arguments[argument] = functools.partial(_host_object, extract, key, None)
        else:
            arguments[argument] = restored(**given[key])
    if "source 1" in arguments:  # the members of a list, of which "source" holds the names
        names = list(enumerate(arguments["source"], 1))
        arguments["source"] = NamedList(arguments.pop(f"source {place}") for place, _ in names)
        arguments["source"].names = [name for _, name in names]
    try:
        signature.bind(**arguments)
    except TypeError as error:
        known = ", ".join(signature.parameters)
        raise InputError(f"{name}(): {error}. Its arguments are: {known}.") from error
    return function(**arguments)


def _argument_names(signature: inspect.Signature, keys: list[str]) -> dict[str, str]:
    """As R matches arguments: those sent under a number fill the places that names leave free."""
    numbered = sorted(filter(str.isdigit, keys), key=int)
    free = [
        name
        for name, parameter in signature.parameters.items()
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and name not in keys
    ]
    if len(numbered) > len(free):
        known = ", ".join(signature.parameters)
        raise InputError(f"Too many arguments have no name. Name them from among: {known}.")
    return {key: key for key in keys} | dict(zip(numbered, free, strict=False))


def _host_object(
    extract: Extract, argument: str, sent_ahead: Any, value: float | None = None
) -> HostObject:
    return HostObject(
        lambda extractor: sent_ahead or wire.unpack(bytes(extract(argument, extractor, value)))
    )


def _takes_names(signature: inspect.Signature, argument: str) -> bool:
    """Whether an argument can be a dictionary. A review's options are `tipping_point`'s."""
    if argument not in signature.parameters:
        signature = inspect.signature(pymetatip.tipping_point)
    parameter = signature.parameters.get(argument)
    return parameter is None or _admits_mapping(parameter.annotation)


def _admits_mapping(annotation: Any) -> bool:
    kind = typing.get_origin(annotation) or annotation
    if kind is typing.Union:
        return any(map(_admits_mapping, typing.get_args(annotation)))
    return kind is Any or (isinstance(kind, type) and issubclass(kind, Mapping))


def _plain(value: Any, keep_names: bool = True) -> Any:
    # R's numbers pick up names, as those of coef() and quantile() do.
    if isinstance(value, dict) and not keep_names:
        items = _plain(list(value.values()))
        return items[0] if len(items) == 1 else items
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def _described(value: Any) -> dict[str, Any]:
    """A value with the attributes that R should give it."""
    if isinstance(value, Result):
        tables = value.tables()
        attributes = {
            "class": [f"metatip_{value.kind}", "metatip_result"],
            "text": str(value),
            "markdown": value.to_markdown(),
            # R's lists cannot say which values were scalars; its data frames lose nothing.
            "json": saving.to_json(value.kind, vars(value) | dict.fromkeys(tables)),
        }
        fields = tables | {"verdict": getattr(value, "verdict", None)} | vars(value)
        return {"value": fields, "attributes": attributes}
    if isinstance(value, pd.DataFrame):
        return {"value": value, "attributes": value.attrs}
    return {"value": value if isinstance(value, dict | list | None) else str(value)}


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
