"""Metropolis-Hastings in plain NumPy, one process per core."""

import multiprocessing
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from .common import CORES, LEAST_WALK_STEPS, T_FREEDOM, WALK_CHAINS, Array, Job, Result, timed
from .regression import Regression, walk_setup
from .score import score_ess, score_steps

CHAINS = WALK_CHAINS // CORES
ROW_BLOCK = 256  # keeps the linear predictor in the L2 cache
BURN_IN = 10  # of the independence sampler

Density = Callable[[Array], Array]
Timed = tuple[Array, float]  # draws as (steps, chains, parameters), and seconds


def quartic(position: Array) -> Array:
    square: Array = np.square(position[:, 0])
    return -0.25 * square * square


def density(model: Regression | None) -> Density:
    """The log density of (CHAINS, dimension) positions."""
    if model is None:
        return quartic
    xty = model.x.T @ model.y
    cuts = range(ROW_BLOCK, len(model.x), ROW_BLOCK)
    blocks = list(zip(np.split(model.x, cuts), np.split(model.counts, cuts), strict=True))
    buffer = np.empty((ROW_BLOCK, CHAINS))

    def regression(beta: Array) -> Array:
        total: Array = beta @ xty - 0.5 * model.precision * np.square(beta).sum(axis=1)
        columns = np.ascontiguousarray(beta.T)
        for block, counts in blocks:
            work = np.matmul(block, columns, out=buffer[: len(block)])
            np.exp(work, out=work)
            if model.family == "logistic":
                np.log1p(work, out=work)
            total -= counts @ work
        return total

    return regression


def on_all_cores(chains: Callable[..., Timed], *args: Any) -> tuple[Array, float]:
    """The draws as (chains, steps, parameters), and the seconds that so many steps took."""
    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        runs = pool.starmap(chains, [(seed, *args) for seed in range(CORES)], chunksize=1)
    length = min(len(part) for part, _ in runs)
    draws = np.concatenate([part[:length] for part, _ in runs], axis=1).swapaxes(0, 1)
    # Cutting the draws to one length must not cost the faster processes their lead.
    steps_per_second = sum(len(part) / seconds for part, seconds in runs)
    return draws, CORES * length / steps_per_second


def walking_chains(seed: int, job: Job) -> Timed:
    model, start, factor = walk_setup(job)
    logp, rng = density(model), np.random.Generator(np.random.SFC64(seed))
    block = 512 if model is None else 16
    position = np.tile(start, (CHAINS, 1))
    current = logp(position)
    kept: list[Array] = []
    least = LEAST_WALK_STEPS / block
    began = time.perf_counter()
    while (seconds := time.perf_counter() - began) < job.seconds or len(kept) < least:
        draws = rng.standard_normal((block, CHAINS, start.size))
        if model is not None:
            draws = draws @ factor.T
        for row, slack in zip(draws, rng.standard_exponential((block, CHAINS)), strict=True):
            row += position
            proposed = logp(row)
            accept = proposed + slack > current
            current = np.where(accept, proposed, current)
            position = np.where(accept[:, None], row, position)
            row[:] = position
        kept.append(draws)
    return np.concatenate(kept), seconds


def walk(job: Job) -> Result:
    return score_steps(*on_all_cores(walking_chains, job))


def independent_chains(seed: int, job: Job, model: Regression, mode: Array, factor: Array) -> Timed:
    logp, rng = density(model), np.random.Generator(np.random.SFC64(seed))
    position, current = np.tile(mode, (CHAINS, 1)), np.full(CHAINS, -np.inf)
    kept: list[Array] = []
    began = time.perf_counter()
    while (seconds := time.perf_counter() - began) < job.seconds or len(kept) < 3 * BURN_IN:
        white = rng.standard_normal(position.shape)
        white *= np.sqrt(T_FREEDOM / rng.chisquare(T_FREEDOM, (CHAINS, 1)))
        log_q = -0.5 * (T_FREEDOM + mode.size) * np.log1p(np.square(white).sum(axis=1) / T_FREEDOM)
        proposal = mode + white @ factor.T
        weight = logp(proposal) - log_q
        accept = weight + rng.standard_exponential(CHAINS) > current
        current = np.where(accept, weight, current)
        position = np.where(accept[:, None], proposal, position)
        kept.append(position)
    return np.array(kept[BURN_IN:]), seconds


def independence(job: Job) -> Result:
    """Metropolis-Hastings with a multivariate Student-t proposal on the Laplace fit."""
    model = Regression.load(job)
    fit, fit_seconds = timed(model.laplace)
    draws, seconds = on_all_cores(independent_chains, job, model, *fit)
    return score_ess(draws, fit_seconds + seconds)
