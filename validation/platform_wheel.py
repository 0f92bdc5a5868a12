"""Installs the platform wheel as newcomers do: from a plain Python or R, with no compiler.

    ./run tools/build-wheel dist
    ./run python -m validation.platform_wheel dist/*.whl --python PYTHON [STEP...]

It fetches every dependency, so it needs the network. On Debian it needs the packages
r-cran-metafor, r-cran-reticulate, r-cran-processx, r-cran-png, r-cran-rlang and r-cran-generics.
"""

import argparse
import json
import os
import re
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from pymetatip.engine import cache, toolchain

from .installation import OTHER_JOBS, ROOT, check_main_job, run
from .networks import network

_SYSTEM = Path("/usr/bin")
_BUILD_TOOLS = re.compile(r"\+\+|gcc|clang|make|^(cc|c89|c99|cpp|as|ld)\b|conda|mamba")
_LARGEST_MB, _SLOWEST = 30, 1.3

_ANALYSES = """
import pandas as pd, pymetatip as mt
outcomes = pd.DataFrame({
    "y_a": [0.5, 0.2, 0.4, None, 0.6, 0.1], "se_a": [0.1, 0.1, 0.2, None, 0.1, 0.2],
    "y_b": [-0.3, -0.6, -0.1, -0.3, -0.4, -0.7], "se_b": 0.1, "corr": 0.5,
})
analyses = {
    "mers": lambda: mt.tipping_point(mt.example("mers")).probability,
    "network": lambda: mt.tipping_point("network.csv", reference=REFERENCE, sd="equal").probability,
    "BoS": lambda: mt.borrowing_of_strength(outcomes).summary["bos"][0],
    "Bayesian BoS": lambda: mt.borrowing_of_strength(outcomes, "bayes").summary["bos"][0],
}
"""
# One Python, and one set of libraries, for all three. They take turns, so other work slows each.
_SPEED = """
import json, os, pathlib, sys
from pymetatip.engine import cache, programs
has_wide, shipped = programs._widest_vectors, cache.SHIPPED
builds = {
    "local": (pathlib.Path("nowhere"), has_wide),
    "wheel": (shipped, has_wide),
    "wheel without AVX2": (shipped, lambda: ""),
}
found = {}
for name, analysis in analyses.items():
    rounds, calls = {"network": (1, 1), "BoS": (3, 30)}.get(name, (3, 1))
    if name != "network":
        analysis()  # the first call also imports
    for build, (cache.SHIPPED, programs._widest_vectors) in list(builds.items()) * rounds:
        if "AVX2" not in build or name == "mers":
            start = sum(os.times()[:4])
            answer = [analysis() for _ in range(calls)][0]
            seconds = (sum(os.times()[:4]) - start) / calls
            found.setdefault(name, {}).setdefault(build, []).append((seconds, answer))
print(json.dumps(found))
"""
_FROM_R = """
library(metatip)
fit <- metafor::rma(measure = "RR", ai = tpos, bi = tneg, ci = cpos, di = cneg,
                    data = metadat::dat.bcg)
original <- tipping_point(fit, priors = "paper")$original
stopifnot(abs(original$median[original$measure == "RR"] - 0.515) < 0.01)
tip <- tipping_point(example_data("mers"), priors = "paper")
stopifnot(tip$verdict == "fragile", abs(tip$probability - 0.17) < 0.03)
plot(tip, path = "from-r.png")
arms <- read.csv("network.csv")
stopifnot(nrow(tipping_point(arms, reference = arms$treatment[1], sd = "equal")$ranks) > 0)
berkey <- metadat::dat.berkey1998
V <- metafor::bldiag(lapply(split(berkey[c("v1i", "v2i")], berkey$trial), as.matrix))
fit <- metafor::rma.mv(yi, V, mods = ~ outcome - 1, random = ~ outcome | trial, struct = "UN",
                       data = berkey)
stopifnot(all.equal(borrowing_of_strength(fit)$summary$estimate, unname(coef(fit))))
"""


@dataclass(frozen=True)
class Newcomer:
    """A home folder, and a PATH with the system's programs but none that builds."""

    wheel: Path
    home: Path
    env: dict[str, str]
    analyses: str
    """Python code that defines the analyses to try."""

    @property
    def python(self) -> Path:
        return self.home / "my venv/bin/python"

    def run(self, *command: object, **variables: str) -> str:
        return run(*command, cwd=self.home, env=self.env | variables)

    def install(self) -> None:
        if not self.python.exists():
            self.run("python3", "-m", "venv", self.python.parents[1])
            start = time.monotonic()
            self.run(self.python, "-m", "pip", "install", self.wheel)
            print(f"  pip install: {time.monotonic() - start:.0f} s")

    def assert_nothing_was_compiled(self) -> None:
        assert not (self.home / ".cache/pymetatip").exists()


