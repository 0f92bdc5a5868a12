"""Which lattice rule integrates each study's random effects."""

import functools
from typing import Any

import numpy as np

from ...distributions import log_shape
from ..problem import ArmProblem

_NODES = {1: (3, 5, 8, 13, 21, 34, 55), 2: (5, 8, 13, 21, 34, 55, 89)}
_MORE_ARMS = (13, 19, 31, 47, 79, 127, 199, 331)
_FEW_ENOUGH = 30  # studies, for the noise of the coarsest rules not to add up
_GRADES = 4  # the rules beyond serve as fine ones
# The scale of the logistic nodes. In two dimensions a lattice is so even that wide tails are free.
_WIDE, _CLOSE = 1.15, 0.75


def study_rules(problem: ArmProblem, fine: bool) -> dict[str, Any]:
    """The rules as Stan takes them. If `fine`, each study gets over twice its nodes."""
    arms, grades = problem.present.sum(axis=1).tolist(), _grades(problem) + 2 * fine
    rules, rule_of = np.unique(np.transpose([arms, grades]), axis=0, return_inverse=True)
    exact = problem.family.is_quadratic
    nodes, generator, scale = zip(*(_rule(m, g, exact) for m, g in rules.tolist()), strict=True)
    return {
        "rules": len(rules),
        "dimensions": rules[:, 0],
        "nodes": nodes,
        "generator": generator,
        "scale": scale,
        "rule_of": rule_of.ravel() + 1,
    }


def _grades(problem: ArmProblem) -> np.ndarray:
    """For each study, the grade of rule that keeps the whole likelihood's noise near 20%.

    A rule's relative noise is about `roughness` / nodes², and few events make a study rough. Past
    a few hundred studies the noise is let grow, so that the cost grows only as their number.
    """
    present = problem.present
    rarer = np.minimum(*problem.family.room(problem.y, problem.n))
    each = np.where(present, 0.2 + 1.5 / (1 + rarer) ** 0.8, 0)
    roughness = each.sum(axis=1) + 4 * ((rarer == 0) | ~present).all(axis=1)
    needed = np.sqrt(roughness * np.sqrt(min(len(present), 250)) / 0.2)
    grades = np.maximum(np.searchsorted(_NODES[2][:_GRADES], needed), 1)
    # That allows for the vast SDs of a vague prior. Near a usual SD, a study is smoother.
    # Arms that are all full or empty favour vast SDs under any prior.
    usual = log_shape(problem.priors.sd) and rarer.any()
    return grades - 1 if usual and len(present) <= _FEW_ENOUGH else grades


@functools.cache
def _rule(arms: int, grade: int, exact: bool) -> tuple[int, int, float]:
    """Its nodes, generator and scale."""
    if exact:
        # Normal nodes all have the same weight. Only the DIC's moments need more than one.
        return (5 if grade > 1 else 1), 2, 0.0
    if arms <= 2:
        nodes = _NODES[arms][grade]
        return nodes, round(nodes * (np.sqrt(5) - 1) / 2), _WIDE
    nodes = _MORE_ARMS[grade + (arms > 4)]
    powers = np.array([[pow(g, j, nodes) for j in range(arms)] for g in range(2, nodes // 2)])
    x = powers[..., None] * np.arange(nodes) % nodes / nodes
    # The worst error of each generator over smooth periodic integrands.
    errors = (1 + 4 * (x**2 - x + 1 / 6)).prod(axis=1).mean(axis=1)
    return nodes, 2 + int(errors.round(12).argmin()), _CLOSE
