"""Times `migrator verify` beside a hand-written script, and prints a Markdown table. Needs Linux or macOS.

python scripts/benchmark.py [--rounds N] [--keep FOLDER] [--interfaces] [SHAPE ...]
"""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import psutil
from benchmarking.histories import Shape, make

SHAPES = {
    "standard": Shape(),
    "2-releases": Shape(releases=2),
    "200-releases": Shape(releases=200),
    "10000-ids": Shape(releases=3, scenarios=2, ids=10_000),
    "100000-ids": Shape(releases=3, scenarios=2, ids=100_000),
    "250-mb": Shape(art_megabytes=250),
    "slow-import": Shape(import_seconds=2),
    "no-fork": Shape(options=("--no-fork",)),
    "chains": Shape(options=("--chains",)),
    "node": Shape("node"),
    "browser": Shape("browser", releases=10, scenarios=6),
}
RUNS = ("first run", "new outcomes", "same outcomes", "unread file", "nothing changed")
BY_HAND = Path(__file__).parent / "benchmarking" / "by_hand.py"
MIGRATOR = [sys.executable, "-P", "-m", "migrator"]


def timed(command: list[str], repo: Path, cache: Path, peaks: list[int] | None = None) -> float:
    env = os.environ | {"MIGRATOR_CACHE_DIR": str(cache)}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryFile() as log:
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=repo, env=env, stdout=log, stderr=log)
        if peaks is not None:
            threading.Thread(target=watch_memory, args=(process.pid, peaks), daemon=True).start()
        if process.wait():
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{log.read().decode()}")
        return time.perf_counter() - began


def watch_memory(pid: int, peaks: list[int]) -> None:
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(pid)
        while True:
            peaks.append(process.memory_info().rss)
            time.sleep(0.1)


def each_run(command: list[str], shape: Shape, repo: Path, peaks: list[int] | None = None) -> list[float]:
    """One for each of `RUNS`."""
    code, notes = repo / shape.game_file, repo / "NOTES.md"
    original = code.read_text()
    # The new build differs from its commit, as it does while somebody works on it.
    line = "\nEDIT = {}\n" if shape.runtime == "python" else "\nexport const EDIT = {};\n"
    stamped = original.replace("version=VERSION", "version=VERSION, build=2").replace(
        "version: VERSION", "version: VERSION, build: 2"
    )
    edits = [
        (code, original + line.format(1)),
        (code, stamped),
        (code, stamped + line.format(2)),
        (notes, "Notes."),
        None,
    ]
    times = []
    with tempfile.TemporaryDirectory() as cache:
        try:
            for edit in edits:
                if edit:
                    edit[0].write_text(edit[1])
                times.append(timed(command, repo, Path(cache), peaks))
            return times
        finally:
            code.write_text(original)
            notes.unlink(missing_ok=True)


def medians(rounds: int, measure: Callable[[], list[float]]) -> list[float]:
    return [statistics.median(times) for times in zip(*(measure() for _ in range(rounds)), strict=True)]


def beside_script(name: str, repo: Path, rounds: int) -> None:
    shape, peaks = SHAPES[name], [0]
    script = [sys.executable, str(BY_HAND), shape.runtime, str(shape.scenarios)]
    verify = [*MIGRATOR, "verify", *shape.options]
    by_hand, *ours = medians(rounds, lambda: [timed(script, repo, repo), *each_run(verify, shape, repo, peaks)])
    cells = [f"{seconds:.2f} s ({by_hand / seconds:.3g}x)" for seconds in ours]
    print(f"| {name} | {by_hand:.2f} s | {' | '.join(cells)} | {max(peaks) >> 20} MB |", flush=True)


def interfaces(name: str, repo: Path, rounds: int) -> None:
    commands = {
        "command": [*MIGRATOR, "verify"],
        "Python API": [sys.executable, "-P", "-c", "import migrator; assert migrator.verify().passed"],
        "pytest": [sys.executable, "-P", "-m", "pytest", "--migrator", "-q", "-p", "no:cacheprovider"],
    }
    for label, command in commands.items():
        times = medians(rounds, lambda command=command: each_run(command, SHAPES[name], repo))
        print(f"| {name} | {label} | {' | '.join(f'{seconds:.2f} s' for seconds in times)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--rounds", type=int, default=3, help="the median of this many is shown")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="make the histories here, and reuse them")
    parser.add_argument("--interfaces", action="store_true", help="time the command, the API and pytest instead")
    options = parser.parse_args()
    if unknown := set(options.shapes) - SHAPES.keys():
        parser.error(f"no such shape: {', '.join(unknown)}")
    heads = ["shape", "through" if options.interfaces else "script", *RUNS]
    heads += [] if options.interfaces else ["memory"]
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.shapes or SHAPES:
            repo = (options.keep or Path(scratch)).resolve() / name
            if not repo.exists():
                make(SHAPES[name], repo)
                # Fills uv's download cache, for both sides.
                with tempfile.TemporaryDirectory() as cache:
                    timed([*MIGRATOR, "verify", "--from", "v1", "--scenario", "s1"], repo, Path(cache))
            (interfaces if options.interfaces else beside_script)(name, repo, options.rounds)


if __name__ == "__main__":
    main()
