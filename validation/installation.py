"""Installs pymetatip as its users do, outside the checkout, and runs it.

    ./run python -m validation.installation [--python PATH...] [STEP...]

Each step makes a new virtual environment and fetches every dependency, so it needs the network.
The git step installs the last commit. Compiled programs are reused, except by ``checkout``.
"""

import argparse
import configparser
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

from pymetatip import engine
from pymetatip.engine import cache, toolchain

ROOT = Path(__file__).resolve().parents[1]
_PLACE_IN_WHEEL = {
    "pymetatip": "pymetatip",
    "stan": "pymetatip/stan",
    "r_bridge": "pymetatip/r_bridge",
}
_SET_UP_FILES = (
    "setup.cfg",
    "setup.py",
    "pyproject.toml",
    "README.md",
    "LICENSE",
    "environment.yml",
    "run",
)

OTHER_JOBS = """
import importlib, pkgutil, pandas as pd, pymetatip as mt
for module in pkgutil.walk_packages(mt.__path__, "pymetatip."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
mers = mt.example("mers")
mers.to_excel("mers.xlsx", index=False)
tip = mt.tipping_point("mers.xlsx")
outcomes = {"y_a": [1, 2, None], "se_a": [1, 1, None], "y_b": [1, 2, 3], "se_b": 1, "corr": 0.5}
results = [
    tip,
    mt.tipping_point(mers, model="contrast"),
    mt.borrowing_of_strength(pd.DataFrame(outcomes), method="common"),
    mt.predict_borrowing(studies={"a": 10, "b": 6}, both=6, within_correlation=0.5),
    mt.run_review(pd.concat([mers.assign(part=p) for p in "ab"]), by="part", progress=False),
]
for result in results:
    result.report("report.html")
    result.to_json("saved.json")
    assert str(mt.load("saved.json")) == str(result)
"""
_SAMPLER_JOB = """
import pymetatip as mt
tip = mt.tipping_point(mt.example("mers"), sd="equal", priors="paper", method="nuts")
assert abs(tip.probability - 0.17) < 0.05
"""
_R_JOB = """
from rpy2 import robjects
import pymetatip as mt
fit = robjects.r('''metafor::rma(measure = "RR", ai = tpos, bi = tneg, ci = cpos, di = cneg,
                                 data = metadat::dat.bcg)''')
tip = mt.tipping_point(fit, priors="paper")
assert abs(tip.original.set_index("measure").loc["RR", "median"] - 0.515) < 0.01
assert robjects.r["is.data.frame"](tip.to_r().rx2("ranges"))[0]
"""


