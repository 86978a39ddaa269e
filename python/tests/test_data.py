"""Data frames and dicts."""

import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import manychain
from support import DATA, DOSES, SCHOOLS, SCHOOLS_DATA, assert_same_draws, trial


def fit_to(data, formula="y ~ .", **keywords):
    return manychain.sample(formula=formula, data=data, family="gaussian", seed=1, **keywords)


def with_levels(levels=DOSES):
    return pd.DataFrame(trial()).astype({"dose": pd.CategoricalDtype(levels)})


def from_duckdb():
    query = "select y, x, dose::enum('low', 'medium', 'high') as dose from source"
    return duckdb.from_arrow(pa.table(trial())).query("source", query)


ORDERED = {
    "pandas": with_levels,
    "pandas with an index": lambda: with_levels().set_index(pd.Index(range(5, 185, 2), name="id")),
    "pandas with an unused level": lambda: with_levels(["none", *DOSES]),
    "polars": lambda: pl.DataFrame(trial()).cast({"dose": pl.Enum(DOSES)}),
    "pyarrow in slices": lambda: pa.Table.from_batches(pa.table(with_levels()).to_batches(7)),
    "duckdb": from_duckdb,
    "dict of pandas": lambda: dict(with_levels().items()),
    "dict of polars": lambda: pl.DataFrame(trial()).cast({"dose": pl.Enum(DOSES)}).to_dict(),
}


@pytest.mark.parametrize("kind", ORDERED)
def test_categories_keep_their_order(kind):
    fit = fit_to(ORDERED[kind]())
    assert fit.keys() == ["(Intercept)", "x", "dosemedium", "dosehigh", "sigma"]
    columns = trial()
    dummies = [np.equal(columns["dose"], level) for level in DOSES[1:]]
    design = np.column_stack([np.ones(90), columns["x"], *dummies])
    summary, exact = fit.summary(), np.linalg.lstsq(design, columns["y"])[0]
    assert np.all(abs(summary["mean"][:4] - exact) < 4.5 * summary["mcse_mean"][:4])


@pytest.mark.parametrize(
    "convert",
    [dict, pd.DataFrame, pl.DataFrame, lambda c: pl.DataFrame(c).cast({"dose": pl.Categorical})],
)
def test_text_is_read_as_in_a_file(convert, tmp_path):
    pd.DataFrame(trial()).to_csv(tmp_path / "trial.csv", index=False)
    assert_same_draws(fit_to(convert(trial())), fit_to(tmp_path / "trial.csv"))


def test_declared_categories_may_be_numbers_or_intervals():
    frame = pd.DataFrame(trial())
    frame["dose"] = pd.Categorical(np.arange(90) % 3, [2, 0, 1])
    frame["band"] = pd.cut(frame.pop("x"), [-9, 0, 9])
    before = frame.copy()
    assert fit_to(frame).keys()[1:-1] == ["dose0", "dose1", "band(0, 9]"]
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    "gap",
    [
        lambda x: [None, *x[1:]],
        lambda x: np.ma.masked_array(x, np.arange(90) == 0),
        lambda x: pd.Series([pd.NA, *x[1:]], dtype="Float64"),
        lambda x: np.r_[np.nan, x[1:]],
    ],
)
def test_a_row_with_a_gap_is_dropped_with_a_notice(gap, caplog):
    columns = trial()
    fit = fit_to(columns | {"x": gap(columns["x"])})
    assert_same_draws(fit, fit_to({name: cells[1:] for name, cells in columns.items()}))
    assert fit.info["notices"][0] in caplog.text


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(trial()).assign(mixed=[1, "a"] * 45, wave=1j, things=[object()] * 90),
        pl.DataFrame(trial()).with_columns(empty=None, wide=pl.lit(1, pl.Int128)),
        trial() | {"mixed": [1, "a"] * 45},
    ],
)
def test_an_odd_column_spoils_no_other(frame):
    assert_same_draws(fit_to(frame, "y ~ x"), fit_to(trial(), "y ~ x"))


def test_no_arrow_library_is_needed():
    script = """
import sys
sys.modules.update(pyarrow=None, polars=None, duckdb=None)
import manychain
assert "numpy" not in sys.modules
import pandas
g = pandas.Categorical(["b", "a", None] * 9, ["b", "a"])
flag = pandas.array([True, False, False, True, None, True, False, True, False] * 3)
frame = pandas.DataFrame({"y": [k * k % 7 for k in range(27)], "g": g, "flag": flag})
fit = manychain.sample(formula="y ~ .", data=frame, seed=1)
print(list(fit.summary().to_pandas().index), fit.info["rows_used"])
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed == "['(Intercept)', 'ga', 'flagTRUE', 'sigma'] 15\n"


def test_a_program_takes_a_frame_and_a_dict_together():
    frame = pl.DataFrame({"y": SCHOOLS_DATA["y"]})
    parts = [
        frame,
        {"sigma": pd.Series(SCHOOLS_DATA["sigma"]), "J": np.array(8.0), "unused": object()},
    ]
    whole = manychain.density(SCHOOLS, data=DATA / "eight_schools.json", at=np.ones(10))
    (found,) = manychain.density(SCHOOLS, data=parts, at=np.ones(10))
    assert (found.log_density, found.values) == (whole[0].log_density, whole[0].values)
    assert found.values["tau"] == pytest.approx(np.e)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (pl.LazyFrame(trial()), "LazyFrame"),
        (trial() | {"x": [1.0]}, "`x` has 1 values, but `y` has 90"),
        (trial() | {"x": np.ones((90, 2))}, r"`x` has the shape \(90, 2\)"),
        (trial() | {"x": [1, "a"] * 45}, "`x` looks numeric but has `a`"),
        (trial() | {"x": np.arange(90).astype("M8[ns]")}, "a date or a time"),
        (pd.DataFrame(trial() | {"x": [1, "a"] * 45}), "`x` looks numeric but has `a`"),
        (pd.DataFrame(trial() | {"x": pd.period_range("2020", periods=90, freq="D")}), "a date"),
        ({}, "no columns"),
    ],
)
def test_bad_tables_are_refused_by_cause(data, words):
    with pytest.raises(manychain.Error, match=words):
        fit_to(data)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"y": np.ones(7)}, "`y` .* a list of 7"),
        ({"J": 8.5}, "J is 8.5"),
        ({"y": [None] * 8}, r"y\[1\] is null"),
    ],
)
def test_bad_variables_are_refused_by_name(change, words):
    with pytest.raises(manychain.Error, match=words):
        manychain.sample(SCHOOLS, data=SCHOOLS_DATA | change)
