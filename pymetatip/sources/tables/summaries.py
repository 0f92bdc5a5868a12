"""Finds the rows that sum up other rows, and would count their patients twice."""

import re

import numpy as np

from ...data.columns import TOTAL_LABELS, key
from ...data.names import CONTROL_NAMES
from ...errors import InputError
from ...results.text import listing
from .entries import Entry, Values, require_labels
from .repeats import is_labelled_like, stem

_SUMMARY = re.compile(
    r"(sub-?total|overall|pooled|summary|(random|fixed|common)[- ]effects?|[RFE]E model)\b"
    r"(?!.*\d{4})",
    re.IGNORECASE,
)
_HINT = re.compile(r"\b((sub)?totals?|overall|all|both|pooled|combined|sum)\b|^$", re.IGNORECASE)


def is_summary_label(name: str) -> bool:
    """Whether a label can only be a summary's. TOTAL, in capitals, is also a trial."""
    return name != "TOTAL" and (key(name) in TOTAL_LABELS or bool(_SUMMARY.match(name)))


def without_summaries(entries: list[Entry], kind: str, notes: list[str]) -> list[Entry]:
    """`entries` without totals and subtotals. `kind` is that of the arms, or "effect".

    A row is left out if it adds up and its label or its place says that it is a summary. If only
    one of those holds, the user must decide.
    """
    dropped = _drop_total_arms(entries, kind)
    sized = [e for e in entries if e.reports or _may_be_summary(e)]
    cells, slack = _matrices(sized, kind)
    hinted = np.array([_may_be_summary(entry) for entry in sized], bool)
    plain = np.flatnonzero(~hinted)
    subtotals = _unlabelled(
        [sized[i] for i in plain], np.nan_to_num(cells[plain]), slack[plain], kind
    )
    summaries, studies = list(plain[subtotals]), np.delete(plain, subtotals)
    sums = _running(np.nan_to_num(cells[studies]))
    for i in np.flatnonzero(hinted):
        name, place = sized[i].label, int(np.searchsorted(studies, i))
        certain = is_summary_label(name)
        given = not np.isnan(cells[i]).all()
        lengths = abs(np.arange(len(sums)) - place)
        runs = (sums - sums[place]) * np.sign(np.arange(len(sums)) - place)[:, None]
        adds_up = ~(abs(runs - cells[i]) > slack[i]).any(axis=1) & (
            lengths >= (1 if certain else 2)
        )
        if (adds_up.any() if given else certain) and (certain or kind != "effect"):
            summaries.append(i)
        elif not name:
            require_labels([sized[i]])
        elif certain:
            doubt = "" if kind == "effect" else " They do not add up to it, so one may be missing."
            raise InputError(
                f'The row "{name}" looks like a summary of other rows.{doubt} Remove it or, if it '
                "is a study, add its year to its label."
            )
    gone = {sized[i] for i in summaries}
    dropped += [e.label or f"row {e.rows[0] + 1}" for e in entries if e in gone]
    if dropped:
        notes.append(f"Left out, as totals of other rows: {listing(dict.fromkeys(dropped), 50)}.")
    return [entry for entry in entries if entry not in gone]


def _may_be_summary(entry: Entry) -> bool:
    return bool(_HINT.search(entry.label)) or is_summary_label(entry.label)


def _is_total_arm(treatment: str) -> bool:
    return key(treatment) in TOTAL_LABELS


def _additive(values: Values, kind: str) -> tuple[Values, Values]:
    """A size and a sum that add over rows, and how far rounding could move each."""
    if kind == "effect":
        weight = 1 / values[1] if values[1] > 0 else np.nan
        spread = 0.1 * weight * abs(values[0]) + 0.15 * np.sqrt(weight)
        return (weight, weight * values[0]), (0.1 * weight, spread)
    if kind == "mean":
        mean, sd, n = values
        return (n, n * mean), (0, n * (0.05 * sd if sd > 0 else 0.01 * abs(mean)))
    return (values[1], values[0]), (1e-3 * values[1] if kind == "rate" else 0, 0)


def _matrices(entries: list[Entry], kind: str) -> np.ndarray:
    """`_additive` by entry: of all its arms together, then of each treatment; NaN if not given."""
    named = (name for entry in entries for name in entry.arms)
    places = {name: 2 * i for i, name in enumerate(dict.fromkeys(named), 1)}
    found = np.full((2, len(entries), 2 * len(places) + 2), np.nan)
    for row, entry in enumerate(entries):
        parts = np.array([_additive(values, kind) for values in entry.arms.values()])
        pooled = [not name or _is_total_arm(name) for name in entry.arms]
        if any(pooled) or not _may_be_summary(entry):  # a summary may be of one treatment alone
            found[:, row, :2] = parts.sum(axis=0)
        for name, part, is_pooled in zip(entry.arms, parts, pooled, strict=True):
            if not is_pooled:
                found[:, row, places[name] : places[name] + 2] = part
    return np.array([found[0], np.nan_to_num(found[1]) + 1e-9])


