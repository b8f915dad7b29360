"""Playing, saving and loading, as the worker reports them."""

import zipfile
from io import BytesIO

import pytest

from migrator.decoding import read_save
from migrator.model.build import Revision
from migrator.model.errors import Unavailable
from tests.renpy.support import NEEDS_RENPY, STORY

pytestmark = NEEDS_RENPY
SCENARIOS = """
scenario_cave = ["Ada", "Go left"]
scenario_end = ["Ada", 0, "yes"]
scenario_either = ["Ada", ("Wait", None), ("Head right", "Go right")]
scenario_missing = ["Ada", "Go up"]
scenario_unclear = ["Ada", "Go"]
scenario_too_long = ["Ada", 0, 0, 0]
"""
AT_THE_CAVE = {"bag": {"items": ["lantern"]}, "gold": 30, "name": "Ada"}
EDITED = STORY.replace("label cave:", 'label cave:\n    "It is dark."')
LONG = pytest.mark.long


def contents(launch):
    return launch.value("<inspect>", args=("game",))


def played(stage, scenario):
    with stage.launch() as launch:
        launch.value(f"scenario_{scenario}", result="game")
        launch.value("save", result="none", args=("game", "ctx"))
        return contents(launch), launch.capture()


def loaded(stage, save):
    """What the game holds, and its place."""
    with stage.launch(save) as launch:
        launch.value("load", result="game")
        return contents(launch), launch.value("observe", args=("game",))["state"]["place"]


def test_a_list_of_choices_is_played_saved_and_loaded(build):
    stage = build(SCENARIOS)
    game, save = played(stage, "cave")
    assert game == AT_THE_CAVE | {"label": "cave", "persistent": {"endings": frozenset()}}
    assert sorted(save.files) == ["home/.renpy/lantern/1-1-LT1.save", "home/.renpy/lantern/persistent"]
    assert (loaded(stage, save)[0], played(stage, "cave")[1].id) == (game, save.id)
    assert played(stage, "either")[0]["label"] == "river"
    assert stage.workspace.checkout.is_untouched()


def test_a_missing_choice_names_those_on_offer(build):
    stage = build(SCENARIOS)
    offer = "At game/script.rpy:15 the game offers 0: 'Go left', 1: 'Go right'."
    assert stage.failure("scenario_missing").message == f"NotOffered: there is no choice 'Go up'. {offer}"
    assert stage.failure("scenario_unclear").message == f"NotOffered: 'Go' fits more than one choice. {offer}"
    assert "The story has ended" in stage.failure("scenario_too_long").message


def test_the_decoded_save_is_the_variables_and_can_be_edited(build):
    stage = build(SCENARIOS)
    data = read_save(played(stage, "end")[1])
    assert data.parts == {"1-1-LT1": AT_THE_CAVE, "persistent": {"endings": frozenset({"sunrise"})}}
    edited = data.written({"1-1-LT1": AT_THE_CAVE | {"gold": 99}, "persistent": {"endings": frozenset("ab")}})
    game, _ = loaded(stage, edited)
    assert (game["gold"], game["persistent"], game["label"]) == (
        99,
        {"endings": frozenset("ab")},
        "sunrise",
    )
    assert "renpy_version" in zipfile.ZipFile(BytesIO(edited.files[data.files["1-1-LT1"]])).namelist()


def test_resume_finds_a_crash_in_any_branch_and_leaves_the_game_as_it_was(build):
    _, save = played(build(SCENARIOS), "cave")
    with build(script=EDITED.replace("[gold] coins", "[oil] drops")).launch(save) as launch:
        launch.value("load", result="game")
        before = contents(launch)
        [crash] = launch.reply("resume", "none", ("game", "ctx")).errors
        assert ("oil" in crash.message, 'File "game/script.rpy", line 31' in crash.traceback) == (True, True)
        assert contents(launch) == before
        assert (before["label"], before["persistent"]) == ("cave", {"endings": frozenset()})


@LONG
def test_an_edited_last_line_does_not_grant_the_ending_again(build):
    story = STORY.replace('way up."', 'way up."\n    $ persistent.wins = (persistent.wins or 0) + 1')
    game, save = played(build(SCENARIOS, story), "end")
    assert game["persistent"]["wins"] == 1
    assert loaded(build(script=story.replace("way up", "way out")), save)[0] == game


@LONG
@pytest.mark.parametrize(
    ("files", "env", "label"),
    [
        ({}, {}, "cave"),
        ({}, {"MIGRATOR_RENPY_BUILDS": "clean"}, "start"),
        ({".github/workflows/release.yml": "run: ./renpy.sh launcher distribute ."}, {}, "start"),
    ],
    ids=["kept", "clean", "built in CI"],
)
def test_a_release_from_a_clean_checkout_keeps_only_labels(build, files, env, label):
    _, save = played(build(SCENARIOS, STORY, files, env=env), "cave")
    game, place = loaded(build("", STORY.replace(" cave", " grotto"), files, Revision("v2"), env=env), save)
    assert (game["label"].replace("grotto", "cave"), place["choices_undone_by_load"]) == (label, 2 * (label == "start"))


