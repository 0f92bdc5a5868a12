"""The choice between equal and unequal SDs."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import methodcaller

import numpy as np

from ... import engine
from ...sweep.posterior import mc_error
from ...sweep.rules import DIC_THRESHOLD
from .model import ArmModel, Deviance

_CLOSE = 0.5
_DIC_ERROR = 0.03


@dataclass(frozen=True)
class Choice:
    """The models that were fitted, by the name of their SD structure, and the one to report."""

    models: dict[str, ArmModel]
    fits: dict[str, Deviance]
    selected: str
    close: bool = False


def choose(build: Callable[[bool], ArmModel], sd: str) -> Choice:
    """Fit the model that `sd` names, or for ``"auto"`` both, by ``build(equal_sds)``."""
    names = ["equal", "unequal"] if sd == "auto" else [sd]
    models = {name: build(name == "equal") for name in names}
    for target in (_DIC_ERROR, _DIC_ERROR / 3, _DIC_ERROR / 6):
        found = engine.in_parallel(methodcaller("deviance", target), list(models.values()))
        fits = dict(zip(names, found, strict=True))
        if sd != "auto":
            return Choice(models, fits, sd)
        excess = fits["equal"].dic[0] - fits["unequal"].dic[0] - DIC_THRESHOLD
        error = np.hypot(*(mc_error(fit.dic) for fit in fits.values()))
        # More work only while another seed could choose the other model.
        if abs(excess) > 4 * error:
            break
    close = bool(abs(excess) < max(_CLOSE, 3 * error))
    return Choice(models, fits, "unequal" if excess > 0 else "equal", close)
