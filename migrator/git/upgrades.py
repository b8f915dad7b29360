"""The releases through which a player on each old revision could reach the new build."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from migrator.git.graph import Graph
from migrator.model.build import Revision


def with_later(
    revisions: Sequence[Revision], tip: str | None, graph: Graph, default_line: Collection[str] = ()
) -> tuple[Revision, ...]:
    """Fills in `later` for revisions that are sorted oldest first.

    `tip` is the new build's commit, or HEAD. Revisions on `default_line` count as on the way to it.
    """
    if tip is None:
        return tuple(revisions)
    commits = [revision.commit or "" for revision in revisions]
    merged, main_line = graph.ancestors(tip).union(default_line), graph.first_parents(tip).union(default_line)
    reach = graph.reach(commits)
    in_new_build = sum(1 << number for number, commit in enumerate(commits) if commit in merged)
    numbers = range(len(commits))
    in_line_with = [reach[one] | sum(1 << other for other in numbers if reach[other] >> one & 1) for one in numbers]
    # Of two releases that are not on one line, the main line's wins, and then the newer.
    stops = [number for number in reversed(numbers) if revisions[number].released and commits[number] in merged]
    stops.sort(key=lambda number: commits[number] not in main_line)

    def follows(stop: int, start: int) -> bool:
        if commits[start] in merged:
            return stop != start and bool(reach[stop] >> start & 1)
        # A hotfix: the stop was made after it, and has every release that the hotfix was built on.
        built_on = reach[start] & in_new_build
        is_newer = revisions[stop].date > revisions[start].date and not reach[start] >> stop & 1
        return is_newer and built_on & reach[stop] == built_on

    def later(start: int) -> tuple[str, ...]:
        chain = 0
        for stop in stops:
            if chain & in_line_with[stop] == chain and follows(stop, start):
                chain |= 1 << stop
        return tuple(revisions[number].name for number in numbers if chain >> number & 1)

    return tuple(replace(revision, later=later(number)) for number, revision in enumerate(revisions))
