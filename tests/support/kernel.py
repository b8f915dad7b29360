"""What this machine's kernel can do."""

import ctypes
import sys

from migrator.runtimes.python.worker.landlock import CREATE_RULESET


def has_landlock():
    return sys.platform == "linux" and ctypes.CDLL(None).syscall(CREATE_RULESET, None, ctypes.c_size_t(0), 1) >= 2
