"""One cluster's trouble delays no other.

Nothing here is timed. The healthy cluster must change while the other still cannot answer.
"""

import threading
import time

from kit import PATIENCE, Case
from objects import hook_job

from tools.lab.cluster import closed_port, cluster_at


class TwoClusters(Case):
    def add_cluster(self, port: int) -> None:
        """Declares `far`, which sorts before `prod`, and which syncer never tires of awaiting."""
        self.far = f"{self.name}-far"
        self.setenv(SYNCER_SECRET_TOKEN=self.cluster.token)
        self.put("authority.crt", self.cluster.authority.read_text())
        far = cluster_at(port) | {"namespace": self.far, "readyTimeout": "1h"}
        self.settings(clusters={"far": far, "prod": {}})

    def await_word(self, word: str, namespace: str = "") -> None:
        where = namespace or self.name
        self.until(f"{word!r} in {where}", lambda: self.word("app", where) == word)

    def push(self, word: str) -> str:
        self.release("app", word=word)
        return self.publish()


class DeadCluster(TwoClusters):
    def setUp(self):
        super().setUp()
        self.add_cluster(self.enterContext(closed_port()))
        self.push("one")

    def test_sync_changes_the_healthy_cluster_while_it_waits(self):
        sync = self.start_sync()
        self.until("the install", lambda: self.revisions("app") == ["deployed"])
        self.assertIsNone(sync.poll())

    def test_the_agent_applies_commit_after_commit_to_the_healthy_cluster(self):
        self.agent()
        self.await_word("one")
        self.push("two")
        self.await_word("two")

    def test_the_agent_prunes_on_the_healthy_cluster_once_the_other_has_long_been_silent(self):
        self.release("old", clusters=["prod"])
        self.agent()
        self.until("the install", lambda: self.revisions("old") == ["deployed"])
        self.drop("old")
        time.sleep(15)
        self.publish()
        self.until("the pruning", lambda: not self.revisions("old"))

    def test_the_agent_goes_on_after_an_invalid_commit(self):
        agent = self.agent()
        self.await_word("one")
        self.release("app", noSuchKey=True)
        self.publish()
        self.until("the error", lambda: agent.status()["state"] == "error")
        self.push("two")
        self.await_word("two")

    def test_a_commit_with_no_work_stops_the_plan_before_it(self):
        def declare(**options) -> str:
            self.release("db", hook_job("db", "pre-install", ready="5s"), **options)
            self.release("app", dependsOn="db", **options)
            return self.publish()

        declare()
        agent = self.agent()
        self.until("the hook", lambda: self.find("jobs", "db"))
        commit = declare(suspend=True)
        self.until("the commit", lambda: agent.status()["commit"] == commit)
        self.until("the install", lambda: self.revisions("db") == ["deployed"])
        self.release("later")
        self.publish()
        self.until("the next install", lambda: self.revisions("later") == ["deployed"])
        self.assertEqual(self.revisions("app"), [])


class SlowCluster(TwoClusters):
    def setUp(self):
        super().setUp()
        self.relayed = self.relay()
        self.add_cluster(self.relayed.server_port)
        self.blocked = threading.Event()
        self.unblock = threading.Event()
        self.addCleanup(self.unblock.set)
        self.push("one")

    def block(self, part_of_path: str) -> None:
        def rule(method: str, path: str, body: bytes) -> None:
            if part_of_path in path:
                self.blocked.set()
                self.unblock.wait()

        self.relayed.rule = rule

    def expect_overtaken(self, word: str, far_word: str | None) -> None:
        self.until("a request to the slow cluster", self.blocked.is_set)
        self.await_word(word)
        self.assertEqual(self.word("app", self.far), far_word)

    def expect_one_sync_does_both(self) -> None:
        sync = self.start_sync()
        self.expect_overtaken("one", None)
        self.unblock.set()
        # It would be 1 had the sync gone on only by giving the slow cluster up.
        self.assertEqual(sync.wait(PATIENCE), 0, (self.directory / "background.log").read_text())
        self.assertEqual(self.revisions("app", self.far), ["deployed"])

    def test_sync_does_not_wait_for_a_cluster_that_is_slow_to_connect(self):
        self.block("/")
        self.expect_one_sync_does_both()

    def test_sync_does_not_wait_for_a_cluster_that_is_slow_to_list_its_releases(self):
        self.block("/secrets")
        self.expect_one_sync_does_both()

    def test_the_agent_does_not_wait_for_a_cluster_that_turns_slow(self):
        agent = self.agent()
        agent.await_applied(self.publish(), PATIENCE)
        self.block("/secrets")
        self.until("a request to the slow cluster", self.blocked.is_set)
        for word in ("two", "three"):
            commit = self.push(word)
            self.expect_overtaken(word, "one")

        self.unblock.set()

        agent.await_applied(commit, PATIENCE)
        self.assertEqual(self.word("app", self.far), "three")
        # One would have failed had the agent gone on only by giving the slow cluster up.
        rollouts = self.syncer("history").json["rollouts"]
        self.assertEqual([it for it in rollouts if it["state"] == "failed"], [])

    def make_late(self, on_record_write) -> None:
        def rule(method: str, path: str, body: bytes) -> int | None:
            if "/secrets?limit=" in path:
                time.sleep(2)
            return on_record_write() if b"record.json.gz" in body else None

        self.relayed.rule = rule

    def test_the_agent_does_not_wait_for_the_sync_record_of_a_late_cluster(self):
        def hang() -> None:
            self.blocked.set()
            self.unblock.wait()

        self.make_late(hang)
        agent = self.agent()
        self.until("a write of the late cluster's record", self.blocked.is_set)
        commit = self.push("two")
        self.await_word("two")

        self.unblock.set()

        agent.await_applied(commit, PATIENCE)
        # The first commit's job was still waiting, and must not start now.
        self.assertEqual(self.revisions("app", self.far), ["deployed"])
        self.assertEqual(self.word("app", self.far), "two")
        # It would say so had the agent gone on only by giving the write up.
        self.assertNotIn("sync record", (self.directory / "agent/agent.log").read_text())

    def test_the_agent_tells_of_a_late_clusters_record_that_cannot_be_written(self):
        def refuse() -> int:
            time.sleep(1)
            return 403

        agent = self.agent()
        agent.await_applied(self.publish(), PATIENCE)
        self.make_late(refuse)
        self.release("app", protect=True)
        self.publish()

        self.until("the error", lambda: "answered 403" in str(agent.status()["errors"]))


class SlowLease(Case):
    def test_a_cluster_whose_lease_requests_take_seconds_is_synced(self):
        delayed = []

        def delay(method: str, path: str, body: bytes) -> None:
            if "/leases" in path:
                delayed.append(method)
                time.sleep(4.5)

        relay = self.relay()
        relay.rule = delay
        self.release("app")

        self.expect(self.sync(f"--kubeconfig={relay.kubeconfig}").step("app"), result="ok")

        self.assertIn("POST", delayed)
        self.assertEqual(self.revisions("app"), ["deployed"])
