"""Wheels on a locked-down machine: nothing writable, no compiler, no R, and spaces in paths."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pandas as pd
import pytest

import pymetatip as mt
from pymetatip.engine import cache
from pymetatip.engine.programs import names
from validation import installation


def environment_without_rpy2(venv):
    """A virtual environment with this one's libraries, less rpy2 and the checkout."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (libraries,) = venv.glob("lib/*/site-packages")
    for library in Path(sysconfig.get_path("purelib")).iterdir():
        if not any(name in library.name for name in ("rpy2", "pymetatip", "__pycache__")):
            (libraries / library.name).symlink_to(library)


def test_the_wheel_does_the_main_job_with_one_program(
    tmp_path, obeying_permissions, make_read_only
):
    venv, programs = tmp_path / "a venv", tmp_path / "a cache" / "stan"
    wheel = installation.build_wheel(tmp_path)
    environment_without_rpy2(venv)
    pip = [sys.executable, "-m", "pip", "--python", venv, "install", "--no-deps", "--no-index"]
    installation.run(*pip, wheel, cwd=tmp_path)
    programs.mkdir(parents=True)
    shutil.copy(cache.executable("arm_quadrature"), programs)
    make_read_only(venv, programs.parent)
    env = installation.without_r(venv, programs.parent) | {"MAKE": "no-such-make"}
    command = [*obeying_permissions, venv / "bin/pymetatip"]

    installation.check_main_job(*command, cwd=tmp_path, env=env)

    def refusal(*words):
        done = subprocess.run([*command, *words], cwd=tmp_path, env=env, capture_output=True)
        assert done.returncode == 1 and b"Traceback" not in done.stderr
        return (done.stdout + done.stderr).decode()

    (tmp_path / "fit.rds").touch()
    assert "need R and rpy2" in refusal("tipping", "fit.rds")
    assert "doctor --compile" in refusal("tipping", "--example", "mers", "--model", "contrast")
    assert refusal("doctor").endswith("To cure: Compiler, Cache.\n")

    programs.chmod(0o755)
    for name in set(names()) - {"arm_quadrature"}:
        shutil.copy(cache.executable(name), programs)
    make_read_only(programs)
    findings = json.loads(installation.run(*command, "doctor", "--json", cwd=tmp_path, env=env))
    assert [f["part"] for f in findings if not f["ok"]] == ["Compiler", "Cache", "R"]


@pytest.fixture(scope="module")
def platform_wheel(tmp_path_factory):
    """Packaged as tools/build-wheel does it, but with this machine's programs to save compiling."""
    folder = tmp_path_factory.mktemp("wheel")
    source = installation.copy_checkout(folder / "source")
    (shipped := source / "stan" / cache.SHIPPED.name).mkdir()
    for name in names():
        shutil.copy(cache.executable(name), shipped / cache.shipped_path(name).name)
    (shipped / cache.VERSION_FILE).write_text("2.99.0")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder]
    installation.run(*build, source, cwd=folder)
    return next(folder.glob("*.whl"))


def test_a_platform_wheel_needs_no_cmdstan_in_any_script_or_console(platform_wheel, tmp_path):
    assert "-py3-none-" in platform_wheel.name and "-any" not in platform_wheel.name
    (home := tmp_path / "Zoë 王").mkdir()
    environment_without_rpy2(venv := home / "a venv")
    pip = [sys.executable, "-m", "pip", "--python", venv, "install", "--no-deps", "--no-index"]
    installation.run(*pip, "--no-compile", platform_wheel, cwd=home)
    env = dict.fromkeys(["HOME", "TMPDIR", "PATH", "CMDSTAN"], str(home))
    env |= {"LANG": "C.UTF-8", "PYTHONIOENCODING": "cp1252"}

    def pymetatip(*words):
        return installation.run(venv / "bin/pymetatip", *words, cwd=home, env=env)

    mers = mt.example("mers")
    both = pd.concat([mers.assign(outcome=name) for name in ("死亡", "Θάνατος")])
    both.to_csv(home / "обзор 1.csv", index=False)
    printed = pymetatip("review", "обзор 1.csv", "--out", "結果 1", "--cores", 2, "--no-reports")
    assert "死亡" in printed and "Θάνατος" in printed
    saved = [mt.load(path) for path in home.glob("結果 1/results/*.json")]
    assert [(r.verdict, r.versions["cmdstan"]) for r in saved] == [("fragile", "2.99.0")] * 2
    findings = json.loads(pymetatip("doctor", "--json"))
    assert [(f["part"], f["ok"]) for f in findings] == [("Programs", True), ("R", False)]
    assert not (home / ".cache/pymetatip").exists()


def test_r_installs_a_wheel_once_and_keeps_it_through_a_failed_upgrade(
    platform_wheel, rscript, r_environment, tmp_path
):
    # The new environment borrows this one's libraries, so that pip fetches nothing.
    environment_without_rpy2(tmp_path / "libraries")
    env = {name: value for name, value in r_environment.items() if "RETICULATE" not in name} | {
        "R_USER_DATA_DIR": str(tmp_path / "my data"),
        "PYTHONPATH": str(next(tmp_path.glob("libraries/lib/*/site-packages"))),
        "PIP_NO_INDEX": "1",
        "PIP_NO_DEPS": "1",
    }
    (damaged := tmp_path / platform_wheel.name).write_text("cut short")
    first = rscript(
        """for (again in 1:2) use_pymetatip(args[1], python = args[3])
        refusal <- function(...) tryCatch(use_pymetatip(...), metatip_error = conditionMessage)
        cat(refusal(args[2], python = args[3]), refusal(args[2], python = "no-python"))""",
        *(platform_wheel, damaged, sys.executable),
        env=env,
    )
    assert first.stderr.count("Installing pymetatip") == 2  # the good wheel and the damaged one
    assert f"Cannot install {damaged}" in first.stdout and "no-python is not one" in first.stdout
    assert len(list(tmp_path.glob("my data/R/metatip/python-*"))) == 1
    later = 'cat(tipping_point(example_data("mers"), model = "contrast")$versions$cmdstan)'
    assert rscript(later, env=env).stdout == "2.99.0"
