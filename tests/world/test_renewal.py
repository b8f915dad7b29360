"""Without fork, a process serves several launches. Wherever a game hides something, the next launch must not see it."""

import contextlib
from textwrap import dedent, indent

import psutil
import pytest

from migrator.model.call import Call
from migrator.model.save import Save
from migrator.runtimes.processes import Supervisor
from migrator.runtimes.protocol import Context
from tests.conformance.workers import HAS_OLD_PYTHON
from tests.javascript.stage import Stage, assert_ends

LIBRARY = """
import collections, contextvars, functools, itertools, io, random, sys, threading, weakref
VALUE, LEFT, RIGHT, NAMES, SEEN = 1, [1, 2], [3], {"a": 1}, {"a", "b"}
DEEP = ({"in": [{"side": []}]},)
ORDERED, QUEUE = collections.OrderedDict(a=1, b=2), collections.deque()
BYTES, TEXT, IDS, ITEMS, DICE = bytearray(1), io.StringIO(), itertools.count(), iter(range(99)), random.Random(3)
LOCK, LOCAL, VARIABLE = threading.Lock(), threading.local(), contextvars.ContextVar("v", default=0)
WEAK = weakref.WeakValueDictionary()
if sys.version_info >= (3, 15):
    FROZEN = frozendict(a=[])
    exec("lazy import colorsys", globals())
class Base:
    count = 0
class Slotted:
    __slots__ = ("value",)
ONE, SLOTTED = Base(), Slotted()
HOT = Base()
HOT.value = 0
def remember(item=None, kept=[], *, more={}):
    return kept, more
def _counter():
    count = 0
    def step():
        nonlocal count
        count += 1
        return count
    return step
step = _counter()
NUMBERS = (number for number in range(99))
@functools.lru_cache(None)
def cached(name):
    return []
@functools.lru_cache(None)
def filled(name):
    return []
filled("a")
@functools.singledispatch
def dispatch(value):
    return "any"
def _hidden(change=__import__("csv").field_size_limit):
    return change
"""
KEPT, ENDED = True, False
# What looks at a place, what hides something there, and whether the process can be kept.
PLACES = {
    "own global": ("globals().get('x')", "globals()['x'] = 1", KEPT),
    "global": ("lib.VALUE", "lib.VALUE = 2", KEPT),
    "equal value": ("repr(lib.VALUE)", "lib.VALUE = True", KEPT),
    "new global": ("hasattr(json, 'x')", "json.x = 1", KEPT),
    "deleted global": ("hasattr(lib, 'VALUE')", "del lib.VALUE", KEPT),
    "builtin": ("hasattr(builtins, 'x')", "builtins.x = 1", KEPT),
    "main module": ("hasattr(sys.modules['__main__'], 'x')", "sys.modules['__main__'].x = 1", KEPT),
    "renamed key": ("list(lib.NAMES)", "lib.NAMES['b'] = lib.NAMES.pop('a')", KEPT),
    "moved item": ("[*lib.LEFT, 0, *lib.RIGHT]", "lib.RIGHT.insert(0, lib.LEFT.pop())", KEPT),
    "set": ("list(lib.SEEN)", "lib.SEEN.add('c')", KEPT),
    "deep": ("repr(lib.DEEP)", "lib.DEEP[0]['in'][0]['side'].append(1)", KEPT),
    "class attribute": ("lib.Base.count", "lib.Base.count += 1", KEPT),
    "special method": ("bool(lib.ONE)", "lib.Base.__bool__ = lambda self: False", KEPT),
    "native class": ("hasattr(_random.Random, 'x') or hasattr(ast.Name, 'x')", "ast.Name.x = 1", KEPT),
    "class name": ("lib.Base.__name__", "lib.Base.__name__ = 'X'", ENDED),
    "instance": ("hasattr(lib.ONE, 'x')", "lib.ONE.x = 1", KEPT),
    "instance, in a hot loop": ("lib.HOT.value", "for n in range(1, 999): lib.HOT.value = n", KEPT),
    "class of instance": ("type(lib.ONE).__name__", "lib.ONE.__class__ = type('X', (lib.Base,), {})", ENDED),
    "slot": ("hasattr(lib.SLOTTED, 'value')", "lib.SLOTTED.value = 1", ENDED),
    "default": ("repr(lib.remember())", "lib.remember()[0].append(1); lib.remember()[1][1] = 1", KEPT),
    "other default": ("repr(lib.remember())", "lib.remember.__defaults__ = (1, 2)", ENDED),
    "function attribute": ("hasattr(json.loads, 'x')", "json.loads.x = 1", ENDED),
    "closure": ("lib.step()", "", ENDED),
    "generator": ("next(lib.NUMBERS)", "", ENDED),
    "iterator": ("next(lib.ITEMS)", "", ENDED),
    "count": ("next(lib.IDS)", "", ENDED),
    "ordered dict": ("list(lib.ORDERED)", "lib.ORDERED.move_to_end('a')", ENDED),
    "deque": ("len(lib.QUEUE)", "lib.QUEUE.append(1)", ENDED),
    "bytearray": ("lib.BYTES[0]", "lib.BYTES[0] += 1", ENDED),
    "text buffer": ("lib.TEXT.getvalue()", "lib.TEXT.write('x')", ENDED),
    "lock": ("lib.LOCK.locked()", "lib.LOCK.acquire()", ENDED),
    "thread-local": ("hasattr(lib.LOCAL, 'x')", "lib.LOCAL.x = 1", ENDED),
    "context variable": ("lib.VARIABLE.get()", "lib.VARIABLE.set(1)", ENDED),
    "own context variable": ("len(contextvars.copy_context())", "contextvars.ContextVar('x').set(1)", ENDED),
    "library's dice": ("lib.DICE.random()", "", KEPT),
    "shared dice": ("[random.random(), random.gauss(0, 1), os.urandom(2), random.Random().random()]", "", KEPT),
    "clock": ("time.time()", "ctx.advance(5)", KEPT),
    "cache": ("len(lib.cached('a'))", "lib.cached('a').append(1)", KEPT),
    "filled cache": ("len(lib.filled('b'))", "lib.filled('b').append(1)", ENDED),
    "weak table": ("len(lib.WEAK)", "global held; held = lib.WEAK[1] = lib.Base()", KEPT),
    "subclasses": ("len(lib.Base.__subclasses__())", "global Mine; Mine = type('Mine', (lib.Base,), {})", KEPT),
    "singledispatch": ("lib.dispatch(1)", "lib.dispatch.register(int, repr)", KEPT),
    "abc": ("issubclass(int, collections.abc.Sized)", "collections.abc.Sized.register(int)", ENDED),
    "logging": ("logging.getLogger('a').level", "logging.getLogger('a').setLevel(5)", KEPT),
    "copyreg": ("slice in copyreg.dispatch_table", "copyreg.pickle(slice, repr)", KEPT),
    "warnings": ("len(warnings.filters)", "warnings.simplefilter('error')", KEPT),
    "atexit": ("atexit._ncallbacks()", "atexit.register(print)", ENDED),
    "signal": ("repr(signal.getsignal(signal.SIGTERM))", "signal.signal(signal.SIGTERM, signal.SIG_IGN)", ENDED),
    "codecs": ("codecs.lookup_error('ignore') is print", "codecs.register_error('ignore', print)", ENDED),
    "codec's record": ("hasattr(codecs.lookup('cp437'), 'x')", "codecs.lookup('cp437').x = 1", KEPT),
    "csv dialect": ("sorted(csv.list_dialects())", "csv.register_dialect('x')", ENDED),
    "csv limit, called from C": ("list(map(csv.field_size_limit, [5]))", "", ENDED),
    "csv limit, in a default": ("lib._hidden()(5)", "", ENDED),
    "csv limit, by a made name": ("operator.methodcaller('field_size' + '_limit', 5)(csv)", "", ENDED),
    "csv limit, by a listed name": ("[getattr(csv, n)(5) for n in dir(csv) if 'limit' in n]", "", ENDED),
    "decimal": ("decimal.getcontext().prec", "decimal.getcontext().prec = 5", ENDED),
    "locale": ("locale.setlocale(locale.LC_CTYPE)", "locale.setlocale(locale.LC_CTYPE, 'C')", ENDED),
    "socket timeout": ("socket.getdefaulttimeout()", "socket.setdefaulttimeout(1)", ENDED),
    "shared database": (
        "sqlite3.connect('file:x?mode=memory&cache=shared', uri=True).execute('pragma user_version').fetchone()",
        "lib.db = sqlite3.connect('file:x?mode=memory&cache=shared', uri=True); "
        "lib.db.execute('pragma user_version = 1')",
        ENDED,
    ),
    "environ": ("os.environ.get('X')", "os.environ['X'] = '1'", ENDED),
    "unset variable": ("os.environ.get('USER')", "del os.environ['USER']", ENDED),
    "putenv": ("subprocess.run([sys.executable, '-c', ASK]).returncode", "os.putenv('X', '1')", ENDED),
    "working folder": ("os.path.basename(os.getcwd())", "os.chdir(ctx.dir)", KEPT),
    "umask": ("os.umask(0o200)", "", ENDED),
    "sys.path": ("len(sys.path)", "sys.path.append('x')", KEPT),
    "sys.modules": ("'x' in sys.modules", "sys.modules['x'] = os", KEPT),
    "meta_path": ("len(sys.meta_path)", "sys.meta_path.append(sys.meta_path[-1])", KEPT),
    "recursion limit": ("sys.getrecursionlimit()", "sys.setrecursionlimit(5000)", KEPT),
    "collector": ("gc.isenabled()", "gc.disable()", KEPT),
    "collector's callbacks": ("len(gc.callbacks)", "gc.callbacks.append(lambda *_: 0)", KEPT),
    "lazy imports": ("sys.get_lazy_imports()", "sys.set_lazy_imports('all')", ENDED),
    "lazy import": ("type(vars(lib)['colorsys']).__name__", "lib.colorsys.ONE_THIRD", KEPT),
    "frozen dict": ("len(lib.FROZEN['a'])", "lib.FROZEN['a'].append(1)", KEPT),
    "tracing": ("bool(sys.gettrace())", "sys.settrace(lambda *_: None)", ENDED),
    "other output": ("type(sys.stdout).__name__", "sys.stdout = io.StringIO()", KEPT),
    "output's encoding": ("sys.stdout.encoding", "sys.stdout.reconfigure(encoding='ascii')", ENDED),
    "thread": ("threading.active_count()", "threading.Thread(target=time.sleep, args=[99]).start()", ENDED),
    "descriptor": ("os.open(os.devnull, os.O_RDONLY)", "", ENDED),
}
ADAPTER = """
{imports}
ASK = "import os; exit('X' in os.environ)"
def probe(ctx):
    look = lambda: {look}
    before = look()
    {hide}
    return [before, look()]
"""
MODULES = """_random ast atexit builtins codecs collections.abc contextvars copyreg csv decimal gc io json lib locale
logging operator random signal socket sqlite3 subprocess sys threading time warnings""".split()  # noqa: SIM905
QUICK = ("global", "default", "closure", "environ")


