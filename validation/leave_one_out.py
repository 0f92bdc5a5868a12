"""Reweighted leave-one-out on masks against real refits: ``python -m validation.leave_one_out``."""

from collections.abc import Sequence

import numpy as np

import pymetatip as mt
from pymetatip.models.arm.quadrature.model import QuadratureModel
from pymetatip.models.arm.quadrature.reweighting import Basis, ReweightedModel
from pymetatip.sweep.anchors import sweep
from pymetatip.sweep.curves import interpolate
from pymetatip.sweep.posterior import bands

from .models import problem_of


def errors_in_bands(studies: Sequence[str], at: Sequence[float]) -> np.ndarray:
    """For each study left out, how far the log OR's limits are off: rho free, then at `at`."""
    masks = mt.example("masks")
    problem = problem_of(masks)
    basis = Basis(problem, equal_sds=False)
    errors = []
    for study in studies:
        rest = problem_of(masks[masks["study"] != study], seed=2)
        dropped = [masks["study"].tolist().index(study)]
        reweighted = sweep(ReweightedModel(basis, problem.without(dropped), dropped))
        exact = QuadratureModel(rest, False).only_deciding()
        exact.usual_effort += 2  # so that the gap is mostly the reweighting's own error
        refit = sweep(exact)
        ours, theirs = (
            np.concatenate([[s.original.posterior.summary], s.summary_at(np.array(at))])[:, 0]
            for s in (reweighted, refit)
        )
        anchors = sorted(refit.posteriors)
        along = interpolate(anchors, [refit.posteriors[a].table for a in anchors], np.arctanh(at))
        tables = np.concatenate([[refit.original.posterior.table], along])
        errors.append(abs(ours - theirs) / bands(tables[:, 0], 0.95))
    return np.array(errors)


if __name__ == "__main__":
    found = errors_in_bands(mt.example("masks")["study"], [-0.99, -0.5, 0, 0.5, 0.8, 0.95, 0.99])
    print(
        f"{found.size} values: {(found <= 1).mean():.1%} within one band, worst {found.max():.2f}"
    )
