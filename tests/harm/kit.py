"""A test case that has a project of its own on the shared control plane."""

import json
import os
import secrets
import shutil
import subprocess
import tempfile
import threading
import unittest
from collections.abc import Callable
from dataclasses import dataclass
from http.server import HTTPServer
from pathlib import Path
from typing import Any, TypeVar

from tools.lab.agent import Agent
from tools.lab.api_relay import ApiRelay
from tools.lab.cluster import Cluster, Json
from tools.lab.inbox import Inbox
from tools.lab.repository import Repository
from tools.lab.sandbox import LabError, Sandbox, await_value

T = TypeVar("T")

# Only a test that is about to fail waits this long.
PATIENCE = 60

# In every chart. The ConfigMap shows which commit is live. `refused` fails helm at once, where a
# workload that never gets ready would cost a timeout.
MARKER = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  word: {{ .Values.word | default "none" | quote }}
  operation: {{ ternary "install" "upgrade" .Release.IsInstall }}
{{- if .Values.refused }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-refused
data:
  not a valid key: ""
{{- end }}
"""


def helm_program(major: int) -> Path:
    return Path(os.environ[{3: "SYNCER_DEV_HELM3", 4: "SYNCER_DEV_TOOLS"}[major]], "bin/helm")


def template(content: Json | str) -> str:
    """Has helm print an object as block YAML, which is what real charts leave in its records."""
    if isinstance(content, str):
        return content
    return "{{ fromJson `" + json.dumps(content) + "` | toYaml }}\n"


def warnings_of(step: Json) -> list[tuple[str, str]]:
    """Leaves out `lock-behind`, since these projects have no lockfile."""
    found = [(warning["code"], warning["message"]) for warning in step["warnings"]]
    return [warning for warning in found if warning[0] != "lock-behind"]


def codes_of(step: Json) -> list[str]:
    return [code for code, _ in warnings_of(step)]


@dataclass(frozen=True)
class Output:
    code: int
    stdout: str
    log: str

    @property
    def text(self) -> str:
        return self.stdout + self.log

    @property
    def json(self) -> Json:
        document: Json = json.loads(self.stdout)
        return document

    def step(self, name: str, cluster: str = "prod") -> Json:
        """`name` may have its namespace in front."""
        found: list[Json] = [
            step
            for step in self.json["releases"]
            if step["id"].startswith(f"{cluster}/") and step["id"].endswith(f"/{name}")
        ]
        if len(found) != 1:
            raise AssertionError(f"{len(found)} releases match {name} on {cluster}:\n{self.text}")
        return found[0]


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.terminate()
    try:
        process.wait(5)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


class Case(unittest.TestCase):
    """`name` names the project, and the namespace of its releases and state.

    Its cluster is `prod`, and `group` is for its CRDs.
    """

    helm_major = 4
    maxDiff = None
    patience = PATIENCE

    def control_plane(self, build: Path) -> Path:
        return build / "lab/first"

    def setUp(self) -> None:
        build = Path(os.environ["SYNCER_BUILD"])
        control_plane = self.control_plane(build)
        if not (control_plane / "kubeconfig").exists():
            raise LabError(f"there is no control plane in {control_plane}; use scripts/test")
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.directory / "cluster").symlink_to(control_plane)
        self.sandbox = Sandbox.create(self.directory, build)
        self.use_helm(self.helm_major)
        self.cluster = Cluster(self.sandbox)
        self.repository = Repository(self.sandbox)
        self.tree = self.repository.tree
        self.repo_flag = f"--repo={self.repository.remote}"
        self.name = f"harm-{secrets.token_hex(4)}"
        self.group = f"{self.name}.example.com"
        self.settings()

    def setenv(self, **variables: str) -> None:
        self.sandbox = self.sandbox.with_env(**variables)

    def use_helm(self, major: int) -> None:
        self.helm_major = major
        self.setenv(SYNCER_HELM=str(helm_program(major)))

    # The project

    def put(self, path: str, content: Json | str | None) -> None:
        text = json.dumps(content) + "\n" if isinstance(content, dict) else content
        self.repository.put({path: text})

    def settings(self, **keys: Any) -> None:
        basics = {"version": 1, "name": self.name, "stateNamespace": self.name}
        # Helm polls while it waits, which would be most of a test's time.
        defaults = {"namespace": self.name, "wait": False, "timeout": f"{PATIENCE}s"}
        self.put("syncer.yaml", basics | {"defaults": defaults, "clusters": {"prod": {}}} | keys)

    def chart(self, name: str, *objects: Json | str) -> Path:
        """Writes the chart anew, with `MARKER` and these objects or templates."""
        directory = self.tree / "charts" / name
        shutil.rmtree(directory, ignore_errors=True)
        self.put(
            f"charts/{name}/Chart.yaml", {"apiVersion": "v2", "name": name, "version": "1.0.0"}
        )
        for index, content in enumerate((MARKER, *objects)):
            self.put(f"charts/{name}/templates/{index}.yaml", template(content))
        return directory

    def release(self, stem: str, *objects: Json | str, word: str = "one", **options: Any) -> None:
        """Declares a release with a chart of its own. `stem` names both, and their files."""
        self.chart(stem, *objects)
        basics = {"name": stem, "chart": f"../charts/{stem}", "setString": {"word": word}}
        self.put(f"releases/{stem}.yaml", basics | options)

    def drop(self, *stems: str) -> None:
        for stem in stems:
            self.put(f"releases/{stem}.yaml", None)

    def publish(self) -> str:
        """Commits the tree if it has changed, so that a second sync meets the same commit."""
        if self.repository.git("status", "--porcelain"):
            return self.repository.publish("Change the project")
        return self.repository.git("rev-parse", "HEAD")

    def id(self, release: str) -> str:
        return f"prod/{self.name}/{release}"

    # Programs

    def execute(self, *command: str | Path, code: int | None = 0) -> Output:
        """Runs in the working tree, and fails the test on an exit code other than `code`."""
        done = subprocess.run(
            command,
            cwd=self.tree,
            env=self.sandbox.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=2 * self.patience,
        )
        if code not in (None, done.returncode):
            self.fail(
                f"`{' '.join(map(str, command))}` exited with {done.returncode}, not {code}:\n"
                f"{done.stderr[-3000:]}{done.stdout[:3000]}"
            )
        return Output(done.returncode, done.stdout, done.stderr)

    def syncer(self, *arguments: str, code: int | None = 0, output: str = "json") -> Output:
        return self.execute(self.sandbox.syncer, *arguments, f"--output={output}", code=code)

    def plan(self, *arguments: str, code: int = 0) -> Output:
        return self.syncer("plan", *arguments, code=code)

    def apply(self, *arguments: str, code: int = 0) -> Output:
        return self.syncer("apply", "--yes", *arguments, code=code)

    def sync(self, *arguments: str, code: int | None = 0) -> Output:
        self.publish()
        return self.syncer("sync", self.repo_flag, *arguments, code=code)

    def helm(self, *arguments: str | Path, code: int = 0, major: int = 0) -> str:
        """Helm as a person runs it."""
        program = helm_program(major or self.helm_major)
        return self.execute(program, *arguments, f"--namespace={self.name}", code=code).stdout

    def kubectl(self, *arguments: str) -> None:
        self.execute("kubectl", f"--namespace={self.name}", *arguments)

    def start(self, *command: str | Path) -> "subprocess.Popen[bytes]":
        process = self.sandbox.start(command, self.directory / "background.log")
        self.addCleanup(_stop, process)
        return process

    def start_sync(self) -> "subprocess.Popen[bytes]":
        self.publish()
        return self.start(self.sandbox.syncer, "sync", self.repo_flag, "--grace-period=1s")

    def interrupt_sync(self, what: str, probe: Callable[[], object]) -> None:
        """Has a sync kill its helm as soon as `probe` holds."""
        process = self.start_sync()
        self.until(what, probe)
        process.terminate()
        process.wait(PATIENCE)

    def agent(self, *flags: str, interval: str = "1s") -> Agent:
        self.publish()
        flags = (self.repo_flag, f"--interval={interval}", "--grace-period=1s", *flags)
        return self.enterContext(Agent(self.sandbox, self.directory / "agent", flags))

    def _serve(self, server: HTTPServer) -> None:
        self.enterContext(server)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        self.addCleanup(server.shutdown)

    def inbox(self) -> Inbox:
        inbox = Inbox()
        self._serve(inbox)
        return inbox

    def relay(self) -> ApiRelay:
        relay = ApiRelay(self.cluster, self.directory / "relay.kubeconfig")
        self._serve(relay)
        return relay

    def until(self, what: str, probe: Callable[[], T | None]) -> T:
        try:
            return await_value(what, probe, self.patience)
        except LabError as error:
            files = (self.directory / name for name in ("background.log", "agent/agent.log"))
            logs = "".join(file.read_text()[-3000:] for file in files if file.exists())
            raise AssertionError(f"{error}. The logs end:\n{logs}") from None

    # The cluster

    def path(self, resource: str, namespace: str = "") -> str:
        if resource == "namespaces":
            return "/api/v1/namespaces"
        if resource == "customresourcedefinitions":
            return f"/apis/apiextensions.k8s.io/v1/{resource}"
        groups = {"deployments": "apps", "statefulsets": "apps", "jobs": "batch"}
        group = (groups | {"widgets": self.group}).get(resource)
        root = f"/apis/{group}/v1" if group else "/api/v1"
        return f"{root}/namespaces/{namespace or self.name}/{resource}"

    def find(self, resource: str, name: str, namespace: str = "") -> Json | None:
        """An object that is being deleted counts as gone, since no controller finishes that."""
        path = f"{self.path(resource, namespace)}?fieldSelector=metadata.name={name}"
        items: list[Json] = self.cluster.get(path)["items"]
        return next((it for it in items if "deletionTimestamp" not in it["metadata"]), None)

    def live(self, resource: str, name: str, namespace: str = "") -> Json:
        found = self.find(resource, name, namespace)
        if found is None:
            self.fail(f"{resource}/{name} is gone")
        return found

    def uid(self, resource: str, name: str) -> str:
        """Tells an object that stayed from one that was deleted and made again."""
        return str(self.live(resource, name)["metadata"]["uid"])

    def create(self, resource: str, content: Json) -> Json:
        created: Json = json.loads(self.cluster.send("POST", self.path(resource), content))
        return created

    def define(self, crd: Json) -> None:
        self.create("customresourcedefinitions", crd)
        self.until("the CRD to be served", lambda: self.serves(crd["spec"]["names"]["kind"]))

    def serves(self, kind: str) -> bool:
        try:
            resources = self.cluster.get(f"/apis/{self.group}/v1")["resources"]
        except LabError as error:
            if ": 404 " not in str(error):
                raise
            return False
        return any(resource["kind"] == kind for resource in resources)

    def word(self, release: str, namespace: str = "") -> str | None:
        marker = self.find("configmaps", release, namespace)
        return marker["data"]["word"] if marker else None

    def revisions(self, release: str, namespace: str = "") -> list[str]:
        """The status of each revision that helm has stored, oldest first."""
        stored = self.cluster.items(self.path("secrets", namespace), f"owner=helm,name={release}")
        labels = [secret["metadata"]["labels"] for secret in stored]
        return [each["status"] for each in sorted(labels, key=lambda each: int(each["version"]))]

    def expect(self, found: Json, **fields: object) -> None:
        self.assertEqual({key: found.get(key) for key in fields}, fields, json.dumps(found))
