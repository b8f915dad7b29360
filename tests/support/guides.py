"""Runs the commands of a page in docs/, so that it cannot go stale.

In a ```console block, each line that starts with `$ ` is a command for bash, and may go on after a backslash.
It must exit 0, or N where it ends with `# exits N`. Each line below it must be found in what it prints, in order;
`...` stands for any text. A block of any other kind whose first line is `# NAME.EXT` is written to that file.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

GUIDES = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def run_guide(name, where, before=None):
    """Follows docs/NAME.md in a repository or a folder, and returns the finished processes.

    `before` maps a heading to a function, which makes the edits that the section below it takes for granted.
    """
    folder, text, before = Path(getattr(where, "path", where)), (GUIDES / f"{name}.md").read_text("utf-8"), before or {}
    sections = re.split(r"^## (.*)\n", text, flags=re.MULTILINE)
    headings = ["", *sections[1::2]]
    assert set(before) <= set(headings), f"{name}.md has no such heading"
    ran = []
    for heading, section in zip(headings, sections[::2], strict=True):
        if heading in before:
            before[heading]()
        for kind, body in BLOCK.findall(section):
            if kind == "console":
                ran += [_run(command, shown, folder) for command, shown in COMMAND.findall(body)]
            elif file := re.match(r"# (\S+\.\w+)\n", body):
                (folder / file[1]).parent.mkdir(parents=True, exist_ok=True)
                (folder / file[1]).write_text(body, encoding="utf-8")
    assert ran, f"{name}.md has no commands"
    return ran


def _run(command, shown, folder):
    env = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "PYTEST_"))}
    env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])
    env["GIT_CONFIG_GLOBAL"] = os.devnull
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": "tests", f"GIT_{role}_EMAIL": "tests@example.invalid"}
    done = subprocess.run(
        [shutil.which("bash"), "-e", "-o", "pipefail", "-c", command],
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=300,
    )
    status = re.search(r"# exits (\d+)$", command)
    assert done.returncode == (int(status[1]) if status else 0), f"$ {command}\n{done.stdout}"
    position = 0
    for part in (part.strip() for line in shown.splitlines() for part in line.split("...")):
        position = done.stdout.find(part, position)
        assert position >= 0, f"$ {command}\ndid not print {part!r}:\n{done.stdout}"
        position += len(part)
    return done
