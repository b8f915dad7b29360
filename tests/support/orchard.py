"""A game whose every change is a switch, so that changes can be combined at will."""

from tests.support.repo import Repo

TRAITS = ("catalog", "turn_by_dice", "tick_on_load", "pay_for_time_away")
HARMLESS = (
    "quests_renamed",
    "item_renamed",
    "field_renamed",
    "rewards_raised",
    "gift_lowered",
    "tenfold",
    "tick_retuned",
    "new_quest",
    "new_badge",
    "other_dice",
)
IN_A_LOAD = (
    "item_lost",
    "item_count_off",
    "badge_forgotten",
    "quest_twice",
    "pet_granted",
    "coins_taken",
    "run_dropped",
    "rolled_again",
    "gift_forgotten",
    "crash",
)
"""Each harms only migrated saves, or with `for_everyone` every save."""
IN_PLAY = (
    "wallet_overwritten",
    "bag_wiped",
    "paid_each_return",
    "gift_never_paid",
    "badges_not_saved",
    "gift_not_saved",
    "run_ended",
)

GAME = """\
    import datetime, json, random, time
    from switches import ON

    SCALE = 10 if "tenfold" in ON else 1
    QUESTS = ["plant", "prune", "press"] if "quests_renamed" in ON else ["sadit", "rezat", "lisovat"]
    QUESTS += ["sell"] * ("new_quest" in ON)
    ITEMS = ["ladder" if "item_renamed" in ON else "zebrik", "basket", "knife"]
    PETS = ["dog", "owl"]
    BADGES = {f"did_{quest}": 50 * SCALE for quest in QUESTS} | ({"busy": 70 * SCALE} if "new_badge" in ON else {})
    REWARD = (35 if "rewards_raised" in ON else 20) * SCALE
    GIFT = (18 if "gift_lowered" in ON else 25) * SCALE
    FLOOR = "depth" if "field_renamed" in ON else "floor"
    VERSION = 2 if "new" in ON else 1


    class Game:
        def __init__(self):
            self.coins, self.juice, self.gift_day, self.run = 0, 0.0, None, None
            self.quests, self.badges, self.pets, self.items, self.leaves = [], [], [], {}, {}

        def finish(self, quest):
            if quest not in self.quests:
                self.quests.append(quest)
                self.coins += REWARD
            for badge in [f"did_{each}" for each in self.quests] + ["busy"] * (len(self.quests) >= 3):
                if badge in BADGES and badge not in self.badges:
                    self.badges.append(badge)
                    self.coins += BADGES[badge]

        def dig(self):
            self.run = {FLOOR: 3, "goal": self.quests[-1], "rolls": [random.randint(1, 99) for _ in range(3)]}

        def tick(self):
            self.juice += 0.25 if "tick_retuned" in ON else 0.125

        def turn(self):
            if "other_dice" in ON:
                random.random()
            if "turn_by_dice" in ON:
                leaf = f"leaf{random.randrange(9)}"
                self.leaves[leaf] = self.leaves.get(leaf, 0) + 1
                self.coins += random.randint(1, 6) * SCALE

        def claim(self):
            today = datetime.date.today().isoformat()
            if self.gift_day != today and "gift_never_paid" not in ON:
                self.gift_day = today
                self.coins = GIFT + (0 if "wallet_overwritten" in ON else self.coins)

        def come_back(self):
            self.claim()
            self.finish(QUESTS[0])
            self.turn()
            self.tick()
            self.coins += REWARD * ("paid_each_return" in ON)
            self.items = {} if "bag_wiped" in ON else self.items
            self.run = None if "run_ended" in ON else self.run


    def dump(game):
        data = dict(vars(game), version=VERSION, at=time.time() if "pay_for_time_away" in ON else 0)
        data |= {"badges": []} if "badges_not_saved" in ON else {}
        return json.dumps(data | ({"gift_day": None} if "gift_not_saved" in ON else {}))


    def migrate(text):
        names = {"sadit": "plant", "rezat": "prune", "lisovat": "press"} if "quests_renamed" in ON else {}
        for old, new in (names | {"zebrik": ITEMS[0], "floor": FLOOR}).items():
            text = text.replace(old, new)
        data = json.loads(text)
        return data | {"coins": data["coins"] * SCALE}


    def spoil(game):
        game.items.pop("basket" if "item_lost" in ON else "", None)
        game.items |= {ITEMS[0]: game.items[ITEMS[0]] - 1} if "item_count_off" in ON and game.items else {}
        game.badges = game.badges["badge_forgotten" in ON :]
        game.quests += game.quests[: "quest_twice" in ON]
        game.pets += ["owl"] * ("pet_granted" in ON and "owl" not in game.pets)
        game.coins -= 7 * SCALE * ("coins_taken" in ON)
        game.run = None if "run_dropped" in ON else game.run
        game.gift_day = None if "gift_forgotten" in ON else game.gift_day
        if "rolled_again" in ON and game.run:
            game.dig()
        if "crash" in ON:
            game.barn.open()


    def parse(text):
        is_old = json.loads(text)["version"] < VERSION
        data, game = migrate(text) if is_old else json.loads(text), Game()
        vars(game).update({name: data[name] for name in vars(game)})
        if is_old or "for_everyone" in ON:
            spoil(game)
        if "tick_on_load" in ON:
            game.tick()
        if "pay_for_time_away" in ON:
            game.coins += game.coins * int(time.time() - data["at"]) // 36000
        return game
"""
ADAPTER = """\
    import game as rules
    from switches import ON


    def scenario_new_hand(ctx):
        game = rules.Game()
        game.finish(rules.QUESTS[0])
        game.items[rules.ITEMS[0]], game.juice = 2, 1.5
        game.turn()
        return game


    def scenario_old_hand(ctx):
        game = rules.Game()
        game.claim()
        for quest in rules.QUESTS:
            game.finish(quest)
            game.turn()
        game.items, game.pets, game.juice = dict(zip(rules.ITEMS, (5, 3, 8))), ["dog"], 40.0
        game.dig()
        return game


    def save(game, ctx):
        (ctx.dir / "save").write_text(rules.dump(game))


    def load(ctx):
        return rules.parse((ctx.dir / "save").read_text())


    def resume(game, ctx):
        game.come_back()


    def observe(game):
        ids = {name: getattr(game, name) for name in ("quests", "badges", "items", "pets", "leaves")}
        return {"ids": ids, "balances": {"coins": game.coins, "juice": game.juice}, "state": {"run": game.run}}


    if "catalog" in ON:

        def catalog():
            badges = {name: {"coins": pay} for name, pay in rules.BADGES.items()}
            return {"quests": rules.QUESTS, "badges": badges, "items": rules.ITEMS, "pets": rules.PETS}
"""


def orchard(path, traits):
    repo = Repo(path).write({"game.py": GAME, "migrator_adapter.py": ADAPTER})
    switch(repo, traits).commit("v1")
    return repo


def switch(repo, names):
    return repo.write({"switches.py": f"ON = {sorted(names)!r}\n"})
