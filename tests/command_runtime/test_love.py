"""LÖVE, with no window."""

import shutil

import pytest

from migrator.decoding import read_save
from migrator.model.errors import Unavailable
from migrator.model.save import START
from tests.command_runtime.support import ROOT
from tests.command_runtime.test_games import PAID_AGAIN, found
from tests.support.repo import Repo

pytestmark = pytest.mark.needs("love")
CONF = 'function love.conf(t) t.identity = "mine" t.window.width = 320 t.modules.physics = false end'
COUNTING = """
Seen = { frames = 0, drawn = 0, held = 0, events = {} }
function love.load() Seen.loads = (Seen.loads or 0) + 1 end
function love.update(dt)
  Seen.frames, Seen.dt = Seen.frames + 1, dt
  if love.keyboard.isDown("left", "a") then Seen.held = Seen.held + 1 end
end
function love.draw() Seen.drawn = Seen.drawn + 1 end
function love.keypressed(key) table.insert(Seen.events, key) end
function love.mousereleased(x, y) table.insert(Seen.events, { x, y, love.mouse.getX() }) end
"""


@pytest.fixture
def game(stage):
    def prepared(body, main="", files=None, folder="", **settings):
        files = {f"{folder}main.lua": main, f"{folder}conf.lua": CONF} | (files or {})
        files = {name: text for name, text in files.items() if text is not None}
        files["adapter.lua"] = f"return {{probe = function(ctx)\n{body}\nend}}"
        return stage.run(("love", "{love-worker}"), "adapter.lua", files, **settings)

    return prepared


def test_the_games_conf_holds_in_a_subfolder(game):
    files = {
        "client/lua/conf.lua": CONF + ' love.filesystem.setRequirePath("?.lua;rules/?.lua")',
        "client/lua/rules/ores.lua": "return { 'tin' }",
        "libs/ui/demo/main.lua": "error()",
    }
    body = "return { love.filesystem.getIdentity(), love.graphics.getWidth(), love.physics == nil, require('ores') }"
    assert game(body, files=files, folder="client/lua/").value() == ["mine", 320, True, ["tin"]]


def test_a_game_that_cannot_be_found_is_named(game):
    with pytest.raises(Unavailable, match="has no main"):
        game("", main=None)
    two = {"demo/main.lua": "", "full/main.lua": "Edition = 'full'", "conf.lua": None}
    with pytest.raises(Unavailable, match="in each of demo, full"):
        game("", None, two)
    assert game("ctx.boot() return Edition", None, two, path=["full"]).value() == "full"


def test_the_save_folder_is_private_and_is_the_save(game):
    stage = game("""
        local before = love.filesystem.read("slot")
        love.filesystem.append("slot", "x")
        return { before or "", love.filesystem.getInfo("slot").modtime }
    """)
    save = stage.saved("probe")
    assert save.files == {"home/.local/share/love/mine/slot": b"x"}
    assert (stage.value(save=save), stage.value()) == (["x", START], ["", START])


def test_a_save_folder_elsewhere_is_refused(game, without_kernel_help, tmp_path):
    real = tmp_path / "real"
    real.mkdir()
    write = "love.filesystem.write('slot', 'x')"
    moved = game(write, env={"XDG_DATA_HOME": str(real)}).failure()
    climbed = game(f"love.filesystem.setIdentity('{'../' * 20}{real}') {write}").failure()
    assert ["refuses a save folder" in failure.message for failure in (moved, climbed)] == [True, True]
    assert list(real.iterdir()) == []


def test_frames_input_and_the_clock(game):
    body = """
        ctx.boot() ctx.boot() ctx.play(2)
        local time = { love.timer.getTime(), os.time(), Seen.frames }
        ctx.press("a", 0.5) ctx:click(30, 40)
        return { time, Seen }
    """
    time, seen = game(body, COUNTING).value()
    assert time == [2, START + 2, 120]
    assert seen == {"loads": 1, "frames": 154, "drawn": 154, "dt": 1 / 60, "held": 30, "events": ["a", [30, 40, 30]]}


@pytest.mark.parametrize("loop", ["return function() %s end", "while true do %s end"], ids=["returned", "endless"])
def test_the_games_own_run_is_stepped(game, loop):
    frame = "love.event.pump() love.update(love.timer.step())"
    main = f"{COUNTING} function love.run() love.load() {loop % frame} end"
    assert game("ctx.play(1) return { Seen.loads, Seen.frames }", main).value() == [1, 60]


def test_dice_follow_the_seed_in_a_game_that_seeds_from_the_clock(game):
    main = "function love.load() math.randomseed(os.time()) love.math.setRandomSeed(os.time()) end"
    stage = game(
        "ctx.boot() return { math.random(), love.math.random(), love.math.newRandomGenerator():random() }", main
    )
    first, again, other = (stage.value(seed=seed) for seed in (1, 1, 2))
    assert (first, [one == two for one, two in zip(first, other, strict=True)]) == (again, [False, False, True])


