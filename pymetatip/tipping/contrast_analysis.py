"""The contrast-based analysis, from checked effects to a result."""

from ..data.tables import Effects
from ..models.cautions import about_prior
from ..models.contrast import SUPPORT, ContrastModel, default_prior
from ..models.priors import PaperPriors
from ..models.regression import Regression, design_of
from ..models.terms import DESIGN, category_orders, with_columns, with_covariates
from ..sweep import frames
from ..sweep.anchors import sweep
from .assembly import make_result
from .options import Options
from .own_fit import beside_coefficients, beside_league
from .result import TippingResult

_NO_PAPER = (
    'priors="paper" names the priors of the arm-based model. The paper has no contrast-based one, '
    "so this analysis keeps its own defaults."
)


def analyse_effects(effects: Effects, options: Options) -> TippingResult:
    """Sweep tau, and say what tips."""
    priors, criteria, covariates = options.priors, options.criteria(effects), effects.covariates
    design = None if covariates is None else design_of(covariates)
    if effects.moderators and options.covariates is None:
        design = effects.moderators.design
    if effects.is_network:
        regression = Regression.of_network(effects)
    else:
        regression = Regression.of(len(effects.table), design, covariates, options.at)
    model = ContrastModel(effects, regression, options.tau, priors, criteria)
    tables = frames.tabulate(sweep(model), criteria.thresholds)
    tables["data"] = with_columns(with_covariates(effects.table, covariates), design, DESIGN)
    settings = {
        "model": "contrast",
        "measure": effects.measure,
        "tau": list(model.parameter.search),
        "priors": {"mean": str(priors.mean or "flat"), "sd": str(model.prior)},
        "prior_sources": {
            "mean": "chosen" if priors.mean else "weak",
            "sd": "chosen" if priors.sd else default_prior(effects)[1],
        },
        "priors_chosen": list(priors.written()),
        "categories": category_orders(covariates),
        "at": options.at,
        "reference": effects.reference if effects.is_network else None,
        "labels": effects.labels,
        "seed": options.seed,
    }
    notes = [*effects.notes, *([_NO_PAPER] if isinstance(priors, PaperPriors) else [])]
    limits = tables["original"][frames.LIMITS].to_numpy()[-1]
    cautions = about_prior("the between-study SD (tau)", model.prior, SUPPORT, limits, model.level)
    cautions += beside_coefficients(effects.moderators, tables["conclusions"])
    cautions += beside_league(effects.league, tables["conclusions"])
    return make_result(tables, "tau", criteria, settings, notes, effects.fit, cautions)
