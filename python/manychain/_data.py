"""Data frames and dicts, held in memory under names that stand in for files."""

import json
import os
import re
import sys
from collections.abc import Mapping
from decimal import Decimal
from importlib.util import find_spec
from numbers import Real
from typing import Any

import numpy as np

from . import _core
from ._errors import Error

HELD_NAME = re.compile(r"<(table|dict) \d+ in memory>(\.json)?$")


class Holder:
    """Gives a request each piece of data once, however often it is named."""

    def __init__(self, request: _core.Request) -> None:
        self._request = request
        self._names: dict[tuple[int, bool], str] = {}
        # Once freed, a source could pass its `id` on to another.
        self._sources: list[object] = []

    def names(self, data: Any, *, is_regression: bool) -> list[str]:
        sources = data if isinstance(data, list | tuple) else [data]
        return [self._name(source, is_regression) for source in sources]

    def _name(self, source: Any, is_regression: bool) -> str:
        if isinstance(source, str | os.PathLike):
            return str(os.fspath(source))
        is_json = isinstance(source, Mapping) and not is_regression
        key, number = (id(source), is_json), len(self._names) + 1
        if key not in self._names:
            self._sources.append(source)
            if is_json:
                self._names[key] = f"<dict {number} in memory>.json"
                self._request.hold_text(self._names[key], _stan_json(source))
            else:
                self._names[key] = f"<table {number} in memory>"
                self._request.hold_table(self._names[key], _stream(source))
        return self._names[key]


def _stan_json(variables: Mapping[str, Any]) -> str:
    """The program's reader finds the faults, and only in the variables that it declares."""

    def numbers(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [item if type(item) is int else numbers(item) for item in value]
        if isinstance(value, float):
            return int(value) if value.is_integer() and abs(value) < 2**31 else value
        array = np.asanyarray(value)
        # Counts often come as floats or booleans, and a real variable takes integers too.
        if array.dtype.kind in "fb" and np.all((array == np.rint(array)) & (abs(array) < 2.0**31)):
            array = array.astype(int)
        return (array.astype(str) if array.dtype.kind in "Mm" else array).tolist()

    return json.dumps({name: numbers(value) for name, value in variables.items()}, default=str)


def _stream(table: Any) -> object:
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(table, pandas.DataFrame):
        # pandas makes its Arrow stream with pyarrow, which it does not require.
        return _for_arrow(table, pandas) if find_spec("pyarrow") else _frame(table)
    if polars and isinstance(table, polars.DataFrame):
        # Polars exports these outside Arrow's specification, which would spoil the whole frame.
        odd = [name for name, kind in table.schema.items() if str(kind) in ("Null", "Int128")]
        return table.cast(dict.fromkeys(odd, polars.Float64)) if odd else table
    if isinstance(table, Mapping):
        return _frame(table)
    if not hasattr(table, "__arrow_c_stream__") or getattr(table, "ndim", 2) != 2:
        raise Error(
            f"`data` is a {type(table).__name__}, but must be a file's path, a dict, or a data "
            "frame with `__arrow_c_stream__`; a lazy frame must be collected first"
        )
    return table


def _for_arrow(frame: Any, pandas: Any) -> object:
    """Without the index, which `y ~ .` would take for a predictor, and with levels as text.

    A column that Arrow would refuse, or take for numbers, becomes text. The engine then says what
    is wrong with it, if the model uses it.
    """
    frame = frame.copy(deep=False)
    frame.index, frame.columns = range(len(frame)), [str(name) for name in frame.columns]
    for position, (_, column) in enumerate(frame.items()):
        kind = pandas.api.types.infer_dtype(column)
        if kind == "categorical":
            frame.isetitem(position, column.cat.rename_categories(str))
        elif kind in ("mixed", "mixed-integer", "complex", "period"):
            frame.isetitem(position, column.astype(object).map(str, na_action="ignore"))
    return frame


def _frame(columns: Any) -> _core.Frame:
    cells = [(str(name), _cells(name, column)) for name, column in columns.items()]
    if not cells:
        raise Error("`data` has no columns")
    lengths = [len(column[0] if isinstance(column, tuple) else column) for _, column in cells]
    for (name, _), length in zip(cells, lengths, strict=True):
        if length != lengths[0]:
            first = cells[0][0]
            raise Error(f"column `{name}` has {length} values, but `{first}` has {lengths[0]}")
    return _core.Frame(cells)


def _cells(name: str, column: Any) -> Any:
    array = np.array(column, object) if isinstance(column, list | tuple) else np.asanyarray(column)
    if array.ndim != 1:
        raise Error(f"column `{name}` has the shape {array.shape}, but must hold one value a row")
    categories: Any = getattr(getattr(column, "dtype", None), "categories", None)
    if hasattr(categories, "to_list"):
        codes = {level: code for code, level in enumerate(categories.to_list())}
        return [codes.get(cell) for cell in column], [str(level) for level in codes]
    if array.dtype.kind in "fiu":
        return np.ma.filled(array.astype(np.float64), np.nan)
    if array.dtype.kind in "Mm":
        array = np.where(np.isnat(array), np.array(None), array.astype(str))
    elif hasattr(column, "isna"):
        array = np.where(column.isna(), np.array(None), np.asarray(column, object))
    cells = [
        cell.item() if isinstance(cell, np.number | np.bool_) else cell for cell in array.tolist()
    ]
    cells = [None if isinstance(cell, float) and cell != cell else cell for cell in cells]
    if all(cell is None or isinstance(cell, Real | Decimal) for cell in cells):
        return cells
    return [None if cell is None else str(cell) for cell in cells]
