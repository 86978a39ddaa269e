"""Races manychain against its peers in one sitting, and prints Markdown. See README.md.

Exits with 1 if a run fails, or if the two sides' answers differ.
"""

import argparse
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from harness import ours
from harness.common import Job, Result, print_header, print_row
from harness.peers import PEERS, Peer
from harness.process import Command, RunError, build, machine
from harness.workloads import write_inputs

MAX_STANDARD_ERRORS = 4.5
MAX_RELATIVE_ERROR = 1e-6  # between two summaries of the same draws
MAX_ACCEPTANCE_GAP = 0.01  # between two runs of the same walk

TITLES = {"steps": "Steps/s", "ess": "ESS/s", "summary": "Summaries/s"}


@dataclass(frozen=True)
class Entry:
    name: str
    result: Result
    foreign_load: float


def compare(measure: str, first: Result, second: Result) -> tuple[str, bool]:
    """The largest difference between two results' answers, and whether they agree."""
    gaps = np.abs(np.subtract(first.answers, second.answers))
    if measure == "summary":
        relative = (gaps / np.abs(second.answers)).max()
        return f"{relative:.0e} relative", bool(relative < MAX_RELATIVE_ERROR)
    largest = (gaps / np.hypot(first.errors, second.errors)).max()
    agree = bool(largest < MAX_STANDARD_ERRORS)
    if measure == "steps":
        agree &= abs((first.acceptance or 0) - (second.acceptance or 0)) < MAX_ACCEPTANCE_GAP
    return f"{largest:.1f} SE", agree


def print_entry(measure: str, workload: str, entry: Entry, fastest: Entry) -> bool:
    """Prints one row, and says whether it agrees with the fastest peer."""
    result = entry.result
    gap, agree = ("", True) if entry is fastest else compare(measure, result, fastest.result)
    print_row(
        workload,
        entry.name + ("" if result.converged else " (not converged)"),
        f"{result.rate:,.{2 if measure == 'summary' else 0}f}",
        f"{result.rate / fastest.result.rate:.2f}",
        f"{result.seconds:.3f}",
        "" if result.acceptance is None else f"{result.acceptance:.3f}",
        "" if result.rhat is None else f"{result.rhat:.3f}",
        f"{result.answers[0]:.5f}" + (f" ± {result.errors[0]:.5f}" if result.errors else ""),
        gap if agree else f"**disagrees:** {gap}",
        f"{entry.foreign_load:.2f}",
    )
    return agree


def run_peer(job: Job, peer: Peer) -> Entry:
    return Entry(peer.name, *peer.run(job))


def run_ours(measure: str, job: Job, name: str, command: Command) -> Entry:
    result, run = ours.MEASURES[measure](job, command)
    return Entry(f"**manychain**, {name}, {run.output['simd']}", result, run.foreign_load)


def race(
    measure: str, job: Job, peers: list[Peer], commands: dict[str, Command], rounds: int
) -> bool:
    """Prints the rows of one workload, and says whether all ran and agreed.

    After the first round, manychain and the fastest peer take turns, and each one's best counts.
    """
    runners = {peer.name: partial(run_peer, job, peer) for peer in peers}
    runners |= {name: partial(run_ours, measure, job, name, c) for name, c in commands.items()}
    best: dict[str, Entry] = {}
    failures = []
    for _ in range(rounds):
        for name, runner in runners.items():
            try:
                entry = runner()
                best[name] = max(entry, best.get(name, entry), key=lambda each: each.result.rate)
            except RunError as error:
                failures.append((name, error))
        ranked = sorted(best, key=lambda name: -best[name].result.rate)
        others = [name for name in ranked if name not in commands]
        runners = {name: runners[name] for name in runners if name in [*others[:1], *commands]}
    entries = [best[name] for name in commands if name in best]
    rivals = [best[name] for name in others]
    for name, failure in failures:
        print_row(job.workload, f"{name} **failed:** {failure}")
    if not rivals:
        return False
    agreed = [print_entry(measure, job.workload, entry, rivals[0]) for entry in entries + rivals]
    return all(agreed) and not failures


def main() -> int:
    workloads = list(dict.fromkeys(name for table in PEERS.values() for name in table))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--measure", nargs="+", choices=list(PEERS), default=list(PEERS))
    parser.add_argument("--workload", nargs="+", choices=workloads, default=workloads)
    parser.add_argument("--all-peers", action="store_true", help="also those that are far behind")
    parser.add_argument("--seconds", type=float, default=3.0, help="the length of each run")
    parser.add_argument("--rounds", type=int, default=3, help="of the leaders; the best counts")
    parser.add_argument("--binary", type=Path, help="manychain [default: build it]")
    parser.add_argument("--example", type=Path, help="examples/quartic.rs [default: build it]")
    args = parser.parse_args()
    chosen = {m: [w for w in PEERS[m] if w in args.workload] for m in args.measure}
    if not any(chosen.values()):
        parser.error("none of these measures has any of these workloads")
    binary = args.binary or build("bin", "manychain")
    example = args.example or build("example", "quartic")

    print(f"{machine()}. Ratios and gaps are to the fastest peer on each workload.")
    passed = True
    for measure in filter(chosen.get, chosen):
        print()
        figures = ["Ratio", "Seconds", "Acceptance", "R-hat", "First mean", "Largest gap"]
        print_header(["Workload", "Program"], [TITLES[measure], *figures, "Foreign load"])
        for workload in chosen[measure]:
            peers = [peer for peer in PEERS[measure][workload] if peer.contender or args.all_peers]
            with tempfile.TemporaryDirectory() as folder:
                job = Job(folder, workload, args.seconds)
                write_inputs(job)
                passed &= race(
                    measure, job, peers, ours.entrants(job, binary, example), args.rounds
                )
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