@pytest.fixture
def prepare(shared_cache, tmp_path):
    (tmp_path / "lib.py").write_text(LIBRARY)
    with contextlib.ExitStack() as stack:
        supervisor = stack.enter_context(contextlib.closing(Supervisor()))
        stage = stack.enter_context(contextlib.closing(Stage("python", Context(shared_cache, supervisor, 60, False))))

        def prepared(adapter, files=None, **settings):
            files = {"adapter.py": adapter} | (files or {})
            return stage.prepare("adapter.py", files, env={"PYTHONPATH": str(tmp_path)}, **settings)

        yield prepared


def played(stage):
    with stage.launch() as launch:
        return launch.value("probe"), launch.game.server


def in_new_process(stage):
    stage.host.close()
    stage.host.lessons.obstacles[stage.build.id] = "the test says so"
    return stage.value()


def check_place(prepare, look, hide, is_kept, modules=MODULES, **settings):
    used = [name for name in modules if f"{name}." in look + hide or f"({name}," in look or f"({name})" in look]
    stage = prepare(ADAPTER.format(imports=f"import {', '.join(['os', *used])}", look=look, hide=hide), **settings)
    values, processes = zip(*(played(stage) for _ in range(4)), strict=True)
    before, after = in_new_process(stage)
    assert before != after
    assert values == ([before, after],) * 4
    assert (processes[-1] is processes[-2]) == is_kept


