"""syncer's own image and chart, in real pods."""

import json
import shutil
import subprocess

from real import RealCase

from tools.lab.git_server import git_server
from tools.lab.sandbox import ROOT
from tools.node.images import REGISTRY_PORT
from tools.node.machine import HOST_ADDRESS


class OwnChart(RealCase):
    patience = 900

    def setUp(self):
        super().setUp()
        self.push_image()
        port = self.enterContext(git_server(self.sandbox, self.repository.remote)).server_port
        self.values = {
            "image": {"repository": "registry.example.com/syncer", "tag": "test"},
            "repo": {"url": f"http://{HOST_ADDRESS}:{port}/project.git"},
            "agent": {"interval": "5s"},
            "gracePeriodSeconds": 120,
        }
        shutil.copytree(ROOT / "packaging/chart/syncer", self.tree / "charts/syncer")

    def push_image(self) -> None:
        image = ("--push", f"127.0.0.1:{REGISTRY_PORT}/syncer:test")
        flags = ("--bin", self.sandbox.binaries, "--out", self.directory / "image")
        # The script needs the tools that it has installed, which the sandbox's home lacks.
        subprocess.run(
            [ROOT / "scripts/image", *flags, *image, "--", "--dest-tls-verify=false"], check=True
        )

    def declare_syncer(self, **more) -> None:
        release = {"name": "syncer", "chart": "../charts/syncer", "values": self.values | more}
        self.put("releases/syncer.yaml", release | {"wait": True, "timeout": f"{self.patience}s"})

    def pods(self) -> dict[str, dict]:
        found = self.cluster.items(self.path("pods"))
        return {
            it["metadata"]["name"]: it for it in found if "deletionTimestamp" not in it["metadata"]
        }

    def leader(self) -> str:
        path = f"/apis/coordination.k8s.io/v1/namespaces/{self.name}/leases/syncer.{self.name}.prod"
        holder = self.cluster.get(path)["spec"].get("holderIdentity") or ""
        return next((name for name in self.pods() if holder.startswith(name)), "")

    def expect_deployed(self, word: str) -> None:
        self.release("app", word=word)
        self.publish()
        self.until(f"a pod to deploy {word!r}", lambda: self.word("app") == word)

    def test_the_agents_pass_their_probes_fail_over_and_upgrade_themselves(self):
        self.declare_syncer()
        self.expect(self.sync().step("syncer")["health"], state="healthy")
        self.assertEqual(len(self.pods()), 2)
        self.expect_deployed("one")

        first = self.until("a leader", self.leader)
        self.kubectl("delete", "pod", first, "--wait=false")
        self.until("another leader", lambda: self.leader() not in ("", first))
        self.expect_deployed("two")

        self.declare_syncer(podLabels={"edition": "second"})
        self.publish()

        def editions() -> list[str]:
            return [pod["metadata"]["labels"].get("edition") for pod in self.pods().values()]

        self.until("the new pods", lambda: editions() == ["second"] * 2)
        self.expect_deployed("three")
        self.assertEqual(self.revisions("syncer"), ["superseded", "deployed"])
        statuses = [it for pod in self.pods().values() for it in pod["status"]["containerStatuses"]]
        self.assertEqual([it["restartCount"] for it in statuses], [0, 0], json.dumps(statuses))

    def test_the_cron_job_syncs(self):
        self.declare_syncer(mode="cronjob", cronjob={"schedule": "* * * * *"})
        self.sync()
        self.expect_deployed("one")
        self.until(
            "a run to succeed",
            lambda: self.cluster.get(f"/apis/batch/v1/namespaces/{self.name}/cronjobs/syncer")[
                "status"
            ].get("lastSuccessfulTime"),
        )
