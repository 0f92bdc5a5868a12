"""The cost of the default tipping analysis as studies grow."""

from collections.abc import Iterator

import numpy as np

from validation.simulation import simulated_trials

from .harness import Timing, as_csv, peak_memory


def cases() -> Iterator[Timing]:
    """Each size beside ten times the cost of the one before."""
    before = None
    for studies in (26, 260, 2600):
        with as_csv(simulated_trials(np.random.default_rng(studies), studies)) as path:
            seconds, memory = peak_memory("tipping", path)
        peer = ("a tenth of the studies, times 10", 10 * before, 1) if before else ()
        yield Timing(
            f"Tipping, {studies:,} studies", "shell", seconds, *peer, remark=f"{memory:.0f} MB"
        )
        before = seconds
