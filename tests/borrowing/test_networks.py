import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import pymetatip as mt
from pymetatip.frontends.cli.main import main
from pymetatip.sources.reading import read_table

AGAINST_NO_CONTACT = ["self_help", "ind_counseling", "grp_counseling"]


def by_pair(result, column="bos"):
    rows = result.summary.itertuples()
    return {frozenset((row.treatment, row.comparator)): getattr(row, column) for row in rows}


@pytest.fixture(scope="module")
def arms(r):
    return read_table(r("dat.hasselblad1998[c('study', 'trt', 'xi', 'ni')]")).table


def test_a_table_of_arms_gives_the_known_figures(arms):
    result = mt.borrowing_of_strength(arms)
    own = result.summary[result.summary["comparator"] == "no_contact"].set_index("treatment")
    assert list(own["bos"][AGAINST_NO_CONTACT]) == pytest.approx([41.3, 9.9, 74.4], abs=0.05)
    assert list(own["studies"][AGAINST_NO_CONTACT]) == [3, 15, 2]
    sums = result.weights.groupby(["treatment", "comparator"], sort=False)[
        ["borrowed", "total"]
    ].sum()
    assert list(sums["borrowed"]) == pytest.approx(list(result.summary["bos"]))
    assert list(sums["total"]) == pytest.approx([100] * 6)
    assert str(mt.load(result.to_json())) == str(result)
    for kind in ("evidence", "weights", "forest"):
        pyplot.close(result.plot(kind))


def test_the_reference_and_the_order_of_rows_change_nothing(arms):
    def weights(result):
        frame = result.weights
        pair = [
            " ".join(sorted(p)) for p in zip(frame["treatment"], frame["comparator"], strict=True)
        ]
        return (
            frame.assign(pair=pair).sort_values(["pair", "study"])[["direct", "total"]].to_numpy()
        )

    usual = weights(mt.borrowing_of_strength(arms))
    for seed, reference in enumerate(AGAINST_NO_CONTACT):
        other = mt.borrowing_of_strength(
            arms.sample(frac=1, random_state=seed), reference=reference
        )
        assert other.summary["comparator"][0] == reference
        assert weights(other) == pytest.approx(usual, abs=1e-6)


@pytest.mark.parametrize(
    "call",
    [
        "network()",
        "network(~ self_help + no_contact + grp_counseling - 1)",
        "rma.mv(yi ~ factor(study) + trt, vi, random = ~ trt | study, rho = 0.5, data = arms)",
    ],
)
def test_rma_mv_gives_what_the_table_gives(r, arms, call):
    result, expected = mt.borrowing_of_strength(r(call)), mt.borrowing_of_strength(arms)
    assert result.settings["measure"] == ("OR" if "arms" in call else None)
    # The differences are nlminb's stopping error in tau.
    assert by_pair(result) == pytest.approx(by_pair(expected), abs=1e-4)
    assert by_pair(result, "se") == pytest.approx(by_pair(expected, "se"), abs=1e-5)


def test_rma_mv_agrees_with_its_own_matrices(r):
    result = mt.borrowing_of_strength(r("fit <- network()"))
    wanted = result.weights[result.weights["outcome"] == "grp_counseling vs self_help"]
    expected = list(r("direct_weights(fit, c(-1, 0, 1), smoking$study)"))
    assert list(wanted["total"]) == pytest.approx(expected, abs=1e-6)
    r("""both <- subset(arms, trt %in% c("grp_counseling", "self_help"))
      v <- with(both, tapply(vi, study, sum)[table(study) == 2]) + fit$tau2""")
    expected = r("100 * (1 - gls_variance(fit$X, fit$M, c(-1, 0, 1)) * sum(1 / v))")[0]
    assert wanted["borrowed"].sum() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("netmeta_*.rds")), ids=lambda p: p.stem
)
def test_bos_is_one_minus_netmetas_share_of_direct_evidence(r, path):
    result = mt.borrowing_of_strength(path)
    r(f"f <- readRDS({json.dumps(str(path))}); kind <- if (f$random) 'random' else 'common'")
    for row in result.summary.itertuples():
        cell = f"['{row.treatment}', '{row.comparator}']"
        share, lower = (r(f"f[[paste0('{part}.', kind)]]{cell}")[0] for part in ("P", "lower"))
        assert row.bos == pytest.approx(100 * (1 - share), abs=1e-6)
        assert row.lower == pytest.approx(lower, abs=1e-8)


def test_a_table_of_contrasts_gives_netmetas_reml_fit(r, tmp_path, capsys):
    path = Path(__file__).with_name("netmeta_senn2013.rds")
    r(f"f <- unclass(readRDS({json.dumps(str(path))}))")
    table = read_table(r("data.frame(f[c('studlab', 'treat1', 'treat2', 'TE', 'seTE')])")).table
    table.to_csv(tmp_path / "pairs.csv", index=False)
    assert main(["borrowing", str(tmp_path / "pairs.csv"), "--reference", "placebo", "--json"]) == 0
    summary = pd.DataFrame(json.loads(capsys.readouterr().out)["summary"])
    expected = mt.borrowing_of_strength(path).summary
    assert list(summary["bos"]) == pytest.approx(list(expected["bos"]), abs=1e-3)
    indirect = expected[expected["evidence"] == "indirect"]
    assert len(indirect) == 30
    assert set(indirect["bos"]) == {100} and indirect["extra_studies"].isna().all()
    three_arms = table["studlab"].duplicated(keep="last").idxmax()
    with pytest.raises(mt.InputError, match="one row for each pair"):
        mt.borrowing_of_strength(table.drop(three_arms))
    with pytest.raises(mt.InputError, match="treat2.*Name the treatment"):
        mt.borrowing_of_strength(table.assign(treat2=table["treat2"].mask(table.index == 0)))
    with pytest.raises(mt.InputError, match="do not add up"):
        mt.borrowing_of_strength(table.assign(TE=table["TE"] + np.eye(len(table))[three_arms]))


def test_a_pairwise_table_is_a_network(r, arms):
    pairs = r("meta::pairwise(trt, xi, ni, studlab = study, data = dat.hasselblad1998, sm = 'OR')")
    result = mt.borrowing_of_strength(pairs)
    assert result.settings["measure"] == "OR"
    assert by_pair(result) == pytest.approx(by_pair(mt.borrowing_of_strength(arms)), abs=1e-6)


def test_contrasts_with_one_control_keep_their_own_coefficients(r):
    r("own <- smoking$trt2 == 'no_contact'; d <- transform(smoking[own, ], trt = trt1)")
    fit = r("fit <- rma.mv(yi ~ trt - 1, V_smoking[own, own], random = ~ 1 | study, data = d)")
    summary = mt.borrowing_of_strength(fit).summary
    assert list(summary["estimate"]) == pytest.approx(list(r("c(fit$beta)")))
    assert list(summary["bos"]) == pytest.approx(list(r("outcome_bos(fit, d$trt)")), abs=1e-6)


def test_what_a_network_cannot_take(arms):
    for options, message in [
        ({"within_correlation": 0.5}, "shared arms"),
        ({"method": "riley"}, "network"),
    ]:
        with pytest.raises(mt.InputError, match=message):
            mt.borrowing_of_strength(arms, **options)
    apart = pd.DataFrame({"study": [1, 1, 2, 2], "treatment": list("abcd"), "events": 5, "n": 20})
    with pytest.raises(mt.InputError, match="a, b; c, d"):
        mt.borrowing_of_strength(apart)
