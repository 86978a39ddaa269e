"""Densities, gradients and proposals written in Python."""

import traceback

import numpy as np
import pytest

import manychain
from support import DATA, assert_moments, assert_same_draws, gamma3, multiplicative, normal

SCALES = np.array([1.0, 10.0, 0.1])


def scaled(points):
    return normal(points / SCALES)


def slope(points):
    return -points / SCALES**2


def test_the_density_is_called_once_a_step_with_all_chains():
    shapes = []

    def counted(points):
        shapes.append(points.shape)
        return normal(points)

    fixed = {"proposal": "walk", "scale": 1, "warmup": 0, "no_summary": True}
    manychain.sample(log_density=counted, init=[0, 0], chains=13, draws=50, **fixed)
    # Twice more, to check the starts and to begin.
    assert shapes == [(13, 2)] * 52


def test_a_gradient_brings_hamiltonian_moves_in_either_form():
    model = {"names": ["a", "b", "c"], "proposal": "hmc", "seed": 1}
    fit = manychain.sample(log_density=scaled, gradient=slope, **model)
    for name, sd in zip("abc", SCALES, strict=True):
        assert_moments(fit, name, 0, sd)
    both = manychain.sample(log_density=lambda x: (scaled(x), slope(x)), gradient=True, **model)
    assert_same_draws(fit, both)


def test_a_dict_of_starts_names_and_shapes_the_coordinates():
    means = np.arange(7.0)
    init = {"mu": 0, "S": np.zeros((2, 3))}
    fit = manychain.sample(log_density=lambda x: normal(x - means), init=init, seed=1)
    assert fit["S"].shape == (fit.chains, fit.draws, 2, 3)
    assert np.array_equal(fit["S"][:, :, 1, 0], fit["S[2,1]"])
    assert_moments(fit, "S[2,1]", 4, 1)


def test_an_asymmetric_proposal_is_right_only_with_its_hastings_term():
    run = {"log_density": gamma3, "init": 1.0, "proposal": multiplicative, "seed": 1}
    assert_moments(manychain.sample(**run), "x", 3, np.sqrt(3))
    with pytest.warns(manychain.ConvergenceWarning, match="invalid"):
        wrong = manychain.sample(**run, no_hastings=True)
    assert_moments(wrong, "x", 2, np.sqrt(2))


def test_a_proposal_draws_each_chains_own_stream_on_any_model():
    def walk(points, scale, random):
        step = random.uniform(-scale, scale, points.shape)
        return points + step * random.standard_gamma(2.0)[:, None], 0

    run = {"proposal": walk, "scale": 1.5, "draws": 1000, "seed": 1}
    fit = manychain.sample(DATA / "quartic.stan", chains=64, **run)
    assert_moments(fit, "x", 0, np.sqrt(0.675978))
    few = manychain.sample(DATA / "quartic.stan", chains=5, threads=1, no_summary=True, **run)
    assert np.array_equal(few["x"], fit["x"][:5])


@pytest.mark.parametrize("convert", [list, lambda values: values.astype(">f8")])
def test_a_function_may_change_its_argument_and_return_any_array(convert):
    def careless(points):
        points *= points
        return convert(-0.5 * points.sum(axis=1))

    run = {"dimension": 2, "seed": 1}
    assert_same_draws(
        manychain.sample(log_density=careless, **run), manychain.sample(log_density=normal, **run)
    )


def test_a_masked_value_is_outside_the_support():
    fit = manychain.sample(
        log_density=lambda x: 2 * np.ma.log(x[:, 0]) - x[:, 0], init=1.0, seed=1, proposal="walk"
    )
    assert_moments(fit, "x", 3, np.sqrt(3))


def test_the_callers_numpy_error_state_holds():
    with np.errstate(invalid="raise"), pytest.raises(FloatingPointError):
        manychain.sample(log_density=lambda x: np.log(x[:, 0]) - x[:, 0], dimension=1, seed=1)


@pytest.mark.parametrize("role", ["log_density", "gradient", "proposal"])
@pytest.mark.parametrize("calls", [0, 150])
def test_an_exception_comes_back_as_itself_with_its_traceback(role, calls):
    working = {"log_density": gamma3, "gradient": lambda x: 2 / x - 1, "proposal": multiplicative}
    fault, left = LookupError("mine"), iter(range(calls))

    def failing(*arguments):
        if next(left, None) is None:
            raise fault
        return working[role](*arguments)

    run = {"log_density": gamma3, "proposal": "mala" if role == "gradient" else "walk"}
    with pytest.raises(LookupError) as caught:
        manychain.sample(**run | {role: failing}, init=1.0, seed=1, draws=200)
    assert caught.value is fault
    assert traceback.extract_tb(fault.__traceback__)[-1].name == "failing"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"log_density": lambda x: -x * x}, r"log density .* \(\d+, 2\), but must have \(\d+,\)"),
        ({"log_density": lambda x: -np.sum(x * x)}, r"shape \(\), but"),
        ({"log_density": lambda x: None}, "came back as None"),
        ({"log_density": lambda x: normal(x) + 0j}, "complex"),
        ({"gradient": lambda x: x.T, "proposal": "hmc"}, r"gradient .* \(2, \d+\)"),
        ({"gradient": True}, r"must return \(values, gradients\)"),
        ({"proposal": lambda x, scale, random: x}, "must return .candidates"),
        ({"proposal": lambda x, scale, random: (x[:, 0], 0)}, "candidates came back"),
        ({"proposal": lambda x, scale, random: (x, x)}, "Hastings term came back"),
        ({"proposal": lambda x, scale, random: random.normal(size=2)}, "number of chains"),
        ({"init": np.zeros((32, 2))}, "one point"),
        ({"dimension": 3}, "2 values, but the model has 3"),
        ({"init": None}, "needs `init`"),
        ({"init": [0, np.nan]}, "finite"),
        ({"formula": "y ~ x"}, "leave out `formula`"),
        ({"proposal": "hmc"}, "needs the gradient"),
    ],
)
def test_a_wrong_shape_or_setting_is_named(change, words):
    with pytest.raises(manychain.Error, match=words):
        manychain.sample(**{"log_density": normal, "init": [0, 0], "seed": 1} | change)
