"""Repeats a tipping-point analysis under each variation, and tabulates what changes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import checks
from ..engine import one_blas_thread
from ..engine.progress import Progress
from ..errors import EngineError, InputError
from ..results.tables import typed_table
from ..sweep import frames
from ..sweep.rules import alarming, conclusion
from . import format_1
from .sensitivity_result import SensitivityResult
from .text.subjects import Subjects, key_columns
from .variations import CHECKS, MOST_STUDIES, VARIATIONS, Variation, Variations

if TYPE_CHECKING:
    from .result import TippingResult


@one_blas_thread()
def sensitivity(result: TippingResult, chosen: str | Sequence[str] | None) -> SensitivityResult:
    """The analysis behind `result` under each variation of the `chosen` checks."""
    names = [chosen] if isinstance(chosen, str) else CHECKS if chosen is None else chosen
    names = [checks.choice("checks", name, CHECKS) for name in names]
    _check_applies(result, names)
    variations = VARIATIONS[result.settings["model"]](format_1.as_analysed(result))
    original = result.subjects()
    todo = [variation for variation in variations if variation.check in names]
    rows = _rows(original, Variation("original", "Original"), original, "original")
    for variation in Progress(todo, desc="Sensitivity", delay=5, mininterval=2, leave=False):
        rows += _varied(original, variation, variations)

    keys = key_columns(result.conclusions, original.words)
    texts = ["check", "variation", *keys, "measure"]
    layout = (
        dict.fromkeys(texts, str)
        | dict.fromkeys(["median", "lower", "upper", "null"], float)
        | dict.fromkeys(["conclusion", "verdict", "tips"], str)
        | dict.fromkeys(["start", "end", "probability"], float)
        | dict.fromkeys(["original_conclusion", "original_verdict"], str)
        | {"changed": bool, "computed": str, "error": str}
    )
    summary = typed_table(rows, layout)
    stretches: dict[str, type] = dict.fromkeys(texts[1:], str)
    stretches |= dict.fromkeys(["start", "end", "mc_error", "probability"], float)
    flips = [flip for row in rows for flip in row.get("flips", [])]
    unused = [name for name in names if chosen and name not in set(summary["check"])]
    notes = [f"The check {name} does not apply to this analysis." for name in unused]
    return SensitivityResult(
        summary=summary,
        ranges=typed_table(flips, stretches),
        data=result.data,
        verdict="sensitive" if summary["changed"].any() else "stable",
        parameter=result.parameter,
        settings=result.settings | {"checks": list(names)},
        versions=result.versions,
        notes=notes + variations.notes,
    )


def _check_applies(result: TippingResult, names: Sequence[str]) -> None:
    if result.settings["model"] not in VARIATIONS:
        raise InputError("sensitivity() is for the arm-based and contrast-based models.")
    if result.verdict == "not_assessable":
        raise InputError(f"There is no result to vary. {result.findings().lead()}")
    count = result.data["study"].nunique()
    if "leave_one_out" in names and count > MOST_STUDIES:
        raise InputError(
            f"Leaving out each of {count:,} studies is past the limit of {MOST_STUDIES}. Name the "
            f"other checks: {', '.join(CHECKS[:-1])}."
        )


def _varied(
    original: Subjects, variation: Variation, variations: Variations
) -> list[dict[str, Any]]:
    """The variation's rows; one that cannot be computed gets a row that says why."""
    failed = {"check": variation.check, "variation": variation.label, "changed": False}
    try:
        found = variations.swept(variation)
    except (InputError, EngineError) as error:
        return [failed | {"error": str(error)}]
    if found is None:
        reason = "No arm is left with an event, or none with a non-event."
        return [failed | {"verdict": "not_assessable", "changed": True, "error": reason}]
    swept, computed = found
    tables = frames.tabulate(swept, (), brief=True)
    return _rows(original, variation, Subjects(original.words, tables), computed)


def _rows(
    original: Subjects, variation: Variation, varied: Subjects, computed: str
) -> list[dict[str, Any]]:
    judged = {(s.measure, s.about): s for s in original.all if "verdict" in s.row}
    deciding = {s.about: s for s in reversed(original.deciding)}
    rows = []
    for subject in varied.deciding:
        # A variation that changes the model may have a measure that the original lacks.
        before = judged.get((subject.measure, subject.about)) or deciding[subject.about]
        was = dict(before.row)
        if subject.null == subject.quantity.null and before.null != before.quantity.null:
            # It could not keep the user's threshold, so only its side of no effect compares.
            side = conclusion(*before.limits()[1:], before.quantity.null or 0)
            was |= {"conclusion": side, "verdict": subject.row["verdict"]}
        own, flips = {"variation": variation.label}, subject.flips
        if before.transformed:
            own["measure"] = before.measure
        rows.append(
            {"check": variation.check, **subject.row, **own}
            | {
                "flips": [{**flip, **own} for flip in flips],
                "tips": "; ".join(map(original.stretch, flips)),
                "start": flips[0]["start"] if flips else np.nan,
                "end": flips[-1]["end"] if flips else np.nan,
                "original_conclusion": was["conclusion"],
                "original_verdict": was["verdict"],
                "changed": alarming(was, subject.row),
                "computed": computed,
                "error": "",
            }
        )
    return rows
