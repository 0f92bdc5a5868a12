"""Runs the work of many anchors in step, so that they share runs of Stan and the cores."""

import contextlib
import functools
import itertools
import threading
from collections import defaultdict
from collections.abc import Generator

import numpy as np

from .... import engine
from .likelihood import Evaluation, Likelihood, Points

Steps = Generator[tuple[Points, frozenset[str]], Evaluation]
"""Work that pauses for Stan: it yields points and what it wants to know of them."""

_POINTS_A_RUN = 2**16
_IN_TURN = threading.Lock()
"""Threads that make short NumPy calls at once are slower than one. In turn, each works while the
others wait for Stan."""
_SHORT = 2**16  # numbers from Stan for one anchor


def drive(likelihood: Likelihood, work: list[Steps]) -> None:
    """Finish all the `work`, which is dealt to the cores in its order."""
    shares = min(engine.cores(), len(work))
    finish = functools.partial(_finish, likelihood)
    engine.in_parallel(finish, [work[i::shares] for i in range(shares)])


def _finish(likelihood: Likelihood, work: list[Steps]) -> None:
    with _IN_TURN:
        waiting = {steps: request for steps in work for request in itertools.islice(steps, 1)}
    while waiting:
        groups = defaultdict(list)
        for steps, (_, wants) in waiting.items():
            groups[wants].append(steps)
        # Surveys and pilots go first, so that the final runs gather.
        wants = min(groups, key=lambda wants: ("measures" in wants, "survey" not in wants))
        sizes = np.cumsum([waiting[steps][0].log_proposal.size for steps in groups[wants]])
        group = groups[wants][: max(1, int((sizes <= _POINTS_A_RUN).sum()))]
        found = likelihood.evaluate([waiting.pop(steps)[0] for steps in group], wants)
        with _IN_TURN if found[0].measures.size < _SHORT else contextlib.nullcontext():
            for steps, evaluation in zip(group, found, strict=True):
                with contextlib.suppress(StopIteration):
                    waiting[steps] = steps.send(evaluation)
