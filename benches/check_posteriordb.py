"""Checks manychain's reading of every posteriordb posterior against stanli and CmdStan.

    python benches/check_posteriordb.py PATH/TO/posteriordb [--references corpus-refs.json.gz]

The references are CmdStan's log densities and gradients, from docs/ in stanli's repository.
Needs numpy and stanli. Exits with 1 if fewer than 140 posteriors load or any disagrees.
"""

import argparse
import ctypes
import gzip
import json
import shlex
import subprocess
import sys
import tempfile
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import stanli  # type: ignore[import-untyped, unused-ignore]
from numpy.typing import NDArray

from harness.posteriors import posteriors

Vector = NDArray[np.float64]

TOLERANCE = 1e-8
MUST_LOAD = 140
POINTS = 4

# Stan's logistic likelihoods approximate their slope beyond log odds of 20, by up to 4e-9 a row.
# These posteriors reach such odds, so they are held to a tenfold tolerance, and counted apart.
STAN_IS_INEXACT = {"ovarian-logistic_regression_rhs"}


class RefusedError(Exception):
    """manychain did not load the program."""


@dataclass
class Report:
    """The largest relative error of each comparison that could be made."""

    errors: dict[str, float] = field(default_factory=dict)
    drops_the_same_constants: bool = False

    def compare(self, what: str, ours: Any, theirs: Any) -> None:
        """Errors are relative to each value, or to 1 if that is larger."""
        a, b = np.array(ours, dtype=np.float64), np.array(theirs, dtype=np.float64)
        finite = np.isfinite(b)
        if a.shape != b.shape or (np.isfinite(a) != finite).any():
            error = np.inf
        else:
            gaps = np.abs(a[finite] - b[finite]) / np.maximum(np.abs(b[finite]), 1.0)
            error = float(gaps.max(initial=0.0))
        self.errors[what] = max(error, self.errors.get(what, 0.0))

    def agrees(self, tolerance: float) -> bool:
        return bool(self.errors) and max(self.errors.values()) <= tolerance


