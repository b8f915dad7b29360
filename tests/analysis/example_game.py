"""A simulated game for example tests. A change to it is Python source, in which each field is a variable."""

import copy

from tests.support.simulation import Build, list_explanations, list_findings, simulate_run, verify_results

CONSTANTS = {"ITEMS": ["rope", "lamp", "map", "pearl"], "WAGE": 20, "REWARD": 50, "BONUSES": {}}
INITIAL = """
coins, steps, lives, zone, has_key = 10, 0, 3, "port", False
items, badges, deck, party, ore, quests = [], [], [], [], {}, {}
"""
AWARD = """
for _badge in [f"found_{each}" for each in items] + list(BONUSES):
    if _badge in PAYOUTS and _badge not in badges:
        badges.append(_badge)
        coins += PAYOUTS[_badge]
"""
PLAY = """
items += [each for each in ITEMS[:LEVEL] if each not in items]
coins += WAGE * LEVEL * LEVEL
steps += 31 * LEVEL
zone, has_key, deck = "sea", True, deck or ["ace", "king", "queen", "jack"][: LEVEL + 1]
ore = ore or dict(zip(["iron", "tin", "zinc"][:LEVEL], [40 * LEVEL, 7, 12]))
quests = quests or {f"q{index}": "done" if index < LEVEL else "active" for index in range(LEVEL + 1)}
party = party or [{"id": name, "hp": 5 * LEVEL + len(name)} for name in ["ann", "bo", "cyril"][:LEVEL]]
"""
"""The scenarios `early` and `late` play this with a `LEVEL` of 1 and 3, and end with 80 and 340 coins."""


def observe_game(game):
    return {
        "ids": {name: game[name] for name in ("items", "badges", "ore")},
        "balances": {"coins": game["coins"]},
        "state": {name: game[name] for name in ("zone", "quests")},
    }


def create_build(version, is_observed=False, levels=(1, 3), **changes):
    """Return a build of the game.

    `initial`, `play`, `migrate`, `load`, `resume` and `away` are source that runs at the end of that step. `prepare`
    runs before each scenario, and `migrate` only on saves of an earlier `version`.
    Uppercase names replace `CONSTANTS`, and any other name is a field of `Build`.
    """
    constants = CONSTANTS | {name: changes.pop(name) for name in list(changes) if name.isupper()}
    sources = {
        name: changes.pop(name, "") for name in ("initial", "prepare", "play", "migrate", "load", "resume", "away")
    }
    payouts = {f"found_{item}": constants["REWARD"] for item in constants["ITEMS"]} | constants["BONUSES"]

    def create_step(*parts, **variables):
        code = compile("\n".join(parts), "<step>", "exec")

        def run_step(game, rng):
            namespace = game | copy.deepcopy(constants) | variables | {"PAYOUTS": payouts, "RNG": rng}
            exec(code, namespace)
            game.clear()
            game.update({name: value for name, value in namespace.items() if name[0].islower()})

        return run_step

    initial = {"version": version}
    create_step(INITIAL, sources["initial"])(initial, None)
    names = {1: "early", 2: "middle", 3: "late"}
    catalog = {"items": constants["ITEMS"], "badges": {name: {"coins": pay} for name, pay in payouts.items()}}
    fields = {
        "scenarios": {
            names[level]: create_step(sources["prepare"], PLAY, AWARD, sources["play"], LEVEL=level) for level in levels
        },
        "initial": initial,
        "load": create_step(
            f"if version < {version}: exec(MIGRATE); version = {version}", sources["load"], MIGRATE=sources["migrate"]
        ),
        "resume": create_step(AWARD, sources["resume"]),
        "away": create_step(sources["away"]) if sources["away"] else None,
        "observe": observe_game if is_observed else None,
        "tables": {"ITEMS": constants["ITEMS"], "BADGES": list(payouts)},
        "catalog": catalog if is_observed and changes.pop("has_catalog", False) else None,
    }
    changes.pop("has_catalog", None)
    return Build(**fields | changes)


def simulate_change(old=None, both=None, is_observed=False, removed_strings=(), **new):
    """Return the results of a run. `old`, `both` and `new` are arguments of `create_build`."""
    builds = [
        create_build(1 + index, is_observed, **(both or {}) | each) for index, each in enumerate((old or {}, new))
    ]
    return simulate_run(*builds, removed_strings)


def verify_change(policy=None, **changes):
    return verify_results(simulate_change(**changes), policy)


def assert_findings(report, *expected):
    assert list_findings(report) == sorted(expected)


def assert_explained(report, explanation, subject):
    assert_findings(report)
    assert subject in list_explanations(report).get(explanation, ()), list_explanations(report)


def assert_reported(report, subject, severity=None):
    """Assert that the run fails, and that a finding of `severity`, by default either failing one, names `subject`."""
    findings = [each for each in report.errors + report.reviews if severity in (None, each.severity)]
    subjects = {name for each in findings for name in (each.subject, *each.evidence.get("subjects", ()))}
    assert subject in subjects, (list_findings(report), list_explanations(report))
    assert report.exit_code == 1


def rename_items(**names):
    """Return source that renames the IDs in `items` and their badges."""
    badges = {f"found_{old}": f"found_{new}" for old, new in names.items()}
    return (
        f"items = [{names}.get(each, each) for each in items]; badges = [{badges}.get(each, each) for each in badges]"
    )
