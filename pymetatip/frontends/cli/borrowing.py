"""``pymetatip borrowing``."""

import argparse

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="a CSV or Excel table, or an .rds file with a fit or a table")
    parser.add_argument(
        "--method",
        help="reml, ml, common, bayes or riley (default: reml for a table; a fit as it is)",
    )
    parser.add_argument(
        "--within-correlation", type=float, metavar="R", help="assume this one for every study"
    )
    parser.add_argument("--relation", help="of two binary outcomes: subset or exclusive")
    parser.add_argument(
        "--measure", help="for counts: OR (default), RR or RD; or what estimates are, such as HR"
    )
    parser.add_argument("--reference", help="the treatment that a network's comparisons start from")
    parser.add_argument(
        "--level", type=float, help="of the intervals (default: a fit's own, or 0.95)"
    )
    parser.add_argument(
        "--priors", nargs="+", metavar="NAME=VALUE", help="for bayes: tau, tau_OUTCOME, lkj"
    )
    parser.add_argument("--seed", type=int, help="for bayes (default 1)")
    options.add_columns(parser)
    options.add_output(parser)


def run(arguments: argparse.Namespace) -> None:
    from ...borrowing.analysis import borrowing_of_strength

    result = borrowing_of_strength(
        arguments.file,
        columns=options.pairs("--columns", arguments.columns),
        priors=options.number_pairs("--priors", arguments.priors),
        **options.given(
            arguments,
            "method",
            "within_correlation",
            "relation",
            "measure",
            "reference",
            "level",
            "seed",
        ),
    )
    options.write_output(result, arguments)
