"""Compiling on first use. One test compiles a program for real; the others must not need to."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from pymetatip import EngineError
from pymetatip.engine import cache, programs, toolchain

TINY = "data { real x; } generated quantities { real twice = 2 * x; }"
USE = """
import pathlib, sys
from pymetatip import engine
print(engine.run(pathlib.Path(sys.argv[1]), {"x": 21})["twice"])
"""


def last_changes(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def is_compiling(process):
    try:
        return any("++" in child.name() for child in process.children(recursive=True))
    except psutil.NoSuchProcess:
        return False


def test_after_a_killed_compile_two_processes_share_one_in_paths_with_spaces(tmp_path):
    home = tmp_path / "a home"
    (scratch := home / "tmp").mkdir(parents=True)
    (program := home / "tiny.stan").write_text(TINY)
    env = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    cmdstan_before = last_changes(toolchain.cmdstan_path())

    def start(temporary):
        return psutil.Popen(
            [sys.executable, "-c", USE, program],
            env=env | {"HOME": str(home), "TMPDIR": str(temporary)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    with start(tmp_path) as killed:
        while not is_compiling(killed):
            assert killed.poll() is None, killed.stderr.read()
            time.sleep(0.1)
        os.killpg(killed.pid, signal.SIGKILL)

    answers = [process.communicate() for process in [start(scratch), start(scratch)]]
    assert [printed for printed, _ in answers] == ["42.0\n"] * 2, answers
    assert sorted(said.count("Compiling the Stan program tiny") for _, said in answers) == [0, 1]
    assert sorted(path.suffix for path in home.rglob("tiny-*")) == ["", ".lock"]
    assert not list(scratch.iterdir())
    assert last_changes(toolchain.cmdstan_path()) == cmdstan_before


def test_a_program_that_does_not_compile_is_named_and_not_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("PYMETATIP_CACHE", str(tmp_path))
    (program := tmp_path / "broken.stan").write_text("data { real x }")
    with pytest.raises(EngineError, match="(?s)broken did not compile.*Syntax error"):
        cache.executable(program)
    assert not cache.executable_path(program).exists()


def test_without_make_the_error_is_the_cure(tmp_path, monkeypatch):
    monkeypatch.setenv("PYMETATIP_CACHE", str(tmp_path))
    monkeypatch.setenv("MAKE", "no-such-make")
    with pytest.raises(EngineError, match="Cannot find no-such-make.*apt install"):
        cache.executable("contrast")


def test_the_key_follows_the_source_its_includes_and_cmdstan(tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "FOLDER", tmp_path)
    monkeypatch.setattr(programs, "source", programs.source.__wrapped__)
    monkeypatch.setenv("CMDSTAN", str(tmp_path))

    def key(program="#include f.stan", included="// one", version="2.39.0"):
        (tmp_path / "p.stan").write_text(program)
        (tmp_path / "f.stan").write_text(included)
        (tmp_path / "makefile").write_text(f"CMDSTAN_VERSION := {version}\n")
        return cache.executable_path("p")

    assert key() == key()
    others = [key(program="#include f.stan\n//"), key(included="// two"), key(version="2.40.0")]
    assert len({key(), *others}) == 4
