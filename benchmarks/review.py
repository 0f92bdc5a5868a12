"""A review of random Cochrane analyses on two cores beside one, and reading a RevMan file."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pymetatip as mt
from validation.cochrane_corpus import sample

from .harness import SHARED, Timing, r_seconds, seconds, shell_seconds

ANALYSES = 56


def cases() -> Iterator[Timing]:
    """Each interface on two cores. Only the shell's time includes starting the workers."""
    case = f"review, {ANALYSES} Cochrane analyses"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "review.csv"
        sample(ANALYSES, seed=7).to_csv(path, index=False)
        one, two = (
            seconds(lambda n=n: mt.run_review(path, cores=n, progress=False), 1) for n in (1, 2)
        )
        yield Timing(case, "Python", two, "one core", one, target=1.8)
        call = "metatip::run_review(args[1], cores = 2, progress = FALSE)"
        yield Timing(case, "R", r_seconds("NULL", call, path, repeats=1))
        yield Timing(case, "shell", shell_seconds("review", path, "--cores", 2, repeats=1))
    rm5 = SHARED / "data" / "revman" / "Fleiss1993.rm5"
    peer = r_seconds("library(meta)", "read.rm5(args[1])", rm5)
    ours = seconds(lambda: mt.read_arms(rm5))
    yield Timing("reading Fleiss1993.rm5", "Python", ours, "meta::read.rm5", peer, target=2)
