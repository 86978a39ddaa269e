"""The random walk on the Rust crate mini-mcmc, compiled for this very CPU."""

import json
import os
import subprocess

import numpy as np

from .common import BENCHES, CORES, LEAST_WALK_STEPS, Job, Result
from .process import execute
from .regression import walk_setup
from .score import score_steps

CRATE = BENCHES / "mini-mcmc"

# Its chains run one after another on each core, so more of them would be no faster.
CHAINS = 16 * CORES


def walk(job: Job) -> Result:
    native = os.environ | {"RUSTFLAGS": "-C target-cpu=native"}
    command = ["cargo", "build", "--release", "--quiet", "--target-dir", "target"]
    subprocess.run(command, cwd=CRATE, env=native, check=True)
    model, start, factor = walk_setup(job)
    regression = model and {
        "is_poisson": model.family == "poisson",
        "x": model.x.tolist(),
        "counts": model.counts.tolist(),
        "products": (model.x.T @ model.y).tolist(),
        "precision": model.precision,
    }
    request = {"start": start.tolist(), "factor": factor.tolist(), "regression": regression}

    def run(steps: int) -> float:
        job.file("walk").write_text(json.dumps({"chains": CHAINS, "steps": steps, **request}))
        program = CRATE / "target" / "release" / "mini-mcmc-walk"
        return float(execute([program, job.file("walk"), job.file("f64")]).output)

    # It keeps every step in memory, so a cheap target is run for less than the job's time.
    steps = int(np.clip(100 * job.seconds / run(100), 2 * LEAST_WALK_STEPS, 1e6))
    seconds = run(steps)
    return score_steps(np.fromfile(job.file("f64")).reshape(CHAINS, steps, start.size), seconds)
