"""Runs Stan programs. No other package knows how they are found, compiled, fed or read."""

from .cache import compile_all
from .nuts import Chains, sample
from .parallel import cores, in_parallel, limit_cores, one_blas_thread
from .runner import run, versions

__all__ = [
    "Chains",
    "compile_all",
    "cores",
    "in_parallel",
    "limit_cores",
    "one_blas_thread",
    "run",
    "sample",
    "versions",
]
