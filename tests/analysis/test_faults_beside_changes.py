"""Any one fault fails beside any mix of harmless changes, and the harmless changes alone give no error."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.simulation import Build, list_findings, verify_builds

CHANGES = (
    "higher wage",
    "higher reward",
    "higher gift",
    "more starting coins",
    "renamed items",
    "renamed wallet",
    "renamed status",
    "redenomination",
    "new badge",
    "new item",
    "new field",
    "extra roll",
)
OLD_ITEMS = ["rope", "lamp", "map"]


class Game:
    """The rules of the release, or with some of the `CHANGES` and a fault those of the new build."""

    def __init__(self, changes=(), fault=None, version=1):
        self.changes, self.fault, self.version = changes, fault, version
        self.scale = 10 if "redenomination" in changes else 1
        self.wallet = "gold" if "renamed wallet" in changes else "coins"
        self.done = "complete" if "renamed status" in changes else "done"
        self.names = {item: f"old_{item}" if "renamed items" in changes else item for item in OLD_ITEMS}
        self.items = [*self.names.values(), "pearl", *["net"] * ("new item" in changes)]
        reward = (60 if "higher reward" in changes else 50) * self.scale
        self.payouts = {f"found_{item}": reward for item in self.items}
        self.payouts |= {"explorer": 5 * self.scale} if "new badge" in changes else {}

    def create_initial_state(self):
        coins = (25 if "more starting coins" in self.changes else 10) * self.scale
        state = {"version": self.version, self.wallet: coins, "items": [], "badges": [], "quests": {}, "ore": {}}
        state |= {"loot": 0, "lives": 3, "deck": [], "is_paid": False, "weather": 1}
        return state | ({"gems": 0} if "new field" in self.changes else {})

    def play(self, game, rng, level):
        if "extra roll" in self.changes:
            rng.random()
        game["items"] += [item for item in self.items[:level] if item not in game["items"]]
        game[self.wallet] += (21 if "higher wage" in self.changes else 20) * level * level * self.scale
        game["loot"] += rng.randint(100, 900)
        game["ore"] = {"iron": 40 * level, "tin": 7}
        game["quests"] = {f"q{index}": self.done if index < level else "active" for index in range(level + 1)}
        game["deck"] = game["deck"] or ["ace", "king", "queen", "jack"][: level + 1]
        self.award(game)
        if level == 3:
            self.pay_gift(game)

    def award(self, game):
        badges = [f"found_{item}" for item in game["items"]] + ["explorer"] * (len(game["items"]) > 2)
        for badge in badges:
            if badge in self.payouts and badge not in game["badges"]:
                game["badges"].append(badge)
                game[self.wallet] += self.payouts[badge]

    def pay_gift(self, game):
        if not game["is_paid"]:
            game["is_paid"] = True
            game[self.wallet] += (8 if "higher gift" in self.changes else 5) * self.scale

    def resume(self, game, rng):
        if "extra roll" in self.changes:
            rng.random()
        game["weather"] = rng.randint(1, 50)
        self.pay_gift(game)
        self.award(game)
        if self.fault in RESUME_FAULTS:
            RESUME_FAULTS[self.fault](game, self)

    def load(self, game, rng):
        is_old = game["version"] < self.version
        if is_old:
            game[self.wallet] = game.pop("coins") * self.scale
            game["items"] = [self.names[item] for item in game["items"]]
            game["badges"] = [f"found_{self.names[badge.removeprefix('found_')]}" for badge in game["badges"]]
            game["quests"] = {name: status.replace("done", self.done) for name, status in game["quests"].items()}
            game |= {"version": self.version} | ({"gems": 0} if "new field" in self.changes else {})
        if self.fault in LOAD_FAULTS or (is_old and self.fault in MIGRATION_FAULTS):
            (LOAD_FAULTS | MIGRATION_FAULTS)[self.fault](game, self)

    def observe(self, game):
        ids = {"items": game["items"], "badges": game["badges"]}
        return {"ids": ids, "balances": {"coins": game[self.wallet]}, "state": {"quests": game["quests"]}}

    def create_build(self, is_observed):
        payouts = {badge: {"coins": amount} for badge, amount in self.payouts.items()}
        return Build(
            {"early": lambda game, rng: self.play(game, rng, 2), "late": lambda game, rng: self.play(game, rng, 3)},
            self.create_initial_state(),
            self.load,
            self.resume,
            self.observe if is_observed else None,
            tables={"ITEMS": self.items, "BADGES": list(self.payouts)},
            catalog={"items": self.items, "badges": payouts} if is_observed else None,
            continues=True,
        )


def change_wallet(function):
    return lambda game, rules: game.update({rules.wallet: function(game[rules.wallet])})


def repay_badges(game, rules):
    game["badges"] = []
    rules.award(game)


MIGRATION_FAULTS = {
    "wallet emptied": change_wallet(lambda coins: 0),
    "wallet halved": change_wallet(lambda coins: coins // 2),
    "one coin lost": change_wallet(lambda coins: coins - 1),
    "wallet is NaN": change_wallet(lambda coins: float("nan")),
    "item lost": lambda game, rules: game["items"].pop(),
    "item duplicated": lambda game, rules: game["items"].append(game["items"][0]),
    "item gained": lambda game, rules: game["items"].append(rules.items[3]),
    "badges forgotten": lambda game, rules: game["badges"].clear(),
    "badges paid in the load": repay_badges,
    "gift paid again": lambda game, rules: game.update(is_paid=False),
    "quests reopened": lambda game, rules: game.update(quests=dict.fromkeys(game["quests"], "active")),
    "random loot halved": lambda game, rules: game.update(loot=game["loot"] // 2),
    "counts set to one": lambda game, rules: game.update(ore=dict.fromkeys(game["ore"], 1)),
    "unplayed field zeroed": lambda game, rules: game.update(lives=0),
    "deck reversed": lambda game, rules: game["deck"].reverse(),
}
LOAD_FAULTS = {
    "every load takes a coin": change_wallet(lambda coins: coins - 1),
    "every load drops the ore": lambda game, rules: game["ore"].clear(),
}
RESUME_FAULTS = {
    "resume overwrites the wallet": change_wallet(lambda coins: 5),
    "resume takes the loot": lambda game, rules: game.update(loot=0),
    "resume takes an item": lambda game, rules: game["items"] and game["items"].pop(),
}
mixes = st.frozensets(st.sampled_from(CHANGES))


def verify_change(changes, fault, is_observed):
    return verify_builds(Game().create_build(is_observed), Game(changes, fault, 2).create_build(is_observed))


@pytest.mark.parametrize("fault", [*MIGRATION_FAULTS, *LOAD_FAULTS, *RESUME_FAULTS])
@settings(max_examples=15, derandomize=True, deadline=None)
@given(mixes, st.booleans())
def test_a_fault_never_passes(fault, changes, is_observed):
    assert verify_change(changes, fault, is_observed).exit_code == 1


@settings(max_examples=100, derandomize=True, deadline=None)
@given(mixes, st.booleans())
def test_harmless_changes_give_no_error(changes, is_observed):
    report = verify_change(changes, None, is_observed)
    # Beside a rebalance, no one factor leads from the old coins to the new ones.
    is_rescaled = "redenomination" in changes and not changes.isdisjoint((*CHANGES[:4], "new badge"))
    assert [each for each in report.errors if not (is_rescaled and is_observed and each.subject == "coins")] == []


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("is_observed", [False, True])
def test_each_harmless_change_passes_alone(change, is_observed):
    report = verify_change({change}, None, is_observed)
    assert report.passed, list_findings(report)