@pytest.mark.parametrize(
    "place", [pytest.param(name, marks=[] if name in QUICK else [pytest.mark.long]) for name in PLACES]
)
def test_the_next_launch_finds_nothing(prepare, place):
    check_place(prepare, *PLACES[place])


@pytest.mark.long
@pytest.mark.parametrize(
    ("look", "hide", "is_kept"),
    [
        ("[hasattr(pygame, 'x'), hasattr(numpy, 'x')]", "pygame.x = numpy.x = 1", KEPT),
        ("pygame.display.get_init()", "pygame.display.init()", ENDED),
        ("numpy.geterr()", "numpy.seterr(all='raise')", ENDED),
        ("numpy.random.random()", "", ENDED),
    ],
)
def test_an_extension_stops_reuse_only_once_it_is_used(prepare, look, hide, is_kept):
    check_place(prepare, look, hide, is_kept, ["pygame", "numpy"], requirements=["pygame-ce", "numpy"])


USUAL_GAME = """
import copy, dataclasses, datetime, enum, gzip, hashlib, logging, os, pickle, random, re, shutil, tempfile, time, typing
import uuid
os.environ["SDL_VIDEODRIVER"] = "dummy"
DICE, STARTED = random.Random(), time.time()
class Kind(enum.Enum):
    ROPE = 1
@dataclasses.dataclass
class Game:
    items: typing.List[Kind]
def probe(ctx):
    game = copy.deepcopy(pickle.loads(pickle.dumps(Game([Kind.ROPE]))))
    logging.getLogger(__name__).warning("%s", game)
    descriptor, name = tempfile.mkstemp(dir=ctx.dir)
    os.write(descriptor, gzip.compress(b"x"))
    os.close(descriptor)
    shutil.copy(name, ctx.dir / "copy")
    seen = [game, STARTED, DICE.random(), str(uuid.uuid4()), os.path.basename(name), list({"a", "b", "c"})]
    seen += [re.sub("(a)+", r"\\1", "aa"), hashlib.md5().hexdigest(), datetime.datetime.strptime("2020", "%Y")]
    return seen
"""
OLD_PYTHON = [pytest.mark.long, pytest.mark.skipif(not HAS_OLD_PYTHON, reason="Python 3.7 is not installed")]


