"""Repeats a tipping-point analysis under each variation, and tabulates what changes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .. import checks
from ..engine import one_blas_thread
from ..engine.progress import Progress
from ..errors import EngineError, InputError
from ..results.tables import records, typed_table
from ..sweep import frames
from .sensitivity_result import SensitivityResult
from .text import wording
from .variations import CHECKS, MOST_STUDIES, VARIATIONS, Variation, Variations

if TYPE_CHECKING:
    from .result import TippingResult


@one_blas_thread()
def sensitivity(result: "TippingResult", chosen: str | Sequence[str] | None) -> SensitivityResult:
    """The analysis behind `result` under each variation of the `chosen` checks."""
    names = [chosen] if isinstance(chosen, str) else CHECKS if chosen is None else chosen
    names = [checks.choice("checks", name, CHECKS) for name in names]
    _check_applies(result, names)
    variations = VARIATIONS[result.settings["model"]](result)
    todo = [variation for variation in variations if variation.check in names]
    rows = _rows(result, Variation("original", "Original"), result.tables(), "original")
    for variation in Progress(todo, desc="Sensitivity", delay=5, mininterval=2, leave=False):
        rows += _varied(result, variation, variations)

    keys = [key for key in ("term", "treatment", "comparator") if key in result.conclusions]
    texts = ["check", "variation", *keys, "measure"]
    layout = (
        dict.fromkeys(texts, str)
        | dict.fromkeys(["median", "lower", "upper", "null"], float)
        | dict.fromkeys(["conclusion", "verdict", "tips"], str)
        | dict.fromkeys(["start", "end", "probability"], float)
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


def _check_applies(result: "TippingResult", names: Sequence[str]) -> None:
    if result.settings["model"] not in VARIATIONS:
        raise InputError("sensitivity() is for the arm-based and contrast-based models.")
    if result.verdict == "not_assessable":
        raise InputError(f"There is no result to vary. {wording.verdict(result)}")
    count = result.data["study"].nunique()
    if "leave_one_out" in names and count > MOST_STUDIES:
        raise InputError(
            f"Leaving out each of {count:,} studies is past the limit of {MOST_STUDIES}. Name the "
            f"other checks: {', '.join(CHECKS[:-1])}."
        )


def _varied(
    result: "TippingResult", variation: Variation, variations: Variations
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
    return _rows(result, variation, frames.tabulate(swept, (), brief=True), computed)


def _rows(
    result: "TippingResult", variation: Variation, tables: dict[str, pd.DataFrame], computed: str
) -> list[dict[str, Any]]:
    keys = [
        key for key in ("term", "treatment", "comparator", "measure") if key in result.conclusions
    ]

    def by_subject(rows: list[Any]) -> dict[tuple[str, ...], list[Any]]:
        grouped = defaultdict(list)
        for row in rows:
            grouped[tuple(row.get(key) for key in keys)].append(row)
        return grouped

    before = by_subject(records(result.conclusions))
    estimates = by_subject(records(tables["original"]))
    flips = by_subject(records(tables["ranges"], criterion="interval"))
    rows = []
    for subject, (found,) in by_subject(records(tables["conclusions"])).items():
        if found["decides"]:
            own = flips[subject]
            rows.append(
                {"check": variation.check, "variation": variation.label}
                | estimates[subject][0]
                | found
                | {
                    "flips": [flip | {"variation": variation.label} for flip in own],
                    "tips": "; ".join(wording.stretch(result, flip) for flip in own),
                    "start": own[0]["start"] if own else np.nan,
                    "end": own[-1]["end"] if own else np.nan,
                    "changed": any(
                        found[k] != before[subject][0][k] for k in ("conclusion", "verdict")
                    ),
                    "computed": computed,
                    "error": "",
                }
            )
    return rows
