"""NUTS in stanli, one chain per core."""

import time
from typing import Any

import numpy as np
import stanli

from .common import CORES, Array, Job, Result
from .score import score_ess


def laplace(model: Any) -> tuple[Array, Array]:
    """The mode by L-BFGS, and the covariance there from differences of the gradient."""
    mode = model.optimize(init=np.full(model.n_unconstrained, 0.01)).unconstrained
    width = 1e-5
    rows = [
        model.log_prob_grad(mode - shift)[1] - model.log_prob_grad(mode + shift)[1]
        for shift in width * np.eye(mode.size)
    ]
    covariance = np.linalg.inv(np.array(rows) / (2 * width))
    return mode, (covariance + covariance.T) / 2


def nuts(job: Job, metric: str, draws_per_second: int) -> Result:
    """`metric` is diag_e or laplace (dense and fixed; only the step size adapts).

    `draws_per_second` is a guess for one chain, which sets the length of the run.
    """
    model = stanli.Model(stan_file=job.program, data=job.file("json"), fast_math=True)
    began = time.perf_counter()
    options: dict[str, Any] = {"metric": metric, "warmup": 1000, "init_radius": 0.1}
    if metric == "laplace":
        mode, covariance = laplace(model)
        options = {"metric": "dense_e", "warmup": 100, "inits": mode, "inv_metric": covariance}
    draws = round(draws_per_second * job.seconds)
    fit = model.sample(chains=CORES, parallel_chains=CORES, samples=draws, refresh=0, **options)
    seconds = time.perf_counter() - began
    return score_ess(fit.draws(), seconds)
