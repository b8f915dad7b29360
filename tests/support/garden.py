"""A small game for tests, and the edits that they often make to it."""

from textwrap import dedent, indent

from tests.support.repo import Repo

CONTENT, RULES, STORAGE, ADAPTER = "garden/content.py", "garden/rules.py", "garden/storage.py", "migrator_adapter.py"

FILES = {
    "garden/__init__.py": "",
    CONTENT: """\
        BEDS = ["ruze", "mak", "len"]
        SEEDS = ["pea", "bean", "kale"]
        PETS = ["cat", "hen", "toad"]
        HARVEST = 10
        GIFT = 3
        MEDALS = {"grew_" + bed: 30 for bed in BEDS}
        MEDALS["hoarder"] = 70
    """,
    RULES: """\
        import datetime
        import random

        from garden import content


        class Garden:
            def __init__(self):
                self.gold = 0
                self.beds = []
                self.medals = []
                self.seeds = {}
                self.pets = []
                self.gift_day = None
                self.fair = None

            def grow(self, bed):
                if bed not in self.beds:
                    self.beds.append(bed)
                    self.gold += content.HARVEST
                self.award()

            def gather(self, seed, count):
                self.seeds[seed] = self.seeds.get(seed, 0) + count
                self.award()

            def enter_fair(self):
                self.fair = {"round": 2, "entry": self.beds[-1], "scores": [random.randint(1, 99) for _ in range(3)]}

            def award(self):
                due = ["grew_" + bed for bed in self.beds]
                if sum(self.seeds.values()) >= 5:
                    due.append("hoarder")
                for medal in due:
                    if medal in content.MEDALS and medal not in self.medals:
                        self.medals.append(medal)
                        self.gold += content.MEDALS[medal]

            def wake(self):
                today = datetime.date.today().isoformat()
                if self.gift_day != today:
                    self.gift_day = today
                    self.gold += content.GIFT
                self.award()
    """,
    STORAGE: """\
        import json

        from garden import content
        from garden.rules import Garden

        VERSION = 1


        def upgrade(data):
            if data["version"] > VERSION:
                raise ValueError("from a newer version")
            # steps
            return data


        def dump(garden):
            return json.dumps(dict(vars(garden), version=VERSION))


        def parse(text):
            data = upgrade(json.loads(text))
            garden = Garden()
            for name, default in vars(garden).items():
                setattr(garden, name, data.get(name, default))
            # loaded
            return garden
    """,
    ADAPTER: """\
        from garden import content, storage
        from garden.rules import Garden


        def scenario_sprout(ctx):
            garden = Garden()
            garden.grow(content.BEDS[0])
            garden.gather(content.SEEDS[0], 2)
            garden.pets.append(content.PETS[0])
            return garden


        def scenario_bloom(ctx):
            garden = Garden()
            for bed in content.BEDS:
                garden.grow(bed)
            for count, seed in enumerate(content.SEEDS, start=1):
                garden.gather(seed, count)
            garden.pets += content.PETS[:2]
            garden.wake()
            garden.enter_fair()
            return garden


        def save(garden, ctx):
            (ctx.dir / "garden.json").write_text(storage.dump(garden))


        def load(ctx):
            return storage.parse((ctx.dir / "garden.json").read_text())


        def resume(garden, ctx):
            garden.wake()


        def observe(garden):
            return {
                "ids": {"beds": garden.beds, "medals": garden.medals, "seeds": garden.seeds, "pets": garden.pets},
                "balances": {"gold": garden.gold},
                "state": {"fair": garden.fair},
            }


        def catalog():
            medals = {name: {"gold": pay} for name, pay in content.MEDALS.items()}
            return {"beds": content.BEDS, "medals": medals, "seeds": content.SEEDS, "pets": content.PETS}
    """,
}

NAMES = 'names = {"ruze": "rose", "mak": "poppy", "len": "flax"}\n'
MOVE_BEDS = """\
data["beds"] = [names.get(bed, bed) for bed in data["beds"]]
if data["fair"]:
    data["fair"]["entry"] = names.get(data["fair"]["entry"], data["fair"]["entry"])
"""
MOVE_MEDALS = """\
medals = {"grew_" + old: "grew_" + new for old, new in names.items()}
data["medals"] = [medals.get(medal, medal) for medal in data["medals"]]
"""
TAX = '[[accept]]\nrule = "balance-changed"\nsubject = "gold"\namount = -1\nreason = "A tax."\n'


def plant(path):
    return Repo(path).write(FILES)


def migrate(repo, code="pass"):
    """Raises the save's version, and runs this code on the `data` of older saves."""
    version = int(repo.read(STORAGE).split("VERSION = ")[1].split()[0])
    step = f'if data["version"] <= {version}:\n{indent(dedent(code).strip(), " " * 8)}\n    # steps'
    return repo.replace(STORAGE, f"VERSION = {version}", f"VERSION = {version + 1}").replace(STORAGE, "# steps", step)


def on_load(repo, code):
    """Runs this code on the `garden` at the end of every load."""
    return repo.replace(STORAGE, "    # loaded", f"{indent(dedent(code).strip(), ' ' * 4)}\n    # loaded")


def rename(repo, code=MOVE_BEDS + MOVE_MEDALS):
    """Gives the beds English names. With `MOVE_BEDS` alone, their medals are paid again."""
    return migrate(repo.replace(CONTENT, '"ruze", "mak", "len"', '"rose", "poppy", "flax"'), NAMES + code)


def errors(report):
    return {(finding.rule, finding.subject) for finding in report.errors}


def found(report, rule):
    return {finding.subject: finding for finding in report.findings if finding.rule == rule}


def without(repo, *functions):
    return repo.append(ADAPTER, f"\n\ndel {', '.join(functions)}\n")


def add_field(repo, name, value):
    """That `observe` does not show."""
    return repo.replace(RULES, "self.fair = None\n", f"self.fair = None\n        self.{name} = {value}\n")


def add_method(repo, code):
    return repo.replace(RULES, "    def wake(", f"{indent(dedent(code).strip(), ' ' * 4)}\n\n    def wake(")


def in_scenarios(repo, sprout="pass", bloom="pass"):
    for mark, code in (("    garden.pets.append(", sprout), ("    garden.wake()\n    garden.enter_fair", bloom)):
        repo.replace(ADAPTER, mark, f"{indent(code, ' ' * 4)}\n{mark}")
    return repo


def gaps(report):
    return {(gap.what, name): gap.why for gap in report.reach.gaps for name in gap.names}


def retire_a_pet_that_no_save_keeps(repo):
    """Not even an edited save can test its migration."""
    on_load(repo, 'garden.pets = [pet for pet in garden.pets if pet != "toad"]').commit("v1")
    return repo.replace(CONTENT, ', "toad"', "")
