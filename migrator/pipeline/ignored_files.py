"""Names the files that the game looked for, which the developer has and git ignores."""

import os
import re
from collections.abc import Iterator

from migrator.analysis import rules
from migrator.analysis.messages import format_ids
from migrator.model.build import Build
from migrator.model.report import Violation
from migrator.pipeline.project import Project

TOOLS = re.compile(r"(^|/)(node_modules|__pycache__|\.git|\.venv|\.DS_Store|Thumbs\.db)(/|$)")


def violations(project: Project, new: Build) -> Iterator[Violation]:
    if new.revision.commit:
        return
    inputs, wanted = project.scheduler.results.inputs, set[str]()
    for kind, path in inputs.absent(new):
        name = os.fsdecode(path)
        if name and not TOOLS.search(name) and not new.settings.is_in_saves(name):
            place = project.folder / name
            inputs.depend_on((kind, os.fsencode(place)))
            files = place.iterdir() if kind == "open" and place.is_dir() else [place]
            wanted.update(file.relative_to(project.folder).as_posix() for file in files if file.is_file())
    lacking = sorted(name for name in wanted if not TOOLS.search(name) and new.read(name) is None)
    if ignored := project.history.ignored(lacking):
        message = (
            f"The game looked for {format_ids(ignored)}, which git ignores, and was checked without. "
            "If players get that, commit it or have `setup` make it."
        )
        yield rules.NOT_CHECKED.create_violation(
            "ignored files", message, severity="warning", evidence={"files": ignored[:100]}
        )
