"""From checked arms and options to an arm-based model."""

from collections.abc import Callable

from ..data.tables import Arms
from ..errors import EngineError, InputError
from ..models.arm.families import family_of
from ..models.arm.model import ArmModel
from ..models.arm.nuts import NutsModel
from ..models.arm.priors import ArmPriors
from ..models.arm.problem import ArmProblem
from ..models.arm.quadrature.model import QuadratureModel
from ..models.distributions import FisherNormal
from ..models.terms import Terms
from ..sweep.parameter import Correlation, least_correlation
from .options import Options

ModelKind = Callable[[ArmProblem, bool], ArmModel]
"""Makes a model from a problem, and whether its SDs are equal."""


def arm_problem(arms: Arms, options: Options) -> ArmProblem:
    """The options applied to `arms`."""
    family = family_of(arms, options.family, options.link, options.marginal)
    y, n = family.outcomes(arms)
    count, criteria = len(arms.treatments), options.criteria(arms)
    priors = ArmPriors.of(options.priors, family, least_correlation(count))
    # A prior on Fisher's scale has much of its mass past the paper's range.
    top = 0.9999 if isinstance(priors.rho, FisherNormal) else 0.99
    together = int((n > 0).sum(axis=1).max())
    own = arms.measure if arms.measure in [m.name for m in family.comparisons()] else None
    return ArmProblem(
        family=family,
        treatments=arms.treatments,
        y=y,
        n=n,
        terms=Terms.of(len(n), arms.covariates, options.at),
        priors=priors,
        rho=Correlation.among("rho", count, options.rho, priors.rho, together, top),
        level=criteria.level,
        measure=options.measure or own,
        null=criteria.null,
        seed=options.seed,
    )


def computed[Found](
    problem: ArmProblem, options: Options, work: Callable[[ModelKind], Found]
) -> Found:
    """Do `work` by the method asked for; by default by quadrature, and if that fails by NUTS."""
    if problem.family.beta_margins:
        if options.method == "nuts":
            raise InputError(f'family="{problem.family.name}" has no NUTS. Leave out method=.')
        return work(QuadratureModel)
    # Many SDs with nothing to tie them leave a posterior that no proposal here can follow.
    untied = len(problem.treatments) > 2 and options.sd != "equal" and not problem.priors.sd_ratio
    if options.method == "nuts" or (options.method == "auto" and untied):
        return work(NutsModel)
    try:
        return work(QuadratureModel)
    except EngineError:
        if options.method == "quadrature":
            raise
    return work(NutsModel)