def test_pictures_fonts_and_sounds_have_their_real_sizes(game):
    body = """
        local g = love.graphics
        love.image.newImageData(300, 7):encode("png", "a.png")
        love.image.newImageData(5, 6):encode("tga", "a.tga")
        local image, font = g.newImage("a.png"), g.newFont(20)
        local quad, batch = g.newQuad(1, 2, 3, 4, image), g.newSpriteBatch(image)
        g.setColor({ 1, 0, 0 }) g.push("all") g.setColor(0, 0, 0, 0) g.translate(5, 5) g.scale(2)
        local point = { g.transformPoint(1, 1) }
        g.pop() g.draw(batch) g.newShader("x"):send("n", 1) g.newCanvas():renderTo(g.clear)
        g.newParticleSystem(image):clone():emit(3) g.draw(g.newMesh({ { 0, 0 } })) love.mouse.getSystemCursor("hand")
        local sound = love.audio.newSource(love.sound.newSoundData(8000, 8000, 16, 1))
        love.audio.play(sound) ctx.advance(0.5)
        local heard = { sound:isPlaying(), sound:tell() }
        ctx.advance(0.5)
        local glyph = love.font.newRasterizer(20):getGlyphData("m"):getAdvance()
        return {
          sizes = { image:getWidth(), image:getHeight(), g.newImage("a.tga"):getDimensions() },
          quad = { quad:getViewport() }, color = { g.getColor() }, point = point, sound = { heard, sound:isPlaying() },
          text = { font:getWidth("mm") / glyph, g.newText(font, "m"):getWidth() / glyph },
          lines = select(2, font:getWrap("mm m m", glyph * 3)), kinds = { type(image), image:type(), g.absent == nil },
        }
    """
    assert game(body).value() == {
        "sizes": [300, 7, 5, 6],
        "quad": [1, 2, 3, 4],
        "color": [1, 0, 0, 1],
        "point": [7, 7],
        "sound": [[True, 0.5], False],
        "text": [2, 1],
        "lines": ["mm ", "m m"],
        "kinds": ["userdata", "Image", True],
    }


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ("local _ = Absent.hp", "Absent"),
        ("love.graphics.draw(nil)", "Drawable expected"),
        ("love.graphics.newImage('gone.png')", "gone.png"),
        ("love.event.quit()", "the game quit"),
        ("pcall(love.event.push, 'quit')", "the game quit"),
        ("xpcall(error, love.errorhandler, 'bad save')", "bad save"),
        ("while true do love.event.pump() end", "waits for a player"),
    ],
    ids=["error", "draw", "file", "quit", "caught", "handler", "screen"],
)
def test_a_game_that_stops_fails_in_its_own_file(game, action, message):
    main = f"function love.errorhandler() while true do end end\nfunction love.update()\n{action}\nend"
    failure = game("ctx.play(1)", main, folder="src/").failure()
    assert (failure.kind, message in failure.message) == ("error", True)
    assert failure.traceback.split("stack traceback:")[1].split()[0] == "src/main.lua:3:"


def test_a_broken_conf_is_named(game):
    failure = game("", files={"conf.lua": "\nerror('no conf')"}).failure()
    assert (failure.step, failure.message) == ("start", "conf.lua:2: no conf")


def test_the_engines_compression_is_decoded_and_written_back(game):
    stage = game("""
        local found = {}
        for _, form in ipairs({ "lz4", "zlib", "gzip", "deflate" }) do
          local old = love.filesystem.read(form)
          found[form] = old and loadstring(love.data.decompress("string", form, old))().coins
          local source = "return {coins=5,map='" .. ("ab"):rep(400) .. "'}"
          love.filesystem.write(form, love.data.compress("string", form, source))
        end
        return found
    """)
    data, forms = read_save(stage.saved("probe")), ("lz4", "zlib", "gzip", "deflate")
    assert data.parts == {form: {"coins": 5, "map": "ab" * 400} for form in forms}
    changed = data.written({form: {"coins": 6, "map": "c" * 300} for form in forms})
    assert stage.value(save=changed) == dict.fromkeys(forms, 6)


@pytest.fixture
def mine(tmp_path):
    shutil.copytree(ROOT / "examples/love", tmp_path / "my gäme")
    repo = Repo(tmp_path / "my gäme")
    repo.commit("v1")
    return repo.replace("src/mine.lua", '"tin"', '"zinc"')


def test_a_forgotten_medal_is_paid_again(mine, verify):
    mine.replace("src/mine.lua", "RENAMED = {}", 'RENAMED = { tin = "zinc" }')
    assert found(verify(mine)) == PAID_AGAIN


@pytest.mark.long
def test_a_correct_rename_passes_beside_a_changed_screen(mine, verify):
    mine.replace("src/mine.lua", "RENAMED = {}", 'RENAMED = { tin = "zinc", first_tin = "first_zinc" }')
    mine.replace("src/main.lua", "200 * dt", "20 * dt").replace(
        "src/main.lua", "sparks = {}", "sparks = { { x = 1, y = 99 } }"
    )
    report = verify(mine)
    assert (report.verdict, report.saves, found(report)) == ("passed", 2, [])
