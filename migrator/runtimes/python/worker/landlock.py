"""Has the Linux kernel refuse writes outside some folders, which holds C code and child processes too."""

from __future__ import annotations

import ctypes
import os
import sys

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
PR_SET_NO_NEW_PRIVS = 38
# Writing to a file; then removing and making each kind of entry.
WRITES = 0x2 | 0x1FF0
MOVE_BETWEEN_FOLDERS, TRUNCATE = 0x2000, 0x4000


def confine(folders: list[str]) -> bool:
    """Whether this kernel could do it. There is no way back, for this process or its children."""
    if sys.platform != "linux":
        return False
    libc = ctypes.CDLL(None)
    version = libc.syscall(CREATE_RULESET, None, ctypes.c_size_t(0), 1)
    # Version 1 forbids moving a file to another folder, which saving often does.
    if version < 2:
        return False
    rights = (WRITES | MOVE_BETWEEN_FOLDERS | (TRUNCATE if version >= 3 else 0)).to_bytes(8, sys.byteorder)
    ruleset = libc.syscall(CREATE_RULESET, rights, ctypes.c_size_t(len(rights)), 0)
    if ruleset < 0:
        return False
    for folder in [*folders, "/dev"]:
        descriptor = os.open(folder, os.O_PATH)
        libc.syscall(ADD_RULE, ruleset, 1, rights + descriptor.to_bytes(4, sys.byteorder), 0)
        os.close(descriptor)
    libc.prctl(PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    confined: bool = libc.syscall(RESTRICT_SELF, ruleset, 0) == 0
    os.close(ruleset)
    return confined
