"""Many runs, each in its own folder."""

import json
import warnings
from collections.abc import Iterable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from . import _core
from ._data import Holder
from ._errors import ConvergenceWarning, Error
from ._executor import Executor, batch_on
from ._fit import Fit
from ._inspect import open as open_run
from ._keywords import FilePath, Time, as_json
from ._page import add_page, write_page
from ._request import flatten, options_of, prepare
from ._table import Table, summary_table
from ._watch import watch

JOB_COLUMNS = "job", "status", "verdict", "error", "chains", "draws", "seed", "out"


class Batch:
    """The outcome of every job. `batch["name"]` opens one job's run."""

    def __init__(self, report: str, text: str) -> None:
        #: All that the command's `--json` prints.
        self.info: dict[str, Any] = json.loads(report)
        #: A row for each job, with its `status`, `verdict` and `error`.
        self.jobs = Table(self.info["jobs"], JOB_COLUMNS)
        #: The Parquet file of every job's summary.
        self.table = Path(self.info["table"])
        self._text = text

    def summary(self) -> Table:
        """A row for each quantity of each job."""
        jobs = self.info["jobs"]
        rows = [{"job": job["job"], **row} for job in jobs for row in job.get("parameters", [])]
        return summary_table(rows, "job")

    def report(self, file: FilePath | None = None) -> Path:
        """Writes one HTML page of the jobs, by default into the folder, and returns its path."""
        return write_page(partial(_core.page, self.table.parent), file, self.table.parent)

    def __getitem__(self, job: str) -> Fit:
        row = self.jobs.row(job)
        if row["out"] is None:
            raise KeyError(f"job {job!r} has no run: {row['error'] or 'it was not reached'}")
        return open_run(row["out"])

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return self.jobs._repr_html_()


def batch(
    jobs: FilePath | Mapping[str, Any],
    *,
    out: FilePath,
    executor: Executor | None = None,
    max_time: Time | None = None,
    threads: int | None = None,
    report: bool = False,
    quiet: bool = False,
) -> Batch:
    """Runs many jobs into `out`. Running it again skips what is done and resumes what is not.

    Args:
        jobs: A batch file, or its contents as a dict, such as
            `{"defaults": {"formula": "y ~ x"}, "job": [{"data": frame, "by": "site"}]}`.
        out: The folder for the jobs' runs and the table of results.
        executor: A Dask client or a `concurrent.futures.Executor` to run the jobs on.
        max_time: Stop, resumably, after so many seconds, or such as "2h".
        threads: For all jobs together, or with an executor for each job.
        report: Also write `report.html` into `out`.
        quiet: Show no progress.

    Warns:
        ConvergenceWarning: A job failed, is unfinished or did not converge.
    """
    seconds = options_of(prepare({"max_time": max_time, "threads": threads})[0]).get("max_time")
    if isinstance(jobs, Mapping):
        held = _core.Request()
        opened = _core.Batch.from_keys(as_json(_hold_data(jobs, Holder(held))), held, out)
    else:
        opened = _core.Batch.from_file(jobs, out)
    seconds = None if seconds is None else float(seconds)
    if executor is None:
        result = Batch(*watch(partial(opened.run, seconds, threads), quiet))
    else:
        with closing(opened):
            result = Batch(*batch_on(executor, opened, seconds, threads, quiet))

    add_page(result.report, report, out)

    faults = [
        f"{job['job']}: {job['error'] or job['verdict'] or job['status']}"
        for job in result.jobs
        if job["status"] != "done" or job["verdict"] not in (None, "converged")
    ]
    if faults:
        lines = [f"{len(faults)} of {len(result.jobs)} jobs cannot be relied on", *faults[:10]]
        warnings.warn("\n  - ".join(lines), ConvergenceWarning, stacklevel=2)
    return result


def _hold_data(file: Mapping[str, Any], holder: Holder) -> dict[str, Any]:
    """The batch with a name in place of each piece of data. The engine checks its form."""
    entries = file.get("job")
    entries = list(entries) if isinstance(entries, list | tuple) else [entries]

    def has_model(keys: Any) -> bool:
        return isinstance(keys, Mapping) and ("model" in keys or has_model(keys.get("vary")))

    def convert(keys: Any, is_regression: bool) -> Any:
        if not isinstance(keys, Mapping):
            return keys
        keys = dict(keys)
        if keys.get("data") is not None:
            keys["data"] = holder.names(keys["data"], is_regression=is_regression)
        flatten(keys)
        if isinstance(vary := keys.get("vary"), Mapping):
            keys["vary"] = {
                key: [convert({key: value}, is_regression)[key] for value in _listed(key, values)]
                for key, values in vary.items()
                if values is not None
            }
        return keys

    defaults = file.get("defaults")
    converted = {
        **file,
        "defaults": convert(defaults, not any(map(has_model, [defaults, *entries]))),
    }
    if file.get("job") is not None:
        converted["job"] = [
            convert(job, not (has_model(job) or has_model(defaults))) for job in entries
        ]
    return converted


def _listed(key: str, values: object) -> Iterable[Any]:
    """Text, a dict and a data frame can be iterated too, but each is one value."""
    is_one = isinstance(values, str | Mapping) or hasattr(values, "__arrow_c_stream__")
    if is_one or not isinstance(values, Iterable):
        raise Error(f"`vary.{key}` is a {type(values).__name__}, but must be a list of values")
    return values
