"""The whole suite runs on every core, after compiling on every core. Chosen tests start at once."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest


def whole_suite(config):
    chosen = {Path(argument).resolve() for argument in config.args}
    everything = chosen & {config.rootpath, config.rootpath / "tests"}
    return bool(everything) and not (config.option.keyword or config.option.collectonly)


def pytest_xdist_auto_num_workers(config):
    from joblib import cpu_count

    return cpu_count() if whole_suite(config) else 0


def pytest_sessionstart(session):
    if whole_suite(session.config) and not hasattr(session.config, "workerinput"):
        from pymetatip.engine.health import compile_all

        compile_all()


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
