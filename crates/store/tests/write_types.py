"""Writes types.parquet: two chains of two draws, in each type that a column of draws may have."""

from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq


def column(extreme: Any, kind: Any, convert: Callable[[Any], Any] = lambda value: value) -> Any:
    return pa.array([convert(extreme), None, convert(0), convert(1)], kind)


table = pa.table(
    {
        "chain": pa.array([0, 0, 1, 1], pa.uint8()),
        "draw": [0, 1, 0, 1],
        "int8": column(-128, pa.int8()),
        "uint32": column(4 * 10**9, pa.uint32()),
        "uint64": column(10**19, pa.uint64()),
        "float16": column(-1.5, pa.float32()).cast(pa.float16()),
        "float32": column(0.25, pa.float32()),
        "narrow_decimal": column("-12.34", pa.decimal128(6, 2), Decimal),
        "wide_decimal": column("-12.34", pa.decimal128(30, 2), Decimal),
        "bool": column(1, pa.bool_(), bool),
        "text": list("abcd"),
        "time": column(5, pa.timestamp("ns")),
        "list": [[1.0, 2.0]] * 4,
        "__index_level_0__": [7, 8, 9, 10],
    }
)
pq.write_table(
    table,
    Path(__file__).with_name("types.parquet"),
    row_group_size=3,
    store_decimal_as_integer=True,
    write_statistics=False,
    store_schema=False,
)
