"""A warm call from R beside the same call from Python; R may cost a tenth more."""

import functools
import json
import statistics
import sys
from collections.abc import Iterator

import pandas as pd

import pymetatip as mt

from .borrowing import random_table
from .harness import Timing, as_csv, once, r_timer
from .prediction import small_corpus
from .sweeps import random_effects

_SETUP = """metatip::use_pymetatip(args[2], separate = as.logical(args[3]))
table <- read.csv(args[1])"""


def in_turns(
    case: str, name: str, table: pd.DataFrame, repeats: int, **options: str
) -> Iterator[Timing]:
    """With Python embedded by reticulate, and in a process of its own.

    The three callers take turns, as the machine's speed drifts by more than the tenth at stake.
    """
    written = "".join(f", {key} = {json.dumps(value)}" for key, value in options.items())
    with as_csv(table) as path:
        r = functools.partial(r_timer, _SETUP, f"metatip::{name}(table{written})", path)
        in_python = functools.partial(getattr(mt, name), pd.read_csv(path), **options)
        in_python()
        with r(sys.executable, False) as embedded, r(sys.executable, True) as separate:
            turns = [(once(in_python)[0], embedded(), separate()) for _ in range(repeats)]
    python, *in_r = map(statistics.median, zip(*turns, strict=True))
    for taken, remark in zip(in_r, ("embedded", "separate process"), strict=True):
        yield Timing(case, "R", taken, "Python", python, 1 / 1.1, remark)


def cases() -> Iterator[Timing]:
    """Each analysis that the other benchmarks call from R, but for a whole review."""
    for studies, outcomes in ((10, 2), (100, 5), (1000, 2)):
        case = f"BoS, {studies} studies, {outcomes} outcomes"
        yield from in_turns(case, "borrowing_of_strength", random_table(studies, outcomes), 101)
    for studies in (10, 500):
        case, table = f"Sweep of tau, {studies} studies", random_effects(studies)
        yield from in_turns(case, "tipping_point", table, 101, model="contrast")
    for studies in (10, 100):
        case, table = f"Within-study sweep, {studies} studies", random_table(studies, 2)
        yield from in_turns(case, "within_study_tipping", table, 15)
    options = {"relation": "subset", "inclusion": "studies"}
    yield from in_turns("Training", "train_borrowing_model", small_corpus(), 15, **options)
    for name, repeats in (("mers", 9), ("masks", 3)):
        yield from in_turns(f"Tipping, {name}", "tipping_point", mt.example(name), repeats)
