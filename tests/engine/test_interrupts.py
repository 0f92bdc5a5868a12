"""An interrupt that reaches Python alone, as in Jupyter, ends what Python started."""

import os
import signal
import subprocess
import sys
import time

import psutil

COMPILE = """
from pymetatip import engine
from pymetatip.engine import cache, programs
engine.in_parallel(cache.executable, programs.names()[:2])
"""

SAMPLE = """
import pymetatip as mt
from pymetatip.models.arm import nuts
nuts._DRAWS = 10**6
mt.tipping_point(mt.example("mers"), method="nuts", sd="equal")
"""


def test_an_interrupt_ends_our_programs_and_no_other_process(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with psutil.Popen([sys.executable, "-c", SAMPLE], env=environment) as python:
        while not (ours := [c for c in python.children() if "sampler" in c.name()]):
            assert python.poll() is None
            time.sleep(0.1)
        # As an editor would that had opened one of the run's files.
        wait = [sys.executable, "-c", "import sys; sys.stdin.read()", ours[0].cwd()]
        with psutil.Popen(wait, stdin=subprocess.PIPE) as bystander:
            python.send_signal(signal.SIGINT)
            python.wait(30)
            assert bystander.poll() is None
    assert not any(process.is_running() for process in ours)
    assert not list(tmp_path.iterdir())


def test_an_interrupted_compile_leaves_no_compiler(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    environment = os.environ | {"PYMETATIP_CACHE": str(tmp_path), "TMPDIR": str(scratch)}

    def compilers():
        commands = (" ".join(p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"]))
        return [command for command in commands if str(scratch) in command and "++" in command]

    with psutil.Popen([sys.executable, "-c", COMPILE], env=environment) as python:
        while not compilers():
            assert python.poll() is None
            time.sleep(0.1)
        python.send_signal(signal.SIGINT)
    assert compilers() == []
    assert not list(scratch.glob("pymetatip-*"))
    assert {path.suffix for path in (tmp_path / "stan").iterdir()} <= {".lock"}
