"""Predicting BoS: chooses the way from what the user knows, and builds the result."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .. import checks, engine
from ..borrowing.verdict import rating
from ..data.columns import Columns
from ..errors import InputError
from ..results.base import installed_versions
from ..sources.planned import lacks_counts, planned_review
from ..sources.reading import read_table
from .by_design import predict_by_design
from .by_regression import predict_from_numbers, predict_from_table
from .forecast import Forecast, interval_around
from .result import BorrowingPrediction

_PERCENTILES = np.arange(1, 100) / 100


def predict_borrowing(
    source: Any = None,
    *,
    studies: Mapping[str, int] | Sequence[int] | None = None,
    both: int | None = None,
    within_correlation: float | None = None,
    largest_correlation: float | None = None,
    subset: str | None = None,
    rates: Mapping[str, float] | None = None,
    relation: str | None = None,
    measure: str | None = None,
    model: Any = None,
    columns: Columns | None = None,
    level: float = 0.9,
    seed: int = 1,
) -> BorrowingPrediction:
    """Predict the borrowing of strength between two outcomes, before extracting them.

    Give `studies`, `both` and `within_correlation` for a rough answer from a regression. Give a
    table of study sizes with `rates` for a much better one, by simulation, and a plan.

    Parameters
    ----------
    source
        A DataFrame or file. Either study sizes: ``study, outcome, n_t, n_c`` with a row for each
        outcome reported and any events known so far, or ``study, n_t, n_c, reports_A, reports_B``.
        Or a whole table as `borrowing_of_strength` takes, whose characteristics are worked out.
    studies
        How many studies report each outcome, such as ``{"death": 8, "relapse": 14}``.
    both
        How many report both.
    within_correlation
        A guess at the mean within-study correlation; its sign is ignored.
    largest_correlation
        A guess at the largest. It is 0.99 if any study has the same counts for both outcomes.
    subset
        The outcome that is a subset of the other, if one is. With `rates`, the rarer by default.
    rates
        Each outcome's rough share of patients with the event, over all arms that report it.
    relation
        ``"subset"`` or ``"exclusive"``, for binary outcomes.
    measure
        ``"OR"`` (the default), ``"RR"`` or ``"RD"``, for binary outcomes.
    model
        One of ours: ``"design"`` (the default for study sizes), ``"early"`` (the default
        otherwise) or ``"seven"``. Or yours: a result of `train_borrowing_model`, the path of a
        saved model, or typed coefficients such as ``{"intercept": -5, "studies": 0.2}``, with
        ``"residual_sd"`` if known. None of ours is the model of Hattle et al.
    columns
        The table's name for any of our columns.
    level
        Of the prediction intervals.
    seed
        Of the simulation.

    Returns
    -------
    BorrowingPrediction
    """
    level, seed = checks.level(level), checks.whole_number("seed", seed)
    if subset is not None and relation not in (None, "subset"):
        raise InputError(f'subset= says that the relation is "subset", not {relation!r}.')
    guesses: dict[str, Any] = {
        "studies": studies,
        "both": both,
        "largest_correlation": largest_correlation,
    }
    by_design = rates is not None or (isinstance(model, str) and model == "design")
    if source is None:
        if by_design:
            raise InputError("A simulation needs a table of study sizes. Pass it as the source.")
        unused = {"relation": None if subset else relation, "measure": measure, "columns": columns}
        _refuse_unused("without a table (subset= names a subset)", **unused)
        forecast = predict_from_numbers(
            studies, both, within_correlation, largest_correlation, subset, model
        )
    elif lacks_counts((read := read_table(source)).table, columns) or by_design:
        other_model = None if isinstance(model, str) and model == "design" else model
        guesses |= {"within_correlation": within_correlation, "model": other_model}
        _refuse_unused("with a table of study sizes", **guesses)
        review = planned_review(read, columns)
        forecast = predict_by_design(review, rates, relation, subset, measure, level, seed)
    else:
        _refuse_unused("with a table", **guesses)
        forecast = predict_from_table(
            read, columns, within_correlation, relation, measure, subset, model
        )
    return _result(forecast, {"level": level, "seed": seed})


def _refuse_unused(when: str, **arguments: Any) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise InputError(f"{name}= has no use {when}. Leave it out.")


def _result(forecast: Forecast, settings: dict[str, Any]) -> BorrowingPrediction:
    lower, upper = interval_around(forecast.bos, forecast.quantiles, settings["level"])
    outside = forecast.outside_training()
    names = np.array(forecast.names, dtype=str)
    summary = pd.DataFrame({"outcome": names, "bos": forecast.bos, "lower": lower, "upper": upper})
    if forecast.observed is not None:
        summary["observed"] = forecast.observed
    distribution = {
        "outcome": np.repeat(names, len(_PERCENTILES)),
        "probability": np.tile(_PERCENTILES, 2),
        "bos": forecast.quantiles(list(_PERCENTILES)).ravel(),
    }
    return BorrowingPrediction(
        summary=summary,
        distribution=pd.DataFrame(distribution),
        characteristics=pd.DataFrame({"outcome": names, **forecast.terms}),
        plan=forecast.plan,
        data=forecast.data,
        verdict=rating(forecast.bos.max()),
        outside=outside,
        model=forecast.about,
        settings=forecast.settings | settings,
        versions=installed_versions(**engine.versions()),
        notes=forecast.notes,
    )
