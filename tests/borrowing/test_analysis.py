import json

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy import stats

import pymetatip as mt
from pymetatip.borrowing.verdict import rating
from pymetatip.frontends.cli.main import main


@pytest.fixture
def table():
    """Berkey et al. 1998, with one estimate taken out."""
    return pd.DataFrame(
        {
            "study": ["<b>A & B</b>", "=1+1", "$5_x$", "Köşüş 2005", "Becker"],
            "y_PD": [0.47, 0.20, 0.40, 0.26, np.nan],
            "var_PD": [0.0075, 0.0057, 0.0021, 0.0029, np.nan],
            "y_AL": [-0.32, -0.60, -0.12, -0.31, -0.39],
            "var_AL": [0.0077, 0.0008, 0.0014, 0.0015, 0.0304],
            "corr": [0.39, 0.42, 0.41, 0.43, np.nan],
        }
    )


def test_fibrinogen_gives_statas_fit_and_all_62_weights(shared):
    result = mt.borrowing_of_strength(shared / "data/fibrinogen.csv")
    assert list(result.summary["estimate"]) == pytest.approx([0.2713414, 0.3466435], abs=1e-6)
    assert list(result.summary["bos"]) == pytest.approx([53.284, 1.846], abs=5e-4)
    (between,) = result.between.itertuples()
    assert (between.tau, between.tau_other) == pytest.approx((0.07388892, 0.10608826), abs=1e-6)
    assert between.correlation == pytest.approx(1, abs=1e-10)
    assert '"full" and "partial" is 1' in result.boundary
    stata = pd.read_csv(shared / "data/fibrinogen_weights.csv")
    assert list(result.weights["study"]) == [str(cohort) for cohort in stata["cohort"]] * 2
    assert list(result.weights["total"].round(1)) == [*stata["total_full"], *stata["total_partial"]]
    # From metafor's univariate REML fits.
    assert list(result.univariate["variance_reduction"]) == pytest.approx([53.57, -8.57], abs=0.01)
    assert result.summary["extra_studies"][0] == pytest.approx(14 * 53.284 / 46.716, abs=1e-3)
    assert result.verdict == "substantial"
    common = mt.borrowing_of_strength(shared / "data/fibrinogen.csv", method="common")
    assert list(common.summary["bos"]) == pytest.approx([57.869, 0.120], abs=5e-4)


def test_under_a_common_effect_bos_is_the_variance_reduction(table):
    result = mt.borrowing_of_strength(table, "common", level=0.9)
    summary = result.summary
    assert list(summary["bos"]) == pytest.approx(list(result.univariate["variance_reduction"]))
    assert list(summary["upper"] - summary["estimate"]) == pytest.approx(1.644854 * summary["se"])
    assert result.boundary is None


def test_no_heterogeneity_is_explained_as_a_boundary(table):
    result = mt.borrowing_of_strength(table.assign(y_PD=table["y_PD"] * 0, y_AL=0.2))
    assert list(result.between[["tau", "tau_other"]].iloc[0]) == [0, 0]
    assert 'SD of "PD", "AL" is 0' in result.boundary


def test_an_outcome_from_one_study_has_its_sd_fixed_at_zero(table):
    table.loc[1:, ["y_PD", "var_PD"]] = np.nan
    result = mt.borrowing_of_strength(table)
    assert result.between["tau"][0] == 0
    assert any("fixed at 0" in note for note in result.notes)
    assert result.univariate["se"][0] == pytest.approx(0.0075**0.5)


def test_outcomes_that_never_meet_borrow_nothing(table):
    table.loc[:2, ["y_AL", "var_AL"]] = table.loc[3:, ["y_PD", "var_PD"]] = np.nan
    result = mt.borrowing_of_strength(table.drop(columns="corr"))
    assert list(result.summary["bos"]) == pytest.approx([0, 0], abs=1e-9)
    assert list(result.summary["se"]) == pytest.approx(list(result.univariate["se"]))
    assert result.between["correlation"].isna().all()
    assert '"PD" and "AL" is' not in result.boundary


