import subprocess
import sys
from datetime import datetime
from functools import cache
from textwrap import dedent

import pytest

from migrator.model.build import Build, Revision
from migrator.model.digest import digest, key_of
from migrator.model.settings import Settings
from migrator.runtimes.python.interpreters import installed

OWN = "{}.{}".format(*sys.version_info)


class Files:
    def __init__(self, files):
        self.contents = {
            path: text if isinstance(text, bytes) else dedent(text).encode() for path, text in files.items()
        }
        self.files = {path: digest(content) for path, content in self.contents.items()}
        self.id = key_of(self.files)
        self.read = self.contents.get

    def export(self, paths, folder):
        for path in paths:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(self.contents[path])


def build(files, day=None, **settings):
    """An old build of that day, or the new one. Text alone is a requirements.txt."""
    tree = Files({"requirements.txt": files} if isinstance(files, str) else files)
    date = int(datetime.fromisoformat(f"{day}T12:00Z").timestamp()) if day else 0
    return Build(Revision(day or "new", date=date), tree, Settings(**settings), "adapter.py", "python", is_new=not day)


def packages(environment):
    return sorted(path.name.removesuffix(".dist-info") for path in environment.folder.rglob("*.dist-info"))


def evaluate(environment, code):
    return subprocess.check_output([environment.python, "-B", "-c", code], text=True).strip()


installed_pythons = cache(installed)


def needs_python(*minor):
    return pytest.mark.skipif(all(one.minor != minor for one in installed_pythons()), reason=f"needs Python {minor}")
