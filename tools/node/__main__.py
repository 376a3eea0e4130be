"""What scripts/real-node runs inside its network namespace."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tools.lab.cluster import SCRIPT, Cluster, stop_control_plane
from tools.lab.sandbox import Command, LabError, Sandbox, await_value, run_main, write
from tools.node.images import REGISTRY_PORT, push_images
from tools.node.machine import NODE_ADDRESS, Machine

# On a busy machine, emulation is many times slower than usual.
_PATIENCE = 600


class Servers:
    def __init__(self, sandbox: Sandbox, cleanup: ExitStack) -> None:
        self._sandbox = sandbox
        self._cleanup = cleanup
        self._running: dict[Path, subprocess.Popen[bytes]] = {}

    def start(self, name: str, command: Command) -> None:
        log = self._sandbox.directory / f"{name}.log"
        process = self._running[log] = self._sandbox.start(command, log)
        self._cleanup.callback(process.wait)
        self._cleanup.callback(process.kill)

    def expect_running(self) -> None:
        for log, process in self._running.items():
            if process.poll() is not None:
                end = log.read_text(errors="replace")[-3000:]
                raise LabError(f"the {log.stem} has stopped. The end of its log:\n{end}")


def start_controllers(servers: Servers, cluster: Cluster) -> None:
    common = (
        f"--kubeconfig={cluster.directory}/kubeconfig",
        *("--secure-port=0", "--leader-elect=false"),
    )
    servers.start("scheduler", ["kube-scheduler", *common])
    servers.start(
        "controllers",
        [
            *("kube-controller-manager", *common, f"--root-ca-file={cluster.authority}"),
            # A node that is merely slow must not lose its pods.
            "--controllers=*,-node-lifecycle-controller",
        ],
    )


def start_registry(servers: Servers, machine: Machine, directory: Path) -> None:
    settings = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(directory / "registry")}},
        "http": {"addr": f"127.0.0.1:{REGISTRY_PORT}", "relativeurls": True},
    }
    file = write(directory / "registry.json", json.dumps(settings))
    servers.start("registry", machine.on_host("docker-registry", "serve", file))

    def listens() -> bool:
        servers.expect_running()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", REGISTRY_PORT)) == 0

    await_value("the registry", listens, _PATIENCE)
    push_images(machine.busybox)


def await_node(servers: Servers, cluster: Cluster, sandbox: Sandbox) -> None:
    def is_ready() -> bool:
        servers.expect_running()
        return any(
            (condition["type"], condition["status"]) == ("Ready", "True")
            for node in cluster.items("/api/v1/nodes")
            for condition in node["status"].get("conditions", [])
        )

    await_value("the node to be ready", is_ready, _PATIENCE, pause=0.5)
    # The controller that would do this is off.
    sandbox.run("kubectl", "patch", "node/node", "--patch", '{"spec": {"taints": []}}')


def main() -> int:
    host, guest, *command = sys.argv[1:]
    if [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))]:
        raise LabError("this is not a network namespace of its own; use scripts/real-node")
    with ExitStack() as cleanup:
        directory = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="syncer-node.")))
        kubeconfig = str(directory / "cluster/kubeconfig")
        variables = {"PATH": os.environ["PATH"], "HOME": str(directory), "KUBECONFIG": kubeconfig}
        sandbox = Sandbox(directory, directory, variables)
        machine = Machine(directory, Path(host), Path(guest))
        sandbox.run(*machine.on_host("ip", "link", "set", "lo", "up"))
        # The emulator passes any other source address on, and the node would take it for its own.
        route = ("local", NODE_ADDRESS, "dev", "lo", "src", "127.0.0.1")
        sandbox.run(*machine.on_host("ip", "route", "add", *route))

        cleanup.callback(stop_control_plane, directory)
        sandbox.run(SCRIPT, "up", directory / "cluster", "--real")
        cluster, servers = Cluster(sandbox), Servers(sandbox, cleanup)
        servers.start("machine", machine.prepare(cluster))
        start_controllers(servers, cluster)
        start_registry(servers, machine, directory)
        await_node(servers, cluster, sandbox)

        found = {"KUBECONFIG": kubeconfig, "SYNCER_REAL_NODE": str(directory)}
        user = cleanup.enter_context(subprocess.Popen(command, env=os.environ | found))
        cleanup.callback(user.terminate)
        return user.wait()


run_main(main)
