"""Metropolis-Hastings on hundreds of chains at once, checked, and handed over as Arrow.

>>> fit = manychain.sample(formula="y ~ x", data=frame, family="poisson")
>>> fit.verdict, fit.summary(), fit["x"], fit.to_arrow(), fit.to_arviz()

Keywords are the flags of the `manychain` command, with `_` for `-`.
"""

from typing import TYPE_CHECKING, Any

from ._core import VERSION

__version__ = VERSION
__all__ = [
    "Batch",
    "ConvergenceWarning",
    "Error",
    "Evaluation",
    "Fit",
    "Random",
    "Sweep",
    "Table",
    "batch",
    "density",
    "exact",
    "open",
    "resume",
    "sample",
    "summarize",
    "sweep",
]


def _load() -> dict[str, Any]:
    from . import _batch, _callbacks, _errors, _fit, _inspect, _run, _sweep, _table

    modules = _batch, _callbacks, _errors, _fit, _inspect, _run, _sweep, _table
    return {name: vars(m)[name] for m in modules for name in __all__ if name in vars(m)}


if TYPE_CHECKING:
    from ._batch import Batch, batch
    from ._callbacks import Random
    from ._errors import ConvergenceWarning, Error
    from ._fit import Fit
    from ._inspect import Evaluation, density, exact, open, summarize
    from ._run import resume, sample
    from ._sweep import Sweep, sweep
    from ._table import Table
else:
    # Importing NumPy takes longer than a small run, and the `manychain` command does not need it.
    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'manychain' has no attribute {name!r}")
        globals().update(_load())
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
