"""`migrator merge`: puts the shards' results together, and analyzes them as one run would."""

import os
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from migrator.analysis.analysis import Analysis
from migrator.analysis.report import build_report
from migrator.analysis.validity import is_editable
from migrator.features.shards import files as shard_files
from migrator.model.errors import UsageError
from migrator.model.machine import WINDOWS
from migrator.model.report import Finding, Location, Report, Shard
from migrator.model.request import Request, shard_of
from migrator.model.results import EnvironmentVariant, FreshRun, Release, Rollback, RunResults
from migrator.model.save_key import SaveKey
from migrator.pipeline.launcher import measure_play, with_releases
from migrator.reports.digest import count, names


def merge_files(files: Iterable[str | os.PathLike[str]]) -> Report:
    read = [(Path(file), *shard_files.read(Path(file))) for file in files]
    shards = _in_order([(file, shard) for file, _, shard in read])
    first, parts = next(iter(shards.values())), shard_files.read_results(shards)
    request = replace(first.request, shard=None)
    analysis = Analysis(_joined(parts), first.policy)
    results = _with_generated_saves(analysis, parts)
    results = replace(results, gaps=(*results.gaps, *_gaps(analysis, parts, request)))
    report = build_report(Analysis(results, first.policy, analysis), request)
    locations = {key: location for shard in shards.values() for key, location in shard.locations.items()}
    findings = tuple(_located(finding, locations) for finding in report.findings)
    report = replace(report, findings=findings, folder=read[0][1].folder)
    return msgspec.json.decode(msgspec.json.encode(report), type=Report)


def _in_order(given: list[tuple[Path, Shard]]) -> dict[Path, Shard]:
    if not given:
        raise UsageError(f"There are no shards to merge. {shard_files.HOW_TO_MAKE}")
    by_number: dict[int, tuple[Path, Shard]] = {}
    first_file, first = given[0]
    assert first.request.shard
    total = first.request.shard[1]
    for file, shard in given:
        assert shard.request.shard
        number, of = shard.request.shard
        if of != total:
            raise UsageError(f"{file} is one of {of} shards, but {first_file} is one of {total}. Merge one run's.")
        if shard.run != first.run:
            raise UsageError(
                f"{file} and {first_file} are from different runs: the builds, the config or the options differ. "
                "Run every shard on one commit, and write reports to a folder that git ignores."
            )
        if number in by_number:
            raise UsageError(f"{by_number[number][0]} and {file} are both shard {number}/{total}. Give each once.")
        by_number[number] = file, shard
    if len(by_number) < total:
        some = range(1, min(total, len(given) + 10_000) + 1)
        missing = names([f"{number}/{total}" for number in some if number not in by_number])
        raise UsageError(f"A shard is missing, so there is no verdict: {missing}. Run it, and merge them all.")
    return dict(by_number[number] for number in sorted(by_number))


def _owner(parts: list[RunResults], save_key: SaveKey) -> RunResults:
    return parts[shard_of(save_key, len(parts)) - 1]


def _joined(parts: list[RunResults]) -> RunResults:
    """All about a save comes from the shard that loaded it. What every shard did comes from one that could."""
    base = max(parts, key=lambda part: len(part.fresh_runs))
    fresh_runs = tuple(_merge_fresh_run(run, parts) for run in base.fresh_runs)
    if len({tuple(old.metadata.name for old in part.releases) for part in parts}) > 1:
        raise UsageError("The shards checked different releases. Run them all again on one commit.")
    shares = [
        [replace(old, cases=()) for old in part.releases] if part.new.failure and base.fresh_runs else part.releases
        for part in parts
    ]
    fresh_keys = [run.save_key for run in fresh_runs]
    releases = [_release(list(alike), fresh_keys) for alike in zip(*shares, strict=True)]
    made = [
        (_owner(parts, violation.save_key) is not part, violation) for part in parts for violation in part.violations
    ]
    violations = {msgspec.json.encode(violation): violation for _, violation in sorted(made, key=lambda pair: pair[0])}
    return replace(
        base,
        fresh_runs=fresh_runs,
        releases=tuple(releases),
        gaps=tuple(dict.fromkeys(gap for part in parts for gap in part.gaps)),
        violations=tuple(violations.values()),
    )


