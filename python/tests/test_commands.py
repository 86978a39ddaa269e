"""Keywords, and `open`, `resume`, `sweep`, `batch` and `exact`."""

import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import manychain
from manychain import _core, _keywords
from support import (
    DATA,
    ROOT,
    SCHOOLS,
    SCHOOLS_DATA,
    assert_same_draws,
    command,
    gamma3,
    multiplicative,
    normal,
    stored,
    trial,
)


def test_the_stubs_list_every_flag():
    sample, resume = map(set, _core.keywords())
    own = _keywords.FunctionKeywords.__annotations__.keys()
    assert _keywords.SampleKeywords.__annotations__.keys() - own == sample - {"model"} | {"config"}
    assert _keywords.ResumeKeywords.__annotations__.keys() - own == resume | {"proposal"}


def test_the_extensions_stub_matches_it():
    check = [
        sys.executable,
        "-m",
        "mypy.stubtest",
        "--mypy-config-file=mypy.ini",
        "manychain._core",
    ]
    subprocess.run(check, cwd=ROOT, check=True)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"chain": 4}, "did you mean `chains`"),
        ({"draws": -1}, "whole number"),
        ({"threads": 0}, "--threads"),
        ({"scale": float("inf")}, "finite"),
        ({"save_warmup": True}, "give `out`"),
        ({"init": [1.0]}, "by name"),
        ({"gradient": True}, "log_density"),
    ],
)
def test_a_bad_keyword_is_named(keywords, words):
    with pytest.raises(manychain.Error, match=words):
        manychain.sample(DATA / "quartic.stan", **keywords)


def test_nested_keywords_are_the_flags():
    run = {"proposal": "gibbs", "draws": 20, "seed": 1, "no_summary": True, "data": SCHOOLS_DATA}
    blocks, init = [["mu", "tau"], "z"], {"mu": 1, "z": np.arange(8) / 8}
    nested = manychain.sample(SCHOOLS, blocks=blocks, init=init, **run)
    starts = ["mu=1", *(f"z[{k + 1}]={k / 8}" for k in range(8))]
    flat = manychain.sample(SCHOOLS, blocks=["mu,tau", "z"], init=starts, **run)
    assert len(nested.info["blocks"]) == 2
    assert_same_draws(nested, flat)


def test_a_run_is_opened_and_repeated_from_its_folder(tmp_path):
    fit = manychain.sample(DATA / "quartic.stan", out=tmp_path, df=float("inf"), seed=5)
    assert manychain.open(tmp_path).info["parameters"] == fit.info["parameters"]
    assert_same_draws(manychain.sample(config=tmp_path), fit)


def test_resume_needs_the_same_data_again(tmp_path):
    run = {"formula": "y ~ x", "family": "gaussian", "seed": 1}
    manychain.sample(data=trial(), draws=100, out=tmp_path, **run)
    with pytest.raises(manychain.Error, match="give the same `data` again"):
        manychain.resume(tmp_path, draws=150)
    with pytest.raises(manychain.Error, match="have changed"):
        manychain.resume(tmp_path, draws=150, data=trial(91))
    longer = manychain.resume(tmp_path, draws=150, data=pd.DataFrame(trial()))
    assert_same_draws(longer, manychain.sample(data=trial(), draws=150, **run))


def test_resume_needs_the_same_functions_again(tmp_path):
    functions = {"log_density": gamma3, "proposal": multiplicative}
    run = {"init": {"rate": 1}, "seed": 1, **functions}
    manychain.sample(draws=30, out=tmp_path, no_summary=True, **run)
    for wrong, words in [
        ({}, "give `log_density` again"),
        ({"log_density": gamma3}, "changed"),
        (functions | {"log_density": normal}, "`log_density` has changed"),
    ]:
        with pytest.raises(manychain.Error, match=words):
            manychain.resume(tmp_path, draws=60, **wrong)
    longer = manychain.resume(tmp_path, draws=60, **functions)
    assert_same_draws(longer, manychain.sample(draws=60, no_summary=True, **run))


