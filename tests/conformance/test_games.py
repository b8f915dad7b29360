"""Which result of a call is the game from then on."""

import pytest

from migrator.model.call import CONSTRUCT
from tests.conformance.workers import LUAS, given, only

GAME = {"args": ("game",)}
RESUME = {"result": "none", "may_return_game": True}
PLAIN = {"coins": 5, "ores": ["tin"], "name": "Ada"}


def test_the_game_is_kept_until_a_call_may_return_the_next(launch):
    assert launch.value("observe", **GAME) is None
    assert launch.value("new", result="game") is None
    assert launch.value("next_game", **GAME) == {"coins": 6}
    assert launch.value("next_game", result="none", **GAME) is None
    assert launch.value("observe", **GAME) == {"coins": 5}

    assert launch.value("next_game", **GAME, **RESUME) is None
    assert launch.value("observe", **GAME) == {"coins": 6}

    launch.value("receipt", **GAME, **RESUME)
    for other in (None, True, 7, "paid", {"coins": 50}, [1]):
        launch.value("echo", **given(other), **RESUME)
    assert launch.value("observe", **GAME) == {"coins": 6}


def test_only_a_call_that_plays_on_finds_the_game_in_ctx(launch):
    def played(name):
        return launch.value(name, result="game", plays_on=True), launch.value("observe", **GAME)["coins"]

    launch.value("new", result="game")
    assert played("play_on") == ({"read": True, "same": True}, 6)
    assert played("idle") == ({"read": False, "same": True}, 6)
    assert launch.value("play_on") == {"coins": 1}
    assert played("new") == ({"read": False, "same": False}, 5)


@only("browser")
def test_a_page_may_reload_as_it_plays_on(prepare):
    source = "export const reload = () => new Promise(() => location.reload());"
    with prepare(source).launch() as launch:
        assert launch.value("reload", result="game", plays_on=True) == {"read": False, "same": True}


def test_a_plain_container_must_look_like_the_game(launch):
    def after(game, result):
        launch.value("echo", result="game", **given(game))
        launch.value("echo", **given(result), **RESUME)
        return launch.value("observe", **GAME)

    for game, result in [
        (PLAIN, PLAIN | {"coins": 55, "medals": ["first_tin"]}),
        (PLAIN, {"coins": 55, "ores": ["zinc"]}),
        (["tin"], ["tin", "zinc"]),
    ]:
        assert after(game, result) == result
    for game, result in [
        (PLAIN, {"paid": 5}),
        (PLAIN, {"coins": 50, "medal": "first_tin"}),
        (PLAIN, list(PLAIN)[:1]),
        ({"coins": 5, "name": "Ada"}, {"coins": 50}),
        ({}, {"paid": 5}),
        (["tin"], ["first_tin"]),
        (None, PLAIN),
        (5, 50),
        ("slot 1", "welcome back"),
    ]:
        assert after(game, result) == game


@only("python", "python2")
def test_a_tuple_moves_on_by_being_returned(prepare):
    source = """
import collections
Purse = collections.namedtuple("Purse", "coins ores")
as_tuple, as_purse = (lambda value: tuple(value)), (lambda value: Purse(*value))
"""
    with prepare(source).launch() as launch:
        for first, then, result, kept in [
            ("as_tuple", "as_tuple", [5.5, ["tin", "zinc"]], True),
            ("as_tuple", "as_tuple", [True, "paid"], False),
            ("as_purse", "as_purse", [6, None], True),
            ("as_purse", "as_tuple", [6, []], False),
        ]:
            launch.value(first, result="game", **given([5, ["tin"]]))
            launch.value(then, **given(result), **RESUME)
            assert launch.value("observe", **GAME) == (result if kept else [5, ["tin"]])


@only("python", "node", "node-process", "browser", *LUAS)
def test_the_games_own_class_makes_a_blank(launch):
    launch.value("new", result="game")
    launch.value(CONSTRUCT, result="game", **GAME)
    assert launch.value("observe", **GAME) == {"coins": 0}


@only("python", "node")
@pytest.mark.parametrize("game", [None, PLAIN, [1], frozenset([1]), "text"], ids=lambda game: type(game).__name__)
def test_no_other_class_makes_a_blank(launch, game):
    launch.value("echo", result="game", **given(game))
    failure = launch.reply(CONSTRUCT, result="game", **GAME).failure
    assert (failure.kind, failure.step) == ("error", CONSTRUCT)
    assert "a class that the game defines" in failure.message


@only("python", "node")
@pytest.mark.parametrize(("maker", "complaint"), [("needy", "name"), ("foreign", "a class that the game defines")])
def test_a_class_that_needs_arguments_or_is_a_librarys_makes_no_blank(prepare, maker, complaint):
    source = {
        "python": """
import argparse
class Needy:
    def __init__(self, name): pass
needy, foreign = (lambda ctx: Needy("Ada")), (lambda ctx: argparse.Namespace())
""",
        "javascript": """
class Needy { constructor(player) { this.name = player.name; } }
export const needy = () => new Needy({}), foreign = () => new Date(0);
""",
    }
    with prepare(source).launch() as launch:
        launch.value(maker, result="game")
        failure = launch.reply(CONSTRUCT, result="game", **GAME).failure
    assert (failure.kind, complaint in failure.message) == ("error", True)
