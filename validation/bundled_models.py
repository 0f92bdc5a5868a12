"""Trains the bundled models of BoS, validates them, and writes pymetatip/prediction/bundled.json.

    ./run python -m validation.bundled_models

Each review is predicted with everything learnt from the other reviews alone: coefficients,
errors, the simulation's between-study SDs, and its calibration.
"""

import dataclasses
import functools
import itertools
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from pymetatip import prediction
from pymetatip.data.linear_model import LinearModel
from pymetatip.data.tables import Source
from pymetatip.engine import in_parallel
from pymetatip.models.multivariate.batch import Problem, fit_all
from pymetatip.prediction import regression
from pymetatip.prediction.by_design import design_terms
from pymetatip.prediction.characteristics import SEVEN, Knowledge, all_terms, ceiling
from pymetatip.prediction.forecast import Quantiles, interval_around
from pymetatip.prediction.model import PredictionModel, error_quantiles, ranges_of
from pymetatip.prediction.simulation import Calibration, RiskSpread, simulate
from pymetatip.sources.corpus import corpus_pairs
from pymetatip.sources.planned import PlannedReview, planned_review

from .nested_pairs import nested_pairs

DRAWS = 400
VARIATIONS = [RiskSpread(*sds) for sds in itertools.product((0.7, 1.1, 1.5), repeat=2)]
# The best informed first: a prediction uses the first whose terms it knows.
EARLY = {
    "mean and largest correlation, and which outcome is the subset": [
        *("equal_size_bos_largest", "subset", "subset_x_equal_size_bos_largest")
    ],
    "mean correlation, and which outcome is the subset": [
        *("equal_size_bos", "subset", "subset_x_equal_size_bos")
    ],
    "mean and largest correlation": ["equal_size_bos_largest"],
    "mean correlation": ["equal_size_bos"],
}
VALIDATED_BY = "leaving out one review at a time"

Learner = Callable[[np.ndarray], tuple[np.ndarray, Quantiles]]
"""From which rows to train on, to the predictions for the others."""


def load_corpus() -> tuple[pd.DataFrame, list[PlannedReview]]:
    """Each outcome's review, BoS and terms; and each pair's design."""
    table = nested_pairs()
    pairs = corpus_pairs(table, None, "subset", "OR", "studies")
    fits = fit_all([Problem(LinearModel.of(pair.data), "common") for pair in pairs])
    terms = all_terms([Knowledge.of(pair.data, pair.data.subset) for pair in pairs])
    data = terms.assign(
        review=np.repeat([pair.review for pair in pairs], 2),
        bos=np.concatenate([fit.bos for fit in fits]),
    )
    return data, [
        planned_review(Source(rows)) for _, rows in table.groupby(["review", "pair"], sort=False)
    ]


def left_out_in_turn(data: pd.DataFrame, learner: Learner) -> dict[str, float]:
    """How well each review is predicted by what the others teach."""
    y, (predicted, lower, upper) = data["bos"].to_numpy(), np.empty((3, len(data)))
    for review in data["review"].unique():
        held = (data["review"] == review).to_numpy()
        predicted[held], quantiles = learner(~held)
        lower[held], upper[held] = interval_around(predicted[held], quantiles, 0.9)
    covered = pd.Series((lower <= y + 1e-9) & (y <= upper + 1e-9))
    return {
        "r2": regression.r_squared(y, predicted),
        "coverage": covered.mean(),
        "coverage_by_review": covered.groupby(data["review"]).mean().mean(),
        "coverage_if_over_5": covered[predicted > 5].mean(),
        "mean_error": abs(y - predicted).mean(),
        "mean_width": (upper - lower).mean(),
    }


def fit_regression(data: pd.DataFrame, terms: list[str]) -> PredictionModel:
    x, y, review = data[terms].to_numpy(), data["bos"].to_numpy(), pd.factorize(data["review"])[0]
    intercept, *slopes = regression.least_squares(x, y).tolist()
    return PredictionModel(
        name="",
        trained_on="",
        intercept=intercept,
        coefficients=dict(zip(terms, slopes, strict=True)),
        ranges=ranges_of(data),
        error_quantiles=error_quantiles(y, regression.held_out_predictions(x, y, review)),
    )


