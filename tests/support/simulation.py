"""Builds `RunResults` from games that are plain functions, for tests of the analysis that start no process."""

import copy
import json
import random
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from migrator.analysis.analysis import Analysis
from migrator.analysis.report import build_report
from migrator.model import wire
from migrator.model.observation import Catalog, Encoded, Observation
from migrator.model.request import Request
from migrator.model.results import (
    CONTINUED_PLAY,
    LOAD,
    RESUME,
    SECOND_RESUME,
    BuildMetadata,
    CapturedState,
    FreshRun,
    LoadResult,
    Release,
    RunResults,
    SaveCase,
    SaveRuns,
    ScenarioResult,
    Script,
)
from migrator.model.save import Save
from migrator.model.save_key import SaveKey
from migrator.model.settings import Policy

SEED_COUNT = 16


@dataclass
class Build:
    """A game is a dict, which is also its saved data. `load`, `resume` and the scenarios change it in place."""

    scenarios: dict[str, Callable]
    """Each takes the game and a `random.Random`, as `load` and `resume` do."""
    initial: dict | None = None
    load: Callable | None = None
    resume: Callable | None = None
    observe: Callable | None = None
    tables: dict | None = None
    catalog: dict | None = None
    continues: bool = False
    """If True, each scenario is played again after the resumes."""
    away: Callable | None = None
    """What a day's absence does to the game, between the load and the resume."""
    write: Callable | None = None
    """Takes the game and a dict of bytes by file name, and updates the dict. The default writes `save.json`."""
    read: Callable | None = None
    """Takes that dict, which it may change, and returns the game."""


def create_constant_build(*states, **options):
    """Return a build whose scenarios `s0`, `s1` and so on end in these states."""

    def create_scenario(state):
        return lambda game, rng: game.update(copy.deepcopy(state))

    return Build({f"s{index}": create_scenario(state) for index, state in enumerate(states)}, **options)


def simulate_run(old, new, removed_strings=()):
    """Return the results of a run from the release `v1`, with all that a further round could add."""
    fresh_runs, cases = {}, []
    for name in new.scenarios:
        play = _play(new, name, True)
        seeded_plays = tuple(_play(new, name, True, seed) for seed in (1, 2))
        runs = _run_save(new, name, play.save, True)
        fresh_runs[name] = FreshRun(SaveKey("new", name, "save"), play, runs, seeded_plays)
    for name in old.scenarios:
        play, fresh_run = _play(old, name, False), fresh_runs.get(name)
        seeds = range(1, SEED_COUNT + 1)
        case = SaveCase(
            SaveKey("v1", name, "save"),
            play,
            control=_run_save(old, name, play.save, False),
            fresh_key=fresh_run and fresh_run.save_key,
            migrated=_run_save(new, name, play.save, True),
            seeded_controls=tuple(SaveRuns(_load(old, name, play.save, False, seed)) for seed in seeds),
            scripted=fresh_run is not None,
        )
        cases.append(case)
    release = Release(_describe_build(old, "v1", False), tuple(cases), removed_strings=tuple(removed_strings))
    return RunResults(_describe_build(new, "new", True), tuple(fresh_runs.values()), (release,))


def verify_builds(old, new, policy=None, removed_strings=(), **request):
    return verify_results(simulate_run(old, new, removed_strings), policy, **request)


def verify_results(results, policy=None, **request):
    return build_report(Analysis(results, policy or Policy()), Request(**request))


def replace_release(results, **fields):
    return replace(results, releases=(replace(results.releases[0], **fields),))


def replace_case(results, index=0, **fields):
    cases = list(results.cases)
    cases[index] = replace(cases[index], **fields)
    return replace_release(results, cases=tuple(cases))


def load_save(build, save, is_new=True):
    """Return the result of a further launch of `build` on `save`."""
    return _load(build, None, save, is_new)


def list_findings(report):
    """Return each finding but the notes, as in `error id-lost items/rope`."""
    findings = (each for each in report.findings if each.severity != "note")
    return sorted(f"{each.severity} {each.rule} {each.subject}" for each in findings)


def list_explanations(report):
    return {use.reason: sorted(use.subjects) for use in report.reasons}


def _describe_build(build, name, is_new):
    functions = ["save", "load", *(f"scenario_{each}" for each in build.scenarios)]
    functions += [function for function in ("resume", "observe", "catalog") if getattr(build, function)]
    return BuildMetadata(
        name,
        tuple(functions),
        Catalog.of(wire.encode(build.catalog)) if build.catalog else None,
        {} if build.initial is None else {"save": _capture(build, build.initial, is_new, {})},
        tables=Encoded.of(wire.encode(build.tables or {})),
    )


def _create_save(files):
    return Save({f"dir/{name}": content for name, content in files.items()})


def _capture(build, game, is_new, files):
    observation = Observation.of(wire.encode(build.observe(game))) if build.observe else None
    if build.write:
        build.write(game, files)
    else:
        files["save.json"] = json.dumps(game).encode()
    return CapturedState(observation, None, _create_save(files), None, is_new)


def _run_steps(build, game, steps, is_new, seed, files):
    """`steps` has a checkpoint, the name that seeds its random numbers, and a function or None."""
    states = {}
    for checkpoint, moment, function in steps:
        if function:
            function(game, random.Random(f"{moment} {seed}"))
        if function or checkpoint == LOAD:
            states[checkpoint] = _capture(build, game, is_new, files)
    return states


def _list_later_steps(build, name):
    continuation = build.scenarios.get(name) if build.continues else None
    return [
        (RESUME, RESUME, build.resume),
        (SECOND_RESUME, SECOND_RESUME, build.resume),
        (CONTINUED_PLAY, "play", continuation),
    ]


def _play(build, name, is_new, seed=0):
    steps = [(LOAD, "play", build.scenarios[name]), *_list_later_steps(build, name)]
    states = _run_steps(build, copy.deepcopy(build.initial or {}), steps, is_new, seed, {})
    return ScenarioResult(states, script=Script(()), can_continue=build.continues)


def _launch(build, save, steps, is_new, seed=0):
    files = {path.removeprefix("dir/"): content for path, content in save.files.items()}
    game = build.read(files) if build.read else json.loads(files["save.json"])
    after_load = _create_save(files)
    return LoadResult(
        _run_steps(build, game, steps, is_new, seed, files),
        files_after_load=after_load if after_load.files != save.files else None,
        read_clock=bool(build.away),
    )


def _load(build, name, save, is_new, seed=0):
    return _launch(build, save, [(LOAD, LOAD, build.load), *_list_later_steps(build, name)], is_new, seed)


def _run_save(build, name, save, is_new):
    runs = SaveRuns(_load(build, name, save, is_new))
    steps = [(LOAD, "reload", build.load), (RESUME, SECOND_RESUME, build.resume)]
    runs = replace(runs, reload=_launch(build, runs.resave, steps, is_new))
    if not build.away:
        return runs
    # Of two steps with one checkpoint, the state after the second is kept.
    steps = [(LOAD, LOAD, build.load), (LOAD, "away", build.away), (RESUME, RESUME, build.resume)]
    return replace(runs, absences={"1d": _launch(build, save, steps, is_new)})
