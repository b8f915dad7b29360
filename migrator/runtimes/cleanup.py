"""Ends a run's processes and removes its folders.

Run as a script, it waits for the verifier to die first, so that not even a killed run leaves anything behind.
"""

import contextlib
import os
import stat
import sys
from typing import Any

MARK = "MIGRATOR_RUN"
"""Set in every process of a run. Children inherit it, even those that leave their process group."""

DETACHED: dict[str, Any] = {"creationflags": 0x200} if sys.platform == "win32" else {"start_new_session": True}


def kill_group(pid: int) -> None:
    if sys.platform == "win32":
        import psutil

        with contextlib.suppress(psutil.Error):
            leader = psutil.Process(pid)
            for process in [*leader.children(recursive=True), leader]:
                with contextlib.suppress(psutil.Error):
                    _kill(process)
    else:
        import signal

        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


def is_marked(process: Any, mark: str) -> bool:
    """Whether a `psutil.Process` has the mark in its environment or works in a marked folder."""
    return process.environ().get(MARK, "").startswith(mark) or mark in process.cwd()


def kill_marked(mark: str, but: int | None = None) -> None:
    """`but` is a process to leave, with its children."""
    import psutil

    killed: set[int] = set()
    with contextlib.suppress(psutil.Error):
        killed = {but, *(child.pid for child in psutil.Process(but).children())} if but else killed
    found = True
    # A process may start another while the list is being read.
    while found:
        found = False
        for pid in set(psutil.pids()) - killed - {os.getpid()}:
            with contextlib.suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if is_marked(process, mark):
                    killed.add(pid)
                    found = True
                    _kill(process)


def _kill(process: Any) -> None:
    process.kill()
    if sys.platform == "win32":
        process.wait(5)  # Until it has ended, the files that it holds cannot be removed.


def remove(path: str) -> None:
    """Deletes a file or a folder, whatever permissions a game gave it. Follows no link."""
    try:
        status = os.lstat(path)
    except FileNotFoundError, NotADirectoryError:
        return
    if is_folder(status):
        os.chmod(path, 0o700)
        for name in os.listdir(path):
            remove(os.path.join(path, name))
        os.rmdir(path)
    else:
        if sys.platform == "win32" and stat.S_ISREG(status.st_mode):
            os.chmod(path, 0o600)
        os.unlink(path)


def is_folder(status: os.stat_result) -> bool:
    """A junction on Windows is a link, though it says that it is a folder."""
    return stat.S_ISDIR(status.st_mode) and not getattr(status, "st_reparse_tag", 0)


def clean_up(mark: str, temp: str) -> None:
    kill_marked(mark)
    for name in os.listdir(temp):
        if name.startswith(mark):
            with contextlib.suppress(OSError):
                remove(os.path.join(temp, name))


if __name__ == "__main__":
    sys.stdin.buffer.read()
    sys.path[:] = sys.argv[3:]
    clean_up(sys.argv[1], sys.argv[2])