def regression_model(data: pd.DataFrame, name: str, terms: list[str]) -> dict:
    known = data if any("largest" in t for t in terms) else data.assign(largest_correlation=np.nan)
    most = np.full(len(data), 100) if terms == list(SEVEN) else ceiling(known)

    def learner(training: np.ndarray) -> tuple[np.ndarray, Quantiles]:
        model = fit_regression(data[training], terms)
        bos, cap = model.predict(data[~training]), most[~training]
        return np.minimum(bos, cap), lambda p: np.minimum(model.quantiles(bos, p), cap[:, None])

    about = described(data, name, left_out_in_turn(data, learner))
    about["validated_by"] += ", when the correlations are known exactly"
    return fit_regression(data, terms).to_dict() | about


def simulated_bos(
    designs: list[PlannedReview], variation: RiskSpread, draws: int, rate_error: float
) -> np.ndarray:
    """Draws by outcomes. Of a review's counts, only the two pooled rates get in."""

    def one(index: int) -> np.ndarray:
        design, rng = designs[index], np.random.default_rng(index)
        reported, rates = design.reported, design.pooled_rates()
        if rate_error:
            rates = special.expit(special.logit(rates) + rng.normal(0, rate_error, 2))
        return simulate(design.sizes, reported, rates, variation, draws, rng).bos(reported)

    return np.hstack(in_parallel(one, range(len(designs))))


def design_model(
    data: pd.DataFrame,
    designs: list[PlannedReview],
    variations: list[RiskSpread],
    draws: int,
    rate_error: float = 0,
) -> dict:
    """With `rate_error`, a held-out review's rates are misjudged, by that SD on the logit scale."""
    y = data["bos"].to_numpy()
    simulated = {variation: simulated_bos(designs, variation, draws, 0) for variation in variations}

    @functools.cache
    def as_guessed(variation: RiskSpread) -> np.ndarray:
        if not rate_error:
            return simulated[variation]
        return simulated_bos(designs, variation, draws, rate_error)

    def best(rows: np.ndarray) -> tuple[RiskSpread, Calibration]:
        learnt = {v: Calibration.learnt(bos[:, rows], y[rows]) for v, bos in simulated.items()}
        fit = {
            v: regression.r_squared(y[rows], c.predict(simulated[v][:, rows]))
            for v, c in learnt.items()
        }
        return max(learnt.items(), key=lambda item: fit[item[0]])

    def learner(training: np.ndarray) -> tuple[np.ndarray, Quantiles]:
        variation, calibration = best(training)
        held = as_guessed(variation)[:, ~training]
        return calibration.predict(held), functools.partial(calibration.quantiles, held)

    variation, calibration = best(np.ones(len(y), dtype=bool))
    terms = pd.concat([design_terms(design, design.pooled_rates()) for design in designs])
    about = described(data, "simulation of the design", left_out_in_turn(data, learner))
    about["validated_by"] += ", when the pooled rates are known exactly"
    return about | {
        "method": "common",
        "ranges": ranges_of(terms, terms.columns.drop("studies_with_outcome")),
        "variation": variation,
        "calibration": dataclasses.asdict(calibration),
    }


def described(data: pd.DataFrame, name: str, validation: dict[str, float]) -> dict:
    print(f"{name}: " + ", ".join(f"{key} {value:.3f}" for key, value in validation.items()))
    return {
        "name": f"bundled {name}",
        "trained_on": f"{len(data) // 2} pairs of binary outcomes with nested counts in "
        f"{data['review'].nunique()} Cochrane reviews (log odds ratios)",
        "validation": validation,
        "validated_by": VALIDATED_BY,
    }


def main() -> None:
    data, designs = load_corpus()
    models = {
        "seven": regression_model(data, "regression on seven characteristics", list(SEVEN)),
        "early": [
            regression_model(data, f"regression on early knowledge ({known})", terms)
            for known, terms in EARLY.items()
        ],
        "design": design_model(data, designs, VARIATIONS, DRAWS),
    }
    rounded = json.loads(json.dumps(models), parse_float=lambda text: round(float(text), 7))
    target = Path(prediction.__file__).with_name("bundled.json")
    target.write_text(json.dumps(rounded) + "\n", encoding="utf-8")
    print("With misjudged rates (SD 0.2 on the logit scale), at the bundled between-study SDs:")
    design_model(data, designs, [models["design"]["variation"]], DRAWS, rate_error=0.2)


if __name__ == "__main__":
    main()
