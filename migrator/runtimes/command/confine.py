"""Run as a script on Linux: confines this process, then becomes the game's program.

    confine.py WORKSPACE LIMITS PROGRAM ARGUMENT...

LIMITS is `writes`, `network`, or both with a comma. With no program, the exit status says if they can be had.
"""

import os
import sys

NEW_USERS, NEW_NETWORK = 0x10000000, 0x40000000
SET_INTERFACE_FLAGS, UP = 0x8914, 0x1


def confine_writes(workspace: str) -> bool:
    # Importing it through the package would cost more than most games take to start.
    sys.path.append(os.path.join(os.path.dirname(os.path.dirname(__file__)), "python", "worker"))
    return bool(__import__("landlock").confine([workspace]))


def confine_network() -> bool:
    """Leaves the process a loopback interface of its own, and no other."""
    import ctypes

    libc = ctypes.CDLL(None)
    if sys.platform != "linux":
        return False
    if libc.unshare(NEW_NETWORK):
        user, group = os.geteuid(), os.getegid()
        if libc.unshare(NEW_USERS | NEW_NETWORK):
            return False
        for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    handle = libc.socket(2, 2, 0)
    request = (b"lo".ljust(16, b"\0") + UP.to_bytes(2, sys.byteorder)).ljust(40, b"\0")
    failed = libc.ioctl(handle, ctypes.c_ulong(SET_INTERFACE_FLAGS), request)
    libc.close(handle)
    return not failed


def main(workspace: str, limits: str, *command: str) -> None:
    # The network comes first, as it writes under /proc.
    if ("network" in limits and not confine_network()) or ("writes" in limits and not confine_writes(workspace)):
        sys.exit(f"migrator could not confine the game ({limits}).")
    if command:
        try:
            os.execv(command[0], command)
        except OSError as error:
            sys.exit(f"{command[0]} could not be started: {error.strerror}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
