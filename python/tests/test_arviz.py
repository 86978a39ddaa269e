"""Under ArviZ 0.x or 1.x, whichever is installed."""

import arviz
import numpy as np
import pytest

import manychain
from support import SCHOOLS, SCHOOLS_DATA, trial


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    run = {"proposal": "hmc", "chains": 32, "draws": 1000, "save_warmup": True}
    out = tmp_path_factory.mktemp("run")
    return manychain.sample(SCHOOLS, data=SCHOOLS_DATA, seed=1, out=out, **run)


def test_arvizs_summary_agrees_with_ours(fit):
    data = fit.to_arviz()
    theirs, ours = arviz.summary(data, round_to="none"), fit.summary()
    assert list(theirs.index[:3]) == ["mu", "tau", "z[0]"]
    for figure in "mean", "sd", "mcse_mean", "mcse_sd", "ess_bulk":
        np.testing.assert_allclose(theirs[figure].astype(float), ours[figure], rtol=1e-6)
    np.testing.assert_allclose(theirs["r_hat"].astype(float), ours["rhat"], rtol=1e-6)
    # ArviZ 1.x takes other tails by default.
    tails = arviz.ess(data, method="tail", prob=(0.05, 0.95))
    np.testing.assert_allclose(tails["theta"], ours["ess_tail"][-8:], rtol=1e-6)


def test_groups_dimensions_and_statistics_have_arvizs_names(fit):
    data = fit.to_arviz(dims={"theta": ["school"]}, coords={"school": list("ABCDEFGH")})
    assert data.posterior["z"].dims == ("chain", "draw", "z_dim_0")
    assert np.array_equal(data.posterior["theta"].sel(school="C"), fit["theta[3]"])
    names = {"lp", "acceptance_rate", "diverging", "n_steps", "energy"}
    assert set(data.sample_stats.data_vars) == names
    assert data.sample_stats["diverging"].dtype == bool
    assert data.warmup_posterior["theta"].shape == (32, fit.info["warmup"], 8)


def test_any_coefficients_name_gets_through():
    columns = trial()
    data = {"y": columns["y"], "draw": columns["x"]}
    fit = manychain.sample(formula="y ~ draw + I(1 / draw)", data=data, seed=1)
    expected = ["(Intercept)", "draw_", "I(1\N{DIVISION SIGN}draw)", "sigma"]
    assert list(fit.to_arviz().posterior.data_vars) == expected


def test_summarize_takes_arvizs_own_container(fit):
    again = manychain.summarize(fit.to_arviz()).summary()
    assert again["ess_bulk"].tolist() == fit.summary()["ess_bulk"].tolist()
