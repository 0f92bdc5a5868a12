"""The other assumptions under which a sensitivity analysis repeats a result."""

import dataclasses
import functools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.arm_checks import check_study_count
from ..data.tables import Arms, Effects
from ..models.arm.families import FAMILIES, Family
from ..models.arm.intercepts import with_fixed_intercepts
from ..models.arm.priors import vague
from ..models.arm.problem import ArmProblem
from ..models.arm.quadrature.model import QuadratureModel
from ..models.arm.quadrature.reweighting import Basis, ReweightedModel
from ..models.contrast import SUPPORT, ContrastModel, default_prior, typical_tau
from ..models.distributions import Beta, HalfNormal, Uniform, log_shape, stretched
from ..models.priors import PaperPriors, Priors
from ..models.regression import Regression
from ..models.terms import DESIGN, saved_columns, saved_covariates
from ..sweep.anchors import Sweep, sweep
from ..sweep.words import rounded
from .arm_setup import ModelKind, arm_problem, computed
from .options import Options

if TYPE_CHECKING:
    from .result import TippingResult

CHECKS = (
    "priors",
    "sd",
    "link",
    "family",
    "intercepts",
    "single_arm",
    "double_zero",
    "leave_one_out",
)
MOST_STUDIES = 300
"""Every study's likelihood at every point is kept, which for more would take gigabytes."""

_SD_PRIORS = (HalfNormal(1), HalfNormal(2.5), Uniform(0, 5), Uniform(0, 10))
_RHO_PRIORS = (Beta(2, 2), Beta(4, 1.5), Uniform(0, 1), Beta(1, 1))


@dataclass(frozen=True)
class Variation:
    """One change to an analysis: of its options, or by dropping the studies at some positions."""

    check: str
    label: str
    changes: dict[str, Any] = field(default_factory=dict)
    dropped: Sequence[int] = ()


class Variations(ABC):
    """The variations of one result, and the way to compute them."""

    def __init__(self, result: TippingResult) -> None:
        self._options = Options.saved(result.settings)
        self._studies = list(result.data["study"].unique())
        self._covariates = saved_covariates(result.data, result.settings.get("categories", {}))
        self.notes: list[str] = []

    def __iter__(self) -> Iterator[Variation]:
        yield from self._of_model()
        for place, study in enumerate(self._studies):
            yield Variation("leave_one_out", f"Without {study}", dropped=[place])

    def swept(self, variation: Variation) -> tuple[Sweep, str] | None:
        """Its sweep, and how that was computed; None if its data say nothing."""
        check_study_count(len(self._studies) - len(variation.dropped))
        return self._swept(dataclasses.replace(self._options, **variation.changes), variation)

    @abstractmethod
    def _of_model(self) -> Iterator[Variation]: ...

    @abstractmethod
    def _swept(self, options: Options, variation: Variation) -> tuple[Sweep, str] | None: ...

    def _prior(self, name: str, words: str, prior: Any) -> Variation:
        changed = dataclasses.replace(self._options.priors, **{name: prior})
        return Variation("priors", f"{words} {rounded(str(prior))}", {"priors": changed})


