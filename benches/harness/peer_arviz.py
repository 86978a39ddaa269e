"""ArviZ's summary of draws that are already in memory, with parameters spread over the cores."""

import multiprocessing
import statistics

import arviz
import numpy as np
import pyarrow.parquet

from .common import CORES, SUMMARY_REPEATS, Array, Job, Result, timed
from .workloads import SUMMARY_SHAPE


def figures(series: Array) -> list[float]:
    """In the order of `ours.FIGURES`."""
    moments = [series.mean(), series.std(ddof=1), *np.quantile(series, [0.025, 0.5, 0.975])]
    sizes = [arviz.ess(series, method=method) for method in ("bulk", "tail")]
    row = *moments, arviz.mcse(series), *sizes, arviz.rhat(series)
    return [np.asarray(figure).item() for figure in row]


def summary(job: Job) -> Result:
    table = pyarrow.parquet.read_table(job.file("parquet")).drop_columns(["chain", "draw"])
    columns = [column.to_numpy().reshape(SUMMARY_SHAPE[:2]) for column in table.columns]
    figures(columns[0][:4])  # imports and compiles, before the fork
    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        runs = [timed(pool.map, figures, columns, chunksize=1) for _ in range(SUMMARY_REPEATS)]
    seconds = statistics.median(seconds for _, seconds in runs)
    return Result(1, seconds, [figure for row in runs[0][0] for figure in row])