@pytest.mark.parametrize("settings", [{}, pytest.param({"python": "3.7"}, marks=OLD_PYTHON)])
def test_a_usual_game_keeps_its_process_and_gives_what_a_new_one_gives(prepare, settings):
    stage = prepare(USUAL_GAME, **settings)

    def play(seed):
        with stage.launch(clock=1e9 + seed, seed=seed) as launch:
            return launch.started.read_clock, launch.value("probe", seed=seed), launch.game.server

    kept = [play(seed) for seed in range(4)]
    assert kept[1][2] is kept[3][2]
    in_new_process(stage)
    assert [play(seed)[:2] for seed in (2, 3)] == [each[:2] for each in kept[2:]]


@pytest.mark.long
@pytest.mark.parametrize(
    "leave",
    [
        "held = type('Held', (), {'__del__': lambda self: path.write_text('late')})()",
        "held = open(path, 'w'); held.write('late')",
        "def waiting():\n    try: yield\n    finally: path.write_text('late')\nheld = waiting(); next(held)",
        "held = weakref.ref(probe, lambda _: path.write_text('late'))",
        "held = weakref.finalize(probe, path.write_text, 'late')",
    ],
)
def test_no_finalizer_runs(prepare, leave):
    body = indent(f"global held\npath = ctx.dir / 'late'\n{leave}", "    ")
    stage = prepare(f"import weakref\ndef probe(ctx):\n{body}")
    for _ in range(3):
        stage.value()
        assert not any(stage.workspace.capture(0).files.values())