class ArmVariations(Variations):
    """They keep the SD structure that was chosen."""

    def __init__(self, result: TippingResult) -> None:
        super().__init__(result)
        sd = result.models.loc[result.models["selected"], "sd"].item()
        method = "nuts" if self._options.method == "nuts" else Options.method
        self._options = dataclasses.replace(self._options, sd=sd, method=method)
        self._arms = Arms(
            result.data,
            result.settings["reference"],
            measure=result.settings["measure"] or "",
            covariates=self._covariates,
        )
        self._problem = arm_problem(self._arms, self._options)
        sds = result.original.loc[result.original["measure"].isin(["sd", "sd_t", "sd_c"]), "median"]
        self._sd = float(np.exp(np.log(sds).mean())) / self._problem.family.unit
        self._sources = result.settings["prior_sources"]
        self.notes.append(f"Each variation keeps {sd} SDs unless it says otherwise.")

    def _of_model(self) -> Iterator[Variation]:
        problem, options = self._problem, self._options
        family, priors = problem.family, problem.priors
        # A search that was not narrowed follows the priors, as it would in a call with them.
        search = None if problem.rho.search == problem.rho.default_range else options.rho
        for label, whole in (
            ("The paper's priors", PaperPriors()),
            ("The default priors", Priors()),
        ):
            changes: dict[str, Any] = {"priors": whole, "rho": search}
            same = arm_problem(self._arms, dataclasses.replace(options, **changes)).priors == priors
            if isinstance(whole, PaperPriors) or not same:
                yield Variation("priors", label, changes)
        if priors.effect:
            mean = vague(family, problem.rho.support[0]).mean
            freed = dataclasses.replace(options.priors, mean=mean, effect=None)
            yield Variation("priors", "No prior for the effect", {"priors": freed})
        uniform = priors.rho == Uniform(*problem.rho.support)
        for rho in _RHO_PRIORS:
            if rho != (Beta(1, 1) if uniform else priors.rho):
                yield self._prior("rho", "rho", rho)
        for sd in (stretched(prior, family.unit) for prior in _SD_PRIORS):
            if sd != priors.sd:
                yield self._prior("sd", "SDs", sd)
        other = "unequal" if options.sd == "equal" else "equal"
        yield Variation("sd", f"{other.capitalize()} SDs", {"sd": other})
        # Priors that were ours for one link give way to ours for the other.
        ours = [k for k, source in self._sources.items() if source not in ("chosen", "paper")]
        kept = dataclasses.replace(options.priors, **dict.fromkeys(ours))
        for link in (link for link in family.links if link != family.link):
            yield Variation("link", f"{link.capitalize()} link", {"link": link, "priors": kept})
        usual_link = (
            {} if family.link == next(iter(family.links)) else {"link": None, "priors": kept}
        )
        for name, kind in FAMILIES.items():
            if kind.kind == family.kind and name != family.name:
                changes = usual_link | {"family": name, "method": Options.method, "rho": search}
                yield Variation("family", f"{name.capitalize()} family", changes)
        changes = usual_link | dict.fromkeys(["family", "measure", "null"])
        yield Variation("intercepts", "Fixed intercept for each study", changes)
        single = problem.present.sum(axis=1) == 1
        no_events = ~family.room(problem.y, problem.n)[0].any(axis=1)
        for check, found in (("single_arm", single), ("double_zero", no_events & ~single)):
            if found.any():
                label = f"Without {check.replace('_', '-')} studies ({found.sum()})"
                yield Variation(check, label, dropped=np.flatnonzero(found).tolist())

    def _swept(self, options: Options, variation: Variation) -> tuple[Sweep, str] | None:
        problem = arm_problem(self._arms, options).without(variation.dropped)
        if problem.says_nothing:
            return None
        if variation.check == "intercepts":
            sd = self._sd * _typical_sd(problem.family) / _typical_sd(self._problem.family)
            fixed = QuadratureModel(with_fixed_intercepts(problem, sd), equal_sds=True)
            return sweep(fixed.only_deciding()), "refitted"

        def work(kind: ModelKind) -> tuple[Sweep, str]:
            if kind is QuadratureModel and self._can_reweight(problem, options):
                model = ReweightedModel(self._basis, problem, variation.dropped)
                return sweep(model), model.how_computed()
            return sweep(kind(problem, options.sd == "equal").only_deciding()), "refitted"

        return computed(problem, options, work)

    def _can_reweight(self, problem: ArmProblem, options: Options) -> bool:
        same_model = options.sd == self._options.sd and len(self._studies) <= MOST_STUDIES
        return same_model and Basis.covers(self._problem, problem)

    @functools.cached_property
    def _basis(self) -> Basis:
        return Basis(self._problem, self._options.sd == "equal")


def _typical_sd(family: Family) -> float:
    """The median of the default prior, by which an SD carries from one link to another."""
    prior = family.default_priors().sd
    assert prior is not None and (shape := log_shape(prior))
    return float(np.exp(shape[0]))


class ContrastVariations(Variations):
    """A default prior that came from all the studies stays as it was when one is left out."""

    def __init__(self, result: TippingResult) -> None:
        super().__init__(result)
        reference = result.settings.get("reference") or ""
        self._effects = Effects(result.data, reference, measure=result.settings["measure"])
        self._design = saved_columns(result.data, DESIGN)

    def _of_model(self) -> Iterator[Variation]:
        own = self._options.priors.sd
        if isinstance(own, HalfNormal):
            scale = own.scale
        else:
            scale = typical_tau(self._effects) if log_shape(own) else own.limits(SUPPORT)[1] / 3
        others = [HalfNormal(scale * factor) for factor in (0.5, 1, 2)]
        for prior in dict.fromkeys(
            [default_prior(self._effects)[0], *others, Uniform(0, 5 * scale)]
        ):
            if prior != own:
                yield self._prior("sd", "tau", prior)

    def _swept(self, options: Options, variation: Variation) -> tuple[Sweep, str]:
        table = self._effects.table
        dropped = table["study"].isin([self._studies[place] for place in variation.dropped])
        effects = dataclasses.replace(self._effects, table=table[~dropped])
        if effects.is_network:
            regression = Regression.of_network(effects)
        else:
            whole = Regression.of(len(table), self._design, self._covariates, options.at)
            regression = whole.without(variation.dropped)
        model = ContrastModel(effects, regression, options.tau, options.priors, options.criteria())
        return sweep(model), "refitted"


VARIATIONS: dict[str, type[Variations]] = {"arm": ArmVariations, "contrast": ContrastVariations}
"""By the name of the model."""
