"""For any state and any change of it, each raw difference is reported or explained."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from migrator.analysis.analysis import Analysis
from migrator.analysis.report import build_report
from migrator.model.request import Request
from migrator.model.results import LOAD
from migrator.model.settings import Policy
from tests.support.simulation import create_constant_build, simulate_run

ABSENT = object()
names = st.sampled_from(["rope", "lamp", "map", "pearl", "id", "count", "version", "a log line"])
scalars = st.none() | st.booleans() | st.integers(-2, 5) | st.sampled_from([0.5, 1e18, 2**60 + 1]) | names
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(names, inner, max_size=4), max_leaves=10
)
states = st.dictionaries(names, values, min_size=1, max_size=5)


def list_paths(node, path=()):
    yield path
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, child in children:
        yield from list_paths(child, (*path, key))


@st.composite
def draw_changed_state(draw, state):
    """Replace, delete or add up to three values anywhere in `state`."""
    state = copy.deepcopy(state)
    for _ in range(draw(st.integers(0, 3))):
        *parents, key = draw(st.sampled_from(list(list_paths(state))[1:] or [("rope",)]))
        parent = state
        for part in parents:
            parent = parent[part]
        action = draw(st.sampled_from(["replace", "delete", "add"])) if parent else "add"
        if action == "delete":
            del parent[key]
        elif action == "add" and isinstance(parent, list):
            parent.insert(key, draw(values))
        else:
            parent[draw(names) if action == "add" else key] = draw(values)
    return state


def list_raw_differences(old, new, path):
    """An oracle that shares no code with the analysis. It follows records, and takes a list as one value."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [
            each
            for key in {**old, **new}
            for each in list_raw_differences(old.get(key, ABSENT), new.get(key, ABSENT), (*path, key))
        ]
    texts = [None if value is ABSENT else json.dumps(value, sort_keys=True).replace("{}", "[]") for value in (old, new)]
    return [path] if texts[0] != texts[1] else []


@pytest.mark.parametrize("is_observed", [False, True])
@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.data())
def test_raw_differences_are_reported_or_explained(is_observed, data):
    saved = data.draw(st.lists(states, min_size=1, max_size=2))
    migrated = [data.draw(draw_changed_state(state)) for state in saved]
    fresh = [
        data.draw(st.sampled_from([old, new]) | draw_changed_state(new))
        for old, new in zip(saved, migrated, strict=True)
    ]
    by_text = {json.dumps(old): new for old, new in zip(saved, migrated, strict=True)}

    def migrate(game, rng):
        replacement = by_text.get(json.dumps(game), game)
        replacement = copy.deepcopy(replacement)
        game.clear()
        game.update(replacement)

    options = {"observe": (lambda game: {"state": {"all": game}}) if is_observed else None}
    options["initial"] = data.draw(st.sampled_from([None, {}]))
    old, new = create_constant_build(*saved, **options), create_constant_build(*fresh, load=migrate, **options)
    analysis = Analysis(simulate_run(old, new), Policy())
    report = build_report(analysis, Request())

    for state, save in zip(saved, analysis.saves, strict=False):
        if analysis.obstacles:
            assert not report.passed
            return
        [load] = [each for each in save.outcomes if each.comparison.kind == LOAD]
        accounted = [each.path for each in (*load.reported, *load.copies, *(each for _, each in load.explained))]
        for root in [("save",), *[("state", "all")] * is_observed]:
            for raw in list_raw_differences(state, by_text[json.dumps(state)], root):
                names = raw, load.comparison.context.renames.rename_path(raw)
                assert any(path[: len(name)] == name[: len(path)] for path in accounted for name in names), raw
        for outcome in save.outcomes:
            decided = [*outcome.reported, *outcome.copies, *(each for name, each in outcome.explained)]
            assert all(sum(each is other for other in decided) == 1 for each in outcome.comparison.differences)
            assert not outcome.copies or outcome.reported
            assert not (outcome.reported and report.passed)
