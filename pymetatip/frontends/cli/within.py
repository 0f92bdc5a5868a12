"""``pymetatip within``."""

import argparse

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="a CSV or Excel table, or an .rds file with a fit or a table")
    parser.add_argument(
        "--method", help="reml, ml, common or riley (default: a fit's own, or reml)"
    )
    parser.add_argument(
        "--within-correlation", type=float, metavar="R", help="the original analysis's guess"
    )
    options.add_range(parser, "--search", "the range to search (default -0.99 0.99)")
    options.add_criteria(parser, "pain=-0.2")
    parser.add_argument("--relation", help="of two binary outcomes: subset or exclusive")
    parser.add_argument(
        "--measure", help="for counts: OR (default), RR or RD; or what estimates are, such as HR"
    )
    options.add_columns(parser)
    options.add_output(parser)


def run(arguments: argparse.Namespace) -> None:
    from ...tipping.within import within_study_tipping

    plain = ("method", "within_correlation", "search", "level", "thresholds", "relation", "measure")
    result = within_study_tipping(
        arguments.file,
        null=options.null(arguments.null),
        columns=options.pairs("--columns", arguments.columns),
        **options.given(arguments, *plain),
    )
    options.write_output(result, arguments)
