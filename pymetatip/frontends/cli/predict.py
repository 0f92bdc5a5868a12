"""``pymetatip predict``."""

import argparse

from ...errors import InputError
from . import options

_SHARED = ("relation", "measure", "level", "seed")
_PREDICTING = ("both", "within_correlation", "largest_correlation", "subset", "model")
_TRAINING = ("method", "inclusion", "resample", "bootstrap", "new")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", help="study sizes, a whole table, or a corpus to --train on"
    )
    parser.add_argument("--relation", help="of two binary outcomes: subset or exclusive")
    parser.add_argument("--measure", help="for binary outcomes: OR (default), RR or RD")
    parser.add_argument("--level", type=float, help="of the prediction intervals (default 0.9)")
    parser.add_argument("--seed", type=int, help="of the simulation or bootstrap (default 1)")
    options.add_columns(parser)
    add = parser.add_argument_group("predicting").add_argument
    add("--rates", nargs="+", metavar="OUTCOME=RATE", help="rough event rates, such as death=0.1")
    add("--subset", metavar="OUTCOME", help="the outcome that is a subset of the other")
    add("--studies", nargs="+", metavar="OUTCOME=N", help="without a file: how many report each")
    add("--both", type=int, metavar="N", help="without a file: how many report both")
    add("--within-correlation", type=float, metavar="R", help="a guess at the mean")
    add("--largest-correlation", type=float, metavar="R", help="a guess at the largest")
    add("--model", help="design, early, seven, or a saved model's file")
    add("--coefficients", nargs="+", metavar="TERM=VALUE", help="a typed model, with intercept=")
    add = parser.add_argument_group("training").add_argument
    add("--train", action="store_true", help="build and validate a model on the corpus in FILE")
    add("--method", help="whose BoS to model: common (default), ml or reml")
    add("--inclusion", help="paper (default), studies or none")
    add("--resample", help="reviews (default) or rows")
    add("--bootstrap", type=int, metavar="N", help="samples (default 1000)")
    add("--new", metavar="FILE", help="more reviews, to predict but not to train on")
    add("--save-model", metavar="FILE", help="save the selected model as JSON")
    options.add_output(parser)


def run(arguments: argparse.Namespace) -> None:
    shared = options.given(arguments, *_SHARED)
    shared["columns"] = options.pairs("--columns", arguments.columns)
    (_train if arguments.train else _predict)(arguments, shared)


def _predict(arguments: argparse.Namespace, shared: dict) -> None:
    from ...prediction.predict import predict_borrowing

    _refuse(arguments, "needs --train", *_TRAINING, "save_model")
    chosen = options.given(arguments, *_PREDICTING)
    if arguments.coefficients:
        _refuse(arguments, "cannot go with --coefficients", "model")
        chosen["model"] = options.number_pairs("--coefficients", arguments.coefficients)
    result = predict_borrowing(
        arguments.file,
        studies=options.number_pairs("--studies", arguments.studies),  # type: ignore[arg-type]
        rates=options.number_pairs("--rates", arguments.rates),
        **chosen,
        **shared,
    )
    options.write_output(result, arguments)


def _train(arguments: argparse.Namespace, shared: dict) -> None:
    from ...prediction.training import train_borrowing_model

    _refuse(arguments, "cannot go with --train", *_PREDICTING, "rates", "studies", "coefficients")
    if arguments.file is None:
        raise InputError("--train needs the file of a corpus.")
    result = train_borrowing_model(arguments.file, **options.given(arguments, *_TRAINING), **shared)
    options.write_output(result, arguments)
    if arguments.save_model:
        result.save_model(arguments.save_model)


def _refuse(arguments: argparse.Namespace, problem: str, *names: str) -> None:
    for name in options.given(arguments, *names):
        raise InputError(f"--{name.replace('_', '-')} {problem}.")
