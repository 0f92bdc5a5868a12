import subprocess

import pandas as pd
import pytest

import pymetatip as mt

MERS = mt.example("mers")
QUICK = {"model": "contrast", "progress": False, "reports": False, "cores": 1}


def by_source(review, column):
    return review.summary.sort_values("source")[["source", column]].to_numpy().tolist()


def test_a_folder_of_files(tmp_path):
    MERS.to_csv(tmp_path / "all.csv", index=False)
    MERS[:5].to_excel(tmp_path / "five.xlsx", index=False)
    two = pd.concat([MERS[:4].assign(outcome="x"), MERS[4:].assign(outcome="y")])
    two.to_csv(tmp_path / "two.csv", index=False)
    (tmp_path / "empty.csv").touch()
    (tmp_path / "protocol.docx").touch()
    review = mt.run_review(tmp_path, out=tmp_path / "out", **QUICK)
    summary = review.summary.sort_values(["source", "outcome"])
    assert summary["source"].tolist() == ["all.csv", "empty.csv", "five.xlsx", "two.csv", "two.csv"]
    assert summary["outcome"].tolist() == ["", "", "", "x", "y"]
    assert summary["studies"].fillna(0).tolist() == [8, 0, 5, 4, 4]
    assert "is empty" in summary["error"].iloc[1]
    assert "protocol.docx" in review.notes[0]
    with pytest.raises(mt.InputError, match="where the data are"):
        mt.run_review(tmp_path, out=tmp_path, **QUICK)


def test_a_list_or_a_dictionary_of_tables():
    assert by_source(mt.run_review([MERS, MERS[:3]], **QUICK), "studies") == [["1", 8], ["2", 3]]
    assert by_source(mt.run_review({"a": MERS}, **QUICK), "studies") == [["a", 8]]
    with pytest.raises(mt.InputError, match="list is empty"):
        mt.run_review([], **QUICK)


FITS = """
d <- metafor::escalc("RR", ai = tpos, bi = tneg, ci = cpos, di = cneg, data = metadat::dat.bcg)
fits <- list(all = metafor::rma(yi, vi, data = d), early = metafor::rma(yi, vi, data = d[1:6, ]))
"""


def test_each_fit_of_a_list_gives_what_it_does_alone(r):
    fits = r(f"{FITS} fits")
    review = mt.run_review(fits, **QUICK)
    alone = [mt.tipping_point(fit, model="contrast").original["median"][0] for fit in fits]
    assert by_source(review, "median") == [["all", alone[0]], ["early", alone[1]]]


def test_a_list_of_fits_from_r():
    script = f"""{FITS}
    review <- metatip::run_review(c(fits, list(d[1:3, ])), model = "contrast", cores = 1)
    with(review$summary, cat(sort(paste(source, studies, measure)), sep = ";"))
    cat(";", nrow(metatip::run_review(fits, model = "contrast", cores = 1)$summary), sep = "")
    """
    printed = subprocess.check_output(["Rscript", "-"], input=script, text=True)
    assert printed == "3 3 RR;all 13 RR;early 6 RR;2"
