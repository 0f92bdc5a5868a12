"""The tables in which a tipping result is read."""

import math
from collections.abc import Iterator, Sequence

from ...results.findings import Table
from ...results.tables import records
from ...results.text import figure, interval, percent
from .subjects import Row, Subject, Subjects

MOST_ROWS = 15
_MOST_SIZED = 4


def tipping_ranges(found: Subjects) -> Table:
    """Each stretch in which a conclusion tips, the most worrying first."""
    tipping = [s for s in found.by_worry if s.flips]
    if found.words.settings["null"] is None:
        # Other measures are listed only if they tip elsewhere.
        said = [_where(found, subject) for subject in tipping]
        shown = found.of(found.words.shown(found.leading))
        tipping += [s for s in shown if s.flips and _where(found, s) not in said]
    weighed, rows = found.posterior is not None, []
    names = _names(tipping)
    for subject, name in zip(tipping[:MOST_ROWS], names, strict=False):
        for flip in subject.flips:
            error = f" (±{flip['mc_error']:.1g})" if flip["mc_error"] else ""
            rows.append([name, found.stretch(flip) + error, subject.lies(flip["direction"])])
            if weighed:
                rows[-1] += [percent(flip["probability"]), "yes" if flip["in_interval"] else "no"]
    header = ["", f"Values of {found.axis.symbol}", "Then the interval"]
    key = [_unlisted(len(tipping), "ranges")]
    if weighed:
        header += ["Probability", "Plausible"]
        key.append(f"Plausible: reaches inside its {found.words.interval_name()}.")
    if any("±" in row[1] for row in rows):
        key.append("± is Monte Carlo error.")
    return Table("Where the conclusion tips", header, rows, " ".join(filter(None, key)))


def estimates(found: Subjects) -> Table:
    """The original result."""
    words, subjects = found.words, listed(found)
    extras = words.extra_curves()
    rows = [
        [name, subject.estimate(), *(f"{subject.row[column]:.1f}" for column in extras)]
        for subject, name in zip(subjects[:MOST_ROWS], _names(subjects), strict=False)
    ]
    implied = [s for s in found.of([found.axis.implies or ""]) if s not in subjects[:MOST_ROWS]]
    more = [[subject.title, subject.estimate()] for subject in implied]
    if found.posterior is not None:
        more.append([found.axis.title, found.parameter_estimate()])
    if not any(subject.keys for subject in found.deciding):
        more += _of_practice(found)
    rows += [[*row, *[""] * len(extras)] for row in more]
    heading = subjects[0].quantity.title if _told_by_keys(subjects) else "Estimate"
    header = ["", f"{heading} ({words.interval_name()})", *extras.values()]
    return Table("Original result", header, rows, _unlisted(len(subjects), "original"))


def listed(found: Subjects) -> list[Subject]:
    """The estimates to give; of many, the most worrying come first."""
    subjects = found.of(found.words.shown(found.leading))
    if len(subjects) <= MOST_ROWS:
        return subjects
    return [*found.by_worry, *(s for s in subjects if not s.row.get("decides"))]


def changes(found: Subjects) -> Table:
    """Where the estimates that the verdict is about change by more than each threshold."""
    rows = []
    shown = found.of(found.words.shown(found.leading)) if len(found.deciding) <= _MOST_SIZED else []
    subjects = [subject for subject in shown if "verdict" in subject.row]
    for subject, name in zip(subjects, _names(subjects), strict=True):
        if subject.rows_of(found.tables["curve"])["relative_change"].isna().all():
            rows.append([name, "", "too near zero for a relative change to mean anything"])
        elif subject.row["decides"]:
            rows += [[name, *cells] for cells in _by_threshold(found, subject)]
    key = ""
    if any(subject.transformed for subject in subjects):
        key = "These are changes on the scale of analysis, such as that of logs."
    header = ["", "By over", f"Values of {found.axis.symbol}"]
    return Table("Where the estimate changes", header, rows, key)


def _by_threshold(found: Subjects, subject: Subject) -> Iterator[list[str]]:
    for threshold in found.words.settings["thresholds"]:
        own = [
            row
            for row in subject.ranges
            if (row["criterion"], row["threshold"]) == ("magnitude", threshold)
        ]
        values = "; ".join(map(found.stretch, own))
        if own and found.posterior is not None:
            values += f" (probability {percent(sum(row['probability'] for row in own))})"
        yield [f"{100 * threshold:g}%", values or "none"]
        if not own:
            return


def _of_practice(found: Subjects) -> Iterator[list[str]]:
    """The effect in a new study, and the absolute one."""
    unswept = {found.axis.name: None}
    for new in records(found.tables["prediction"], **unswept):
        subject = Subject(found.words, {}, new["measure"], new)
        yield [f"{subject.title} in a new study", subject.estimate()]
    for row in records(found.tables["absolute"], **unswept):
        yield from _absolute(row)


def _absolute(row: Row) -> Iterator[list[str]]:
    at = "" if math.isnan(row["control_risk"]) else f", at risk {100 * row['control_risk']:g}%"
    yield [f"Difference per 1,000{at}", interval(row["per_1000"], row["lower"], row["upper"])]
    ends = f"{figure(row['nnt_lower'])} to {figure(row['nnt_upper'])}"
    yield [
        "Number needed to treat",
        f"{figure(row['nnt'])} for one event {'fewer' if row['per_1000'] < 0 else 'more'} "
        f"({ends if row['nnt_upper'] < math.inf else 'may be no effect'})",
    ]


def _told_by_keys(subjects: Sequence[Subject]) -> bool:
    return all(s.about and s.quantity.words == subjects[0].quantity.words for s in subjects)


def _names(subjects: Sequence[Subject]) -> list[str]:
    brief = _told_by_keys(subjects)
    return [subject.about if brief else subject.title for subject in subjects]


def _where(found: Subjects, subject: Subject) -> list[str]:
    return [subject.about, *map(found.stretch, subject.flips)]


def _unlisted(count: int, frame: str) -> str:
    return f'The table "{frame}" has {count - MOST_ROWS:,} more.' if count > MOST_ROWS else ""
