"""The ``pymetatip`` command."""

import argparse
import importlib
import io
import sys
from collections.abc import Sequence

from ...errors import EngineError, InputError
from . import options

# Each is a module here with add_arguments(parser) and run(arguments).
_COMMANDS = {
    "tipping": "would the conclusion flip if a weakly identified parameter were different?",
    "within": "would a multivariate analysis change under another within-study correlation?",
    "borrowing": "how much precision does a multivariate meta-analysis borrow between outcomes?",
    "predict": "would extracting a second outcome pay? Predicts borrowing of strength",
    "review": "which of a review's meta-analyses are fragile?",
    "doctor": "is everything installed? Says how to cure each gap, and can compile ahead of time",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. Exits 2 on bad input, and 1 if Stan or R fails."""
    words = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = _parser(words[:1]).parse_args(words)
    try:
        options.check_outputs(arguments)
        return arguments.run(arguments) or 0
    except (InputError, EngineError) as error:
        print(f"pymetatip: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as when piped to head
        return 141


def _parser(chosen: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pymetatip",
        description="Tipping points and borrowing of strength for meta-analyses.",
        suggest_on_error=True,
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=summary, suggest_on_error=True
        )
        if name in chosen:
            module = importlib.import_module(f"{__package__}.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser
