"""A run's verdict, summary and draws."""

import json
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arviz import inference_data
from ._errors import ConvergenceWarning
from ._keywords import Array, FilePath, SummaryKeywords, refuse_others
from ._names import Variable, variables
from ._page import write_page
from ._request import prepare
from ._table import Table, summary_table
from ._watch import notify, watch

DTYPES = {"float": np.float64, "integer": np.int32, "boolean": np.bool_}


class Fit:
    """The draws of a run, and what its checks found.

    `fit["theta"]` is an array of (chains, draws, ...), and `fit["theta[2]"]` one element's. The
    sampler's own figures are `fit["lp__"]` and the like. Draws in a folder are read when asked for.
    Polars, pyarrow and DuckDB take a fit as a table, as in `polars.DataFrame(fit)`.
    """

    def __init__(self, core: _core.Fit) -> None:
        self._core = core
        #: All that the command's `--json` prints, such as `acceptance_rate` and `seconds`.
        self.info: dict[str, Any] = json.loads(core.report())
        self._specs: list[dict[str, str]] = json.loads(core.columns())
        #: The stored columns, such as `lp__` and `theta[1]`.
        self.columns = [spec["name"] for spec in self._specs]
        #: None if the draws were not checked.
        self.verdict: Literal["converged", "not_converged", "invalid"] | None = self.info["verdict"]
        #: What is wrong or doubtful about the draws, and what to do.
        self.warnings: list[str] = self.info["warnings"]
        #: The seed, given or drawn.
        self.seed: int | None = self.info["seed"]
        #: The number of chains, and of kept draws in each.
        self.chains, self.draws = len(core.chain_numbers()), core.draws()
        #: The run folder, or None for draws in memory.
        self.out = Path(self.info["out"]) if self.info["out"] else None

    def summary(self, **keywords: Unpack[SummaryKeywords]) -> Table:
        """A row for each quantity: its mean, sd, quantiles, MCSE, ESS and R-hat.

        Given `derive`, `interval` or `hdi`, as for `manychain summary`, it is made anew. So it is
        if the run left it out.
        """
        refuse_others("summary", keywords, SummaryKeywords)
        rows = self.info["parameters"]
        if keywords or not rows:
            request, _ = prepare(keywords)
            answer = json.loads(watch(lambda _: self._core.answer(request), quiet=True))
            rows = answer["parameters"]
            notify(line for line in answer["warnings"] if line not in self.warnings)
        return summary_table(rows)

    @cached_property
    def _variables(self) -> dict[str, Variable]:
        return variables(self.columns)

    @cached_property
    def _lookup(self) -> dict[str, Variable]:
        elements = {name: Variable((), [index]) for index, name in enumerate(self.columns)}
        return self._variables | elements

    def keys(self) -> list[str]:
        """The variables' names, without the sampler's own figures."""
        return [name for name in self._variables if not name.endswith("__")]

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __contains__(self, name: object) -> bool:
        return name in self._lookup

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._lookup:
            raise KeyError(f"{name!r} is none of the variables {self.keys()[:20]}")
        shape, columns = self._lookup[name]
        dtype = np.result_type(*{DTYPES[self._specs[index]["kind"]] for index in columns})
        values = self._read(columns).astype(dtype, copy=False)
        return values.T.reshape(self.chains, self.draws, *shape)

    def _read(self, columns: Sequence[int]) -> Array:
        """An array of (columns, draws, chains), which is how the engine keeps them."""
        values = np.empty((len(columns), self.draws, self.chains))
        for index, out in zip(columns, values, strict=True):
            self._core.read_into(index, out)
        return values

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._core.frame().__arrow_c_stream__(requested_schema)

    def to_arrow(self) -> Any:
        """A `pyarrow.Table` with a row for each draw, and the columns of a run folder."""
        import pyarrow

        return pyarrow.table(self)

    def to_arviz(
        self,
        *,
        coords: Mapping[str, Any] | None = None,
        dims: Mapping[str, Sequence[str]] | None = None,
    ) -> Any:
        """An `InferenceData` under ArviZ 0.x, or an `xarray.DataTree` under 1.x.

        It has `posterior` and `sample_stats`, and their `warmup_` twins if warm-up was saved.
        `dims` names the axes of a variable after `chain` and `draw`, and `coords` labels an axis.
        """
        phases = {"": self._arrays()}
        if self.out and any((self.out / "warmup").glob("*.parquet")):
            phases["warmup_"] = Fit(_core.Fit.draws_in(self.out, True))._arrays()
        return inference_data(phases, coords or {}, dims or {})

    def report(self, file: FilePath | None = None) -> Path:
        """Writes one HTML page of plots, by default into the run folder, and returns its path."""
        return write_page(self._core.page, file, self.out)

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {name: self[name] for name in self._variables}

    def __reduce__(self) -> tuple[Any, ...]:
        core, values = self._core, self._read(range(len(self.columns)))
        return _unpickle, (core.report(), core.columns(), core.chain_numbers(), values)

    def __repr__(self) -> str:
        return self._core.text()

    def _repr_html_(self) -> str:
        overview = escape(self._core.text().partition("\n\n")[0]).replace("\n", "<br>")
        verdict = escape((self.verdict or "not checked").replace("_", " "))
        colour = "#2da44e" if self.verdict == "converged" else "#e5534b"
        advice = "".join(f"<li>{escape(warning)}</li>" for warning in self.warnings)
        rows = self.info["parameters"]
        table = summary_table(rows)._repr_html_() if rows else ""
        return (
            f'<div><p><strong style="color: {colour}">Verdict: {verdict}</strong></p>'
            f"<ul>{advice}</ul><p>{overview}</p>{table}</div>"
        )


def _unpickle(report: str, columns: str, chain_numbers: list[int], values: Array) -> Fit:
    return Fit(_core.Fit(report, columns, chain_numbers, values))


def checked(fit: Fit) -> Fit:
    """Warns the caller's caller of a verdict other than `converged`."""
    if fit.verdict not in (None, "converged"):
        lines = [f"the verdict is {fit.verdict}; do not rely on these draws", *fit.warnings]
        warnings.warn("\n  - ".join(lines), ConvergenceWarning, stacklevel=3)
    return fit
