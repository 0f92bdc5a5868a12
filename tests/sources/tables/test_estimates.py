import numpy as np
import pytest

import pymetatip as mt
from pymetatip.sources.loading import load_any, load_effects

RATIO, SE = np.array([0.58, 1.21, 0.77]), np.array([0.25, 0.31, 0.12])
LOG = np.log(RATIO)
LOW, HIGH = np.exp(LOG - 1.96 * SE), np.exp(LOG + 1.96 * SE)


def table(header, form, *columns):
    rows = [
        f"{name},{form.format(*row)}"
        for name, row in zip("ABC", zip(*columns, strict=True), strict=True)
    ]
    return " / ".join([f"study,{header}", *rows])


TWO, THREE = "{:.3f},{:.3f}", "{:.3f},{:.3f},{:.3f}"
HAZARDS = {
    "limits": (table("HR,lower,upper", THREE, RATIO, LOW, HIGH), {}),
    "long names": (
        table("Adjusted hazard ratio,95% CI lower,95% CI upper", THREE, RATIO, LOW, HIGH),
        {},
    ),
    "90% limits": (
        table("HR,LCL90,UCL90", THREE, RATIO, *np.exp(LOG + np.outer([-1.645, 1.645], SE))),
        {},
    ),
    "one cell": (table("HR (95% CI)", "{:.3f} ({:.3f}–{:.3f})", RATIO, LOW, HIGH), {}),
    "an interval": (table("HR,95% CI", '{:.3f},"[{:.3f}, {:.3f}]"', RATIO, LOW, HIGH), {}),
    "logs": (table("logHR,selogHR", TWO, LOG, SE), {}),
    "logs beside the ratio's limits": (table("ln(HR),ci.lb,ci.ub", THREE, LOG, LOW, HIGH), {}),
    "logs beside ratios": (table("HR,log HR,SE", "{:.1f},{:.3f},{:.3f}", RATIO, LOG, SE), {}),
    "a ratio with an SE": (table("HR,SE", TWO, RATIO, SE), {}),
    "a ratio named as yi": (table("HR,SE", TWO, RATIO, SE), {"columns": {"yi": "HR"}}),
    "Stata's SE": (table("HR,Std. err.,ll,ul", f"{TWO},{TWO}", RATIO, RATIO * SE, LOW, HIGH), {}),
    "ratios shown by their limits": (
        table("yi,sei,lower,upper", f"{TWO},{TWO}", RATIO, SE, LOW, HIGH),
        {"measure": "HR"},
    ),
    "a column of measures": (
        table("measure,estimate,lci,uci", "HR," + THREE, RATIO, LOW, HIGH),
        {},
    ),
    "an estimate not reported": (table("logHR,SE", TWO, LOG, SE) + " / D,NR,0.2", {}),
}


@pytest.mark.parametrize("name", HAZARDS)
def test_hazard_ratios_as_people_report_them(csv, name):
    text, options = HAZARDS[name]
    effects = load_any(csv(text), **options)
    assert effects.measure == "HR"
    np.testing.assert_allclose(effects.table["yi"], LOG, atol=1e-3)
    np.testing.assert_allclose(effects.table["vi"] ** 0.5, SE, atol=2e-3)


def test_differences_with_limits_and_correlations(csv):
    effects = load_effects(csv("study,MD (95% CI) / A,-2.0 (-3.96 to -0.04) / B,1 (-2.92-4.92)"))
    assert effects.measure == "MD"
    np.testing.assert_allclose(effects.table[["yi", "vi"]], [[-2, 1], [1, 4]], rtol=1e-4)
    effects = load_effects(csv("study,ri,ni / A,0.5,53 / B,-0.2,23"))
    assert effects.measure == "ZCOR"
    np.testing.assert_allclose(
        effects.table[["yi", "vi"]], [[0.5493, 0.02], [-0.2027, 0.05]], atol=1e-4
    )


PAIRS = (
    "study,treat1,treat2,TE,seTE / A,drug,placebo,-1,1 / B,placebo,drug,2,1 / C,Drug,placebo,-3,1"
)


