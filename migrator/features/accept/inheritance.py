"""Which harm the new build did not cause: what the last release, or the merge base, shows in its place."""

import math
from collections.abc import Iterator
from dataclasses import replace

import msgspec

from migrator.analysis import rules
from migrator.analysis.analysis import Analysis
from migrator.analysis.id_sets import list_id_sets
from migrator.analysis.messages import format_id
from migrator.analysis.report import build_report
from migrator.analysis.values import is_equal, is_finite
from migrator.model.build import Build
from migrator.model.report import Finding, Report, Sighting
from migrator.model.request import Request
from migrator.model.results import RunResults
from migrator.model.settings import Policy
from migrator.pipeline.builds import Builds, OldBuild
from migrator.pipeline.pipeline import Pipeline
from migrator.pipeline.project import Project

OWN_SAVES = "its own saves"
"""The name of a baseline in the new build's place. No tag can have it."""
Key = tuple[str, str, str, str, str]
"""A rule, a subject, a revision, a scenario and a route."""
Seen = dict[Key, list[tuple[Finding, Sighting]]]


class Inheritance:
    def __init__(self, project: Project, builds: Builds, request: Request) -> None:
        self._request, self._new = request, builds.new.name
        self._baselines: list[tuple[Build, RunResults]] = []
        for build, earlier in _baselines(builds, project.config.file):
            stand_in = replace(build, revision=msgspec.structs.replace(build.revision, name=OWN_SAVES))
            with project.scheduler.renamed(f"verifying {build.name} as the new build"):
                self._baselines.append((build, Pipeline(project, Builds(stand_in, earlier)).verify(request).results))
        self._policy: Policy | None = None
        self._seen: list[tuple[str, Seen]] = []

    def inherited(self, finding: Finding, policy: Policy) -> list[Sighting]:
        """The saves on which a baseline does the same harm, or worse."""
        # Every build shows a fault in a snapshot, which is no harm of its own.
        if finding.severity not in ("error", "review") or finding.rule == rules.SNAPSHOT_INVALID.name:
            return []
        if policy != self._policy:
            self._policy = policy
            self._seen = [(build.name, self._harm(build, results, policy)) for build, results in self._baselines]
        return [
            sighting
            for sighting in finding.sightings
            if any(_is_no_worse(finding, sighting, *earlier) for earlier in self._counterparts(finding, sighting))
        ]

    def _counterparts(self, finding: Finding, sighting: Sighting) -> Iterator[tuple[Finding, Sighting]]:
        revision = OWN_SAVES if sighting.revision == self._new else sighting.revision
        for name, seen in self._seen:
            # Once direct upgrades are mended, what a release did to the saves that it loaded shows as divergence.
            is_on_the_way = finding.rule == rules.CHAIN_DIVERGED.name and name in finding.evidence["via"]
            for rule in {key[0] for key in seen} if is_on_the_way else [finding.rule]:
                yield from seen.get((rule, finding.subject, revision, sighting.scenario, sighting.route), ())

    def _harm(self, build: Build, results: RunResults, policy: Policy) -> Seen:
        """Today's `[renames]` and adapter may describe changes that the baseline never made, and so never forgot."""
        policy = _within(policy, results)
        report = build_report(Analysis(results, policy), self._request)
        seen = _sightings(report)
        if build.borrowed and "expect" in results.new.functions:
            unaided = _sightings(build_report(Analysis(_without_expect(results), policy), self._request))
            seen = {key: found for key, found in seen.items() if key in unaided}
        # A build has nothing to migrate in its own saves. If it seems to harm them, the yardstick is not its own.
        misjudged = {key[1] for key in seen if key[2] == build.name and not rules.RULES[key[0]].in_own_saves}
        return {key: found for key, found in seen.items() if key[1] not in misjudged}


def _baselines(builds: Builds, config_file: str) -> Iterator[tuple[Build, tuple[OldBuild, ...]]]:
    """Each with the old builds whose saves reach it, its own included."""
    runnable = [old for old in builds.old if not (old.missing or old.own.settings.skip)]
    releases = [old for old in runnable if old.own.revision.released]
    last = [old for old in releases if not old.own.revision.later][-1:] or releases[-1:]
    bases = [old for old in runnable if not (old.own.revision.released or _is_same(old.own, builds.new, config_file))]
    for chosen in [*last, *bases]:
        name, is_release = chosen.own.name, chosen.own.revision.released
        earlier = tuple(old for old in builds.old if not is_release or old is chosen or name in old.own.revision.later)
        # Today's adapter may play scenarios, and observe things, that show more of what was always wrong.
        yield from ((build, earlier) for build in (chosen.own, chosen.lent) if build)


def _is_same(base: Build, new: Build, config_file: str) -> bool:
    """On the default branch HEAD is its own merge base, and no build can vouch for itself."""
    return all(path == config_file for path, _ in base.tree.files.items() ^ new.tree.files.items())


def _within(policy: Policy, results: RunResults) -> Policy:
    """Return `policy` without the renames whose replacements the new build of `results` does not know."""
    contexts = Analysis(results, msgspec.structs.replace(policy, renames={})).contexts if policy.renames else []
    id_sets = [id_set for context in contexts for id_set in list_id_sets(context)]
    renames = {}
    for set_name, pairs in policy.renames.items():
        # A found set may be named by its last field alone.
        matching = [
            each for each in id_sets if set_name in (each.name, each.catalog_name, each.name.rpartition(".")[2])
        ]
        known = {format_id(name) for each in matching for name in (*each.new_table, *each.new_ids)}
        renames[set_name] = {old: new for old, new in pairs.items() if known.issuperset(map(format_id, new))}
    return msgspec.structs.replace(policy, renames=renames)


def _without_expect(results: RunResults) -> RunResults:
    releases = (msgspec.structs.replace(old, expected={}, expect_failures={}) for old in results.releases)
    return msgspec.structs.replace(results, releases=tuple(releases))


def _sightings(report: Report) -> Seen:
    seen: Seen = {}
    for finding in (*report.errors, *report.reviews):
        for sighting in finding.sightings:
            key = (finding.rule, finding.subject, sighting.revision, sighting.scenario, sighting.route)
            seen.setdefault(key, []).append((finding, sighting))
    return seen


def _is_no_worse(finding: Finding, now: Sighting, earlier: Finding, then: Sighting) -> bool:
    if finding.evidence.get("overwritten") and not earlier.evidence.get("overwritten"):
        return False
    if "subjects" in finding.evidence or "subjects" in earlier.evidence:
        # The amounts in a group belong to different subjects, so they cannot be compared.
        return now.seen == then.seen
    if now.amount is None and earlier.rule == finding.rule and rules.RULES[finding.rule].about == "values":
        return now.seen == then.seen
    if now.amount is None or then.amount is None or not (is_finite(now.amount) and is_finite(then.amount)):
        return repr(now.amount) == repr(then.amount)
    is_within_amount = math.fabs(now.amount) <= math.fabs(then.amount) or is_equal(now.amount, then.amount)
    return is_within_amount and (now.amount < 0) == (then.amount < 0)
