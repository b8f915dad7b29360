"""A broken save may be refused or recovered. It may not hang the game, pay again, or be written over."""

import re
from collections.abc import Iterator
from typing import Any

from migrator.analysis import rules
from migrator.analysis.diff import Change
from migrator.analysis.messages import (
    build_failure_evidence,
    describe_failure,
    format_id,
    format_ids,
    format_list,
    round_for_report,
)
from migrator.analysis.paths import IDS, STATE, Path, Tree, get_value
from migrator.analysis.values import is_empty, is_equal, subtract
from migrator.features.changes import describe_change, list_changes
from migrator.features.damage.progress import is_progress_restored
from migrator.model.damage import DamageResult, DamageTest
from migrator.model.observation import Number
from migrator.model.report import Violation

FORGED = ("altered", "unsigned")
BACKUP = re.compile(r"(?i)(?:[./_-](?:bak|backup|old|prev|previous)\d*(?![a-z])|backup|~$)")


def list_violations(test: DamageTest) -> Iterator[Violation]:
    for result in test.results:
        failure = result.load.failure
        if failure and failure.kind == "unavailable":
            message = f"Some damaged saves could not be tried: {describe_failure(failure)}."
            yield rules.create_unproven(test.save_key.route, message, test.save_key)
        elif failure and failure.kind in ("hang", "limit"):
            yield _unsafe(
                "hang", test, result, f"stops the game: {describe_failure(failure)}", build_failure_evidence(failure)
            )
        elif _has_progress(test, result.load.loaded):
            yield from _trusted(test, result)
            yield from _paid_again(test, result)
        else:
            yield from _overwritten(test, result)


def _has_progress(test: DamageTest, state: Tree | None) -> bool:
    assert test.intact.loaded
    return state is not None and is_progress_restored(test.intact.loaded, state, test.initial_state, test.save.clock)


def _overwritten(test: DamageTest, result: DamageResult) -> Iterator[Violation]:
    lost = [name for name in result.destroyed if _is_precious(name, test, result)]
    if lost and not _has_progress(test, result.later):
        how = "starts a new game, which is saved over" if result.load.loaded else "is refused, but the game destroys"
        harm = f"{how} {format_ids(lost, 3)}. No copy is kept, so it can never be mended"
        yield _unsafe("overwritten", test, result, harm, {"destroyed": lost})


def _is_precious(name: str, test: DamageTest, result: DamageResult) -> bool:
    """Backups, what is left of the damaged part, and the parts that loading needs. Settings are not."""
    damage = result.damage
    spared = {*test.parts} - {*result.destroyed, damage.part}
    if any(map(BACKUP.search, spared)):
        return False
    if name == damage.part:
        return damage.remains
    absences = [each for each in test.results if (each.damage.kind, each.damage.part) == ("missing", name)]
    return bool(BACKUP.search(name)) or any(not is_equal(each.load.loaded, test.intact.loaded) for each in absences)


def _trusted(test: DamageTest, result: DamageResult) -> Iterator[Violation]:
    damage, intact, loaded = result.damage, test.intact.loaded, result.load.loaded
    assert intact and loaded
    changes = list_changes(intact, loaded)
    gains = _select_gains(changes)
    # With another copy to fall back on, only a gain shows that the game believed the forgery.
    is_alone = len({*test.parts} - {damage.part if damage.kind == "unsigned" and not damage.field else ""}) == 1
    believed = gains or (is_alone and (changes or damage.kind != "altered"))
    if test.signed and damage.kind in (*FORGED, "garbled") and believed:
        effect = f": {_worded(gains)}" if gains else ""
        yield _unsafe("trusted", test, result, f"is loaded, although saves are signed{effect}", {})


def _paid_again(test: DamageTest, result: DamageResult) -> Iterator[Violation]:
    """The player ends with more than the whole save would have left them."""
    intact, load, damage = test.intact, result.load, result.damage
    if not (intact.loaded and intact.resumed and load.loaded and load.resumed):
        return
    again = [
        path[-1]
        for path, change in _select_gains(list_changes(load.loaded, load.resumed)).items()
        if path[0] == IDS and is_empty(change.before) and not is_empty(get_value(intact.loaded, path))
    ]
    # A number that was changed in the file is the player's to keep.
    if damage.kind in (*FORGED, "garbled") and not again:
        return
    gains = _select_gains(list_changes(intact.resumed, load.resumed))
    gains = {path: change for path, change in gains.items() if path[0] != IDS or not is_empty(change.before)}
    if test.initial_state:
        # A lost field may fall back on what a new game starts with, where the player had spent that.
        defaults = _select_gains(list_changes(intact.loaded, test.initial_state))
        gains = {
            path: change
            for path, change in gains.items()
            if path not in defaults or not is_equal(_get_amount(change), _get_amount(defaults[path]))
        }
    if gains:
        rewards = f" for {format_ids(again, 4)}" if again else ""
        paid = {"/".join(map(format_id, path[1:])): round_for_report(_get_amount(each)) for path, each in gains.items()}
        harm = f"pays again{rewards}: against the whole save, {_worded(gains)}"
        yield _unsafe("paid-again", test, result, harm, {"paid": paid})


def _select_gains(changes: dict[Path, Change]) -> dict[Path, Change]:
    """Return the `changes` that raise a balance or the count of an ID."""
    return {path: change for path, change in changes.items() if path[0] != STATE and change.direction == 1}


def _get_amount(gain: Change) -> Number:
    assert gain.numbers
    return subtract(gain.numbers[1], gain.numbers[0])


def _worded(changes: dict[Path, Change]) -> str:
    return format_list([describe_change(path, change) for path, change in changes.items()], 3)


def _unsafe(harm: str, test: DamageTest, result: DamageResult, effect: str, evidence: dict[str, Any]) -> Violation:
    damage = result.damage
    subject = f"{harm}/{test.save_key.route}/{damage.kind}{damage.field and ':' + damage.field}"
    subject += f"@{damage.part.partition('/')[2]}" if len(test.parts) > 1 else ""
    evidence = {"harm": harm, "damage": damage.kind, "file": damage.part, **evidence}
    return rules.DAMAGE_UNSAFE.create_violation(
        subject, f"A save {damage.phrase} {effect}.", test.save_key, evidence=evidence
    )
