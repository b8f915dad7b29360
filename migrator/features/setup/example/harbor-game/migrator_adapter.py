"""How migrator plays, saves, loads and looks at this game. Every release runs these functions with its own code."""

from dataclasses import asdict
from typing import Any

from harbor import content, storage
from harbor.rules import Game

# Scenarios play by the game's own rules, and take IDs by position, so that they mean the same in every release.
# Each island is first charted in a different one: that is how a renamed ID is told from its neighbours.


def new(ctx: Any) -> Game:
    return Game()


def scenario_first_trip(ctx: Any) -> Game:
    return _chart(ctx, 1)


def scenario_trader(ctx: Any) -> Game:
    game = _chart(ctx, 2)
    for count, good in enumerate(list(content.GOODS)[:3], start=1):
        for _ in range(count):
            game.buy(good)
    return game


def scenario_at_sea(ctx: Any) -> Game:
    game = _chart(ctx, 3)
    game.hire(next(iter(content.CREW)))
    game.set_sail(content.ISLANDS[3])
    return game


def scenario_admiral(ctx: Any) -> Game:
    game = _chart(ctx, 4)
    for sailor in content.CREW:
        game.hire(sailor)
    game.come_back()
    return game


def _chart(ctx: Any, islands: int) -> Game:
    game = ctx.game or Game()  # After a load, the scenario is played again on the loaded game.
    for island in content.ISLANDS[:islands]:
        game.set_sail(island)
        while game.voyage:
            game.sail_on()
    return game


# Each way that progress leaves the game and comes back is a route: the save files, and the backup code.


def save(game: Game, ctx: Any) -> None:
    storage.save(game, ctx.dir)


def load(ctx: Any) -> Game:
    return storage.load(ctx.dir)


def save_backup(game: Game, ctx: Any) -> None:
    (ctx.dir / "backup.txt").write_text(storage.export_code(game))


def load_backup(ctx: Any) -> Game:
    return storage.import_code((ctx.dir / "backup.txt").read_text())


def resume(game: Game, ctx: Any) -> None:
    """What the game does when the player comes back. This is where an achievement would be paid again."""
    game.come_back()


def observe(game: Game) -> dict[str, Any]:
    """What the player owns, read from the running game and never from the save."""
    return {
        "ids": {"islands": game.islands, "achievements": game.achievements, "cargo": game.cargo, "crew": game.crew},
        "balances": {"coins": game.coins},
        "state": {"voyage": asdict(game.voyage) if game.voyage else None},
    }


def catalog() -> dict[str, Any]:
    """Every ID that this build knows, and what each achievement pays."""
    return {
        "islands": content.ISLANDS,
        "achievements": {name: {"coins": coins} for name, coins in content.ACHIEVEMENTS.items()},
        "cargo": list(content.GOODS),
        "crew": list(content.CREW),
    }


# With these two, `migrator explore` plays games of its own.


def actions(game: Game) -> list[list[str]]:
    """The legal moves now, as plain data."""
    if game.voyage:
        return [["sail_on"]]
    return [
        *(["set_sail", island] for island in content.ISLANDS),
        *(["buy", good] for good, price in content.GOODS.items() if price <= game.coins),
        *(["hire", sailor] for sailor, wage in content.CREW.items() if wage <= game.coins and sailor not in game.crew),
    ]


def act(game: Game, action: list[str], ctx: Any) -> None:
    move, *arguments = action
    getattr(game, move)(*arguments)
