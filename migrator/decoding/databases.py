"""An SQLite database, as its tables' rows. It is only ever opened in memory."""

import itertools
import json
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from migrator.decoding.data import VALUE_BYTES, Budget, Decoded, origins, same
from migrator.model import limits

MOST_STEPS = 50_000_000
STEPS_PER_CHECK = 10_000
TABLES = r"""SELECT name FROM sqlite_master
    WHERE type = 'table' AND rootpage > 0 AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name"""


def read(content: bytes, budget: Budget) -> Decoded:
    with _opened(content) as database:
        data = {name: _rows(database, name, budget)[0] for (name,) in database.execute(TABLES).fetchall()}
    return Decoded(data, partial(_write, content, data))


def with_log(content: bytes, log: bytes) -> bytes:
    """The database with the committed pages of its write-ahead log, which SQLite reads only from a disk."""
    size, pages, pending = int.from_bytes(log[8:12]), bytearray(content), {}
    for at in range(32, len(log) - size - 23, size + 24):
        page, total, salt = struct.unpack_from(">II8s", log, at)
        if salt != log[16:24]:
            break
        if max(page, total) * size > limits.OBSERVATION_BYTES:
            raise ValueError("the database is too large")
        pending[page] = log[at + 24 : at + 24 + size]
        if total:
            pages += bytes(max(0, total * size - len(pages)))
            for number, image in pending.items():
                pages[(number - 1) * size : number * size] = image
            del pages[total * size :]
            pending.clear()
    return bytes(pages)


@contextmanager
def _opened(content: bytes) -> Iterator[sqlite3.Connection]:
    checks = itertools.count()
    try:
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
            # These two bytes ask for a write-ahead log, which a database in memory cannot have.
            database.deserialize(content[:18] + b"\1\1" + content[20:])
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.OBSERVATION_BYTES)
            database.set_progress_handler(lambda: next(checks) * STEPS_PER_CHECK > MOST_STEPS, STEPS_PER_CHECK)
            database.execute("PRAGMA trusted_schema = OFF")
            yield database
    except sqlite3.Error as error:
        raise ValueError(error) from error


def _rows(database: sqlite3.Connection, table: str, budget: Budget) -> tuple[list[dict[str, Any]], list[int | None]]:
    """Also each row's rowid, where that is hidden."""
    columns = database.execute(f"PRAGMA table_info({_quoted(table)})").fetchall()
    names = [column[1] for column in columns]
    keys = sorted((column for column in columns if column[5]), key=lambda column: column[5])
    rowid = "NULL" if [key[2].upper() for key in keys] == ["INTEGER"] else "_rowid_"
    order = ", ".join(_quoted(key[1]) for key in keys) or rowid
    query = f"{', '.join(map(_quoted, names))} FROM {_quoted(table)} ORDER BY {order}"
    try:
        cursor = database.execute(f"SELECT {rowid}, {query}")
    except sqlite3.OperationalError:
        cursor = database.execute(f"SELECT NULL, {query}")
    rows, rowids = [], []
    for number, *cells in cursor:
        budget.spend(sum(len(cell) if isinstance(cell, str | bytes) else VALUE_BYTES for cell in cells))
        rows.append(dict(zip(names, cells, strict=True)))
        rowids.append(number)
    return rows, rowids


def _write(content: bytes, old: Any, new: Any) -> bytes:
    if new.keys() != old.keys():
        raise ValueError("tables cannot come or go")
    with _opened(content) as database:
        # A trigger would take the rewriting of a table for play.
        triggers = database.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'").fetchall()
        for name, _ in triggers:
            database.execute(f"DROP TRIGGER {_quoted(name)}")
        for table in new:
            if not same(new[table], old[table]):
                _refill(database, table, new[table])
        for _, sql in triggers:
            database.execute(sql)
        written = database.serialize()
    return written[:18] + content[18:20] + written[20:]


def _refill(database: sqlite3.Connection, table: str, rows: Any) -> None:
    old, rowids = _rows(database, table, Budget())
    # Old rows keep their rowids, since a game may go by them. New rows come last, or they would take one.
    owners = {origin: at for at, origin in origins(old, rows).items()}
    kept = {at: {"_rowid_": rowids[origin]} for origin, at in owners.items() if rowids[origin] is not None}
    database.execute(f"DELETE FROM {_quoted(table)}")
    for at in sorted(range(len(rows)), key=lambda at: at not in kept):
        row = rows[at] | kept.get(at, {})
        names, marks = ", ".join(map(_quoted, row)), ", ".join("?" * len(row))
        cells = [json.dumps(cell) if isinstance(cell, dict | list) else cell for cell in row.values()]
        database.execute(f"INSERT OR ABORT INTO {_quoted(table)} ({names}) VALUES ({marks})", cells)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
