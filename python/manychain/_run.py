"""Sampling, and carrying on."""

from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from . import _core
from ._callbacks import Callbacks, as_returned
from ._data import HELD_NAME
from ._errors import Error
from ._executor import Executor, sample_on
from ._fit import Fit, checked
from ._keywords import (
    FilePath,
    FunctionKeywords,
    ResumeKeywords,
    SampleKeywords,
    as_flags,
)
from ._page import add_page, check_place, has_page
from ._request import options_of, prepare
from ._watch import watch


def sample(
    model: FilePath | None = None,
    *,
    executor: Executor | None = None,
    shards: int | None = None,
    report: bool = False,
    quiet: bool = False,
    **keywords: Unpack[SampleKeywords],
) -> Fit:
    """Samples a posterior: for `draws` draws a chain, or else until it passes every check.

    The model is a file such as a Stan program, or a `formula`, or a `log_density`. Every flag of
    `manychain sample --help` is a keyword, with `_` for `-` and a list for a repeated flag.

    Args:
        model: The path of the model's file.
        data: A data frame, a dict, a file's path, or for a program a list of these.
        formula: A regression in R's notation, with `family`, `link`, `trials` and `prior`.
        log_density: Maps points of (chains, d) to values of (chains,). NaN or -inf is outside
            the support. It needs `init`, `names` or `dimension`, to tell d.
        gradient: Maps those points to (chains, d); or True, if `log_density` returns both.
        proposal: A built-in one's name, or a function of `(points, scale, random)` that returns
            the candidates and log q(x|y) - log q(y|x). `random` is a `Random`.
        init: A starting point, a dict of values by name, or as for the command.
        out: The run folder. Without it, the draws stay in memory.
        executor: A Dask client or a `concurrent.futures.Executor` to run shards on. Needs `draws`.
        shards: How many shards it gets. By default, one for each of its workers.
        report: Also write `report.html` into `out`.
        quiet: Show no progress.

    Raises:
        Error: The settings, the model or the data were refused, or the run failed.

    Warns:
        ConvergenceWarning: The verdict is not `converged`.
    """
    request, callbacks = prepare({"model": model, **keywords})
    options = options_of(request)
    if options.get("save_warmup") and "out" not in options:
        raise Error("warm-up is saved only in a run folder; give `out`")
    check_place(report, options.get("out"))
    report = report or has_page(options.get("out"))
    if executor is not None:
        core = sample_on(executor, shards, request, callbacks, quiet)
    elif shards is not None:
        raise Error("`shards` needs an `executor`; to run one shard here, give `shard='K/N'`")
    else:
        core = watch(partial(request.sample, callbacks.functions()), quiet)
    fit = Fit(core)
    add_page(fit.report, report, fit.out)
    return checked(fit)


def resume(run: FilePath, *, quiet: bool = False, **keywords: Unpack[ResumeKeywords]) -> Fit:
    """Finishes the run in a folder, or extends it to `draws` in all or to an `ess`.

    Its draws are those that it would have had unbroken. A folder holds neither data nor code, so
    give again what was in memory: `data`, `log_density`, `gradient` and a function as `proposal`.
    A model or data that have changed are refused. The other keywords are those of
    `manychain resume --help`.
    """
    if isinstance(run, Fit):
        raise Error('`resume` takes the folder of a run, as in `resume(fit.info["out"])`')
    flags: dict[str, Any] = {key: value for key, value in keywords.items() if value is not None}
    again = {key: flags.pop(key, None) for key in [*FunctionKeywords.__annotations__, "proposal"]}
    if isinstance(again["proposal"], str):
        raise Error("a run keeps its proposal; give `proposal` only if it is a function")
    draws = Fit(_core.Fit.draws_in(run, False)) if again["log_density"] is not None else None
    if draws and again["names"] is None and again["dimension"] is None:
        again["names"] = [name for name in draws.columns if not name.endswith("__")]
    files = {key: flags.get(key) for key in ("model", "data")}
    request, callbacks = prepare({"config": Path(run), **again, **files})

    options = options_of(request)
    if "data" in flags:
        flags["data"] = options["data"]
    elif any(HELD_NAME.search(name) for name in options.get("data", [])):
        raise Error(f"the run in {run} had its data in memory; give the same `data` again")
    if draws:
        _check_unchanged(draws, callbacks)
    elif not options.keys() & {"model", "formula"}:
        raise Error(f"the model of the run in {run} was a function; give `log_density` again")
    had_page = has_page(run)
    fit = Fit(watch(partial(request.resume, run, as_flags(flags), callbacks.functions()), quiet))
    add_page(fit.report, had_page, run)
    return checked(fit)


def _check_unchanged(draws: Fit, callbacks: Callbacks) -> None:
    """A function has no fingerprint, so compare its values at the last draws with those stored."""
    log_density = callbacks.functions().log_density
    if log_density is None or not draws.draws or not all(n in draws for n in callbacks.names):
        return
    points = np.array([draws[name][:, -1].copy() for name in callbacks.names]).T
    now = as_returned(log_density(points), "the log density", [draws.chains])
    before = draws["lp__"][:, -1]
    # Wide enough for a function that works in single precision, on another machine.
    if not np.allclose(now, before, rtol=1e-6, atol=1e-4):
        worst = np.argmax(np.abs(now - before))
        raise Error(
            f"`log_density` has changed since the run began: it gives {now[worst]} where it gave "
            f"{before[worst]}; restore it, or sample into a new folder"
        )
