"""Lists the IDs that the new build removed and added, how they pair up, and what they pay."""

import difflib

from migrator.analysis.acceptances import is_loss_accepted
from migrator.analysis.context import ReleaseContext
from migrator.analysis.id_sets import IdSet
from migrator.analysis.messages import format_id, to_evidence
from migrator.analysis.renames.ids import Rename
from migrator.features.ids.sets import describe_table
from migrator.model.id_changes import Priced, SetChanges, Succession
from migrator.model.observation import Id, Payout


def compare_id_set(id_set: IdSet, context: ReleaseContext) -> SetChanges:
    old = {**id_set.old_table, **{name: None for name in id_set.old_ids if name not in id_set.old_table}}
    new = {**id_set.new_table, **{name: None for name in id_set.new_ids if name not in id_set.new_table}}
    renames = {name: rename for name in old if (rename := context.renames.ids.get_rename(id_set.pattern, name))}
    renames |= _guess_renames(id_set, context, renames)
    replacement_ids = {name for rename in renames.values() for name in rename.replacements}

    def describe_removal(name: Id) -> Succession:
        rename = renames.get(name)
        replacements = tuple(
            _describe_id(each, new.get(each) or context.index.new_tables.get_payout(each))
            for each in (rename.replacements if rename else ())
        )
        basis = rename.basis if rename else "none"
        return Succession(_describe_id(name, old[name]), replacements, basis, name in context.old_games.ids)

    removed = [describe_removal(name) for name in old if name in renames or name not in new]
    added = [_describe_id(name, new[name]) for name in new if name not in old and name not in replacement_ids]
    kept = [name for name in old if name in new and name not in renames]
    repriced = [
        (_describe_id(name, old[name]), _describe_id(name, new[name]))
        for name in kept
        if old[name] is not None and new[name] is not None and old[name] != new[name]
    ]
    return SetChanges(tuple(removed), tuple(added), tuple(repriced), len(kept) - len(repriced), describe_table(id_set))


def _guess_renames(id_set: IdSet, context: ReleaseContext, renames: dict[Id, Rename]) -> dict[Id, Rename]:
    """Pair each removed ID that no save holds with the new ID at its table position, if `renames` has neither."""
    replacement_ids = {name for rename in renames.values() for name in rename.replacements}
    old = [name for name in id_set.old_table if name not in renames]
    new = [name for name in id_set.new_table if name not in replacement_ids]
    guesses = {}
    for tag, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if tag != "replace" or old_end - old_start != new_end - new_start:
            continue
        for old_id, new_id in zip(old[old_start:old_end], new[new_start:new_end], strict=True):
            if old_id in id_set.old_ids or old_id in id_set.new_table or new_id in id_set.old_table:
                continue
            if not is_loss_accepted(context.reader.policy, f"{id_set.name}/{format_id(old_id)}", context.release.name):
                guesses[old_id] = Rename((new_id,), "guessed")
    return guesses


def _describe_id(name: Id, payout: Payout | None) -> Priced:
    return Priced(format_id(name), {balance: to_evidence(amount) for balance, amount in (payout or {}).items()})
