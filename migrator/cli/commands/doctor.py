"""`migrator doctor`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from migrator.cli import options
from migrator.cli.display import paint, showing_progress
from migrator.cli.failure_lines import failure_lines
from migrator.model.request import Request
from migrator.reports.digest import count, inert, names

if TYPE_CHECKING:
    from migrator.features.setup.doctor import Diagnosis, Symptom
    from migrator.features.setup.surveying import Survey

MOST_SETS = 40
MEANINGS = {
    "fails": "error",
    "not repeatable": "error",
    "unproven": "unproven",
    "slow": "warning",
    "unused": "warning",
    "missing": "note",
    "note": "note",
}
VERDICTS = {
    0: ("passed", "The adapter works, and repeats itself, on {}. Next: `migrator verify`."),
    1: ("failed", "The adapter needs mending. `migrator show REV SCENARIO` prints each step of one save."),
    3: ("unproven", "No function failed, but `migrator verify` could not prove everything."),
}


@click.command("doctor", short_help="Try the adapter on each revision: what is found, missing or not repeatable.")
@options.old
@options.new
@options.timeout
@options.machine
def command(jobs: int | None, fork: bool, **choices: Any) -> int:
    """Runs each adapter function twice on each revision. No build loads another's saves.

    Exits 0 if all is well, 1 if a function fails or is not repeatable, and 3 if saves would be unproven otherwise.
    """
    from migrator.features.setup.doctor import doctor
    from migrator.pipeline.project import Machine

    with showing_progress() as progress:
        diagnosis = doctor(".", Request(**choices), Machine(jobs=jobs, fork=fork, progress=progress))
    meaning, verdict = VERDICTS[diagnosis.exit_code]
    closing = paint(verdict.format(count(len(diagnosis.revisions), "build")), meaning)
    found = list(map(inert, _found(diagnosis.found))) if diagnosis.found else []
    sections = [list(_table(diagnosis)), found, *_blocks(diagnosis.symptoms), [closing]]
    click.echo("\n\n".join("\n".join(lines) for lines in sections if lines))
    return diagnosis.exit_code


def _table(diagnosis: Diagnosis) -> Iterator[str]:
    yield inert(f"Builds: {names(diagnosis.revisions, 12)}")
    width = max(map(len, ["function", *diagnosis.seconds]))
    if diagnosis.seconds:
        yield f"\n{'function':<{width}}  {'longest':>9}  worked in"
    for function, seconds in diagnosis.seconds.items():
        working = [name for name in diagnosis.revisions if name in seconds]
        where = "all" if working == diagnosis.revisions else names(working)
        yield inert(f"{function:<{width}}  {max(seconds.values()) * 1000:>6.0f} ms  {where}")


def _found(found: Survey) -> Iterator[str]:
    scenarios: dict[str, list[str]] = {}
    for name, why in found.not_played_on.items():
        scenarios.setdefault(why.partition("\n")[0], []).append(name)
    sets = [f"{name}, from {table or 'the saves alone'}" for name, table in found.tables.items()]
    more = [f"… and {len(sets) - MOST_SETS} more"] if len(sets) > MOST_SETS else []
    rows = {
        "decoded": [names(found.decoded, 12) or "no file"],
        "not decoded": [f"{names(found.undecoded, 12)} (the adapter's `decode` could)"] if found.undecoded else [],
        "running game": ["can be read" if found.reads_game else "cannot be read"],
        "ID sets": [*sets[:MOST_SETS], *more] or ["none"],
        "played on": [names(found.played_on, 12)] if found.played_on else [],
        "not played on": [f"{names(each, 12)} ({why})" for why, each in scenarios.items()],
    }
    yield "Found in the new build:"
    for label, lines in rows.items():
        yield from (f"  {'' if number else label:<15}{line}" for number, line in enumerate(lines))


def _blocks(symptoms: list[Symptom]) -> Iterator[list[str]]:
    """One for each message, however many revisions show it."""
    alike: dict[tuple[str, str], list[Symptom]] = {}
    for symptom in sorted(symptoms, key=lambda symptom: list(MEANINGS).index(symptom.kind)):
        alike.setdefault((symptom.kind, symptom.message), []).append(symptom)
    for (kind, message), found in alike.items():
        first, *more = map(inert, message.split("\n"))
        lines = [f"{paint(kind, MEANINGS[kind])}: {first}", *(f"  {line}" for line in more)]
        if revisions := list(dict.fromkeys(symptom.revision for symptom in found if symptom.revision)):
            lines.append(inert(f"  In: {names(revisions)}"))
        yield [*lines, *failure_lines(found[-1].evidence or {})]
