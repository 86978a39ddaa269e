"""Gradients per second on one core: manychain beside stanli, and Stan beside formulas.

    cargo build --release -p manychain-stan --example gradient_rate
    python benches/stan_gradients.py PATH/TO/posteriordb

Needs numpy, numba and stanli. Prints Markdown.
"""

import argparse
import ctypes
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numba  # type: ignore[import-untyped, unused-ignore]
import numpy as np
import stanli  # type: ignore[import-untyped, unused-ignore]
from numpy.typing import NDArray

from harness.posteriors import Posterior, posteriors

Vector = NDArray[np.float64]

BATCH_SECONDS = 0.0005
BUDGET_SECONDS = 0.03

# For each family: the declaration of y, any further parameter, and three ways to write it.
REGRESSIONS = {
    "gaussian": (
        "vector[N] y",
        "real<lower=0> s;",
        ["normal(X * b, s)", "normal_id_glm(X, 0, b, s)", "normal(X[n] * b, s)"],
    ),
    "poisson": (
        "array[N] int y",
        "",
        ["poisson_log(X * b)", "poisson_log_glm(X, 0, b)", "poisson(exp(X[n] * b))"],
    ),
    "logit": (
        "array[N] int y",
        "",
        ["bernoulli_logit(X * b)", "bernoulli_logit_glm(X, 0, b)", "bernoulli_logit(X[n] * b)"],
    ),
    "probit": ("array[N] int y", "", ["bernoulli(Phi(X * b))", "bernoulli(Phi(X[n] * b))"]),
    "negative-binomial": (
        "array[N] int y",
        "real<lower=0> s;",
        [
            "neg_binomial_2_log(X * b, s)",
            "neg_binomial_2_log_glm(X, 0, b, s)",
            "neg_binomial_2_log(X[n] * b, s)",
        ],
    ),
}


@dataclass
class Race:
    """One posterior. Times are seconds for one chain's gradient."""

    name: str
    default: float
    fast_math: float
    full: float
    lanes: float
    load: float
    disagreement: float

    @property
    def ratio(self) -> float:
        return min(self.default, self.fast_math) / self.full

    @property
    def lanes_ratio(self) -> float:
        """Neither side reduces the data here: stanli does so only with fast_math."""
        return self.default / self.lanes


ENTRY = ctypes.cast(stanli._lib.stanli_grad, ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_size_t] * 4))


@numba.njit  # type: ignore[untyped-decorator, unused-ignore]
def call_stanli(calls: int, model: int, point: int, value: int, gradient: int) -> None:
    """A compiled loop, so that Python adds nothing to stanli's time."""
    for _ in range(calls):
        if ENTRY(model, point, value, gradient) != 0:
            raise RuntimeError("stanli's gradient failed")


def fastest(run: Callable[[int], None]) -> float:
    """The seconds for each call in the fastest of several batches, as gradient_rate times them."""
    run(1)
    calls, start = 1, time.perf_counter()
    times: list[float] = []
    while len(times) < 3 or time.perf_counter() - start < BUDGET_SECONDS:
        before = time.perf_counter()
        run(calls)
        elapsed = time.perf_counter() - before
        if elapsed < BATCH_SECONDS:
            calls *= 2
        else:
            times.append(elapsed / calls)
    return min(times)


def time_stanli(model: Any, point: Vector) -> float:
    value, gradient = np.empty(1), np.empty(point.size)
    addresses = (model._m, point.ctypes.data, value.ctypes.data, gradient.ctypes.data)
    return fastest(lambda calls: call_stanli(calls, *addresses))


def finite_point(model: Any) -> tuple[Vector, Vector]:
    """A point near the origin where the density is finite, and the gradient there."""
    random = np.random.default_rng(1)
    for _ in range(200):
        point = random.uniform(-0.1, 0.1, model.n_unconstrained)
        try:
            value, gradient = model.log_prob_grad(point)
        except RuntimeError:
            continue
        if np.isfinite(value) and np.isfinite(gradient).all():
            return point, gradient
    raise RuntimeError("stanli has no finite density near the origin")


