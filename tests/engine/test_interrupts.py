"""An interrupt that reaches Python alone, as in Jupyter, ends what Python started."""

import os
import signal
import sys
import time

import psutil

COMPILE = """
from pymetatip import engine
from pymetatip.engine import cache
engine.in_parallel(cache.executable, cache.program_names()[:2])
"""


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
