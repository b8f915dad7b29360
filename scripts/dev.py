"""Sets up `.venv` with nothing but Python, and runs the demo, the tests or the linters in it.

python scripts/dev.py demo | test | lint [ARGUMENTS]
"""

import hashlib
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

TASKS = {
    "demo": (".", [["-m", "migrator", "demo"]]),
    "test": (".[dev]", [["-m", "pytest", "-n", "auto", "-q"]]),
    "lint": (
        ".[dev]",
        [
            ["-m", "ruff", "check", "."],
            ["-m", "ruff", "format", "--check", "."],
            ["-m", "mypy"],
            ["-c", "from importlinter.cli import lint_imports_command; lint_imports_command()"],
        ],
    ),
}


def install(project: str) -> None:
    wanted = hashlib.sha256(project.encode() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    marker = ENVIRONMENT / f"installed-{wanted[:16]}"
    if marker.exists():
        return
    print(f"Installing into {ENVIRONMENT.name} ...", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    if subprocess.run([PYTHON, "-c", "import uv"], capture_output=True).returncode:
        subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "uv"], check=True)
    installer = [PYTHON, "-m", "uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", PYTHON]
    subprocess.run([*installer, "--editable", project], cwd=ROOT, check=True)
    marker.touch()


def main(task: str = "", *arguments: str) -> "int | str":
    if sys.version_info < (3, 15):
        return "migrator needs Python 3.15 or later."
    if task not in TASKS:
        return __doc__
    project, commands = TASKS[task]
    try:
        install(project)
        for command in commands:
            subprocess.run([PYTHON, *command, *arguments], cwd=None if task == "demo" else ROOT, check=True)
    except subprocess.CalledProcessError as error:
        return error.returncode
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
