"""Predictions from a regression on a review's characteristics."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..data.arm_checks import MOST_STUDIES
from ..data.cells import label
from ..data.columns import Columns
from ..data.linear_model import LinearModel
from ..data.tables import Source
from ..errors import InputError
from ..models.multivariate.batch import Problem, fit_all
from ..results.text import listing
from ..sources.outcome_tables import settled_outcomes
from .characteristics import Knowledge, all_terms, ceiling, known_terms
from .forecast import ABOUT, Forecast, position
from .model import bundled_model, users_model


def predict_from_numbers(
    studies: Any, both: Any, correlation: Any, largest: Any, subset: Any, model: Any
) -> Forecast:
    """From how many studies report what, and guesses at the correlations."""
    if studies is None or both is None or correlation is None:
        raise InputError(
            'Give a table, or else all of studies= (such as {"death": 8, "relapse": 14}), both= '
            "and within_correlation=."
        )
    if isinstance(studies, Sequence | np.ndarray) and len(studies) == 2:
        studies = dict(zip(("first", "second"), studies, strict=True))
    if not isinstance(studies, Mapping) or len(studies) != 2:
        raise InputError(
            'studies must say how many report each of two outcomes, such as {"death": 8, '
            f'"relapse": 14}}; got {studies!r}.'
        )
    names = [label(name) for name in studies]
    first, second = (checks.whole_number("studies", n, 1, MOST_STUDIES) for n in studies.values())
    both = checks.whole_number("both", both, 0, min(first, second))
    mean = abs(checks.number("within_correlation", correlation, -1, 1))
    largest = (
        np.nan if largest is None else abs(checks.number("largest_correlation", largest, -1, 1))
    )
    if largest < mean:
        raise InputError(f"largest_correlation ({largest:g}) cannot be below the mean ({mean:g}).")
    part = None if subset is None else position("subset=", subset, names)
    return _forecast(names, Knowledge((first, second), both, mean, largest, part), model)


def predict_from_table(
    table: Source,
    columns: Columns | None,
    correlation: float | None,
    relation: str | None,
    measure: str | None,
    subset: Any,
    model: Any,
) -> Forecast:
    """From the characteristics of a whole table, beside the BoS that it really has."""
    data = settled_outcomes(table, columns, correlation, relation, measure)
    if len(data.names) != 2:
        raise InputError(f"A prediction is for two outcomes; these are: {listing(data.names)}.")
    part = data.subset if subset is None else position("subset=", subset, data.names)
    if data.subset not in (None, part):
        raise InputError(f'The counts show that "{subset}" is not the subset. Leave subset= out.')
    knowledge = Knowledge.of(data, part)
    if correlation is not None:  # a guess at the mean says nothing of the largest
        knowledge = knowledge._replace(largest_correlation=np.nan)
    forecast = _forecast(data.names, knowledge, model)
    (fit,) = fit_all([Problem(LinearModel.of(data), forecast.about["method"])])
    unlike = forecast.about["name"].startswith("bundled") and data.subset is None
    return dataclasses.replace(
        forecast,
        observed=fit.bos,
        data=data.to_table(),
        settings={"relation": relation, "measure": measure, "within_correlation": correlation},
        notes=[*data.notes, *forecast.notes],
        unlike_training=["the outcomes are not known to be nested binary ones"] if unlike else [],
    )


def _forecast(names: list[str], knowledge: Knowledge, given: Any) -> Forecast:
    terms, notes = all_terms([knowledge]), []
    ours = given is None or (isinstance(given, str) and given in ("early", "seven"))
    model = bundled_model(given or "early", terms) if ours else users_model(given)
    if np.isnan(knowledge.largest_correlation) and any("largest" in t for t in model.coefficients):
        terms = all_terms([knowledge._replace(largest_correlation=knowledge.mean_correlation)])
        notes.append(
            "The largest correlation was taken to be the mean; largest_correlation= sets it."
        )
    if model.coefficients.keys() - known_terms(terms).keys():
        raise InputError("This model needs to know which outcome is the subset. Give subset=.")
    if not model.trained_on and model.residual_sd is None:
        notes.append(
            "Typed coefficients come with no errors, so the interval borrows those of our "
            'seven-characteristic model. Type "residual_sd" too, to use the model\'s own.'
        )
    bos, most = model.predict(terms), np.full(2, 100.0)
    if ours and given != "seven":
        most = ceiling(terms)
    if not most.any():
        notes.append("No study links the outcomes, so under a common effect BoS is exactly 0.")
    about = model.to_dict()
    return Forecast(
        names=names,
        bos=np.minimum(bos, most),
        quantiles=lambda probabilities: np.minimum(
            model.quantiles(bos, probabilities), most[:, None]
        ),
        observed=None,
        terms=terms,
        about={name: about[name] for name in (*ABOUT, "intercept", "coefficients")},
        data=pd.DataFrame(
            {
                "outcome": np.array(names, dtype=str),
                "studies": np.array(knowledge.reporting),
                "both": np.full(2, knowledge.both),
            }
        ),
        settings={"within_correlation": knowledge.mean_correlation},
        notes=notes,
    )
