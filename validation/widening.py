"""What widening the learnt priors does: ``python -m validation.widening COCHRANE_RDS``.

It is the few-studies trial on the part of `cochrane_library` that may guide our choices.
"""

import dataclasses
import sys

import pymetatip as mt
from pymetatip.models.defaults import LEARNT

from .cochrane_library import unseen_analyses
from .few_studies import FEWEST, run
from .learn_priors import DF, WIDENING

if __name__ == "__main__":
    usual = LEARNT["logit"]
    learnt = usual.effect.scale / WIDENING
    ours = {
        "Our defaults": None,
        **{f"Effect x{f}": mt.Priors(effect=mt.StudentT(DF, 0, f * learnt)) for f in (1, 1.5)},
        "Effect Normal(0, 2.8)": mt.Priors(effect=mt.Normal(0, 2.8)),
        "Lower rho": mt.Priors(rho=dataclasses.replace(usual.rho, mean=usual.rho.mean - 0.5)),
    }
    run(unseen_analyses(sys.argv[1], judging=False, fewest=FEWEST), 2, ours)
