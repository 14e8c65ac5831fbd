import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import reliability_checks as rc
from tests.builders import SHROUT_FLEISS
from tests.command import ROOT

WIDE = pd.DataFrame(SHROUT_FLEISS, columns=[*"abcd"]).rename_axis("item")
LONG = WIDE.reset_index().melt("item", var_name="rater", value_name="rating")
ICC = 0.289763779527559


@pytest.mark.parametrize(
    "frame",
    [
        LONG,
        LONG.astype("category"),
        LONG.astype({"rating": "float32"}).set_index(["item", "rater"]),
        LONG.assign(rating=[str(x) if x % 2 else float(x) for x in LONG.rating]),
        LONG.assign(item=pd.to_datetime(LONG.item, unit="D"), other=[object()] * 24),
        pl.from_pandas(LONG),
        pl.from_pandas(LONG).cast({"rater": pl.Categorical}),
        pa.Table.from_pandas(LONG),
    ],
)
def test_measure_takes_any_frame(frame, capsys):
    assert float(rc.measure(frame, "icc")) == pytest.approx(ICC)
    assert capsys.readouterr() == ("", "")


def test_measure_takes_the_keys_of_the_config():
    found = rc.measure(WIDE, "icc", layout="wide", type="consistency", range=(1, 10))
    assert round(found.estimate, 2) == 0.71
    assert found.to_frame().loc[0, "statistic"] == "ICC(C,1)"
    assert rc.measure(
        pd.DataFrame(SHROUT_FLEISS), "icc", layout="wide", raters=range(4)
    ).value == pytest.approx(ICC)


@pytest.mark.parametrize(
    ("frame", "keys", "error"),
    [
        (LONG, {"modell": "oneway"}, rc.ConfigError),
        (LONG, {"by": "rater"}, rc.ConfigError),
        (LONG, {"range": [1, 5]}, rc.DataError),
        (SHROUT_FLEISS[0], {}, rc.DataError),
        (LONG.iloc[:0], {}, rc.DataError),
        (LONG.assign(rating=3), {}, rc.UndefinedStatistic),
    ],
)
def test_measure_raises_when_there_is_no_estimate(frame, keys, error):
    with pytest.raises(error):
        rc.measure(frame, "icc", **keys)


def test_run_takes_a_frame_in_place_of_a_file_and_leaves_it_alone():
    frame = WIDE.rename_axis("target")
    before = frame.copy()
    result = rc.run(ROOT / "configs/pilot.yaml", data={"pilot": frame})
    assert (result.status, result.passed) == ("fail", False)
    assert result.to_frame().loc[0, "judges_needed"] == 209
    pd.testing.assert_frame_equal(frame, before)


def test_a_bad_config_is_a_result_that_has_not_passed():
    result = rc.run({"checks": []})
    assert (result.status, bool(result)) == ("error", False)
    assert "no checks" in result._repr_html_()


def test_markup_stays_text_in_a_notebook():
    config = {"checks": [{"name": "<b>x</b>", "statistic": "icc", "min": 0.8}]}
    page = rc.run(config, {"d": LONG})._repr_html_()
    assert "&lt;b&gt;x" in page
    assert "<b>" not in page


def test_judges_needed():
    assert (rc.judges_needed(0.5, 0.8), rc.judges_needed(0, 0.8)) == (4, None)
