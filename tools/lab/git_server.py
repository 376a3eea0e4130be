"""Serves a repository over git's smart HTTP protocol on loopback, with outages on demand."""

import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Literal

from tools.lab.sandbox import Sandbox

Outage = Literal["503", "404", "hang-up"]
OUTAGES: tuple[Outage, ...] = ("503", "404", "hang-up")


class GitServer(ThreadingHTTPServer):
    def __init__(self, sandbox: Sandbox, repository: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self._sandbox = sandbox
        self._repository = repository
        self.url = f"http://127.0.0.1:{self.server_port}/project.git"
        self.outage: Outage | None = None
        self.refused = 0

    def upload_pack(self, request: bytes, *flags: str) -> bytes:
        command = ["git", "upload-pack", "--stateless-rpc", *flags, str(self._repository)]
        # Its status says nothing: it fails when a shallow fetch's first request ends.
        done = subprocess.run(command, input=request, env=self._sandbox.env, capture_output=True)
        return done.stdout

    def handle_error(self, request: object, client_address: object) -> None:
        """Clients are killed in mid-request all the time."""


class _Handler(BaseHTTPRequestHandler):
    server: GitServer

    def do_GET(self) -> None:
        if self._is_up():
            refs = self.server.upload_pack(b"", "--advertise-refs")
            self._answer("advertisement", b"001e# service=git-upload-pack\n0000" + refs)

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"]))
        if self._is_up():
            self._answer("result", self.server.upload_pack(request))

    def _is_up(self) -> bool:
        outage = self.server.outage
        if outage is None:
            return True
        self.server.refused += 1
        if outage != "hang-up":
            self.send_error(int(outage))
        return False

    def _answer(self, kind: str, body: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", f"application/x-git-upload-pack-{kind}")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def git_server(sandbox: Sandbox, repository: Path) -> Iterator[GitServer]:
    with GitServer(sandbox, repository) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
