"""Looking at draws and models without sampling."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._errors import Error
from ._fit import Fit, checked
from ._keywords import Array, FilePath, ModelKeywords, SummaryKeywords, refuse_others
from ._names import elements
from ._request import prepare
from ._watch import notify, watch


def open(run: FilePath, **keywords: Unpack[SummaryKeywords]) -> Fit:
    """Opens a run folder, finished or not, and checks its draws, which stay on the disk.

    The keywords are those of `manychain summary --help`.
    """
    refuse_others("open", keywords, SummaryKeywords)
    return checked(_summarize(run, keywords))


def summarize(
    draws: ArrayLike | Mapping[str, ArrayLike] | FilePath | Sequence[FilePath],
    **keywords: Unpack[SummaryKeywords],
) -> Fit:
    """Checks anybody's draws, and returns them with their verdict and `summary()`.

    `draws` is an array of (chains, draws, ...), which is named `x`; a dict of such arrays, as
    ArviZ's `posterior` is; or the paths that `manychain summary` takes.
    """
    refuse_others("summarize", keywords, SummaryKeywords)
    return checked(_summarize(draws, keywords))


def _summarize(draws: Any, keywords: Mapping[str, Any]) -> Fit:
    request, _ = prepare(keywords)
    paths = draws if isinstance(draws, list | tuple) else [draws]
    if paths and all(isinstance(path, str | os.PathLike) for path in paths):
        core = watch(lambda _: _core.Fit.open(paths, request), quiet=True)
    else:
        arrays = _arrays(draws)
        chains = next(iter(arrays.values())).shape[0]
        specs = [
            {"name": element, "kind": "float"}
            for name, array in arrays.items()
            for element in elements(name, array.shape[2:])
        ]
        arguments = json.dumps(specs), chains, _columns(arrays), request
        core = watch(lambda _: _core.Fit.of_columns(*arguments), quiet=True)
    fit = Fit(core)
    notify(fit.info["notices"])
    return fit


def _arrays(draws: Any) -> dict[str, NDArray[Any]]:
    draws = getattr(draws, "posterior", draws)
    if hasattr(draws, "__arrow_c_stream__") and not isinstance(draws, Fit):
        raise Error("give `summarize` arrays of (chains, draws, ...), or a table's path")
    named = draws if isinstance(draws, Mapping | Fit) else {"x": draws}
    arrays: dict[str, NDArray[Any]] = {}
    for name in named:
        values: Any = named[name]
        if {"chain", "draw"} <= set(getattr(values, "dims", ())):
            values = values.transpose("chain", "draw", ...)
        array = np.asanyarray(values)
        if array.dtype.kind not in "fiub" or array.ndim < 2 or 0 in array.shape[:2]:
            raise Error(
                f"`{name}` is {array.dtype} of the shape {array.shape}, but must be numbers of "
                "(chains, draws, ...); for one chain, give `array[None]`"
            )
        for other, first in arrays.items():
            if first.shape[:2] != array.shape[:2]:
                raise Error(
                    f"`{name}` has (chains, draws) of {array.shape[:2]}, but `{other}` has "
                    f"{first.shape[:2]}"
                )
            break
        arrays[str(name)] = array
    if not any(array.size for array in arrays.values()):
        raise Error("there are no draws to summarize")
    return arrays


def _columns(arrays: Mapping[str, NDArray[Any]]) -> Iterator[Array]:
    for array in arrays.values():
        for index in np.ndindex(array.shape[2:]):
            column = array[:, :, *index].T.astype(np.float64, order="C")
            yield np.ma.filled(column, np.nan)


class Evaluation(NamedTuple):
    """A model at one unconstrained point."""

    log_density: float
    gradient: Array | None
    values: dict[str, float | None]  # what a draw there would store; None if it is not finite


def density(
    model: FilePath | None = None, *, at: ArrayLike | None = None, **keywords: Unpack[ModelKeywords]
) -> list[Evaluation]:
    """A model's log density, with the Jacobian, at each row of `at`, or at one point of zeros.

    The model is given as for `sample`.
    """
    refuse_others("density", keywords, ModelKeywords)
    request, callbacks = prepare({"model": model, "seed": 0, **keywords})
    points = None if at is None else np.atleast_2d(np.asarray(at, np.float64)).tolist()
    functions = callbacks.functions()
    return [
        Evaluation(value, None if slope is None else np.array(slope), json.loads(values))
        for value, slope, values in watch(lambda _: request.density(points, functions), quiet=True)
    ]


def exact(space: FilePath, *, no_hastings: bool = False) -> dict[str, Any]:
    """Solves the chain on a finite state space: what `manychain exact --json` prints, with each
    number as a `Fraction`."""

    def fractions(value: Any) -> Any:
        if isinstance(value, list):
            return [fractions(item) for item in value]
        return Fraction(value) if isinstance(value, str) else value

    solved = json.loads(watch(lambda _: _core.exact(space, no_hastings), quiet=True))
    return {key: fractions(value) for key, value in solved.items()}
