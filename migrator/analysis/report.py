"""Builds the report of an analysis."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from migrator.analysis import coverage, loading, rules
from migrator.analysis.adapter_checks import check_adapter
from migrator.analysis.analysis import Analysis
from migrator.analysis.comparison import Comparison, Difference
from migrator.analysis.explanations import DECLARED, EXPLANATIONS
from migrator.analysis.findings import (
    Findings,
    collect_findings,
    decide_verdict,
    describe_unused_entry,
    is_blocking,
    may_be_needed,
    sort_findings,
)
from migrator.analysis.gaps import check_run
from migrator.analysis.generated_saves import check_generated_saves
from migrator.analysis.messages import format_id, format_value
from migrator.analysis.paths import ANY_KEY, GAME, IDS, format_path, format_subject
from migrator.analysis.renames.ids import get_set_name
from migrator.model.build import WORKING_TREE
from migrator.model.report import (
    EXIT_CODES,
    AcceptanceUse,
    Cell,
    ExplainedDifference,
    Pairing,
    ReasonUse,
    Report,
    Status,
    Violation,
)
from migrator.model.request import Request
from migrator.model.results import BuildMetadata, RunResults
from migrator.model.settings import Policy

STATUSES: tuple[Status, ...] = ("failed", "unproven", "accepted", "passed", "skipped")
MAX_SUBJECTS = 50


def build_report(analysis: Analysis, request: Request) -> Report:
    results, entries = analysis.results, analysis.policy.accept
    old_builds = [release.name for release in results.releases]
    collected = collect_findings(_list_violations(analysis, request), entries, request, old_builds)
    unused = [entry for entry in entries if not (collected.match_counts[entry] or may_be_needed(entry, request))]
    findings = collected.findings + [describe_unused_entry(entry, request) for entry in unused]
    verdict, is_observed = decide_verdict(findings), "observe" in results.new.functions
    return Report(
        verdict=verdict,
        exit_code=EXIT_CODES[verdict],
        new=results.new.name,
        revisions=tuple(old_builds),
        saves=len(analysis.migrated_cases),
        findings=sort_findings(findings),
        cells=tuple(_list_cells(analysis, collected, request)),
        pairings=_list_pairings(analysis),
        coverage=tuple(coverage.count_catalog_ids(analysis)) if is_observed else (),
        observed=coverage.list_observed_names(analysis) if is_observed else {},
        acceptances=tuple(
            AcceptanceUse(each, collected.match_counts[each], collected.missing_seen[each]) for each in entries
        ),
        reasons=_count_explanations(analysis, collected),
        covered=coverage.list_covered_names(analysis) if is_observed else {},
        reach=coverage.summarize_coverage(analysis),
        roles={release.name: release.role for release in results.releases if release.role},
        explained=tuple(_list_explained(analysis)) if request.show_explained else (),
    )


def build_empty_report(reason: str, request: Request) -> Report:
    """Return the report of a run that could check nothing because of `reason`."""
    results = RunResults(BuildMetadata(request.new or WORKING_TREE), gaps=(reason,))
    return build_report(Analysis(results, Policy()), request)


def _list_violations(analysis: Analysis, request: Request) -> list[Violation]:
    results = analysis.results
    violations = [*check_run(analysis, request), *loading.check_start(results)]
    violations += (violation for save in analysis.saves for violation in save.violations)
    for context in analysis.contexts:
        for case in context.release.cases if context.release.unsupported else ():
            obstacle = analysis.obstacles.get(case.save_key)
            violations += () if obstacle and obstacle.blocks else loading.check_refusal(case, context)
    violations += check_generated_saves(analysis.generated_saves)
    violations += check_adapter(analysis)
    violations += sorted(results.violations, key=lambda each: (each.rule, each.subject, each.save_key))
    violations = [each for each in violations if not each.save_key.scenario or request.includes(each.save_key.scenario)]
    if not (analysis.migrated_cases or request.shard or any(map(is_blocking, violations))):
        violations.append(
            rules.create_unproven("run", "No old save was checked: no old build can play what was chosen")
        )
    for release in results.releases:
        if release.role:
            # A commit's ID alone would not tell why it was checked.
            named = f"{release.name} (the {release.role})"
            violations = [replace(each, message=each.message.replace(release.name, named, 1)) for each in violations]
    return violations


def _list_cells(analysis: Analysis, collected: Findings, request: Request) -> Iterator[Cell]:
    marks: dict[tuple[str, str], set[Status]] = {}
    for violations, is_accepted in ((collected.standing, False), (collected.accepted, True)):
        for each in filter(is_blocking, violations):
            status: Status = "failed" if each.severity in ("error", "review") else "unproven"
            marks.setdefault((each.save_key.revision, each.save_key.scenario), set()).add(
                "accepted" if is_accepted else status
            )
    results = analysis.results
    rows = {context.release.name: [case.save_key for case in context.cases] for context in analysis.contexts}
    rows.setdefault(results.new.name, [run.save_key for run in analysis.valid_fresh_runs])
    scenarios = dict.fromkeys([*results.new.scenarios, *(case.save_key.scenario for case in results.cases)])
    for revision, keys in rows.items():
        for scenario in filter(request.includes, scenarios):
            routes = tuple(key.route for key in keys if key.scenario == scenario)
            statuses: set[Status] = {*marks.get((revision, scenario), ()), "passed" if routes else "skipped"}
            if not routes:
                statuses |= marks.get((revision, ""), set()) & {"unproven"}
            yield Cell(revision, scenario, min(statuses, key=STATUSES.index), routes)


def _list_pairings(analysis: Analysis) -> tuple[Pairing, ...]:
    """Return each removed ID once, in the first set that holds it, with its replacements."""
    revisions: dict[Pairing, list[str]] = {}
    for context in (each for each in analysis.contexts if each.cases):
        index, listed = context.index, set[object]()
        patterns = sorted(
            index.old_games.ids_by_pattern, key=lambda each: (each[0] != IDS, each[-1] is not ANY_KEY, each[0] == GAME)
        )
        for pattern in patterns:
            names = index.old_games.ids_by_pattern[pattern].keys() - index.new_games.ids - listed
            names |= context.renames.ids.by_pattern.get(pattern, {}).keys() - listed
            for name in (each for each in index.old_games.ids_by_pattern[pattern] if each in names) if names else ():
                rename = context.renames.ids.get_rename(pattern, name)
                if rename or (pattern[-1] is ANY_KEY and index.is_delisted(name)):
                    listed.add(name)
                    replacements = tuple(map(format_id, rename.replacements)) if rename else ()
                    pairing = Pairing(
                        get_set_name(pattern), format_id(name), replacements, rename.basis if rename else "none", ()
                    )
                    revisions.setdefault(pairing, []).append(context.release.name)
    return tuple(replace(pairing, revisions=tuple(names)) for pairing, names in revisions.items())


def _walk_explained(analysis: Analysis) -> Iterator[tuple[str, Difference, Comparison]]:
    for save in analysis.saves:
        for outcome in save.outcomes:
            yield from ((name, difference, outcome.comparison) for name, difference in outcome.explained)


def _count_explanations(analysis: Analysis, collected: Findings) -> tuple[ReasonUse, ...]:
    counts: Counter[str] = Counter()
    examples: dict[str, dict[str, str]] = {name: {} for name in EXPLANATIONS}
    patterns = set()
    for name, difference, comparison in _walk_explained(analysis):
        counts[name] += 1
        pattern = comparison.get_pattern(difference)
        if (name, pattern) not in patterns:
            patterns.add((name, pattern))
            values = f"{format_value(difference.actual.after)}, not {format_value(difference.due)}"
            subject = format_subject(pattern[:-1]) + "/*" if pattern[-1] is ANY_KEY else format_subject(pattern)
            examples[name].setdefault(subject, f"`{format_path(difference.path)}` is {values}, {comparison.when}")
    for violation in collected.accepted:
        counts[DECLARED] += violation.count
        examples[DECLARED].setdefault(violation.subject, f"{violation.rule} for `{violation.subject}`")
    return tuple(
        ReasonUse(name, tuple(subjects)[:MAX_SUBJECTS], next(iter(subjects.values())), counts[name])
        for name, subjects in examples.items()
        if subjects
    )


def _list_explained(analysis: Analysis) -> Iterator[ExplainedDifference]:
    listed = set()
    for name, difference, comparison in _walk_explained(analysis):
        key, path = difference.save_key, format_path(difference.path) + " (order)" * difference.is_order
        kind = ", ".join(filter(None, [comparison.kind, comparison.variant]))
        values = format_value(difference.due), format_value(difference.actual.after)
        entry = ExplainedDifference(key.revision, key.scenario, key.route, kind, path, *values, name)
        # An observed value and its copy in the save may have one name.
        if entry not in listed:
            listed.add(entry)
            yield entry
