"""A small table of results, which needs no data frame library and converts to any."""

import math
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core

MOST_ROWS_SHOWN = 60


class Table:
    """Rows of figures, such as a summary.

    `table["mean"]` is a column, as an array, and `table.row("mu")` a row, as a dict. A figure that
    is undefined is NaN in a column, and None in a row. Polars, pyarrow and DuckDB take the table as
    it is, as in `polars.DataFrame(table)`.
    """

    def __init__(
        self,
        rows: Sequence[Mapping[str, Any]],
        columns: Iterable[str] = (),
        shown: Iterable[str] = (),
    ) -> None:
        #: The columns' names.
        self.columns = list(columns) or list(dict.fromkeys(key for row in rows for key in row))
        #: Each row, as a dict.
        self.rows = [{column: row.get(column) for column in self.columns} for row in rows]
        self._displayed = [name for name in shown if name in self.columns] or self.columns

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Any:
        return iter(self.rows)

    def _cells(self, column: str) -> Any:
        if column not in self.columns:
            raise KeyError(
                f"{column!r} is none of the columns {self.columns}; for a row, use row()"
            )
        cells = [row[column] for row in self.rows]
        is_float = all(cell is None or isinstance(cell, float) for cell in cells)
        return np.array(cells, np.float64) if is_float else cells

    def __getitem__(self, column: str) -> NDArray[Any]:
        cells = self._cells(column)
        has_gaps = isinstance(cells, list) and None in cells
        return np.array(cells, object if has_gaps else None)

    def row(self, name: str) -> dict[str, Any]:
        """The first row that has this value in its first column."""
        for row in self.rows:
            if row[self.columns[0]] == name:
                return row
        raise KeyError(name)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        frame = _core.Frame([(column, self._cells(column)) for column in self.columns])
        return frame.__arrow_c_stream__(requested_schema)

    def to_pandas(self) -> Any:
        """A pandas data frame, indexed by `name` if the table begins with that column."""
        import pandas

        frame = pandas.DataFrame({column: self[column] for column in self.columns})
        return frame.set_index("name") if self.columns[:1] == ["name"] else frame

    def _shown(self) -> tuple[list[list[str]], str]:
        """The header and the first rows as text, and what is left out."""
        rows = [
            [_text(row, column) for column in self._displayed]
            for row in self.rows[:MOST_ROWS_SHOWN]
        ]
        more = len(self) - len(rows)
        return [self._displayed, *rows], f"... and {more} more rows" if more else ""

    def __repr__(self) -> str:
        lines, more = self._shown()
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        aligned = ("  ".join(map(str.rjust, line, widths)) for line in lines)
        return "\n".join([*aligned, more]).rstrip()

    def _repr_html_(self) -> str:
        (header, *rows), more = self._shown()

        def line(cells: list[str], tag: str) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

        body = "".join(line(row, "td") for row in rows)
        return f"<table><thead>{line(header, 'th')}</thead><tbody>{body}</tbody></table>{more}"


def summary_table(rows: Sequence[Mapping[str, Any]], *leading: str) -> Table:
    """It has every figure that is one number, and displays the main ones."""
    first = rows[0] if rows else dict.fromkeys([*leading, "name"])
    columns = [key for key, cell in first.items() if not isinstance(cell, list | dict)]
    is_usual = first.get("interval") in (None, 0.95) and not first.get("hdi")
    low, high = ("q2.5", "q97.5") if is_usual else ("lower", "upper")
    main = "name", "mean", "sd", low, "q50", high, "mcse_mean", "ess_bulk", "ess_tail", "rhat"
    return Table(rows, columns, [*leading, *main])


def _text(row: Mapping[str, Any], column: str) -> str:
    cell, mcse = row[column], row.get("mcse_mean")
    if not isinstance(cell, float):
        return "-" if cell is None else str(cell)
    if column in ("ess_bulk", "ess_tail"):
        return f"{cell:.0f}"
    if column.startswith("rhat"):
        return f"{cell:.3f}"
    if column.startswith("mcse"):
        return f"{cell:.2g}"
    # Down to the second digit of the MCSE.
    digits = (
        math.floor(math.log10(abs(cell))) - math.floor(math.log10(mcse)) + 2 if cell and mcse else 4
    )
    return f"{cell:.{min(max(digits, 1), 17)}g}"
