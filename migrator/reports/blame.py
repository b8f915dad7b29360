"""The result of `migrator bisect`, for a terminal."""

from migrator.model.blame import Blame, Probe
from migrator.model.build import WORKING_TREE
from migrator.reports.digest import count, inert


def line(probe: Probe) -> str:
    return inert(f"{probe.result:<8}{_named(probe)}{probe.reason and f' ({probe.reason})'}")


def conclusion(blame: Blame) -> str:
    finding = blame.finding
    lines = [f"{finding.rule}: {finding.subject}", f"  {finding.message}", ""]
    if blame.first == WORKING_TREE:
        lines.append("No commit shows it: it comes from the uncommitted changes in the working tree.")
    elif blame.first:
        lines.append(f"The first commit that shows it is {blame.first} {blame.suspects[0].title}")
    else:
        lines.append(f"The first commit that shows it cannot be told; {count(len(blame.suspects), 'suspect')} left:")
        lines += [*(f"  {_named(probe)}" for probe in blame.suspects), blame.doubt or ""]
    return "\n".join(map(inert, lines))


def _named(probe: Probe) -> str:
    return f"{probe.commit[:12]} {probe.title}".rstrip()
