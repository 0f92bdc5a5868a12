"""Each measure's name in words, and the natural scale on which people read it."""

import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from .text import capitalised, figure


@dataclass(frozen=True)
class Scale:
    """The map from the scale on which a measure is computed to its natural one, and back."""

    natural: Callable[[Any], Any]
    working: Callable[[Any], Any]
    limits: tuple[float, float]


LINEAR = Scale(np.asarray, np.asarray, (-np.inf, np.inf))
LOG = Scale(lambda x: np.exp(np.minimum(x, 700)), np.log, (0, np.inf))
LOGIT = Scale(expit, logit, (0, 1))
FISHER = Scale(np.tanh, np.arctanh, (-1, 1))
_ROOT = Scale(lambda x: np.maximum(x, 0) ** 2, np.sqrt, (0, np.inf))
_ARCSINE = Scale(
    lambda x: np.sin(np.clip(x, 0, np.pi / 2)) ** 2, lambda p: np.arcsin(np.sqrt(p)), (0, 1)
)
_LOG_PROPORTION = Scale(lambda x: np.exp(np.minimum(x, 0)), np.log, (0, 1))
_LOG_ALPHA = Scale(lambda x: -np.expm1(-x), lambda alpha: -np.log1p(-alpha), (-np.inf, 1))
_CUBE_ALPHA = Scale(lambda x: 1 - (1 - x) ** 3, lambda alpha: 1 - np.cbrt(1 - alpha), (-np.inf, 1))


@dataclass(frozen=True)
class Quantity:
    """What a measure's code stands for."""

    code: str
    """Its name in a frame whose numbers are on the natural scale."""
    words: str
    """Its name inside a sentence."""
    null: float | None = None
    """The natural value that means no effect, if any does."""
    scale: Scale = LINEAR
    """From the scale of analysis, that of metafor's ``yi``, to the natural one."""
    percent: bool = False

    @property
    def title(self) -> str:
        """Its name at the start of a sentence."""
        return capitalised(self.words)

    @property
    def of(self) -> str:
        """What an effect compares between two groups, if that can be said in a word."""
        return next((level for level, codes in _COMPARES.items() if self.code in codes), "")

    @property
    def is_change(self) -> bool:
        """Whether it is the change in an effect with a moderator."""
        return self.code.endswith(("_ratio", "_difference"))

    @property
    def is_ratio(self) -> bool:
        """Whether it is drawn on a log axis."""
        return self.scale is LOG

    def number(self, natural: float) -> str:
        """A natural value, written out."""
        return f"{figure(100 * natural)}%" if self.percent else figure(natural)

    def exact(self, natural: float) -> str:
        """A natural value that was chosen and not estimated, such as a null."""
        return f"{100 * natural:g}%" if self.percent else f"{natural:zg}"

    def interval(self, estimate: float, lower: float, upper: float) -> str:
        """A natural estimate with its interval."""
        return f"{self.number(estimate)} ({self.number(lower)} to {self.number(upper)})"


