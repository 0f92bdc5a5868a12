"""Rates, means and covariates."""

import io
import subprocess

import numpy as np
import pandas as pd
import pytest

import pymetatip as mt
from pymetatip.data.tables import Arms, Effects
from pymetatip.sources.loading import load_any, load_arms, load_effects

RATES = "A,12,310.5,20,298 / B,0,88,7,91.25 / C,140,52,,"
MEANS = "A,11.5,4,36,13,5,25 / B,8,3,16,9.5,2,49 / C,7,1,9,,,"
RATE_ARMS = [[12, 310.5], [20, 298], [0, 88], [7, 91.25], [140, 52]]
MEAN_ARMS = [[11.5, 4, 36], [13, 5, 25], [8, 3, 16], [9.5, 2, 49], [7, 1, 9]]
RATE_HEADER, MEAN_HEADER = "study,x1i,t1i,x2i,t2i", "study,m1i,sd1i,n1i,m2i,sd2i,n2i"


@pytest.mark.parametrize(
    ("header", "kind"),
    [
        ("study,events_t,time_t,events_c,time_c", "rate"),
        (RATE_HEADER, "rate"),
        ("studlab,event.e,time.e,event.c,time.c", "rate"),
        (
            "Study,Treatment events,Treatment person-years,Control events,Control person-years",
            "rate",
        ),
        ("study,mean_t,sd_t,n_t,mean_c,sd_c,n_c", "mean"),
        (MEAN_HEADER, "mean"),
        ("studlab,mean.e,sd.e,n.e,mean.c,sd.c,n.c", "mean"),
        ("author,Me,Se,Ne,Mc,Sc,Nc", "mean"),
        ("Study,Diet mean,Diet SD,Diet N,Control mean,Control SD,Control N", "mean"),
    ],
)
def test_the_columns_decide_the_kind_and_single_arm_studies_stay(csv, header, kind):
    arms = load_any(csv(f"{header} / {RATES if kind == 'rate' else MEANS}"))
    assert (type(arms), arms.kind) == (Arms, kind)
    assert arms.table.iloc[:, 2:].to_numpy().tolist() == (
        RATE_ARMS if kind == "rate" else MEAN_ARMS
    )
    again = load_any(mt.read_arms(arms))
    pd.testing.assert_frame_equal(again.table, arms.table)


def test_long_tables_and_standard_errors(csv):
    path = csv("study,trt,mi,sdi,ni / A,x,1,2,9 / A,placebo,3,4,16 / B,x,5,6,4")
    by_sd = load_any(path).table
    by_se = load_any(csv("study,arm,mean,SE,N / A,x,1,0.66667,9 / A,placebo,3,1,16 / B,x,5,3,4"))
    pd.testing.assert_frame_equal(by_se.table, by_sd, rtol=1e-4)
    assert load_any(csv("study,trt,xi,ti / A,x,1,2.5 / A,placebo,3,4 / B,x,5,6")).kind == "rate"


def test_effects_are_those_of_metafor(csv):
    rates, means = f"{RATE_HEADER} / {RATES}", f"{MEAN_HEADER} / {MEANS}"
    script = f"""
    each <- function(text, measures) lapply(measures, function(measure) {{
      found <- do.call(metafor::escalc, c(measure, read.csv(text = text)[1:2, -1]))
      data.frame(yi = c(found$yi), vi = found$vi)
    }})
    all <- c(each("{rates}", c("IRR", "IRD")), each("{means}", c("MD", "SMD", "ROM")))
    write.csv(do.call(rbind, all), stdout())
    """.replace(" / ", "\n")
    printed = subprocess.check_output(["Rscript", "-"], input=script, text=True)
    asked = [(rates, None), (rates, "IRD"), (means, None), (means, "SMD"), (means, "ROM")]
    ours = [load_effects(csv(text), measure=measure) for text, measure in asked]
    assert [effects.measure for effects in ours] == ["IRR", "IRD", "MD", "SMD", "ROM"]
    found = pd.concat(effects.table for effects in ours)[["yi", "vi"]]
    np.testing.assert_allclose(found, pd.read_csv(io.StringIO(printed))[["yi", "vi"]], rtol=1e-10)


def test_doses_that_share_a_control_have_the_mean_and_sd_of_their_patients(csv):
    low, high = np.random.default_rng(1).normal([[5], [7]], 2, (2, 30))
    rows = [
        f"A {dose},{x.mean()},{x.std(ddof=1)},30,4,2,31"
        for dose, x in (("low", low), ("high", high))
    ]
    arms = load_any(csv(" / ".join([MEAN_HEADER, *rows, "B,1,1,9,2,1,9"])))
    both = np.concatenate([low, high])
    np.testing.assert_allclose(
        arms.table.iloc[:2, 2:], [[both.mean(), both.std(ddof=1), 60], [4, 2, 31]]
    )