def _running(cells: np.ndarray) -> np.ndarray:
    return np.vstack([np.zeros(cells.shape[1]), cells.cumsum(axis=0)])


def _runs_below(cells: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """How many of the rows just below each row add up to it; 0 if no number of them does."""
    sums = _running(cells)
    wanted = sums[1:] + cells
    ends = np.searchsorted(sums[:, 0], wanted[:, 0] - slack[:, 0]).clip(max=len(cells))
    lengths = ends - np.arange(1, len(cells) + 1)
    return np.where((abs(sums[ends] - wanted) <= slack).all(axis=1), lengths, 0).clip(min=0)


def _unlabelled(entries: list[Entry], cells: np.ndarray, slack: np.ndarray, kind: str) -> list[int]:
    """The subtotals that are labelled as studies are, such as "Adults" above its trials."""
    doubts = []
    for step in (1, -1):
        order = list(range(len(entries)))[::step]
        lengths = _runs_below(cells[::step], slack[::step])
        heads, row = [], 0
        while row < len(entries) and lengths[row]:
            heads.append(row)
            row += lengths[row] + 1
        # Chance cannot divide a whole table into several groups, each beside its own sum.
        if row == len(entries) and len(heads) > 1 and (lengths[heads] > 1).any():
            if kind != "effect" and cells[:, 1].any():
                return [order[row] for row in heads]
            if kind == "effect" and (lengths[heads] > 1).all():
                doubts.append([entries[i] for i in order[: lengths[0] + 1]])
        for row in np.flatnonzero(lengths > 1).tolist() if kind != "effect" else ():
            group = [entries[i] for i in order[row : row + lengths[row] + 1]]
            if _is_no_accident(group, kind, len(entries)):
                doubts.append(group)
    if doubts:
        total, *parts = doubts[0]
        others = "all the others" if len(parts) + 1 == len(entries) else "the rows beside it"
        raise InputError(
            f'The row "{total.label}" is the sum of {others}: {listing(p.label for p in parts)}. '
            "Remove it if it holds totals; if it is a study, move it away from them."
        )
    return []


def _is_no_accident(group: list[Entry], kind: str, studies: int) -> bool:
    """A real study can match the sum of a few small or round ones by chance."""
    total, *parts = group
    if stem(total.label) and all(stem(part.label) == stem(total.label) for part in parts):
        return True
    is_everything = len(group) == studies > 3
    if is_labelled_like(total.label, [part.label for part in parts]) and not is_everything:
        return False
    many = kind == "mean" or sum(values[0] for values in total.arms.values()) > 10
    is_round = all(values[-1] % 5 == 0 for values in total.arms.values())
    return many and len(total.arms) > 1 and (len(parts) > 2 or not is_round)


def _drop_total_arms(entries: list[Entry], kind: str) -> list[str]:
    """Remove the arms that add up other arms of their study, and give their names."""
    adding: dict[str, list[Entry]] = {}
    real = set()
    for entry in entries:
        for name in entry.arms:
            hinted = bool(_HINT.search(name))
            if len(entry.arms) > (1 if _is_total_arm(name) else 2) and _adds_arms(
                entry, name, kind
            ):
                adding.setdefault(name, []).append(entry)
            elif _is_total_arm(name) and not _may_be_summary(entry):
                raise InputError(
                    f'Study "{entry.label}" has a row "{name}" that is not the sum of its arms. '
                    "Correct the numbers, or remove the row."
                )
            elif not hinted:
                real.add(name)
    totals = [
        n for n, found in adding.items() if _HINT.search(n) or (n not in real and len(found) > 1)
    ]
    for name in totals:
        for entry in adding[name]:
            if len(entry.rows) == len(entry.arms):
                del entry.rows[list(entry.arms).index(name)]
            del entry.arms[name]
    return [f'each study\'s "{name}"' for name in totals]


def _adds_arms(entry: Entry, name: str, kind: str) -> bool:
    total, slack = np.array(_additive(entry.arms[name], kind))
    others = [other for other in entry.arms if other != name]
    treated = [other for other in others if key(other) not in CONTROL_NAMES]
    for parts in (others, treated) if len(treated) > 1 else (others,):
        summed = np.sum([_additive(entry.arms[part], kind)[0] for part in parts], axis=0)
        if (
            abs(summed[0] - total[0]) <= slack[0] + 1e-9
            and not abs(summed[1] - total[1]) > slack[1]
        ):
            return True
    return False
