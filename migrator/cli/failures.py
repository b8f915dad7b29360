"""The one place where errors become messages and exit codes."""

import contextlib
import os
import signal
import sys
from collections.abc import Iterator

import click

from migrator.model.errors import MigratorError
from migrator.reports.digest import inert

INTERNAL_ERROR = 4
INTERRUPTED = 130


@contextlib.contextmanager
def handling_failures() -> Iterator[None]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except click.Abort, KeyboardInterrupt:
        _leave("Interrupted.", INTERRUPTED)
    except MigratorError as error:
        _leave(f"error: {error}", error.exit_code)
    except Exception as error:
        _leave(f"internal error: {error!r}\nThis is a fault in migrator, not in the game. {_log()}", INTERNAL_ERROR)


def tell(message: str) -> None:
    click.echo("\n".join(map(inert, message.split("\n"))), err=True)


def _leave(message: str, status: int) -> None:
    tell(message)
    sys.exit(status)


def _log() -> str:
    import tempfile
    import traceback

    try:
        descriptor, path = tempfile.mkstemp(prefix="migrator-error-", suffix=".log")
        with os.fdopen(descriptor, "w", encoding="utf-8", errors="backslashreplace") as log:
            log.write(f"{sys.argv}\n{sys.version}\n{traceback.format_exc()}")
    except OSError:
        return f"No log could be written:\n{traceback.format_exc()}"
    return f"Its log is {path}"
