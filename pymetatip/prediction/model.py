"""A regression model of BoS, its prediction intervals, and its JSON form."""

import dataclasses
import functools
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..errors import InputError
from .characteristics import SEVEN, TERMS, known_terms

FORMAT = {"format": "pymetatip-borrowing-model", "format_version": 1}
PROBABILITIES = np.linspace(0, 1, 201)
"""Where a model keeps the quantiles of its errors."""

Ranges = dict[str, list[float]]


@dataclass(frozen=True, kw_only=True)
class PredictionModel:
    """BoS as a linear function of `TERMS`."""

    name: str
    trained_on: str
    intercept: float
    coefficients: dict[str, float]
    method: str = "common"
    """Whose BoS it predicts."""
    validation: dict[str, float] = field(default_factory=dict)
    """``r2``, and maybe the ``coverage`` of 90% intervals."""
    validated_by: str = ""
    ranges: Ranges = field(default_factory=dict)
    """The least and greatest of each characteristic in training."""
    error_quantiles: list[float] = field(default_factory=list)
    """Of its errors in held-out reviews, on the scale of `angle`."""
    residual_sd: float | None = None
    """For a typed model, in place of `error_quantiles`."""

    def predict(self, terms: pd.DataFrame) -> np.ndarray:
        x = np.array([terms[name] for name in self.coefficients], dtype=float).T
        x = x.reshape(len(terms["studies"]), len(self.coefficients))  # there may be no coefficient
        return (self.intercept + x @ np.array(list(self.coefficients.values()))).clip(0, 100)

    def quantiles(self, predicted: np.ndarray, probabilities: Sequence[float]) -> np.ndarray:
        """The predictive distribution: a row for each prediction."""
        if self.residual_sd is not None:
            errors = np.array([NormalDist(0, self.residual_sd).inv_cdf(p) for p in probabilities])
            return (predicted[:, None] + errors).clip(0, 100)
        errors = np.interp(probabilities, PROBABILITIES, self.error_quantiles)
        return 100 * np.sin((angle(predicted)[:, None] + errors).clip(0, np.pi / 2)) ** 2

    def to_dict(self) -> dict[str, Any]:
        return FORMAT | dataclasses.asdict(self)


def angle(bos: np.ndarray) -> np.ndarray:
    """The arcsine scale, on which errors are about equally large and intervals stay in 0 to 100."""
    return np.arcsin(np.sqrt(bos.clip(0, 100) / 100))


def error_quantiles(observed: np.ndarray, held_out: np.ndarray) -> list[float]:
    errors = angle(observed) - angle(held_out)
    return np.quantile(errors, PROBABILITIES, method="weibull").tolist()


def ranges_of(table: pd.DataFrame, names: Sequence[str] = SEVEN) -> Ranges:
    return {name: [float(table[name].min()), float(table[name].max())] for name in names}


@functools.cache
def bundled() -> dict[str, Any]:
    """What ``validation/bundled_models.py`` trained: "seven", the "early" ones, and "design"."""
    return json.loads((files(__package__) / "bundled.json").read_text(encoding="utf-8"))


def bundled_model(name: str, terms: pd.DataFrame) -> PredictionModel:
    """ "seven", or the first of the "early" models whose terms are all known."""
    saved = [bundled()["seven"]] if name == "seven" else bundled()["early"]
    known = set(known_terms(terms))
    return _saved_model(next((m for m in saved if set(m["coefficients"]) <= known), saved[-1]))


def users_model(given: Any) -> PredictionModel:
    """From a training result, a saved model or its path, or typed coefficients."""
    if isinstance(given, str | os.PathLike):
        try:
            given = json.loads(Path(given).expanduser().read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise InputError(
                f'model="{given}" is not "early", "seven" or "design", nor a readable JSON file '
                f"({error})."
            ) from error
    if isinstance(given, Mapping) and given.get("kind") == "training":
        given = given.get("models", {}).get("selected")
    given = getattr(given, "model", given)
    if not isinstance(given, Mapping):
        raise InputError("model must be a name, a path, a trained model or a dict of coefficients.")
    return _saved_model(given) if "format" in given else _typed_model(given)


def _saved_model(document: Mapping[str, Any]) -> PredictionModel:
    if {name: document.get(name) for name in FORMAT} != FORMAT:
        raise InputError(
            f"This is not a model of format {FORMAT['format']}, version {FORMAT['format_version']}."
            " Save one with .save_model(path), or upgrade pymetatip."
        )
    # R returns an empty mapping as an empty list, and may drop a null.
    fields = {k: v for k, v in document.items() if k not in FORMAT and v not in (None, [])}
    try:
        model = PredictionModel(coefficients=fields.pop("coefficients", {}), **fields)
        _check_coefficients({"intercept": model.intercept, **model.coefficients})
        checks.choice("method", model.method, ("common", "ml", "reml"))
        errors = np.array(model.error_quantiles, dtype=float)
        if errors.shape != PROBABILITIES.shape or not (np.diff(errors) >= 0).all():
            raise ValueError(f"error_quantiles must be {len(PROBABILITIES)} rising numbers")
        ranges = {name: [float(least), float(most)] for name, (least, most) in model.ranges.items()}
        validation = {name: float(value) for name, value in model.validation.items()}
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"This saved model is damaged: {error}") from error
    return dataclasses.replace(model, ranges=ranges, validation=validation)


def _typed_model(given: Mapping[str, Any]) -> PredictionModel:
    coefficients = _check_coefficients({k: v for k, v in given.items() if k != "residual_sd"})
    if "intercept" not in coefficients:
        raise InputError("Typed coefficients need an intercept, even if it is 0.")
    sd = given.get("residual_sd")
    return PredictionModel(
        name="typed coefficients",
        trained_on="",
        intercept=coefficients.pop("intercept"),
        coefficients=coefficients,
        residual_sd=None if sd is None else checks.number("residual_sd", sd, above=0),
        error_quantiles=bundled()["seven"]["error_quantiles"],
    )


def _check_coefficients(given: Mapping[str, Any]) -> dict[str, float]:
    return {
        checks.choice("the coefficient", name, ("intercept", *TERMS)): checks.number(name, value)
        for name, value in given.items()
    }