COMPILE = """
import hashlib, io, renpy
def compiled(value):
    script, file = renpy.game.script, io.BytesIO()
    statements = renpy.parser.parse(renpy.config.gamedir + "/script.rpy")
    for at, node in enumerate(renpy.script.collapse_stmts(statements)):
        node.name = node.name or ("game/script.rpy", value, at)
    script.write_rpyc_header(file)
    data = {"version": renpy.script_version, "key": "unlocked"}
    script.write_rpyc_data(file, 1, renpy.compat.pickle.dumps((data, statements)))
    with open("game/script.rpy", "rb") as source:
        script.write_rpyc_md5(file, hashlib.md5(source.read()).digest())
    return file.getvalue()
"""


@LONG
def test_committed_compiled_files_decide_alone(build):
    def compiled(story, time):
        return build(COMPILE, story).value("compiled", args=("value",), value=b"%d" % time)

    new = STORY.replace(" cave", " grotto")
    first, afresh = compiled(STORY, 1_700_000_000), compiled(new, 1_800_000_000)
    _, save = played(build(SCENARIOS, STORY, {"game/script.rpyc": first}), "cave")
    for files, label in (
        ({"game/script.rpyc": first}, "grotto"),
        ({"old-game/script.rpyc": first}, "grotto"),
        ({"game/script.rpyc": afresh}, "start"),
    ):
        assert loaded(build("", new, files), save)[0]["label"] == label


@LONG
def test_a_call_with_no_way_back_is_seen(build):
    story = STORY.replace("jump cave", 'call cave\n            "Back again."')
    _, save = played(build(SCENARIOS, story), "cave")
    assert loaded(build("", story.replace("Back again", "Outside")), save)[1]["calls_with_no_way_back"] == 0
    start = story[story.index("label start:") : story.index("label cave:")]
    moved = build("", story.replace(start, ""), {"game/start.rpy": start})
    assert loaded(moved, save)[1] == {"calls_with_no_way_back": 1, "choices_undone_by_load": 0}


SCREENS = """
init python:
    layout.screen_main_menu()
default roll = 0
default visited = []
screen main_menu():
    textbutton "Start" action Start()
screen map():
    textbutton "{b}Harbor{/b}" action Return("harbor")
    textbutton "Locked" action Return("vault") sensitive False
    imagebutton idle "gui/[roll].png" action Jump("forest")
label splashscreen:
    "Welcome."
    return
label before_main_menu:
    $ persistent.greeted = True
    return
label start:
    $ roll = renpy.random.randint(1, 10**9)
    call screen map
    $ visited.append(_return)
    call screen map
label forest:
    $ visited.append("forest")
    "Trees."
    return
"""
OWN_FUNCTIONS = """
def scenario_walk(ctx):
    story = ctx.story.play("Harbor").start()
    assert story.choices == ["Harbor", "forest"]
    return story.play("Harbor", "forest")

def observe(game):
    return [game.store.visited, game.persistent.greeted, game.store.roll]
"""


@LONG
def test_screens_dice_and_an_adapters_own_functions(build):
    stage = build(OWN_FUNCTIONS, SCREENS)

    def walked(seed):
        with stage.launch() as launch:
            launch.value("scenario_walk", result="game", seed=seed)
            return launch.value("observe", args=("game",))

    first, again, other = map(walked, (1, 1, 2))
    assert (first[:2], first == again, first == other) == ([["harbor", "forest"], True], True, False)


@LONG
def test_a_game_that_reads_the_clock_early_is_not_forked(build):
    stage = build(
        "import store\nborn = lambda: store.born", "python early:\n    import time\n    born = time.time()\n" + STORY
    )
    for clock in (1_800_000_000, 1_900_000_000):
        with stage.launch(clock=clock) as launch:
            assert (launch.started.read_clock, launch.value("born", args=())) == (True, clock)


@LONG
@pytest.mark.parametrize(
    ("adapter", "added", "words"),
    [
        ("", "label broken\n", "game/script.rpy"),
        ("", "init python:\n    1 / 0\n", "ZeroDivisionError"),
        ("scenario_a = 'Go left'", "", "`scenario_a` must be a list"),
        ("scenario_a = [1.5]", "", "and not 1.5"),
    ],
)
def test_a_mistake_fails_the_start_and_is_named(build, adapter, added, words):
    stage = build(adapter, STORY + added)
    failure = stage.failure()
    assert (failure.step, words in failure.message) == ("start", True), failure
    assert stage.workspace.checkout.is_untouched()


def test_a_wrong_folder_or_setting_is_refused(build, stage):
    with pytest.raises(Unavailable, match="no Ren'Py script in `game/`"):
        stage.prepare("adapter.py", {"adapter.py": ""}, command=["renpy", "{renpy-worker}"])
    with pytest.raises(Unavailable, match='"kept" or "clean"'):
        build(env={"MIGRATOR_RENPY_BUILDS": "yes"})
