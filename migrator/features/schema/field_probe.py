"""An experiment for each field of a save: change it, load it, and see whether any observation moves."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from migrator.analysis.messages import format_id
from migrator.analysis.schemas.documents import Document
from migrator.analysis.schemas.layout import ANY_ITEM, ANY_KEY, Path
from migrator.analysis.values import is_number
from migrator.execution.plans import Plans
from migrator.model.results import CapturedState
from migrator.model.save import Save
from migrator.pipeline.edits.applying import rewrite_save

Effect = Literal["observed", "blind", "refused", "compared"]
"""`compared` is for an adapter with no `observe`, where nothing is tried."""
Change = Callable[[Any], Any]

REMOVE = object()


@dataclass(frozen=True)
class Sample:
    state: CapturedState
    document: Document


def effect_of(field: Path, samples: list[Sample], plans: Plans) -> Effect:
    """A load that fails shows that the field is read, but not that its value is watched."""
    effect: Effect = "refused"
    for sample in samples:
        usual = _seen(plans, sample.state.save)
        for change in (_a_little, _nothing, lambda value: REMOVE) if usual else ():
            changed = rewrite_save(sample.state, partial(_change_in, sample.document, field, change), plans)
            if seen := _seen(plans, changed):
                if seen != usual:
                    return "observed"
                effect = "blind"
    return effect


def _seen(plans: Plans, save: Save | None) -> list[object] | None:
    """Return what `observe` gives after the load, the resume and each absence, or None if a launch fails."""
    runs = plans.run_save(save) if save else None
    if runs is None or any(load.failure for _, load in runs.list_launches()):
        return None
    # A game that never reads the clock has no launch for an absence.
    loads = [runs.main, *(runs.absences.get(name, runs.main) for name in plans.absences)]
    states = [runs.main.loaded, *(load.resumed for load in loads)]
    return [state.observation.view for state in states if state and state.observation]


def _change_in(document: Document, field: Path, change: Change, files: dict[str, Any]) -> bool:
    before = dict(files)
    for name, path in document.files.items():
        if len(document.files) == 1:
            files[path] = _changed(files[path], field, change)
        else:
            files[path] = _changed({name: files[path]}, field, change).get(name, files[path])
    return files != before


def _changed(node: Any, field: Path, change: Change) -> Any:
    """With the change made wherever this field is."""
    if not field:
        return change(node)
    step, rest = field[0], field[1:]
    if isinstance(node, dict):
        members = {
            key: _changed(item, rest, change) if step in (ANY_KEY, format_id(key)) else item
            for key, item in node.items()
        }
        return {key: item for key, item in members.items() if item is not REMOVE}
    if isinstance(node, list | tuple | frozenset) and step == ANY_ITEM:
        items = (_changed(item, rest, change) for item in node)
        return type(node)(item for item in items if item is not REMOVE)
    return node


def _a_little(value: Any) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, str):
        # A number or a date in text stays one.
        return value[:-1] + str(int(value[-1]) % 8 + 1) if value[-1:].isdecimal() else value + "x"
    return value + 1 if is_number(value) else value


def _nothing(value: Any) -> Any:
    return type(value)() if type(value) in (bool, int, float, str, bytes, list, dict, frozenset) else value
