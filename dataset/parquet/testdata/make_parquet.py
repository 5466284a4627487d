"""Writes the Parquet fixtures beside this file. Needs PyArrow."""

from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq


def write(name: str, /, **columns: Any) -> None:
    path = Path(__file__).parent / f"{name}.parquet"
    pq.write_table(
        pa.table(columns),
        path,
        row_group_size=2,
        store_schema=False,
        write_statistics=False,
    )


write(
    "list",
    name=["a", "b", "c", "d", "e"],
    label=pa.array([2**63 + 1, 7, 7, 7, 8], pa.uint64()),
    embedding=[[1.5, 2], [3, None], None, [1], [5, 6]],
)
write(
    "plain",
    __index_level_0__=[7, 8, 9],
    label=["007", "7", "7"],
    view=pa.array([22.5, 0, 0], pa.float32()),
    half=pa.array([0.5, 1, 2], pa.float16()),
    count=pa.array([-1, 2, 3], pa.int8()),
    flag=[True, False, True],
    price=[Decimal("-1.25"), Decimal("2.50"), Decimal("3.00")],
)
