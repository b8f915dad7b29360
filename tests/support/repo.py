"""Real git repositories for tests."""

import os
import subprocess
from pathlib import Path
from textwrap import dedent


class Repo:
    def __init__(self, path, month="2026-03"):
        self.path = Path(path)
        self.month = month
        self.commits = 0
        self.path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *args, date=None):
        date = date or f"{self.month}-01T{self.commits // 60:02}:{self.commits % 60:02}:00+00:00"
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        env |= {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date, "GIT_CONFIG_GLOBAL": os.devnull}
        identity = ["-c", "user.name=tests", "-c", "user.email=tests@example.invalid"]
        done = subprocess.run(["git", *identity, *args], cwd=self.path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """Text is dedented, bytes are written as they are, and None deletes."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return self

    def read(self, name):
        return (self.path / name).read_text(encoding="utf-8")

    def replace(self, name, old, new):
        text = self.read(name)
        assert old in text, f"{name} lacks {old!r}"
        return self.write({name: text.replace(old, new).encode()})

    def append(self, name, text):
        before = self.read(name) if (self.path / name).exists() else ""
        return self.write({name: (before + dedent(text)).encode()})

    def commit(self, tag=None, date=None):
        self.commits += 1
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", f"Step {self.commits}", date=date)
        if tag:
            self.git("update-ref", f"refs/tags/{tag}", "HEAD")
        return self.git("rev-parse", "HEAD")
