"""Every kind of result that 0.2.0 saved still opens."""

import json
import subprocess
import sys

import pytest

import pymetatip as mt
from tests.saved import FOLDER, NAMES, saved, saved_text


def holds(new, old):
    """Whether everything in `old` is in `new`, which may have gained keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], item) for key, item in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old, strict=True))
    return new == old


@pytest.mark.parametrize("name", NAMES)
def test_it_opens_whole_and_is_saved_in_todays_format(name):
    old, new = json.loads(saved_text(name)), json.loads(saved(name).to_json())
    assert (old.pop("format_version"), new["format_version"]) == (1, 2)
    assert [key for key in old if not holds(new[key], old[key])] == []
    assert json.loads(mt.load(json.dumps(new)).to_json()) == new


def test_each_prints_plots_and_reports_without_stan_or_r(tmp_path):
    script = """
import sys
sys.modules.update(rpy2=None, cmdstanpy=None)
from tests.saved import NAMES, saved
for name in NAMES:
    result = saved(name)
    assert "Verdict: " in str(result) and all(result.paragraphs().values()) and result.citations()
    result.report(f"{sys.argv[1]}/{name}.html")
saved("arm").plot(path=f"{sys.argv[1]}/arm.png")
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], cwd=FOLDER.parents[2], check=True)
    assert len(NAMES) == 11
    for name in NAMES:
        assert "<img" in (tmp_path / f"{name}.html").read_text(encoding="utf-8")


def test_results_inside_r_objects_are_migrated_too(rscript, tmp_path):
    rscript(
        """use_pymetatip(Sys.getenv('RETICULATE_PYTHON'), separate = TRUE)
        for (file in Sys.glob(file.path(args[1], "*.rds"))) {
          old <- readRDS(file)
          stopifnot(any(grepl("Verdict: ", capture.output(old))))
          save_result(old, file.path(args[2], sub("rds$", "json", basename(file))))
          if (inherits(old, "metatip_tipping")) {
            varied <- sensitivity(old, "leave_one_out")$summary
            stopifnot(nrow(varied) > 5, varied$measure == old$original$measure[[1]])
          }
        }""",
        FOLDER,
        tmp_path,
    )
    assert len(files := list(tmp_path.glob("*.json"))) == 5
    for file in files:
        assert json.loads(file.read_text("utf-8")) == json.loads(saved(file.stem).to_json())
