"""Real networks from metadat, as long tables whose first row is of the reference."""

import pandas as pd

import pymetatip as mt

_NETWORKS = {
    "hasselblad1998": ({"treatment": "trt", "events": "xi", "n": "ni"}, "no_contact"),
    "pagliaro1992": ({"treatment": "trt", "events": "xi", "n": "ni"}, "control"),
    "dogliotti2014": ({"events": "stroke", "n": "total"}, "Placebo/Control"),
}


def network(name: str) -> pd.DataFrame:
    """The arms of ``metadat::dat.<name>``."""
    from rpy2 import robjects

    columns, reference = _NETWORKS[name]
    arms = mt.read_arms(robjects.r(f"metadat::dat.{name}"), columns, reference)
    return arms.sort_values("treatment", key=lambda names: names != reference, kind="stable")
