import http.server
import io
import json
import tarfile
import threading
from base64 import b64encode
from hashlib import sha512

import pytest

from migrator.runtimes.processes import Supervisor
from migrator.runtimes.protocol import Context
from tests.javascript.stage import Stage

NODE, CHROMIUM = pytest.mark.needs("node"), pytest.mark.needs("chromium")
PUBLISHED = {"1.0.0": "2026-01-01T00:00:00Z", "1.1.0": "2026-02-01T00:00:00Z", "1.2.0": "2026-04-01T00:00:00Z"}


@pytest.fixture(scope="session")
def stages(tmp_path_factory):
    """One stage for each runtime, so that the tests share a browser as a run's launches do."""
    supervisor, cache, made = Supervisor(), tmp_path_factory.mktemp("cache"), {}

    def stage(name):
        if name not in made:
            made[name] = Stage(name, Context(cache, supervisor, 60, fork=False))
        return made[name]

    yield stage
    for each in made.values():
        each.close()
    supervisor.close()


@pytest.fixture
def node(stages):
    return stages("node")


@pytest.fixture
def browser(stages):
    return stages("browser")


@pytest.fixture(
    params=[
        pytest.param("realm", marks=NODE),
        pytest.param("process", marks=NODE),
        pytest.param("page", marks=CHROMIUM),
    ]
)
def anywhere(request, stages):
    """Holds an adapter in each of the three places where one can run."""

    def hold(adapter):
        stage = stages("browser" if request.param == "page" else "node")
        return stage.hold(adapter + ("\nprocess;" if request.param == "process" else ""))

    return hold


@pytest.fixture
def own_server():
    """Answers with what is in `pages`, and notes each path in `asked`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            if self.path in server.down:
                return self.send_error(503)
            if server.login and self.headers["authorization"] != server.login:
                return self.send_error(401)
            self.send_response(200 if self.path in server.pages else 404)
            self.send_header("content-length", len(server.pages.get(self.path, b"")))
            self.send_header("access-control-allow-origin", "*")
            self.end_headers()
            return self.wfile.write(server.pages.get(self.path, b""))

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.pages, server.login = [], {"/": b"hello"}, None
        server.down = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def registry(own_server, monkeypatch):
    versions = {}
    for version in PUBLISHED:
        manifest = {"name": "dice", "version": version}
        files = {
            "package.json": json.dumps(manifest),
            "index.js": f'module.exports = "{version}";',
            "page.js": "var dice = 6;",
        }
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            for name, text in files.items():
                entry = tarfile.TarInfo(f"package/{name}")
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text.encode()))
        path, integrity = f"/dice/-/dice-{version}.tgz", b64encode(sha512(packed.getvalue()).digest()).decode()
        own_server.pages[path] = packed.getvalue()
        versions[version] = manifest | {"dist": {"tarball": own_server.url + path, "integrity": f"sha512-{integrity}"}}
    listing = {"name": "dice", "versions": versions, "time": PUBLISHED, "dist-tags": {"latest": "1.2.0"}}
    own_server.pages["/dice"] = json.dumps(listing).encode()
    monkeypatch.setenv("npm_config_registry", own_server.url)
    return own_server
