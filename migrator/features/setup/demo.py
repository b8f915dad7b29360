"""`migrator demo`: the example game's broken rename and its fix, each verified."""

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from migrator.analysis import rules
from migrator.features.setup import example
from migrator.model.report import Report
from migrator.model.request import Request
from migrator.pipeline.project import Machine
from migrator.pipeline.verify import verify


@dataclass(frozen=True)
class Demo:
    broken: Report
    fix: str
    """As a diff."""
    fixed: Report

    @property
    def as_it_should_be(self) -> bool:
        return any(finding.rule == rules.DOUBLE_REWARD.name for finding in self.broken.errors) and self.fixed.passed


def demo(keep: Path | None, machine: Machine) -> Demo:
    with _folder(keep) as folder:
        example.build(folder, "broken")
        broken = verify(folder, Request(), machine)
        fix = example.apply_fix(folder)
        return Demo(broken, fix, verify(folder, Request(), machine))


@contextlib.contextmanager
def _folder(keep: Path | None) -> Iterator[Path]:
    if keep:
        yield keep
    else:
        with tempfile.TemporaryDirectory(prefix="migrator-demo-") as scratch:
            yield Path(scratch, "harbor")
