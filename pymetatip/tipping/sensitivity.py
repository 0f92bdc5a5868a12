"""Repeats a tipping-point analysis under each variation, and tabulates what changes."""

import dataclasses
import functools
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..data.arm_checks import check_study_count
from ..data.effects import checked_effects
from ..data.tables import Arms
from ..engine import one_blas_thread
from ..engine.progress import Progress
from ..errors import EngineError, InputError
from ..models.arm.quadrature.reweighting import Basis, ReweightedModel
from ..models.contrast import ContrastModel
from ..models.priors import Priors
from ..results.tables import records, typed_table
from ..sweep import frames
from ..sweep.anchors import Model, sweep
from .arm_analysis import settings_of
from .assembly import criteria_of
from .result import TippingResult
from .sensitivity_result import SensitivityResult
from .text import wording
from .variations import CHECKS, Variation, selected_sd, variations

MOST_STUDIES = 300
"""Every study's likelihood at every point is kept, which for more would take gigabytes."""

Builder = Callable[[Variation], Model | None]
"""Makes a variation's model; None if its data leave it not assessable."""


@one_blas_thread()
def sensitivity(result: TippingResult, chosen: str | Sequence[str] | None) -> SensitivityResult:
    """The analysis behind `result` under each variation of the `chosen` checks."""
    names = [chosen] if isinstance(chosen, str) else CHECKS if chosen is None else chosen
    names = [checks.choice("checks", name, CHECKS) for name in names]
    _check_applies(result, names)
    arm_based = result.settings["model"] == "arm"
    priors, build = (_arm_builder if arm_based else _contrast_builder)(result)
    todo = [variation for variation in variations(result, priors) if variation.check in names]
    rows = _rows(result, Variation("original", "Original"), result.tables(), "original")
    for variation in Progress(todo, desc="Sensitivity", delay=5, mininterval=2, leave=False):
        rows += _varied(result, variation, build)

    keys = [key for key in ("treatment", "comparator") if key in result.conclusions]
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
    if arm_based:
        notes.append(f"Each variation keeps {selected_sd(result)} SDs unless it says otherwise.")
    return SensitivityResult(
        summary=summary,
        ranges=typed_table(flips, stretches),
        data=result.data,
        verdict="sensitive" if summary["changed"].any() else "stable",
        parameter=result.parameter,
        settings=result.settings | {"checks": list(names)},
        versions=result.versions,
        notes=notes,
    )


def _check_applies(result: TippingResult, names: Sequence[str]) -> None:
    if result.settings["model"] == "multivariate":
        raise InputError("sensitivity() is for the arm-based and contrast-based models.")
    if result.verdict == "not_assessable":
        raise InputError(f"There is no result to vary. {wording.verdict(result)}")
    count = result.data["study"].nunique()
    if "leave_one_out" in names and count > MOST_STUDIES:
        raise InputError(
            f"Leaving out each of {count:,} studies is past the limit of {MOST_STUDIES}. Name the "
            f"other checks: {', '.join(CHECKS[:-1])}."
        )


def _arm_builder(result: TippingResult) -> tuple[Priors, Builder]:
    original = dataclasses.replace(settings_of(result), sd=selected_sd(result))
    studies = list(result.data["study"].unique())
    reference, treatments = result.settings["reference"], wording.treatments(result)

    @functools.cache
    def basis() -> Basis:
        return Basis(original.problem(Arms(result.data, reference)), original.sd == "equal")

    def build(variation: Variation) -> Model | None:
        settings = dataclasses.replace(original, **variation.changes)
        arms = Arms(result.data[~result.data["study"].isin(variation.dropped)], reference)
        if variation.dropped:
            if lost := set(treatments) - set(arms.table["treatment"]):
                raise InputError(f"No study of {', '.join(sorted(lost))} is left.")
            check_study_count(arms.table["study"].nunique())
        problem, equal_sds = settings.problem(arms, treatments), settings.sd == "equal"
        if not settings.assessable(problem):
            return None
        same_model = variation.check not in ("sd", "link") and len(studies) <= MOST_STUDIES
        if same_model and settings.method_for(problem) == "quadrature" and basis().covers(problem):
            return ReweightedModel(basis(), problem, [studies.index(s) for s in variation.dropped])
        return settings.model(problem, equal_sds).only_deciding()

    return original.priors, build


def _contrast_builder(result: TippingResult) -> tuple[Priors, Builder]:
    settings = result.settings
    # The default prior came from all the studies, and stays as it was when one is left out.
    priors = Priors(**{k: settings["priors"][k] for k in {"sd", *settings["priors_chosen"]}})

    def build(variation: Variation) -> Model:
        kept = result.data[~result.data["study"].isin(variation.dropped)]
        effects = checked_effects(kept, settings["measure"])
        varied = variation.changes.get("priors", priors)
        return ContrastModel(effects, settings["tau"], varied, criteria_of(result))

    return priors, build


def _varied(result: TippingResult, variation: Variation, build: Builder) -> list[dict[str, Any]]:
    """The variation's rows; one that cannot be computed gets a row that says why."""
    failed = {"check": variation.check, "variation": variation.label, "changed": False}
    try:
        model = build(variation)
        if model is None:
            reason = "An arm is left with no events, or only events."
            return [failed | {"verdict": "not_assessable", "changed": True, "error": reason}]
        tables = frames.tabulate(sweep(model), (), brief=True)
    except (InputError, EngineError) as error:
        return [failed | {"error": str(error)}]
    computed = model.how_computed() if isinstance(model, ReweightedModel) else "refitted"
    return _rows(result, variation, tables, computed)


def _rows(
    result: TippingResult, variation: Variation, tables: dict[str, pd.DataFrame], computed: str
) -> list[dict[str, Any]]:
    keys = [key for key in ("treatment", "comparator", "measure") if key in result.conclusions]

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
