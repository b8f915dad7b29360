"""Gives a damaged save to the new build."""

from migrator.execution.plans import Plans
from migrator.features.damage.parts import contents_of
from migrator.features.damage.progress import ProgressReader
from migrator.model.damage import DamageResult, DamageTest
from migrator.model.save import Save


def load_whole(test: DamageTest, reader: ProgressReader, plans: Plans) -> None:
    """By the very steps that the damaged ones take, in case saving changes something."""
    load = reader.read_load(plans.roll_back(test.save)[0], test.save)
    test.intact = load if load.loaded and not load.failure else test.intact


def load_damaged(result: DamageResult, reader: ProgressReader, plans: Plans) -> None:
    save = result.damage.save
    load, remaining_files = plans.roll_back(save)
    result.load, kept = reader.read_load(load, save), contents_of(remaining_files)
    result.destroyed = tuple(
        name for name, content in contents_of(save).files.items() if not Save({name: content}).survives_in(kept)
    )
    if result.destroyed and not result.load.loaded:
        result.later = reader.read_load(plans.roll_back(remaining_files)[0], remaining_files).loaded
    result.tried = True
