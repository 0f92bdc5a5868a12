import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import pymetatip as mt
from pymetatip.frontends.cli.main import main
from pymetatip.prediction.model import bundled
from pymetatip.prediction.simulation import RiskSpread, simulate

EARLY = {"studies": {"death": 8, "any": 14}, "both": 8, "within_correlation": 0.6}
RATES = {"death": 0.2, "any": 0.3}


@pytest.fixture(scope="module")
def sizes():
    n = [40, 60, 80, 100, 120, 150, 200, 250, 900, 30]
    return pd.DataFrame(
        {"study": list("ABCDEFGHIJ"), "n_t": n, "n_c": n}
        | {"reports_death": ["yes"] * 8 + ["no", None], "reports_any": 1}
    )


@pytest.fixture(scope="module")
def designed(sizes):
    return mt.predict_borrowing(sizes, rates=RATES, relation="subset")


def test_early_knowledge_chooses_the_best_informed_model_and_names_its_training():
    plain = mt.predict_borrowing(**EARLY)
    informed = mt.predict_borrowing(**EARLY, largest_correlation=0.8, subset="death")
    assert plain.characteristics["equal_size_bos"][0] == pytest.approx(100 * 6 / 14 * 0.36)
    assert informed.model["validation"]["r2"] > plain.model["validation"]["r2"]
    assert informed.summary["upper"].max() <= 64 + 1e-9
    for result in (plain, informed, mt.predict_borrowing(**EARLY, model="seven")):
        assert not result.outside
        text = " ".join(str(result).split())
        assert "193 pairs" in text
        assert "not the model of Hattle" in text
        assert f"R² is {result.model['validation']['r2']:.2f}" in text


@pytest.mark.parametrize("model", ["early", "seven"])
def test_any_input_gives_an_ordered_interval_inside_0_to_100(model):
    rng = np.random.default_rng(0)
    for _ in range(15):
        studies = (10 ** rng.uniform(0, 3, 2)).astype(int)
        summary = mt.predict_borrowing(
            studies=list(studies),
            both=rng.integers(studies.min() + 1),
            within_correlation=rng.uniform(-0.99, 0.99),
            subset=rng.choice([None, "first"]),
            model=model,
        ).summary
        ends = summary.assign(least=0, most=100)[["least", "lower", "bos", "upper", "most"]]
        assert (np.diff(ends, axis=1) >= 0).all()


def test_extrapolation_is_named_and_unlinked_outcomes_borrow_nothing():
    result = mt.predict_borrowing(studies=(300, 200), both=0, within_correlation=0.5)
    assert any(line.startswith("studies is 500") for line in result.outside)
    assert "outside the training range" in " ".join(str(result).split())
    assert (result.summary[["bos", "lower", "upper"]] == 0).all(axis=None)


def test_typed_coefficients():
    model = {"intercept": 10, "percent_missing_outcome": 0.7, "studies_with_outcome": -0.5}
    result = mt.predict_borrowing(**EARLY, model=model | {"residual_sd": 4})
    assert list(result.summary["bos"]) == pytest.approx([36, 3])
    assert list(result.summary["lower"]) == pytest.approx([36 - 4 * 1.644854, 0])
    assert "borrows those" in mt.predict_borrowing(**EARLY, model=model).notes[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"both": 9}, "from 0 to 8"),
        ({"both": None}, "all of studies="),
        ({"studies": 14}, "each of two outcomes"),
        ({"within_correlation": 1.1}, "below 1"),
        ({"largest_correlation": 0.5}, "below the mean"),
        ({"subset": "stroke"}, "death, any"),
        ({"rates": RATES}, "table of study sizes"),
        ({"model": "paper"}, "nor a readable JSON"),
        ({"model": {"studies": 1}}, "intercept"),
        ({"model": {"intercept": 1, "size": 1}}, "studies_both"),
        ({"model": {"intercept": 1, "subset": 1}}, "Give subset="),
        ({"model": bundled()["seven"] | {"format_version": 2}}, "upgrade"),
        ({"model": bundled()["seven"] | {"error_quantiles": [1]}}, "damaged"),
    ],
)
def test_bad_early_input(change, message):
    with pytest.raises(mt.InputError, match=message):
        mt.predict_borrowing(**EARLY | change)


@pytest.mark.parametrize(
    ("relation", "r"), [("subset", (7 / 12) ** 0.5), ("exclusive", -((6 / 56) ** 0.5))]
)
def test_huge_alike_studies_give_the_closed_form(relation, r):
    reported = np.array([[True, i < 6] for i in range(10)])
    rng, rates = np.random.default_rng(0), np.array([0.3, 0.2])
    simulated = simulate(np.full((10, 2), 1e7), reported, rates, RiskSpread(0, 0), 5, rng, relation)
    assert simulated.correlation == pytest.approx(r, abs=1e-3)
    assert simulated.bos(reported).mean(axis=0) == pytest.approx([0, 40 * r**2], abs=0.02)
    assert simulated.precision(reported | True) == pytest.approx(
        np.full((5, 2), 10 * 1e7 / 2) * rates * (1 - rates), rel=1e-3
    )


