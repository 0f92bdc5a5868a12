"""A result's priors, and where they came from, in words."""

from collections.abc import Mapping
from typing import Any

from ..results.references import RHODES, TURNER
from ..results.text import series
from ..sweep.words import rounded

_LEARNT = "learnt from meta-analyses of binary outcomes in Cochrane reviews (Pairwise70, M. Arai)"
_SOURCES = {
    "chosen": "our own choice",
    "paper": "the vague choice of Han et al. (2024)",
    "weak": "chosen to carry little information",
    "learnt": _LEARNT,
    "widened": "set wider than the effects found in Cochrane reviews",
    "learnt_for_hazards": f"{_LEARNT}, on the scale of log hazards",
    "matched_to_rhodes": "matched to the heterogeneity that Rhodes et al. (2015) found, with the "
    "correlation and the ratio of SDs as in Cochrane reviews of binary outcomes",
    "turner": "taken from the heterogeneity that Turner et al. (2015) found in Cochrane reviews",
    "rhodes": "taken from the heterogeneity that Rhodes et al. (2015) found in Cochrane reviews",
    "scaled_to_data": "scaled to the spread of the estimates",
}
_BRIEFLY = {
    "paper": "the paper's",
    "learnt": "learnt from Cochrane reviews",
    "learnt_for_hazards": "learnt from Cochrane reviews",
    "matched_to_rhodes": "after Rhodes et al. 2015",
    "turner": "Turner et al. 2015",
    "rhodes": "Rhodes et al. 2015",
}
_CITED = {"turner": TURNER, "rhodes": RHODES, "matched_to_rhodes": RHODES}
_NOTATION = {
    "LogT": "LogT(df, location, scale) is a t distribution for the logarithm",
    "LogNormal": "LogNormal(mean, SD) is a normal distribution for the logarithm",
    "FisherNormal": "FisherNormal(mean, SD) is a normal distribution for Fisher's z",
    "StudentT": "StudentT takes degrees of freedom, a location and a scale",
    "Normal": "Normal takes a mean and an SD",
}


def prior_line(settings: Mapping[str, Any], names: Mapping[str, str]) -> str:
    """The priors in `names`, each after its name there."""
    used = {of: prior for of, prior in settings["priors"].items() if of in names}
    line = "; ".join(f"{names[of]} {rounded(prior)}" for of, prior in used.items())
    source = _BRIEFLY.get(settings["prior_sources"]["sd"])
    return f"{line} ({source})" if source and "chosen" not in _sources(settings) else line


def prior_sentences(settings: Mapping[str, Any], names: Mapping[str, str]) -> list[str]:
    """The same for a paper. A review's analyses may share their priors' sources and no numbers."""
    priors = settings["priors"] if isinstance(settings["priors"], dict) else {}
    priors = {of: rounded(prior) for of, prior in priors.items() if of in names}
    each = [f"{prior} for {names[of]}" for of, prior in priors.items()]
    told = [f"Priors were {series(each)}." if each else "The priors are given with each analysis."]
    kinds = {prior.partition("(")[0] for prior in priors.values()}
    if notation := [meaning for kind, meaning in _NOTATION.items() if kind in kinds]:
        told.append(f"Here {'; '.join(notation)}.")
    sources = {of: s for of, s in settings.get("prior_sources", {}).items() if of in names}
    for source in dict.fromkeys(sources.values()):
        own = [names[of] for of in sources if sources[of] == source]
        opening = f"The prior{'s' if own[1:] else ''} for {series(own)}"
        subject = "They" if len(own) == len(sources) > 1 else opening
        told.append(f"{subject} {'were' if own[1:] else 'was'} {_SOURCES[source]}.")
    return told


def prior_citations(settings: Mapping[str, Any]) -> list[str]:
    """The works that the priors came from."""
    return list(dict.fromkeys(_CITED[s] for s in _sources(settings) if s in _CITED))


def _sources(settings: Mapping[str, Any]) -> list[str]:
    return list(settings.get("prior_sources", {}).values())
