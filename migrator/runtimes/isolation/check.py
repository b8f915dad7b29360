"""Run as a script by a worker: exits with 0 if the game may reach a socket, and otherwise prints why not.

check.py SETTINGS PROTOCOL TARGET
"""

import base64
import json
import sys
from typing import Any


def main(settings: str, protocol: Any, target: str) -> None:
    sys.path[:], fields = json.loads(base64.urlsafe_b64decode(settings))
    from migrator.runtimes.isolation.ports import Ports

    refusal = Ports(*fields).refusal(protocol, target if protocol == "unix" else int(target))
    if refusal is not None:
        sys.stdout.buffer.write((refusal or "Connection refused").encode(errors="replace"))
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
