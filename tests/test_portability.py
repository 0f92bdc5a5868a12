"""What Windows would trip on, as far as it can be seen from another system."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pymetatip

POSIX_MODULES = {"fcntl", "grp", "posix", "pty", "pwd", "resource", "syslog", "termios", "tty"}
POSIX_NAMES = {
    *("fork", "killpg", "setsid", "getuid", "geteuid", "chown", "mkfifo", "nice", "uname"),
    *("sched_getaffinity", "O_NONBLOCK", "SIGKILL", "SIGALRM", "SIGHUP", "SIGPIPE", "SIGUSR1"),
    *("preexec_fn", "start_new_session", "pass_fds"),
}

EVERY_RESULT = """
import warnings, pandas as pd, pymetatip as mt
warnings.filterwarnings("error", category=EncodingWarning, module="pymetatip")
mers = mt.example("mers")
outcomes = {"y_a": [1, 2, None], "se_a": [1, 1, None], "y_b": [1, 2, 3], "se_b": 1, "corr": 0.5}
two = pd.concat([mers.assign(outcome=name) for name in "ab"])
results = [
    mt.tipping_point(mers),
    mt.borrowing_of_strength(pd.DataFrame(outcomes), method="common"),
    mt.predict_borrowing(studies={"a": 10, "b": 6}, both=6, within_correlation=0.5),
    mt.run_review(two, model="contrast", cores=2, out="review", reports=False),
]
for result in results:
    result.to_json("saved.json")
    print(mt.load("saved.json"))
"""


def posix_only(source):
    found = set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names=names):
                found |= {alias.name for alias in names} & POSIX_MODULES
            case ast.ImportFrom(module=module, names=names, level=0):
                found |= {module} & POSIX_MODULES | {alias.name for alias in names} & POSIX_NAMES
            case ast.Attribute(attr=name) | ast.keyword(arg=name):
                found |= {name} & POSIX_NAMES
    return found


def test_the_package_names_nothing_that_only_posix_has():
    assert posix_only("import fcntl, os; os.fork()") == {"fcntl", "fork"}
    sources = Path(pymetatip.__file__).parent.rglob("*.py")
    found = {path: posix_only(path.read_bytes()) for path in sources}
    assert not {path: names for path, names in found.items() if names}


def test_a_script_with_no_main_guard_prints_every_result_to_a_console_that_is_not_utf8(tmp_path):
    """Workers are spawned, and no file is opened in the system's own encoding."""
    (script := tmp_path / "script.py").write_text(EVERY_RESULT)
    done = subprocess.run(
        [sys.executable, "-X", "warn_default_encoding", script],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="cp1252",
    )
    assert done.returncode == 0, done.stderr
    assert "fragile" in done.stdout and "2/2" in done.stderr
