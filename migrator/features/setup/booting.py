"""Finds a Python game that boots inside `load` or a scenario, and the lines of the adapter that do it.

Only Python gains from moving them: in the other runtimes the top of the adapter runs at each start too.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import msgspec

from migrator.execution import steps
from migrator.execution.scheduler import BuildRunner
from migrator.execution.steps import Step
from migrator.model.build import Build
from migrator.model.results import RunResults
from migrator.model.save import NO_SAVE, Save
from migrator.pipeline.launcher import Launcher
from migrator.reports.digest import names

BOOT_SECONDS = 0.2
LEAST_SHARE = 0.05
"""Of a function's time, for a line to be named."""
MOST_LINES = 8
TIMER = Path(__file__).with_name("line_timer.py")
HOOK = """

def migrator_lines(name, ctx):
    timer = {{}}
    exec({source!r}, timer)
    return timer["time_lines"](globals()[name], ctx, migrator_lines.__code__.co_filename)
"""


@dataclass(frozen=True)
class Profile:
    """The seconds of each line, in the first call of a process and in a second."""

    function: str
    first: Mapping[int, float]
    again: Mapping[int, float]

    @property
    def is_load(self) -> bool:
        return self.function.startswith("load")

    def costly(self) -> dict[int, float]:
        least = LEAST_SHARE * sum(self.first.values())
        return {line: took for line, took in self.first.items() if took > least}

    def paid_once(self, line: int) -> bool:
        return bool(self.again) and self.again.get(line, 0) < self.first[line] / 4


def profiles(launcher: Launcher, results: RunResults, seconds: Mapping[str, float]) -> list[Profile]:
    """Of the new build's functions that are slow, by their `seconds`."""
    build = launcher.builds.new
    calls = [(steps.scenario(name), NO_SAVE) for name in results.new.scenarios] + [(steps.new(), NO_SAVE)]
    saves = {fresh_run.save_key.route: fresh_run.play.save for fresh_run in results.fresh_runs if fresh_run.play.save}
    calls = [(steps.load(route), save) for route, save in saves.items()] + calls
    calls = [(step, save) for step, save in calls if step.call and seconds.get(step.call.name, 0) > BOOT_SECONDS]
    if build.runtime != "python" or not calls:
        return []
    adapter = (build.read(build.adapter) or b"") + HOOK.format(source=TIMER.read_text("utf-8")).encode()
    traced = replace(build, overlay={**build.overlay, build.adapter: adapter})
    with launcher.scheduler.phase("timing the adapter's lines"):
        found = [launcher.submit(traced, partial(_profile, step, save)) for step, save in calls]
    return [each.result for each in found]


def _profile(step: Step, save: Save, runner: BuildRunner) -> Profile:
    """A game need not bear a second call, so that may give nothing."""
    assert step.call
    name = msgspec.json.encode(step.call.name)
    call = msgspec.structs.replace(step.call, name="migrator_lines", args=("value", "ctx"), result="value", value=name)
    values = runner.launch([Step(call, "value", "first"), Step(call, "value", "again")], save).values
    first, again = (dict(values[label].decode()) if label in values else {} for label in ("first", "again"))
    return Profile(step.call.name, first, again)


def advice(build: Build, found: list[Profile]) -> str | None:
    source = (build.read(build.adapter) or b"").splitlines()
    texts = {number: line.decode(errors="replace").strip() for number, line in enumerate(source, start=1)}
    booting = dict(_booting(found, texts))
    if not booting:
        return None
    lines: dict[int, float] = {}
    for each in booting.values():
        lines |= {line: max(took, lines.get(line, 0)) for line, took in each.items()}
    slowest = sorted(sorted(lines, key=lambda line: -lines[line])[:MOST_LINES])
    functions = names([f"`{function}`" for function in booting])
    most = max(sum(each.values()) for each in booting.values())
    return "\n".join(
        [
            f"The game boots inside {functions}, which costs up to {most:.1f} s at each start.",
            "Move this to the top of the adapter, where it runs once for many starts. Leave what reads the save.",
            *(f"{build.adapter}:{line}  {lines[line]:.2f} s  {texts[line][:100]}" for line in slowest),
        ]
    )


def _booting(found: list[Profile], texts: Mapping[int, str]) -> Iterator[tuple[str, dict[int, float]]]:
    """A line boots the game if only its first call is slow, or if both loading and a new game run it."""

    def costly_texts(is_load: bool) -> set[str | None]:
        return {texts.get(line) for each in found if each.is_load == is_load for line in each.costly()}

    shared = costly_texts(True) & costly_texts(False)
    for each in found:
        lines = {line: took for line, took in each.costly().items() if line in texts}
        lines = {line: took for line, took in lines.items() if each.paid_once(line) or texts[line] in shared}
        if sum(lines.values()) > BOOT_SECONDS:
            yield each.function, lines
