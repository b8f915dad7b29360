"""The rules that findings name. Each has a page in docs/rules/."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from migrator.analysis.messages import build_failure_evidence
from migrator.model.call import Failure
from migrator.model.errors import UsageError, did_you_mean
from migrator.model.report import Severity, Violation
from migrator.model.save_key import SaveKey
from migrator.model.shipped import shipped


@dataclass(frozen=True)
class Rule:
    name: str
    severity: Severity = "error"
    """The default severity of its violations."""
    blocks: bool = False
    """True if it keeps a run from passing at any severity."""
    command: str = "verify"
    """The command that looks for it."""
    option: Literal["chains", "rollback"] | None = None
    """The option without which a run may not find it."""
    about: Literal["values", "loading", "adapter", "evidence", "config"] = "values"
    in_own_saves: bool = False
    """True if a build can break it with nothing to migrate."""
    needs_every_release: bool = False
    covered_by: str | None = None
    """Another rule whose acceptance covers this one too."""

    @property
    def page(self) -> Path:
        return shipped(f"docs/rules/{self.name}.md")

    def create_violation(self, subject: str, message: str, save_key: SaveKey | None = None, **fields: Any) -> Violation:
        return Violation(self.name, subject, message, save_key or SaveKey(), **{"severity": self.severity, **fields})


RULES: dict[str, Rule] = {}
"""By name. A rule that explains others comes before them, as in a report."""


def _register(rule: Rule) -> Rule:
    RULES[rule.name] = rule
    return rule


ACCEPT_TOO_LOOSE = _register(Rule("accept-too-loose", about="config"))
UNPROVEN = _register(Rule("unproven", "warning", blocks=True, about="evidence"))
LOAD_FAILED = _register(Rule("load-failed", about="loading", in_own_saves=True))
SAVE_RESET = _register(Rule("save-reset", about="loading", in_own_saves=True))
DOUBLE_REWARD = _register(Rule("double-reward"))
ID_LOST = _register(Rule("id-lost"))
ID_ORPHANED = _register(Rule("id-orphaned"))
ID_DUPLICATED = _register(Rule("id-duplicated"))
ID_GAINED = _register(Rule("id-gained"))
BALANCE_CHANGED = _register(Rule("balance-changed"))
STATE_CHANGED = _register(Rule("state-changed"))
RELOAD_DRIFT = _register(Rule("reload-drift", in_own_saves=True))
CHAIN_DIVERGED = _register(Rule("chain-diverged", option="chains", needs_every_release=True))
ROLLBACK_UNSAFE = _register(Rule("rollback-unsafe", option="rollback"))
DAMAGE_UNSAFE = _register(Rule("damage-unsafe", command="damage"))
NOT_REFUSED = _register(Rule("not-refused", about="evidence"))
INVARIANT_BROKEN = _register(Rule("invariant-broken"))
SCHEMA_VIOLATED = _register(Rule("schema-violated"))
VERSION_UNCHANGED = _register(Rule("version-unchanged"))
ID_UNCOVERED = _register(Rule("id-uncovered", about="adapter", needs_every_release=True, covered_by=ID_LOST.name))
OBSERVATION_DROPPED = _register(Rule("observation-dropped", about="adapter"))
SABOTAGE_SURVIVED = _register(Rule("sabotage-survived", command="sabotage"))
SNAPSHOT_INVALID = _register(Rule("snapshot-invalid", about="evidence"))
LEFT_BEHIND = _register(Rule("left-behind", "note"))
STALE_ID = _register(Rule("stale-id", "warning"))
PAIRING_GUESSED = _register(Rule("pairing-guessed", "warning", about="adapter"))
UNSTABLE = _register(Rule("unstable", "warning", about="adapter"))
ACCEPT_UNUSED = _register(Rule("accept-unused", "warning", about="config"))
RENAME_UNKNOWN = _register(Rule("rename-unknown", "warning", about="config"))
NOT_CHECKED = _register(Rule("not-checked", "note", about="evidence"))


def get_rule(name: str) -> Rule:
    if name not in RULES:
        raise UsageError(f"There is no rule `{name}`.{did_you_mean(name, RULES)}")
    return RULES[name]


def create_unproven(
    subject: str, reason: str, save_key: SaveKey | None = None, failure: Failure | None = None
) -> Violation:
    """Return the violation for something that could not be checked because of `reason`."""
    message = reason if "\n" in reason or reason.endswith((".", "?", "]")) else reason + "."
    return UNPROVEN.create_violation(subject, message, save_key, evidence=build_failure_evidence(failure))
