"""Each Python vignette asserts its own numbers. tests/r renders those in R Markdown."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

VIGNETTES = sorted(Path(__file__).parents[1].glob("vignettes/*.py"))
# Taken before any test starts R, which adds variables of its own.
ENVIRONMENT = os.environ | {"MPLBACKEND": "Agg"}


@pytest.mark.parametrize("path", VIGNETTES, ids=lambda path: path.stem)
def test_a_vignette_runs_without_warnings_or_litter(path, tmp_path):
    assert "\nassert " in path.read_text(encoding="utf-8")
    done = subprocess.run(
        [sys.executable, path], cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout and "Warning" not in done.stderr
    assert not list(tmp_path.iterdir())
