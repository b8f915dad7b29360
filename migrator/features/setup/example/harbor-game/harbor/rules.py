"""The game itself. The profile is what a player has earned; the campaign is the ship as it stands."""

import datetime
import random
from dataclasses import dataclass, field

from harbor import content


@dataclass
class Voyage:
    to: str
    winds: list[int]
    """One for each day that is still to be sailed."""


@dataclass
class Game:
    coins: int = content.STARTING_COINS
    islands: list[str] = field(default_factory=list)
    achievements: list[str] = field(default_factory=list)
    paid_on: str | None = None
    cargo: dict[str, int] = field(default_factory=dict)
    crew: list[str] = field(default_factory=list)
    voyage: Voyage | None = None

    def set_sail(self, island: str) -> None:
        self.voyage = Voyage(island, [random.randint(1, 6) for _ in range(2)])

    def sail_on(self) -> None:
        if self.voyage is None:
            return
        self.voyage.winds.pop(0)
        if not self.voyage.winds:
            if self.voyage.to not in self.islands:
                self.islands.append(self.voyage.to)
            self.voyage = None
            self.award()

    def buy(self, good: str) -> None:
        self.coins -= content.GOODS[good]
        self.cargo[good] = self.cargo.get(good, 0) + 1
        self.award()

    def hire(self, sailor: str) -> None:
        self.coins -= content.CREW[sailor]
        self.crew.append(sailor)

    def come_back(self) -> None:
        today = datetime.date.today().isoformat()
        if self.paid_on != today:
            self.paid_on = today
            self.coins += content.DAILY_WAGE
        self.award()

    def award(self) -> None:
        due = ["charted_" + island for island in self.islands]
        if sum(self.cargo.values()) >= content.FULL_HOLD:
            due.append("full_hold")
        for achievement in due:
            if achievement not in self.achievements:
                self.coins += content.ACHIEVEMENTS[achievement]
                self.achievements.append(achievement)
