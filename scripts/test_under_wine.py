"""Runs the Python runtime's tests on a Windows Python, under Wine. Needs `wine` and `micromamba`.

.venv/bin/python scripts/test_under_wine.py [PYTEST ARGUMENTS]
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from platformdirs import user_cache_path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = user_cache_path("migrator-wine")
PYTHON = FOLDER / "python"
VERSION = "3.14"
"""conda-forge has no later one for Windows."""
PACKAGES = ["pytest", "hypothesis"]
ENV = os.environ | {"WINEPREFIX": str(FOLDER / "prefix"), "WINEDEBUG": "-all", "PYTHONDONTWRITEBYTECODE": "1"}
TESTS = "tests/world/test_platforms.py tests/world/test_network.py tests/world/test_renewal.py tests/conformance"


def run(*command: str | Path) -> None:
    # Under Wine, Python does not start if its output is a plain file.
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=ENV, cwd=ROOT, **pipes) as process:
        while chunk := process.stdout.read1():
            os.write(sys.stdout.fileno(), chunk)
    if process.returncode:
        sys.exit(process.returncode)


def install() -> None:
    done, project = FOLDER / "installed", (ROOT / "pyproject.toml").read_bytes() + repr([VERSION, PACKAGES]).encode()
    if done.exists() and done.read_bytes() == project:
        return
    shutil.rmtree(FOLDER, ignore_errors=True)
    run("micromamba", "create", "-qy", "-p", PYTHON, "--platform=win-64", "-c", "conda-forge", f"python={VERSION}")
    # micromamba lays these out as for Linux, and Wine would take `lib` for `Lib`.
    for name in ("lib", "bin"):
        shutil.rmtree(PYTHON / name, ignore_errors=True)
    target = ["--python-platform=windows", f"--python-version={VERSION}", f"--target={PYTHON}/Lib/site-packages"]
    run(sys.executable, "-m", "uv", "pip", "install", "-q", *target, "-r", "pyproject.toml", *PACKAGES)
    # Under Wine 8 each of these aborts the process, and Python can do without them.
    (PYTHON / "DLLs/_wmi.pyd").unlink()
    (PYTHON / "Lib/site-packages/wine.pth").write_text("import _winapi; del _winapi.CopyFile2\n")
    run("wine", "winecfg", "-v", "win10")
    done.write_bytes(project)


def main(*arguments: str) -> None:
    if missing := [name for name in ("wine", "micromamba") if not shutil.which(name)]:
        sys.exit(f"Install {' and '.join(missing)} first.")
    install()
    options = ["-q", "-p", "no:cacheprovider", "-p", "tests.support.wine", "-o", f"testpaths={TESTS}"]
    run("wine", PYTHON / "python.exe", "-m", "pytest", *options, *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
