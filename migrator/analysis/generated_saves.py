"""Compares the edited saves.

They have no fresh run, so only a crash, a loss and a removed ID count, at what was edited.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from migrator.analysis import rules
from migrator.analysis.context import ReleaseContext
from migrator.analysis.diff import diff_values
from migrator.analysis.expectations import build_observation
from migrator.analysis.failures import is_game_failure, summarize_failure
from migrator.analysis.id_sets import IdSet, list_id_sets
from migrator.analysis.loading import get_failure_cause
from migrator.analysis.messages import build_failure_evidence, describe_failure, format_ids, format_list, format_value
from migrator.analysis.paths import (
    ANY_KEY,
    IDS,
    ORDER,
    SAVE,
    Index,
    Path,
    Tree,
    format_path,
    format_subject,
    get_child,
    get_value,
    walk_leaves,
)
from migrator.analysis.states import Games
from migrator.analysis.values import MISSING, is_empty, is_equal
from migrator.model.call import Failure
from migrator.model.observation import Id, Observation
from migrator.model.report import Violation
from migrator.model.results import EditItem, GeneratedSaveResult, LoadResult

type Regression = Literal["crash", "orphaned", "lost"]

ID_EDITS = ("removed ID", "listed ID")


@dataclass(eq=False)
class GeneratedSave:
    result: GeneratedSaveResult
    context: ReleaseContext

    @cached_property
    def kept_items(self) -> list[EditItem]:
        """The items that the old build has loaded and saved."""
        result = self.result
        if not (result.control and result.migrated):
            return []
        if result.edit.kind in ID_EDITS:
            names = _list_added_names(self._read(self._baseline.control), self._read(result.control))
            return [item for item in result.edit.items if item.value in names]
        normalize = self.context.reader.normalizer.normalize_value
        return [
            item
            for item in result.edit.items
            if is_equal(self._get_old_value(result.control, item), normalize(item.value))
        ]

    @cached_property
    def suspects(self) -> dict[EditItem, Regression]:
        if not self.kept_items or self._is_void:
            return {}
        if self.crash:
            return dict.fromkeys(self.kept_items, "crash")
        if self.result.edit.kind == "removed ID":
            return self._check_removed_ids()
        return {item: "lost" for item in self.kept_items if self._is_lost(item, self.result.migrated)}

    @cached_property
    def regressions(self) -> dict[EditItem, Regression]:
        """In a batch, each item that may be at fault."""
        own = self.result.own
        if not self.needs_own_save or (self.crash and not own):
            return self.suspects
        if not own or own.failure:
            return {}
        return {item: kind for item, kind in self.suspects.items() if kind == "crash" or not self._is_lost(item, own)}

    @property
    def needs_own_save(self) -> bool:
        """True if a loss counts only where the new build keeps the same edit in a save of its own."""
        return self.result.edit.kind in ("listed ID", "flag")

    @property
    def settled_items(self) -> list[EditItem]:
        """The items of which it is known whether they are at fault."""
        if self._is_void:
            return []
        is_alone = len(self.result.edit.items) == 1
        return [item for item in self.kept_items if is_alone or self.regressions.get(item, "orphaned") == "orphaned"]

    @cached_property
    def crash(self) -> Failure | None:
        control, migrated = self.result.control, self.result.migrated
        if not (control and migrated):
            return None
        usual = {error.message for load in (control, self._baseline.migrated) if load for error in load.errors}
        failure = migrated.failure or next((error for error in migrated.errors if error.message not in usual), None)
        if failure is None or failure.step.startswith(("load", "start")):
            return failure
        # The adapter's `resume` may rely on what its scenarios have played.
        is_new = not control.failure and is_game_failure(failure, self.context.reader.results.new)
        return failure if is_new else None

    @cached_property
    def id_set(self) -> IdSet | None:
        """The set that receives the items, for an edit of IDs."""
        if self.result.edit.kind not in ID_EDITS or not self.result.edit.items:
            return None
        pattern = self.context.layout.get_pattern(self.get_path(self.result.edit.items[0]))
        return next(
            (each for each in list_id_sets(self.context) if each.pattern in (pattern, (*pattern, ANY_KEY))), None
        )

    @cached_property
    def written_ids(self) -> set[Id]:
        """The listed IDs that the migration wrote in place of the removed ones."""
        migrated = self._read(self.result.migrated)
        names = _list_added_names(self._read(self._baseline.migrated), migrated)
        value = get_value(migrated, self.get_path(self.result.edit.items[0]))
        # In a text field, it may write the very ID that the unedited save has.
        names |= {value} if isinstance(value, str) else set()
        return {name for name in names if name in self.context.index.new_tables}

    def get_path(self, item: EditItem) -> Path:
        """Return the path of `item`, with `Index` where the edited save has a list."""
        node: Any = self._read(self.result.control).get(SAVE, MISSING)
        path: list[Any] = [SAVE]
        for key in item.path:
            path.append(Index(key) if isinstance(node, list) and isinstance(key, int) else key)
            node = get_child(node, key)
        return tuple(path)

    def get_new_value(self, load: LoadResult | None, item: EditItem) -> Any:
        return get_value(self._read(load), self.context.renames.rename_path(self.get_path(item)))

    def list_declared(self, item: EditItem) -> set[Id]:
        rename = self.context.renames.ids.everywhere.get(item.value)
        return set(rename.replacements) if rename and rename.basis == "declared" else set()

    def build_expect_argument(self, load: LoadResult) -> Observation | None:
        """Return what the adapter's `expect` is given for the state after `load`."""
        if "observe" in self.context.reader.results.new.functions:
            return load.loaded.observation if load.loaded else None
        tree = self._read(load)
        return build_observation(self.context.reader, tree, SAVE)[0] if SAVE in tree else None

    @property
    def _baseline(self) -> GeneratedSaveResult:
        return self.result.baseline or GeneratedSaveResult(self.result.save_key, self.result.edit)

    @property
    def _is_void(self) -> bool:
        """True if the save fails without the items too, or the machine is at fault."""
        baseline, failure = self.result.baseline, self.result.migrated and self.result.migrated.failure
        is_unusable = baseline is not None and (not baseline.migrated or bool(baseline.migrated.failure))
        return is_unusable or bool(failure and failure.kind in ("unavailable", "killed", "limit", "shape"))

    def _read(self, load: LoadResult | None) -> Tree:
        return self.context.reader.read_state(load.loaded, self.result.save_key.route) if load and load.loaded else {}

    def _get_old_value(self, load: LoadResult | None, item: EditItem) -> Any:
        return get_value(self._read(load), self.get_path(item))

    def _check_removed_ids(self) -> dict[EditItem, Regression]:
        before, after = self._read(self._baseline.migrated), self._read(self.result.migrated)
        if SAVE not in after:
            return {}
        names = _list_added_names(before, after)
        regressions: dict[EditItem, Regression] = {
            item: "orphaned" for item in self.kept_items if item.value in names and not self._is_read_as_another(item)
        }
        gone = [item for item in self.kept_items if item.value not in names and not self._is_refunded(item)]
        declared = {name for item in gone for name in self.list_declared(item)}
        undeclared = [item for item in gone if not self.list_declared(item)]
        if not declared <= self.written_ids or len(self.written_ids - declared) < len(undeclared):
            regressions |= dict.fromkeys(gone, "lost")
        return regressions

    def _is_read_as_another(self, item: EditItem) -> bool:
        """Return True if the save keeps the old name, and `observe` shows that the game converts it as it reads it."""
        loads = self.result.control, self.result.migrated, self._baseline.migrated
        control, migrated, baseline = (self._read(load).get(IDS, {}) for load in loads)
        is_held = [any(item.value in counts for counts in sets.values()) for sets in (control, migrated)]
        return is_held == [True, False] and migrated != baseline

    def _is_refunded(self, item: EditItem) -> bool:
        """Return True if `expect` takes the ID away, and the migrated state has every value that `expect` changes."""
        result = self.result
        if not (result.expected and result.control and result.migrated):
            return False
        observations = (
            self.build_expect_argument(result.control),
            result.expected,
            self.build_expect_argument(result.migrated),
        )
        control, expected, migrated = (
            each and self.context.reader.normalizer.normalize_view(each.view) for each in observations
        )
        if not (control and expected and migrated):
            return False
        is_held = [any(item.value in counts for counts in tree[IDS].values()) for tree in (control, expected)]
        changes = diff_values(control, expected)
        return is_held == [True, False] and all(
            is_equal(change.after, get_value(migrated, path)) for path, _, change in changes
        )

    def _is_lost(self, item: EditItem, load: LoadResult | None) -> bool:
        kind, tree = self.result.edit.kind, self._read(load)
        if kind == "counter" or SAVE not in tree:
            return False
        if kind == "listed ID":
            return item.value not in Games(self.context.layout, [{SAVE: tree[SAVE]}]).ids
        value = self.get_new_value(load, item)
        if kind == "flag":
            return is_empty(value)
        usual = self._get_old_value(self._baseline.control, item), self.get_new_value(self._baseline.migrated, item)
        return is_equal(*usual) and not is_equal(value, item.value)


