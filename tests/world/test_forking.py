"""A fork stands in for a new process only where the game cannot tell them apart."""

import contextlib
import sys

import pytest

from migrator.model.save import Save
from migrator.runtimes.processes import Supervisor
from migrator.runtimes.protocol import Context
from tests.javascript.stage import Stage

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

# A new process has another number, and a fork keeps the variable.
HEAD = "import os, time, pathlib\nIMPORTED_BY = os.getpid()\ndef importer(ctx):\n    return IMPORTED_BY\n"
SOUND = """
import io, wave, pygame
pygame.init()
FONT = pygame.font.Font(None, 12)
def tone(frames):
    with wave.open(data := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 22050, 0, "NONE", ""))
        file.writeframes(bytes(2 * frames))
    return io.BytesIO(data.getvalue())
"""


@pytest.fixture
def prepare(shared_cache):
    with contextlib.closing(Supervisor()) as supervisor, contextlib.ExitStack() as stack:

        def prepared(adapter, files=None, timeout=60, **settings):
            stage = Stage("python", Context(shared_cache, supervisor, timeout, True))
            stack.callback(stage.close)
            return stage.prepare("adapter.py", {"adapter.py": HEAD + adapter} | (files or {}), **settings)

        yield prepared


def is_imported_once(stage):
    return stage.value("importer") == stage.value("importer")


@pytest.mark.parametrize(
    ("top", "probe", "value", "is_forked"),
    [
        ("F = open('words', 'rb', 0); F.read(1)", "F.read(2).decode()", "bc", True),
        ("F = open(os.devnull, 'w')", "F.write('x')", 1, True),
        (
            "P = pathlib.Path.home() / 'log'; F = P.open('a', 1); F.write('a\\n')",
            "[F.write('b\\n'), P.read_text()]",
            [2, "a\nb\n"],
            True,
        ),
        (
            "os.mkdir('logs'); F = open('logs/a', 'w', 1); F.write('a\\n')",
            "[F.write('\\n'), open('logs/a').read()]",
            [1, "a\n\n"],
            True,
        ),
        ("open('words', 'a').write('e')", "open('words').read()", "abcde", False),
        ("A = os.open('words', 0); B = os.dup(A)", "(os.read(A, 1) + os.read(B, 1)).decode()", "ab", False),
        ("import fcntl; F = open('words'); fcntl.flock(F, fcntl.LOCK_SH)", "F.read()", "abcd", False),
        ("import tempfile; F = tempfile.TemporaryFile(buffering=0)", "[F.write(b'x'), F.tell()]", [1, 1], False),
        ("import mmap; M = mmap.mmap(-1, 1)", "[M[0], M.write(b'x')]", [0, 1], False),
        ("A, B = os.pipe()", "os.write(B, b'x')", 1, False),
        ("os.system('sleep 99 &')", "1", 1, False),
    ],
)
def test_what_an_import_leaves_open(prepare, top, probe, value, is_forked):
    stage = prepare(f"{top}\ndef probe(ctx):\n    return {probe}", {"words": "abcd"})
    seen = set()
    for _ in range(3):
        with stage.launch() as launch:
            assert launch.value("probe") == value
            seen.add(launch.value("importer"))
        stage.workspace.hold(stage.build)
    assert len(seen) == (1 if is_forked else 3)


def test_a_game_is_forked_after_pygame_has_started_its_threads(prepare):
    probe = """
def probe(ctx):
    for _ in range(2):
        pygame.mixer.music.load(tone(99999))
        pygame.mixer.music.play(-1)
        pygame.mixer.music.fadeout(50)
    pygame.time.set_timer(pygame.USEREVENT, 1, 1)
    while pygame.event.wait().type != pygame.USEREVENT:
        pass
    width = FONT.render("word", True, "red").get_width()
    pygame.quit()
    return width > 0
"""
    stage = prepare(SOUND + probe, requirements=["pygame-ce"])
    assert [stage.value() for _ in range(3)] == [True] * 3
    assert is_imported_once(stage)


@pytest.mark.long
def test_a_timer_that_the_import_sets_is_never_lost(prepare):
    stage = prepare(SOUND + "pygame.time.set_timer(pygame.USEREVENT, 99999)", requirements=["pygame-ce"])
    assert not is_imported_once(stage)


def test_a_game_that_waits_for_a_sound_is_played_again_with_its_threads(prepare):
    probe = """
NOTES = []
def note(ctx):
    NOTES.append((ctx.dir / "save").read_text())
    (ctx.dir / "save").write_text("changed")
def probe(ctx):
    pygame.mixer.Sound(tone(99)).play()
    while pygame.mixer.get_busy():
        time.sleep(0.01)
    return NOTES
"""
    stage = prepare(SOUND + probe, timeout=2, requirements=["pygame-ce"])
    with stage.launch(Save({"dir/save": b"first"})) as launch:
        launch.value("note")
        stage.workspace.restore(Save({"dir/save": b"second"}))
        launch.game.swap_storage()
        launch.value("note")
        assert launch.value("probe") == ["first", "second"]
    assert not is_imported_once(stage)


SLOW_LOAD = """
def load(ctx):
    time.sleep(0.06)
    print("loading")
    ctx.advance(5)
    game = [os.getpid(), (ctx.dir / "save").read_text()]
    (ctx.dir / "backup").write_text("old")
    {more}
    return game
def probe(game, ctx):
    game.append(time.time())
    seen = [game, sorted(os.listdir(ctx.dir)), os.listdir(os.environ["TMPDIR"]), (ctx.dir / "backup").stat().st_mtime]
    (ctx.dir / "later").touch()
    return seen
"""


def loaded(stage, text="a", seed=1, clock=1e9):
    with stage.launch(Save({"dir/save": text.encode()}), clock) as launch:
        assert launch.reply("load", "game", seed=seed).advanced == 5
        seen = launch.value("probe", args=("game", "ctx"))
        assert launch.reply("missing").failure.output == "loading\n"
    assert seen[0][1:] == [text, clock + 5]
    return seen


def test_launches_that_begin_with_the_same_slow_load_share_it(prepare):
    stage = prepare(SLOW_LOAD.format(more=""))
    first = loaded(stage)
    assert loaded(stage) == loaded(stage) == first
    for other in ({"text": "b"}, {"seed": 2}, {"clock": 2e9}):
        usual = loaded(stage)
        assert loaded(stage, **other)[0][0] != usual[0][0]


@pytest.mark.parametrize(
    "more",
    [
        "__import__('threading').Thread(target=time.sleep, args=[99]).start()",
        "os.system('touch $TMPDIR/scratch')",
        "os.symlink('save', ctx.dir / 'link')",
        "global db; db = __import__('sqlite3').connect(ctx.dir / 'db'); db.execute('create table t (a)')",
    ],
)
def test_a_load_that_leaves_more_than_a_fork_gets_is_not_shared(prepare, more):
    stage = prepare(SLOW_LOAD.format(more=more))
    first, second = loaded(stage), loaded(stage)
    assert first[0][0] != second[0][0]
    assert first[1:3] == second[1:3]
