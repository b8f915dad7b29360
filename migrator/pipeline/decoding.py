"""Asks adapters for their saves as plain data, and for saves made of such data."""

from collections.abc import Iterable
from functools import partial

from migrator.execution.plans import Plans
from migrator.execution.steps import Step, capture, decode, seed_for
from migrator.model import wire
from migrator.model.call import Call, Failure
from migrator.model.observation import Encoded
from migrator.model.results import RunResults, SaveCase
from migrator.model.routes import function_for
from migrator.model.save import Save
from migrator.pipeline.launcher import Launcher

Key = tuple[str, str, str]
"""A build's name, a route and a save's ID."""


def decode_saves(
    launcher: Launcher, results: RunResults, cases: Iterable[SaveCase], newer: Iterable[tuple[str, Save]] = ()
) -> dict[Key, Encoded | Failure]:
    """These old saves, and these of the new build's, as far as some adapter has a `decode` for them."""
    wanted = {(results.new.name, route, save.id): (launcher.builds.new, results.new, save) for route, save in newer}
    frozen: dict[Key, Encoded | Failure] = {}
    for case in cases:
        name, route, save = case.save_key.revision, case.save_key.route, case.play.save
        if save and case.frozen_decoded:
            frozen[name, route, save.id] = case.frozen_decoded
        if save and case.adapter:
            drivers = [launcher.select_build(results, name, lent) for lent in (case.adapter == "lent", True)]
            wanted[name, route, save.id] = (
                *next((each for each in drivers if each[1].has("decode", route)), drivers[0]),
                save,
            )
    with launcher.scheduler.phase("decoding saves"):
        found = {
            key: launcher.on(build, metadata, key[1], partial(_decode, save))
            for key, (build, metadata, save) in wanted.items()
            if metadata.has("decode", key[1])
        }
    decoded = {key: each.result for key, each in found.items()}
    return frozen | {key: each for key, each in decoded.items() if isinstance(each, Encoded) or key not in frozen}


def encode_save(plans: Plans, data: object, over: Save) -> Save | None:
    call = Call(function_for("encode", plans.route), ("value", "ctx"), "none", seed_for("encode"), wire.encode(data))
    return plans.runner.launch([Step(call), capture("encoded")], over).saves.get("encoded")


def _decode(save: Save, plans: Plans) -> Encoded | Failure:
    outcome = plans.runner.launch([decode(plans.route)], save)
    return outcome.failure or outcome.values["decoded"]
