import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import pymetatip as mt
from pymetatip import engine
from pymetatip.frontends.cli.main import main
from pymetatip.prediction.characteristics import SEVEN, Knowledge, characteristics
from pymetatip.prediction.training import bootstrap_samples
from pymetatip.sources.corpus import corpus_pairs

R_PIPELINE = Path(__file__).parents[2] / "validation/prediction_pipeline.R"
COLUMNS = ["review", "study", "outcome", "events_t", "n_t", "events_c", "n_c"]
SAMPLES = 40


def simulated_counts(reviews, seed):
    rng, rows = np.random.default_rng(seed), []
    for review in range(reviews):
        risk, share, lost = rng.uniform(0.15, 0.5), rng.uniform(0.3, 0.9), rng.uniform(0, 0.7, 2)
        for study in range(rng.integers(9, 17)):
            n = rng.integers(30, 300, 2)
            whole = rng.binomial(n, risk * rng.uniform(0.5, 1.5, 2))
            counts = {"whole": whole, "part": rng.binomial(whole, share)}
            for (name, events), chance in zip(counts.items(), lost, strict=True):
                if study < 8 or rng.random() > chance:
                    rows.append((f"R{review}", f"S{study}", name, events[0], n[0], events[1], n[1]))
    return pd.DataFrame(rows, columns=COLUMNS)


def simulated_values(reviews, seed, truth):
    """BoS that is linear in the characteristics, with a review SD of 2 and a residual SD of 3."""
    rng = np.random.default_rng(seed)
    both, mean = rng.integers(7, 20, reviews), rng.uniform(0.1, 0.7, reviews)
    known = [
        Knowledge(tuple(b + rng.integers(0, 8, 2)), b, r, r + rng.uniform(0, 0.29))
        for b, r in zip(both, mean, strict=True)
    ]
    table = characteristics(known).assign(review=np.repeat(range(reviews), 2))
    noise = np.repeat(rng.normal(0, 2, reviews), 2) + rng.normal(0, 3, 2 * reviews)
    return table.assign(bos=20 + table[list(truth)] @ pd.Series(truth) + noise)


@pytest.fixture(scope="module")
def corpus():
    return simulated_counts(20, seed=1)


@pytest.fixture(scope="module")
def trained(corpus):
    new = simulated_counts(3, seed=2)
    return mt.train_borrowing_model(corpus, relation="subset", bootstrap=SAMPLES, new=new)


