"""The inputs of every workload."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from numpy.typing import ArrayLike

from .common import FAMILY, ROOT, Array, Job

SUMMARY_SHAPE = 256, 1000, 10  # chains, draws, parameters


def correlated(rng: np.random.Generator, rows: int, columns: int) -> Array:
    """Unit-variance normal predictors with correlation 0.5^|i - j|, to six decimals."""
    x = rng.standard_normal((rows, columns))
    for j in range(1, columns):
        x[:, j] = 0.5 * x[:, j - 1] + np.sqrt(0.75) * x[:, j]
    return x.round(6)


def write_regression(path: Path, y: ArrayLike, x: Array) -> None:
    """The response comes first, and the intercept is implied."""
    columns = {"y": y} | {f"x{j + 1}": column for j, column in enumerate(x.T)}
    pyarrow.csv.write_csv(pa.table(columns), path)


def write_poisson(path: Path, rows: int, predictors: int = 7, seed: int = 1001) -> None:
    rng = np.random.default_rng(seed)
    x = correlated(rng, rows, predictors)
    beta = np.array([0.3, -0.2, 0.15, 0.0, 0.25, -0.1, 0.05])[:predictors]
    write_regression(path, rng.poisson(np.exp(1.0 + x @ beta)), x)


def write_logistic(path: Path) -> None:
    rng = np.random.default_rng(1002)
    x = correlated(rng, 10_000, 24)
    eta = -0.5 + x @ rng.normal(0.0, 0.3, 24)
    write_regression(path, (rng.logistic(size=eta.size) < eta).astype(int), x)


def hier() -> dict[str, Any]:
    rng = np.random.default_rng(1003)
    rows, groups = 900, 85
    weights = rng.lognormal(0.0, 1.0, groups)
    sizes = 1 + rng.multinomial(rows - groups, weights / weights.sum())
    group = np.repeat(np.arange(groups), sizes)
    x = rng.standard_normal(rows).round(6)
    y = rng.normal(1.5, 0.35, groups)[group] - 0.7 * x + rng.normal(0.0, 0.75, rows)
    return {"N": rows, "J": groups, "group": group + 1, "x": x, "y": y.round(6)}


def write_draws(path: Path) -> None:
    """Stationary unit-variance AR(1) series with coefficient 0.7, as pyarrow saves by default."""
    chains, length, size = SUMMARY_SHAPE
    draws = np.random.default_rng(1004).standard_normal(SUMMARY_SHAPE)
    for t in range(1, length):
        draws[:, t] = 0.7 * draws[:, t - 1] + np.sqrt(1 - 0.7**2) * draws[:, t]
    chain, draw = np.indices((chains, length), dtype=np.int32).reshape(2, -1)
    values = {f"p{j}": draws[:, :, j].ravel() for j in range(size)}
    pyarrow.parquet.write_table(pa.table({"chain": chain, "draw": draw} | values), path)


def stan_data(job: Job) -> dict[str, Any]:
    if job.workload in FAMILY:
        table = np.loadtxt(job.file("csv"), delimiter=",", skiprows=1)
        x = table[:, 1:]
        return {"N": x.shape[0], "K": x.shape[1], "X": x, "y": table[:, 0].astype(int)}
    documents: dict[str, dict[str, Any]] = {
        "quartic": {},
        "schools": json.loads((ROOT / "data" / "eight_schools.json").read_text()),
        "hier": hier(),
        "gauss100": {"D": 100, "rho": 0.9, "scale": np.geomspace(0.1, 10.0, 100).round(6)},
    }
    return documents[job.workload]


def write_inputs(job: Job) -> None:
    match job.workload:
        case "draws":
            return write_draws(job.file("parquet"))
        case "randhie":
            shutil.copyfile(ROOT / "data" / "randhie.csv", job.file("csv"))
        case "poisson1k":
            write_poisson(job.file("csv"), 1000)
        case "logistic10k":
            write_logistic(job.file("csv"))
    job.file("json").write_text(json.dumps(stan_data(job), default=np.ndarray.tolist))
