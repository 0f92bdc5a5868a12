"""A sensitivity analysis's findings."""

import math
from typing import Any

from ...results.findings import Findings, Phrased, Table, verdict_in_words
from ...results.tables import records
from ...results.text import counted, listing, percent
from ...sweep.rules import alarming
from .models import words_of
from .subjects import Row, Subject, key_columns, keys_of

_MOST_TABLES = 6


def varied_subjects(result: Any) -> list[tuple[Subject, list[Row]]]:
    """Each original estimate with its rows, its own first; the most often changed come first."""
    words = words_of(result.settings, {"data": result.data})
    columns = key_columns(result.summary, words)
    groups: dict[Any, list[Row]] = {}
    first_with_keys: dict[Any, list[Row]] = {}
    for row in records(result.summary, error=""):
        keys = tuple(keys_of(row, columns).items())
        if row["check"] == "original":
            first_with_keys.setdefault(keys, groups.setdefault((row["measure"], keys), []))
        # A variation that changes the model may have another measure.
        groups.get((row["measure"], keys), first_with_keys[keys]).append(row)
    found = [
        (Subject(words, dict(keys), measure, rows[0]), rows)
        for (measure, keys), rows in groups.items()
    ]
    return sorted(found, key=lambda each: -sum(row["changed"] for row in each[1]))


def variation_name(subject: Subject, row: Row) -> str:
    """With its measure, if that is not the original's."""
    if row["measure"] == subject.measure:
        return row["variation"]
    return f"{row['variation']} ({subject.words.quantity(row['measure']).words})"


def comparable_limits(subject: Subject, row: Row) -> tuple[float, float, float]:
    """A row's natural estimate and interval; NaN if they cannot share an axis with `subject`."""
    same_kind = subject.words.quantity(row["measure"]).is_ratio == subject.quantity.is_ratio
    return subject.limits(row) if same_kind else (math.nan,) * 3


def sensitivity_findings(result: Any) -> Findings:
    """Everything that `result` says."""
    subjects, summary = varied_subjects(result), result.summary
    words = subjects[0][0].words
    failed = summary[summary["error"] != ""]
    ways = list(
        summary["variation"][~summary["check"].isin(["original", "leave_one_out"])].unique()
    )
    if "leave_one_out" in set(summary["check"]):
        ways.append("leaving out each study in turn")
    notes = [f"{row['variation']}: {row['error']}" for row in records(failed)]
    if unshown := len(subjects[_MOST_TABLES:]):
        notes.append(f'The table "summary" has {unshown:,} more estimates, changed no more often.')
    return Findings(
        title=f"Sensitivity of the tipping points of the {words.axis.words}",
        verdict=result.verdict,
        meaning=[Phrased(_meaning(subjects, False), _meaning(subjects, True))],
        cautions=[f"No result could be computed for: {listing(failed['variation'])}."]
        if len(failed)
        else [],
        tables=[_table(*each) for each in subjects[:_MOST_TABLES]],
        notes=[*notes, *result.notes],
        methods=[
            f"We repeated the tipping-point analysis (Han et al. 2024) of the {words.axis.words} "
            f"with these changes, one at a time: {'; '.join(ways) or 'none applied'}."
        ],
        narrative=[_spread(*each) for each in subjects[:_MOST_TABLES]],
        citations=words.citations()[:1],
    )


def _meaning(subjects: list[tuple[Subject, list[Row]]], past: bool) -> str:
    changes, moves = ("changed", "moved") if past else ("changes", "moves")
    pairs = [
        ({"conclusion": row["original_conclusion"], "verdict": row["original_verdict"]}, row)
        for _, rows in subjects
        for row in rows[1:]
    ]
    total = counted(len({row["variation"] for _, row in pairs}), "variation", "variations")
    if all(math.isnan(subject.null) for subject, _ in subjects):
        return f"With no null value there is no conclusion to change in the {total}."

    def those(test: Any, but: list[str]) -> list[str]:
        found = (row["variation"] for first, row in pairs if test(first, row))
        return [name for name in dict.fromkeys(found) if name not in but]

    turned = those(lambda first, row: first["conclusion"] != row["conclusion"], [])
    moved = those(alarming, turned)
    renamed = those(lambda first, row: first["verdict"] != row["verdict"], turned + moved)
    which = "The conclusion" if len(subjects) == 1 else "A conclusion"
    told = [f"{which} {changes} in {len(turned) or 'none'} of {total}"]
    told[0] += f": {listing(turned, separator='; ')}." if turned else "."
    if moved:
        more = " more" if turned else ""
        names = listing(moved, separator="; ")
        told.append(f"The verdict {moves} into or out of fragile in {len(moved)}{more}: {names}.")
    if renamed:
        told.append(f"In {len(renamed)}, the verdict {moves} among those that are not fragile.")
    return " ".join(told)


def _spread(subject: Subject, rows: list[Row]) -> str:
    medians = [subject.limits(row)[0] for row in rows if row["measure"] == subject.measure]
    text = (
        f"Originally {subject.name} was {subject.estimate()}; over the variations its median ran "
        f"from {subject.quantity.number(min(medians))} to {subject.quantity.number(max(medians))}"
    )
    if math.isnan(subject.null):
        return f"{text}."
    return (
        f"{text}, and the largest tipping probability was "
        f"{percent(max(row['probability'] for row in rows))}."
    )


def _table(subject: Subject, rows: list[Row]) -> Table:
    words = subject.words
    header = ["", "Estimate", f"Tips for {words.axis.symbol}", "Probability", "Verdict"]
    cells = [
        [
            variation_name(subject, row),
            subject.estimate(row),
            *([row["tips"], percent(row["probability"])] if row["tips"] else ["nowhere", ""]),
            verdict_in_words(row["verdict"]) + (" (!)" if row["changed"] else ""),
        ]
        for row in rows
    ]
    width = 2 if math.isnan(subject.null) else None
    key = "(!) marks a change from the original." if any(row["changed"] for row in rows) else ""
    title = f"{subject.title}, with its {words.interval_name()}"
    return Table(title, header[:width], [row[:width] for row in cells], key)