def check_generated_saves(saves: list[GeneratedSave]) -> Iterator[Violation]:
    """Yield each loss that a save with that edit alone shows, and each crash with the fewest edits known to cause
    it.
    """
    fewest_edits: dict[object, int] = {}
    for save in sorted(saves, key=lambda each: len(each.result.edit.items)):
        edit = save.result.edit
        if save.crash and save.regressions:
            key = save.result.save_key.revision, edit.kind, get_failure_cause(save.crash)
            if fewest_edits.setdefault(key, len(edit.items)) == len(edit.items):
                yield _describe_crash(save, save.crash)
            continue
        for item in save.settled_items:
            if item in save.regressions:
                yield _describe_id(save, item) if edit.kind in ID_EDITS else _describe_value(save, item)


def _list_added_names(before: Tree, after: Tree) -> set[Id]:
    """Return each key and string under which the saved data of `after` has something that `before` has not."""
    names: set[Id] = set()
    if SAVE not in before or SAVE not in after:
        return names
    for path, expected, actual in diff_values(before[SAVE], after[SAVE]):
        if path[-1:] == (ORDER,) or (is_empty(actual.after) and actual.after != {}):
            continue
        if isinstance(expected.after, int) and isinstance(actual.after, int) and actual.after < expected.after:
            continue
        for leaf_path, leaf in walk_leaves(actual.after, path[1:]):
            names.update(each for each in (*leaf_path, leaf) if isinstance(each, str))
    return names


