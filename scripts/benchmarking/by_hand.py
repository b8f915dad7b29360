"""The script that a developer would write by hand, tuned: every core, uv, and deepdiff only where `==` fails.

Run in the game's repository: python by_hand.py RUNTIME SCENARIOS
"""

import asyncio
import functools
import http.server
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from deepdiff import DeepDiff

RUNTIME, SCENARIOS = sys.argv[1], range(1, int(sys.argv[2]) + 1)
NEW = Path.cwd()

PYTHON = """
import json, pathlib, random, sys, types
import migrator_adapter as adapter
mode, folder, count = sys.argv[1:]
seen = []
for number in range(1, int(count) + 1):
    ctx = types.SimpleNamespace(dir=pathlib.Path(folder, str(number)))
    if mode == "write":
        ctx.dir.mkdir(parents=True)
        random.seed(1)
        game = getattr(adapter, f"scenario_s{number}")(ctx)
        adapter.save(game, ctx)
    else:
        game = adapter.load(ctx)
    adapter.resume(game, ctx)
    seen.append(adapter.observe(game))
pathlib.Path(folder, mode).write_text(json.dumps(seen))
"""

NODE = """
import fs from "node:fs";
const [mode, folder, count] = process.argv.slice(1);
const adapter = await import(process.cwd() + "/migrator_adapter.mjs");
const seen = [];
fs.mkdirSync(folder, { recursive: true });
for (let number = 1; number <= count; number++) {
  const file = `${folder}/${number}`;
  const setItem = (_, text) => fs.writeFileSync(file, text);
  globalThis.localStorage = { setItem, getItem: () => fs.readFileSync(file, "utf8") };
  const game = mode === "write" ? adapter[`scenario_s${number}`]() : adapter.load();
  if (mode === "write") adapter.save(game);
  adapter.resume(game);
  seen.push(adapter.observe(game));
}
fs.writeFileSync(`${folder}/${mode}`, JSON.stringify(seen));
"""

PAGE = """async (scenario) => {
  const adapter = await import("./migrator_adapter.mjs");
  const game = scenario ? adapter[scenario]() : adapter.load();
  if (scenario) adapter.save(game);
  adapter.resume(game);
  return JSON.stringify(adapter.observe(game));
}"""


def run(*command: object, cwd: Path = NEW) -> None:
    subprocess.run(list(map(str, command)), cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def extract(tag: str, scratch: Path) -> Path:
    (scratch / tag).mkdir()
    subprocess.run(f"git archive {tag} | tar -x -C {scratch / tag}", shell=True, check=True)
    return scratch / tag


def interpreter(tree: Path, environment: Path) -> list[object]:
    if RUNTIME == "node":
        return ["node", "--input-type=module", "-e", NODE]
    from uv import find_uv_bin

    run(find_uv_bin(), "venv", "-q", "--python", sys.executable, environment)
    run(find_uv_bin(), "pip", "install", "-q", "--python", environment, "-r", tree / "requirements.txt")
    return [environment / "bin/python", "-c", PYTHON]


def compare(before: dict, after: dict) -> int:
    changed = sum(len(set(ids) ^ set(after["ids"][name])) for name, ids in before["ids"].items())
    for part in ("balances", "state"):
        if before[part] != after[part]:
            changed += len(DeepDiff(before[part], after[part], threshold_to_diff_deeper=0))
    return changed


def with_processes(tags: list[str], scratch: Path) -> int:
    new = interpreter(NEW, scratch / "new-environment")

    def check(tag: str) -> int:
        tree, saves = extract(tag, scratch), scratch / f"{tag}-saves"
        run(*interpreter(tree, scratch / f"{tag}-environment"), "write", saves, len(SCENARIOS), cwd=tree)
        run(*new, "load", saves, len(SCENARIOS))
        shutil.rmtree(tree)
        return sum(map(compare, *(json.loads((saves / mode).read_text()) for mode in ("write", "load")), strict=False))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return sum(pool.map(check, tags))


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *args: object) -> None:
        pass


async def with_browser(tags: list[str], scratch: Path) -> int:
    from playwright.async_api import async_playwright

    (scratch / "new").symlink_to(NEW)
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=scratch))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    cores = asyncio.Semaphore(os.cpu_count() or 1)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))

        async def check(tag: str, number: int) -> int:
            async with cores:
                context = await browser.new_context()
                page, seen = await context.new_page(), []
                for folder, scenario in ((tag, f"scenario_s{number}"), ("new", None)):
                    await page.goto(f"http://127.0.0.1:{server.server_port}/{folder}/index.html")
                    seen.append(json.loads(await page.evaluate(PAGE, scenario)))
                await context.close()
            return compare(*seen)

        for tag in tags:
            extract(tag, scratch)
        return sum(await asyncio.gather(*(check(tag, number) for tag in tags for number in SCENARIOS)))


if __name__ == "__main__":
    releases = subprocess.check_output(["git", "tag"], text=True).split()
    with tempfile.TemporaryDirectory() as folder:
        if RUNTIME == "browser":
            print(asyncio.run(with_browser(releases, Path(folder))), "differences")
        else:
            print(with_processes(releases, Path(folder)), "differences")