def time_manychain(binary: Path, program: Path, data: str, point: Vector, *family: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "data.json"), Path(folder, "point.json")]
        files[0].write_text(data)
        files[1].write_text(json.dumps(point.tolist()))
        result = subprocess.run(
            [binary, program, *files, *family],
            env=os.environ | {"RAYON_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
        )
    if result.returncode != 0:
        raise RuntimeError(f"manychain: {result.stderr}")
    return json.loads(result.stdout)


def race(binary: Path, posterior: Posterior) -> Race:
    program, data = posterior.program, posterior.data()
    default = stanli.Model(stan_file=program, data=data)
    point, expected = finite_point(default)
    ours = time_manychain(binary, program, data, point)
    found = np.array([ours[mode]["gradient"] for mode in ("full", "lanes")], dtype=float)
    return Race(
        name=posterior.name,
        default=time_stanli(default, point),
        fast_math=time_stanli(stanli.Model(stan_file=program, data=data, fast_math=True), point),
        full=ours["full"]["gradient_seconds"],
        lanes=ours["lanes"]["gradient_seconds"],
        load=ours["full"]["load_seconds"],
        disagreement=np.abs(found - expected).max() / max(1.0, np.abs(expected).max()),
    )


def posteriordb_report(binary: Path, chosen: list[Posterior]) -> Iterator[str]:
    races, left_out = [], []
    for posterior in chosen:
        print(posterior.name, file=sys.stderr)
        try:
            races.append(race(binary, posterior))
        except (RuntimeError, OSError, zipfile.BadZipFile) as error:
            left_out.append(f"- Left out `{posterior.name}`: {str(error).splitlines()[0]}")
    races.sort(key=lambda it: it.ratio)
    yield f"## posteriordb: {len(races)} of {len(chosen)} posteriors\n"
    if races:
        yield from summary(races)
    yield from left_out
    yield "\nNanoseconds for one chain's gradient. The ratio is to the better of stanli's modes.\n"
    yield "| Posterior | stanli | `fast_math` | No algebra | manychain | Ratio | Load, ms |"
    yield "|---|--:|--:|--:|--:|--:|--:|"
    for it in races:
        times = " | ".join(f"{1e9 * t:,.0f}" for t in (it.default, it.fast_math, it.lanes, it.full))
        yield f"| {it.name} | {times} | {it.ratio:.1f} | {1e3 * it.load:.1f} |"


def summary(races: list[Race]) -> Iterator[str]:
    figures = {
        "Gradients per second, over stanli's better mode": [it.ratio for it in races],
        "With no QR or fused kernels, over stanli's default": [it.lanes_ratio for it in races],
        "Gain from QR and fused kernels": [it.lanes / it.full for it in races],
        "Load, ms": [1e3 * it.load for it in races],
    }
    yield "| | Least | Median | Greatest |\n|---|--:|--:|--:|"
    for label, values in figures.items():
        cells = (f"{figure(values):.1f}" for figure in (min, statistics.median, max))
        yield f"| {label} | {' | '.join(cells)} |"
    worst = max(races, key=lambda it: np.nan_to_num(it.disagreement, nan=np.inf))
    yield f"\n- Slower than stanli: {sum(it.ratio < 1 for it in races)}"
    yield f"- Largest relative difference in gradients: {worst.disagreement:.1e}, `{worst.name}`"


def simulate(family: str, rows: int, columns: int) -> tuple[str, Vector]:
    """Data, and the point that generated them, which is a typical draw from the posterior."""
    random = np.random.default_rng(2)
    design = np.column_stack([np.ones(rows), random.normal(size=(rows, columns - 1))])
    coefficients = random.uniform(-0.3, 0.3, columns)
    eta = design @ coefficients
    response: Any = {
        "gaussian": eta + random.normal(size=rows),
        "poisson": random.poisson(np.exp(eta)),
        "logit": (eta > random.logistic(size=rows)).astype(int),
        "probit": (eta > random.normal(size=rows)).astype(int),
        "negative-binomial": random.negative_binomial(1, 1 / (1 + np.exp(eta))),
    }[family]
    data = {"N": rows, "K": columns, "X": design.tolist(), "y": response.tolist()}
    return json.dumps(data), np.append(coefficients, [0.0] if REGRESSIONS[family][1] else [])


def regression_report(binary: Path) -> Iterator[str]:
    rows, columns = 5000, 8
    yield f"\n## Regressions of {rows:,} rows and {columns} columns\n"
    yield "The time of the Stan program over that of the formula.\n"
    yield "| Distribution of `y` | Density | Gradient |\n|---|--:|--:|"
    for family, (response, dispersion, forms) in REGRESSIONS.items():
        data, point = simulate(family, rows, columns)
        for form in forms:
            statement = f"for (n in 1:N) y[n] ~ {form}" if "[n]" in form else f"y ~ {form}"
            with tempfile.TemporaryDirectory() as folder:
                program = Path(folder, "regression.stan")
                program.write_text(
                    f"data {{ int N; int K; matrix[N, K] X; {response}; }}\n"
                    f"parameters {{ vector[K] b; {dispersion} }}\n"
                    f"model {{ b ~ normal(0, 2.5); {statement}; }}\n"
                )
                times = time_manychain(binary, program, data, point, family)
            keys = ("density_seconds", "gradient_seconds")
            density, gradient = (times["full"][key] / times["formula"][key] for key in keys)
            yield f"| `{form}` | {density:.2f} | {gradient:.2f} |"


def main() -> None:
    root = Path(__file__).parent.parent
    target = Path(os.environ.get("CARGO_TARGET_DIR", root / "target"))
    parser = argparse.ArgumentParser(description="Races manychain's gradients against stanli's.")
    parser.add_argument("posteriordb", type=Path, help="a checkout of stan-dev/posteriordb")
    parser.add_argument("--only", default="", help="the posteriors whose names contain this")
    parser.add_argument("--binary", type=Path, default=target / "release/examples/gradient_rate")
    arguments = parser.parse_args()
    chosen = posteriors(arguments.posteriordb, arguments.only)
    if not chosen:
        parser.error(f"no posteriors match in {arguments.posteriordb}")
    if not arguments.binary.exists():
        parser.error("run `cargo build --release -p manychain-stan --example gradient_rate` first")
    warnings.simplefilter("ignore", RuntimeWarning)
    print(*posteriordb_report(arguments.binary, chosen), sep="\n")
    print(*regression_report(arguments.binary), sep="\n")


if __name__ == "__main__":
    main()
