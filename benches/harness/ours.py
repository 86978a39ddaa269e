"""manychain's side of the race: whole processes, which read the data and write Parquet."""

import math
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet

from .common import FAMILY, LOGISTIC_PRIOR_SD, SUMMARY_REPEATS, WALK_CHAINS, Job, Result
from .process import Command, Run, execute
from .regression import walk_scale

FIGURES = ("mean", "sd", "q2.5", "q50", "q97.5", "mcse_mean", "ess_bulk", "ess_tail", "rhat")
FIRST_DRAWS = 50

Timed = tuple[Result, Run]


def header(job: Job) -> list[str]:
    return job.file("csv").read_text().partition("\n")[0].replace('"', "").split(",")


def model_flags(job: Job) -> Command:
    if job.workload not in FAMILY:
        return [job.program, "--data", job.file("json")]
    flags = ["--data", job.file("csv"), "--formula", f"{header(job)[0]} ~ ."]
    if FAMILY[job.workload] == "poisson":
        return [*flags, "--family", "poisson"]
    return [*flags, "--family", "binomial", "--prior", f"normal(0, {LOGISTIC_PRIOR_SD})"]


def sample_for(job: Job, command: Command) -> Run:
    """Lengthens the run until it takes about the job's time. Only the last one counts."""
    draws = FIRST_DRAWS
    while True:
        shutil.rmtree(job.file("run"), ignore_errors=True)
        run = execute([*command, "--seed", 1, "--draws", draws, "--out", job.file("run")])
        if run.wall > 0.75 * job.seconds:
            return run
        draws = math.ceil(draws * min(20, job.seconds / run.wall))


def result_of(run: Run, work: float, seconds: float) -> Result:
    def column(figure: str) -> list[float]:
        values = (row[figure] for row in run.output["parameters"])
        return [math.nan if value is None else value for value in values]

    acceptance, converged = run.output["acceptance_rate"], run.output["verdict"] == "converged"
    means, errors = column("mean"), column("mcse_mean")
    return Result(work, seconds, means, errors, acceptance, max(column("rhat")), converged)


def steps(job: Job, command: Command) -> Timed:
    if job.workload == "quartic":
        walk = ["--shape", "identity", "--scale", 1, "--thin", 200]
    else:
        walk = ["--shape", "laplace", "--scale", walk_scale(len(header(job))), "--thin", 20]
    fixed = ["--proposal", "walk", "--chains", WALK_CHAINS, "--warmup", 0]
    run = sample_for(job, [*command, *fixed, *walk])
    count = math.prod(run.output[key] for key in ("chains", "draws", "thin"))
    # With no warm-up, the first steps are out in the tails, where a walk accepts more often.
    second_half = [(".iteration", ">", run.output["draws"] // 2)]
    late = pyarrow.parquet.read_table(job.file("run") / "draws", filters=second_half)
    acceptance = float(late["accept_stat__"].to_numpy().mean())
    return replace(result_of(run, count, run.wall), acceptance=acceptance), run


def ess(job: Job, command: Command) -> Timed:
    run = sample_for(job, command)
    least = min(row["ess_bulk"] or 0.0 for row in run.output["parameters"])
    return result_of(run, least, run.wall - run.output["seconds"]["summary"]), run


def summary(_: Job, command: Command) -> Timed:
    runs = sorted((execute(command) for _ in range(SUMMARY_REPEATS)), key=lambda run: run.wall)
    run = runs[len(runs) // 2]
    answers = [row[figure] for row in run.output["parameters"] for figure in FIGURES]
    return Result(1, run.wall, answers), run


MEASURES: dict[str, Callable[[Job, Command], Timed]] = {
    "steps": steps,
    "ess": ess,
    "summary": summary,
}


def entrants(job: Job, binary: Path, example: Path) -> dict[str, Command]:
    """The ways in which manychain runs a workload, by name. With AVX-512, also capped at AVX2."""
    commands = uncapped(job, binary, example)
    name, command = list(commands.items())[-1]
    if "avx512f" in Path("/proc/cpuinfo").read_text():
        commands[f"{name}, capped"] = ["env", "MANYCHAIN_SIMD=avx2", *command]
    return commands


def uncapped(job: Job, binary: Path, example: Path) -> dict[str, Command]:
    if job.workload == "draws":
        return {"summary": [binary, "summary", job.file("parquet"), "--json"]}
    command = [binary, "sample", *model_flags(job), "--json"]
    if job.workload == "quartic":
        return {"Rust example": [example], "Stan program": command}
    return {"formula" if job.workload in FAMILY else "Stan program": command}
