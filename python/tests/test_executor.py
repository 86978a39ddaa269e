"""Shards and jobs on a Dask cluster on loopback, and on the standard library's executors."""

import itertools
import multiprocessing
import os
import shutil
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import manychain
from support import DATA, SCHOOLS, SCHOOLS_DATA, assert_same_draws, command, normal, stored, trial

SCHOOLS_RUN = {"data": SCHOOLS_DATA, "chains": 70, "draws": 500, "seed": 1}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
        local_directory=str(tmp_path_factory.mktemp("workers")),
    )
    with cluster, Client(cluster) as client:
        yield client


def test_a_cluster_gives_the_local_draws_and_verdict(client):
    there = manychain.sample(SCHOOLS, executor=client, **SCHOOLS_RUN)
    here = manychain.sample(SCHOOLS, **SCHOOLS_RUN)
    assert_same_draws(there, here)
    assert (there.verdict, there.out) == ("converged", None)
    assert there.info["parameters"] == here.info["parameters"]


def test_killing_a_worker_in_mid_run_changes_no_draw(client, tmp_path):
    victim, steps = tmp_path / "victim", itertools.count()

    def fatal(points):
        # Only a shard's own chains number 50, so this is 700 steps after the pilots.
        if len(points) == 50 and next(steps) == 700:
            with suppress(FileExistsError), victim.open("x") as file:
                print(os.getpid(), file=file, flush=True)
                os.kill(os.getpid(), signal.SIGKILL)
        return -0.5 * (points * points).sum(axis=1)

    run = {"dimension": 2, "chains": 100, "draws": 1500, "proposal": "walk", "seed": 1}
    before = set(client.run(os.getpid).values())
    manychain.sample(log_density=fatal, executor=client, out=tmp_path / "run", **run)
    client.wait_for_workers(2)
    assert before - set(client.run(os.getpid).values()) == {int(victim.read_text())}
    assert_same_draws(stored(tmp_path / "run"), manychain.sample(log_density=normal, **run))


def test_a_closure_runs_on_a_cluster_and_its_exception_comes_back(client):
    run = {"dimension": 2, "draws": 500, "seed": 1, "log_density": lambda x: -(x * x).sum(axis=1)}
    assert_same_draws(manychain.sample(executor=client, shards=3, **run), manychain.sample(**run))
    with pytest.raises(ZeroDivisionError):
        manychain.sample(executor=client, **run | {"log_density": lambda x: 1 // 0})


def test_a_batch_on_a_cluster_equals_a_local_one_and_carries_on(client, tmp_path):
    def jobs(draws):
        defaults = {"formula": "y ~ x", "data": pd.DataFrame(trial()), "draws": draws}
        entries = [{"name": "by", "by": "dose"}, {"name": "bad", "formula": "y ~ absent"}]
        return {"defaults": defaults, "job": entries}

    with pytest.warns(manychain.ConvergenceWarning, match="1 of 4 jobs"):
        first = manychain.batch(jobs(200), out=tmp_path / "there", executor=client)
        again = manychain.batch(jobs(200), out=tmp_path / "there", executor=client)
        there = manychain.batch(jobs(300), out=tmp_path / "there", executor=client)
        here = manychain.batch(jobs(300), out=tmp_path / "here")
    assert again.info["jobs"] == first.info["jobs"]
    assert there.jobs["error"].tolist() == here.jobs["error"].tolist()
    assert there.summary().rows == here.summary().rows
    assert_same_draws(there["by-high"], here["by-high"])
    assert pd.read_parquet(there.table)["out"][0] == str(tmp_path / "there/jobs/by-high")


def test_workers_need_none_of_the_callers_files(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    (folder / "main.stan").write_text('#include "part.stan"\n')
    shutil.copy(SCHOOLS, folder / "part.stan")
    (folder / "y.csv").write_text("y\n" + "\n".join(map(str, SCHOOLS_DATA["y"])))
    (folder / "sigma.json").write_text(f'{{"sigma": {SCHOOLS_DATA["sigma"]}}}')

    class Elsewhere(ThreadPoolExecutor):
        def submit(self, *arguments):
            if folder.exists():
                folder.rename(tmp_path / "hidden")
            return super().submit(*arguments)

    run = SCHOOLS_RUN | {"data": [folder / "y.csv", folder / "sigma.json"]}
    with Elsewhere(2) as pool:
        manychain.sample(folder / "main.stan", executor=pool, out=tmp_path / "run", **run)
    (tmp_path / "hidden").rename(folder)
    command("resume", tmp_path / "run", "--draws", 600, "--json")
    whole = manychain.sample(folder / "main.stan", **run | {"draws": 600})
    assert_same_draws(stored(tmp_path / "run"), whole)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_pool_works_after_this_process_has_sampled():
    run = {"formula": "y ~ .", "data": trial(), "draws": 100, "no_summary": True}
    here = manychain.sample(**run)
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        there = manychain.sample(executor=pool, seed=here.seed, **run)
    assert_same_draws(there, here)
    assert (there.verdict, there.seed) == (None, here.seed)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"draws": None}, "needs `draws`"),
        ({"shards": 0}, "at least 1"),
        ({"shards": 9, "chains": 8}, "cannot fill 9 shards"),
        ({"max_time": 5}, "leave out `max_time`"),
        ({"out": DATA}, "already holds"),
    ],
)
def test_what_an_executor_cannot_do_is_refused(change, words, tmp_path):
    run = {"log_density": normal, "dimension": 1, "draws": 10, "out": tmp_path} | change
    with ThreadPoolExecutor(1) as pool, pytest.raises(manychain.Error, match=words):
        manychain.sample(executor=pool, **run)
    assert not any(tmp_path.iterdir())