def run(*command: object, cwd: Path, env: Mapping[str, str] | None = None) -> str:
    """What a command prints; if it fails, an error with all it said."""
    words = list(map(str, command))
    done = subprocess.run(words, cwd=cwd, env=env, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, f"{words[0]} failed:\n{done.stdout}\n{done.stderr}"
    return done.stdout


def copy_checkout(target: Path) -> Path:
    """Copy what an installation reads."""
    for folder in _PLACE_IN_WHEEL:
        shutil.copytree(
            ROOT / folder, target / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in _SET_UP_FILES:
        shutil.copy(ROOT / name, target)
    return target


def build_wheel(folder: Path) -> Path:
    """Build the source distribution and from that the wheel, and check what it holds."""
    source = copy_checkout(folder / "source")
    wanted = {
        f"{place}/{path.relative_to(source / name).as_posix()}"
        for name, place in _PLACE_IN_WHEEL.items()
        for path in (source / name).rglob("*")
        if path.is_file() and path.name[0] != "." and source / name / "tests" not in path.parents
    }
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, source, cwd=folder)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
        (top_level,) = (name for name in archive.namelist() if name.endswith("/top_level.txt"))
        assert archive.read(top_level).split() == [b"pymetatip"]
    assert held == wanted, f"setup.cfg and the tree disagree on {sorted(held ^ wanted)}"
    return wheel


def without_r(venv: Path, cache_folder: Path) -> dict[str, str]:
    """Environment variables that give the virtual environment, CmdStan, a cache and no more."""
    return {
        "PATH": str(venv / "bin"),
        "HOME": str(Path.home()),
        "CMDSTAN": str(toolchain.cmdstan_path()),
        "PYMETATIP_CACHE": str(cache_folder),
    }


def check_main_job(*command: object, cwd: Path, env: Mapping[str, str]) -> None:
    """`command`, which starts pymetatip, must give the published result, a figure and a report."""
    options = ["--example", "mers", "--json", "--plot", "tip.png", "--report", "tip.html"]
    result = json.loads(run(*command, "tipping", *options, "--priors", "paper", cwd=cwd, env=env))
    assert result["verdict"] == "fragile"
    assert abs(result["probability"] - 0.17) < 0.03  # published as about 17%
    assert (cwd / "tip.png").stat().st_size > 10_000
    assert "data:image" in (cwd / "tip.html").read_text(encoding="utf-8")


def _check_install(python: str, source: str, folder: Path, *pins: str, r: bool) -> None:
    venv = folder / "a venv"
    run(python, "-m", "venv", "--without-pip", venv, cwd=folder)
    pip = [sys.executable, "-m", "pip", "--python", venv, "install", "--no-compile"]
    run(*pip, f"pymetatip @ {source}", *pins, cwd=folder)
    env = without_r(venv, cache.programs_folder().parent)
    check_main_job(venv / "bin/pymetatip", cwd=folder, env=env)
    run(venv / "bin/python", "-c", OTHER_JOBS, cwd=folder, env=env)
    if r:
        run(*pip, f"pymetatip[r] @ {source}", cwd=folder)
        env["PATH"] += os.pathsep + os.environ["PATH"]
    run(venv / "bin/python", "-c", _R_JOB if r else _SAMPLER_JOB, cwd=folder, env=env)


def wheel(python: str, folder: Path) -> None:
    """A wheel, first without R and then with the extra."""
    _check_install(python, build_wheel(folder).as_uri(), folder, r=True)


def git(python: str, folder: Path) -> None:
    """A git URL, first without R and then with the extra."""
    _check_install(python, f"git+{ROOT.as_uri()}", folder, r=True)


def oldest(python: str, folder: Path) -> None:
    """A wheel, with each dependency at the oldest release series that setup.cfg allows."""
    (setup := configparser.ConfigParser()).read(ROOT / "setup.cfg")
    floors = re.findall(r"(\S+)>=([\d.]+)", setup["options"]["install_requires"])
    pins = [f"{name}=={version}.*" for name, version in floors]
    _check_install(python, build_wheel(folder).as_uri(), folder, *pins, r=False)


def checkout(python: str, folder: Path) -> None:
    """``./run`` from nothing, in a checkout with a space. Its Python is its own."""
    source = copy_checkout(folder / "a checkout")
    env = os.environ | {"PYMETATIP_ENV": str(folder / "env"), "PYMETATIP_CACHE": str(folder)}
    check_main_job(source / "run", "pymetatip", cwd=folder, env=env)
    (compiled,) = (path for path in (folder / "stan").iterdir() if path.suffix != ".lock")
    assert compiled.name.startswith("arm_quadrature-")
    findings = json.loads(run(source / "run", "pymetatip", "doctor", "--json", cwd=folder, env=env))
    assert [finding["part"] for finding in findings if not finding["ok"]] == ["Programs"]


def main() -> None:
    """Run the chosen steps with each Python; the first failure ends the run."""
    steps = {step.__name__: step for step in (wheel, git, oldest, checkout)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=", ".join(steps))
    parser.add_argument("--python", nargs="+", default=[sys.executable])
    arguments = parser.parse_args()
    if unknown := set(arguments.steps) - set(steps):
        parser.error(f"no such step: {', '.join(unknown)}")
    engine.compile_all()
    for name in arguments.steps or steps:
        # Old libraries have no wheels for a new Python, and ./run ignores the choice.
        for python in arguments.python[: 1 if name in ("oldest", "checkout") else None]:
            with tempfile.TemporaryDirectory() as folder:
                steps[name](python, Path(folder))
            print(f"{name}, {run(python, '--version', cwd=ROOT).strip()}: passed", flush=True)


if __name__ == "__main__":
    main()