def test_a_design_gives_a_distribution_and_a_plan(designed):
    death, other = designed.summary.itertuples()
    assert other.bos < 5 < death.lower < death.bos < death.upper < 100
    percentiles = designed.distribution.query("outcome == 'death'")["bos"].to_numpy()
    assert percentiles[[4, 94]] == pytest.approx([death.lower, death.upper])
    gain = designed.plan.set_index(["study", "added", "outcome"])["variance_reduction"]
    assert gain.idxmax() == ("I", "death", "death")
    assert gain["I", "death", "death"] > 5 * gain["J", "death", "death"]
    new = gain["a new study"][:, "death"]
    assert new["death and any"] > new["death"] > new["any"] > 0
    assert designed.plan["lower"].min() > -1e-9
    assert not designed.outside


def test_the_long_form_in_either_order_gives_the_same(designed):
    again = mt.predict_borrowing(
        designed.data.sort_values(["study", "outcome"]), rates=RATES, subset="death"
    )
    pd.testing.assert_frame_equal(again.summary[::-1].reset_index(drop=True), designed.summary)


def test_counts_extracted_so_far_give_a_rate_and_the_rest_are_planned(designed):
    table = designed.data.copy()
    done = table["outcome"] == "death"
    table.loc[done, "events_t"] = table.loc[done, "events_c"] = table["n_t"] // 5
    result = mt.predict_borrowing(table, rates={"any": 0.3}, relation="subset")
    pd.testing.assert_frame_equal(result.summary, designed.summary)
    assert set(result.plan.query("action == 'extract'")["study"]) == set("ABCDEFGHIJ")
    with pytest.raises(mt.InputError, match='rate for "any"'):
        mt.predict_borrowing(table, relation="subset")


def test_what_the_corpus_lacks_is_flagged(sizes):
    result = mt.predict_borrowing(sizes, rates=RATES, relation="exclusive", measure="RD")
    assert len(result.outside) == 2


@pytest.mark.parametrize(
    ("columns", "arguments", "message"),
    [
        ({}, {"relation": None}, "relation="),
        ({}, {"rates": {"death": 20, "any": 30}}, "proportion"),
        ({}, {"within_correlation": 0.5}, "no use"),
        ({"reports_any": "maybe"}, {}, '"A".*neither yes nor no'),
        ({"reports_any": 0}, {}, 'No study reports the outcome "any"'),
        ({"n_c": 0}, {}, '"A".*without patients'),
        ({"study": "A"}, {}, "more than once"),
        ({"reports_death": 1}, {"subset": "any"}, "contradict"),
    ],
)
def test_bad_designs(sizes, columns, arguments, message):
    with pytest.raises(mt.InputError, match=message):
        mt.predict_borrowing(
            sizes.assign(**columns), **{"rates": RATES, "relation": "subset"} | arguments
        )


def test_saving_drawing_and_the_command(sizes, designed, tmp_path, capsys):
    sizes.to_csv(tmp_path / "sizes.csv", index=False)
    words = ["predict", str(tmp_path / "sizes.csv"), "--rates", "death=0.2", "any=0.3"]
    assert main([*words, "--relation", "subset", "--json"]) == 0
    loaded = mt.load(capsys.readouterr().out)
    assert (str(loaded), loaded.paragraphs()) == (str(designed), designed.paragraphs())
    for kind in ("prediction", "plan"):
        figure = loaded.plot(kind)
        assert "193 pairs" in " ".join(figure.get_supxlabel().split())
        pyplot.close(figure)
    assert main([*words, "--bootstrap", "5"]) == 2
    words = ["predict", "--studies", "a=8", "b=14", "--both", "8", "--within-correlation", "0.6"]
    assert main([*words, "--coefficients", "intercept=1", "studies=2", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["summary"][0]["bos"] == 29


def test_the_bundled_models_validate_on_the_corpus_as_they_say(shared, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    from validation import bundled_models

    data, designs = bundled_models.load_corpus()
    assert (len(designs), data["review"].nunique()) == (193, 59)
    for saved in (bundled()["seven"], bundled()["early"][0]):
        again = bundled_models.regression_model(data, "", list(saved["coefficients"]))
        assert again["coefficients"] == pytest.approx(saved["coefficients"], abs=1e-6)
        assert again["validation"]["r2"] == pytest.approx(saved["validation"]["r2"], abs=1e-6)
    variation = RiskSpread(*bundled()["design"]["variation"])
    validation = bundled_models.design_model(data, designs, [variation], 200)["validation"]
    assert validation["r2"] > 0.7
    assert 0.85 < validation["coverage"] < 0.95
