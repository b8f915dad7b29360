"""The narrowest `[[accept]]` entries that cover some of a finding's sightings."""

import math
from collections.abc import Sequence

from migrator.analysis import rules
from migrator.model.report import Finding, Report, Sighting
from migrator.model.settings import Acceptance


def entries_for(finding: Finding, chosen: Sequence[Sighting], report: Report, unreleased: set[str]) -> list[Acceptance]:
    """One for each set of releases with the same changes. None of them covers a sighting that was not chosen."""
    every_release = _outlives_its_commit(finding, report, unreleased)
    others = set(finding.sightings) - set(chosen)
    if finding.severity == "review":
        # An entry has no severity, so it also matches an error with the same rule and subject.
        errors = (error for error in report.errors if (error.rule, error.subject) == (finding.rule, finding.subject))
        others.update(sighting for error in errors for sighting in error.sightings)
    by_release: dict[str, list[Sighting]] = {}
    for sighting in chosen:
        by_release.setdefault("" if every_release else sighting.revision, []).append(sighting)
    order = {name: rank for rank, name in enumerate([*report.revisions, report.new])}
    releases: dict[tuple[int | float | None, tuple[str, ...]], list[str]] = {}
    for name, sightings in sorted(by_release.items(), key=lambda item: order.get(item[0], -1)):
        seen = tuple(sorted({each.seen for each in sightings})) if all(each.seen for each in sightings) else ()
        seen = () if seen == (finding.subject,) and finding.severity != "review" else seen
        if not any(name in ("", other.revision) and (not seen or other.seen in seen) for other in others):
            releases.setdefault((_amount(sightings), seen), []).append(name)
    return [
        Acceptance(finding.rule, finding.subject, "", tuple(filter(None, names)), amount, seen)
        for (amount, seen), names in releases.items()
    ]


def _outlives_its_commit(finding: Finding, report: Report, unreleased: set[str]) -> bool:
    """Naming a merge base would last only until the next commit. It is left out where the subject is narrow enough.

    No later release can hold a retired ID. And a build that drifts on its own saves will do so in every release.
    """
    if finding.rule in (rules.RELOAD_DRIFT.name, rules.CHAIN_DIVERGED.name):
        drifts = (
            each for each in report.findings if (each.rule, each.subject) == (rules.RELOAD_DRIFT.name, finding.subject)
        )
        if any(report.new in drift.revisions for drift in drifts):
            return True
    is_retired = any(f"{pairing.set}/{pairing.old}" == finding.subject for pairing in report.pairings)
    is_retired |= "edit" in finding.evidence and "old_id" in finding.evidence
    return (is_retired or rules.RULES[finding.rule].about == "adapter") and not unreleased.isdisjoint(finding.revisions)


def _amount(sightings: list[Sighting]) -> int | float | None:
    """The largest, if they all go one way."""
    amounts = [each.amount for each in sightings if each.amount is not None and math.isfinite(each.amount)]
    if len(amounts) < len(sightings) or len({amount < 0 for amount in amounts}) > 1:
        return None
    return max(amounts, key=abs)
