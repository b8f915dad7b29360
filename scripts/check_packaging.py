"""Installs the built wheel, and the last commit by `pip install git+file://...`, and uses each outside the checkout."""

import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = "Scripts" if sys.platform == "win32" else "bin"

PYTHON_GAME = """\
import json

def scenario_rich(ctx): return {"coins": 70}
def save(game, ctx): (ctx.dir / "save.json").write_text(json.dumps(game))
def load(ctx): return {"coins": json.loads((ctx.dir / "save.json").read_text())["coins"] - 0}
def observe(game): return {"balances": game}
"""
SCRIPT = """\
let coins = localStorage.coins ? Number(localStorage.coins) - 0 : 5;
function store() { localStorage.coins = coins; }
"""
ADAPTER = """\
export function scenario_rich() { coins = 70; }
export const save = () => store();
export const observe = () => ({ balances: { coins } });
"""
GAMES = {
    "python": {"migrator_adapter.py": PYTHON_GAME},
    "node": {"migrator_adapter.mjs": f"{SCRIPT}{ADAPTER}export function load() {{}}\n"},
    "browser": {
        "index.html": "<script src=game.js></script>",
        "game.js": SCRIPT,
        "migrator_adapter.mjs": ADAPTER,
        "migrator.toml": "[browser]\n",
    },
}


def run(folder: Path, *command: object, status: int = 0) -> str:
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
    expect(done.returncode == status, f"{command} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def expect(holds: object, complaint: str) -> None:
    if not holds:
        sys.exit(complaint)


def from_wheel(scratch: Path, python: Path) -> None:
    # The wheel is built from the source archive, so that is checked too.
    run(scratch, sys.executable, "-m", "uv", "build", "--python", sys.executable, "--out-dir", scratch / "dist", ROOT)
    [wheel] = (scratch / "dist").glob("*.whl")
    run(scratch, sys.executable, "-m", "uv", "pip", "install", "--python", python, f"{wheel}[browser]", "pytest")


def from_git(scratch: Path, python: Path) -> None:
    source = f"git+{ROOT.as_uri()}@{run(ROOT, 'git', 'rev-parse', 'HEAD').strip()}"
    run(scratch, python, "-m", "ensurepip")
    run(scratch, python, "-m", "pip", "install", "--no-compile", source, "playwright", "pytest")


def check_game(programs: Path, folder: Path, files: dict[str, str]) -> None:
    """Passes a harmless change, and fails one that takes 9 coins on loading."""
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    for words in ("init -b main", "add .", "commit -m Release", "tag v1"):
        run(folder, "git", "-c", "user.name=check", "-c", "user.email=check@example.invalid", *words.split())
    (folder / "NEWS").write_text("Nothing new.", encoding="utf-8")
    run(folder, programs / "migrator", "verify")
    for name, text in files.items():
        (folder / name).write_text(text.replace("- 0", "- 9"), encoding="utf-8")
    page = folder.with_suffix(".html")
    options = ["--format", "html", "--output", page, "--format", "json"]
    findings = json.loads(run(folder, programs / "migrator", "verify", *options, status=1))["findings"]
    losses = [each["evidence"]["amount"] for each in findings if each["rule"] == "balance-changed"]
    expect(losses == [-9], f"The {folder.name} game's loss was not found: {findings}")
    expect("balance-changed" in page.read_text(encoding="utf-8"), "The HTML report lacks the finding.")


def check(scratch: Path, programs: Path) -> None:
    migrator = programs / "migrator"
    package = Path(run(scratch, programs / "python", "-c", "import migrator; print(migrator.__path__[0])").strip())
    expect(package.is_relative_to(scratch), f"migrator came from {package}.")
    expect((package / "py.typed").is_file(), "py.typed is missing.")
    expect(list(package.parent.glob("save_migrator-*/licenses/LICENSE")), "The licence is missing.")
    expect("double-reward" in run(scratch, migrator, "demo"), "The demo did not find its fault.")
    for words in ("--version", "--help", "explain double-reward", "completion zsh"):
        expect(run(scratch, migrator, *words.split()), f"`migrator {words}` printed nothing.")
    for name, files in GAMES.items():
        check_game(programs, scratch / name, files)
    tests = run(scratch / "python", programs / "pytest", "--migrator", status=1)
    expect("migrator::v1::rich" in tests, f"The pytest plugin added no test:\n{tests}")


def main() -> None:
    for name in [name for name in os.environ if name.startswith(("GIT_", "PYTHON", "VIRTUAL_ENV"))]:
        del os.environ[name]
    for install in (from_wheel, from_git):
        with tempfile.TemporaryDirectory(prefix="migrator-packaging-") as folder:
            scratch = Path(folder).resolve()
            os.environ["MIGRATOR_CACHE_DIR"] = str(scratch / "cache")
            venv.create(scratch / "venv")
            install(scratch, scratch / "venv" / PROGRAMS / ("python.exe" if sys.platform == "win32" else "python"))
            check(scratch, scratch / "venv" / PROGRAMS)
        print(f"Installed {install.__name__.replace('_', ' ')}: the demo and {', '.join(GAMES)} games work.")


if __name__ == "__main__":
    main()
