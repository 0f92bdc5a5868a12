"""The default tipping analysis beside the published recipe."""

import functools
import statistics
from collections.abc import Iterator

import pandas as pd

import pymetatip as mt
from validation.cochrane_corpus import BY, sample

from .harness import SHARED, Timing, as_csv, peak_memory, r_json, r_seconds, seconds, shell_seconds

_RECIPE_FITS = 201
_COCHRANE_SEED = 20270102  # these analyses played no part in tuning


def recipe_seconds(table: pd.DataFrame, sd: str) -> float:
    """The recipe, timed at three values of rho and scaled up to its whole sweep."""
    with as_csv(table) as path:
        fits = [r_json(SHARED / "baseline" / "recipe.R", path, sd, rho) for rho in (-0.5, 0.3, 0.9)]
    return _RECIPE_FITS * statistics.mean(fit["seconds"] for fit in fits)


def cases() -> Iterator[Timing]:
    """The whole call: both DIC fits and the sweep, compiled already."""
    for name, sd in (("mers", "equal"), ("masks", "unequal")):
        table, case = mt.example(name), f"Tipping, {name}"
        peer = ("recipe", recipe_seconds(table, sd))
        with as_csv(table) as path:
            memory = f"{peak_memory('tipping', path)[1]:.0f} MB"
            in_python = seconds(functools.partial(mt.tipping_point, table))
            yield Timing(case, "Python", in_python, *peer, 3000, memory)
            paper = seconds(functools.partial(mt.tipping_point, table, priors="paper"))
            yield Timing(f"{case}, the paper's priors", "Python", paper, *peer, 1000)
            yield Timing(
                case, "R", r_seconds("", "metatip::tipping_point(args[1])", path), *peer, 3000
            )
            yield Timing(
                case, "shell", shell_seconds("tipping", path), *peer, remark="with start-up"
            )
    pairs = []
    for _, rows in sample(10, _COCHRANE_SEED).groupby(BY):
        table = rows.drop(columns=BY)
        models = mt.tipping_point(table).models
        peer_seconds = recipe_seconds(table, models.query("selected")["sd"].item())
        pairs.append((seconds(functools.partial(mt.tipping_point, table)), peer_seconds))
    ratios = [peer / ours for ours, peer in pairs]
    typical = statistics.median(ours for ours, _ in pairs)
    yield Timing(
        "Tipping, median of 10 Cochrane analyses",
        "Python",
        typical,
        "recipe",
        typical * statistics.median(ratios),
        3000,
        f"median ratio; from {min(ratios):,.0f} to {max(ratios):,.0f}",
    )
