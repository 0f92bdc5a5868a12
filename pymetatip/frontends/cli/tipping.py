"""``pymetatip tipping``."""

import argparse
import re
from typing import Any

from ...errors import InputError
from . import options

_PLAIN = (
    *("model", "link", "sd", "rho", "tau", "level", "marginal", "method", "seed"),
    *("thresholds", "control_risk", "reference", "measure", "family", "small_values"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("file", nargs="?", help="a CSV, Excel, RevMan or .rds file")
    source.add_argument("--example", help="mers or masks")
    add_analysis_options(parser)
    parser.add_argument(
        "--sensitivity",
        nargs="*",
        metavar="CHECK",
        help="give the sensitivity analysis instead: all of it, or some of priors, sd, link, "
        "family, intercepts, single_arm, double_zero, leave_one_out",
    )
    options.add_output(parser)


def add_analysis_options(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `tipping_point`, to be read with `analysis_options`."""
    group = parser.add_argument_group("analysis")
    group.add_argument(
        "--model", help="arm (sweeps rho; default if there are arms) or contrast (tau)"
    )
    group.add_argument("--covariates", nargs="+", metavar="COLUMN", help="study-level moderators")
    group.add_argument(
        "--at", nargs="+", metavar="NAME=VALUES", help="where to report the effect: dose=10,40"
    )
    group.add_argument(
        "--family", help="binomial, beta-binomial, poisson or normal (default: by the data)"
    )
    group.add_argument("--link", help="logit (default), probit or cloglog")
    group.add_argument("--sd", help="auto (default; by DIC), equal or unequal")
    options.add_range(group, "--rho", "the range of rho to search (default -0.99 0.9999)")
    options.add_range(group, "--tau", "the range of tau to search")
    group.add_argument(
        "--priors",
        nargs="+",
        metavar="NAME=PRIOR",
        help='paper, or any of "mean=Normal(0,2.5)" "sd=LogNormal(0,0.5)" "rho=FisherNormal(2,1)"',
    )
    group.add_argument("--marginal", help="exact (default) marginal risks, or the paper's")
    group.add_argument("--method", help="quadrature (default) or nuts")
    group.add_argument("--seed", type=int, help="default 1")
    options.add_criteria(group, "RR=0.8")
    group.add_argument("--control-risk", type=float, metavar="RISK", help="for absolute effects")
    group.add_argument("--reference", help="the control treatment of a long table")
    group.add_argument("--measure", help="that of the verdict, such as RR; or what yi holds")
    group.add_argument("--small-values", help="for ranks: desirable or undesirable")
    options.add_columns(parser)


def analysis_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The arguments of `tipping_point` that were typed."""
    composite = {
        "priors": _priors(arguments.priors),
        "covariates": arguments.covariates and ",".join(arguments.covariates).split(","),
        "at": _values(arguments.at),
        "null": options.null(arguments.null),
        "columns": options.pairs("--columns", arguments.columns),
    }
    return options.given(arguments, *_PLAIN) | {k: v for k, v in composite.items() if v is not None}


def run(arguments: argparse.Namespace) -> None:
    from ...data.example import example
    from ...tipping.analysis import tipping_point

    source = arguments.file if arguments.example is None else example(arguments.example)
    result = tipping_point(source, **analysis_options(arguments))
    checks = arguments.sensitivity
    options.write_output(
        result if checks is None else result.sensitivity(checks or None), arguments
    )


def _values(words: list[str] | None) -> dict[str, list[float]] | None:
    found = options.pairs("--at", words)
    try:
        return (
            None
            if found is None
            else {name: list(map(float, text.split(","))) for name, text in found.items()}
        )
    except ValueError as error:
        raise InputError(f"--at takes NAME=NUMBER,NUMBER; {error}.") from error


def _priors(words: list[str] | None) -> dict[str, str] | str | None:
    if words is None or words == ["paper"]:
        return None if words is None else "paper"
    # Commas part the priors, and also a prior's own numbers.
    items = [item for word in words for item in re.split(r"(?<=\))\s*,", word)]
    if not all("=" in item for item in items):
        raise InputError(
            f'--priors takes paper, or such as "sd=HalfNormal(1)"; got {" ".join(words)}.'
        )
    return {name.strip(): prior for name, _, prior in (item.partition("=") for item in items)}
