"""Serves a directory over HTTPS on a free loopback port, and prints the address.

Usage: https_server.py DIR CERTIFICATE KEY TOKEN_FILE

DIR/repo is a git repository, which takes the token as its password. A POST to /notify is logged.
"""

import base64
import functools
import os
import ssl
import subprocess
import sys
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

DIRECTORY, CERTIFICATE, KEY, TOKEN_FILE = sys.argv[1:]
LOGIN = b"x-access-token:" + Path(TOKEN_FILE).read_bytes().strip()


class Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        if self.path.startswith("/repo/"):
            self.serve_git(b"")
        else:
            super().do_GET()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/notify":
            self.reply(200, {})
        else:
            self.serve_git(body)

    def serve_git(self, request: bytes) -> None:
        if self.headers["Authorization"] != "Basic " + base64.b64encode(LOGIN).decode():
            self.reply(401, {"WWW-Authenticate": 'Basic realm="git"'})
            return
        path, _, query = self.path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": os.path.abspath(DIRECTORY),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        output = subprocess.check_output(
            ["git", "http-backend"], input=request, env=os.environ | variables
        )
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.reply(int(headers.pop("Status", "200")[:3]), headers, body)

    def reply(self, status: int, headers: dict[str, str], body: bytes = b"") -> None:
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def main() -> None:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(CERTIFICATE, KEY)
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=DIRECTORY))
    server.socket = context.wrap_socket(
        server.socket, server_side=True, do_handshake_on_connect=False
    )
    print(f"127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
