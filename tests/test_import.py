"""Importing is cheap, and has no side effects."""

import inspect
import subprocess
import sys

import pytest

import pymetatip as mt


@pytest.mark.parametrize(
    "code",
    [
        "import pymetatip",
        "from pymetatip.frontends.cli.main import main; main(['--help'])",
        "from pymetatip.frontends.cli.main import main; main(['doctor', '--help'])",
    ],
)
def test_starting_loads_no_heavy_library(code):
    assert not modules_loaded_by(code) & {"numpy", "pandas", "cmdstanpy", "rpy2"}


def test_loading_every_public_name_starts_no_r_and_compiles_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("PYMETATIP_CACHE", str(tmp_path))
    assert "rpy2" not in modules_loaded_by("from pymetatip import *")
    assert not list(tmp_path.iterdir())


def test_every_public_signature_can_be_inspected():
    # R reads them. One that names a class imported only for type checkers would raise NameError.
    public = [getattr(mt, name) for name in mt.__all__]
    methods = [
        method
        for kind in filter(inspect.isclass, public)
        for name, method in inspect.getmembers(kind, inspect.isfunction)
        if not name.startswith("_")
    ]
    assert mt.TippingResult.sensitivity in methods
    for function in [*filter(inspect.isfunction, public), *methods]:
        inspect.signature(function)


def modules_loaded_by(code):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    done = subprocess.run(
        [sys.executable, "-c", f"{report}; {code}"], capture_output=True, text=True, check=True
    )
    modules = set(done.stderr.split())
    assert "pymetatip" in modules
    return modules
