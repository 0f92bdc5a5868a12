"""The steps that bring results saved in format 1, by release 0.2.0, to format 2.

They add what is new and change no number, so a result still says what it was computed to say.
"""

import dataclasses
from typing import Any

import numpy as np
from scipy.integrate import cumulative_trapezoid

from ..results.measures import quantity
from ..results.tables import records
from ..sweep.rules import conclusion
from .ranks import ranked


def _family(fields: dict[str, Any]) -> None:
    if fields["settings"]["model"] == "arm":
        fields["settings"] = {"family": "binomial", "measure": None} | fields["settings"]


def _columns(fields: dict[str, Any]) -> None:
    density, conclusions = fields["density"], fields["conclusions"]
    mass = np.empty(0)
    if len(density):
        mass = cumulative_trapezoid(density["density"], density[fields["parameter"]], initial=0)
    fields["density"] = density.assign(cumulative=mass / mass[-1:])
    doubt = np.where(conclusions["verdict"] == "borderline", "interval", "")
    fields["conclusions"] = conclusions.assign(doubt=doubt, probability_uniform=np.nan)
    fields["ranks"] = ranked(fields["ranks"], None)


def _cautions(fields: dict[str, Any]) -> None:
    """A stretch was not ended where one changed conclusion gave way to the other."""
    fields["cautions"] = []
    curve = fields["curve"]
    keys = list(curve)[1 : list(curve).index("measure") + 1]
    for flip in records(fields["ranges"], criterion="interval"):
        inside = curve[curve[fields["parameter"]].between(flip["start"], flip["end"])]
        rows = records(inside, flipped=True, **{key: flip[key] for key in keys})
        if len({conclusion(row["lower"], row["upper"], flip["threshold"]) for row in rows}) > 1:
            fields["cautions"] = [
                "Within a range given here the conclusion changes again, which the release that "
                "made this result did not report; a new analysis gives each part."
            ]


def _unasked_null(fields: dict[str, Any]) -> None:
    """A proportion, rate or mean was judged against 0 on its scale of analysis."""
    of = quantity(fields["settings"].get("measure"))
    if of.null is None and fields["settings"]["null"] is None:
        fields["cautions"].append(
            f"The threshold of {of.exact(of.scale.natural(0))} was not chosen, but set by the "
            "release that made this result; a new analysis sets none."
        )


def _prior_sources(fields: dict[str, Any]) -> None:
    """The defaults then were the paper's priors, and for tau a half-normal."""
    settings = fields["settings"]
    usual = {"mean": "weak", "sd": "scaled_to_data"} if settings["model"] == "contrast" else {}
    settings["prior_sources"] = {
        name: "chosen" if name in settings["priors_chosen"] else usual.get(name, "paper")
        for name in settings.get("priors", {})
    }


def _compared_with(fields: dict[str, Any]) -> None:
    summary = fields["summary"]
    subject = list(summary)[2 : list(summary).index("measure") + 1]
    first = summary.groupby(subject)[["conclusion", "verdict"]].transform("first")
    fields["summary"] = summary.join(first.add_prefix("original_"))


def as_analysed(result: Any) -> Any:
    """A result whose variations will be on its own scale, though that is not the natural one."""
    if not any(subject.transformed for subject in result.subjects().deciding):
        return result
    null = result.conclusions["null"].item()
    return dataclasses.replace(result, settings=result.settings | {"measure": "GEN", "null": null})


TIPPING = (_family, _columns, _cautions, _unasked_null, _prior_sources)
SENSITIVITY = (_family, _prior_sources, _compared_with)
