"""The result of a run. `schemas/report.schema.json` describes its JSON."""

from typing import Any, Literal

from msgspec import Struct

from migrator.model.request import Request
from migrator.model.save_key import SaveKey
from migrator.model.settings import Acceptance, Policy

Severity = Literal["error", "review", "warning", "note"]
"""`review` is a change that is unexplained but may be intended. It fails a run, as an error does."""
Verdict = Literal["passed", "failed", "unproven"]
Status = Literal["passed", "failed", "unproven", "accepted", "skipped"]

EXIT_CODES: dict[Verdict, int] = {"passed": 0, "failed": 1, "unproven": 3}


class Location(Struct, frozen=True):
    """A line of the new build."""

    file: str
    """From the game's folder, with `/`."""
    line: int
    """The first is 1."""


class Violation(Struct, frozen=True):
    """A rule and a subject, as one save shows them."""

    rule: str
    subject: str
    message: str
    save_key: SaveKey = SaveKey()
    severity: Severity = "error"
    evidence: dict[str, Any] = {}
    """Plain JSON data. Reports show `traceback`, `output` and `diff` (a unified diff) as blocks of text."""
    amount: int | float | None = None
    """By how much a balance or a count is off. Negative for a loss."""
    is_whole: bool = False
    """An ID came or went altogether, so the subject says all of the change."""
    in_state: bool = False
    group: str = ""
    """The subject with wildcards, under which it is one finding with others that are alike."""
    title: str = ""
    """The subject under which it is one finding with others at unrelated paths, such as `(removed fields)`."""
    cause: str = ""
    """Equal for violations that one fix would mend. Default: the rule and the subject."""
    seen: str = ""
    """The values, to which an acceptance is bound."""
    variant: str = ""
    """How the save was tried, where that is not as it was played: edited, played on, or on another machine."""
    count: int = 1
    """How many values it stands for."""
    options: tuple[str, ...] = ()
    """What the command that reproduces it needs, beside its place."""
    location: Location | None = None


class Sighting(Struct, frozen=True):
    """One save that shows a finding. A part that does not matter to it is empty."""

    revision: str
    scenario: str
    route: str
    amount: int | float | None = None
    seen: str = ""
    """The change in this save, as `[[accept]]` records it."""


class Finding(Struct, frozen=True):
    """One rule and one subject, however many saves show it."""

    rule: str
    severity: Severity
    subject: str
    message: str
    revisions: tuple[str, ...]
    scenarios: tuple[str, ...]
    routes: tuple[str, ...]
    evidence: dict[str, Any]
    reproduce: str
    sightings: tuple[Sighting, ...] = ()
    """Each save that shows it. The message and the evidence are those of the first, which is the worst."""
    accepted: str | None = None
    """The reason, where an acceptance has made it a note."""
    location: Location | None = None
    blocks: bool = False
    """It keeps the run from passing."""
    cause: str = ""
    """Equal for the findings that one fix would mend."""


class ReasonUse(Struct, frozen=True):
    """One of the reasons for a difference, and what it explained."""

    reason: str
    subjects: tuple[str, ...]
    example: str
    count: int = 0
    """The number of differences that it explained."""


class ExplainedDifference(Struct, frozen=True):
    """One difference with its explanation, as `--show-explained` lists it. Values are formatted as text."""

    revision: str
    scenario: str
    route: str
    comparison: str
    """Such as `load`, `resume` or `round trip`."""
    path: str
    expected: str
    actual: str
    explanation: str


class Pairing(Struct, frozen=True):
    """A retired ID and its successors."""

    set: str
    old: str
    new: tuple[str, ...]
    """Empty where the ID has no successor."""
    basis: Literal["declared", "inferred", "guessed", "none"]
    revisions: tuple[str, ...]


class Cell(Struct, frozen=True):
    """The saves of one build and scenario. The new build has cells too, for its own saves."""

    revision: str
    scenario: str
    status: Status
    routes: tuple[str, ...]


class Coverage(Struct, frozen=True):
    set: str
    known: int
    """IDs in the new build's catalog."""
    held: int
    """Those of them that some old save holds, under any name."""


class Gap(Struct, frozen=True):
    """What the verifier's own reading of the saves left unchecked, for one reason."""

    why: str
    what: Literal["file", "field", "ID", "build", "scenario", "step"]
    count: int
    names: tuple[str, ...]
    """The first few."""


class Reach(Struct, frozen=True):
    """What the verifier checked by itself, beside `observe`."""

    read: tuple[str, ...]
    """`saved data`, `running game`, or both."""
    fields: int
    """In the old saves. All the keys of a map, and all the items of a list, are one."""
    fields_played: int
    """Those that held progress, and were compared."""
    fields_edited: int
    """Those that were filled by an edit, and compared."""
    ids: int
    """In the old builds' catalogs."""
    ids_played: int
    ids_edited: int
    edited_saves: int
    played_on: int
    """How many old saves were played on."""
    machines: tuple[str, ...]
    gaps: tuple[Gap, ...]


class AcceptanceUse(Struct, frozen=True):
    """An `[[accept]]` entry, and how often it excused something."""

    acceptance: Acceptance
    matched: int
    lacks: tuple[str, ...] = ()
    """Where it was refused as too loose: the `seen` that would bind it."""


class Shard(Struct, frozen=True):
    """What `migrator merge` needs from one shard of a run."""

    request: Request
    policy: Policy
    run: str
    """Equal for shards that had the same builds, config and options."""
    verifier: str
    evidence: dict[str, Any]
    """An `RunResults`, with the names of `blobs` in place of observations, catalogs and saves."""
    blobs: dict[str, bytes]
    locations: dict[str, Location]
    checksum: str = ""


class Report(Struct, frozen=True):
    verdict: Verdict
    exit_code: int
    new: str
    revisions: tuple[str, ...]
    saves: int
    """How many old saves were judged."""
    findings: tuple[Finding, ...]
    cells: tuple[Cell, ...]
    pairings: tuple[Pairing, ...]
    coverage: tuple[Coverage, ...]
    observed: dict[str, tuple[str, ...]]
    """The names under `ids`, `balances` and `state` that the new build observes."""
    acceptances: tuple[AcceptanceUse, ...]
    reasons: tuple[ReasonUse, ...] = ()
    covered: dict[str, tuple[str, ...]] = {}
    """Those of the `observed` names that held progress in some old save, and were compared."""
    reach: Reach | None = None
    roles: dict[str, str] = {}
    """What each old build is that is no release, such as `merge base`."""
    format: int = 1
    command: str = "verify"
    """The command that made the report."""
    summary: str | None = None
    """The sentence after the verdict, where counting saves and faults would not say what was done."""
    folder: str = ""
    """The game's folder from the top of the repository: empty, or with a final `/`."""
    shard: Shard | None = None
    explained: tuple[ExplainedDifference, ...] = ()
    """Every explained difference, if the request has `show_explained`."""

    @property
    def passed(self) -> bool:
        return self.verdict == "passed"

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "error")

    @property
    def reviews(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "review")
