import os
import shutil
import signal
import subprocess
from pathlib import Path

import matplotlib
import pandas as pd
import pytest

matplotlib.use("Agg")
# A background job ignores interrupts, and so would the processes that some tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

pytest_plugins = ["tests.r_fixtures"]

SHARED = Path(__file__).resolve().parents[2] / "shared"


def whole_suite(config):
    """The whole suite compiles and runs on every core. Chosen tests start at once, on one."""
    chosen = {Path(argument).resolve() for argument in config.args}
    everything = chosen & {config.rootpath, config.rootpath / "tests"}
    return bool(everything) and not (config.option.keyword or config.option.collectonly)


def pytest_xdist_auto_num_workers(config):
    from joblib import cpu_count

    return cpu_count() if whole_suite(config) else 0


def pytest_sessionstart(session):
    if whole_suite(session.config) and not hasattr(session.config, "workerinput"):
        from pymetatip.engine import compile_all

        compile_all()


@pytest.fixture(scope="session")
def shared():
    """The folder of data and reference values beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the reference data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def trials():
    """Makes a wide table from rows of events_t, n_t, events_c, n_c."""

    def make(*rows):
        table = pd.DataFrame(rows, columns=["events_t", "n_t", "events_c", "n_c"])
        return table.assign(study=[f"Trial {i + 1}" for i in range(len(rows))])

    return make


@pytest.fixture(scope="session")
def obeying_permissions():
    """Words to put before a command, so that it cannot write to read-only folders even as root."""
    if os.geteuid() != 0:
        return []
    if (setpriv := shutil.which("setpriv")) is None:
        pytest.skip("as root, needs setpriv")
    return [setpriv, "--bounding-set=-dac_override"]


@pytest.fixture
def make_read_only():
    """Takes write permission from whole folders until the test ends."""
    locked = []

    def lock(*folders):
        locked.extend(folders)
        subprocess.run(["chmod", "-R", "a-w", *folders], check=True)

    yield lock
    for folder in locked:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)
