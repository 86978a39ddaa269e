"""What both sides of the race share: the job, and the record of one timed run."""

import json
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

BENCHES = Path(__file__).resolve().parents[1]
ROOT = BENCHES.parent
CORES = len(os.sched_getaffinity(0))
WALK_CHAINS = 256
LEAST_WALK_STEPS = 400  # the peers start at the mode, where a walk accepts less often
T_FREEDOM = 40  # of the peers' independence proposals
FAMILY = {"randhie": "poisson", "poisson1k": "poisson", "logistic10k": "logistic"}
LOGISTIC_PRIOR_SD = 2.5
SUMMARY_REPEATS = 5  # on both sides; the median time counts

Array = NDArray[np.float64]
T = TypeVar("T")


@dataclass(frozen=True)
class Job:
    """One workload, whose inputs are in `folder`, to be run for about `seconds`."""

    folder: str
    workload: str
    seconds: float

    def file(self, extension: str) -> Path:
        return Path(self.folder) / f"{self.workload}.{extension}"

    @property
    def program(self) -> Path:
        if self.workload == "quartic":
            return ROOT / "data" / "quartic.stan"
        return BENCHES / "models" / f"{FAMILY.get(self.workload, self.workload)}.stan"

    def document(self) -> Any:
        return json.loads(self.file("json").read_text())


@dataclass
class Result:
    """One timed run: how much it did, and the answers that it gave."""

    work: float  # chain-steps, effective draws or summaries
    seconds: float
    answers: list[float]  # the parameters' means, or every figure of a summary
    errors: list[float] = field(default_factory=list)  # the means' standard errors
    acceptance: float | None = None
    rhat: float | None = None
    converged: bool = True  # False if the program itself says otherwise

    @property
    def rate(self) -> float:
        return self.work / self.seconds


def timed(function: Callable[..., T], *args: Any, **kwargs: Any) -> tuple[T, float]:
    began = time.perf_counter()
    value = function(*args, **kwargs)
    return value, time.perf_counter() - began


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(words: list[str], figures: list[str]) -> None:
    """Starts a Markdown table."""
    print_row(*words, *figures)
    print_row(*["---"] * len(words), *["--:"] * len(figures))
