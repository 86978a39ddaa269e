"""The example data, the programs that Cargo has built, and a few targets."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pyarrow.parquet

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "data"
BUILT = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
SCHOOLS = DATA / "eight_schools.stan"
SCHOOLS_DATA = json.loads((DATA / "eight_schools.json").read_text())

# Statistical checks allow this many Monte Carlo standard errors.
ERRORS = 4.5


def command(*words, program=(BUILT / "manychain",)):
    """What the command prints as JSON."""
    done = subprocess.run([*program, *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def stored(run):
    return pyarrow.parquet.read_table(run / "draws")


def in_order(draws):
    table = pyarrow.table(draws)
    return table.take(np.lexsort([table[".chain"], table[".iteration"]]))


def assert_same_draws(one, other):
    """Bit for bit, whatever the order of the rows."""
    one, other = in_order(one), in_order(other)
    assert one.num_rows > 0
    assert one.schema.names == other.schema.names
    assert one.schema.types == other.schema.types
    for name in one.schema.names:
        assert one[name].to_numpy().tobytes() == other[name].to_numpy().tobytes(), name


def assert_moments(fit, name, mean, sd):
    row = fit.summary().row(name)
    assert row["mcse_mean"] < 0.03 * sd
    assert abs(row["mean"] - mean) < ERRORS * row["mcse_mean"]
    assert abs(row["sd"] - sd) < ERRORS * row["mcse_sd"]


def quartic(points):
    x = points[:, 0]
    return -(x * x) * (x * x) / 4


def normal(points):
    return -0.5 * (points * points).sum(axis=1)


def gamma3(points):
    with np.errstate(invalid="ignore", divide="ignore"):
        return 2 * np.log(points[:, 0]) - points[:, 0]


def multiplicative(points, scale, random):
    """y = x exp(scale Z), for which q(x|y) / q(y|x) = y / x."""
    step = random.normal(0, scale, points.shape)
    return points * np.exp(step), step.sum(axis=1)


def trial(rows=90):
    """Columns whose doses are out of alphabetical order."""
    rng = np.random.default_rng(1)
    dose = np.arange(rows) % 3
    x = rng.normal(size=rows)
    y = 1 + 2 * dose + x + rng.normal(size=rows)
    return {"y": y, "x": x, "dose": np.array(DOSES)[dose].tolist()}


DOSES = ["low", "medium", "high"]
