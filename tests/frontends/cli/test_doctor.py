"""pymetatip doctor, on this machine and with one part at a time broken."""

import shutil
import threading

import pytest

from pymetatip import engine
from pymetatip.engine import cache, health, programs, toolchain
from pymetatip.frontends.cli.main import main
from pymetatip.rlink import health as r_health


@pytest.fixture
def no_r(monkeypatch):
    monkeypatch.setattr(r_health, "examine", lambda: [])


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PYMETATIP_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def doctor(capsys):
    def run(*words):
        status = main(["doctor", *words])
        return status, " ".join(capsys.readouterr().out.split())

    return run


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_this_environment_lacks_only_what_is_not_compiled(empty_cache, doctor):
    status, text = doctor()
    assert status == 0 and text.endswith("Ready.")
    for part in ("CmdStan", "Compiler", "Cache", "R", "rpy2", "R packages", "metatip"):
        assert f"{part} ok" in text
    assert f"Not compiled yet: {', '.join(programs.names())}." in text
    assert not list(cache.programs_folder().iterdir())


def test_compile_builds_what_is_missing_two_at_a_time(tmp_path, monkeypatch, no_r, doctor):
    built = {name: cache.executable(name) for name in programs.names()}
    monkeypatch.setenv("PYMETATIP_CACHE", str(tmp_path))
    cache.programs_folder().mkdir()
    for name in list(built)[2:]:
        shutil.copy(built[name], cache.programs_folder())
    together = threading.Barrier(2, timeout=60)

    def copy_instead(name, target):
        together.wait()
        shutil.copy(built[name], target)

    monkeypatch.setattr(cache, "_compile", copy_instead)
    with engine.limit_cores(2):
        status, text = doctor("--compile")
    assert status == 0 and f"all {len(built)} are compiled" in text


def test_a_missing_cmdstan(tmp_path, monkeypatch, no_r, doctor):
    monkeypatch.setenv("CMDSTAN", str(tmp_path / "nowhere"))
    status, text = doctor("--compile")
    assert status == 1 and "conda install -c conda-forge cmdstan" in text


def test_a_cmdstan_that_cannot_translate_and_a_compiler_that_cannot_build(
    tmp_path, monkeypatch, empty_cache, no_r, doctor
):
    script(tmp_path / "cmdstan/bin/stanc", "echo 'Syntax error' >&2; exit 1")
    (tmp_path / "cmdstan/makefile").write_text("CMDSTAN_VERSION := 2.20.0\n")
    monkeypatch.setenv("CMDSTAN", str(tmp_path / "cmdstan"))
    monkeypatch.setenv("CXX", f"{script(tmp_path / 'c++', 'echo no headers >&2; exit 1')} -O2")
    status, text = doctor()
    assert status == 1 and text.endswith("To cure: CmdStan, Compiler.")
    assert "2.20.0" in text and "(Syntax error)" in text
    assert "(no headers)" in text and toolchain.COMPILER_CURE in text


def test_a_damaged_program(empty_cache, no_r, doctor):
    (path := cache.executable_path("contrast")).parent.mkdir(parents=True)
    path.write_bytes(b"\x7fELF cut short")
    status, text = doctor()
    assert status == 1 and f"{path} does not start" in text and "Delete it" in text


def test_an_r_without_its_packages_is_no_problem_for_tables(tmp_path, monkeypatch, doctor):
    script(tmp_path / "Rscript", "printf 'Hello there\\nR 4.2.2\\nmetatip 0.0.1\\nMatrix 1.5\\n'")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("R_HOME", str(tmp_path))
    monkeypatch.setattr(health, "examine", lambda: [])
    status, text = doctor()
    assert status == 0 and "R ok 4.2.2" in text
    assert "rpy2 optional Cannot start R" in text
    assert 'install.packages(c("metafor", "metadat", "generics",' in text
    assert "Version 0.0.1, but" in text and "repos = NULL" in text
