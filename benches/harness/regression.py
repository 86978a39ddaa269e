"""A regression's data and Laplace fit, for the hand-written peers."""

from dataclasses import dataclass

import numpy as np

from .common import FAMILY, LOGISTIC_PRIOR_SD, Array, Job


@dataclass(frozen=True)
class Regression:
    family: str
    x: Array  # the first column is the intercept
    y: Array  # summed over merged rows
    counts: Array  # how many rows of the file each row stands for

    @classmethod
    def load(cls, job: Job) -> "Regression":
        """Folds the repeated rows of randhie together; no other workload has any."""
        x = np.loadtxt(job.file("csv"), delimiter=",", skiprows=1)
        y = x[:, 0].copy()
        x[:, 0] = 1.0
        if job.workload != "randhie":
            return cls(FAMILY[job.workload], x, y, np.ones(y.size))
        x, row = np.unique(x, axis=0, return_inverse=True)
        totals, counts = np.bincount(row, y).astype(float), np.bincount(row).astype(float)
        return cls(FAMILY[job.workload], x, totals, counts)

    @property
    def precision(self) -> float:
        return LOGISTIC_PRIOR_SD**-2 if self.family == "logistic" else 0.0

    def laplace(self) -> tuple[Array, Array]:
        """The posterior mode and the Cholesky factor of the Laplace covariance, by Newton."""
        poisson = self.family == "poisson"
        beta = np.zeros(self.x.shape[1])
        beta[0] = np.log(self.y.sum() / self.counts.sum()) if poisson else 0.0
        for _ in range(50):
            eta = self.x @ beta
            mean = np.exp(eta) if poisson else 1 / (1 + np.exp(-eta))
            weight = self.counts * (mean if poisson else mean * (1 - mean))
            hessian = (self.x.T * weight) @ self.x + self.precision * np.eye(beta.size)
            slope = self.x.T @ (self.y - self.counts * mean) - self.precision * beta
            step = np.linalg.solve(hessian, slope)
            beta += step
            if np.abs(step).max() < 1e-9:
                return beta, np.linalg.cholesky(np.linalg.inv(hessian)).astype(float)
        raise RuntimeError("Newton's method did not converge")


def walk_scale(dimension: int) -> float:
    """The best scale for a Gaussian target (Roberts, Gelman and Gilks, 1997)."""
    return float(2.38 / np.sqrt(dimension))


def walk_setup(job: Job) -> tuple[Regression | None, Array, Array]:
    """The model (None for the quartic), starting point and proposal factor of the random walk."""
    if job.workload == "quartic":
        return None, np.zeros(1), np.eye(1)
    model = Regression.load(job)
    mode, factor = model.laplace()
    return model, mode, factor * walk_scale(mode.size)
