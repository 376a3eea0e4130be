"""A throwaway control plane, and requests to its API server."""

import http.client
import json
import re
import socket
import ssl
import subprocess
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from tools.lab.sandbox import ROOT, LabError, Sandbox

SCRIPT = ROOT / "scripts/lib/control-plane"

Json = dict[str, Any]


class Cluster:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self.directory = sandbox.directory / "cluster"
        self.authority = self.directory / "certs/apiserver.crt"
        self.token = (self.directory / "tokens.csv").read_text().split(",")[0]
        self.port = int(self._argument("--secure-port"))
        self.etcd_port = int(self._argument("--etcd-servers").rpartition(":")[2])
        self._tls = ssl.create_default_context(cafile=self.authority)
        self._of_thread = threading.local()

    def _argument(self, flag: str) -> str:
        arguments = (self.directory / "apiserver.args").read_text().splitlines()
        return arguments[arguments.index(flag) + 1]

    def restart_api_server(self) -> None:
        self._sandbox.run(SCRIPT, "restart", self.directory)

    def send(self, method: str, path: str, body: Json | None = None) -> bytes:
        """Raises LabError if the server is down or refuses."""
        if not hasattr(self._of_thread, "connection"):
            self._of_thread.connection = http.client.HTTPSConnection(
                "127.0.0.1", self.port, context=self._tls, timeout=120
            )
        connection: http.client.HTTPSConnection = self._of_thread.connection
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        # A kept connection may have gone stale, which only using it shows.
        for is_last in (connection.sock is None, True):
            try:
                connection.request(
                    method, path, json.dumps(body).encode() if body else None, headers
                )
                reply = connection.getresponse()
                content = reply.read()
                break
            except (OSError, http.client.HTTPException) as error:
                connection.close()
                if is_last:
                    raise LabError(f"{method} {path}: {error!r}") from error
        if reply.status >= 300:
            raise LabError(f"{method} {path}: {reply.status} {content[:300]!r}")
        return content

    def get(self, path: str) -> Json:
        found: Json = json.loads(self.send("GET", path))
        return found

    def items(self, path: str, selector: str = "") -> list[Json]:
        return list(self.get(f"{path}?{urlencode({'labelSelector': selector})}")["items"])

    def create_namespace(self, name: str) -> None:
        self.send("POST", "/api/v1/namespaces", {"metadata": {"name": name}})

    def reads(self) -> int:
        """How many GETs and LISTs of objects the server has answered, by its own count."""
        pattern = r'^apiserver_request_total\{.*resource="\w.*verb="(?:GET|LIST)".*\} (\S+)$'
        metrics = self.send("GET", "/metrics").decode()
        return round(sum(map(float, re.findall(pattern, metrics, re.MULTILINE))))


@contextmanager
def closed_port() -> Iterator[int]:
    """Bound, so that nobody else gets it, but not listening."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def cluster_at(port: int) -> Json:
    """An entry of `clusters` in syncer.yaml. The project must hold authority.crt."""
    return {
        "server": f"https://127.0.0.1:{port}",
        "token": {"env": "SYNCER_SECRET_TOKEN"},
        "caFile": "authority.crt",
    }


def stop_control_plane(directory: Path) -> None:
    """Takes the directory of its sandbox."""
    subprocess.run([SCRIPT, "down", directory / "cluster"], check=True)


def start_control_plane(sandbox: Sandbox, cleanup: ExitStack, *, node: bool) -> Cluster:
    """With `node`, syncer-lab marks workloads ready."""
    cleanup.callback(stop_control_plane, sandbox.directory)
    lab = [sandbox.binaries / "syncer-lab"] if node else []
    sandbox.run(SCRIPT, "up", sandbox.directory / "cluster", *lab)
    return Cluster(sandbox)
