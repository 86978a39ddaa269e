"""Measures how manychain's time and memory grow, and prints Markdown. See README.md.

Needs GNU time. Exits with 1 if a run fails.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from harness.common import CORES, ROOT, print_header, print_row
from harness.process import Command, Run, RunError, build, execute, machine
from harness.regression import walk_scale
from harness.workloads import write_poisson

MIB = 2**20
CELLS = 16


def poisson_flags(data: Path, response: str = "y") -> Command:
    return ["--data", data, "--formula", f"{response} ~ .", "--family", "poisson"]


RANDHIE = poisson_flags(ROOT / "data" / "randhie.csv", "mdvis")


@dataclass(frozen=True)
class Cost:
    run: Run
    peak_mib: float

    def print(self, label: str, base: "Cost | None" = None) -> None:
        """One row, with its ratios to `base`."""
        cells = []
        for at, (value, digits) in enumerate(zip(self.figures(), (2, 2, 0), strict=True)):
            ratio = f" ({value / base.figures()[at]:.2f}x)" if base else ""
            cells.append(f"{value:,.{digits}f}{ratio}")
        busy = self.run.cpu / self.run.wall / CORES
        print_row(label, *cells, f"{busy:.0%}", f"{self.run.foreign_load:.2f}")

    def figures(self) -> tuple[float, float, float]:
        return self.run.wall, self.run.cpu, self.peak_mib


@dataclass(frozen=True)
class Bench:
    binary: Path
    folder: Path
    shrink: int  # divides every size

    @property
    def out(self) -> Path:
        return self.folder / "out"

    def measure(self, *arguments: object) -> Cost:
        # A child's peak memory starts at its parent's, so a small program has to be the parent.
        peak = self.folder / "peak"
        stopwatch = ["time", "--quiet", "--format=%M", f"--output={peak}"]
        run = execute([*stopwatch, self.binary, *arguments, "--json"])
        return Cost(run, int(peak.read_text()) / 1024)

    def fresh(self, *arguments: object) -> Cost:
        """Measures a command that writes a new `out`."""
        shutil.rmtree(self.out, ignore_errors=True)
        return self.measure(*arguments, "--out", self.out)

    def sample(self, *arguments: object) -> Cost:
        return self.fresh("sample", *arguments, "--seed", 1)

    def side_by_side(self, *arguments: object) -> Cost:
        """The slowest of as many runs of `sample` at once as there are cores."""
        benches = [replace(self, folder=self.folder / str(core)) for core in range(CORES)]
        for bench in benches:
            bench.folder.mkdir(exist_ok=True)
        with ProcessPoolExecutor(CORES) as pool:
            runs = [pool.submit(bench.sample, *arguments) for bench in benches]
        return max((run.result() for run in runs), key=lambda cost: cost.run.wall)

    def poisson(self, rows: int, predictors: int) -> Command:
        write_poisson(self.folder / "data.csv", rows, predictors)
        return poisson_flags(self.folder / "data.csv")

    def grow(self, unit: str, sizes: list[int], flags: Callable[[int], Command]) -> None:
        previous = None
        for size in (size // self.shrink for size in sizes):
            cost = self.sample(*flags(size))
            cost.print(f"{size:,} {unit}", previous)
            previous = cost


def memory(bench: Bench) -> None:
    """Ten times the draws of 256 chains with `--no-summary`, then the longer run's summary."""
    flags = [*bench.poisson(200, 2), "--chains", 256, "--no-summary"]
    bench.grow("draws", [10_000, 100_000], lambda draws: [*flags, "--draws", draws])
    stored = sum(part.stat().st_size for part in (bench.out / "draws").iterdir()) / MIB
    for budget in ("64MiB", "512MiB"):
        cost = bench.measure("summary", bench.out, "--memory", budget)
        cost.print(f"summary of {stored:,.0f} MiB, `--memory {budget}`")


def rows(bench: Bench) -> None:
    """Ten times the rows of a CSV file: 5 Poisson coefficients, 100 draws of 32 chains."""
    sizes = [100_000, 1_000_000, 10_000_000]
    bench.grow("rows", sizes, lambda n: [*bench.poisson(n, 4), "--chains", 32, "--draws", 100])


