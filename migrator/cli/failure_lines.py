"""A game's failure in full, for the commands that help to debug an adapter."""

from collections.abc import Iterator, Mapping

from migrator.cli.screenshots import screenshot_file
from migrator.reports.digest import inert

MOST_LINES = 30


def failure_lines(evidence: Mapping[str, str]) -> Iterator[str]:
    for title, name in (("", "traceback"), ("    The game printed:", "output")):
        if lines := evidence.get(name, "").strip().splitlines()[-MOST_LINES:]:
            yield from [title] if title else []
            yield from (f"    | {inert(line)}" for line in lines)
    if file := screenshot_file(evidence):
        yield f"    Screenshot: {inert(file)}"
