"""A game reaches only the sockets that it opened, and those that the config lists. Each service is the test's own."""

import contextlib
import json
import select
import socket
import subprocess
import sys
import tempfile
from textwrap import dedent

import pytest

from migrator import UsageError
from migrator.config import read_config
from migrator.runtimes.isolation import seccomp
from tests.command_runtime.support import GODOT, LUA, PYTHON2
from tests.conformance.workers import HAS_OLD_PYTHON
from tests.support.kernel import has_landlock

KERNEL = pytest.mark.skipif(not seccomp.is_available(), reason="this kernel does not report connections")
NODE, LONG = pytest.mark.needs("node"), pytest.mark.long


class Services:
    """By kind, a socket that stands for a service of the developer's."""

    def __init__(self, stack):
        self._sockets = {"tcp": socket.create_server(("127.0.0.1", 0)), "udp": socket.socket(type=socket.SOCK_DGRAM)}
        self._sockets["udp"].bind(("127.0.0.1", 0))
        self.places = {kind: each.getsockname()[1] for kind, each in self._sockets.items()}
        if hasattr(socket, "AF_UNIX"):
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            self._listen("unix", f"{folder}/sync")
            if sys.platform == "linux":
                self._listen("abstract", f"\0{folder}")
        for each in self._sockets.values():
            stack.enter_context(each)
        self.listing = [place.replace("\0", "@") if isinstance(place, str) else place for place in self.places.values()]

    def _listen(self, kind, name):
        self._sockets[kind], self.places[kind] = socket.create_server(name, family=socket.AF_UNIX), name

    def reached(self):
        return {kind for kind, each in self._sockets.items() if select.select([each], [], [], 0)[0]}


@pytest.fixture
def services():
    with contextlib.ExitStack() as stack:
        yield Services(stack)


@pytest.fixture(params=[pytest.param("kernel", marks=KERNEL), "worker"])
def guard(request, monkeypatch):
    """Without the kernel's help, it is as on Windows and macOS."""
    if request.param == "worker":
        monkeypatch.setattr(seccomp, "install", lambda: None)
        monkeypatch.setattr("migrator.runtimes.command.confinement.kernel_limits", lambda supervisor: ())


def python(stage, source, **settings):
    return stage.prepare("adapter.py", {"adapter.py": source}, **settings)


SYNC = """
    import socket
    def attempt(kind, place):
        family = socket.AF_INET if kind in ("tcp", "udp") else socket.AF_UNIX
        client = socket.socket(family, socket.SOCK_DGRAM if kind == "udp" else socket.SOCK_STREAM)
        place = ("127.0.0.1", place) if family == socket.AF_INET else place
        try:
            client.sendto(b"save", place) if kind == "udp" else client.connect(place)
        except socket.error:
            pass
        client.close()
    for kind, place in %r.items():
        attempt(kind, place)
"""
ASYNC_SYNC = """
    import asyncio, contextlib, socket
    async def probe(ctx):
        places = %r
        with contextlib.suppress(OSError):
            await asyncio.open_connection("127.0.0.1", places["tcp"])
        loop = asyncio.get_running_loop()
        for options in ({"family": socket.AF_INET}, {"remote_addr": ("127.0.0.1", places["udp"])}):
            with contextlib.suppress(OSError):
                transport, _ = await loop.create_datagram_endpoint(asyncio.DatagramProtocol, **options)
                transport.sendto(b"save", ("127.0.0.1", places["udp"]))
"""
NODE_SYNC = """
    import dgram from "node:dgram";
    import net from "node:net";
    const attempt = ([kind, place]) => new Promise((done) => {
      if (kind === "udp") return dgram.createSocket("udp4").unref().send("save", 0, 4, place, "127.0.0.1", done);
      net.connect(kind === "tcp" ? { port: place, host: "127.0.0.1" } : place, done).on("error", done);
    });
    export const probe = async () => void (await Promise.all(Object.entries(%s).map(attempt)));
"""
GAMES = {
    "python": lambda make, places, **settings: python(make("python"), f"def probe(ctx):{SYNC % places}", **settings),
    "node": lambda make, places, **settings: make("node").hold(NODE_SYNC % json.dumps(places), **settings),
    "python2": lambda make, places, **settings: make("command").probing(PYTHON2, SYNC % places, **settings),
}
GAMES["3.7"] = lambda make, places, **settings: GAMES["python"](make, places, python="3.7", **settings)


@pytest.mark.parametrize(
    "name",
    [
        "python",
        pytest.param("node", marks=NODE),
        pytest.param("python2", marks=LONG),
        pytest.param("3.7", marks=[LONG, pytest.mark.skipif(not HAS_OLD_PYTHON, reason="needs Python 3.7")]),
    ],
)
def test_a_service_is_reached_only_while_it_is_listed(guard, stage_of, services, name):
    stages = {}
    if name == "node":
        services.places.pop("abstract", None)  # Node 20 pads such a name, and so never finds it.

    def same_stage(runtime):
        return stages.get(runtime) or stages.setdefault(runtime, stage_of(runtime))

    GAMES[name](same_stage, services.places).value()
    assert services.reached() == set()
    GAMES[name](same_stage, services.places, ports=services.listing).value()
    assert services.reached() == set(services.places)


