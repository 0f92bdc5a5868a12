"""NUTS, repeated with shorter steps until its chains meet one standard."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..errors import EngineError
from .parallel import in_parallel
from .programs import Program
from .runner import Data, execute

CHAINS = 4
_ADAPT_DELTAS = (0.8, 0.95, 0.99, 0.999)
# As advised by Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).
_LARGEST_RHAT, _LEAST_EFFECTIVE = 1.01, 400
_MOST_DIVERGENT = 0.001

Draws = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Chains:
    """Draws that met the standard."""

    draws: Draws
    """Each variable, as (chain, draw, ...)."""
    health: dict[str, float]
    """draws, rhat, ess_bulk, ess_tail, divergences and adapt_delta."""


def sample(
    program: Program,
    data: Data,
    seed: int,
    *,
    draws: int,
    watch: Callable[[Draws], list[np.ndarray]],
    subject: str,
    cure: str,
    least_adapt_delta: float = 0,
    digits: int = 8,
) -> Chains:
    """Take `draws` draws in each of `CHAINS` chains, or refuse.

    `watch` picks the quantities that must converge, each as (chain, draw, ...). A refusal reads
    "NUTS cannot be trusted `subject`", and ends with `cure`.
    """
    for adapt_delta in (delta for delta in _ADAPT_DELTAS if delta >= least_adapt_delta):
        found = _chains(program, data, seed, draws, adapt_delta, digits)
        health = diagnose(watch(found), found["divergent__"]) | {"adapt_delta": adapt_delta}
        if is_healthy(health):
            return Chains(found, health)
    raise EngineError(
        f"NUTS cannot be trusted {subject}, so no result is given: R-hat {health['rhat']:.3f}, "
        f"effective sizes {health['ess_bulk']:.0f} and {health['ess_tail']:.0f}, "
        f"{health['divergences']} divergences in {health['draws']} draws. {cure}"
    )


def diagnose(watched: list[np.ndarray], divergent: np.ndarray) -> dict[str, float]:
    """The worst rank-normalised R-hat and effective sizes among `watched`, and the divergences."""
    from arviz_stats.base import array_stats  # slow to import, and most analyses never sample

    columns = [values.reshape(*divergent.shape, -1) for values in watched]
    chains = np.moveaxis(np.concatenate(columns, axis=-1), -1, 0)
    # The data may fix a quantity, as equal variances fix a pooled mean. It has no R-hat.
    fixed = np.ptp(chains, axis=(1, 2)) <= 1e-10 * abs(chains).max(axis=(1, 2))
    if not fixed.all():
        chains = chains[~fixed]
    return {
        "draws": divergent.size,
        "rhat": float(np.max(array_stats.rhat(chains))),
        "ess_bulk": float(np.min(array_stats.ess(chains, method="bulk"))),
        "ess_tail": float(np.min(array_stats.ess(chains, method="tail", prob=(0.05, 0.95)))),
        "divergences": int(divergent.sum()),
    }


def is_healthy(health: dict[str, float]) -> bool:
    """Whether chains with this diagnosis meet the standard. A diagnostic that is NaN does not."""
    return (
        health["divergences"] <= _MOST_DIVERGENT * health["draws"]
        and health["rhat"] <= _LARGEST_RHAT
        and health["ess_bulk"] >= _LEAST_EFFECTIVE
        and health["ess_tail"] >= _LEAST_EFFECTIVE
    )


def _chains(
    program: Program, data: Data, seed: int, draws: int, adapt_delta: float, digits: int
) -> Draws:
    warmup = 250 if adapt_delta == _ADAPT_DELTAS[0] else 750
    method = ["sample", f"num_samples={draws}", f"num_warmup={warmup}"]

    def chain(number: int) -> Draws:
        arguments = [f"id={number}", "init=0.5", *method, "adapt", f"delta={adapt_delta}"]
        return execute(program, data, arguments, seed=seed, digits=digits)[0]

    each = in_parallel(chain, range(1, CHAINS + 1))
    return {name: np.stack([one[name] for one in each]) for name in each[0]}
