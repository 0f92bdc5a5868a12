"""Training and using a model of borrowing of strength, beside the same steps in R."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import pymetatip as mt
from validation import nested_pairs

from .harness import Timing, r_seconds, seconds, shell_seconds

_PEER = "metafor, lme4 and lm"
_SETUP = "source(args[2]); corpus <- read.csv(args[1])"
_PIPELINE = "pipeline(corpus, matrix(sample(43, 43000, replace = TRUE), 1000))"
_FROM_R = 'metatip::train_borrowing_model(corpus, relation = "subset", inclusion = "studies")'


def small_corpus() -> pd.DataFrame:
    """One pair of nested outcomes from each of 43 reviews, as many as the paper has."""
    pairs = nested_pairs.nested_pairs()
    first = pairs[pairs["pair"] == pairs.groupby("review")["pair"].transform("first")]
    return first[first["review"].isin(first["review"].unique()[:43])]


def training() -> Iterator[Timing]:
    corpus = small_corpus()
    case = "Prediction pipeline, 43 reviews, 1,000 samples"
    script = Path(nested_pairs.__file__).with_name("prediction_pipeline.R")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "corpus.csv"
        corpus.to_csv(path, index=False)
        peer = r_seconds(_SETUP, _PIPELINE, path, script, repeats=1)
        ours = seconds(
            lambda: mt.train_borrowing_model(corpus, relation="subset", inclusion="studies")
        )
        yield Timing(case, "Python", ours, _PEER, peer, 2)
        yield Timing(
            case, "R", r_seconds("corpus <- read.csv(args[1])", _FROM_R, path), _PEER, peer, 2
        )
        words = ("predict", path, "--train", "--relation", "subset", "--inclusion", "studies")
        yield Timing(case, "shell", shell_seconds(*words, repeats=1), _PEER, peer, 2)


def predicting() -> Iterator[Timing]:
    early = seconds(lambda: mt.predict_borrowing(studies=(8, 14), both=7, within_correlation=0.6))
    yield Timing("Prediction from early knowledge", "Python", early)
    for studies in (15, 150):
        sizes = pd.DataFrame({"n": [60 + 37 * i % 400 for i in range(studies)], "reports_a": True})
        sizes["reports_b"] = sizes.index % 3 > 0
        rates = {"a": 0.3, "b": 0.1}
        taken = seconds(lambda s=sizes, r=rates: mt.predict_borrowing(s, rates=r, subset="b"), 1)
        yield Timing(f"Prediction and plan by simulation, {studies} studies", "Python", taken)


def cases() -> Iterator[Timing]:
    yield from training()
    yield from predicting()
