# mypy: ignore-errors
# ruff: noqa: SIM115, UP004, UP031, I001
"""The worker for Python 2.7."""

import imp
import json
import os
import sys
import traceback

import games
import wire
import world

HERE = sys.path.pop(0)
# The game may have modules of these names.
del sys.modules["games"], sys.modules["wire"], sys.modules["world"]


class Context(object):
    def __init__(self, start, revision, game):
        self.dir, self.seed, self.revision = start["dir"], start["ctx_seed"], revision or start["revision"]
        self._game, self.game_was_read = game, False

    def __getattr__(self, name):
        if name != "game":
            raise AttributeError("`ctx` has no attribute %r" % name)
        self.game_was_read = True
        return self._game

    def advance(self, seconds):
        world.clock.now += seconds


class Worker(object):
    began = adapter = game = None

    def start(self, request):
        self.began = request
        world.enter(request)
        folders = request["path"] + [".", "src", os.path.dirname(request["adapter"])]
        sys.path[:0] = [os.path.abspath(folder) for folder in folders]
        sys.argv = [os.path.abspath(request["adapter"])]
        self.adapter = imp.load_source(os.path.splitext(os.path.basename(sys.argv[0]))[0], sys.argv[0])
        functions = [item for item in vars(self.adapter).items() if callable(item[1])]
        return sorted(name for name, function in functions if not is_the_games(name, function, self.adapter))

    def call(self, request):
        ctx = Context(self.began, request.get("revision"), self.game if request.get("plays_on") else None)
        given = {"game": self.game, "value": request.get("value"), "ctx": ctx}
        world.reseed(request["seed"])
        result = getattr(self.adapter, request["name"])(*[given[name] for name in request["args"]])
        if request.get("plays_on"):
            same = result is None or result is self.game
            self.game = self.game if same else result
            return {"read": ctx.game_was_read, "same": same}
        if request["result"] == "game" or (request.get("may_return_game") and games.is_next(result, self.game)):
            self.game = result
        return wire.encode(result, self.began["max_depth"]) if request["result"] == "value" else None


def is_the_games(name, function, adapter):
    """`from storage import save_game, load_game` makes no route."""
    code = getattr(function, "__code__", None)
    if not (code and name.startswith(("save_", "load_"))) or name != code.co_name:
        return False
    takes_context = {"ctx", "context"} & set(code.co_varnames[: code.co_argcount])
    return function.__module__ != adapter.__name__ and not takes_context


def describe(kind, error, trace):
    if kind is wire.BadShape:
        return {"kind": "shape", "message": error.args[0]}
    frames = [frame for frame in traceback.extract_tb(trace) if not frame[0].startswith(HERE)]
    message = "".join(traceback.format_exception_only(kind, error)).strip()[:1000]
    text = "Traceback (most recent call last):\n" + "".join(traceback.format_list(frames)) + message
    if kind is SystemExit:
        message = "the game called sys.exit(%r)" % (error.code,)
    return {
        "kind": {SystemExit: "exit", MemoryError: "limit"}.get(kind, "error"),
        "message": wire.printable(message[:1000]),
        "traceback": wire.printable(text[-8000:]),
    }


def serve():
    requests, answers = os.fdopen(os.dup(0), "rb"), open(os.environ.pop("MIGRATOR_ANSWERS"), "ab")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    worker, clock, pid = Worker(), world.clock, os.getpid()
    for line in iter(requests.readline, ""):
        request = wire.decode(line)
        before, clock.was_read = request.get("clock", clock.now), False
        try:
            value = getattr(worker, request["do"])(request)
            line = json.dumps({"value": value, "advanced": clock.now - before, "read_clock": clock.was_read})
        except:  # noqa: E722 - Python 2 can raise what is no exception.
            line = json.dumps({"error": describe(*sys.exc_info())})
        if os.getpid() != pid:
            break  # The game forked, and its child came back here.
        answers.write(line + "\n")
        answers.flush()
    os._exit(0)


serve()
