"""The options of a tipping-point analysis, with their defaults."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import checks
from ..data.tables import Source
from ..errors import InputError
from ..models.arm.families import FAMILIES
from ..models.priors import Priors, as_priors
from ..results.measures import quantity
from ..sweep.criteria import Criteria
from ..sweep.parameter import Correlation
from .ranks import SMALL_VALUES

_OWN_OPTIONS = {"arm": ("link", "sd", "rho", "marginal", "method", "family"), "contrast": ("tau",)}
_LINKS = list(dict.fromkeys(link for family in FAMILIES.values() for link in family.links))


@dataclass(frozen=True, kw_only=True)
class Options:
    """As `tipping_point` describes them. None leaves the choice to the source.

    Making one refuses whatever would be refused for any data.
    """

    link: str | None = None
    sd: str = "auto"
    rho: Sequence[float] | None = None
    level: float | None = None
    priors: Any = None
    marginal: str = "exact"
    seed: int = 1
    family: str | None = None
    covariates: str | Sequence[str] | None = None
    at: Mapping[str, Any] | None = None
    model: str | None = None
    method: str = "auto"
    tau: Sequence[float] | None = None
    thresholds: float | Sequence[float] = (0.15, 0.3)
    null: Mapping[str, float] | float | None = None
    control_risk: float | None = None
    columns: Mapping[str, str] | None = None
    reference: str | None = None
    measure: str | None = None
    small_values: str | None = None

    def __post_init__(self) -> None:
        choices: dict[str, Any] = {"link": _LINKS, "family": FAMILIES, "model": _OWN_OPTIONS}
        choices["small_values"] = SMALL_VALUES
        for name, allowed in choices.items():
            if (value := getattr(self, name)) is not None:
                checks.choice(name, value, allowed)
        if self.model:
            self.check_belong_to(self.model)
        checks.choice("sd", self.sd, ("auto", "equal", "unequal"))
        checks.choice("marginal", self.marginal, ("exact", "paper"))
        checks.choice("method", self.method, ("auto", "quadrature", "nuts"))
        Correlation.among("rho", 2, self.rho)  # no data allow a wider range
        object.__setattr__(self, "priors", as_priors(self.priors))
        object.__setattr__(self, "seed", checks.whole_number("seed", self.seed))
        self.criteria()

    @classmethod
    def named(cls, options: Mapping[str, Any]) -> Options:
        """From options by name, of which any may be unknown."""
        known = [field.name for field in dataclasses.fields(cls)]
        for name in options.keys() - set(known):
            raise InputError(
                f"A tipping-point analysis has no option {name}. Its options are: "
                f"{', '.join(known)}."
            )
        return cls(**options)

    @classmethod
    def saved(cls, settings: Mapping[str, Any]) -> Options:
        """Those that a result recorded, with every prior as it was then."""
        names = {field.name for field in dataclasses.fields(cls)} - {"covariates"}
        priors = Priors(**{k: v for k, v in settings["priors"].items() if v != "flat"})
        recorded = {name: settings[name] for name in names - {"priors"} if name in settings}
        return cls(**recorded, priors=priors)

    def check_belong_to(self, model: str) -> None:
        """Refuse an option of the other model."""
        for other, names in _OWN_OPTIONS.items():
            for name in names if other != model else ():
                if not np.array_equal(getattr(self, name), getattr(Options, name)):
                    raise InputError(
                        f'{name}= belongs to model="{other}", and this analysis has '
                        f'model="{model}". Choose that, or leave it out.'
                    )

    def criteria(self, source: Source | None = None) -> Criteria:
        """What counts as tipping. The level and null that were not given are `source`'s own."""
        level, null = self.level, self.null
        if level is None:
            level = (source and source.level) or Criteria.level
        if null is None and source and source.null is not None:
            of = quantity(source.measure, source.table.get("vi"))
            null = {of.code: float(of.scale.natural(source.null))}
        return Criteria.checked(level, self.thresholds, null, self.control_risk)
