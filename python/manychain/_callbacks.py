"""A density, a gradient and a proposal written in Python."""

import contextvars
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._errors import Error
from ._keywords import Array, Proposal

Size = int | Sequence[int] | None


class Random:
    """The chains' own random streams, for a proposal to draw from.

    The methods are those of `numpy.random.Generator`. `size` must begin with the number of
    chains, and defaults to one variate for each. Row k comes from chain k's stream, so a proposal
    that makes the same calls at every step gives the same draws in shards or when resumed.
    """

    def __init__(self, streams: _core.Streams) -> None:
        self._streams = streams

    def _draw(self, method: Callable[[int], Array], size: Size) -> Array:
        chains = self._streams.chains
        shape = (
            (chains,) if size is None else tuple(size) if isinstance(size, Sequence) else (size,)
        )
        if shape[:1] != (chains,):
            raise Error(f"`size` is {size}, but must begin with the number of chains, {chains}")
        return method(math.prod(shape[1:])).reshape(shape)

    def _shape(self, size: Size, *parameters: ArrayLike) -> Size:
        return (np.broadcast(*parameters).shape or None) if size is None else size

    def random(self, size: Size = None) -> Array:
        """Uniform on the open interval (0, 1)."""
        return self._draw(self._streams.uniform, size)

    def standard_normal(self, size: Size = None) -> Array:
        """Normal, with mean 0 and standard deviation 1."""
        return self._draw(self._streams.normal, size)

    def standard_gamma(self, shape: float, size: Size = None) -> Array:
        """Gamma, with scale 1 and one shape for all chains."""
        if np.ndim(shape) or not 0 < shape < math.inf:
            raise Error(f"a gamma's shape must be one positive, finite number, not {shape}")
        return self._draw(lambda count: self._streams.gamma(shape, count), size)

    def uniform(self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Size = None) -> Array:
        """Uniform between `low` and `high`."""
        unit = self.random(self._shape(size, low, high))
        return np.asarray(np.add(low, np.subtract(high, low) * unit), np.float64)

    def normal(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> Array:
        """Normal, with mean `loc` and standard deviation `scale`."""
        unit = self.standard_normal(self._shape(size, loc, scale))
        return np.asarray(np.add(loc, np.multiply(scale, unit)), np.float64)


class Functions(NamedTuple):
    """What the engine calls."""

    names: list[str]
    log_density: Callable[[Array], Any] | None
    with_gradient: Callable[[Array], tuple[Any, Any]] | None
    propose: Callable[[Array, float, _core.Streams], tuple[Any, Any]] | None
    context: contextvars.Context


@dataclass(frozen=True)
class Callbacks:
    """The user's functions. It can be pickled if they can."""

    names: Sequence[str] = ()
    log_density: Callable[[Array], Any] | None = None
    gradient: Callable[[Array], Any] | bool | None = None
    proposal: Proposal | None = None

    def functions(self) -> Functions:
        return Functions(
            list(self.names),
            self._value_alone if self.gradient is True else self.log_density,
            self._with_gradient if self.gradient else None,
            self._propose if self.proposal is not None else None,
            contextvars.copy_context(),
        )

    def _value_alone(self, points: Array) -> Any:
        return self._with_gradient(points)[0]

    def _with_gradient(self, points: Array) -> tuple[Any, Any]:
        assert self.log_density is not None
        if callable(self.gradient):
            # Either may change its argument.
            return self.log_density(points.copy("F")), self.gradient(points)
        both = self.log_density(points)
        return _pair(both, "with `gradient=True`, `log_density` must return (values, gradients)")

    def _propose(self, points: Array, scale: float, streams: _core.Streams) -> tuple[Any, Any]:
        assert self.proposal is not None
        candidates, log_hastings = _pair(
            self.proposal(points, scale, Random(streams)),
            "`proposal` must return (candidates, log q(x|y) - log q(y|x)), 0 if symmetric",
        )
        if isinstance(log_hastings, int | float) and log_hastings == 0:
            log_hastings = np.zeros(len(points))
        return candidates, log_hastings


def _pair(value: object, rule: str) -> tuple[Any, Any]:
    if not (isinstance(value, tuple) and len(value) == 2):
        raise Error(f"{rule}; it returned a {type(value).__name__}")
    return value[0], value[1]


def as_returned(value: Any, what: str, shape: Sequence[int]) -> Array:
    """What a function returned, as doubles of that shape. A masked value is NaN."""
    array = np.asanyarray(value)
    if array.dtype.kind not in "fiub":
        found = "None" if value is None else f"a {type(value).__name__} of {array.dtype}"
        raise Error(f"{what} must be real numbers, but came back as {found}")
    if array.shape != tuple(shape):
        meaning = "one value for each chain" if len(shape) == 1 else "a row for each chain"
        raise Error(
            f"{what} came back with the shape {array.shape}, but must have {tuple(shape)}: "
            f"{meaning}. The argument has all chains' points, as the rows of one array"
        )
    return np.asarray(np.ma.filled(array.astype(np.float64), np.nan))