@pytest.mark.long
def test_a_child_ends_with_its_launch(prepare):
    stage = prepare("""
        import subprocess, sys
        def probe(ctx):
            return subprocess.Popen([sys.executable, "-c", "import time; time.sleep(99)"]).pid
    """)
    for _ in range(3):
        with stage.launch() as launch:
            child = psutil.Process(launch.value("probe"))
        assert_ends(child)


@pytest.mark.long
@pytest.mark.parametrize(
    "library",
    [
        "import os; VALUE = os.path.exists(os.path.expanduser('~/mark'))",
        "import pathlib; VALUE = [path.name for path in pathlib.Path.home().glob('m*')]",
        "import time; VALUE = time.time()",
        "import datetime; VALUE = datetime.date.today()",
        "import random; VALUE = random.random()",
        "import os; VALUE = os.urandom(4), os.environ.get('FIRST')",
        "try:\n    from own import VALUE\nexcept ImportError:\n    VALUE = None",
    ],
)
def test_a_library_is_imported_ahead_only_where_that_makes_no_difference(prepare, tmp_path, library):
    (tmp_path / "eager.py").write_text(library)
    first = "import os; os.environ['FIRST'] = '1'\n" if "FIRST" in library else ""
    stage = prepare(f"{first}import eager\ndef probe(ctx):\n    return eager.VALUE", {"own.py": "VALUE = 1"})

    def play(number):
        with stage.launch(Save({"home/mark": b""} if number % 2 else {}), 1e9 + number * 1e5, number) as launch:
            return launch.value("probe")

    values = [play(number) for number in range(4)]
    in_new_process(stage)
    assert values == [play(number) for number in range(4)]
    assert not stage.host._spare.server.libraries


def test_a_build_gets_its_own_code_and_only_its_own_libraries(prepare, tmp_path):
    (tmp_path / "patching.py").write_text("import json; json.patched = True")
    source = dedent("""
        import json, content, %s
        def probe(ctx):
            return [content.VERSION, hasattr(json, "patched")]
    """)
    for version, library in enumerate(["patching", "os", "patching"]):
        stage = prepare(source % library, {"content.py": f"VERSION = {version}"})
        assert [stage.value() for _ in range(2)] == [[version, library == "patching"]] * 2


@pytest.mark.long
def test_a_submodule_that_only_another_build_imports_is_missing(prepare):
    for name in ("logging.config", "logging"):
        stage = prepare(f"import {name}\ndef probe(ctx):\n    return hasattr(logging, 'config')")
        assert [stage.value() for _ in range(3)] == ["." in name] * 3


@pytest.mark.long
def test_a_game_that_asks_for_its_process_never_gets_the_same_one(prepare):
    stage = prepare("import os\ndef probe(ctx):\n    return os.getpid()")
    assert len({stage.value() for _ in range(3)}) == 3


@pytest.mark.long
def test_an_unread_answer_ends_the_process(prepare):
    stage = prepare("def probe(ctx):\n    return {}\ndef other(ctx):\n    return 1")
    with stage.launch() as launch:
        next(launch.game.call([Call("probe", ("ctx",), "value", 1)] * 2))
    assert stage.value("other") == 1


@pytest.mark.long
def test_a_build_that_is_never_clean_is_no_longer_checked(prepare):
    stage = prepare("import os\ndef probe(ctx):\n    os.umask(0)")
    for _ in range(2):
        stage.value()
    assert stage.host.lessons.obstacles == {stage.build.id: "the game used `umask`"}
    with stage.launch() as launch:
        assert not launch.game.server.is_kept


def test_a_build_that_needs_new_processes_gets_them_started_ahead(prepare, tmp_path):
    (tmp_path / "noisy.py").write_text("print('hello'); SEEN = []")
    stage = prepare("import noisy\ndef probe(ctx):\n    noisy.SEEN.append(1)\n    return noisy.SEEN")
    stage.host.lessons.obstacles[stage.build.id] = "the test says so"
    values, processes = zip(*(played(stage) for _ in range(4)), strict=True)
    assert values == ([1],) * 4
    assert len(set(processes)) == 4
    assert processes[-1].libraries == ["noisy"]
    assert stage.failure("missing").output == ""