def test_the_posterior_matches_importance_sampling_from_the_prior(table):
    result = mt.borrowing_of_strength(table, "bayes", priors={"tau": 0.3})
    rng = np.random.default_rng(0)
    tau, rho = abs(rng.normal(0, 0.3, (100_000, 2))), rng.uniform(-1, 1, 100_000)
    psi = tau[:, :, None] * tau[:, None, :] * np.where(np.eye(2), 1, rho[:, None, None])
    # An unreported estimate is one with an enormous variance.
    y, r = table[["y_PD", "y_AL"]].fillna(0).to_numpy(), table["corr"].fillna(0).to_numpy()
    se = np.sqrt(table[["var_PD", "var_AL"]].fillna(1e10).to_numpy())
    v = psi[:, None] + se[:, :, None] * se[:, None, :] * np.where(np.eye(2), 1, r[:, None, None])
    w = np.linalg.inv(v)
    vcov = np.linalg.inv(w.sum(axis=1))
    beta = np.einsum("dab,dibc,ic->da", vcov, w, y)
    residual = y - beta[:, None]
    weight = np.sqrt(np.linalg.det(vcov) / np.linalg.det(v).prod(axis=1))
    weight *= np.exp(-np.einsum("dia,diab,dib->d", residual, w, residual) / 2)
    weight /= weight.sum()
    variance = np.diagonal(vcov, 0, 1, 2)
    bos = 100 * (1 - variance * (1 / np.diagonal(v, 0, 2, 3)).sum(axis=1))
    summary = result.summary
    assert (abs(summary["bos"] - weight @ bos) < 4 * summary["bos_mc_error"]).all()
    # 4,000 correlated draws place a tail probability of 0.025 to about 0.004.
    assert weight @ (bos > summary["bos_upper"].to_numpy()) == pytest.approx(0.025, abs=0.012)
    below = stats.norm.cdf(summary["lower"].to_numpy(), beta, np.sqrt(variance))
    assert weight @ below == pytest.approx(0.025, abs=0.005)
    borrowed = result.weights.groupby("outcome", sort=False)["borrowed"].sum()
    assert list(borrowed) == pytest.approx(list(summary["bos"]))
    assert result.settings["priors"] == {"tau_PD": 0.3, "tau_AL": 0.3, "lkj": 1}
    assert "credible" in result.paragraphs()["results"]


def test_the_verdicts_cut_offs():
    words = [rating(bos) for bos in (4.99, 5, 20, 20.01)]
    assert words == ["negligible", "modest", "modest", "substantial"]


def test_a_result_survives_saving_and_its_data_give_it_again(table):
    result = mt.borrowing_of_strength(table)
    loaded = mt.load(result.to_json())
    assert str(loaded) == str(result)
    assert str(result).startswith("Verdict: ")
    for name, frame in result.tables().items():
        pd.testing.assert_frame_equal(loaded.tables()[name], frame)
    pd.testing.assert_frame_equal(mt.borrowing_of_strength(result.data).summary, result.summary)


@pytest.mark.parametrize("kind", ["weights", "forest"])
def test_figures_keep_labels_as_text(table, kind):
    figure = mt.borrowing_of_strength(table).plot(kind)
    labels = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    assert labels[:5] == list(table["study"])
    pyplot.close(figure)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "dl"}, "reml, ml, common, bayes"),
        ({"level": 95}, "proportion"),
        ({"priors": {"tau": 1}}, "bayes"),
        ({"method": "bayes", "priors": {"sd": 1}}, "tau_PD"),
        ({"method": "bayes", "priors": {"tau": 0}}, "above 0"),
        ({"within_correlation": 1}, "below 1"),
        ({"relation": "subset"}, "counts"),
    ],
)
def test_bad_arguments(table, arguments, message):
    with pytest.raises(mt.InputError, match=message):
        mt.borrowing_of_strength(table, **arguments)


def test_the_command_gives_pythons_numbers(table, tmp_path, capsys):
    path = tmp_path / "outcomes.csv"
    table.rename(columns={"y_PD": "depth"}).to_csv(path, index=False)
    words = ["borrowing", str(path), "--method", "ml", "--within-correlation", "0.7", "--json"]
    assert main([*words, "--columns", "y_PD=depth", "--report", str(tmp_path / "r.html")]) == 0
    printed = pd.DataFrame(json.loads(capsys.readouterr().out)["summary"])
    expected = mt.borrowing_of_strength(table, "ml", within_correlation=0.7).summary
    pd.testing.assert_frame_equal(printed, expected)
    assert "Verdict" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert main(words) == 2
    assert "two or more outcomes" in capsys.readouterr().err
