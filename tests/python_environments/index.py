"""A package index on loopback, with wheels that it makes itself."""

import hashlib
import io
import json
import tarfile
import threading
import zipfile
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def wheel(name, version, requires=(), tag="py3-none-any", code=""):
    """The file's name and its content."""
    info = f"{name}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    files = {
        f"{name}.py": f"version = {version!r}\n{code}",
        f"{info}/METADATA": metadata + "".join(f"Requires-Dist: {line}\n" for line in requires),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        f"{info}/RECORD": "",
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path, text in files.items():
            archive.writestr(zipfile.ZipInfo(path), text)
    return f"{name}-{version}-{tag}.whl", content.getvalue()


def source(name, version, builds_if):
    """A source package with a build back end of its own, which works where the expression is true."""
    built, content = wheel(name, version)
    files = {
        "PKG-INFO": f"Metadata-Version: 2.2\nName: {name}\nVersion: {version}\n",
        "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
        "backend.py": (
            "import pathlib, sys\n"
            "def build_wheel(folder, *args, **options):\n"
            f"    assert {builds_if}, 'no compiler'\n"
            f"    pathlib.Path(folder, {built!r}).write_bytes({content!r})\n"
            f"    return {built!r}\n"
        ),
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"{name}-{version}/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return f"{name}-{version}.tar.gz", packed.getvalue()


class Index(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/simple"
        self.files = {}
        self.requests = 0
        self.is_down = False
        self.login = None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def publish(self, file, day):
        self.files[file[0]] = (file[1], day and f"{day}T00:00:00Z")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        kind, name = self.path.partition("?")[0].strip("/").split("/")
        files = self.server.files
        listed = [
            {"filename": file, "url": f"/files/{file}", "hashes": {"sha256": hashlib.sha256(content).hexdigest()}}
            | ({"upload-time": time} if time else {})
            for file, (content, time) in files.items()
            if file.startswith(name + "-")
        ]
        if self.server.is_down:
            self.send_error(503)
        elif self.server.login and self.headers["Authorization"] != f"Basic {b64encode(self.server.login).decode()}":
            self.send_error(401)
        elif kind == "files" and name in files:
            self.answer(files[name][0], "application/octet-stream", "max-age=3600")
        elif listed:
            page = {"meta": {"api-version": "1.1"}, "name": name, "files": listed}
            self.answer(json.dumps(page).encode(), "application/vnd.pypi.simple.v1+json", "no-cache")
        else:
            self.send_error(404)

    do_HEAD = do_GET

    def answer(self, content, kind, caching):
        self.send_response(200)
        for header in {"Content-Type": kind, "Content-Length": len(content), "Cache-Control": caching}.items():
            self.send_header(*header)
        self.send_header("ETag", f'"{hash(content)}"')
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def log_message(self, *args):
        pass
