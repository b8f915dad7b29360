"""A name for the verifier's own code, so that no result outlives the code that made it."""

import functools
import hashlib
import os

from migrator.model.shipped import PACKAGE, shipped


@functools.cache
def code_version() -> str:
    summary = hashlib.sha256()
    for root in (PACKAGE, shipped("schemas")):
        for folder, folders, files in os.walk(root):
            folders[:] = sorted(name for name in folders if not name.startswith("_"))
            for name in sorted(files):
                with open(os.path.join(folder, name), "rb") as file:
                    summary.update(os.fsencode(name) + b"\0" + file.read())
    return summary.hexdigest()
