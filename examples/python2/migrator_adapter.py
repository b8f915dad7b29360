import mine


def new(ctx):
    return mine.Mine()


def scenario_every_ore(ctx):
    game = mine.Mine()
    for ore in mine.ORES:
        game.dig(ore)
    return game


def save(game, ctx):
    game.save()


def load(ctx):
    return mine.Mine().load()


def resume(game, ctx):
    game.come_back()


def observe(game):
    return {"ids": {"ores": game.ores, "medals": game.medals}, "balances": {"coins": game.coins}}


def catalog():
    return {"ores": mine.ORES, "medals": {"first_" + ore: {"coins": mine.PRIZE} for ore in mine.ORES}}