GODOT_SYNC = """
    var tcp = %(tcp)d
    var url = "http://127.0.0.1:" + str(tcp)
    var made := HTTPRequest.new()
    add_child(made)
    var scene = load("res://sync.tscn").instance()
    add_child(scene)
    var derived = load("res://sync.gd").new()
    add_child(derived)
    var own = TCP_Server.new()
    var port = 20000
    while own.listen(port, "127.0.0.1") != OK:
        port += 1
    return [
        StreamPeerTCP.new().connect_to_host("127.0.0.1", port),
        StreamPeerTCP.new().connect_to_host("127.0.0.1", tcp),
        HTTPClient.new().connect_to_host("http://127.0.0.1", tcp),
        WebSocketClient.new().connect_to_url("ws://127.0.0.1:" + str(tcp) + "/sync"),
        made.request(url + "/sync"),
        scene.request(url),
        derived.request(url),
        PacketPeerUDP.new().set_dest_address("127.0.0.1", %(udp)d),
        NetworkedMultiplayerENet.new().create_client("127.0.0.1", %(udp)d),
    ]
"""
LUA_SYNC = """
    local socket = require("socket")
    local own = socket.bind("127.0.0.1", 0)
    socket.connect("127.0.0.1", %(tcp)d)
    socket.tcp():connect("localhost", %(tcp)d)
    socket.udp():sendto("save", "127.0.0.1", %(udp)d)
    return socket.connect("127.0.0.1", (select(2, own:getsockname()))) ~= nil
"""


@LONG
@pytest.mark.needs("godot3-server")
@pytest.mark.parametrize("guard", ["worker"], indirect=True)
@pytest.mark.parametrize("listed", [False, True])
def test_godots_classes_ask_where_the_kernel_does_not(guard, stage_of, services, listed):
    files = {
        "sync.tscn": '[gd_scene format=2]\n[node name="Sync" type="HTTPRequest"]\n',
        "sync.gd": "extends HTTPRequest\n",
    }
    stage = stage_of("command").probing(GODOT, GODOT_SYNC % services.places, files, ports=services.listing * listed)
    cannot_connect = 25
    assert stage.value() == [0] + [0 if listed else cannot_connect] * 8
    assert bool(services.reached()) == listed


@pytest.mark.few(2)
@pytest.mark.needs("lua5.4")
@pytest.mark.parametrize("listed", [False, True])
def test_luasocket_is_held_too(guard, stage_of, services, listed):
    if subprocess.run(["lua5.4", "-l", "socket", "-e", ""], capture_output=True).returncode:
        pytest.skip("LuaSocket is not installed")
    assert stage_of("command").probing(LUA, LUA_SYNC % services.places, ports=services.listing * listed).value()
    assert services.reached() == ({"tcp", "udp"} if listed else set())


@pytest.mark.few(2)
@pytest.mark.parametrize("listed", [False, True])
def test_asyncio_is_held_too(guard, stage_of, services, listed):
    python(stage_of("python"), ASYNC_SYNC % services.places, ports=services.listing * listed).value()
    assert services.reached() == ({"tcp", "udp"} if listed else set())


def test_a_refusal_names_the_port_and_the_setting(guard, stage_of, services):
    port = services.places["tcp"]
    source = f"import socket\ndef probe(ctx): socket.create_connection(('127.0.0.1', {port}))"
    failure = python(stage_of("python"), source).failure()
    assert (
        f"port {port}, which the game did not open. To allow it, list it in `ports`" in failure.message + failure.output
    )


def test_a_python_game_reaches_its_childs_port(guard, stage_of):
    source = """
        import socket, subprocess, sys
        CHILD = '''
        import socket
        server = socket.create_server(("127.0.0.1", 0))
        print(server.getsockname()[1], flush=True)
        server.accept()[0].sendall(b"child")
        '''
        def probe(ctx):
            child = subprocess.Popen([sys.executable, "-c", CHILD], stdout=subprocess.PIPE)
            return socket.create_connection(("127.0.0.1", int(child.stdout.readline()))).recv(9).decode()
    """
    assert python(stage_of("python"), source).value() == "child"


def test_a_python_game_reaches_its_own_sockets(guard, stage_of):
    source = """
        import socket
        def probe(ctx):
            with socket.create_server(("127.0.0.1", 0)) as server:
                socket.create_connection(("127.0.0.1", server.getsockname()[1])).close()
            own = socket.socket(type=socket.SOCK_DGRAM)
            own.bind(("127.0.0.1", 0))
            socket.socket(type=socket.SOCK_DGRAM).sendto(b"own", own.getsockname())
            if hasattr(socket, "AF_UNIX"):
                with socket.create_server("own.socket", family=socket.AF_UNIX):
                    socket.socket(socket.AF_UNIX).connect("own.socket")
            return own.recv(9).decode()
    """
    assert python(stage_of("python"), source).value() == "own"


