"""Many reviews, each with a pair of binary outcomes, and the rule for which of them qualify."""

import dataclasses
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .. import checks
from ..data.cells import label
from ..data.columns import Columns, match_columns, study_labels
from ..data.names import WIDE_NAMES
from ..data.outcome_pairs import RELATIONS, pair_outcomes
from ..data.outcomes import Outcomes, checked_outcomes
from ..errors import InputError
from ..results.text import listing
from .outcome_tables import OUTCOME_NAMES, grouped, on_grid, row_counts, row_grid

INCLUSION_RULES = ("paper", "studies", "none")
MOST_PAIRS = 5000

_NAMES = {"review": (), "pair": (), "relation": ()} | OUTCOME_NAMES | WIDE_NAMES
_NEEDED = ("review", "study", "outcome", "events_t", "events_c")


@dataclass(frozen=True, eq=False)
class Pair:
    """Two outcomes of one review."""

    review: str
    pair: str
    """Tells apart several pairs of one review; empty if the table has no such column."""
    data: Outcomes | None
    """None if the pair does not qualify, for the `reason`."""
    reason: str = ""


def corpus_pairs(
    table: pd.DataFrame, columns: Columns | None, relation: str | None, measure: str, inclusion: str
) -> list[Pair]:
    """Every pair in a long table of counts. Faulty counts are an error, not an exclusion."""
    found = match_columns(table, _NAMES, columns)
    if missing := [name for name in _NEEDED if name not in found]:
        raise InputError(
            "A corpus needs the columns review, study, outcome, events_t, n_t, events_c, n_c, and "
            f"this lacks {listing(missing)} among: {listing(table, 30)}. Map names with columns=."
        )
    if (relation is None) == ("relation" not in found):
        raise InputError(
            'Say how the outcomes are related, "subset" or "exclusive", either with relation= for '
            "all reviews or in a column called relation, but not both."
        )
    text = {
        name: np.array([label(c) for c in table[found[name]].tolist()], dtype=object)
        for name in ("review", "pair", "outcome", "relation")
        if name in found
    }
    studies = np.array(study_labels(table, found["study"]), dtype=object)
    events, n = row_counts(table, found, list(text["review"] + ": " + studies))
    review_of, reviews = grouped(list(text["review"]), "review")
    keys = pd.DataFrame({"review": review_of, "pair": text.get("pair", "")})
    groups = keys.groupby(["review", "pair"], sort=False).indices
    if len(groups) > MOST_PAIRS:
        raise InputError(f"{len(groups):,} pairs of outcomes are past the limit of {MOST_PAIRS:,}.")
    pairs = []
    for (review, name), rows in groups.items():
        pair = Pair(reviews[review], name, None)
        try:
            related = relation or _one_relation(text["relation"][rows])
            counts = _on_grids(studies[rows], text["outcome"][rows], events[rows], n[rows])
            if reason := _unqualified(*counts[1:], inclusion):
                pairs.append(dataclasses.replace(pair, reason=reason))
            else:
                data = checked_outcomes(pair_outcomes(*counts, related, measure))
                pairs.append(dataclasses.replace(pair, data=data))
        except InputError as error:
            where = f'Review "{pair.review}"' + (f', pair "{name}"' if name else "")
            raise InputError(f"{where}: {error}") from error
    return pairs


def studies_needed(studies: int) -> int:
    """How many of a review's studies must report both outcomes."""
    return max(7, -(-studies // 2))


def _one_relation(cells: np.ndarray) -> str:
    stated = {cell.casefold() for cell in cells if cell}
    return checks.choice("relation", " and ".join(sorted(stated)), RELATIONS)


def _on_grids(
    studies: np.ndarray, outcomes: np.ndarray, events: np.ndarray, n: np.ndarray
) -> tuple[list[str], list[str], np.ndarray, np.ndarray]:
    study_of, labels = grouped(list(studies), "study")
    outcome_of, names = grouped(list(outcomes), "outcome")
    if len(names) > 2:
        raise InputError(
            f"It has the outcomes {listing(names)}. Keep two, or list them in twos and tell those "
            "apart in a column called pair."
        )
    rows = row_grid(labels, names, study_of, outcome_of)
    return labels, names, on_grid(events, rows), on_grid(n, rows)


def _unqualified(names: list[str], events: np.ndarray, n: np.ndarray, inclusion: str) -> str:
    if len(names) < 2:
        return "It has one outcome."
    reported = (n > 0).all(axis=2)
    usable, which = reported.all(axis=1), ""
    if inclusion == "paper":
        usable &= ((n.sum(axis=2) >= 10) & (events.sum(axis=2) >= 2)).all(axis=1)
        which = " with at least 10 patients and 2 events of each"
    needed = 2 if inclusion == "none" else studies_needed(int(reported.any(axis=1).sum()))
    if usable.sum() < needed:
        return f"{usable.sum()} studies report both outcomes{which}; {needed} are needed."
    return ""
