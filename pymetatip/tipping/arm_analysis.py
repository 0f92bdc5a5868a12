"""The arm-based analysis, from checked arms to a result."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..data.tables import Arms
from ..engine import one_blas_thread
from ..errors import InputError
from ..models.arm import notes as arm_notes
from ..models.arm.model import LINKS, ArmModel, ArmProblem
from ..models.arm.quadrature.model import QuadratureModel
from ..models.arm.selection import Choice, choose
from ..models.priors import ArmPriors, Priors
from ..results.tables import records, typed_table
from ..sweep import frames
from ..sweep.anchors import Sweep, sweep
from ..sweep.criteria import Criteria
from ..sweep.parameter import Correlation, least_correlation
from ..sweep.posterior import mc_error
from .assembly import MODELS, criteria_of, make_result
from .result import TippingResult


@dataclass(frozen=True, kw_only=True)
class ArmSettings:
    """The arguments of an arm-based analysis."""

    link: str = "logit"
    sd: str = "auto"
    rho: Any = None
    priors: Priors = Priors()
    marginal: str = "exact"
    method: str = "auto"
    seed: int = 1
    criteria: Criteria = Criteria()

    def __post_init__(self) -> None:
        checks.choice("link", self.link, LINKS)
        checks.choice("sd", self.sd, ("auto", "equal", "unequal"))
        checks.choice("marginal", self.marginal, ("exact", "paper"))
        checks.choice("method", self.method, ("auto", "quadrature", "nuts"))
        Correlation.among("rho", 2, self.rho)  # no data allow a wider range

    def problem(self, arms: Arms, treatments: list[str] | None = None) -> ArmProblem:
        """These settings applied to `arms`, with the treatments in their order or that given."""
        treatments = treatments or arms.treatments
        count = len(treatments)
        priors = ArmPriors.of(self.priors, least_correlation(count))
        events, n = (arms.by_study(name)[treatments].to_numpy() for name in ("events", "n"))
        return ArmProblem(
            treatments=treatments,
            events=events,
            n=n,
            link=self.link,
            approximate_risks=self.marginal == "paper",
            priors=priors,
            rho=Correlation.among("rho", count, self.rho, priors.rho, (n > 0).sum(axis=1).max()),
            level=self.criteria.level,
            null=self.criteria.null,
            seed=self.seed,
        )

    def assessable(self, problem: ArmProblem) -> bool:
        """Not if a mean is bounded only by a vague prior that the user did not choose."""
        return self.priors.mean is not None or bool(problem.bounded.all())

    def method_for(self, problem: ArmProblem) -> str:
        """The method that will be used."""
        network = len(problem.treatments) > 2
        if network and self.method == "quadrature":
            raise InputError('method="quadrature" is for two treatments. Use method="nuts".')
        return "nuts" if network or self.method == "nuts" else "quadrature"

    def model(self, problem: ArmProblem, equal_sds: bool) -> ArmModel:
        """The model, computed by that method."""
        if self.method_for(problem) == "quadrature":
            return QuadratureModel(problem, equal_sds)
        from ..models.arm.nuts import NutsModel

        return NutsModel(problem, equal_sds)


@one_blas_thread()
def analyse_arms(arms: Arms, settings: ArmSettings) -> TippingResult:
    """Choose the SD structure, sweep rho, and say what tips."""
    problem = settings.problem(arms)
    recorded = {
        "model": "arm",
        **{name: getattr(settings, name) for name in ("link", "sd", "marginal", "seed")},
        "rho": list(problem.rho.search),
        "method": settings.method_for(problem),
        "priors": problem.priors.written(),
        "priors_chosen": list(settings.priors.written()),
        "reference": arms.reference,
    }
    notes = [*arms.notes, *arm_notes.about_data(problem)]
    if settings.assessable(problem):
        choice = choose(lambda equal: settings.model(problem, equal), settings.sd)
        swept = sweep(choice.models[choice.selected])
        tables = frames.tabulate(swept, settings.criteria.thresholds)
        tables["models"] = _models(choice, tables)
        if len(problem.treatments) > 2:
            tables["ranks"] = _ranks(swept, problem.treatments)
        notes += arm_notes.about_posterior(problem, swept, tables)
    else:
        keys = ["treatment", "comparator"] if len(problem.treatments) > 2 else []
        tables = {name: typed_table([], c) for name, c in frames.layouts("rho", keys).items()}
    tables["data"] = arms.table
    return make_result(tables, "rho", settings.criteria, recorded, notes, arms.fit)


def settings_of(result: TippingResult) -> ArmSettings:
    """The settings that made an arm-based `result`."""
    recorded = result.settings
    return ArmSettings(
        **{name: recorded[name] for name in ("link", "sd", "rho", "marginal", "method", "seed")},
        priors=Priors(**{name: recorded["priors"][name] for name in recorded["priors_chosen"]}),
        criteria=criteria_of(result),
    )


def _models(choice: Choice, selected: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Each model's DIC; and its findings, if it was selected or nearly so."""
    rows = []
    for name, fit in choice.fits.items():
        row = {
            "sd": name,
            "mean_deviance": fit.mean_deviance[0],
            "p_d": fit.p_d[0],
            "dic": fit.dic[0],
            "selected": name == choice.selected,
            "mc_error": mc_error(fit.dic),
        }
        if name == choice.selected:
            row |= _findings(selected)
        elif choice.close:
            row |= _findings(frames.tabulate(sweep(choice.models[name].only_deciding()), (), True))
        rows.append(row)
    return typed_table(rows, MODELS)


def _findings(tables: dict[str, pd.DataFrame]) -> dict[str, Any]:
    """The verdict, and for two treatments the first estimate that it is about."""
    original, conclusions = tables["original"], tables["conclusions"]
    if "comparator" in original:
        return frames.overall(conclusions)
    measure = records(conclusions, decides=True)[0]["measure"]
    return records(original, measure=measure)[0] | frames.overall(conclusions)


def _ranks(swept: Sweep, treatments: list[str]) -> pd.DataFrame:
    grid = swept.model.parameter.grid()
    shares = np.concatenate([[swept.original.posterior.extras], swept.extras_at(grid)]).clip(0)
    shares /= shares.sum(axis=-1, keepdims=True)
    value, treatment, rank = np.indices(shares.shape).reshape(3, -1)
    return pd.DataFrame(
        {
            "rho": np.append(np.nan, grid)[value],
            "treatment": np.array(treatments, dtype=str)[treatment],
            "rank": rank + 1,
            "probability": shares.ravel(),
        }
    )