def test_every_step_agrees_with_metafor_lme4_and_lm(corpus, trained, tmp_path):
    corpus.to_csv(tmp_path / "corpus.csv", index=False)
    np.savetxt(tmp_path / "drawn.txt", np.array(list(bootstrap_samples(20, SAMPLES, 1))) + 1)
    code = (
        "source(commandArgs(TRUE)); found <- pipeline(read.csv('corpus.csv'), "
        "as.matrix(read.table('drawn.txt'))); cat(jsonlite::toJSON(found, digits = NA))"
    )
    run = subprocess.run(["Rscript", "-e", code, R_PIPELINE], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stderr
    r = json.loads(run.stdout)
    data, names = pd.DataFrame(r["data"]), ["bos", *SEVEN]
    assert trained.data[names].to_numpy() == pytest.approx(data[names].to_numpy(), abs=1e-8)
    # The looser bounds are the stopping errors of R's optimisers.
    random = trained.fits[trained.fits["method"] == "reml"]
    assert list(random["se"]) == pytest.approx(list(data["random_se"]), rel=1e-3)
    assert list(random["univariate_se"]) == pytest.approx(list(data["univariate_se"]), rel=1e-3)
    unadjusted = trained.unadjusted[["estimate", "se"]].to_numpy()
    assert unadjusted == pytest.approx(np.array(r["unadjusted"]), rel=1e-4)
    quartiles = trained.descriptives[["min", "q1", "median", "q3", "max"]].to_numpy().T
    assert quartiles == pytest.approx(np.array(r["descriptives"]), abs=1e-8)
    for row in trained.summary.itertuples():
        theirs, ours = r[row.model], trained.coefficients.query("model == @row.model")
        assert [row.r2_corrected, row.slope] == pytest.approx(
            theirs["r2_corrected"] + theirs["slope"]
        )
        assert list(ours["term"][1:]) == theirs["terms"]
        assert list(ours["shrunken"]) == pytest.approx(theirs["shrunken"])
        assert list(ours["se"]) == pytest.approx(theirs["se"])
    assert trained.summary["predictors"][1] < 7


def test_known_coefficients_are_recovered_and_new_reviews_covered():
    truth = {"percent_missing_outcome": 0.5, "largest_correlation": 20, "studies": -0.3}
    new = simulated_values(500, 4, truth)
    result = mt.train_borrowing_model(simulated_values(400, 3, truth), new=new)
    full = result.coefficients.query("model == 'full'").set_index("term")
    expected = pd.Series(truth | {"intercept": 20}).reindex(full.index, fill_value=0)
    assert (abs(full["estimate"] - expected) < 3.5 * full["se"]).all()
    assert set(truth) <= set(result.model["coefficients"])
    assert list(result.summary["slope"]) == pytest.approx([1, 1], abs=0.01)
    predicted = result.predictions.query("model == 'selected'")
    assert (
        0.86 < predicted["observed"].between(predicted["lower"], predicted["upper"]).mean() < 0.94
    )
    assert result.verdict == "good"


def test_a_model_of_noise_is_exposed_and_most_by_resampling_reviews():
    noise = simulated_values(25, 5, {"studies": 0})
    noise["bos"] = noise.groupby("review")["bos"].transform("mean")
    by_review, by_row = (
        mt.train_borrowing_model(noise, resample=unit).summary.iloc[0]
        for unit in ("reviews", "rows")
    )
    assert by_review["r2_corrected"] < 0.05 < by_review["r2"]
    assert by_review["optimism"] > 1.5 * by_row["optimism"]


def test_a_characteristic_that_does_not_vary_is_left_out():
    values = simulated_values(30, 6, {"mean_correlation": 30}).assign(largest_correlation=0.99)
    result = mt.train_borrowing_model(values, bootstrap=20)
    assert "largest_correlation" not in {*result.coefficients["term"], *result.unadjusted["term"]}
    assert "largest_correlation is constant" in result.notes[0]


def test_a_corpus_takes_one_stan_call(corpus, monkeypatch):
    calls, compute = [], engine.run
    monkeypatch.setattr(engine, "run", lambda *a: calls.append(a[0]) or compute(*a))
    result = mt.train_borrowing_model(
        corpus, relation="subset", method="reml", bootstrap=10, new=corpus
    )
    assert calls == ["borrowing"]
    alone = mt.borrowing_of_strength(corpus.query("review == 'R7'"), relation="subset")
    assert list(result.data["bos"][14:16]) == pytest.approx(list(alone.summary["bos"]), abs=1e-5)


@pytest.mark.parametrize(
    ("both", "single", "sparse", "rule", "included"),
    [
        (7, 7, 0, "paper", True),
        (6, 0, 0, "paper", False),
        (7, 8, 0, "paper", False),
        (8, 8, 0, "paper", True),
        (7, 0, 1, "paper", False),
        (7, 0, 1, "studies", True),
        (2, 9, 0, "none", True),
    ],
)
def test_the_inclusion_rule(both, single, sparse, rule, included):
    rows = [("R", s, "whole", 5, 20, 6, 20) for s in range(both + single)]
    rows += [("R", s, "part", 1, 20, int(s >= sparse), 20) for s in range(both)]
    (pair,) = corpus_pairs(pd.DataFrame(rows, columns=COLUMNS), None, "subset", "OR", rule)
    assert (pair.data is not None, bool(pair.reason)) == (included, not included)


def test_the_seven_characteristics():
    table = characteristics([Knowledge((8, 14), 6, 0.4, 0.9)])[list(SEVEN)]
    assert table.to_numpy().tolist() == [
        [50, 62.5, 16, 2, 6, 0.4, 0.9],
        [12.5, 62.5, 16, 8, 6, 0.4, 0.9],
    ]


def test_bad_corpora(corpus):
    with pytest.raises(mt.InputError, match="relation"):
        mt.train_borrowing_model(corpus)
    with pytest.raises(mt.InputError, match="at least 10"):
        mt.train_borrowing_model(corpus[:100], relation="subset")
    with pytest.raises(mt.InputError, match="0 of 1 reviews qualify"):
        mt.train_borrowing_model(corpus[:6], relation="subset")
    spoilt = corpus.assign(relation="Subset")
    spoilt.loc[3, "events_t"] = spoilt.loc[2, "events_t"] + 1
    with pytest.raises(mt.InputError, match='Review "R0": Study "S1"'):
        mt.train_borrowing_model(spoilt)


def test_saving_and_drawing(trained):
    loaded = mt.load(trained.to_json())
    assert (str(loaded), loaded.paragraphs()) == (str(trained), trained.paragraphs())
    assert "3 new reviews" in " ".join(str(trained).split())
    for kind, panels in (("calibration", 2), ("histograms", 8)):
        figure = loaded.plot(kind)
        assert len(figure.axes) == panels
        pyplot.close(figure)


def test_a_model_trained_in_the_shell_predicts_as_in_python(corpus, trained, tmp_path, capsys):
    source, model = tmp_path / "corpus.csv", tmp_path / "model.json"
    corpus.to_csv(source, index=False)
    words = ["--train", "--relation", "subset", "--bootstrap", str(SAMPLES)]
    assert main(["predict", str(source), *words, "--save-model", str(model)]) == 0
    assert json.loads(model.read_text())["format_version"] == 1
    first = corpus.query("review == 'R0'")
    first.to_csv(source, index=False)
    capsys.readouterr()
    assert (
        main(["predict", str(source), "--relation", "subset", "--model", str(model), "--json"]) == 0
    )
    printed = pd.DataFrame(json.loads(capsys.readouterr().out)["summary"])
    expected = mt.predict_borrowing(first, relation="subset", model=trained).summary
    pd.testing.assert_frame_equal(printed, expected)
    assert list(printed["bos"]) == pytest.approx(list(trained.data["predicted_selected"][:2]))
    assert list(printed["observed"]) == pytest.approx(list(trained.data["bos"][:2]))
