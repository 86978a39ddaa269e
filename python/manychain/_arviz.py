"""Draws in ArviZ's schema, which its 0.x and 1.x lines keep in different containers."""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from ._core import VERSION
from ._errors import Error

STATISTICS = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "divergent__": "diverging",
    "n_leapfrog__": "n_steps",
    "energy__": "energy",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
}


def inference_data(
    phases: Mapping[str, Mapping[str, NDArray[Any]]],
    coords: Mapping[str, Any],
    dims: Mapping[str, Sequence[str]],
) -> Any:
    """`phases` has arrays of (chains, draws, ...), under the prefix of their groups' names."""
    import arviz
    import xarray

    groups = {}
    for prefix, arrays in phases.items():
        posterior = {name: array for name, array in arrays.items() if not name.endswith("__")}
        statistics = {
            STATISTICS.get(name, name.removesuffix("__")): array
            for name, array in arrays.items()
            if name.endswith("__")
        }
        for group, members in ("posterior", posterior), ("sample_stats", statistics):
            if members:
                groups[prefix + group] = _dataset(members, coords, dims)
    if arviz.__version__.startswith("0."):
        return arviz.InferenceData(**groups)
    return xarray.DataTree.from_dict(groups)


def _dataset(
    arrays: Mapping[str, NDArray[Any]], coords: Mapping[str, Any], dims: Mapping[str, Sequence[str]]
) -> Any:
    import xarray

    members, labels = {}, dict[str, Any]()
    for name, array in arrays.items():
        # In a DataTree or a NetCDF file a slash makes a path, and the two axes own their names.
        label = f"{name}_" if name in ("chain", "draw") else name.replace("/", "\N{DIVISION SIGN}")
        own = dims.get(name, [f"{label}_dim_{axis}" for axis in range(array.ndim - 2)])
        if len(own) != array.ndim - 2:
            raise Error(f"`dims` gives `{name}` {len(own)} axes, but it has {array.ndim - 2}")
        axes = ["chain", "draw", *own]
        members[label] = axes, array
        labels |= {a: coords.get(a, range(n)) for a, n in zip(axes, array.shape, strict=True)}
    attrs = {"inference_library": "manychain", "inference_library_version": VERSION}
    return xarray.Dataset(members, labels, attrs)
