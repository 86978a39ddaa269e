"""Measures a report's size and time against its summary's, and prints Markdown.

Needs 1.1 GB of disk. Exits with 1 if the page has 5 MB, or takes twice as long as the summary.
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

from harness.common import ROOT, print_header, print_row
from harness.process import Command, build, execute, machine

MOST_BYTES = 5_000_000
MOST_RATIO = 2.0


def measure(command: Command, repeats: int) -> tuple[float, float]:
    """The median wall and CPU seconds."""
    runs = [execute([*command, "--json"]) for _ in range(repeats)]
    return statistics.median(run.wall for run in runs), statistics.median(run.cpu for run in runs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, help="a build of manychain")
    parser.add_argument("--draws", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    binary = arguments.binary or build("bin", "manychain")

    print(f"256 chains x {arguments.draws:,} draws x 50 parameters, on {machine()}\n")
    print_header(["Draws"], ["Summary, s", "Report, s", "Ratio", "CPU ratio", "Page, MB"])
    passed = True
    with tempfile.TemporaryDirectory() as scratch:
        data, run, page = (Path(scratch) / name for name in ("d.json", "run", "page.html"))
        data.write_text(json.dumps({"D": 50}))
        model: Command = [ROOT / "data" / "gaussian.stan", "--data", data]
        length: Command = ["--chains", 256, "--draws", arguments.draws]
        execute([binary, "sample", *model, *length, "--seed", 1, "--out", run, "--json"])
        # Without the rest of their folder, the draws are anybody's and have no stored summary.
        for label, path in [("A finished run", run), ("Its Parquet alone", run.with_name("bare"))]:
            if not path.exists():
                (run / "draws").rename(path)
            summary, summary_cpu = measure([binary, "summary", path], arguments.repeats)
            report, report_cpu = measure([binary, "report", path, "--out", page], arguments.repeats)
            size = page.stat().st_size
            figures = summary, report, report / summary, report_cpu / summary_cpu, size / 1e6
            print_row(label, *(f"{figure:.2f}" for figure in figures))
            passed &= size < MOST_BYTES and report <= MOST_RATIO * summary
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
