"""Shards and jobs on somebody else's executor. Inputs go out, and folders come back, as bytes."""

import concurrent.futures as futures
import json
import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol, TypeAlias, TypeVar

from . import _core
from ._callbacks import Callbacks
from ._errors import Error
from ._keywords import FilePath, as_json
from ._request import options_of
from ._watch import Bar, notify

T = TypeVar("T")
Files: TypeAlias = dict[str, bytes]

# A model gets at least this many chains by default.
FEWEST_DEFAULT_CHAINS = 32


class DaskClient(Protocol):
    def get_executor(self, **options: Any) -> Any: ...


Executor: TypeAlias = futures.Executor | DaskClient


def _open(executor: Any) -> tuple[futures.Executor, int]:
    """The executor behind the standard interface, and about how many tasks it runs at once."""
    if hasattr(executor, "get_executor"):
        return executor.get_executor(pure=False), max(len(executor.nthreads()), 1)
    if not hasattr(executor, "submit"):
        raise Error("`executor` must be a Dask client or a `concurrent.futures.Executor`")
    return executor, getattr(executor, "_max_workers", None) or os.cpu_count() or 1


def _results(
    executor: futures.Executor,
    function: Callable[..., T],
    tasks: Iterable[tuple[Any, ...]],
    at_once: int,
) -> Generator[T, None, None]:
    """In the order in which they finish. Only `at_once` tasks' bytes are in memory at a time."""
    tasks, pending = iter(tasks), set[futures.Future[T]]()
    try:
        while True:
            for task in islice(tasks, at_once - len(pending)):
                pending.add(executor.submit(function, _core.VERSION, *task))
            if not pending:
                return
            # With a timeout, so that Ctrl-C gets through on Windows too.
            for future in futures.wait(pending, 0.5, futures.FIRST_COMPLETED).done:
                pending.remove(future)
                yield future.result()
    finally:
        for future in pending:
            future.cancel()


def _read_files(folder: Path) -> Files:
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != "lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _write_files(folder: Path, files: Files) -> None:
    """Nothing is renamed in until all is on the disk, and then each layout before its parts."""
    folder.mkdir(parents=True, exist_ok=True)
    names = sorted(files, key=lambda name: (not name.endswith("layout.json"), name))
    with TemporaryDirectory(prefix=".incoming-", dir=folder) as staging:
        for number, name in enumerate(names):
            contents = files[name]
            if Path(name).name == "run.json":
                contents = json.dumps(
                    json.loads(contents) | {"out": str(folder)}, indent=2
                ).encode()
            with Path(staging, str(number)).open("wb") as file:
                file.write(contents)
                file.flush()
                os.fsync(file.fileno())
        for number, name in enumerate(names):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            Path(staging, str(number)).replace(folder / name)


def _unpack(version: str, parcel: bytes) -> _core.Request:
    if version != _core.VERSION:
        raise Error(f"a worker has manychain {_core.VERSION}, not {version}; install the same")
    return _core.Request.unpack(parcel)


def run_shard(version: str, parcel: bytes, callbacks: Callbacks, shard: str) -> Files:
    """On a worker. It depends on its arguments alone, so it can be run again anywhere."""
    request = _unpack(version, parcel)
    with TemporaryDirectory(prefix="manychain-") as folder:
        request.update(as_json({"shard": shard, "out": folder}))
        request.sample(callbacks.functions(), _core.Control())
        return _read_files(Path(folder))


def sample_on(
    executor: Executor,
    shards: int | None,
    request: _core.Request,
    callbacks: Callbacks,
    quiet: bool,
) -> _core.Fit:
    """Runs the shards, gathers their folders into one, and judges the whole."""
    options = options_of(request)
    if "draws" not in options:
        raise Error("`executor` needs `draws`, since shards cannot agree on when to stop")
    for key in options.keys() & {"shard", "ess", "max_time"}:
        raise Error(f"`executor` runs every shard to its `draws`, so leave out `{key}`")
    pool, workers = _open(executor)
    count = min(workers, options.get("chains", FEWEST_DEFAULT_CHAINS)) if shards is None else shards
    if count < 1:
        raise Error(f"`shards` is {count}, but must be at least 1")
    parcel, notices = request.pack(callbacks.functions())
    notify(notices)

    def gather(folder: FilePath) -> None:
        tasks = ((parcel, callbacks, f"{k + 1}/{count}") for k in range(count))
        with Bar(quiet) as bar, closing(_results(pool, run_shard, tasks, count)) as results:
            bar.show("shards", 0, count)
            for done, files in enumerate(results, 1):
                _write_files(Path(folder), files)
                bar.show("shards", done, count)

    if "out" not in options:
        with TemporaryDirectory(prefix="manychain-") as scratch:
            gather(scratch)
            return _core.Fit.gathered(scratch, request)
    out = Path(options["out"])
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise Error(f"{out} already holds something; give `out` a new folder")
    # Of two calls that got this far at once, one fails here.
    (out / "shards").mkdir(parents=True)
    try:
        gather(out)
    finally:
        with suppress(OSError):
            (out / "shards").rmdir()
    return _core.Fit.gathered(out, request)


def run_job(
    version: str,
    index: int,
    job: str,
    parcel: bytes,
    files: Files,
    deadline: float | None,
    threads: int | None,
) -> tuple[int, str, Files]:
    """On a worker: carries on from `files`, and returns the outcome and the files that changed."""
    request = _unpack(version, parcel)
    with TemporaryDirectory(prefix="manychain-") as scratch:
        folder = Path(scratch)
        _write_files(folder, files)
        seconds = None if deadline is None else deadline - time.time()
        outcome = request.run_job(job, folder, seconds, threads)
        after = _read_files(folder)
    return index, outcome, {name: data for name, data in after.items() if files.get(name) != data}


def batch_on(
    executor: Executor, batch: _core.Batch, seconds: float | None, threads: int | None, quiet: bool
) -> tuple[str, str]:
    pool, workers = _open(executor)
    deadline = None if seconds is None else time.time() + seconds
    total, outcomes, folders = batch.jobs_left(), dict[int, str](), dict[int, Path]()

    def tasks() -> Iterator[tuple[Any, ...]]:
        for index, handout in enumerate(iter(batch.hand_out, None)):
            if isinstance(handout, str):
                outcomes[index] = handout
            elif handout:
                job, folders[index], parcel = handout
                yield index, job, parcel, _read_files(folders[index]), deadline, threads

    # Enough wait their turn that no worker idles, and that a cluster that adapts grows.
    with Bar(quiet) as bar, closing(_results(pool, run_job, tasks(), 4 * workers)) as results:
        for index, outcome, files in results:
            outcomes[index] = outcome
            if files:
                _write_files(folders[index], files)
            bar.show("jobs", len(outcomes), total)
    return batch.finish([outcomes[index] for index in range(total)])
