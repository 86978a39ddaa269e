"""From a call's keywords to the engine's request, and the user's functions."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _core
from ._callbacks import Callbacks
from ._data import Holder
from ._errors import Error
from ._keywords import as_json
from ._names import elements

MODEL_KEYS = "model", "data", "formula", "family", "link", "trials", "prior", "subset"


def prepare(keywords: Mapping[str, Any]) -> tuple[_core.Request, Callbacks]:
    keys = {key: value for key, value in keywords.items() if value is not None}
    request = _core.Request()
    if "config" in keys:
        request.read(keys.pop("config"))
    if callable(keys.get("model")):
        raise Error("the first argument is a model's file; give a function as `log_density=`")
    callbacks = _take_callbacks(keys)
    flatten(keys, callbacks.names)
    data = keys.pop("data", None)
    request.update(as_json(keys))
    if data is not None:
        is_regression = "model" not in options_of(request)
        request.update(as_json({"data": Holder(request).names(data, is_regression=is_regression)}))
    if callbacks.log_density is not None:
        for key in options_of(request).keys() & MODEL_KEYS:
            raise Error(f"`log_density` is the whole model, so leave out `{key}`")
    return request, callbacks


def options_of(request: _core.Request) -> dict[str, Any]:
    """The options that are set, by their keywords."""
    return {key.replace("-", "_"): value for key, value in json.loads(request.keys()).items()}


def _take_callbacks(keys: dict[str, Any]) -> Callbacks:
    proposal = keys.pop("proposal") if callable(keys.get("proposal")) else None
    if "log_density" not in keys:
        for key in keys.keys() & {"gradient", "names", "dimension"}:
            raise Error(f"`{key}` is for a model that is given as `log_density=`")
        return Callbacks(proposal=proposal)
    log_density, gradient = keys.pop("log_density"), keys.pop("gradient", False)
    if not callable(log_density) or not (callable(gradient) or isinstance(gradient, bool)):
        raise Error("`log_density` must be a function, and `gradient` a function or True")
    names = _coordinates(keys.pop("names", None), keys.pop("dimension", None), keys.get("init"))
    return Callbacks(names, log_density, gradient, proposal)


def _coordinates(names: Any, dimension: int | None, init: Any) -> list[str]:
    if names is not None:
        names = [names] if isinstance(names, str) else [str(name) for name in names]
        if dimension not in (None, len(names)):
            raise Error(f"`dimension` is {dimension}, but there are {len(names)} `names`")
        return list(names)
    if dimension is None and isinstance(init, Mapping):
        return list(_flat_init(init, ()))
    if dimension is None and not _is_point(init):
        raise Error("`log_density` needs `init` (a starting point), `names` or `dimension`")
    size = np.size(init) if dimension is None else dimension
    return elements("x", () if size == 1 else (max(size, 0),))


def _is_point(init: Any) -> bool:
    if init is None or isinstance(init, str | os.PathLike | Mapping):
        return False
    return np.asarray(init).dtype.kind in "fiu"


def flatten(keys: dict[str, Any], coordinates: Sequence[str] = ()) -> None:
    """Rewrites the keywords that Python may give as nested lists, as the flags take them."""
    if keys.get("init") is not None:
        keys["init"] = _flat_init(keys["init"], coordinates)
    if isinstance(keys.get("blocks"), list | tuple):
        keys["blocks"] = [b if isinstance(b, str) else ",".join(b) for b in keys["blocks"]]


def _flat_init(init: Any, coordinates: Sequence[str]) -> Any:
    """`init` with a number for each element's name, if it was given as arrays."""
    if isinstance(init, Mapping):
        return {
            element: number
            for name, value in init.items()
            for element, number in zip(
                elements(name, np.shape(value)), np.ravel(value), strict=True
            )
        }
    if not _is_point(init) or (np.ndim(init) == 0 and len(coordinates) != 1):
        return init
    if not coordinates:
        raise Error("give this model's `init` by name, such as {'mu': 0, 'theta': [1, 2]}")
    if np.ndim(init) > 1:
        raise Error(f"`init` has the shape {np.shape(init)}, but is one point, for all chains")
    if np.size(init) != len(coordinates):
        raise Error(f"`init` has {np.size(init)} values, but the model has {len(coordinates)}")
    return dict(zip(coordinates, np.ravel(init), strict=True))
