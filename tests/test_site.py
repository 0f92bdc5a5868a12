"""The site builds without warnings. Other tests run the vignettes, so this one does not."""

import re
import subprocess
import sys
from pathlib import Path

import pymetatip as mt

ROOT = Path(__file__).parents[1]


def test_the_site_has_every_page_and_every_public_name(tmp_path):
    command = [sys.executable, "-m", "sphinx", "-qW", "-D", "nb_execution_mode=off"]
    site = tmp_path / "site"
    done = subprocess.run([*command, ROOT / "docs", site], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    links = set(re.findall(r'href="([\w/]+)\.html"', (site / "index.html").read_text("utf-8")))
    pages = {path.stem for path in ROOT.glob("docs/*.md")} - {"index"}
    pages |= {f"vignettes/{path.stem}" for path in ROOT.glob("vignettes/*.*")}
    assert pages <= links

    described = set(re.findall(r'id="pymetatip\.(\w+)"', (site / "api.html").read_text("utf-8")))
    assert described == set(mt.__all__), "docs/api.md lists the public names"
