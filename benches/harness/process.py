"""Running and timing a whole process that prints JSON."""

import json
import os
import re
import resource
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .common import CORES, ROOT

NOT_CONVERGED = 3  # manychain's exit status when the draws are there but fail a check

Command = Sequence[object]


class RunError(Exception):
    """The program gave no result. The message is one line."""


@dataclass(frozen=True)
class Run:
    output: Any
    wall: float
    cpu: float
    foreign_load: float  # the cores that other programs kept busy meanwhile


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def machine_cpu() -> float:
    user_nice_system = Path("/proc/stat").read_text().split()[1:4]
    return sum(map(int, user_nice_system)) / os.sysconf("SC_CLK_TCK")


def execute(command: Command, environment: Mapping[str, str] | None = None) -> Run:
    words = [str(word) for word in command]
    machine, children, began = machine_cpu(), children_cpu(), time.perf_counter()
    done = subprocess.run(words, env=environment, capture_output=True, text=True, check=False)
    wall, cpu = time.perf_counter() - began, children_cpu() - children
    if done.returncode not in (0, NOT_CONVERGED):
        last_line = "".join(done.stderr.strip().splitlines()[-1:])
        raise RunError(f"exit status {done.returncode}: {last_line}")
    return Run(json.loads(done.stdout), wall, cpu, max(0.0, (machine_cpu() - machine - cpu) / wall))


def build(kind: str, name: str) -> Path:
    """The release build of a `bin` or an `example`."""
    command = ["cargo", "build", "--release", f"--{kind}", name]
    command.append("--message-format=json-render-diagnostics")
    messages = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    return Path(next(path for line in messages if (path := json.loads(line).get("executable"))))


def machine() -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{CORES} cores of {names[0] if names else os.uname().machine}"