def newcomer(wheel: Path, python: Path, folder: Path) -> Newcomer:
    (home := folder / "Zoë 王").mkdir()
    (programs := folder / "bin").mkdir()
    for program in _SYSTEM.iterdir():
        if not _BUILD_TOOLS.search(program.name):
            (programs / program.name).symlink_to(program)
    # The system's own Python may be too old, so the newcomer has installed this one.
    (programs / "python3").unlink(missing_ok=True)
    (programs / "python3").symlink_to(python)
    arms = network("hasselblad1998")
    arms.to_csv(home / "network.csv", index=False)
    # What pip needs to reach its index from this machine.
    reach = re.compile("PIP_|SSL_|REQUESTS_|.*_proxy", re.IGNORECASE)
    env = {name: value for name, value in os.environ.items() if reach.match(name)}
    env |= {"HOME": str(home), "PATH": str(programs), "LANG": "C.UTF-8"}
    return Newcomer(wheel, home, env, f"REFERENCE = {arms['treatment'].iloc[0]!r}{_ANALYSES}")


def audit(user: Newcomer) -> None:
    """The wheel is small, and auditwheel finds that it earns the tag in its name."""
    megabytes = user.wheel.stat().st_size / 1e6
    shown = run(sys.executable, "-m", "auditwheel", "show", user.wheel, cwd=user.home)
    tag = re.search(
        r'consistent with the following platform tag: "(many\w+)"', " ".join(shown.split())
    )
    print(f"  {megabytes:.1f} MB, {tag and tag[1]}")
    assert megabytes < _LARGEST_MB and tag and tag[1] in user.wheel.name, shown


def python(user: Newcomer) -> None:
    """pip install, then every kind of analysis."""
    user.install()
    command, start = user.python.with_name("pymetatip"), time.monotonic()
    user.run(command, "tipping", "--example", "mers")
    print(f"  first answer: {time.monotonic() - start:.1f} s")
    check_main_job(command, cwd=user.home, env=user.env)
    user.run(user.python, "-c", f"{user.analyses}\nfor each in analyses.values(): each()")
    user.run(user.python, "-c", OTHER_JOBS)
    assert user.run(command, "doctor").endswith("Ready.\n")
    user.assert_nothing_was_compiled()


def r(user: Newcomer) -> None:
    """Install metatip and name the wheel in one R session, and analyse in the next."""
    (library := user.home / "R library").mkdir()
    set_up = """
    install.packages(commandArgs(TRUE)[1], repos = NULL, type = "source")
    metatip::use_pymetatip(commandArgs(TRUE)[2])"""
    start = time.monotonic()
    user.run("Rscript", "-e", set_up, ROOT / "r_bridge", user.wheel, R_LIBS_USER=str(library))
    print(f"  set-up: {time.monotonic() - start:.0f} s")
    (script := user.home / "analysis.R").write_text(_FROM_R, encoding="utf-8")
    user.run("Rscript", script, R_LIBS_USER=str(library))
    user.assert_nothing_was_compiled()


def speed(user: Newcomer) -> None:
    """The wheel's programs against those compiled here: their answers and their CPU time."""
    user.install()
    cache.compile_all()
    local = {
        "CMDSTAN": str(toolchain.cmdstan_path()),
        "PYMETATIP_CACHE": str(cache.programs_folder().parent),
    }
    found = json.loads(user.run(user.python, "-c", user.analyses + _SPEED, **local))
    for name, builds in found.items():
        best = {build: min(runs) for build, runs in builds.items()}
        told = [f"{build} {cpu:.3g} s ({answer:.4g})" for build, (cpu, answer) in best.items()]
        print(f"  {name}: {', '.join(told)}")
        assert best["wheel"][0] < _SLOWEST * best["local"][0]
        # NUTS takes another path after any rounding difference, so allow Monte Carlo error.
        assert all(abs(a - best["local"][1]) < 0.02 * max(1, a) for _, a in best.values())


def main() -> None:
    """Run the chosen steps; the first failure ends the run."""
    steps = {step.__name__: step for step in (audit, python, r, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=", ".join(steps))
    parser.add_argument(
        "--python", type=Path, required=True, help="a Python that is not this environment's"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.steps) - set(steps):
        parser.error(f"no such step: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        user = newcomer(arguments.wheel.resolve(), arguments.python.resolve(), Path(folder))
        for name in arguments.steps or steps:
            steps[name](user)
            print(f"{name}: passed", flush=True)


if __name__ == "__main__":
    main()
