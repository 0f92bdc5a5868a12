"""Runs a compiled Stan program through cmdstanpy and returns arrays."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

import cmdstanpy
import joblib
import numpy as np
import orjson
import threadpoolctl

from ..errors import EngineError
from .cache import Program, executable
from .scratch import folders_in_use, scratch_folder, stop_processes

Data = Mapping[str, Any]
Job = TypeVar("Job")
Answer = TypeVar("Answer")

_core_limit: ContextVar[int | None] = ContextVar("core_limit", default=None)
# cmdstanpy announces every process it starts. Ours stay quiet; a user's own fits do not.
cmdstanpy.utils.get_logger().addFilter(lambda record: not folders_in_use)


class _Model(cmdstanpy.CmdStanModel):
    """Asks the executable about itself once, not in an extra process before every run."""

    @functools.cached_property
    def _info(self) -> dict[str, str]:
        return super().exe_info()

    def exe_info(self) -> dict[str, str]:
        return self._info


def cores() -> int:
    """How many Stan processes may run at once."""
    return _core_limit.get() or _all_cores()


_all_cores = functools.cache(joblib.cpu_count)


@contextmanager
def limit_cores(count: int | None) -> Iterator[None]:
    """Run at most `count` Stan processes at once inside the block; None leaves the limit alone."""
    token = _core_limit.set(count or _core_limit.get())
    try:
        yield
    finally:
        _core_limit.reset(token)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For NumPy work between Stan runs: idle BLAS threads spin, and would take Stan's cores."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


_thread_pools = functools.cache(threadpoolctl.ThreadpoolController)


def in_parallel(function: Callable[[Job], Answer], jobs: Sequence[Job]) -> list[Answer]:
    """Map `function`, which mostly waits for one Stan process, over `jobs` on all cores.

    With fewer jobs than cores, each job may use its share of them.
    """
    if len(jobs) < 2 or cores() == 1:
        return [function(job) for job in jobs]
    pool = ThreadPoolExecutor(cores())
    share = max(1, cores() // len(jobs))

    def limited(job: Job) -> Answer:
        with limit_cores(share):
            return function(job)

    futures = [pool.submit(limited, job) for job in jobs]
    try:
        return [future.result() for future in futures]
    except KeyboardInterrupt:
        pool.shutdown(wait=False, cancel_futures=True)
        while not all(future.done() for future in futures):
            stop_processes(list(folders_in_use))
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def compute(program: Program, data: Data, seed: int = 1) -> dict[str, Any]:
    """Run `program`'s generated quantities once, and return them at full precision.

    ``"print"``, which no variable can be called, holds what `compute_printed` would return.
    """
    with _session(program, data) as (model, arguments):
        fit = _run_once(model, arguments | {"sig_figs": 17, "seed": seed})
        variables = {name: np.asarray(draws)[0] for name, draws in fit.stan_variables().items()}
        return variables | {"print": _printed(fit)}


def compute_printed(program: Program, data: Data, seed: int = 1) -> list[np.ndarray]:
    """Run `program` once, and return each vector or array of finite numbers that it prints.

    For bulk output: a CSV file names every number, and reading the names takes ten times as
    long as reading the numbers. Reals are printed to six digits.
    """
    with _session(program, data) as (model, arguments):
        return _printed(_run_once(model, arguments | {"seed": seed}))


def sample(program: Program, data: Data, *, seed: int, **options: Any) -> dict[str, np.ndarray]:
    """Run NUTS. Every variable, ``divergent__`` included, comes back as (chain, draw, ...)."""
    with _session(program, data) as (model, arguments):
        fit = model.sample(seed=seed, show_progress=False, **arguments, **options)
        by_chain = {
            name: np.asarray(draws).reshape(fit.chains, -1, *np.shape(draws)[1:])
            for name, draws in fit.stan_variables().items()
        }
        return by_chain | {name: draws.T for name, draws in fit.method_variables().items()}


def _run_once(model: _Model, arguments: dict[str, Any]) -> cmdstanpy.CmdStanMCMC:
    return model.sample(
        fixed_param=True,
        adapt_engaged=False,
        chains=1,
        iter_sampling=1,
        show_progress=False,
        **arguments,
    )


def _printed(fit: cmdstanpy.CmdStanMCMC) -> list[np.ndarray]:
    console = Path(fit.runset.stdout_files[0]).read_text(encoding="utf-8")
    rows = (line for line in console.splitlines() if line.startswith("["))
    return [np.array(orjson.loads(row), dtype=float) for row in rows]


@functools.cache
def _model(path: Path) -> _Model:
    return _Model(exe_file=path)


@contextmanager
def _session(program: Program, data: Data) -> Iterator[tuple[_Model, dict[str, Any]]]:
    """Yield the model, and arguments that keep its files in a folder that is then removed."""
    model = _model(executable(program))
    with scratch_folder() as folder:
        data_file = Path(folder) / "data.json"
        data_file.write_bytes(_stan_json(data))
        try:
            yield model, {"data": str(data_file), "output_dir": folder}
        except RuntimeError as error:
            reason = str(error).split("Command and output files")[0].strip()
            raise EngineError(f"The Stan program {Path(program).stem} failed. {reason}") from error


def _stan_json(data: Data) -> bytes:
    """Stan's input. orjson is far faster than cmdstanpy's writer, but needs finite numbers."""
    arrays = {name: np.asarray(value, order="C") for name, value in data.items()}
    numeric = {name: a.astype(int) if a.dtype == bool else a for name, a in arrays.items()}
    return orjson.dumps(
        {name: array if array.ndim else array.item() for name, array in numeric.items()},
        option=orjson.OPT_SERIALIZE_NUMPY,
    )
