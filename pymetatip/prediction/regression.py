"""Linear models of BoS: selection, bootstrap validation, and random intercepts.

Thousands of refits would take statsmodels many seconds, so selection and validation work on all the
samples' cross-products at once. The tests hold them to R's ``lm``.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

P_TO_STAY = 0.1


@dataclass(frozen=True, eq=False)
class Validated:
    """A way of building a model, applied to the data and judged on bootstrap samples."""

    kept: np.ndarray
    kept_share: np.ndarray
    """The share of bootstrap samples that kept each predictor."""
    optimism: float
    """By how much R² flatters the model."""
    slope: float
    """The optimism-adjusted calibration slope."""


def validate(
    x: np.ndarray, y: np.ndarray, unit: np.ndarray, samples: Iterable[np.ndarray]
) -> dict[str, Validated]:
    """Harrell's validation of the "full" and the backward-"selected" model.

    `unit` numbers each row's review, or the rows themselves; each sample lists the units drawn.
    """
    table = np.column_stack([x, y])
    scale = np.where(np.ptp(table, axis=0) > 1e-9, table.std(axis=0), np.inf)
    table = np.column_stack([np.ones(len(y)), (table - table.mean(axis=0)) / scale])
    size = table.shape[1]
    by_unit = np.zeros((unit.max() + 1, size * size))
    np.add.at(by_unit, unit, (table[:, :, None] * table[:, None, :]).reshape(len(y), -1))
    resampled = (np.bincount(sample, minlength=len(by_unit)) @ by_unit for sample in samples)
    products = np.array([by_unit.sum(axis=0), *resampled]).reshape(-1, size, size)
    fits = _Fits(products)
    full = fits.validated()
    fits.select_backwards()
    return {"full": full, "selected": fits.validated()}


class _Fits:
    """Least squares by the sweep operator, on cross-products of (1, x, y), the data's first."""

    def __init__(self, products: np.ndarray) -> None:
        self.original, self.rows = products[0].copy(), products[:, 0, 0].copy()
        self.swept = products
        self.kept = np.zeros((len(products), products.shape[1] - 1), dtype=bool)
        self._toggle(np.arange(len(products)), 0)
        self.total = self.swept[:, -1, -1].copy()
        for j in range(1, self.kept.shape[1]):
            # Like lm, leave out a predictor that earlier ones determine.
            self._toggle(np.flatnonzero(self.swept[:, j, j] > 1e-9 * self.rows), j)

    def select_backwards(self) -> None:
        for _ in range(self.kept.shape[1] - 1):
            spare = np.maximum(1, self.rows - self.kept.sum(axis=1))
            error = np.maximum(self.swept[:, -1, -1], 1e-12) / spare
            variance = np.diagonal(self.swept, 0, 1, 2)[:, 1:-1] * error[:, None]
            t_squared = np.full(variance.shape, np.inf)
            np.divide(self.swept[:, 1:-1, -1] ** 2, variance, t_squared, where=self.kept[:, 1:])
            weak = 2 * special.stdtr(spare, -np.sqrt(t_squared.min(axis=1))) >= P_TO_STAY
            self._toggle(np.flatnonzero(weak), 1 + t_squared.argmin(axis=1)[weak])

    def validated(self) -> Validated:
        usable = np.flatnonzero(self.total[1:] > 1e-9) + 1
        beta = np.where(self.kept, self.swept[:, :-1, -1], 0)[usable]
        xx, xy, yy = self.original[:-1, :-1], self.original[:-1, -1], self.original[-1, -1]
        apparent = 1 - self.swept[usable, -1, -1] / self.total[usable]
        tested = (2 * beta @ xy - ((beta @ xx) * beta).sum(axis=1)) / yy
        # The data are centred. A model of the mean alone has no slope.
        slopes = beta[self.kept[usable, 1:].any(axis=1), 1:]
        slope = slopes @ xy[1:] / ((slopes @ xx[1:, 1:]) * slopes).sum(axis=1)
        return Validated(
            kept=self.kept[0, 1:].copy(),
            kept_share=self.kept[1:, 1:].mean(axis=0),
            optimism=float((apparent - tested).mean()),
            slope=float(slope.mean()) if len(slope) else 0.0,
        )

    def _toggle(self, samples: np.ndarray, column: int | np.ndarray) -> None:
        """Put a predictor into each of the samples' models, or take it out."""
        a, each = self.swept[samples], np.arange(len(samples))
        pivot = a[each, column, column][:, None]
        across, down = a[each, column, :] / pivot, a[each, :, column]
        a -= down[:, :, None] * across[:, None, :]
        a[each, column, :], a[each, :, column] = across, -down / pivot
        a[each, column, column] = 1 / pivot[:, 0]
        self.swept[samples] = a
        self.kept[samples, column] ^= True


def least_squares(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The intercept, then the slopes."""
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), x]), y)[0]


def held_out_predictions(x: np.ndarray, y: np.ndarray, review: np.ndarray) -> np.ndarray:
    """Each row's prediction by least squares on the other reviews."""
    predicted = np.empty(len(y))
    for name in np.unique(review):
        held = review == name
        beta = least_squares(x[~held], y[~held])
        predicted[held] = beta[0] + x[held] @ beta[1:]
    return predicted


def r_squared(observed: np.ndarray, predicted: np.ndarray) -> float:
    return float(1 - np.mean((observed - predicted) ** 2) / observed.var())


def random_intercept(x: np.ndarray, y: np.ndarray, review: np.ndarray) -> dict[str, float]:
    """The slope of y on x with a random intercept for each review, by REML, as ``lmer`` gives it.

    Given the intraclass correlation this is ordinary least squares on partly demeaned data, so only
    that one number is searched for. statsmodels' MixedLM is not used: it often stops short when the
    reviews' variance is near zero, as it commonly is here.
    """
    from statsmodels.regression.linear_model import OLS

    table = np.column_stack([np.ones(len(y)), x, y])
    sizes = np.bincount(review)
    means = np.column_stack([np.bincount(review, column) / sizes for column in table.T])[review]

    def whitened(share: float) -> tuple[np.ndarray, np.ndarray]:
        inflation = 1 + sizes * share / (1 - share)
        return table - (1 - inflation**-0.5)[review, None] * means, inflation

    def deviance(share: float) -> float:
        white, inflation = whitened(share)
        logs = 2 * np.log(abs(np.diag(np.linalg.qr(white, mode="r"))) + 1e-300)
        return np.log(inflation).sum() + logs[:2].sum() + (len(y) - 2) * logs[2]

    search = optimize.minimize_scalar(deviance, bounds=(0, 1), options={"xatol": 1e-9})
    share = search.x if search.fun < deviance(0) - 1e-9 else 0.0
    white = whitened(share)[0]
    fit = OLS(white[:, 2], white[:, :2]).fit(use_t=False)
    lower, upper = fit.conf_int()[1]
    return {
        "intercept": fit.params[0],
        "estimate": fit.params[1],
        "se": fit.bse[1],
        "lower": lower,
        "upper": upper,
        "p": fit.pvalues[1],
        "sd_review": np.sqrt(fit.scale * share / (1 - share)),
        "sd_residual": np.sqrt(fit.scale),
    }
