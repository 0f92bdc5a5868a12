"""./run, with real pip and R. A stand-in for micromamba lends it this environment's libraries."""

import os
import shutil
import subprocess
import sys

import pytest

from validation.installation import copy_checkout

MICROMAMBA = f"""#!/bin/sh
echo "$1 $2" >>"$HOME/calls"
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/lib/R/library"
if [ -e "$HOME/fail" ]; then touch "$2/half-installed"; exit 1; fi
"{sys.executable}" -m venv --system-site-packages --without-pip "$2"
"""
# What ./run, pip and R call on; leaving out the rest hides any real conda.
TOOLS = "bash cat cksum cut basename dirname find id ln mkdir readlink rm rmdir sleep sort touch"


@pytest.fixture
def checkout(tmp_path):
    return copy_checkout(tmp_path / "a checkout")


@pytest.fixture
def home(tmp_path):
    (folder := tmp_path / "a home").mkdir()
    (folder / "micromamba").write_text(MICROMAMBA)
    (folder / "micromamba").chmod(0o755)
    return folder


@pytest.fixture
def env(home, tmp_path):
    path = os.pathsep.join([str(home), os.environ["PATH"]])
    return {"HOME": str(home), "PATH": path, "PYMETATIP_ENV": str(tmp_path / "env")}


def start(*command, env):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=env, cwd=env["HOME"], **pipes)


def test_without_conda_it_says_how_to_get_one(checkout, env, tmp_path):
    (tools := tmp_path / "tools").mkdir()
    for name in TOOLS.split():
        (tools / name).symlink_to(shutil.which(name))
    process = start(checkout / "run", "true", env=env | {"PATH": str(tools)})
    printed, said = process.communicate()
    assert (process.returncode, printed) == (1, "")
    assert "micromamba, mamba or conda" in said and "https://conda-forge.org/download" in said
    assert not list(tmp_path.glob("env*"))


def test_a_home_with_a_space_moves_the_environment_to_a_path_without(checkout, home, env):
    (home / "micromamba").write_text('#!/bin/sh\nprintf "%s\\n" "$@" >"$HOME/calls"\nexit 1\n')
    del env["PYMETATIP_ENV"]
    start(checkout / "run", "true", env=env).communicate()
    words = (home / "calls").read_text().splitlines()
    prefix = words[words.index("--prefix") + 1]
    os.remove(f"{prefix}.begun")  # noqa: PTH107
    assert " " not in prefix


def test_two_at_once_finish_an_interrupted_set_up_from_a_read_only_checkout(
    checkout, home, env, tmp_path, obeying_permissions, make_read_only
):
    make_read_only(checkout)
    run, prefix = [*obeying_permissions, checkout / "run"], tmp_path / "env"
    (home / "fail").touch()
    failed = start(*run, "echo", "too soon", env=env)
    assert failed.communicate()[0] == "" and failed.returncode == 1
    (home / "fail").unlink()
    (tmp_path / "env.lock").symlink_to(str(failed.pid))  # as a killed set-up leaves it

    where = "import pymetatip.stan; print(pymetatip.stan.__file__)"
    both = [start(*run, "python", "-c", where, env=env) for _ in range(2)]
    for process in both:
        printed, said = process.communicate()
        assert printed == f"{checkout.resolve()}/stan/__init__.py\n", said
    assert (home / "calls").read_text().splitlines() == ["env create"] * 2
    assert (prefix / "lib/R/library/metatip/DESCRIPTION").exists()
    assert not (prefix / "half-installed").exists()

    make_read_only(tmp_path)
    ready = start(*run, "sh", "-c", 'echo "$1"; exit 7', "sh", "two  words", env=env)
    assert ready.communicate() == ("two  words\n", "") and ready.returncode == 7
