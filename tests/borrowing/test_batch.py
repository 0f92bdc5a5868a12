import json
from pathlib import Path

import numpy as np
import pytest

from pymetatip.data.linear_model import LinearModel
from pymetatip.data.outcomes import Outcomes, correlation_matrices, covariances
from pymetatip.models.multivariate.batch import WEIGHTS, Problem, common_effect_bos, fit_all

CASES = [
    json.loads(line)
    for line in Path(__file__).with_name("metafor_random.jsonl").read_text().splitlines()
]


def outcomes(case):
    y, se = np.array(case["y"], float), np.array(case["se"], float)
    correlation = correlation_matrices(np.array(case["corr"]), y.shape[1])
    studies, names = ([str(i) for i in range(count)] for count in y.shape)
    return Outcomes(studies, names, y, se**2, correlation)


def problem(case, *more):
    return Problem(LinearModel.of(outcomes(case)), *more)


@pytest.mark.parametrize("method", ["ml", "reml"])
def test_200_random_fits_agree_with_metafor_and_never_end_worse(method):
    assert len(CASES) == 200
    agreeing = 0
    for case, fit in zip(CASES, fit_all([problem(c, method) for c in CASES]), strict=True):
        if (theirs := case[method]) is None:  # metafor did not converge
            continue
        gain = fit.log_likelihood - theirs["log_likelihood"]
        assert gain > -1e-7
        # A likelihood short of the maximum by g leaves estimates about sqrt(2 g) SEs away.
        if gain < 1e-6:
            agreeing += 1
            assert abs((fit.estimate - theirs["estimate"]) / fit.se).max() < 2e-3
            assert fit.se == pytest.approx(theirs["se"], rel=2e-3)
    assert agreeing >= 170


def test_weights_follow_the_definition_and_sum_as_they_must():
    problems = [problem(case, "reml", WEIGHTS) for case in CASES[:15]]
    for given, fit in zip(map(outcomes, CASES), fit_all(problems), strict=False):
        found_direct, found_total = fit.weights
        precisions = np.zeros_like(given.within)
        direct = np.zeros_like(given.y)
        for i, seen in enumerate(~np.isnan(given.y)):
            block = (given.within[i] + fit.terms[0].covariance)[np.ix_(seen, seen)]
            precisions[i][np.ix_(seen, seen)] = np.linalg.inv(block)
            direct[i, seen] = 1 / np.diag(block)
        vcov = np.linalg.inv(precisions.sum(axis=0))
        total = np.diagonal(vcov @ precisions @ vcov, 0, 1, 2) / np.diag(vcov)
        assert fit.coefficients[1] == pytest.approx(vcov)
        assert pytest.approx(100 * total) == found_total.T
        assert pytest.approx(100 * direct * np.diag(vcov)) == found_direct.T
        assert (found_total - found_direct).sum(axis=1) == pytest.approx(fit.bos, abs=1e-9)
        assert (found_total - found_direct).min() > -1e-9


def test_units_and_the_order_of_studies_and_outcomes_change_nothing():
    originals = [problem(case, "reml") for case in CASES[:20]]
    changed = []
    for given in map(outcomes, CASES[:20]):
        units = 1e3 ** np.arange(-2, given.y.shape[1] - 2.0)
        y, variance = ((given.y + 50) * units)[::-1, ::-1], (given.variance * units**2)[::-1, ::-1]
        data = Outcomes(given.studies, given.names, y, variance, given.correlation[::-1])
        changed.append(Problem(LinearModel.of(data), "reml"))
    for before, after in zip(fit_all(originals), fit_all(changed), strict=True):
        assert after.bos[::-1] == pytest.approx(before.bos, abs=1e-5)


def test_following_the_correlation_finds_the_maxima_that_separate_searches_find():
    values = np.linspace(-0.3, 0.95, 26)
    for case in CASES[:200:25]:
        model = LinearModel.of(outcomes(case))
        followed = fit_all([Problem(model, "reml", correlations=values)])
        apart = fit_all([Problem(model.with_correlation(r), "reml") for r in values])
        for first, second in zip(followed, apart, strict=True):
            assert first.log_likelihood > second.log_likelihood - 1e-5


def test_equal_studies_give_the_closed_form():
    # With a share m of equal studies lacking an outcome, it borrows m r^2 and the other nothing.
    variance = np.ones((10, 2))
    variance[:4, 0] = np.nan
    r = np.array([0, 0.5, -0.9])
    within = covariances(variance, correlation_matrices(r[:, None], 2))
    expected = np.column_stack([40 * r**2, 0 * r])
    assert common_effect_bos(within) == pytest.approx(expected, abs=1e-10)