@NODE
def test_a_node_game_reaches_its_own_server(guard, stage_of):
    source = """
        import http from "node:http";
        import { once } from "node:events";
        export async function probe() {
          const server = http.createServer((_, response) => response.end("own")).listen(0);
          await once(server, "listening");
          return (await fetch(`http://localhost:${server.address().port}`)).text();
        }
    """
    assert stage_of("node").hold(source).value() == "own"


@LONG
@KERNEL
def test_multiprocessing_works(stage_of):
    source = """
        import multiprocessing
        def probe(ctx):
            with multiprocessing.Manager() as manager, multiprocessing.Pool(1) as pool:
                return [manager.list([1])[0], pool.apply(abs, [-2])]
    """
    assert python(stage_of("python"), source).value() == [1, 2]


@KERNEL
def test_another_launchs_port_is_not_the_games_own(stage_of):
    source = "import socket\nown = socket.create_server(('127.0.0.1', 0))\ndef probe(ctx): return own.getsockname()[1]"
    with python(stage_of("python"), source).launch() as other:
        source = f"import socket\ndef probe(ctx): socket.create_connection(('127.0.0.1', {other.value('probe')}))"
        assert "ConnectionRefusedError" in python(stage_of("python"), source).failure().message


@KERNEL
def test_every_way_to_send_a_datagram_is_lost_without_an_error(stage_of, services):
    source = f"""
        import ctypes, socket, struct
        def probe(ctx):
            client, place = socket.socket(type=socket.SOCK_DGRAM), ("127.0.0.1", {services.places["udp"]})
            address = struct.pack("H", socket.AF_INET) + struct.pack("!H4B8x", place[1], 127, 0, 0, 1)
            name = ctypes.create_string_buffer(address)
            message = ctypes.create_string_buffer(struct.pack("PI52x", ctypes.addressof(name), 16))
            several = ctypes.CDLL(None).sendmmsg(client.fileno(), message, 1, 0)
            return [client.sendto(b"save", place), client.sendmsg([b"sa", b"ved"], [], 0, place), several]
    """
    assert python(stage_of("python"), source).value() == [4, 5, 1]
    assert services.reached() == set()


@KERNEL
@pytest.mark.needs("curl")
@pytest.mark.parametrize(
    "runtime",
    [
        "python",
        pytest.param("node", marks=NODE),
        pytest.param("lua", marks=pytest.mark.needs("lua5.4")),
        pytest.param("godot", marks=[LONG, pytest.mark.needs("godot3-server")]),
        pytest.param("server", marks=[LONG, NODE, pytest.mark.needs("chromium")]),
    ],
)
def test_a_program_that_the_game_starts_is_held_too(stage_of, services, runtime):
    curl = "curl -s -m 1 --noproxy '*' -d save"
    tcp, unix = f"http://127.0.0.1:{services.places['tcp']}", services.places["unix"]
    line = f"{curl} {tcp}; echo $? > ~/status; {curl} --unix-socket {unix} {tcp}; true"
    command = json.dumps(line)
    # A listed port leaves a command without a network of its own.
    other = {"ports": [services.places["udp"]]}
    if runtime == "python":
        stage = python(stage_of("python"), f"import os\ndef probe(ctx): os.system({command})")
    elif runtime == "node":
        source = f'import {{ execSync }} from "node:child_process"; export function probe() {{ execSync({command}); }}'
        stage = stage_of("node").hold(source)
    elif runtime == "lua":
        stage = stage_of("command").probing(LUA, f"os.execute({command})", **other)
    elif runtime == "godot":
        body = 'OS.execute("sh", ["sync.sh"], true)'
        stage = stage_of("command").probing(GODOT, body, {"sync.sh": line}, **other)
    else:
        files = {"serve.js": 'require("http").createServer((_, out) => out.end("<p>")).listen(process.env.PORT)'}
        server = {"server": f"{line}; node serve.js"}
        stage = stage_of("browser").hold("export function probe() {}", files, browser=server)
    could_not_connect = b"7\n"
    assert (stage.saved("probe").files["home/status"], services.reached()) == (could_not_connect, set())


@NODE
@pytest.mark.skipif(not has_landlock(), reason="only Landlock confines child processes")
def test_a_node_games_child_cannot_write_outside(stage_of, tmp_path):
    source = dedent(f"""
        import {{ spawnSync }} from "node:child_process";
        export const probe = () => void spawnSync("sh", ["-c", "echo x > ~/own; echo x > {tmp_path}/real"]);
    """)
    assert list(stage_of("node").hold(source).saved("probe").files) == ["home/own"]
    assert not (tmp_path / "real").exists()


@pytest.mark.parametrize("entry", ["0", "65536", '"5432"', '"sync.socket"'])
def test_a_bad_port_is_named(tmp_path, entry):
    (tmp_path / "migrator.toml").write_text(f"ports = [80, {entry}]")
    with pytest.raises(UsageError, match=r"ports\[2\] is .*, but must be a port from 1 to 65535"):
        read_config(tmp_path)