def test_a_sweep_equals_the_commands(tmp_path):
    program = DATA / "quartic.stan"
    printed = command("sweep", program, "--scales", "0.1,2,50", "--seed", 1, "--json")
    sweep = manychain.sweep(program, scales=np.array([0.1, 2, 50]), seed=1)
    assert sweep.table["esjd"].tolist() == [row["esjd"] for row in printed["rows"]]
    assert sweep.best["scale"] == 2
    assert "crawls" in sweep._repr_html_()
    assert "<svg" in sweep.report(tmp_path / "sweep.html").read_text()


@pytest.mark.parametrize(("out", "page"), [("a.parquet", "a.report.html"), ("a", "a/report.html")])
def test_a_sweeps_page_goes_where_the_command_puts_it(out, page, tmp_path):
    manychain.sweep(DATA / "quartic.stan", scales=[2], seed=1, out=tmp_path / out, report=True)
    assert list(tmp_path.rglob("*.html")) == [tmp_path / page]


def test_a_sweep_takes_a_python_proposal():
    run = {"log_density": gamma3, "init": 1, "proposal": multiplicative, "seed": 1, "draws": 300}
    assert manychain.sweep(scales=[0.02, 1.5, 60], **run).best["scale"] == 1.5


def test_a_batch_of_frames_equals_the_commands_of_a_file(tmp_path):
    pd.DataFrame(trial()).to_csv(tmp_path / "trial.csv", index=False)
    jobs = tmp_path / "jobs.toml"
    jobs.write_text('[[job]]\ndata = "trial.csv"\nformula = "y ~ x"\nby = "dose"\n')
    printed = command("batch", jobs, "--out", tmp_path / "a", "--json")
    entry = {"name": "trial", "data": pd.DataFrame(trial()), "formula": "y ~ x", "by": "dose"}
    held = manychain.batch({"job": [entry]}, out=tmp_path / "b")
    means = [row["mean"] for job in printed["jobs"] for row in job["parameters"]]
    assert held.summary()["mean"].tolist() == means
    from_file = manychain.batch(jobs, out=tmp_path / "c", threads=1)
    assert_same_draws(held["trial-low"], from_file["trial-low"])


def test_a_varied_value_means_what_the_keyword_does(tmp_path):
    run = {"proposal": "gibbs", "draws": 20, "seed": 1, "no_summary": True}
    nested = {"blocks": [["mu", "tau"], "z"], "init": {"z": np.ones(8)}, "data": SCHOOLS_DATA}
    vary = {key: [value] for key, value in (nested | {"seed": 1}).items()}
    done = manychain.batch({"job": [{"model": SCHOOLS, "vary": vary, **run}]}, out=tmp_path)
    (job,) = done.jobs
    assert_same_draws(stored(Path(job["out"])), manychain.sample(SCHOOLS, **nested, **run))


def test_vary_takes_a_generator_of_data_but_no_single_value(tmp_path):
    def jobs(data):
        return {"job": [{"formula": "y ~ x", "vary": {"data": data}}]}

    done = manychain.batch(jobs(trial(rows) for rows in range(30, 34)), out=tmp_path)
    assert [job["rows_used"] for job in done.info["jobs"]] == [30, 31, 32, 33]
    for single in "trial.csv", trial(), pd.DataFrame(trial()):
        with pytest.raises(manychain.Error, match="must be a list"):
            manychain.batch(jobs(single), out=tmp_path)


def test_a_failed_job_warns_and_stops_no_other(tmp_path):
    jobs = [{"name": "good", "data": SCHOOLS_DATA}, {"name": "bad", "data": {"J": 8}}]
    with pytest.warns(manychain.ConvergenceWarning, match="1 of 2 jobs"):
        done = manychain.batch({"defaults": {"model": SCHOOLS}, "job": jobs}, out=tmp_path)
    assert done.jobs["status"].tolist() == ["done", "failed"]
    assert "good" in done.report().read_text()


def test_exact_gives_fractions():
    assert manychain.exact(DATA / "grid.toml")["mean"] == Fraction(95, 154)
    assert manychain.exact(DATA / "grid.toml", no_hastings=True)["mean"] == Fraction(127, 218)
