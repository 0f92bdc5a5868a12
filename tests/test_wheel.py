"""The wheel on a locked-down machine: nothing writable, no compiler, no R, and spaces in paths."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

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
