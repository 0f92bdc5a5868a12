"""The calls of the user's function, and what each gave."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..borrowing.result import BorrowingResult
from ..data.linear_model import LinearModel
from ..errors import InputError
from ..models.multivariate.batch import Problem, fit_all
from ..sources.pooled import Pooled, keys_of, read_pooled

_FITTED_BY = {
    "reml": "a random-effects model fitted by REML",
    "ml": "a random-effects model fitted by maximum likelihood",
    "common": "a common-effect model",
}


class Refits:
    """Calls `make` once for each value, and keeps the pooled estimates or the reason for none."""

    def __init__(
        self,
        make: Callable[[float], Any],
        name: str,
        assumed: float,
        method: str | None,
        level: float,
        reading: Mapping[str, Any],
    ) -> None:
        self._make, self._method, self._level, self._reading = make, method, level, reading
        self.errors: dict[float, str] = {}
        try:
            self.original = self._pooled(assumed)
        except Exception as error:
            raise InputError(
                f"The analysis fails at the assumed value, {name} = {assumed:g}: {_reason(error)}"
            ) from error
        self.found = {assumed: self.original}

    def call(self, value: float) -> Pooled | None:
        """The result at `value`; None if there is none to compare with the original."""
        try:
            pooled = self._pooled(value)
        except Exception as error:  # whatever the user's code raises
            self.errors[value] = _reason(error)
            return None
        if any(
            getattr(pooled, a) != getattr(self.original, a) for a in ("keys", "measure", "level")
        ):
            self.errors[value] = "It has other coefficients, or another measure or level."
            return None
        self.found[value] = pooled
        return pooled

    def _pooled(self, value: float) -> Pooled:
        made = self._make(value)
        if made is None:
            raise InputError("The function returned nothing. Have it return a fit or a table.")
        pooled = (
            _of_result(made)
            if isinstance(made, BorrowingResult)
            else read_pooled(made, **self._reading)
        )
        if isinstance(pooled, LinearModel):
            pooled = self._fitted(pooled)
        elif self._method is not None:
            raise InputError(
                "method= is for tables of studies; a fit speaks for itself. Leave it out."
            )
        if not np.isfinite(pooled.limits).all():
            raise InputError("An estimate or its interval is missing.")
        if (np.diff(pooled.limits) <= 0).any():
            raise InputError("An estimate does not lie inside its interval.")
        return pooled

    def _fitted(self, model: LinearModel) -> Pooled:
        method, targets = self._method or "reml", model.targets
        (fit,) = fit_all([Problem(model, method)])
        lower, upper = fit.limits(self._level)
        keys = [{"treatment": t, "comparator": c} for t, c in targets.comparisons or ()]
        return Pooled(
            made_by=_FITTED_BY[method],
            keys=keys or keys_of(targets.names, "outcome"),
            is_slope=targets.is_slope,
            limits=np.column_stack([lower, fit.estimate, upper]),
            level=self._level,
            measure=model.measure,
            count=len(model.y),
            variances=model.variance,
            notes=model.notes,
        )


def _of_result(result: BorrowingResult) -> Pooled:
    summary, variances = result.summary, result.data.filter(regex="^(vi$|var_)").to_numpy()
    return Pooled(
        made_by="borrowing_of_strength",
        keys=keys_of(summary["outcome"].tolist(), "outcome"),
        is_slope=summary["slope"].to_numpy(),
        limits=summary[["lower", "estimate", "upper"]].to_numpy(),
        level=result.settings["level"],
        measure=result.settings["measure"],
        count=int(np.isfinite(variances).sum()),
        variances=variances,
    )


def _reason(error: Exception) -> str:
    text = " ".join(str(error).split())
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"
