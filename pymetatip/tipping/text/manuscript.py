"""Methods and results paragraphs (PRISMA 2020 items 13f and 20d), and what they cite."""

from typing import TYPE_CHECKING

from ...sweep.rules import DIC_THRESHOLD
from . import wording

if TYPE_CHECKING:
    from ..result import TippingResult

HAN = "Han et al. BMC Medical Research Methodology 2024. doi:10.1186/s12874-024-02263-w"
_JACKSON = "Jackson et al. Statistical Methods in Medical Research 2017 (borrowing of strength)."
_FITTED_BY = {
    "reml": "restricted maximum likelihood",
    "ml": "maximum likelihood",
    "common": "generalised least squares under a common effect",
}


def methods(result: "TippingResult") -> str:
    """How the analysis was done."""
    settings, versions = result.settings, result.versions
    sizes = " or ".join(f"{100 * threshold:g}%" for threshold in settings["thresholds"])
    sentences = [
        _model(result),
        f"To find tipping points (after Han et al. 2024), we fixed the "
        f"{wording.in_sentence(result.parameter)} at values from {wording.searched(result)} and "
        f"recorded where the {wording.interval_name(result)} changed its position relative to "
        + ("no effect" if settings["null"] is None else "the decision threshold")
        + f", and where the estimate changed by more than {sizes}" * bool(sizes)
        + ".",
        f"The plausibility of each such range is its posterior probability under the model with "
        f"{result.parameter} free." * (settings["model"] != "multivariate"),
        f"We used pymetatip {versions['pymetatip']} with CmdStan {versions['cmdstan']}.",
    ]
    return " ".join(filter(None, sentences))


def results(result: "TippingResult") -> str:
    """What it found."""
    opening = f"The analysis included {wording.studies(result)}."
    if result.verdict == "not_assessable":
        return (
            f"{opening} One arm had no events, or only events, in every study, so the data did not "
            "bound the effect and no estimate or tipping range was computed."
        )
    estimates = []
    for row in wording.deciding(result):
        plain = "outcome" not in row and "comparator" not in row
        name = f"the {wording.in_sentence(row['measure'])}" if plain else wording.subject(row)
        estimates.append(f"{name}, {wording.estimate(wording.original_row(result, row))}")
    if not result.density.empty:
        estimates.append(f"{result.parameter}, {wording.parameter_estimate(result)}")
    return (
        f"{opening} The estimates, with their {wording.interval_name(result)}s, were: "
        f"{'; '.join(estimates)}. {wording.verdict(result)}"
    )


def citations(result: "TippingResult") -> list[str]:
    """The papers behind the methods."""
    return [HAN, *[_JACKSON] * (result.settings["model"] == "multivariate")]


def _model(result: "TippingResult") -> str:
    settings = result.settings
    if settings["model"] == "multivariate":
        return (
            f"We fitted a multivariate meta-analysis by {_FITTED_BY[settings['method']]}, and "
            "computed each outcome's borrowing of strength (Jackson et al. 2017)."
        )
    priors = settings["priors"]
    if settings["model"] == "contrast":
        return (
            "We fitted a Bayesian random-effects model to the studies' estimates, with a "
            f"{priors['mean']} prior for the mean and {wording.rounded(priors['sd'])} for the "
            "between-study SD."
        )
    chosen = result.models.loc[result.models["selected"], "sd"].tolist()
    structure = f" Between-study SDs were {chosen[0]} across arms" if chosen else ""
    if structure and settings["sd"] == "auto":
        structure += f" (unequal SDs had to lower the DIC by more than {DIC_THRESHOLD:g})"
    approximate = settings["marginal"] == "paper" and settings["link"] == "logit"
    return (
        f"We fitted a Bayesian arm-based binomial model with a {settings['link']} link and "
        "correlated normal random effects, keeping single-arm and double-zero studies and using "
        f"no continuity correction.{structure}{'.' * bool(structure)} Priors were "
        f"{priors['mean']} for the means, {priors['sd']} for the SDs and "
        f"{wording.rounded(priors['rho'])} for the correlation. Effects compare marginal risks, "
        f"computed {'by the usual approximation' if approximate else 'exactly'}. Posteriors came "
        + (
            "from the No-U-Turn sampler"
            if settings["method"] == "nuts"
            else "from quadrature with importance sampling"
        )
        + f" (seed {settings['seed']})."
    )
