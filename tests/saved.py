"""Results saved by release 0.2.0. Tests of words and figures use them too, as they cost no fit."""

import functools
import gzip
from pathlib import Path

import pymetatip as mt

FOLDER = Path(__file__).parent / "results/format_1"
NAMES = sorted(path.name.removesuffix(".json.gz") for path in FOLDER.glob("*.json.gz"))


def saved_text(name):
    return gzip.decompress((FOLDER / f"{name}.json.gz").read_bytes()).decode()


@functools.cache
def saved(name):
    return mt.load(saved_text(name))
