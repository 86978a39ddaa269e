"""The workloads' log densities in JAX, in float64."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .common import FAMILY, Job, timed
from .regression import Regression

jax.config.update("jax_enable_x64", True)

# The coordinates that are logarithms of the program's parameters.
LOGARITHMS = {"schools": [1], "hier": [2, 3]}

Density = Callable[[jax.Array], jax.Array]


def regression_density(model: Regression) -> Density:
    # The layouts and the spelling of softplus are those that XLA ran fastest under vmap.
    short = len(model.x) <= 2000
    merged = model.counts.max() > 1
    if merged and model.family != "poisson":
        raise NotImplementedError("merged rows enter as a Poisson offset")
    design = np.column_stack([model.x, np.log(model.counts)]) if merged else model.x
    x, xty = jnp.asarray(design.T if short else design), jnp.asarray(model.x.T @ model.y)

    def logp(beta: jax.Array) -> jax.Array:
        padded = jnp.append(beta, 1.0) if merged else beta
        terms = jnp.exp(padded @ x if short else x @ padded)
        if model.family == "logistic":
            terms = jnp.log(1 + terms)
        return beta @ xty - terms.sum() - 0.5 * model.precision * (beta @ beta)

    return logp


def program_density(job: Job) -> tuple[Density, int]:
    """The unconstrained log density and the dimension of a workload that is not a regression."""
    data: Any = {name: np.asarray(value) for name, value in job.document().items()}

    def quartic(q: jax.Array) -> jax.Array:
        return -0.25 * q[0] ** 4

    def schools(q: jax.Array) -> Any:
        mu, tau, z = q[0], jnp.exp(q[1]), q[2:]
        error = (data["y"] - mu - tau * z) / data["sigma"]
        return q[1] - jnp.log1p((tau / 5) ** 2) - 0.5 * ((mu / 5) ** 2 + z @ z + error @ error)

    def hier(q: jax.Array) -> Any:
        mu, beta, tau, sigma, z = q[0], q[1], jnp.exp(q[2]), jnp.exp(q[3]), q[4:]
        error = data["y"] - (mu + tau * z)[data["group"] - 1] - beta * data["x"]
        prior = (mu**2 + beta**2) / 25 + tau**2 + sigma**2 + z @ z
        return q[2] + (1 - data["N"]) * q[3] - 0.5 * (prior + error @ error / sigma**2)

    def gauss100(q: jax.Array) -> Any:
        z = q / data["scale"]
        error = z[1:] - data["rho"] * z[:-1]
        return -0.5 * (z[0] ** 2 + error @ error / (1 - data["rho"] ** 2))

    return {
        "quartic": (quartic, 1),
        "schools": (schools, 10),
        "hier": (hier, 89),
        "gauss100": (gauss100, 100),
    }[job.workload]


class Target:
    """A workload as the samplers see it: regressions are whitened by their Laplace fit."""

    def __init__(self, job: Job) -> None:
        self.whitened = job.workload in FAMILY
        self.setup_seconds = 0.0
        self.logarithms = LOGARITHMS.get(job.workload, [])
        if self.whitened:
            model = Regression.load(job)
            (self.mode, self.factor), self.setup_seconds = timed(model.laplace)
            logp = regression_density(model)
            self.logp: Density = lambda white: logp(self.restore(white))
            self.size = self.mode.size
        else:
            self.logp, self.size = program_density(job)

    def restore(self, position: jax.Array) -> Any:
        return self.mode + position @ self.factor.T if self.whitened else position
