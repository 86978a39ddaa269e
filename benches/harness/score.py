"""Turning a peer's draws, as (chains, draws, parameters), into a result. None of this is timed."""

import numpy as np

from .common import Array, Result

MAX_SCORED_VALUES = 4_000_000
MAX_SCORED_DRAWS = 400_000


def score_steps(draws: Array, seconds: float) -> Result:
    """The answers come from each chain's second half, and their errors from the chains' spread."""
    chains, length, _ = draws.shape
    late = draws[:, length // 2 :]
    means = late.mean(axis=1)
    errors = means.std(axis=0, ddof=1) / np.sqrt(chains)
    moved = float(np.mean(late[:, 1:, 0] != late[:, :-1, 0]))
    return Result(chains * length, seconds, means.mean(axis=0).tolist(), errors.tolist(), moved)


def score_ess(draws: Array, seconds: float) -> Result:
    """The least bulk ESS, by Stan's estimators.

    Very long outputs are scored on a part (whole chains if there are many, else the leading
    draws) and the ESS is scaled up to the whole.
    """
    import stanli

    chains, length, size = draws.shape
    allowed = min(MAX_SCORED_DRAWS, MAX_SCORED_VALUES // size)
    used = min(chains, max(4, allowed // length))
    part = draws[:used, : allowed // used]
    summary = stanli.Fit([f"p{j}" for j in range(size)], part, None, 10, 1).summary()
    ess = float(summary.ess_bulk.min()) * draws.size / part.size
    means, errors = summary.mean.tolist(), summary.mcse_mean.tolist()
    return Result(ess, seconds, means, errors, rhat=float(summary.r_hat.max()))
