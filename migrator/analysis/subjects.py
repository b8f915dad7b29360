"""Names what a difference is about, as findings and acceptances know it."""

from typing import Any, NamedTuple

from migrator.analysis.comparison import Comparison, Difference
from migrator.analysis.messages import format_id, to_evidence
from migrator.analysis.paths import GAME, format_subject

MAX_CANDIDATES = 5


class IdSubject(NamedTuple):
    set_name: str
    old_id: Any
    """The ID under its name in the old build."""
    name: str
    group: str
    cause: str
    evidence: dict[str, Any]


def describe_id(difference: Difference, comparison: Comparison, has_old_name: bool = True) -> IdSubject:
    """Return the subject of a difference in an ID, such as `items/rope`."""
    context, pattern, name = comparison.context, comparison.get_pattern(difference), difference.path[-1]
    old_ids = context.renames.find_old_ids(pattern, name) if has_old_name else []
    # A second record with one ID has a suffix, which is no part of the ID.
    old_id = old_ids[0] if old_ids else name.removesuffix("#2") if isinstance(name, str) else name
    set_name = format_subject(difference.path[:-1])
    evidence: dict[str, Any] = {"set": set_name, "old_id": to_evidence(old_id)}
    if rename := context.renames.ids.get_rename(pattern, old_id):
        evidence |= {"new_ids": list(map(to_evidence, rename.replacements)), "pairing": rename.basis}
    elif context.index.is_removed(old_id):
        evidence["candidate_ids"] = list(map(to_evidence, _list_candidates(comparison, pattern)))
    group = format_subject(pattern[:-1])
    return IdSubject(set_name, old_id, f"{set_name}/{format_id(old_id)}", f"{group}/*", f"ids/{group}", evidence)


def get_source_evidence(difference: Difference, comparison: Comparison) -> dict[str, str]:
    evidence = {"machine": comparison.variant} if comparison.variant else {}
    if not difference.is_observed:
        evidence["found_in"] = "running game" if difference.path[0] == GAME else "saved data"
    return evidence


def _list_candidates(comparison: Comparison, pattern: tuple[Any, ...]) -> list[Any]:
    """Return some IDs that new games hold at `pattern`, that are new to the game and that replace no other."""
    if (pattern, "candidates") not in comparison.memo:
        context = comparison.context
        names = context.reader.new_games.ids_by_pattern.get(pattern, ())
        free = [
            name for name in names if context.index.is_new(name) and not context.renames.find_old_ids(pattern, name)
        ]
        comparison.memo[pattern, "candidates"] = free[:MAX_CANDIDATES]
    candidates: list[Any] = comparison.memo[pattern, "candidates"]
    return candidates
