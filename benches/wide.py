"""Times default runs of many kinds and sizes through each interface, and prints Markdown.

Run `scripts/test` first, which builds all three. Exits with 1 if a run fails.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from harness.common import CORES, ROOT, print_header, print_row
from harness.process import Command, Run, RunError, execute, machine

Keywords = dict[str, object]

MANY_CORES = (16, 64)

IN_PYTHON = """import json, sys, time
from manychain import sample
began = time.perf_counter()
sample(**json.loads(sys.argv[1]), quiet=True)
print(time.perf_counter() - began)"""

PREDICTIONS = """data { int N; } parameters { real mu; real<lower=0> sigma; }
model { mu ~ normal(0, 1); sigma ~ lognormal(0, 0.3); }
generated quantities { array[N] real y = normal_rng(rep_vector(mu, N), sigma); }"""

RANDOM_WALK = """data { int N; } parameters { vector[N] x; }
model { x[1] ~ normal(0, 1); x[2:] ~ normal(0.5 * x[:N - 1], 1); }"""


def regression(family: str, rows: int, columns: int, levels: int, folder: Path) -> Keywords:
    """`columns` coefficients, the intercept included, and a factor if it has `levels`."""
    rng = np.random.default_rng(rows + columns)
    table: dict[str, Any] = {f"x{j}": rng.standard_normal(rows) for j in range(1, columns)}
    eta = 0.3 + sum(table.values()) * 0.5 / np.sqrt(columns)
    if levels:
        level = np.arange(rows) % levels
        table["g"], eta = np.char.add("g", level.astype(str)), eta + np.sin(level) / 3
    table["y"] = {
        "gaussian": lambda: rng.normal(eta),
        "poisson": lambda: rng.poisson(np.exp(eta)),
        "binomial": lambda: (rng.logistic(size=rows) < eta).astype(int),
        "negative-binomial": lambda: rng.poisson(np.exp(eta) * rng.gamma(2, 0.5, rows)),
    }[family]()
    rounded = {name: x.round(4) if x.dtype == float else x for name, x in table.items()}
    pyarrow.csv.write_csv(pa.table(rounded), folder / "data.csv")
    return {"data": str(folder / "data.csv"), "formula": "y ~ .", "family": family}


def program(text: str, size: int, folder: Path) -> Keywords:
    (folder / "model.stan").write_text(text)
    (folder / "data.json").write_text(json.dumps({"N": size}))
    return {"model": str(folder / "model.stan"), "data": str(folder / "data.json")}


def shipped(name: str, flags: Keywords, _: Path) -> Keywords:
    path = ROOT / "data" / name
    data = {"data": str(path.with_suffix(".json"))} if path.with_suffix(".json").exists() else {}
    if path.suffix == ".csv":
        return {"data": str(path), "formula": "mdvis ~ .", "family": "poisson", **flags}
    return {"model": str(path), **data, **flags}


def cases() -> Iterator[tuple[str, Callable[[Path], Keywords]]]:
    yield "the quartic", partial(shipped, "quartic.stan", {})
    yield "a state space", partial(shipped, "grid.toml", {})
    for family in ("gaussian", "poisson", "binomial", "negative-binomial"):
        yield f"{family}, 30 x 2", partial(regression, family, 30, 2, 0)
        yield f"{family}, 100,000 x 10", partial(regression, family, 100_000, 10, 0)
    yield "poisson, 10,000,000 x 5", partial(regression, "poisson", 10_000_000, 5, 0)
    yield "binomial, 20,000 x 500", partial(regression, "binomial", 20_000, 500, 0)
    yield "poisson, 50,000 rows, 1,000 levels", partial(regression, "poisson", 50_000, 2, 1000)
    for proposal in ("auto", "walk", "uniform", "mala", "hmc", "gibbs"):
        yield f"RAND, `{proposal}`", partial(shipped, "randhie.csv", {"proposal": proposal})
    for chains in (4, 10_000):
        yield f"RAND, {chains:,} chains", partial(shipped, "randhie.csv", {"chains": chains})
    yield "free throws, `prior`", partial(shipped, "free_throws.stan", {"proposal": "prior"})
    yield "eight schools", partial(shipped, "eight_schools.stan", {})
    yield "a change point", partial(shipped, "change_point.stan", {})
    yield "a mixture with 100 labels", partial(shipped, "mixture.stan", {})
    yield "1,000 generated quantities", partial(program, PREDICTIONS, 1000)
    yield "a series of 2,000 parameters", partial(program, RANDOM_WALK, 2000)


def quickest(run: Callable[[], Run]) -> Run:
    """The best of three, unless a run takes over two seconds."""
    first = run()
    return first if first.wall > 2 else min(first, run(), run(), key=lambda each: each.wall)


def serial_share(run: Run) -> float:
    """The share of a run's work during which the other cores stood idle."""
    return min(1.0, max(0.0, (CORES * run.wall - run.cpu) / max(CORES - 1, 1) / run.cpu))


def predicted_gain(alone: Run, serial: float, cores: int) -> float:
    """Amdahl's law, if the chains fill a core for every 8, and the 32 pilots fill 4."""
    seconds = alone.output["seconds"]
    most = {"warmup": 4, "sampling": max(1, alone.output["chains"] // 8)}
    phases = [key for key in seconds if key != "total"]
    shared = sum(seconds[key] / min(cores, most.get(key, cores)) for key in phases)
    return float(1 / (serial + (1 - serial) * shared / seconds["total"]))


def measure(name: str, keywords: Keywords, release: Path, out: Path) -> None:
    flags = [value if key == "model" else f"--{key}={value}" for key, value in keywords.items()]

    def command(*more: object) -> Run:
        shutil.rmtree(out, ignore_errors=True)
        return execute([release / "manychain", "sample", *flags, "--json", "--out", out, *more])

    script: Command = [sys.executable, "-c", IN_PYTHON, json.dumps(keywords)]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    whole, alone = quickest(command), quickest(partial(command, "--threads=1"))
    in_python = quickest(partial(execute, script, environment)).output
    in_rust = quickest(partial(execute, [release / "examples" / "in_memory", *flags])).wall
    phases = {key: value for key, value in whole.output["seconds"].items() if key != "total"}
    longest = max(phases, key=phases.__getitem__)
    serial = serial_share(whole)
    print_row(
        name + ("" if whole.output["verdict"] == "converged" else " (not converged)"),
        whole.output["proposal"],
        f"{longest} {phases[longest] / whole.wall:.0%}",
        *(f"{seconds:.3f}" for seconds in (whole.wall, in_python, in_rust)),
        f"{alone.wall / whole.wall:.2f}",
        f"{serial:.0%}",
        *(f"{predicted_gain(alone, serial, cores):.1f}" for cores in MANY_CORES),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the cases whose names contain this")
    parser.add_argument("--release", type=Path, default=ROOT / "target" / "release")
    args = parser.parse_args()
    print(f"{machine()}. Python and the library keep their draws in memory.\n")
    figures = ["Command, s", "Python, s", "Library, s", "Gain over one thread", "Serial share"]
    figures += [f"Predicted on {cores} cores" for cores in MANY_CORES]
    print_header(["Case", "Proposal", "Longest phase"], figures)
    passed = True
    for name, make in (case for case in cases() if args.only in case[0]):
        with tempfile.TemporaryDirectory() as folder:
            try:
                measure(name, make(Path(folder)) | {"seed": 1}, args.release, Path(folder) / "run")
            except RunError as error:
                print_row(name, f"**failed:** {error}")
                passed = False
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
