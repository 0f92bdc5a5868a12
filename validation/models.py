"""The arm-based model by itself, for checks that need thousands of fits and no curves."""

from typing import Any

import numpy as np

from pymetatip.models.arm.problem import ArmProblem
from pymetatip.models.arm.quadrature.model import QuadratureModel
from pymetatip.tipping.analysis import load_source
from pymetatip.tipping.arm_setup import arm_problem
from pymetatip.tipping.options import Options


def problem_of(source: Any, **options: Any) -> ArmProblem:
    """What the model takes, for any options of `tipping_point`."""
    chosen = Options(**options, model="arm")
    return arm_problem(load_source(source, chosen), chosen)


def quick_limits(source: Any, measure: str, priors: Any = None) -> np.ndarray:
    """A measure's working limits under equal SDs, to about two bands."""
    problem = problem_of(source, measure=measure, priors=priors)
    model = QuadratureModel(problem, equal_sds=True).only_deciding()
    anchors = np.linspace(-1.2, 4.8, 7).tolist()
    return model.original(model.posteriors(dict.fromkeys(anchors, 0))).posterior.summary[0, 0]
