"""Makes SQLite's date and time functions read the pinned clock."""

from __future__ import annotations

import datetime
import sys
from functools import lru_cache, partial
from typing import Any, Callable

from .standin import replace

KEYWORDS = {"current_timestamp": "datetime", "current_date": "date", "current_time": "time"}
TIME_INDEXES = {"date": 0, "time": 0, "datetime": 0, "julianday": 0, "unixepoch": 0, "strftime": 1}
"""The index of each function's time argument. That argument defaults to `'now'`."""
HAS_DETERMINISTIC_FUNCTIONS = sys.hexversion >= 0x030800F0
"""Only such a function may stand in an index, so Python 3.7 overrides the keywords alone."""


def pin_sqlite_clock(read_clock: Callable[[], float]) -> None:
    """Override the functions on each connection. `sqlite3` is not imported until the game imports it."""

    def connect(real_connect: Any, *args: Any, **options: Any) -> Any:
        connection = real_connect(*args, **options)
        open_delegate = lru_cache(maxsize=1)(lambda: real_connect(":memory:", check_same_thread=False))

        def call_builtin(name: str, *arguments: Any) -> Any:
            values, index = list(arguments), TIME_INDEXES[name]
            if len(values) == index or str(values[index]).lower() == "now":
                now = datetime.datetime.fromtimestamp(read_clock(), datetime.timezone.utc)
                values[index : index + 1] = [now.isoformat()]
            return open_delegate().execute(f"select {name}({','.join('?' * len(values))})", values).fetchone()[0]

        for name in TIME_INDEXES if HAS_DETERMINISTIC_FUNCTIONS else ():
            connection.create_function(name, -1, partial(call_builtin, name), deterministic=True)
        for keyword, name in KEYWORDS.items():
            connection.create_function(keyword, 0, partial(call_builtin, name))
        return connection

    class ImportHook:
        @staticmethod
        def find_spec(name: str, path: Any = None, target: Any = None) -> None:
            if name == "sqlite3.dbapi2":
                replace(__import__("_sqlite3"), "connect", connect)

    if "sqlite3" in sys.modules:
        for name in ("sqlite3", "sqlite3.dbapi2"):
            replace(sys.modules[name], "connect", connect)
    else:
        sys.meta_path.insert(0, ImportHook)