def _merge_fresh_run(run: FreshRun, parts: list[RunResults]) -> FreshRun:
    """Return `run` with the further plays that any shard made of it."""
    copies = [each for part in parts for each in part.fresh_runs if each.save_key == run.save_key]
    own = next((each for each in _owner(parts, run.save_key).fresh_runs if each.save_key == run.save_key), run)
    return replace(
        own,
        seeded_plays=max((each.seeded_plays for each in copies), key=len),
        repeated_play=next((each.repeated_play for each in (own, *copies) if each.repeated_play), None),
    )


def _release(alike: list[Release], fresh_keys: list[SaveKey]) -> Release:
    base = max(alike, key=lambda release: len(release.cases))
    own = {
        case.save_key: case
        for number, release in enumerate(alike, start=1)
        for case in release.cases
        if shard_of(case.save_key, len(alike)) == number
    }
    order = {case.save_key: position for position, case in enumerate(base.cases)}
    fresh_order = {
        replace(save_key, revision=base.metadata.name): position for position, save_key in enumerate(fresh_keys)
    }

    def turn(rollback: Rollback) -> tuple[bool, int]:
        is_migrated = rollback.origin != "new"
        return is_migrated, (order if is_migrated else fresh_order).get(rollback.save_key, 0)

    def rank_variant(variant: EnvironmentVariant) -> tuple[bool, int, int]:
        """One run tries the other encoding last, and the largest save first."""
        key, script = variant.case.save_key, variant.case.play.script
        return bool(script and script.machine == WINDOWS), -measure_play(own[key].play), order.get(key, 0)

    return replace(
        base,
        cases=tuple(sorted(own.values(), key=lambda case: order.get(case.save_key, len(order)))),
        expected={name: seen for release in alike for name, seen in release.expected.items()},
        expect_failures={name: failure for release in alike for name, failure in release.expect_failures.items()},
        rollbacks=tuple(sorted((rollback for release in alike for rollback in release.rollbacks), key=turn)),
        variants=tuple(sorted((each for release in alike for each in release.variants), key=rank_variant)),
        generated_saves=(),
    )


def _with_generated_saves(analysis: Analysis, parts: list[RunResults]) -> RunResults:
    """Every shard edits the same saves, except one that it saw crash or reset. One run does not edit such a save."""
    changes = {}
    for index, context in enumerate(analysis.contexts):
        failed_keys = {
            case.save_key for case in context.cases if not is_editable(case, context.release, context.reader)
        }
        candidates = [
            tuple(each for each in part.releases[index].generated_saves if each.save_key not in failed_keys)
            for part in parts
        ]
        changes[context.release.name] = {"generated_saves": max(candidates, key=len)}
    return with_releases(analysis.results, changes)


def _gaps(analysis: Analysis, parts: list[RunResults], request: Request) -> Iterable[str]:
    """A build may have failed on one machine alone. Its share must not pass because the others know nothing of it."""
    lacking = {case.save_key for part in parts for case in part.cases}
    lacking -= {case.save_key for case in analysis.results.cases}
    lacking |= {
        case.save_key
        for context in analysis.contexts
        for case in context.cases
        if not case.migrated and case.save_key.route in analysis.results.new.routes
    }
    for number, part in enumerate(parts, start=1):
        if own := [save_key for save_key in lacking if request.wants(save_key) and _owner(parts, save_key) is part]:
            failures = (metadata.failure for metadata in (part.new, *(old.metadata for old in part.releases)))
            reason = next((f": {failure.message.rstrip('.')}" for failure in failures if failure), "")
            yield f"Shard {number}/{len(parts)} could not check {count(len(own), 'save')}{reason}. Run it again."


def _located(finding: Finding, locations: dict[str, Location]) -> Finding:
    found = (locations[key] for key in shard_files.keys_of(finding) if key in locations)
    return finding if finding.location or finding.severity == "note" else replace(finding, location=next(found, None))
