"""What every format for people says about one cause. All the text that comes from here is inert."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from migrator.model.report import Finding, Location, Reach, Report
from migrator.reports.digest import Cause, count, inert, names

MOST_MESSAGES = 6
MOST_ALIKE = 8
MAX_LISTED_PATHS = 12
EXCERPTS = {
    "diff": ("The change", slice(40)),
    "traceback": ("Traceback", slice(-30, None)),
    "output": ("The game printed", slice(-5, None)),
}


class Excerpt(NamedTuple):
    kind: str
    title: str
    lines: list[str]


def title(cause: Cause) -> str:
    return inert(f"{cause.lead.rule}: {cause.topic}")


def sentences(cause: Cause, most: int = MOST_MESSAGES, name_alike: bool = True) -> Iterator[str]:
    """Findings that say the same of other IDs are told once."""
    alike: dict[str, list[Finding]] = {}
    for finding in cause.findings:
        alike.setdefault(_without_ids(finding), []).append(finding)
    groups = list(alike.values())
    for first, *others in groups[:most]:
        # Only a build that cannot be run has a message of several lines, with what its tools printed.
        has_lines = first.evidence.get("step") == "start" or (first.blocks and not first.revisions)
        yield from map(inert, first.message.split("\n") if has_lines else [first.message])
        if others and name_alike:
            yield f"The same for {inert(names([_ids(finding) for finding in others], MOST_ALIKE))}."
    if left := sum(map(len, groups[most:])):
        yield f"… and {left} more; --format json lists them all."
    if cause.consequences:
        subjects = {finding.subject for finding in cause.findings}
        others = [finding for finding in cause.consequences if finding.subject not in subjects]
        yield from (inert(finding.message) for finding in others[: max(most - len(groups), 1)])
        rules = list(dict.fromkeys(finding.rule for finding in cause.consequences))
        yield f"It also shows as {inert(names(rules))}."
    if cause.lead.accepted:
        yield f"Reason: {inert(cause.lead.accepted)}"


def format_evidence(finding: Finding) -> dict[str, str]:
    """Return the relation, the grouped paths and the exception that the game caught, by label.

    Paths and the exception are omitted where the subject, the message or the traceback already shows them.
    """
    evidence, fields = finding.evidence, {}
    if relation := evidence.get("relation"):
        fields["Relation"] = as_text(relation)
    if finding.subject.startswith("(") and (paths := evidence.get("subjects")):
        fields["Paths"] = names(paths, MAX_LISTED_PATHS)
    if error := evidence.get("error"):
        first_line = as_text(error).partition("\n")[0].rstrip(".:")
        if first_line not in finding.message and first_line not in str(evidence.get("traceback", "")):
            fields["Exception"] = first_line
    return {label: inert(text) for label, text in fields.items()}


def excerpts(finding: Finding, whole: bool = False) -> Iterator[Excerpt]:
    if (rows := finding.evidence.get("values")) and finding.severity != "note":
        yield Excerpt("values", "The values", list(map(inert, _side_by_side(rows))))
    for kind, (heading, part) in EXCERPTS.items():
        if text := str(finding.evidence.get(kind, "")).strip("\r\n").rstrip():
            lines = text.replace("\r\n", "\n").expandtabs(4).split("\n")
            if kind == "traceback" and not whole:
                lines = [line for line in lines if line.strip(" ^~")]
            yield Excerpt(kind, heading, list(map(inert, lines if whole else lines[part])))


def _side_by_side(rows: list[dict[str, Any]]) -> Iterator[str]:
    heads = list(dict.fromkeys(side for row in rows for side in row["sides"]))
    table = [["", *heads, ""]]
    table += [
        [row["path"], *(row["sides"].get(side, "") for side in heads), f"{row['count']} times" * (row["count"] > 1)]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ("  ".join(map(str.ljust, line, widths, strict=False)).rstrip() for line in table)


def seen_in(cause: Cause) -> str:
    fields = {field: cause.where(field) for field in ("revisions", "scenarios", "routes")}
    parts = (f"{field if len(found) > 1 else field[:-1]} {names(found)}" for field, found in fields.items() if found)
    return inert("; ".join(parts))


def place_of(location: Location, folder: str = "") -> str:
    return inert(f"{folder}{location.file}:{location.line}")


def in_words(cause: Cause, folder: str = "") -> Iterator[str]:
    """All of it as plain lines, without the title."""
    lead = cause.lead
    yield from sentences(cause)
    for excerpt in excerpts(lead) if not lead.accepted else ():
        yield from [f"{excerpt.title}:"] if excerpt.kind == "output" else []
        yield from (f"  | {line}" for line in excerpt.lines)
    if (file := lead.evidence.get("screenshot_file")) and not lead.accepted:
        yield f"Screenshot: {inert(str(file))}"
    if lead.severity == "note":
        return
    yield from (f"{label}: {text}" for label, text in format_evidence(lead).items())
    if source := lead.evidence.get("found_in"):
        yield f"Found in: the {inert(source)}. If it is no progress, list it under [ignore] in the config."
    if cause.location:
        yield f"Look at: {place_of(cause.location, folder)}"
    if seen := seen_in(cause):
        yield f"Seen in: {seen}"
    if lead.severity in ("error", "review"):
        yield from [f"Reproduce: {inert(lead.reproduce)}"] if lead.reproduce else []
        yield f"More: migrator explain {inert(lead.rule)}"


def coverage(report: Report) -> dict[str, str]:
    """What the verdict rests on, by label. Empty where no save was made."""
    routes = list(dict.fromkeys(route for cell in report.cells for route in cell.routes))
    if not routes:
        return {}
    held = {entry.set: f"{entry.set} {entry.held} of {entry.known}" for entry in report.coverage}
    sets = [held.get(name, name) for name in report.covered.get("ids", ())]
    idle = [
        name
        for section, found in report.observed.items()
        for name in found
        if name not in report.covered.get(section, ())
    ]
    lists = {
        "IDs that old saves hold" if held else "ID sets": sets,
        "balances": list(report.covered.get("balances", ())),
        "state": list(report.covered.get("state", ())),
        "observed, but in no old save's progress": idle if report.saves else [],
    }
    lines = {label: inert(names(found, 12)) for label, found in lists.items() if found}
    return {"Covered": f"{count(len(routes), 'route')} ({inert(names(routes))})", **lines, **_reach(report.reach)}


def _reach(reach: Reach | None) -> dict[str, str]:
    if reach is None:
        return {}
    lines = {}
    if reach.fields:
        fields = f"{reach.fields_played} of {count(reach.fields, 'field')} held progress"
        lines[" and ".join(reach.read)] = fields + f", {reach.fields_edited} more by an edit" * bool(
            reach.fields_edited
        )
    if reach.ids:
        ids = f"{reach.ids_played} of {count(reach.ids, 'ID')} were in a save"
        lines["the game's tables"] = ids + f", {reach.ids_edited} more by an edit" * bool(reach.ids_edited)
    also = [count(reach.edited_saves, "edited save")] if reach.edited_saves else []
    also += [f"playing on with {count(reach.played_on, 'save')}"] if reach.played_on else []
    lines |= {"also tried": inert("; ".join([*also, *reach.machines[:3]]))} if also or reach.machines else {}
    for gap in reach.gaps:
        more = f" and {gap.count - 4} more" if gap.count > 4 else ""
        lines[f"not checked, {count(gap.count, gap.what)} {gap.why}"] = inert(", ".join(gap.names[:4]) + more)
    return lines


def reasons(report: Report) -> dict[str, str]:
    """A line for each reason that explained a difference."""
    return {
        use.reason: inert(use.example + (f"; also {names(use.subjects[1:], 5)}" if use.subjects[1:] else "") + ".")
        for use in report.reasons
    }


def format_counted_reasons(report: Report) -> dict[str, str]:
    """Return the lines of `reasons`, with the number of explained differences in each key, as in `renamed (3)`."""
    lines = reasons(report)
    return {f"{use.reason} ({use.count})" if use.count else use.reason: lines[use.reason] for use in report.reasons}


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _ids(finding: Finding) -> str:
    old, new = finding.evidence.get("old_id", finding.subject), finding.evidence.get("new_ids", ())
    return " -> ".join(filter(None, [f"`{as_text(old)}`", " + ".join(f"`{as_text(name)}`" for name in new)]))


def _without_ids(finding: Finding) -> str:
    message, evidence = finding.message, finding.evidence
    for name in [evidence["old_id"], *evidence.get("new_ids", ())] if "old_id" in evidence else ():
        message = message.replace(f"`{as_text(name)}`", "``")
    return message
