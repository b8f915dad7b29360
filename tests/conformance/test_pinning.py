"""The clock and the dice."""

from migrator.model import wire
from migrator.model.save import START
from tests.conformance.workers import only, with_variants

DAY = 86400
READ_CLOCK = {
    "csharp": "static long born = Pinned.Time.GetUtcNow().ToUnixTimeSeconds(); public static long Born() => born;",
    "python": "BORN = time.time()\nborn = lambda: BORN",
    "javascript": "const BORN = Date.now() / 1000; export const born = () => BORN;",
    "lua": "local born = os.time() function adapter.born() return born end",
    "godot": "var birth = OS.get_unix_time()\nfunc born():\n\treturn birth",
}


@with_variants
def test_the_clock_stands_still_until_it_is_moved(stage):
    with stage.launch(clock=START + DAY) as launch:
        assert launch.value("now", args=()) == launch.value("now", args=()) == [START + DAY, 9]
        for seconds in (3599.5, 0.5):
            assert launch.reply("wait", "none", ("value", "ctx"), value=wire.encode(seconds)).advanced == seconds
        reply = launch.reply("now", args=())
    assert (wire.decode(reply.value), reply.advanced) == ([START + DAY + 3600, 10], 0)


def test_only_a_call_that_looks_at_the_clock_says_so(launch, worker):
    assert not launch.started.read_clock
    said = [launch.reply(name, args=()).read_clock for name in ("count", "now", "count", "roll", "now")]
    # A page that has looked once may look again at any moment.
    later = worker.name == "browser"
    assert said == [False, True, later, later, True]


def test_an_import_that_looks_at_the_clock_says_so(prepare):
    stage = prepare(READ_CLOCK)
    for began in (START, START + DAY):
        with stage.launch(clock=began) as launch:
            assert (launch.started.read_clock, launch.value("born", args=())) == (True, began)


@with_variants
def test_dice_follow_the_seeds(stage):
    def rolls(import_seed, *seeds):
        with stage.launch(seed=import_seed) as launch:
            return launch.value("rolled_at_import", args=()), *(launch.value("roll", args=(), seed=s) for s in seeds)

    early, first, second, last, again = rolls(1, 1, 2, 2**32 - 1, 1)
    assert first == again
    assert all(len(set(dice)) == 3 for dice in zip(first, second, last, strict=True))
    assert rolls(1, 2) == (early, second)
    other_early, same = rolls(2, 2)
    assert (other_early != early, same) == (True, second)


@only("python", "python2")
def test_a_generator_that_the_game_made_on_import_follows_the_seeds(prepare, worker):
    source = "OWN = random.Random()\ndraw = lambda *_: OWN.random()"
    stage = prepare(files={"adapter.py": f"import random\n{source}\nobserve = lambda game: game"})

    def drawn(import_seed, seed):
        with stage.launch(seed=import_seed) as launch:
            looking = launch.value("draw")
            launch.value("draw", result="game", seed=seed)
            return looking, launch.value("observe", args=("game",))

    first, other_import, other_call = drawn(1, 1), drawn(2, 1), drawn(1, 2)
    assert drawn(1, 1) == first
    assert other_import[0] != first[0]
    assert (other_call[1] != first[1]) == (worker.name != "python2")
