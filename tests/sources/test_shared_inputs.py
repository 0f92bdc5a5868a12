"""Layouts that people use, kept beside the checkout with the right reading of each."""

import json

import pandas as pd
import pytest

import pymetatip as mt


def check(path, expected):
    arguments = expected.get("arguments", {})
    if "message_names" in expected:
        with pytest.raises(mt.InputError) as refusal:
            mt.read_arms(path)
        assert all(word in str(refusal.value) for word in expected["message_names"])
    elif "arms" in expected:
        assert sorted(mt.read_arms(path).to_numpy().tolist()) == sorted(expected["arms"])
    elif "people" in expected:
        arms = mt.read_arms(path)
        assert [arms["n"].sum(), arms["study"].nunique()] == [
            expected["people"],
            expected["studies"],
        ]
    elif "pooled_between" in expected:
        low, high = expected["pooled_between"]
        assert low < mt.tipping_point(path, **arguments).original["median"][0] < high
    else:
        without = pd.read_csv(path).drop(columns=expected["bos_as_without"])
        found, wanted = (mt.borrowing_of_strength(t, **arguments).summary for t in (path, without))
        pd.testing.assert_frame_equal(found, wanted)


def test_every_file_is_read_rightly(shared):
    folder = shared / "inputs"
    readings = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    assert {p.name for p in folder.iterdir()} - {"README.md", "expected.json"} == set(readings)
    for name, expected in readings.items():
        try:
            check(folder / name, expected)
        except BaseException as error:
            error.add_note(f"Reading {name}")
            raise