def test_contrasts_are_turned_to_face_one_way(csv):
    assert load_effects(csv(PAIRS)).table["yi"].tolist() == [-1, -2, -3]
    assert load_effects(csv(PAIRS), reference="drug").table["yi"].tolist() == [1, 2, 3]
    assert load_effects(csv(PAIRS)).labels == {"treated": "drug", "control": "placebo"}


def test_two_trials_under_one_label_are_numbered(csv):
    effects = load_effects(csv("study,yi,vi / A,1,1 / B,2,2 / A,3,3 / C,4,4"))
    assert effects.table["study"].tolist() == ["A.1", "B", "A.2", "C"]


def test_counts_are_used_in_place_of_a_rounded_ratio(csv):
    path = csv("study,ai,n1i,ci,n2i,OR,lower,upper / A,1,3,2,3,0.3,0,7 / B,2,4,1,4,3,0.2,60")
    np.testing.assert_allclose(np.exp(load_effects(path).table["yi"]), [0.25, 3])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (
            table("estimate,se", TWO, RATIO, SE),
            {"measure": "OR"},
            'Call the column "OR" or "log OR"',
        ),
        (table("estimate,lower,upper", THREE, RATIO, LOW, HIGH), {}, "are ratios. Say which"),
        (table("OR,SE", TWO, LOG, SE), {}, "not above zero, as a ratio"),
        (table("OR,SE", TWO, RATIO, SE), {"measure": "RR"}, "are ORs"),
        (table("OR,RR,SE", THREE, RATIO, RATIO, SE), {}, "OR, RR could be yi"),
        (table("OR,lower,upper", THREE, RATIO, LOW, HIGH * [1, 10, 1]), {}, '"B".*middle of its'),
        (table("OR,lower,upper,SE", f"{TWO},{TWO}", RATIO, LOW, HIGH, SE * 4), {}, "do not match"),
        (table("yi,sei,vi", THREE, LOG, SE, SE), {}, "not the square"),
        (table("yi,sei,sm", TWO + ",{}", LOG, SE, ["OR", "RR", "OR"]), {}, '"sm": OR, RR'),
        (table("yi,sei,direction", TWO + ",{}", LOG, SE, [1, -1, 1]), {}, '"direction": 1, -1'),
        (table("MD,se,unit", TWO + ",{}", LOG, SE, ["kg", "lb", "kg"]), {}, '"unit": kg, lb'),
        (table("yi,sei", TWO, LOG, SE) + " / RE Model,-0.25,0.14", {}, "summary of other rows"),
        (table("yi,sei", TWO, LOG, SE), {"reference": "drug"}, "do not name theirs"),
        ("study,dose,yi,vi / A,1,1,1 / A,2,2,2 / B,1,3,3", {}, 'differ in the column "dose"'),
        (PAIRS.replace("Drug", "diet"), {"covariates": "TE"}, "diet against placebo"),
        (PAIRS.replace("placebo", "diet"), {}, "both directions"),
        ("study,yi,vi / A,1,1 / A,2,2 / B,3,3 / B,4,4", {}, '"A" appears more than once'),
        (
            "study,yi,vi / Old,2,0.5 / A,1,1 / B,3,1 / New,-1,0.1 / C,0,0.2 / D,-2,0.2",
            {},
            '"Old" is the sum',
        ),
    ],
)
def test_what_is_ambiguous_names_its_cause(csv, text, options, message):
    with pytest.raises(mt.InputError, match=message):
        load_effects(csv(text), **options)


def test_hazard_ratios_beside_counts_are_pointed_out_and_can_be_chosen(csv):
    path = csv(table("ai,n1i,ci,n2i,HR,SE", "{},40,9,41," + TWO, [3, 4, 5], RATIO, SE))
    assert 'not the column "HR"; measure="HR"' in load_any(path).notes[0]
    np.testing.assert_allclose(load_any(path, measure="HR").table["yi"], LOG)
