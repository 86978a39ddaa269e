"""Runs the code in the docs."""

import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import manychain
from support import DATA, ROOT, SCHOOLS, SCHOOLS_DATA

RSCRIPT = os.environ.get("RSCRIPT", "Rscript")


def code(page, language):
    text = (ROOT / "docs" / page).read_text()
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL))


@pytest.fixture(autouse=True)
def beside_the_data(tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(DATA)
    monkeypatch.chdir(tmp_path)


def test_the_python_page():
    with ThreadPoolExecutor(2) as client:
        names = {"client": client}
        exec(code("python.md", "python"), names)
    assert names["fit"].chains == 1024
    assert names["done"].jobs["verdict"].tolist() == ["converged"] * 2


def test_the_recipes_agree_with_the_fit():
    names = {}
    exec(code("recipes.md", "python"), names)
    fit, theta = names["fit"], names["fit"]["theta"]
    assert names["chance"] == pytest.approx((theta[..., 0] > theta[..., 2]).mean())
    np.testing.assert_allclose([row[1] for row in names["by_chain"]], fit["mu"].mean(axis=1))
    np.testing.assert_allclose(names["effects"]["mean"], theta.mean(axis=(0, 1)))
    assert np.array_equal(names["first_chain"], fit["mu"][0])
    assert np.array_equal(names["school_a"], theta[..., 0])


def has_posterior():
    needs = "library(posterior); library(nanoparquet)"
    command = [RSCRIPT, "-e", needs]
    return shutil.which(RSCRIPT) and subprocess.run(command, capture_output=True).returncode == 0


def test_rs_posterior_sees_the_chains_and_arrays_of_an_extended_sharded_run():
    if not has_posterior():
        pytest.skip("needs Rscript, with the packages posterior and nanoparquet")
    run = {"data": DATA / "eight_schools.json", "chains": 12, "seed": 1, "out": "runs/schools"}
    for shard in "1/2", "2/2":
        manychain.sample(SCHOOLS, draws=100, shard=shard, no_summary=True, **run)
    fit = manychain.resume("runs/schools", draws=1000)
    printing = """
        cat("\\n", sprintf("%.17g", c(nchains(draws), niterations(draws), dim(theta),
            draws_of(theta, with_chains = TRUE)[150, 9, 3], unlist(table[2, -1]))))
    """
    script = code("recipes.md", "r") + printing
    printed = subprocess.run([RSCRIPT, "-"], input=script, text=True, capture_output=True)
    assert printed.returncode == 0, printed.stderr
    seen = [float(word) for word in printed.stdout.splitlines()[-1].split()]
    assert seen[:4] == [12, 1000, SCHOOLS_DATA["J"], fit["theta"][8, 149, 2]]
    ours = fit.summary().row("tau")
    figures = [ours[figure] for figure in ("mean", "rhat", "ess_bulk", "ess_tail")]
    np.testing.assert_allclose(seen[4:], figures, rtol=1e-6)
