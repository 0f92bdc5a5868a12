"""The study of Hattle et al., on any corpus: from counts to a validated model of BoS."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .. import checks, engine
from ..data.columns import Columns
from ..data.outcome_pairs import RELATIONS
from ..data.tables import COUNT_MEASURES
from ..errors import InputError
from ..results.base import installed_versions
from ..sources.corpus import INCLUSION_RULES
from ..sources.reading import read_table
from . import regression
from .characteristics import SEVEN
from .forecast import interval_around
from .model import PredictionModel, error_quantiles, ranges_of
from .observed import observe
from .training_result import BorrowingTraining

FEWEST_REVIEWS = 10
LOG_FLOOR = 0.01


def train_borrowing_model(
    source: Any,
    *,
    relation: str | None = None,
    measure: str = "OR",
    method: str = "common",
    inclusion: str = "paper",
    resample: str = "reviews",
    bootstrap: int = 1000,
    new: Any = None,
    columns: Columns | None = None,
    level: float = 0.9,
    seed: int = 1,
) -> BorrowingTraining:
    """Find what predicts borrowing of strength in a corpus of reviews, and validate a model of it.

    Parameters
    ----------
    source
        A DataFrame or file with ``review, study, outcome, events_t, n_t, events_c, n_c``, and
        ``pair`` if a review has several pairs of outcomes. Or, with the meta-analyses already done,
        ``review, outcome, bos`` and the seven characteristics, as in a result's ``data``.
    relation
        ``"subset"`` or ``"exclusive"``, unless the table has a ``relation`` column.
    measure
        ``"OR"``, ``"RR"`` or ``"RD"``.
    method
        Whose BoS to model: ``"common"``, ``"ml"`` or ``"reml"``.
    inclusion
        ``"paper"``: seven studies, and half of all, report both outcomes with at least 10 patients
        and 2 events. ``"studies"`` drops the rule on patients and events; ``"none"`` asks for two.
    resample
        ``"reviews"``, or ``"rows"``, which treats a review's values as independent.
    bootstrap
        The number of bootstrap samples.
    new
        More reviews, laid out as `source`, to predict but not to train on.
    columns
        The table's name for any of our columns.
    level
        Of the prediction intervals for `new`.
    seed
        Of the bootstrap.

    Returns
    -------
    BorrowingTraining
        Pass it to `predict_borrowing` as ``model``, or keep its model with ``.save_model(path)``.
    """
    settings: dict[str, Any] = {
        "relation": relation and checks.choice("relation", relation, RELATIONS),
        "measure": checks.choice("measure", measure, COUNT_MEASURES),
        "method": checks.choice("method", method, ("common", "ml", "reml")),
        "inclusion": checks.choice("inclusion", inclusion, INCLUSION_RULES),
        "resample": checks.choice("resample", resample, ("reviews", "rows")),
        "bootstrap": checks.whole_number("bootstrap", bootstrap, 10, 100_000),
        "level": checks.level(level),
        "seed": checks.whole_number("seed", seed),
    }
    sources = [read_table(table) for table in (source, new) if table is not None]
    corpus, *unseen = observe([read.table for read in sources], columns, settings)
    data = corpus.data
    _check_enough(data, corpus.reviews)
    review = pd.factorize(data["review"])[0]
    unit = review if resample == "reviews" else np.arange(len(data))
    samples = bootstrap_samples(int(unit.max()) + 1, settings["bootstrap"], settings["seed"])
    validated = regression.validate(
        data[list(SEVEN)].to_numpy(), data["bos"].to_numpy(), unit, samples
    )
    built = {name: _build(name, data, review, found, settings) for name, found in validated.items()}
    models = {name: model for name, (model, _, _) in built.items()}
    return BorrowingTraining(
        summary=pd.DataFrame([row for _, row, _ in built.values()]),
        coefficients=pd.concat([table for _, _, table in built.values()], ignore_index=True),
        unadjusted=_unadjusted(data, review),
        descriptives=_descriptives(data),
        data=data.assign(**{f"predicted_{name}": m.predict(data) for name, m in models.items()}),
        fits=corpus.fits,
        reviews=corpus.reviews,
        predictions=_predictions(models, unseen[0].data if unseen else data[:0], settings["level"]),
        models={name: model.to_dict() for name, model in models.items()},
        settings=settings,
        versions=installed_versions("statsmodels", **engine.versions()),
        notes=[
            *sources[0].notes,
            *corpus.notes,
            *_notes(data, validated["full"].kept),
        ]
        + [f"New reviews: {note}" for found in unseen for note in found.notes],
    )


def bootstrap_samples(units: int, count: int, seed: int) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(seed)
    return (rng.integers(units, size=units) for _ in range(count))


def _check_enough(data: pd.DataFrame, reviews: pd.DataFrame) -> None:
    if (count := data["review"].nunique()) < FEWEST_REVIEWS:
        raise InputError(
            f"{count} of {reviews['review'].nunique()} reviews qualify, and a model of seven "
            f"characteristics needs at least {FEWEST_REVIEWS}. Add reviews, or relax inclusion=."
        )
    if np.ptp(data["bos"]) < 1e-6:
        raise InputError("BoS is the same in every review, so there is nothing to predict.")


def _build(
    name: str, data: pd.DataFrame, review: np.ndarray, found: regression.Validated, settings: dict
) -> tuple[PredictionModel, dict[str, Any], pd.DataFrame]:
    """The shrunken model, its row of the summary, and its table of coefficients."""
    from statsmodels.regression.linear_model import OLS

    terms = [term for term, kept in zip(SEVEN, found.kept, strict=True) if kept]
    x, y = data[terms].to_numpy(), data["bos"].to_numpy()
    fit = OLS(y, np.column_stack([np.ones(len(y)), x])).fit()
    shrinkage = max(0.0, found.slope)
    slopes = shrinkage * fit.params[1:]
    intercept = float(y.mean() - x.mean(axis=0) @ slopes)
    held_out = y.mean() + shrinkage * (regression.held_out_predictions(x, y, review) - y.mean())
    model = PredictionModel(
        name=f"the {name} model of your corpus",
        trained_on=f"{len(y)} BoS values from {review.max() + 1} reviews",
        intercept=intercept,
        coefficients=dict(zip(terms, slopes.tolist(), strict=True)),
        method=settings["method"],
        validation={"r2": float(fit.rsquared - found.optimism)},
        validated_by=f"adjusted for optimism by resampling {settings['resample']}",
        ranges=ranges_of(data),
        error_quantiles=error_quantiles(y, held_out),
    )
    row = {"model": name, "predictors": len(terms), "r2": fit.rsquared, "optimism": found.optimism}
    row |= {"r2_corrected": model.validation["r2"], "slope": found.slope}
    lower, upper = fit.conf_int().T
    table = pd.DataFrame(
        {"model": name, "term": ["intercept", *terms], "estimate": fit.params, "se": fit.bse}
        | {"lower": lower, "upper": upper, "p": fit.pvalues, "shrunken": [intercept, *slopes]}
        | {"kept_share": [1.0, *found.kept_share[found.kept]]}
    )
    return model, row, table


def _unadjusted(data: pd.DataFrame, review: np.ndarray) -> pd.DataFrame:
    bos = data["bos"].to_numpy()
    return pd.DataFrame(
        {"scale": scale, "term": term}
        | regression.random_intercept(data[term].to_numpy(), y, review)
        for scale, y in (("percent", bos), ("log", np.log(np.maximum(bos, LOG_FLOOR))))
        for term in SEVEN
        if np.ptp(data[term]) > 1e-9
    )


def _descriptives(data: pd.DataFrame) -> pd.DataFrame:
    names = ["bos", *SEVEN]
    values = data[names].to_numpy()
    ends = np.quantile(values, [0, 0.25, 0.5, 0.75, 1], axis=0)
    return pd.DataFrame(
        {"variable": names, "mean": values.mean(axis=0), "sd": values.std(axis=0, ddof=1)}
        | dict(zip(("min", "q1", "median", "q3", "max"), ends, strict=True))
    )


def _predictions(
    models: dict[str, PredictionModel], new: pd.DataFrame, level: float
) -> pd.DataFrame:
    def predicted(name: str, model: PredictionModel) -> pd.DataFrame:
        bos = model.predict(new)
        lower, upper = interval_around(bos, lambda p: model.quantiles(bos, p), level)
        inside = [new[term].between(*ends) for term, ends in model.ranges.items()]
        return new[["review", "pair", "outcome"]].assign(
            model=name,
            bos=bos,
            lower=lower,
            upper=upper,
            observed=new["bos"],
            in_range=np.all(inside, axis=0),
        )

    return pd.concat([predicted(*item) for item in models.items()], ignore_index=True)


def _notes(data: pd.DataFrame, estimable: np.ndarray) -> list[str]:
    notes = [
        f"{term} is constant, or follows from the other characteristics, so it was left out."
        for term, kept in zip(SEVEN, estimable, strict=True)
        if not kept
    ]
    if floored := (data["bos"] < LOG_FLOOR).sum():
        notes.append(
            f"On the log scale, {floored} BoS values under {LOG_FLOOR} count as {LOG_FLOOR}."
        )
    return notes
