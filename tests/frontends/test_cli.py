import json

import pytest

import pymetatip as mt
from pymetatip.frontends.cli.main import main


def test_options_reach_the_analysis(tmp_path, capsys):
    table = mt.example("mers").rename(columns={"events_t": "cases"})
    table.to_csv(tmp_path / "my data.csv", index=False)
    words = "--sd equal --rho -0.5 0.95 --level 0.9 --null RR=0.8 --thresholds 0.2 --seed 3 --json"
    words += " --columns events_t=cases --priors sd=HalfNormal(2),rho=Beta(2,1) --control-risk 0.1"
    figure = tmp_path / "figure.pdf"
    assert (
        main(["tipping", str(tmp_path / "my data.csv"), *words.split(), "--plot", str(figure)]) == 0
    )
    expected = mt.tipping_point(
        mt.example("mers"),
        sd="equal",
        rho=(-0.5, 0.95),
        level=0.9,
        null={"RR": 0.8},
        thresholds=0.2,
        seed=3,
        priors=mt.Priors(sd=mt.HalfNormal(2), rho=mt.Beta(2, 1)),
        control_risk=0.1,
    )
    printed = json.loads(capsys.readouterr().out)
    assert printed["original"] == expected.original.to_dict("records")
    assert printed["settings"] == expected.settings
    assert figure.read_bytes().startswith(b"%PDF")


def test_the_other_sweeps(tmp_path, capsys):
    assert (
        main(["tipping", "--example", "masks", "--model", "contrast", "--sensitivity", "priors"])
        == 0
    )
    assert "tau HalfNormal" in capsys.readouterr().out
    path = tmp_path / "outcomes.csv"
    path.write_text("y_a,se_a,y_b,se_b\n.5,.2,.3,.2\n.1,.1,,\n.4,.3,.6,.1\n.8,.2,.9,.3\n")
    assert (
        main(["within", str(path), "--within-correlation", "0.5", "--null", "0.1", "--json"]) == 0
    )
    assert len(json.loads(capsys.readouterr().out)["curve"]) == 2 * 199


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--example", "flu"], "mers"),
        (["nowhere.csv"], "nowhere.csv"),
        (["--example", "mers", "--link", "log"], "cloglog"),
        (["--example", "mers", "--priors", "flat"], "HalfNormal"),
        (["--example", "mers", "--null", "RR=low"], "NAME=NUMBER"),
        (["--example", "mers", "--model", "contrast", "--plot", "figure.bmp"], ".png"),
    ],
)
def test_bad_input_exits_2_with_a_message(words, message, capsys):
    assert main(["tipping", *words]) == 2
    assert message in capsys.readouterr().err


def test_a_table_chooses_its_model_and_takes_covariates(tmp_path, capsys):
    path = tmp_path / "trials.csv"
    path.write_text("study,MD,se,dose\nA,1,1,10\nB,2.2,1,20\nC,2.9,1,30\nD,4,1,40\n")
    assert main(["tipping", str(path), "--covariates", "dose", "--at", "dose=10,25", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert "tau was varied instead" in printed["notes"][0]
    medians = [row["median"] for row in printed["original"]]
    assert any(median == pytest.approx(2.525, abs=0.01) for median in medians)
