"""Samples posteriordb with default settings, and prints Markdown. See README.md.

Exits with 1 if a run that has converged is wrong, or if more than one with a reference has not.
"""

import argparse
import math
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from harness.common import BENCHES, print_header, print_row
from harness.posteriors import Moments, Posterior, posteriors
from harness.process import Run, RunError, build, execute, machine

MAX_STANDARD_ERRORS = 4.5


@dataclass(frozen=True)
class Outcome:
    """One whole run. Its ESS is the least bulk ESS."""

    seconds: float
    ess: float
    converged: bool


def largest_gap(parameters: list[dict[str, Any]], reference: Moments) -> float:
    """Over every mean and sd, in standard errors of the difference."""
    rows = {row["name"]: row for row in parameters}
    gaps = []
    for name, (mean, sd, mean_error, sd_error) in reference.items():
        row = rows[name]
        gaps.append(abs(row["mean"] - mean) / math.hypot(row["mcse_mean"], mean_error))
        gaps.append(abs(row["sd"] - sd) / math.hypot(row["mcse_sd"], sd_error))
    return float(max(gaps))


def attempt(command: list[object], limit: float) -> Run | None:
    try:
        return execute(["timeout", "--signal=KILL", limit, *command])
    except RunError:
        return None


def sample(posterior: Posterior, args: argparse.Namespace) -> tuple[Run | None, Outcome | None]:
    """manychain's run, and stanli's if it is raced. A run that fails or is cut off is None."""
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "data.json"
        data.write_text(posterior.data())
        flags = ["--data", data, "--seed", args.seed, "--out", Path(folder) / "run", "--json"]
        ours = attempt([args.binary, "sample", posterior.program, *flags], args.limit)
        script = BENCHES / "harness" / "default_stanli.py"
        theirs = args.race and attempt(
            [sys.executable, script, posterior.program, data], args.limit
        )
    return ours, Outcome(**theirs.output) if theirs else None


def describe(run: Run) -> Outcome:
    sizes = [row["ess_bulk"] for row in run.output["parameters"] if row["ess_bulk"]]
    return Outcome(run.wall, min(sizes, default=0.0), run.output["verdict"] == "converged")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posteriordb", type=Path, help="a checkout of stan-dev/posteriordb")
    parser.add_argument("--unreferenced", action="store_true", help="those with no reference")
    parser.add_argument("--race", action="store_true", help="also run stanli's defaults")
    parser.add_argument("--only", default="", help="the posteriors whose names contain this")
    parser.add_argument("--limit", type=float, default=900, help="the seconds allowed to a run")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--binary", type=Path, help="manychain [default: build it]")
    args = parser.parse_args()
    args.binary = args.binary or build("bin", "manychain")

    print(f"{machine()}. Ratios are manychain's figure over stanli's.\n")
    figures = ["Seconds", "Least ESS", "Largest gap, SE", "stanli, s", "Time ratio", "ESS/s ratio"]
    print_header(["Posterior", "Verdict", "Proposal"], figures)
    count, converged, wrong, peer_converged, ratios = 0, 0, 0, 0, []
    for posterior in posteriors(args.posteriordb, args.only):
        if posterior.solves_odes or not posterior.has_data:
            continue
        reference = posterior.reference()
        if (reference is None) != args.unreferenced:
            continue
        run, peer = sample(posterior, args)
        count, peer_converged = count + 1, peer_converged + bool(peer and peer.converged)
        if run is None:
            print_row(
                posterior.name, "failed or cut off", "", "", "", "", peer and f"{peer.seconds:.2f}"
            )
            continue
        ours = describe(run)
        gap = largest_gap(run.output["parameters"], reference) if reference else math.nan
        converged += ours.converged
        wrong += ours.converged and gap > MAX_STANDARD_ERRORS
        cells = [
            run.output["verdict"],
            run.output["proposal"],
            f"{ours.seconds:.2f}",
            f"{ours.ess:,.0f}",
            f"{gap:.1f}",
        ]
        if peer:
            time_ratio = ours.seconds / peer.seconds
            ratios.append((time_ratio, ours.ess / peer.ess / time_ratio))
            mark = "" if peer.converged else " (not converged)"
            cells += [f"{peer.seconds:.2f}{mark}", *(f"{ratio:.2f}" for ratio in ratios[-1])]
        print_row(posterior.name, *cells)

    print(f"\n{converged} of {count} converged, of which {wrong} are wrong.")
    if ratios:
        times, rates = zip(*ratios, strict=True)
        print(f"stanli converged on {peer_converged}. Time ratio: median {median(times):.3f}.")
        print(f"ESS/s ratio: median {median(rates):.1f}, least {min(rates):.2f}.")
    return int(wrong > 0 or (not args.unreferenced and count - converged > 1))


if __name__ == "__main__":
    sys.exit(main())
