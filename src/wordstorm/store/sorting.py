"""How are more rows sorted than fit in memory? In a temporary SQLite database."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any


def sorted_rows(
    rows: Iterable[Sequence[str | bytes | int]], columns: int, *, summed: bool = False
) -> Iterator[Any]:
    """Take all of `rows` now, and give them in order, text by code point.

    If `summed`, the last column is added up.
    """
    names = [f"c{number}" for number in range(columns)]
    keys = ", ".join(names[:-1] if summed else names)
    query = (
        f"SELECT {keys}, sum({names[-1]}) FROM t GROUP BY {keys}" if summed else "SELECT * FROM t"
    )

    def stream() -> Iterator[Any]:
        # A web response is streamed from whichever thread is free, though never from two at once.
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            database.execute(f"CREATE TABLE t ({', '.join(names)})")
            database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * columns)})", rows)
            yield None
            yield from database.execute(f"{query} ORDER BY {keys}")

    filled = stream()
    next(filled)
    return filled