def _describe_crash(save: GeneratedSave, failure: Failure) -> Violation:
    first, *others = items = list(save.regressions)
    evidence = build_failure_evidence(failure)
    if save.id_set and not others:
        evidence["old_id"] = first.value
    seen = f"{format_path(save.get_path(first))} = {format_value(first.value)}, {summarize_failure(failure)}"
    message = f"In the new build, {describe_failure(failure)}."
    return _create_violation(
        rules.LOAD_FAILED, failure.step, save, items, message, evidence, cause=get_failure_cause(failure), seen=seen
    )


def _describe_id(save: GeneratedSave, item: EditItem) -> Violation:
    set_name = (save.id_set and (save.id_set.catalog_name or save.id_set.name)) or format_subject(save.get_path(item))
    subject, is_orphaned = f"{set_name}/{item.value}", save.regressions[item] == "orphaned"
    if is_orphaned:
        message = "The new build no longer lists it, but still has it in the save."
    elif save.result.edit.kind == "listed ID":
        message = "The new build drops it, though it lists it and keeps it in its own saves."
    elif declared := save.list_declared(item):
        written = format_ids(sorted(save.written_ids, key=str)) or "nothing"
        message = f"[renames] makes it {format_ids(sorted(declared, key=str))}, but the migration writes {written}."
    else:
        message = "The new build drops it. Migrate it, state a refund in the adapter's `expect`, or accept the loss."
    rule, evidence = rules.ID_ORPHANED if is_orphaned else rules.ID_LOST, {"set": set_name, "old_id": item.value}
    seen = f"{subject} {'held' if is_orphaned else 'lost'}"
    return _create_violation(
        rule,
        subject,
        save,
        [item],
        message,
        evidence,
        group=f"{set_name}/*",
        cause=f"ids/{set_name}",
        seen=seen,
        is_whole=True,
    )


def _describe_value(save: GeneratedSave, item: EditItem) -> Violation:
    path = save.get_path(item)
    name, group = format_path(path), format_subject(save.context.layout.get_pattern(path))
    before, after = format_value(item.value), format_value(save.get_new_value(save.result.migrated, item))
    evidence = {"path": name, "values": [{"path": name, "count": 1, "sides": {"control": before, "migrated": after}}]}
    message = (
        f"The new build loads it as {after}. migrator made that edit; if no player can have such a save, "
        "list the field under [ignore]."
    )
    return _create_violation(
        rules.STATE_CHANGED,
        name,
        save,
        [item],
        message,
        evidence,
        in_state=True,
        group=group,
        cause=f"state/{group}",
        seen=f"{name} {before} -> {after}",
    )


def _create_violation(
    rule: rules.Rule,
    subject: str,
    save: GeneratedSave,
    items: list[EditItem],
    message: str,
    evidence: dict[str, Any],
    **fields: Any,
) -> Violation:
    key, edit = save.result.save_key, save.result.edit
    if edit.kind in ID_EDITS:
        verb = "were" if len(items) > 1 else "was"
        description = (
            f"{format_ids(item.value for item in items)} {verb} put in `{format_subject(save.get_path(items[0]))}`"
        )
    else:
        description = format_list(
            [f"`{format_path(save.get_path(item))}` was set to {format_value(item.value)}" for item in items], 4
        )
    description += f" in {key.revision}'s save of `{key.scenario}`, and {key.revision} kept it"
    if edit.machine.encoding:
        description += f", with {edit.machine.encoding} as the default encoding"
    # A game keeps any string in a text field, so that does not show that a player could have had this one there.
    is_text = save.id_set is not None and save.id_set.pattern[-1] is not ANY_KEY and not save.crash
    severity = "warning" if edit.kind == "extreme" or is_text else "error"
    evidence = evidence | {"edit": description}
    return rule.create_violation(
        subject, f"{description}. {message}", key, severity=severity, evidence=evidence, variant="edited", **fields
    )
