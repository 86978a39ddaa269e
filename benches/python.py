"""What the Python package costs, and how it compares with emcee and ArviZ.

After `scripts/test`, which builds the extension and the binary:

    .venv/bin/pip install -r benches/requirements.txt  # Numba, which makes ArviZ faster
    PYTHONPATH=python .venv/bin/python benches/python.py
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import arviz
import emcee
import numpy as np
import pandas

import manychain
from harness.common import ROOT, WALK_CHAINS, Array, print_header, print_row, timed
from harness.workloads import SUMMARY_SHAPE, write_draws, write_poisson

QUARTIC_VARIANCE = 0.675978  # 2 Gamma(3/4) / Gamma(1/4)


def race(entrants: dict[str, Callable[[], Any]], repeats: int) -> dict[str, tuple[Any, float]]:
    """Each one's last answer and median time. They take turns, after one run that is not timed."""
    rounds = [{name: timed(run) for name, run in entrants.items()} for _ in range(repeats + 1)]
    return {
        name: (answer, statistics.median(each[name][1] for each in rounds[1:]))
        for name, (answer, _) in rounds[-1].items()
    }


def overhead(folder: Path, binary: Path, draws: int, repeats: int) -> None:
    """All write the same run folder, and summarise it."""
    file = folder / "poisson1k.csv"
    write_poisson(file, 1000)
    frame = pandas.read_csv(file)
    run: dict[str, Any] = {"formula": "y ~ .", "family": "poisson", "seed": 1, "draws": draws}

    def process(*command: str | Path) -> Any:
        with TemporaryDirectory(dir=folder) as out:
            return json.loads(subprocess.check_output([*command, out]))["parameters"]

    def call() -> Any:
        with TemporaryDirectory(dir=folder) as out:
            return manychain.sample(data=frame, out=out, quiet=True, **run).info["parameters"]

    flags = [f"--{key}={value}" for key, value in run.items()]
    words = "sample", f"--data={file}", *flags, "--json", "--quiet", "--out"
    script = (
        "import json, sys, manychain; print(json.dumps("
        f"manychain.sample(data={str(file)!r}, out=sys.argv[1], quiet=True, **{run}).info))"
    )
    results = race(
        {
            "The binary": lambda: process(binary, *words),
            "`sample` on a data frame": call,
            "A script, with Python's start and imports": lambda: process(
                sys.executable, "-c", script
            ),
            "The package's command": lambda: process(sys.executable, "-m", "manychain", *words),
        },
        repeats,
    )
    expected, base = results["The binary"]
    print_header([f"poisson1k, {draws} draws"], ["Seconds", "Added", "Same summary"])
    for name, (answer, seconds) in results.items():
        print_row(name, f"{seconds:.3f}", f"{seconds / base - 1:+.1%}", answer == expected)


def quartic(points: Array) -> Array:
    square = points[:, 0] * points[:, 0]
    return -0.25 * square * square


def against_emcee(steps: int, repeats: int) -> None:
    """Both call one vectorised function, on as many chains, and keep every step in memory."""
    starts = np.random.default_rng(1).normal(size=(WALK_CHAINS, 1))

    def theirs(move: Any) -> Array:
        sampler = emcee.EnsembleSampler(WALK_CHAINS, 1, quartic, vectorize=True, moves=move)
        sampler.run_mcmc(starts, steps)
        return np.asarray(sampler.get_chain())

    def ours(no_summary: bool) -> Array:
        walk: dict[str, Any] = {"proposal": "walk", "scale": 1, "warmup": 0, "quiet": True}
        walk |= {"chains": WALK_CHAINS, "draws": steps, "no_summary": no_summary}
        return manychain.sample(log_density=quartic, dimension=1, seed=1, **walk)["x"]

    results = race(
        {
            "emcee, stretch move": lambda: theirs(emcee.moves.StretchMove()),
            "emcee, Gaussian walk": lambda: theirs(emcee.moves.GaussianMove(1.0)),
            "manychain": lambda: ours(no_summary=True),
            "manychain, with its summary": lambda: ours(no_summary=False),
        },
        repeats,
    )
    best = min(seconds for name, (_, seconds) in results.items() if name.startswith("emcee"))
    figures = ["Million steps/s", "To emcee's best", f"Variance ({QUARTIC_VARIANCE:.3f})"]
    print_header([f"Quartic in NumPy, {WALK_CHAINS} chains"], figures)
    for name, (draws, seconds) in results.items():
        rate = WALK_CHAINS * steps / seconds / 1e6
        print_row(name, f"{rate:.2f}", f"{best / seconds:.1f}", f"{draws.var():.3f}")


def against_arviz(folder: Path, repeats: int) -> None:
    write_draws(folder / "draws.parquet")
    table = pandas.read_parquet(folder / "draws.parquet").drop(columns=["chain", "draw"])
    draws = np.ascontiguousarray(table.to_numpy()).reshape(SUMMARY_SHAPE)
    data = manychain.summarize(draws).to_arviz()
    results = race(
        {
            f"ArviZ {arviz.__version__}": lambda: arviz.summary(data, round_to="none"),
            "manychain": lambda: manychain.summarize(draws).summary(),
            "manychain, one thread": lambda: manychain.summarize(draws, threads=1).summary(),
        },
        repeats,
    )
    expected, base = next(iter(results.values()))
    shape = " x ".join(map(str, SUMMARY_SHAPE))
    print_header([f"Summary of {shape}"], ["Seconds", "Times faster", "Bulk ESS differs by"])
    for name, (summary, seconds) in results.items():
        gap = np.abs(summary["ess_bulk"] / np.asarray(expected["ess_bulk"], float) - 1).max()
        print_row(name, f"{seconds:.3f}", f"{base / seconds:.1f}", f"{gap:.0e}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "target" / "release" / "manychain")
    parser.add_argument("--draws", type=int, default=10_000, help="of poisson1k")
    parser.add_argument("--steps", type=int, default=5_000, help="of the quartic")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        overhead(Path(scratch), arguments.binary, arguments.draws, arguments.repeats)
        print()
        against_emcee(arguments.steps, arguments.repeats)
        print()
        against_arviz(Path(scratch), arguments.repeats)


if __name__ == "__main__":
    main()
