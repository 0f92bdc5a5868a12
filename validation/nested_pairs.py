"""Pairs of Cochrane analyses whose counts look nested, as a corpus of two binary outcomes."""

import itertools

import pandas as pd

from pymetatip.sources.corpus import studies_needed

from .cochrane_corpus import CORPUS, COUNTS

Analysis = dict[str, tuple[int, ...]]


def nested_pairs() -> pd.DataFrame:
    """``review, pair, study, outcome`` and counts; the outcomes are called "whole" and "part".

    A pair shares a comparison and enough studies, and in every shared study has equal arm sizes and
    one analysis's events never above the other's. Identical analyses and repeats are left out.
    """
    table = pd.read_csv(CORPUS, keep_default_na=False)
    comparisons: dict[tuple[str, str], dict[str, Analysis]] = {}
    for review, name, study, *counts in table[["review", "analysis", "study", *COUNTS]].to_numpy():
        analyses = comparisons.setdefault((review, name.split("-")[0]), {})
        analyses.setdefault(name, {})[study] = tuple(counts)
    rows, seen = [], set()
    for (review, _), analyses in comparisons.items():
        for (a, whole), (b, part) in itertools.permutations(analyses.items(), 2):
            if not _nested(whole, part):
                continue
            counts = tuple(sorted((whole.get(s, ()), part.get(s, ())) for s in whole | part))
            if counts not in seen:
                seen.add(counts)
                for outcome, analysis in (("whole", whole), ("part", part)):
                    rows += [(review, f"{a} {b}", s, outcome, *c) for s, c in analysis.items()]
    return pd.DataFrame(rows, columns=["review", "pair", "study", "outcome", *COUNTS])


def _nested(whole: Analysis, part: Analysis) -> bool:
    shared = [(whole[study], part[study]) for study in whole if study in part]
    return (
        len(shared) >= studies_needed(len(whole) + len(part) - len(shared))
        and all(w[1::2] == p[1::2] and w[0] >= p[0] and w[2] >= p[2] for w, p in shared)
        and any(w != p for w, p in shared)
    )
