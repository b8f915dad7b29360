"""`migrator bisect`: the first commit that shows a finding."""

import dataclasses
from collections.abc import Callable

from msgspec.structs import replace

from migrator.analysis import rules
from migrator.git import remedies
from migrator.git.bisection import Bisection
from migrator.git.choosing import SHORT_ID
from migrator.model.blame import Blame, Probe
from migrator.model.build import WORKING_TREE
from migrator.model.errors import Unavailable, UsageError, did_you_mean
from migrator.model.report import Finding, Report
from migrator.model.request import Request
from migrator.pipeline.builds import Builds, OldBuild
from migrator.pipeline.lending import Lender
from migrator.pipeline.pipeline import Pipeline
from migrator.pipeline.project import Project
from migrator.pipeline.selection import Selection
from migrator.reports.digest import names


def bisect(
    project: Project, request: Request, rule: str, subject: str | None, tell: Callable[[Probe], None] = lambda _: None
) -> Blame:
    """`tell` hears of each commit as soon as it is tried."""
    facts = rules.get_rule(rule)
    if facts.command != "verify":
        raise UsageError(f"Only findings of `migrator verify` can be bisected, and `{rule}` is not one.")
    request = replace(request, rollback=request.rollback or facts.option == "rollback")
    builds = Selection(project, request).builds()
    finding = _chosen(Pipeline(project, builds).verify(request).report, rule, subject)
    witnesses = [old for old in builds.old if old.own.name in finding.revisions][:1] or builds.old[:1]
    fixed = builds.old if facts.needs_every_release else tuple(witnesses)
    tip = builds.new.revision.commit or project.history.revision("HEAD").commit
    assert tip
    known = [old.own.revision.commit for old in fixed if old.own.revision.commit and not old.missing]
    search = Bisection(project.history.root, tip, known)
    prober = Prober(project, dataclasses.replace(builds, old=fixed, gaps=()), request, finding, subject, search)
    probes: dict[str, Probe] = {}

    def probe(commit: str) -> Probe:
        probes[commit] = prober.probe(commit)
        search.note(commit, {"bad": True, "good": False}.get(probes[commit].result))
        tell(probes[commit])
        return probes[commit]

    uncommitted = [Probe(WORKING_TREE, "", "bad")] if builds.new.revision.commit is None else []
    head = probe(tip)
    if uncommitted and head.result == "good":
        return Blame(finding, (head,), tuple(uncommitted), WORKING_TREE)
    # The release whose saves are harmed was most likely good itself, which leaves only what came since.
    harmed = [commit for commit in known if any(old.own.revision.commit == commit for old in witnesses)]
    if (base := search.graph.merge_base(tip, harmed)) and base != tip:
        probe(base)
    while commit := search.next():
        probe(commit)
    suspects = [probes[commit] for commit in search.suspects]
    suspects += uncommitted if suspects[-1].result != "bad" else []
    doubt = None
    if len(suspects) > 1:
        doubt = "The commits before the last of them cannot be run, or cannot show it."
    elif search.lost_its_parents(search.bad):
        doubt = f"It may be older. {remedies.shallow()}"
    return Blame(finding, tuple(probes.values()), tuple(suspects), None if doubt else search.bad, doubt)


def _chosen(report: Report, rule: str, subject: str | None) -> Finding:
    found = [finding for finding in report.findings if finding.rule == rule]
    if finding := next((each for each in found if subject in (None, each.subject)), None):
        return finding
    if subject and found:
        raise UsageError(
            f"There is no {rule} for `{subject}`.{did_you_mean(subject, [each.subject for each in found])}"
        )
    if gaps := [each.message for each in report.findings if each.blocks and each.severity not in ("error", "review")]:
        raise Unavailable(f"No {rule} was found in {report.new}, but not everything could be checked. {gaps[0]}")
    others = names(list(dict.fromkeys(each.rule for each in (*report.errors, *report.reviews))))
    advice = f"It shows {others}." if others else "Name a revision that does with --to."
    raise UsageError(f"`migrator verify` shows no {rule} in {report.new}, so there is nothing to look for. {advice}")


@dataclasses.dataclass(frozen=True)
class Prober:
    project: Project
    builds: Builds
    request: Request
    finding: Finding
    subject: str | None
    search: Bisection

    def probe(self, commit: str) -> Probe:
        title = self.search.title(commit)
        try:
            return Probe(commit, title, "bad" if self._shows(commit) else "good")
        except (Unavailable, UsageError) as error:
            return Probe(commit, title, "skipped", str(error))

    def _shows(self, commit: str) -> bool:
        """Raises where the commit cannot tell."""
        request = replace(self.request, new=commit, scenarios=())
        selection = Selection(self.project, request)
        new = selection.new
        if not new.tree.files:
            return False
        if new.settings.skip:
            raise Unavailable(f"The config skips it: {new.settings.skip}")
        builds = dataclasses.replace(self.builds, new=new, old=self._earlier(commit, selection))
        try:
            return self._judge(Pipeline(self.project, builds).verify(request).report, builds)
        except Unavailable, UsageError:
            # The scenario that shows it may be younger than the fault.
            today = self.builds.new
            if new.read(new.adapter) == today.read(today.adapter):
                raise
        lent = Lender(self.project, today).lend(dataclasses.replace(new, adapter=today.adapter, runtime=today.runtime))
        builds = dataclasses.replace(builds, new=dataclasses.replace(lent, borrowed=False))
        return self._judge(Pipeline(self.project, builds).verify(request).report, builds)

    def _earlier(self, commit: str, selection: Selection) -> tuple[OldBuild, ...]:
        """No build is given a later one's saves. Before the first release, it gets its own."""
        later = self.search.graph.descendants(commit) - {commit}
        old = tuple(old for old in self.builds.old if old.own.revision.commit not in later)
        return old or (selection.old(replace(selection.revision, name=commit[:SHORT_ID])),)

    def _judge(self, report: Report, builds: Builds) -> bool:
        wanted = self.finding
        found = [each for each in report.findings if each.rule == wanted.rule and self.subject in (None, each.subject)]
        # An unrelated commit, such as a rebalance, can lower the severity of an existing error to `review`.
        severities = ("error", "review") if wanted.severity == "review" else (wanted.severity,)
        if any(each.severity in severities or each.accepted for each in found):
            return True
        scenarios = set(wanted.scenarios)
        doubts = [each for each in report.findings if each.blocks and each.severity not in ("error", "review")]
        hiding = [
            each
            for each in report.errors
            if rules.RULES[each.rule].about == "loading" and wanted.rule != rules.LOAD_FAILED.name
        ]
        blocked = {(each.scenario, each.route) for finding in hiding for each in finding.sightings}
        judged = {
            (cell.scenario, route)
            for cell in report.cells
            if cell.status != "unproven" and cell.revision != builds.new.name
            for route in cell.routes
        }
        if scenarios and (judged - blocked) & {(each.scenario, each.route) for each in wanted.sightings}:
            return False
        if not scenarios and not doubts:
            return False
        causes = [each.message for each in (*hiding, *doubts)]
        raise Unavailable(causes[0] if causes else f"It cannot play {names(sorted(scenarios))}.")