@pytest.mark.parametrize(
    ("text", "measure", "message"),
    [
        (
            f"{RATE_HEADER} / {RATES}".replace(",88,", ",0,").replace("B,0", "B,3"),
            None,
            '"B".*time of 0',
        ),
        (f"{RATE_HEADER} / {RATES}".replace(",88,", ",,"), None, '"B".*0 events, but no time'),
        (f"{RATE_HEADER} / {RATES}".replace("A,12", "A,1.2"), None, '"A".*not a whole number'),
        (f"{RATE_HEADER} / {RATES}", "OR", "measure.*IRR"),
        (f"{MEAN_HEADER} / {MEANS}".replace("8,3,", "8,,"), None, '"B".*no sd. Work it out'),
        (f"{MEAN_HEADER} / {MEANS}".replace("8,3,", "8,0,"), None, '"B".*sd of 0'),
        (f"{MEAN_HEADER} / {MEANS}".replace("8,3,", "-8,3,"), "ROM", '"B" has no ROM'),
        (f"{MEAN_HEADER},units / A,1,1,9,2,1,9,kg / B,1,2,8,2,2,8,lb", None, '"units": kg, lb'),
        (f"{MEAN_HEADER} / {MEANS}".replace("sd2i", "spread"), None, "Cannot find the column sd_c"),
    ],
)
def test_bad_rates_and_means_name_the_study_and_cure(csv, text, measure, message):
    with pytest.raises(mt.InputError, match=message):
        load_effects(csv(text), measure=measure)


def test_a_source_without_arms_or_with_a_measure_gives_effects(csv):
    assert type(load_any(csv("study,yi,vi / A,1,1 / B,2,2"))) is Effects
    assert load_any(csv(f"{MEAN_HEADER} / {MEANS}"), measure="SMD").measure == "SMD"
    assert type(load_any(mt.example("mers").assign(yi=1, vi=1))) is Arms


TRIALS = (
    "study,treatment,events,n,Dose,setting / B,x,1,9,2.5,ward / B,placebo,2,9,,Ward / "
    "A,x,3,8,10,clinic / A,placebo,4,8,10,clinic / D,x,,7,,home / D,placebo,,7,, / C,x,1,6,5,ward"
)


def test_covariates_have_a_row_for_each_study_that_is_used(csv):
    found = load_any(csv(TRIALS), covariates=["dose", "setting"]).covariates
    assert found.reset_index().to_numpy().tolist() == [
        ["B", 2.5, "ward"],
        ["A", 10, "clinic"],
        ["C", 5, "ward"],
    ]
    assert found["setting"].cat.categories.tolist() == ["clinic", "ward"]
    assert load_effects(csv(TRIALS), covariates="Dose").covariates["Dose"].to_dict() == {
        "B": 2.5,
        "A": 10,
    }


def test_a_factor_keeps_its_order_and_a_covariate_may_tell_outcomes_apart():
    table = pd.DataFrame({"study": list("ABC"), "yi": [1, 2, 3], "vi": 1})
    table["outcome"] = pd.Categorical(["late", "early", "late"], ["unused", "late", "early"])
    found = load_effects(table, covariates="outcome").covariates
    assert found["outcome"].cat.categories.tolist() == ["late", "early"]


@pytest.mark.parametrize(
    ("change", "name", "message"),
    [
        (("4,8,10", "4,8,20"), "Dose", '"A" has several values.*10, 20'),
        (("6,5,", "6,NR,"), "Dose", "missing for: C"),
        (("6,5,", "6,high,"), "Dose", '"C", column "Dose": "high" is not a number'),
        (("clinic", "ward"), "setting", "ward in every study"),
        (("", ""), "age", 'covariates= names "age"'),
        (("", ""), 3, "must be names of columns"),
    ],
)
def test_bad_covariates_name_the_study_and_cure(csv, change, name, message):
    with pytest.raises(mt.InputError, match=message):
        load_any(csv(TRIALS.replace(*change)), covariates=name)


def test_an_analysis_of_counts_refuses_other_kinds(csv):
    with pytest.raises(mt.InputError, match="are means, and that family needs counts"):
        load_arms(csv(f"{MEAN_HEADER} / {MEANS}"), kind="binary")


def test_a_mean_and_its_sd_in_one_cell(csv):
    header = "Study,Treatment mean (SD),Treatment n,Control mean ± SD,Control n"
    rows = "A,11.5 (4),36,13 ± 5,25 / B,8 (3.0),16,9.5±2,49 / C,7(1),9,,"
    assert load_any(csv(f"{header} / {rows}")).table.iloc[:, 2:].to_numpy().tolist() == MEAN_ARMS


def test_estimates_that_are_not_the_differences_of_the_means_beside_them_are_used(csv):
    text = MEAN_HEADER + ",yi,vi / A,11.5,4,36,13,5,25,{},0.07 / B,8,3,16,9.5,2,49,{},0.09"
    assert type(load_any(csv(text.format(-1.5, -1.5)))) is Arms
    assert type(load_any(csv(text.format(-0.33, -0.65)))) is Effects
    assert load_any(csv(text.format(-0.3, -0.7).replace("yi,vi", "SMD,weight"))).measure == "SMD"
    assert load_arms(csv(text.format(-0.33, -0.65))).kind == "mean"
