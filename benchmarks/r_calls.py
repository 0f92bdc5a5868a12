"""A warm call from R beside the same call from Python; R may cost a tenth more."""

import functools
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pymetatip as mt

from .borrowing import random_table
from .harness import Timing, r_seconds, seconds

_SETUP = """metatip::use_pymetatip(args[2], separate = as.logical(args[3]))
table <- read.csv(args[1])"""


def cases() -> Iterator[Timing]:
    """Each analysis with Python embedded by reticulate, and in a process of its own."""
    calls = [
        ("Tipping, mers", "tipping_point", mt.example("mers"), 3),
        ("Tipping, masks", "tipping_point", mt.example("masks"), 3),
        ("BoS, 10 studies", "borrowing_of_strength", random_table(10, 2), 41),
        ("BoS, 1000 studies", "borrowing_of_strength", random_table(1000, 2), 11),
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for case, name, table, repeats in calls:
            table.to_csv(path, index=False)
            in_python = seconds(functools.partial(getattr(mt, name), table), repeats)
            for separate, remark in ((False, "embedded"), (True, "separate process")):
                call = f"metatip::{name}(table)"
                in_r = r_seconds(_SETUP, call, path, sys.executable, separate, repeats=repeats)
                yield Timing(case, "R", in_r, "Python", in_python, 1 / 1.1, remark)