_COMPARES = {
    "risk": ("OR", "RR", "RD", "PETO", "conditional_OR"),
    "hazard": ("HR",),
    "rate": ("IRR", "IRD", "conditional_IRR"),
    "mean": ("MD", "SMD", "SMDH", "ROM"),
}
_RATIOS = {
    "OR": "odds ratio",
    "RR": "risk ratio",
    "HR": "hazard ratio",
    "IRR": "rate ratio",
    "PETO": "Peto odds ratio",
    "ROM": "ratio of means",
    "ROMC": "ratio of paired means",
    "VR": "ratio of SDs",
    "CVR": "ratio of coefficients of variation",
    "MPOR": "marginal odds ratio of pairs",
    "MPRR": "marginal risk ratio of pairs",
    "conditional_OR": "conditional odds ratio",
    "conditional_IRR": "conditional rate ratio",
}
_DIFFERENCES = {
    "GEN": "pooled estimate",
    "estimate": "estimate",
    "RD": "risk difference",
    "IRD": "rate difference",
    "MD": "mean difference",
    "MC": "mean change",
    "MPRD": "risk difference of pairs",
    "IRSD": "difference in root rates",
    **dict.fromkeys(["AS", "ASD"], "arcsine difference"),
    **dict.fromkeys(
        ["SMD", "SMDH", "SMD1", "SMD1H", "PBIT", "OR2D", "OR2DN", "OR2DL"],
        "standardised mean difference",
    ),
    **dict.fromkeys(["SMCC", "SMCR", "SMCRH", "SMCRP", "SMCRPH"], "standardised mean change"),
    **dict.fromkeys(["COR", "UCOR", "RPB", "RBIS", "PHI", "RTET", "correlation"], "correlation"),
    **dict.fromkeys(["PCOR", "partial_correlation"], "partial correlation"),
    **dict.fromkeys(["SPCOR", "semipartial_correlation"], "semi-partial correlation"),
}
_LEVELS = {
    **dict.fromkeys(["IR", "rate"], "rate"),
    **dict.fromkeys(["MN", "MRAW", "mean"], "mean"),
    **dict.fromkeys(["ARAW", "alpha"], "Cronbach's alpha"),
    **dict.fromkeys(["R2", "r_squared"], "squared multiple correlation"),
    "SMN": "standardised mean",
    "SD": "standard deviation",
    "CV": "coefficient of variation",
    "sd": "between-study SD",
    "tau": "between-study SD (tau)",
    "rho": "between-arm correlation (rho)",
}
_SHARES = {"PR": "proportion", "PRAW": "proportion", "proportion": "proportion", "risk": "risk"}
_KNOWN = (
    {code: Quantity(code, words, 1, LOG) for code, words in _RATIOS.items()}
    | {code: Quantity(code, words, 0) for code, words in _DIFFERENCES.items()}
    | {code: Quantity(code, words) for code, words in _LEVELS.items()}
    | {code: Quantity(code, words, percent=True) for code, words in _SHARES.items()}
)
_TRANSFORMED = {
    **dict.fromkeys(["PLO", "PLOGIT"], ("proportion", LOGIT)),
    **dict.fromkeys(["PAS", "PFT"], ("proportion", _ARCSINE)),
    "PLN": ("proportion", _LOG_PROPORTION),
    **dict.fromkeys(["ZCOR", "ZPB", "ZBIS", "ZPHI", "ZTET"], ("correlation", FISHER)),
    "ZPCOR": ("partial_correlation", FISHER),
    "ZSPCOR": ("semipartial_correlation", FISHER),
    "IRLN": ("rate", LOG),
    **dict.fromkeys(["IRS", "IRFT"], ("rate", _ROOT)),
    **dict.fromkeys(["MNLN", "MLN"], ("mean", LOG)),
    "SDLN": ("SD", LOG),
    "CVLN": ("CV", LOG),
    "ABT": ("alpha", _LOG_ALPHA),
    "AHW": ("alpha", _CUBE_ALPHA),
}


def quantity(code: str | None, variances: Any = None) -> Quantity:
    """What one of our, metafor's or meta's codes stands for; an unknown one stands for itself.

    The Freeman-Tukey measures are undone at the harmonic mean of the studies' sizes, as meta
    does it, if the studies' `variances` are given.
    """
    code = code or "GEN"
    base, _, change = code.rpartition("_")
    if base and change in ("ratio", "difference"):
        # The change in an effect with a moderator. That in a transformed one stays transformed.
        words = f"{change} {'of' if change == 'ratio' else 'in'} {_plural(base)}"
        return Quantity(code, words, 1, LOG) if change == "ratio" else Quantity(code, words, 0)
    if code not in _TRANSFORMED:
        return _KNOWN.get(code, Quantity(code, code, 0))
    natural_code, scale = _TRANSFORMED[code]
    if variances is not None and code in ("PFT", "IRFT"):
        scale = (_double_arcsine if code == "PFT" else _double_root)(np.asarray(variances, float))
    return dataclasses.replace(_KNOWN[natural_code], scale=scale)


def _plural(code: str) -> str:
    words = quantity(code).words
    if code in _TRANSFORMED:
        return f"{words}s on the scale of {code}"
    first, of, rest = words.partition(" of ")
    return f"{first}s{of}{rest}"


def _double_arcsine(variances: np.ndarray) -> Scale:
    n = 1 / np.nanmean(1 / (1 / (4 * variances) - 0.5))

    def working(p: Any) -> Any:
        return (np.arcsin(np.sqrt(n * p / (n + 1))) + np.arcsin(np.sqrt((n * p + 1) / (n + 1)))) / 2

    def natural(x: Any) -> Any:
        angle = 2 * np.clip(x, working(0), working(1))
        sine = np.sin(angle)
        root = np.sqrt(np.maximum(1 - (sine + (sine - 1 / sine) / n) ** 2, 0))
        return (1 - np.sign(np.cos(angle)) * root) / 2

    return Scale(natural, working, (0, 1))


def _double_root(variances: np.ndarray) -> Scale:
    time = 1 / np.nanmean(4 * variances)

    def natural(x: Any) -> Any:
        x = np.maximum(x, 0.5 / math.sqrt(time))
        return (x - 1 / (4 * time * x)) ** 2

    return Scale(natural, lambda rate: (np.sqrt(rate) + np.sqrt(rate + 1 / time)) / 2, (0, np.inf))
