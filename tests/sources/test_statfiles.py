import gzip
import sys

import pandas as pd
import pyreadstat
import pytest

from reliability_checks.errors import DataError
from reliability_checks.sources.source import InputFile, Request
from reliability_checks.sources.statfiles import open_statfile
from tests.sources.reading import cells, saved

FRAME = pd.DataFrame({"ITEM": [1, 1, 2], "RATER": ["a", "b", "a"], "RATING": [1, 2.5, None]})
TABLE = {"ITEM": ["1", "1", "2"], "RATER": ["a", "b", "a"], "RATING": ["1", "2.5", None]}
WRITERS = {
    "r.sav": pyreadstat.write_sav,
    "r.zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "r.por": pyreadstat.write_por,
    "r.dta": pyreadstat.write_dta,
    "R.XPT": pyreadstat.write_xport,
}


def opened(path):
    return open_statfile(InputFile(path.name, path), Request())


@pytest.mark.parametrize("name", WRITERS)
def test_each_format(tmp_path, name):
    WRITERS[name](FRAME, tmp_path / name)
    assert cells(opened(tmp_path / name)) == TABLE
    assert cells(opened(tmp_path / name), "RATING", "ITEM")["RATING"] == TABLE["RATING"]
    packed = saved(tmp_path, f"{name}.gz", gzip.compress((tmp_path / name).read_bytes()))
    assert cells(opened(packed.path)) == TABLE


@pytest.mark.parametrize("name", ["r.sav", "r.dta", "R.XPT"])
def test_the_content_says_which_format_it_is(tmp_path, name):
    WRITERS[name](FRAME, tmp_path / "delivery")
    assert cells(opened(tmp_path / "delivery")) == TABLE


def test_single_precision_reads_as_it_was_typed(tmp_path):
    frame = pd.DataFrame({"rating": [0.1, 5.1, 3, None]}, dtype="float32")
    frame.to_stata(tmp_path / "r.dta", write_index=False)
    assert cells(opened(tmp_path / "r.dta")) == {"rating": ["0.1", "5.1", "3", None]}


def test_spss_labels_and_missing_codes(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"rater": ["a", "b", "?", "a"], "rating": [1, 2, 9, 98]}),
        tmp_path / "r.sav",
        variable_value_labels={"rating": {1: "low", 2: "high", 9: "refused"}, "rater": {"a": "A"}},
        missing_ranges={"rating": [9, {"lo": 90, "hi": 99}], "rater": ["?"]},
    )
    source = opened(tmp_path / "r.sav")
    assert cells(source) == {"rater": ["a", "b", None, "a"], "rating": ["1", "2", None, None]}
    assert source.value_labels == {0: {"a": "A"}, 1: {"1": "low", "2": "high"}}


def test_stata_labels_and_missing_codes(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"rating": [1, 2, "a"]}),
        tmp_path / "r.dta",
        variable_value_labels={"rating": {1: "low", 2: "high", "a": "refused"}},
        missing_user_values={"rating": ["a"]},
    )
    source = opened(tmp_path / "r.dta")
    assert cells(source) == {"rating": ["1", "2", None]}
    assert source.value_labels == {0: {"1": "low", "2": "high"}}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("share", [0, 0.1, 0.77])
def test_a_file_cut_short_is_refused(tmp_path, name, share):
    path = tmp_path / name
    WRITERS[name](pd.concat([FRAME] * 300), path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(DataError, match=name):
        cells(opened(path))


def test_stata_cut_in_its_labels_is_refused(tmp_path):
    path = tmp_path / "r.dta"
    pyreadstat.write_dta(FRAME, path, variable_value_labels={"ITEM": {1: "first"}})
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(DataError, match="cut short"):
        opened(path)


def test_the_extra_is_named_when_absent(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(DataError, match=r"install .\.\[statfiles\]"):
        opened(saved(tmp_path, "r.sav", b"").path)
