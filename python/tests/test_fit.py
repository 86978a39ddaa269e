"""A fit's arrays, tables and displays, and summaries of other draws."""

import gc
import pickle

import numpy as np
import pyarrow as pa
import pytest

import manychain
from support import DATA, SCHOOLS, SCHOOLS_DATA, assert_same_draws, normal, stored

PROGRAM = """
parameters { matrix[2, 3] m; }
model { to_vector(m) ~ normal([11, 21, 12, 22, 13, 23]', 0.01); }
generated quantities { int heads = bernoulli_rng(0.5); }
"""


@pytest.fixture(scope="module")
def fit():
    return manychain.sample(SCHOOLS, data=SCHOOLS_DATA, seed=1, chains=64)


def test_arrays_are_chains_by_draws_by_stans_indices(tmp_path):
    (tmp_path / "m.stan").write_text(PROGRAM)
    fit = manychain.sample(tmp_path / "m.stan", seed=1, out=tmp_path / "run")
    assert np.array_equal(fit["m"][5, 7].round(), [[11, 12, 13], [21, 22, 23]])
    assert fit["heads"].dtype == np.int32
    row = stored(fit.out).to_pandas().set_index([".chain", ".iteration"]).loc[6, 8]
    assert fit["m"][5, 7, 1, 2] == row["m[2,3]"]
    assert_same_draws(fit, stored(fit.out))
    with pytest.raises(KeyError, match="heads"):
        fit["tails"]


def test_an_array_with_gaps_keeps_its_elements():
    fit = manychain.sample(log_density=normal, dimension=3, keep=["x[1]", "x[3]"], seed=1)
    assert fit.keys() == ["x[1]", "x[3]"]


def test_a_table_shares_its_fits_memory_and_outlives_it():
    fit = manychain.sample(DATA / "quartic.stan", seed=1)
    table, expected = fit.to_arrow(), fit["x"].T.ravel()
    address = table["x"].chunk(0).buffers()[1].address
    assert fit.to_arrow()["x"].chunk(0).buffers()[1].address == address
    del fit
    gc.collect()
    assert np.array_equal(table["x"], expected)


def test_the_summary_is_a_table_for_any_library(fit):
    summary = fit.summary()
    assert summary.row("mu")["mean"] == pytest.approx(fit["mu"].mean(), rel=1e-12)
    assert pa.table(summary)["sd"].to_pylist() == summary["sd"].tolist()
    assert summary.to_pandas().loc["theta[8]", "rhat"] == summary.row("theta[8]")["rhat"]


def test_the_summary_answers_questions(fit):
    summary = fit.summary(derive="mu > 0", interval=0.5)
    assert summary.row("mu > 0")["mean"] == pytest.approx((fit["mu"] > 0).mean())
    assert summary.row("tau")["lower"] == pytest.approx(np.quantile(fit["tau"], 0.25))
    with pytest.raises(TypeError, match="draws"):
        fit.summary(draws=5)


def test_a_fit_can_be_pickled(fit):
    copy = pickle.loads(pickle.dumps(fit))
    assert copy.info == fit.info
    assert_same_draws(copy, fit)


def test_displays_show_the_verdict_and_keep_names_as_text():
    fit = manychain.sample(log_density=normal, names=["<script>"], seed=1)
    assert "Verdict: converged" in repr(fit)
    assert "&lt;script&gt;" in fit._repr_html_()
    assert "<script>" not in fit._repr_html_()
    assert "ess_bulk" in repr(fit.summary())


def test_the_report_of_draws_in_memory_has_the_exact_density(tmp_path):
    fit = manychain.sample(log_density=normal, names=["alpha"], seed=1)
    page = fit.report(tmp_path / "run.html").read_text()
    assert "alpha" in page and "exact density" in page and "not drawn" not in page
    with pytest.raises(manychain.Error, match="no folder"):
        fit.report()


def test_a_folders_report_follows_its_run(tmp_path):
    manychain.sample(DATA / "quartic.stan", seed=1, draws=345, out=tmp_path, report=True)
    assert "<dd>345</dd>" in (tmp_path / "report.html").read_text()
    manychain.resume(tmp_path, draws=456)
    assert "<dd>456</dd>" in (tmp_path / "report.html").read_text()


def test_a_bad_verdict_warns_at_the_callers_line():
    with pytest.warns(manychain.ConvergenceWarning, match="scale is too small") as caught:
        fit = manychain.sample(log_density=normal, dimension=1, scale=1e-3, draws=50, seed=1)
    assert fit.verdict == "not_converged"
    assert caught[0].filename == __file__


def test_summarize_gives_a_runs_own_figures_for_its_arrays(fit):
    again = manychain.summarize({"mu": fit["mu"], "theta": fit["theta"]}).summary()
    alone = manychain.summarize(fit["theta"].tolist()).summary()
    for figure in "mean", "q97.5", "mcse_sd", "ess_bulk", "ess_tail", "rhat":
        expected = fit.summary().row("theta[2]")[figure]
        assert again.row("theta[2]")[figure] == alone.row("x[2]")[figure] == expected


def test_summarize_finds_a_shifted_chain():
    draws = np.random.default_rng(1).normal(size=(4, 1000))
    assert manychain.summarize(draws).verdict == "converged"
    draws[2] += 1
    with pytest.warns(manychain.ConvergenceWarning):
        assert manychain.summarize(draws).verdict == "not_converged"


@pytest.mark.parametrize(
    ("draws", "words"),
    [
        (np.zeros(9), "for one chain"),
        (np.zeros((0, 9)), "must be numbers"),
        ({}, "no draws"),
        ({"a": np.zeros((2, 9)), "b": np.zeros((9, 2))}, r"`b` has .* \(9, 2\)"),
    ],
)
def test_summarize_names_a_wrong_shape(draws, words):
    with pytest.raises(manychain.Error, match=words):
        manychain.summarize(draws)