def density(command: list[str], model: Path, data: Path, points: list[Vector]) -> list[Any]:
    with tempfile.TemporaryDirectory() as folder:
        at = Path(folder) / "points.json"
        at.write_text(json.dumps([point.tolist() for point in points]))
        arguments = [*command, "density", str(model), "--data", str(data)]
        if points:
            arguments += ["--at", str(at)]
        done = subprocess.run(arguments, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RefusedError(done.stderr.strip())
    return list(json.loads(done.stdout))


def reference_point(dimension: int, reference: dict[str, Any] | None) -> Vector:
    """Where CmdStan was evaluated."""
    if reference is not None and reference["point"] == 2:
        return np.zeros(dimension)
    i = np.arange(dimension)
    return np.array(0.1 + 0.05 * (i % 7) - 0.15 * (i % 3))


def stanli_gradient(model: Any, point: Vector) -> tuple[float, Vector]:
    try:
        value, gradient = model.log_prob_grad(point)
    except RuntimeError:
        return -np.inf, np.full(point.shape, np.nan)
    return value, gradient


def choose_points(model: Any, first: Vector) -> list[Vector]:
    """`first`, some points of finite density, and the first one found outside the support."""
    generator = np.random.default_rng(1)
    inside: list[Vector] = []
    outside: list[Vector] = []
    for attempt in range(200):
        point = generator.uniform(-1, 1, first.size) / (1 + attempt // 10)
        (inside if np.isfinite(stanli_gradient(model, point)[0]) else outside).append(point)
        if len(inside) == POINTS:
            break
    return [first, *inside, *outside[:1]]


def stanli_values(model: Any, point: Vector) -> tuple[list[str], Vector]:
    """The stored names, and the stored values several times over. stanli has no public call."""
    names, has_derived = model._column_names()
    rows = np.zeros((30, len(names)))
    pointer = ctypes.POINTER(ctypes.c_double)
    write = stanli._lib.stanli_wa_row if has_derived else stanli._lib.stanli_constrain
    for row in rows:
        if write(
            ctypes.c_void_p(model._m), point.ctypes.data_as(pointer), row.ctypes.data_as(pointer)
        ):
            row.fill(np.nan)
    return names, rows


def compare_values(report: Report, model: Any, point: Vector, ours: dict[str, Any]) -> None:
    """Compares the names, and the values of each variable that is not random."""
    names, rows = stanli_values(model, point)
    report.compare("names", list(ours) == names, True)
    if list(ours) == names:
        variables = np.array([name.split("[")[0] for name in names])
        varies = ((rows != rows[0]) & ~np.isnan(rows[0])).any(axis=0)
        fixed = ~np.isin(variables, variables[varies])
        report.compare("values", np.array(list(ours.values()), dtype=float)[fixed], rows[0][fixed])


def check(command: list[str], path: Path, data: Path, reference: dict[str, Any] | None) -> Report:
    try:
        model = stanli.Model(stan_file=str(path), data=data.read_text())
    except RuntimeError:
        density(command, path, data, [])
        return Report()
    points = choose_points(model, reference_point(model.n_unconstrained, reference))
    ours = density(command, path, data, points)
    theirs = [stanli_gradient(model, point) for point in points]
    inside = [i for i, (value, _) in enumerate(theirs) if np.isfinite(value)]
    values = np.array([each["log_density"] for each in ours], dtype=float)
    expected = np.array([value for value, _ in theirs])

    report = Report()
    base = inside[0] if inside else 0
    report.compare("density", values - values[base], expected - expected[base])
    for i in inside:
        report.compare("gradient", ours[i]["gradient"], theirs[i][1])
    if inside:
        compare_values(report, model, points[inside[-1]], ours[inside[-1]]["values"])
    if reference is not None:
        report.compare("CmdStan gradient", ours[0]["gradient"], reference["values"][1:])
        # One point gives no difference, and a constant does not matter, so this is only counted.
        theirs_there = float(reference["values"][0])
        report.drops_the_same_constants = bool(np.isclose(values[0], theirs_there, rtol=TOLERANCE))
    return report


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posteriordb", type=Path, help="a checkout of stan-dev/posteriordb")
    parser.add_argument("--references", type=Path, help="corpus-refs.json.gz")
    parser.add_argument("--command", default="target/release/manychain", type=shlex.split)
    parser.add_argument("--only", default="", help="the posteriors whose names contain this")
    options = parser.parse_args()
    warnings.simplefilter("ignore", RuntimeWarning)
    references = (
        json.loads(gzip.decompress(options.references.read_bytes())) if options.references else {}
    )

    chosen = posteriors(options.posteriordb, options.only)
    reports: list[Report] = []
    disagreeing = 0
    for posterior in chosen:
        if not posterior.has_data:
            print(f"{posterior.name}: no data in this checkout")
            continue
        reference = references.get(posterior.entry["model_name"])
        if reference is not None and reference["data"] != posterior.entry["data_name"]:
            reference = None
        with tempfile.TemporaryDirectory() as folder:
            data = Path(folder) / "data.json"
            data.write_text(posterior.data())
            try:
                report = check(options.command, posterior.program, data, reference)
            except RefusedError as refusal:
                print(
                    f"{posterior.name}: refused: {str(refusal).partition(chr(10))[0]}", flush=True
                )
                continue
        reports.append(report)
        agrees = report.agrees(TOLERANCE * (10 if posterior.name in STAN_IS_INEXACT else 1))
        disagreeing += not agrees
        errors = ", ".join(f"{what} {error:.0e}" for what, error in report.errors.items())
        print(f"{posterior.name}: {'agrees' if agrees else 'DISAGREES'} ({errors})", flush=True)

    agreeing = sum(report.agrees(TOLERANCE) for report in reports)
    referenced = sum("CmdStan gradient" in report.errors for report in reports)
    same = sum(report.drops_the_same_constants for report in reports)
    inexact = len(reports) - agreeing - disagreeing
    print(
        f"\n{len(reports)} of {len(chosen)} load: {agreeing} agree to {TOLERANCE:.0e}, "
        f"{inexact} within Stan's own error, {disagreeing} disagree.\n"
        f"{referenced} were also compared with CmdStan, and {same} have its very log density."
    )
    return int(disagreeing > 0 or (not options.only and len(reports) < MUST_LOAD))


if __name__ == "__main__":
    sys.exit(main())
