# Runs under Python 2.7 and 3.
# ruff: noqa
import datetime
import os
import random
import signal
import sys
import time
import uuid

from game import rules

NOT_A_FUNCTION = 1
EARLY = random.random()
hoarded = []
# at import


def echo(value):
    return value


def pair(first, second):
    return [first, second]


def context(ctx):
    return {"dir": str(ctx.dir), "seed": ctx.seed, "revision": ctx.revision}


def new(ctx):
    return rules.Mine(5)


def observe(game):
    return game


def next_game(game):
    return rules.Mine(game.coins + 1)


def play_on(ctx):
    game = ctx.game or rules.Mine(0)
    game.coins += 1
    return game


def idle(ctx):
    pass


def receipt(game):
    return rules.Receipt(50)


def now():
    return [time.time(), datetime.datetime.now().hour]


def wait(value, ctx):
    ctx.advance(value)


def roll():
    random.seed()
    return [random.random(), random.Random().random(), uuid.uuid4().hex]


def rolled_at_import():
    return EARLY


def store(value, ctx):
    with open(os.path.join(str(ctx.dir), "slot"), "w") as file:
        file.write(value)


def stored(ctx):
    path = os.path.join(str(ctx.dir), "slot")
    return open(path).read() if os.path.exists(path) else ""


def count():
    sys.visits = getattr(sys, "visits", 0) + 1
    return sys.visits


def say(value):
    print(value)


def flood():
    for _ in range(1500):
        print("x" * 1000 + '\n{"value":1}')
    return 2


def fail_in_game(value):
    rules.fail(value)


def fail_in_adapter():
    return {}["absent"]


def recurse():
    return 1 + recurse()


def cycle():
    hero = {}
    hero["pet"] = {"owner": hero}
    return {"hero": hero}


def nest(value):
    return [nest(value - 1)] if value else 0


def text_of(value):
    return "x" * value


def hoard():
    hoarded.append(b"x" * (200 << 20))
    hang()


def hang():
    while True:
        pass


def leave():
    sys.exit(0)


def crash():
    os.kill(os.getpid(), signal.SIGKILL)
