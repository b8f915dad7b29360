"""Dig for ores. The first of each kind earns a medal and a prize, and time away earns a coin a minute."""

import os
import random
import time

ORES = ["tin", "gold"]
PRIZE = 50
SAVE = os.path.join(os.environ.get("APPDATA") or os.path.expanduser("~"), "mine.txt")
# What earlier releases called things.
RENAMED = {}


class Mine:
    def __init__(self):
        self.ores, self.medals, self.coins, self.seen = {}, set(), 0, int(time.time())

    def dig(self, ore):
        self.ores[ore] = self.ores.get(ore, 0) + random.randint(1, 6)
        self.award()

    def award(self):
        earned = {"first_" + ore for ore in self.ores} - self.medals
        self.medals |= earned
        self.coins += PRIZE * len(earned)

    def come_back(self):
        now = int(time.time())
        self.coins, self.seen = self.coins + (now - self.seen) // 60, now
        self.award()

    def save(self):
        rows = [("coins", self.coins), ("seen", self.seen)]
        rows += [("ore", ore, count) for ore, count in self.ores.items()] + [("medal", name) for name in self.medals]
        with open(SAVE, "w") as saved:
            saved.writelines(" ".join(map(str, row)) + "\n" for row in rows)

    def load(self):
        with open(SAVE) as saved:
            for row in map(str.split, saved):
                name = RENAMED.get(row[1], row[1])
                if row[0] == "ore":
                    self.ores[name] = int(row[2])
                elif row[0] == "medal":
                    self.medals.add(name)
                else:
                    setattr(self, row[0], int(name))
        return self