def chains(bench: Bench) -> None:
    """Ten times the chains: 1,000 draws each on the RAND data."""
    sizes = [100, 1_000, 10_000]
    bench.grow("chains", sizes, lambda count: [*RANDHIE, "--chains", count, "--draws", 1000])


def threads(bench: Bench) -> None:
    """All threads against one, the best of 5. Separate processes show what the machine allows."""
    walk = ["--proposal", "walk", "--shape", "laplace", "--thin", 20]
    quartic = [ROOT / "data" / "quartic.stan", "--scale", 1, "--thin", 200]
    for name, model, draws in (
        ("RAND", RANDHIE, 10_000),
        ("RAND, a walk", [*RANDHIE, *walk], 1000),
        ("RAND, `hmc`", [*RANDHIE, "--proposal", "hmc"], 1000),
        ("quartic, a walk", quartic, 10_000),
    ):
        flags = [*model, "--chains", 256, "--draws", draws // bench.shrink, "--threads"]
        rounds = [
            (bench.sample(*flags, CORES), bench.sample(*flags, 1), bench.side_by_side(*flags, 1))
            for _ in range(5)
        ]
        every, one, apart = (
            min(costs, key=lambda it: it.run.wall) for costs in zip(*rounds, strict=True)
        )
        every.print(f"{name}: {CORES} threads")
        one.print(f"{name}: 1 thread", every)
        apart.print(f"{name}: {CORES} such processes at once", every)


def batch(bench: Bench) -> None:
    """A batch of small regressions, 200 rows and 4 coefficients each, with default settings."""
    count = 300 // bench.shrink
    for index in range(count):
        write_poisson(bench.folder / f"site{index}.csv", 200, 3, seed=index)
    jobs = bench.folder / "jobs.toml"
    defaults = '[defaults]\nformula = "y ~ ."\nfamily = "poisson"\nseed = 1\n'
    jobs.write_text(f'{defaults}\n[[job]]\ndata = "site*.csv"\n')
    cost = bench.fresh("batch", jobs)
    converged = sum(job.get("verdict") == "converged" for job in cost.run.output["jobs"])
    cost.print(f"{count} jobs, {converged} converged")


def sweep(bench: Bench) -> None:
    """A sweep of 16 scales, against as many steps of 256 chains under `sample`."""
    for name, model, shape, best, steps in (
        ("RAND", RANDHIE, "laplace", walk_scale(10), 1000 // bench.shrink),
        ("quartic", [ROOT / "data" / "quartic.stan"], "identity", 2.0, 10_000 // bench.shrink),
    ):
        walk = [*model, "--proposal", "walk", "--shape", shape, "--chains", 256]
        scales = ",".join(f"{scale:.4g}" for scale in np.geomspace(best / 4, best * 2, CELLS))
        swept = bench.fresh("sweep", *walk, "--scales", scales, "--draws", steps, "--seed", 1)
        for flags in ([], ["--no-summary"]):
            plain = bench.sample(*walk, "--scale", best, "--draws", CELLS * steps, *flags)
            plain.print(f"{name}: `{' '.join(['sample', *flags])}`")
            swept.print(f"{name}: `sweep`, against that", plain)


MEASURES = {measure.__name__: measure for measure in (memory, rows, chains, threads, batch, sweep)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--measure", nargs="+", choices=list(MEASURES), default=list(MEASURES))
    parser.add_argument("--short", action="store_true", help="a tenth of every size")
    parser.add_argument("--binary", type=Path, help="manychain [default: build it]")
    args = parser.parse_args()
    binary = args.binary or build("bin", "manychain")

    print(f"{machine()}. Ratios are to the row above.")
    passed = True
    for measure in (MEASURES[name] for name in args.measure):
        print(f"\n{measure.__doc__}\n")
        print_header(["Run"], ["Wall s", "CPU s", "Peak MiB", "Cores busy", "Foreign load"])
        with tempfile.TemporaryDirectory() as folder:
            try:
                measure(Bench(binary, Path(folder), 10 if args.short else 1))
            except RunError as error:
                print_row(f"**failed:** {error}")
                passed = False
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
