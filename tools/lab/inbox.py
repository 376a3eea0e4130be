"""Stands in for whatever --notify-url names."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer

from tools.lab.cluster import Json


class Inbox(HTTPServer):
    """Keeps the notifications that are sent to `flag`."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _InboxHandler)
        self.received: list[Json] = []
        self.flag = f"--notify-url=http://127.0.0.1:{self.server_port}/"


class _InboxHandler(BaseHTTPRequestHandler):
    server: Inbox

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append(json.loads(body))
        self.send_response(204)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass
