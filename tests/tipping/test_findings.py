"""What results say, on the data that once made them say something wrong."""

import dataclasses
import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pymetatip as mt
from pymetatip.results.measures import quantity
from pymetatip.sweep.criteria import Criteria
from pymetatip.tipping.assembly import make_result
from tests.saved import NAMES, saved


def flat(text):
    return " ".join(str(text).split())


def renderings(result, tmp_path):
    """The console's, the paper's, Markdown's and the report's."""
    result.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    page = html.unescape(re.sub("<[^>]*>", " ", page.split("<h2>Figures")[0].split("<body")[1]))
    markdown = result.to_markdown().replace("\\", "")
    return [flat(text) for text in (result, result.paragraphs()["results"], markdown, page)]


@pytest.mark.parametrize("name", NAMES)
def test_every_kind_leads_with_its_verdict(name):
    assert str(saved(name)).startswith(f"Verdict: {saved(name).verdict}. ")


def test_every_rendering_says_that_the_users_fit_concludes_otherwise(r, tmp_path):
    fit = r("""d <- split(metadat::dat.tian2009, ~group)
        rma.peto(ai = d$Rosiglitazone$infarcts, n1i = d$Rosiglitazone$n,
                 ci = d$Control$infarcts, n2i = d$Control$n)""")
    result = mt.tipping_point(fit, sd="equal")
    assert result.conclusion == "across"
    for text in renderings(result, tmp_path):
        assert "conclusion differs from" in text
        assert "odds ratio of 1.43 (1.03 to 1.98)" in text  # as Nissen and Wolski published it
        assert re.search("The interval include[sd] 1", text)


def test_the_paragraph_says_the_conclusion_and_which_way_it_tips():
    text = saved("arm").paragraphs()["results"]
    assert "The interval included 1, which showed no clear difference." in text
    assert "from 0.93 to 0.99, where the interval lay below 1 and so showed a lower risk" in text


def test_the_report_has_real_tables_and_no_raw_names(tmp_path):
    saved("contrast").report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert saved("contrast").verdict == "tips_outside" and "tips_outside" not in page
    assert "<pre" not in page and "<td>Risk ratio</td><td>0.491 (0.330 to 0.717)</td>" in page


@pytest.mark.parametrize("name", NAMES)
def test_every_work_that_is_named_is_cited_in_full(name):
    citations = saved(name).citations()
    for author, year in re.findall(
        r"(\w+) et al\.,? \(?(\d{4})", saved(name).paragraphs()["methods"]
    ):
        assert any(c.startswith(author) and year in c for c in citations)
    assert all(re.search(r"\. .{30,}\. .+ \d{4};\d+:\d+.* doi:10\.", c) for c in citations)


def test_a_stretch_ends_where_the_conclusion_changes(r):
    fit = r("""d <- metadat::dat.berkey1998
        V <- vcalc(vi = 1, cluster = author, rvars = c(v1i, v2i), data = d)
        rma.mv(yi, V, mods = ~ outcome - 1, data = d)""")
    result = mt.within_study_tipping(fit, method="common", search=(0.9, 0.99))
    first, second = result.ranges.query("criterion == 'interval'").itertuples()
    assert (first.direction, second.direction) == ("across", "below")
    assert 0.95 < first.start < 0.96 and 0.97 < first.end == pytest.approx(second.start, abs=1e-6)
    assert "where the interval includes 0; and for" in flat(result)
    assert "changes again" in flat(saved("within"))


def test_a_small_tipping_probability_raises_no_alarm(r):
    fit = r("rma(ai = ai, n1i = n1i, ci = ci, n2i = n2i, measure = 'OR', data = dat.egger2001)")
    varied = mt.tipping_point(fit, priors="paper").sensitivity("priors")
    rows = varied.summary
    assert set(rows["verdict"]) == {"robust", "tips_outside"} and rows["conclusion"].nunique() == 1
    assert varied.verdict == "stable" and not rows["changed"].any()
    assert "The conclusion changes in none of" in flat(varied)


def test_an_interval_that_always_includes_the_null_is_called_inconclusive(tmp_path):
    table = pd.DataFrame({"yi": [-0.5, 0.1], "vi": [1.5, 2]})
    result = mt.tipping_point(table, model="contrast", measure="OR")
    assert result.verdict == "robust"
    for text in renderings(result, tmp_path):
        assert "inconclusive throughout" in text and "1 at every value of tau" in text


def test_a_narrowed_search_says_what_it_left_out(tmp_path):
    bcg = saved("contrast")
    wide = mt.tipping_point(bcg.data, model="contrast", measure="RR")
    median = wide.original.set_index("measure")["median"]["tau"]
    narrow = mt.tipping_point(bcg.data, model="contrast", measure="RR", tau=(0, median))
    assert all("left out 50.0% of the posterior of tau" in t for t in renderings(narrow, tmp_path))
    assert "left out" not in flat(wide)


def test_a_proportion_is_shown_as_one_and_judged_against_nothing(r, tmp_path):
    fit = r("rma(measure = 'PLO', xi = xi, ni = ni, data = dat.pritz1997)")
    result = mt.tipping_point(fit, model="contrast")
    assert (result.verdict, result.conclusion, result.probability) == ("no_null", None, None)
    assert result.original["measure"][0] == "proportion"
    assert "interval" not in set(result.ranges["criterion"])
    for text in renderings(result, tmp_path):
        assert re.search(r"proportion (is|was) 7\d\.\d%", text) and "PLO" not in text
        assert "50%" not in text
    assert mt.load(result.to_json()).sensitivity("priors").verdict == "stable"

    judged = mt.tipping_point(fit, model="contrast", null={"proportion": 0.6})
    assert "lies above 60%, the decision threshold" in flat(judged)
    assert "read as the proportion itself" in flat(
        mt.tipping_point(fit, model="contrast", null=0.6)
    )
    with pytest.raises(mt.InputError, match="proportion"):
        mt.tipping_point(fit, model="contrast", null={"PLO": 0.6})


@pytest.mark.parametrize(
    ("code", "inverse"),
    [
        ("PLO", "transf.ilogit(x)"),
        ("PAS", "transf.iarcsin(x)"),
        ("PFT", "transf.ipft.hm(x, list(ni = n))"),
        ("ZCOR", "transf.ztor(x)"),
        ("IRS", "transf.isqrt(x)"),
        ("IRFT", "transf.iirft(x, rep(1 / mean(1 / n), 4))"),
        ("ABT", "transf.iabt(x)"),
        ("AHW", "transf.iahw(x)"),
    ],
)
def test_natural_scales_are_metafors(r, code, inverse):
    x, n = np.array([0.05, 0.3, 0.6, 0.95]), np.array([12, 40, 300])
    expected = np.array(r(f"x <- c(0.05, 0.3, 0.6, 0.95); n <- c(12, 40, 300); {inverse}"))
    scale = quantity(code, 1 / (4 * n + (2 if code == "PFT" else 0))).scale
    np.testing.assert_allclose(scale.natural(x), expected, atol=1e-12)
    np.testing.assert_allclose(scale.working(expected[1:]), x[1:])


def test_the_users_measure_and_labels_lead(r, tmp_path):
    fit = r("""metabin(tpos, tpos + tneg, cpos, cpos + cneg, data = dat.bcg, sm = "RR",
                       label.e = "BCG", label.c = "Unvaccinated", outclab = "Tuberculosis")""")
    result = mt.tipping_point(fit, sd="equal")
    ratio = result.original.set_index("measure")["median"]["RR"]
    assert result.conclusions.query("decides")["measure"].tolist() == ["RR"]
    for text in renderings(result, tmp_path):
        assert re.search(f"The risk ratio (is|was) {ratio:.3f}", text) and "Tuberculosis" in text
        assert "a lower risk in the BCG arm than in the Unvaccinated arm" in text
    (forest,) = result.plot("forest", tmp_path / "forest.svg").axes
    assert forest.get_xlabel() == "Risk ratio"
    assert {"BCG", "0.411 (0.134 to 1.26)"} <= {text.get_text() for text in forest.texts}
    assert set(result.sensitivity("sd").summary["measure"]) == {"RR"}

    chosen = mt.tipping_point(result.data, sd="equal", measure="RD")
    assert (chosen.verdict, chosen.probability) == (result.verdict, result.probability)
    assert chosen.findings().lead().startswith("The risk difference is -0.0")


def test_an_arm_level_fit_is_not_said_to_pool_contrasts(r):
    fit = r("""d <- to.long("OR", ai = tpos, bi = tneg, ci = cpos, di = cneg, data = dat.bcg)
        d <- escalc("PLO", xi = out1, mi = out2, data = d)
        d$group <- factor(d$group, 2:1, c("control", "vaccine"))
        rma.mv(yi, vi, mods = ~ group, random = ~ group | study, struct = "UN", data = d)""")
    text = flat(mt.tipping_point(fit, sd="equal"))
    assert "That model has an effect for each arm too" in text and "contrast" not in text


def test_users_text_stays_text_in_markdown():
    table = saved("contrast").data[:3].assign(study=["a|b *c*", "$5$ <i>", "[x](y)"])
    varied = mt.tipping_point(table, model="contrast").sensitivity("leave_one_out")
    for label in (r"a\|b \*c\*", r"\$5\$ \<i\>", r"\[x\](y)"):
        assert f"| Without {label} |" in varied.to_markdown()


def test_the_seed_does_not_decide_the_smoking_networks_verdict(r):
    trials = r("metadat::dat.hasselblad1998")
    options = {"reference": "no_contact", "sd": "equal", "priors": "paper"}
    first, second = (mt.tipping_point(trials, seed=seed, **options) for seed in (1, 2))
    assert len({first.verdict, second.verdict} - {"borderline"}) <= 1


def test_a_choice_of_model_that_chance_made_is_borderline():
    arm = saved("arm")
    both = {"verdict": ["fragile", "robust"], "conclusion": "across", "mc_error": 0.05}

    def verdict(gain):
        models = arm.models.assign(**both, dic=[50, 50 - gain])
        tables = {n: t for n, t in arm.tables().items() if n != "absolute"} | {"models": models}
        return make_result(tables, "rho", Criteria(), arm.settings, []).verdict

    assert (verdict(2.95), verdict(2.6)) == ("borderline", "fragile")


def test_the_methods_name_each_prior_and_cite_its_source():
    result = mt.tipping_point(saved("contrast").data, model="contrast", measure="RR")
    methods = result.paragraphs()["methods"]
    assert result.settings["priors"]["sd"] in methods and "Turner et al. (2015)" in methods
    assert any(citation.startswith("Turner RM") for citation in result.citations())
    assert "Uniform(0, 10) for the SDs" in saved("arm").paragraphs()["methods"]


def test_the_printed_result():
    expected = Path(__file__).with_name("mers.txt").read_text(encoding="utf-8")
    assert str(saved("arm")) == expected.rstrip()


def test_a_variation_with_another_measure_joins_the_originals_table(tmp_path):
    varied = saved("sensitivity")
    measures = ["OR", "conditional_OR", "OR"]
    varied = dataclasses.replace(varied, summary=varied.summary.assign(measure=measures))
    (table,) = varied.findings().tables
    assert table.rows[1][:2] == ["Unequal SDs (conditional odds ratio)", "0.237 (0.0268 to 1.71)"]
    assert len(varied.plot(path=tmp_path / "figure.png", dpi=30).axes[0].get_yticks()) == 3
