"""``pymetatip review``."""

import argparse

from . import options, tipping


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="a Cochrane review, a long table, or a folder of files")
    parser.add_argument(
        "--by", metavar="COLUMN,...", help="the columns that tell a table's analyses apart"
    )
    parser.add_argument(
        "--out",
        metavar="FOLDER",
        help="for the summary, overview and reports; give it again to resume",
    )
    parser.add_argument("--no-reports", action="store_true", help="skip each analysis's report")
    parser.add_argument("--cores", type=int, help="how many to use (default: all)")
    parser.add_argument("--dask", metavar="ADDRESS", help="run on this Dask scheduler's cluster")
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    tipping.add_analysis_options(parser)
    options.add_output(parser)


def run(arguments: argparse.Namespace) -> None:
    from ...review.analysis import run_review

    result = run_review(
        arguments.file,
        reports=not arguments.no_reports,
        progress=not arguments.quiet,
        **options.given(arguments, "by", "out", "cores", "dask"),
        **tipping.analysis_options(arguments),
    )
    options.write_output(result, arguments)
