"""For one seed, Python, the command line and the Rust library agree."""

import sys

import numpy as np
import pyarrow.csv

import manychain
from support import BUILT, DATA, SCHOOLS, SCHOOLS_DATA, assert_same_draws, command, quartic, stored


def test_a_regression_on_a_frame_equals_the_command_on_its_file(tmp_path):
    file = DATA / "randhie.csv"
    model = "--data", file, "--formula", "mdvis ~ .", "--family", "poisson"
    printed = command("sample", *model, "--seed", 1, "--out", tmp_path, "--json")
    frame = pyarrow.csv.read_csv(file)
    fit = manychain.sample(formula="mdvis ~ .", data=frame, family="poisson", seed=1)
    assert (fit.verdict, fit.out) == ("converged", None)
    assert fit.info["parameters"] == printed["parameters"]
    assert_same_draws(fit, stored(tmp_path))


def test_a_program_on_a_dict_equals_the_command_on_its_json(tmp_path):
    data = DATA / "eight_schools.json"
    command("sample", SCHOOLS, "--data", data, "--seed", 2, "--out", tmp_path, "--json")
    arrays = {name: np.array(value) for name, value in SCHOOLS_DATA.items()}
    fit = manychain.sample(SCHOOLS, data=arrays, seed=np.int64(2), threads=1)
    assert_same_draws(fit, stored(tmp_path))


def test_a_numpy_density_equals_the_rust_library_on_the_same_density():
    printed = command("--seed", 3, program=[BUILT / "examples" / "quartic"])
    fit = manychain.sample(log_density=quartic, dimension=1, seed=3)
    for key in "parameters", "acceptance_rate", "draws", "scale":
        assert fit.info[key] == printed[key]


def test_the_packages_command_is_the_binary(tmp_path):
    words = "sample", DATA / "quartic.stan", "--seed", 4, "--json", "--out"
    command(*words, tmp_path / "rust")
    command(*words, tmp_path / "python", program=[sys.executable, "-m", "manychain"])
    assert_same_draws(stored(tmp_path / "rust"), stored(tmp_path / "python"))
