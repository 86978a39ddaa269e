"""BlackJAX, and hand-written samplers in JAX.

Each sampler is a `start` function (warm-up) and a `step` function for the chains of one device.
Both are compiled ahead of time; blocks of steps then run until the time is used up.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from .common import LEAST_WALK_STEPS, T_FREEDOM, WALK_CHAINS, Array, Job, Result, timed
from .jax_targets import Density, Target, program_density, regression_density
from .regression import walk_setup
from .score import score_ess, score_steps

MAX_BYTES = 2**30

Start = Callable[[jax.Array], Any]
Step = Callable[[Any, jax.Array], tuple[Any, jax.Array]]


def drive(
    start: Start, step: Step, block: int, seconds: float, calls: float = 1
) -> tuple[Array, float]:
    """Runs on every device for `seconds`, or longer until sampling is twice the warm-up and has
    made `calls` calls of `block` steps.

    Returns the draws, as (chains, draws, parameters), and the time without compilation.
    """
    mesh, spec = Mesh(np.array(jax.devices()), ("device",)), PartitionSpec("device")

    def compiled(function: Callable[[Any], Any], argument: Any) -> Any:
        def local(shard: Any) -> Any:
            value = function(jax.tree.map(lambda leaf: leaf[0], shard))
            return jax.tree.map(lambda leaf: jnp.asarray(leaf)[None], value)

        mapped = jax.shard_map(local, mesh=mesh, in_specs=spec, out_specs=spec, check_vma=False)
        return jax.jit(mapped).lower(argument).compile()

    def first(key: jax.Array) -> tuple[Any, jax.Array]:
        key, subkey = jax.random.split(key)
        return start(subkey), key

    def advance(carry: tuple[Any, jax.Array]) -> tuple[Any, jax.Array]:
        key, subkey = jax.random.split(carry[1])
        state, draws = jax.lax.scan(step, carry[0], jax.random.split(subkey, block))
        return (state, key), draws

    keys = jax.random.split(jax.random.key(1), mesh.size)
    keys = jax.device_put(keys, NamedSharding(mesh, spec))
    run_first = compiled(first, keys)
    carry, warmup = timed(lambda: jax.block_until_ready(run_first(keys)))
    run_block = compiled(advance, carry)

    kept: list[jax.Array] = []
    began = time.perf_counter()
    deadline = began + max(seconds - warmup, 2 * warmup)
    while len(kept) < calls or (
        time.perf_counter() < deadline and len(kept) * kept[0].nbytes < MAX_BYTES
    ):
        carry, part = jax.block_until_ready(run_block(carry))
        kept.append(part)
    elapsed = warmup + time.perf_counter() - began
    parts = [np.asarray(part).reshape(len(part), -1, *part.shape[-2:]) for part in kept]
    draws = np.concatenate(parts, axis=1).swapaxes(1, 2)
    return draws.reshape(-1, *draws.shape[2:]), elapsed


def sample(job: Job, target: Target, start: Start, step: Step, block: int) -> Result:
    draws, seconds = drive(start, step, block, job.seconds)
    draws[..., target.logarithms] = np.exp(draws[..., target.logarithms])
    return score_ess(draws, target.setup_seconds + seconds)


def walk_problem(job: Job) -> tuple[Density, Callable[[], Any], Array]:
    """The log density, the starting points of one device's chains, and the proposal factor."""
    model, mode, factor = walk_setup(job)
    logp = program_density(job)[0] if model is None else regression_density(model)
    positions = np.tile(mode, (WALK_CHAINS // jax.device_count(), 1))
    # The barrier stops XLA from spending seconds folding the first evaluation into a constant.
    return logp, lambda: jax.lax.optimization_barrier(positions), factor


def blackjax_walk(job: Job, block: int) -> Result:
    import blackjax

    logp, positions, factor = walk_problem(job)
    kernel = blackjax.normal_random_walk(logp, jnp.asarray(factor.squeeze()))

    def step(state: Any, key: jax.Array) -> tuple[Any, jax.Array]:
        state, _ = jax.vmap(kernel.step)(jax.random.split(key, len(state.position)), state)
        return state, state.position

    def start(_key: jax.Array) -> Any:
        return jax.vmap(kernel.init)(positions())

    return score_steps(*drive(start, step, block, job.seconds, LEAST_WALK_STEPS / block))


def plain_walk_parts(job: Job, block: int, widen: float = 1.0) -> tuple[Start, Step]:
    """The same walk without BlackJAX; one "step" is a block, its noise drawn in two calls."""
    logp, positions, factor = walk_problem(job)
    factor = widen * factor

    def move(state: Any, noise: tuple[jax.Array, jax.Array]) -> tuple[Any, jax.Array]:
        proposal = state[0] + noise[0]
        return metropolis(state, proposal, jax.vmap(logp)(proposal), noise[1])

    def step(state: Any, key: jax.Array) -> tuple[Any, jax.Array]:
        normal_key, accept_key = jax.random.split(key)
        shifts = jax.random.normal(normal_key, (block, *state[0].shape)) @ factor.T
        slack = jax.random.exponential(accept_key, shifts.shape[:2])
        return jax.lax.scan(move, state, (shifts, slack))

    return lambda _key: (positions(), jax.vmap(logp)(positions())), step


def plain_walk(job: Job, block: int) -> Result:
    start, step = plain_walk_parts(job, block)
    return score_steps(*drive(start, step, 1, job.seconds, LEAST_WALK_STEPS / block))


def tuned_walk(job: Job, block: int, widen: float) -> Result:
    """The walk as an ESS entry, with a proposal width chosen by hand and one block of warm-up."""
    start, step = plain_walk_parts(job, block, widen)
    return sample(job, Target(job), lambda key: step(start(key), key)[0], step, 1)


def metropolis(
    state: Any, proposal: jax.Array, weight: jax.Array, slack: jax.Array
) -> tuple[Any, jax.Array]:
    """Accept or reject; `state` is (positions, log weights) and `slack` is exponential noise."""
    accept = weight + slack > state[1]
    position = jnp.where(accept[:, None], proposal, state[0])
    return (position, jnp.where(accept, weight, state[1])), position


def independence(job: Job, chains: int, block: int) -> Result:
    """Metropolis-Hastings with a multivariate Student-t proposal on the Laplace fit."""
    target, freedom = Target(job), T_FREEDOM
    chains //= jax.device_count()

    def propose(key: jax.Array) -> tuple[jax.Array, jax.Array]:
        normal_key, scale_key = jax.random.split(key)
        # A chi-square with even degrees of freedom, without a rejection loop.
        uniforms = 1 - jax.random.uniform(scale_key, (chains, freedom // 2))
        chi_square = -2 * jnp.log(uniforms.prod(axis=1, keepdims=True))
        white = jax.random.normal(normal_key, (chains, target.size)) / (chi_square / freedom) ** 0.5
        log_q = -0.5 * (freedom + target.size) * jnp.log1p((white**2).sum(axis=1) / freedom)
        return target.restore(white), jax.vmap(target.logp)(white) - log_q

    def step(state: Any, key: jax.Array) -> tuple[Any, jax.Array]:
        propose_key, accept_key = jax.random.split(key)
        slack = jax.random.exponential(accept_key, (chains,))
        return metropolis(state, *propose(propose_key), slack)

    def start(key: jax.Array) -> Any:
        state = jnp.zeros((chains, target.size)), jnp.full(chains, -jnp.inf)
        return jax.lax.scan(step, state, jax.random.split(key, 10))[0]

    return sample(job, target, start, step, block)


def chees(job: Job, chains: int, warmup: int, block: int, max_leaps: int = 100) -> Result:
    """ChEES-HMC; every device adapts an ensemble of its own."""
    import blackjax
    import optax
    from blackjax.mcmc import dynamic_hmc, hmc

    target = Target(job)
    chains //= jax.device_count()
    adaptation = blackjax.chees_adaptation(
        target.logp,
        chains,
        max_leapfrog_steps=max_leaps,
        adaptation_info_fn=lambda *_: None,
        mass_matrix_estimation=None if target.whitened else "diagonal",
    )

    def start(key: jax.Array) -> Any:
        init_key, run_key = jax.random.split(key)
        positions = jax.random.normal(init_key, (chains, target.size))
        (state, tuned), _ = adaptation.run(
            run_key, positions, 0.5 if target.whitened else 0.1, optax.adam(0.1, 0.0, 0.95), warmup
        )
        settings = (
            tuned["step_size"],
            tuned["inverse_mass_matrix"],
            tuned["integration_steps_params"][0],
        )
        return hmc.HMCState(state.position, state.logdensity, state.logdensity_grad), settings, 0

    def step(carry: Any, key: jax.Array) -> tuple[Any, jax.Array]:
        state, (step_size, metric, length), index = carry
        # One jittered length for the whole ensemble keeps the leapfrog loop unbatched.
        leaps = jnp.ceil(dynamic_hmc.halton_sequence(index, 24) * length).astype(int)
        kernel = partial(
            hmc.build_kernel(),
            logdensity_fn=target.logp,
            step_size=step_size,
            inverse_mass_matrix=metric,
            num_integration_steps=leaps,
        )
        state, _ = jax.vmap(kernel)(jax.random.split(key, chains), state)
        return (state, carry[1], index + 1), target.restore(state.position)

    return sample(job, target, start, step, block)
