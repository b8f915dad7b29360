"""Makes tests of one run of `migrator verify`. As no test narrows that run, none changes what a finding says."""

from __future__ import annotations

import itertools
import shlex
import subprocess
import sys
from collections.abc import Generator, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import pytest

from migrator.model.report import Report
from migrator.reports.cases import WHOLE_RUN, Case, cases
from migrator.reports.digest import inert

NAME = "migrator"
NODE_NAME = str.maketrans("[]:", "();")
"""pytest reads these as parts of a test's ID, and `--lf` would not find the test again."""


class Plugin:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    @cached_property
    def _cases(self) -> list[Case]:
        if given := getattr(self._config, "workerinput", {}).get(NAME):
            return msgspec.json.decode(given, type=list[Case])
        return _verified(self._config)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """Under xdist the controller verifies once, so all its workers collect the same tests."""
        node.workerinput[NAME] = msgspec.json.encode(self._cases)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any]:
        if not isinstance(collector, pytest.Session):
            yield
            return
        # Before any test file is imported, which could leave files in the game's tree.
        saves = Saves.from_parent(collector, name=NAME, nodeid=NAME, cases=self._cases)
        outcome = yield
        if not outcome.excinfo:
            outcome.get_result().result.append(saves)


class Saves(pytest.Collector):
    def __init__(self, *, cases: list[Case], **node: Any) -> None:
        super().__init__(**node)
        self.cases = cases

    def collect(self) -> Iterator[pytest.Item | pytest.Collector]:
        for revision, own in itertools.groupby(self.cases, key=lambda case: case.revision):
            yield Release.from_parent(self, name=revision.translate(NODE_NAME), cases=list(own))


class Release(Saves):
    def collect(self) -> Iterator[pytest.Item]:
        for case in self.cases:
            yield SaveTest.from_parent(self, name=case.scenario.translate(NODE_NAME), case=case)


class SaveTest(pytest.Item):
    def __init__(self, *, case: Case, **node: Any) -> None:
        super().__init__(**node)
        self.case = case
        self.add_marker(NAME)

    def runtest(self) -> None:
        case = self.case
        if case.status == "skipped":
            pytest.skip(case.message)
        if case.status in ("failed", "unproven"):
            pytest.fail(case.text or case.message, pytrace=False)
        self.add_report_section("call", NAME, case.text)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.config.rootpath, 0, f"{self.case.revision}: {self.case.scenario}"


def _verified(config: pytest.Config) -> list[Case]:
    """In a process of its own: this one may have imported the game, or patched the clock."""
    game = config.getoption("migrator_game")
    folder = config.invocation_params.dir / game if game else config.rootpath / config.getini("migrator_game")
    if not folder.is_dir():
        raise pytest.UsageError(f"The game's folder, {folder}, does not exist.")
    try:
        options = [*config.getini("migrator_options"), *shlex.split(config.getoption("migrator_options") or "")]
    except ValueError as error:
        raise pytest.UsageError(f"--migrator-options cannot be read: {error}.") from error
    command = [sys.executable, "-P", "-m", "migrator", "verify", "--format", "json", "--output", "-", *options]
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode in (0, 1, 3) and done.stdout.startswith(b"{"):
        return cases(msgspec.json.decode(done.stdout, type=Report))
    complaint = map(inert, done.stderr.decode(errors="replace").splitlines())
    message = f"`migrator verify` gave no report, and exited {done.returncode}."
    return [Case(*WHOLE_RUN, "unproven", message, "\n".join([message, *complaint]))]
