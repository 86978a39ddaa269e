"""Which peer runs on which workload, in which configurations, and how it is started."""

import json
import os
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from .common import BENCHES, CORES, FAMILY, Job, Result
from .process import execute


@dataclass(frozen=True)
class Peer:
    name: str
    entry: str  # module.function
    options: dict[str, Any] = field(default_factory=dict)  # its keyword arguments
    contender: bool = True  # False if it is far behind another peer

    def run(self, job: Job) -> tuple[Result, float]:
        """The best configuration's result, and the most foreign load that any of them met."""
        # XLA does better on some workloads with a device per core, and on others with one in all.
        counts = {1, CORES} if self.entry.startswith("peer_jax.") else {1}
        request = json.dumps([self.entry, asdict(job), self.options])
        command = [sys.executable, "-m", "harness.worker", request]
        runs = [execute(command, environment(devices)) for devices in counts]
        best = max((Result(**run.output) for run in runs), key=lambda result: result.rate)
        return best, max(run.foreign_load for run in runs)


def environment(devices: int) -> dict[str, str]:
    """BLAS picks its own kernels and stays on one thread: the peers parallelise over chains."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    return inherited | {
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        "JAX_PLATFORMS": "cpu",
        "JAX_NUM_CPU_DEVICES": str(devices),
        "XLA_FLAGS": "--xla_cpu_prefer_vector_width=512",
        "PYTHONPATH": str(BENCHES),
        "PYTHONWARNINGS": "ignore",
    }


# The steps in one compiled call.
WALK_BLOCKS = {"quartic": 500, "randhie": 10, "poisson1k": 50, "logistic10k": 10}

# NUTS draws per chain and second; then the chains, warm-up and block of ChEES.
ESS_LENGTHS = {
    "quartic": (150_000, 256, 200, 200),
    "randhie": (2_000, 32, 50, 10),
    "poisson1k": (8_000, 32, 50, 50),
    "logistic10k": (500, 32, 50, 10),
    "schools": (40_000, 128, 300, 100),
    "hier": (7_000, 32, 300, 50),
    "gauss100": (5_000, 32, 400, 50),
}


def walkers(workload: str) -> Iterator[Peer]:
    block = {"block": WALK_BLOCKS[workload]}
    yield Peer("jax-rw", "peer_jax.plain_walk", block)
    yield Peer("blackjax-rw", "peer_jax.blackjax_walk", block, workload != "quartic")
    yield Peer("numpy-rw", "peer_numpy.walk")
    yield Peer("mini-mcmc-rw", "peer_mini_mcmc.walk")


def samplers(workload: str) -> Iterator[Peer]:
    draws, chains, warmup, block = ESS_LENGTHS[workload]
    needs_gradients = workload not in FAMILY and workload != "quartic"
    metric = "laplace" if workload in FAMILY or workload == "gauss100" else "diag_e"
    nuts = {"metric": metric, "draws_per_second": draws}
    yield Peer("stanli-nuts", "peer_stanli.nuts", nuts, needs_gradients)
    chees = {"chains": chains, "warmup": warmup, "block": block}
    if workload == "hier":  # left alone, the trajectory length sometimes runs away here
        chees["max_leaps"] = 24
    yield Peer("blackjax-chees", "peer_jax.chees", chees, needs_gradients)
    if workload in FAMILY:
        ensemble = {"chains": 64 if workload == "poisson1k" else 128, "block": 2 * block}
        yield Peer("jax-independence", "peer_jax.independence", ensemble)
        yield Peer("numpy-independence", "peer_numpy.independence")
    if workload == "quartic":
        yield Peer("jax-rw-tuned", "peer_jax.tuned_walk", {"block": 500, "widen": 2.0})


# By measure, then by workload.
PEERS = {
    "steps": {workload: list(walkers(workload)) for workload in WALK_BLOCKS},
    "ess": {workload: list(samplers(workload)) for workload in ESS_LENGTHS},
    "summary": {"draws": [Peer("arviz", "peer_arviz.summary")]},
}
