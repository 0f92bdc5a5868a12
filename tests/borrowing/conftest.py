from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def r():
    """Evaluates R code beside the data and the direct calculations of direct.R."""
    robjects = pytest.importorskip("rpy2.robjects")
    environment = robjects.r("new.env()")

    def run(code):
        return robjects.r["eval"](robjects.r["parse"](text=code), environment)

    run(Path(__file__).with_name("direct.R").read_text())
    return run
