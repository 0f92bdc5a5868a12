"""A warm call from R beside the same call from Python; R may cost a tenth more."""

import functools
import itertools
import json
import sys
from collections.abc import Iterator

import numpy as np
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

    A machine's speed drifts by more than the tenth at stake. So the three callers take turns, in
    every order, and R's time is Python's median times the median ratio within a turn.
    """
    written = "".join(f", {key} = {json.dumps(value)}" for key, value in options.items())
    with as_csv(table) as path:
        r = functools.partial(r_timer, _SETUP, f"metatip::{name}(table{written})", path)
        in_python = functools.partial(getattr(mt, name), pd.read_csv(path), **options)
        in_python()
        with r(sys.executable, False) as embedded, r(sys.executable, True) as separate:
            callers = [lambda: once(in_python)[0], embedded, separate]
            times = np.empty((repeats, len(callers)))
            orders = itertools.cycle(itertools.permutations(range(len(callers))))
            for turn, order in zip(times, orders, strict=False):
                turn[list(order)] = [callers[i]() for i in order]
    python = np.median(times[:, 0])
    ratios = np.median(times[:, 1:] / times[:, :1], axis=0)
    for ratio, remark in zip(ratios, ("embedded", "separate process"), strict=True):
        yield Timing(case, "R", ratio * python, "Python", python, 1 / 1.1, remark)


def cases() -> Iterator[Timing]:
    """Each analysis but a whole review, which `review` times."""
    for studies, outcomes in ((10, 2), (100, 5), (1000, 2)):
        case = f"BoS, {studies} studies, {outcomes} outcomes"
        yield from in_turns(case, "borrowing_of_strength", random_table(studies, outcomes), 180)
    for studies in (10, 500):
        case, table = f"Sweep of tau, {studies} studies", random_effects(studies)
        yield from in_turns(case, "tipping_point", table, 180, model="contrast")
    for studies in (10, 100):
        case, table = f"Within-study sweep, {studies} studies", random_table(studies, 2)
        yield from in_turns(case, "within_study_tipping", table, 24)
    yield from in_turns("Prediction from a table", "predict_borrowing", random_table(10, 2), 180)
    options = {"relation": "subset", "inclusion": "studies"}
    yield from in_turns("Training", "train_borrowing_model", small_corpus(), 24, **options)
    for name, repeats in (("mers", 18), ("masks", 6)):
        yield from in_turns(f"Tipping, {name}", "tipping_point", mt.example(name), repeats)
