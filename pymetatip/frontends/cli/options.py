"""Options that the commands share."""

import argparse
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ...errors import InputError
from ...files import HTML, check_output, protect_input

if TYPE_CHECKING:
    from ...results.base import Result


def pairs(option: str, words: Iterable[str] | None) -> dict[str, str] | None:
    """Read words such as ``a=b,c=d`` or ``a=b c=d`` as a mapping."""
    if words is None:
        return None
    items = [i for word in words for i in (word.split(",") if word.count("=") > 1 else [word])]
    for item in items:
        if "=" not in item:
            raise InputError(f"{option} takes NAME=VALUE; got {item!r}.")
    return dict(item.split("=", 1) for item in items)


def number_pairs(option: str, words: Iterable[str] | None) -> dict[str, float] | None:
    """Like `pairs`, for values that are numbers."""
    found = pairs(option, words)
    try:
        return None if found is None else {name: float(value) for name, value in found.items()}
    except ValueError as error:
        raise InputError(f"{option} takes NAME=NUMBER; {error}.") from error


def given(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The options among `names` that were typed; the functions hold the defaults."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def add_columns(parser: argparse.ArgumentParser) -> None:
    """Add ``--columns``, to be read with `pairs`."""
    parser.add_argument(
        "--columns",
        nargs="+",
        action="extend",
        metavar="OURS=YOURS",
        help="the file's names for our columns, such as events_t=deaths",
    )


def add_range(parser: Any, option: str, meaning: str) -> None:
    """Add an option that takes the two ends of a range."""
    parser.add_argument(option, nargs=2, type=float, metavar=("FROM", "TO"), help=meaning)


def add_criteria(parser: Any, null_example: str) -> None:
    """Add what decides whether a result tips; ``--null`` is read with `null`."""
    parser.add_argument("--level", type=float, help="of the intervals (default 0.95)")
    parser.add_argument(
        "--thresholds",
        nargs="+",
        type=float,
        metavar="SHARE",
        help="relative changes that count as tipping (default 0.15 0.3)",
    )
    parser.add_argument(
        "--null",
        nargs="+",
        metavar="NAME=VALUE",
        help=f"a decision threshold in place of no effect, such as {null_example}",
    )


def null(words: list[str] | None) -> dict[str, float] | float | None:
    """Read ``--null``: one number, or numbers by name."""
    try:
        (number,) = map(float, words or ())
    except ValueError:
        return number_pairs("--null", words)
    return number


def add_output(parser: argparse.ArgumentParser) -> None:
    """Add the options that `write_output` obeys."""
    group = parser.add_argument_group("output")
    group.add_argument("--json", action="store_true", help="print the whole result as JSON")
    group.add_argument("--plot", metavar="FILE", help="save a figure; its ending sets the format")
    group.add_argument("--figure", metavar="KIND", help="which figure --plot saves")
    group.add_argument("--panels", nargs="+", metavar="NAME", help="which of its panels")
    group.add_argument("--size", nargs=2, type=float, metavar="INCHES", help="its width and height")
    group.add_argument("--title", help="a title above it")
    group.add_argument("--dpi", type=float, help="its resolution (default 300)")
    group.add_argument("--digits", type=int, help="significant figures to print (default 3)")
    group.add_argument("--report", metavar="FILE", help="save an HTML report")


def check_outputs(arguments: argparse.Namespace) -> None:
    """Refuse a file that could not be written, before the work that would fill it."""
    typed = vars(arguments)
    if typed.get("file"):
        protect_input(typed["file"])
    for option, endings in (("report", HTML), ("plot", ())):
        if typed.get(option):
            check_output(typed[option], endings)


def write_output(result: Result, arguments: argparse.Namespace) -> None:
    """Print `result`, then save what was asked for."""
    print(result.to_json() if arguments.json else result.to_text(**given(arguments, "digits")))
    if arguments.plot:
        result.plot(
            arguments.figure, arguments.plot, **given(arguments, "panels", "size", "title", "dpi")
        )
    if arguments.report:
        result.report(arguments.report)
