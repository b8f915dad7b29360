"""Lets a game be forked after `pygame.init()`, which starts a thread for SDL's timers and one for its sound.

Each fork gets a new thread for timers. In a fork no sound advances, so a game that waits for one hangs.
"""

from __future__ import annotations

import ctypes
import os
import signal
import sys

from .standin import replace

INIT_TIMER, AUDIO_DEVICES = 1, range(1, 17)
FUTEX = (b"202", b"98")
"""The system call's number on x86-64 and Arm64."""
LOCK_SECONDS = 0.5


class Library:
    def __init__(self, path: str) -> None:
        self._sdl = ctypes.CDLL(path)
        self._timer_users = 0

    def leave_threads(self) -> None:
        """Returns in a copy of this process that has none, and in which no more time passes for SDL."""
        self._timer_users = 0
        while self._sdl.SDL_WasInit(INIT_TIMER):
            self._sdl.SDL_QuitSubSystem(INIT_TIMER)
            self._timer_users += 1
        while True:
            child = os.fork()
            if not child:
                break
            status = os.waitpid(child, 0)[1]
            if not (os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGALRM):
                os._exit(0)
        self._die_if_locked()
        music = sys.modules.get("pygame.mixer_music")
        if music:
            # The next piece of music would wait for the fade to end.
            replace(music, "fadeout", lambda real, *time: music.stop())

    def take_over(self) -> None:
        # glibc gives this thread the handle of the lost one, so that closing the mixer has one to wait for.
        libc = ctypes.CDLL(None)
        handle = ctypes.c_ulong()
        libc.pthread_create(ctypes.byref(handle), None, libc.getpid, None)
        for _ in range(self._timer_users):
            self._sdl.SDL_InitSubSystem(INIT_TIMER)

    def _die_if_locked(self) -> None:
        """The thread for sound may have been at work when the copy was made."""
        handler = signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, LOCK_SECONDS)
        for device in AUDIO_DEVICES:
            self._sdl.SDL_LockAudioDevice(device)
            self._sdl.SDL_UnlockAudioDevice(device)
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)


def find() -> Library | None:
    with open("/proc/self/maps", "rb") as maps:
        paths = {line.split(None, 5)[-1].strip() for line in maps if b"/libSDL2-2" in line}
    return Library(os.fsdecode(paths.pop())) if len(paths) == 1 else None


def are_idle(threads: list[str]) -> bool:
    """Whether all are SDL's, and no timer is set."""
    try:
        return all(map(_is_idle, threads))
    except OSError:
        return False


def _is_idle(thread: str) -> bool:
    with open(f"{thread}/comm", "rb") as comm, open(f"{thread}/syscall", "rb") as syscall:
        name, call = comm.read().strip(), syscall.read().split()
    waits_with_no_limit = call[0] in FUTEX and call[4] == b"0x0"
    return name.startswith(b"SDLAudioP") or (name == b"SDLTimer" and waits_with_no_limit)
