"""Whatever helm, a person or the cluster leaves behind, a sync converges with no help."""

import shutil
import time

from kit import PATIENCE, Case, helm_program
from objects import crd, deployment, hook_job, make


class KilledHook(Case):
    def declare(self, word: str, ready: str = "0s") -> None:
        # Without before-hook-creation, helm never clears away the Job of a killed run.
        job = hook_job("migrate", "pre-upgrade", ready, f"job:{word}", "hook-succeeded,hook-failed")
        self.release("app", job, word=word)

    def setUp(self):
        super().setUp()
        self.declare("one")
        self.sync()
        self.declare("two", "never")

    def expect_converged(self) -> None:
        self.assertEqual(self.word("app"), "three")
        self.assertEqual(self.revisions("app"), ["superseded", "failed", "deployed"])
        self.assertIsNone(self.find("jobs", "migrate"))


class KilledHookUnderHelm4(KilledHook):
    def test_the_agent_replaces_the_job_of_an_upgrade_that_a_commit_superseded(self):
        agent = self.agent()
        self.until("the hook to run", lambda: self.find("jobs", "migrate"))
        self.declare("three")
        commit = self.publish()

        def outcome():
            status = agent.status()
            is_over = status["appliedCommit"] == commit
            return status if is_over or status["releases"][0]["reason"] == "backing-off" else None

        self.expect(self.until("the commit's outcome", outcome), appliedCommit=commit)
        self.expect_converged()


class LostReply(KilledHook):
    def test_settling_a_revision_survives_an_error_for_a_write_that_was_made(self):
        process = self.start_sync()
        self.until("the hook to run", lambda: self.find("jobs", "migrate"))
        relay, denied = self.relay(), []

        def deny_once(method, path, body):
            if method == "PUT" and path.endswith(".app.v2") and not denied:
                denied.append(path)
                return 503
            return None

        process.kill()
        process.wait()
        self.kubectl("delete", "lease", "--all")
        relay.rule_after = deny_once
        self.setenv(KUBECONFIG=str(relay.kubeconfig))
        self.declare("three")
        self.sync()
        self.assertEqual(len(denied), 1)
        self.expect_converged()


class KilledHookUnderHelm3(KilledHook):
    helm_major = 3

    def test_a_sync_replaces_the_job_of_an_interrupted_upgrade(self):
        self.interrupt_sync("the hook to run", lambda: self.find("jobs", "migrate"))
        self.declare("three")
        self.sync()
        self.expect_converged()


class AnothersHook(Case):
    helm_major = 3

    def test_an_older_job_of_the_same_name_is_deleted_only_once_it_has_ended(self):
        self.kubectl("create", "namespace", self.name)
        uid = self.create("jobs", hook_job("migrate", "pre-install", "never"))["metadata"]["uid"]
        time.sleep(1)  # Ages are in whole seconds.
        self.release("app", hook_job("migrate", "pre-install", delete="hook-succeeded"))
        for _ in range(2):
            hint = f"kubectl delete jobs.batch migrate -n {self.name}"
            self.assertIn(hint, self.apply(code=1).text)
        self.assertEqual(self.uid("jobs", "migrate"), uid)

        self.kubectl("annotate", "job", "migrate", "--overwrite", "lab/ready=0s")
        self.until("its end", lambda: self.live("jobs", "migrate")["status"].get("succeeded"))
        self.expect(self.apply().step("app"), result="ok")


class HookInTheWay(Case):
    helm_major = 3

    def test_the_error_names_the_command_although_atomic_has_undone_the_install(self):
        self.kubectl("create", "namespace", self.name)
        self.create("jobs", hook_job("migrate", "pre-install", "never"))
        self.release(
            "app", hook_job("migrate", "pre-install", delete="hook-succeeded"), atomic=True
        )
        self.assertIn(f"kubectl delete jobs.batch migrate -n {self.name}", self.apply(code=1).text)
        self.assertEqual(self.revisions("app"), [])


class Histories(Case):
    def test_a_running_rollback_by_hand_is_left_to_finish_and_then_undone(self):
        for word in ("one", "two"):
            self.release("app", hook_job("restore", "pre-rollback", "never"), word=word)
            self.sync()
        person = self.start(helm_program(4), "rollback", "app", "1", f"--namespace={self.name}")
        self.until("the rollback's hook", lambda: self.find("jobs", "restore"))

        self.expect(self.sync(code=1).step("app"), action="hold", reason="busy")
        self.assertEqual(self.revisions("app"), ["superseded", "deployed", "pending-rollback"])

        self.kubectl("annotate", "job", "restore", "--overwrite", "lab/ready=0s")
        self.assertEqual(person.wait(PATIENCE), 0)
        self.assertEqual(self.word("app"), "one")
        self.expect(self.sync().step("app"), reason="changed-by-hand", result="ok", revision=4)
        self.assertEqual(self.word("app"), "two")

    def test_the_newest_record_is_deleted_with_failures_further_back(self):
        for revision, fails in enumerate((True, False, False, False, True, False, False), 1):
            self.release("app", word=f"r{revision}", set={"refused": fails})
            self.sync(code=int(fails))
        self.cluster.send("DELETE", self.path("secrets") + "/sh.helm.release.v1.app.v7")
        self.release("app", word="last")

        self.expect(self.sync().step("app"), result="ok", revision=7, status="deployed")

        self.assertEqual(self.word("app"), "last")
        self.expect(self.plan().step("app"), reason="in-sync")

    def test_an_interrupted_install_is_mended_by_a_chart_that_brings_a_crd(self):
        self.release("app", deployment("app", "never"), wait=True)
        self.interrupt_sync("the install to wait", lambda: self.find("deployments", "app"))
        self.release("app", make(f"{self.group}/v1", "Widget", "new"), word="two")
        self.put("charts/app/crds/widget.yaml", crd(self.group))

        self.expect(self.sync().step("app"), result="ok", status="deployed")

        self.assertEqual(self.word("app"), "two")
        self.assertIsNotNone(self.find("widgets", "new"))
        self.assertIsNone(self.find("deployments", "app"))


class RemovedApi(Case):
    def remove_kind(self) -> None:
        """Leaves `app` with a stored manifest that names a kind which is no longer served."""
        self.define(crd(self.group))
        self.release("other")
        self.release("app", make(f"{self.group}/v1", "Widget", "old"))
        self.sync()
        self.cluster.send(
            "DELETE", f"{self.path('customresourcedefinitions')}/widgets.{self.group}"
        )
        self.until("the kind to go", lambda: not self.serves("Widget"))
        # Helm's cache of the server's kinds would hide the removal.
        shutil.rmtree(self.directory / "home/.cache")

    def test_a_release_with_a_removed_kind_is_upgraded(self):
        self.remove_kind()
        self.release("app", word="two")
        self.expect(self.sync().step("app"), action="upgrade", result="ok")
        self.assertEqual(self.word("app"), "two")
        self.assertEqual(self.revisions("app"), ["superseded", "deployed"])

    def test_a_release_with_a_removed_kind_is_pruned(self):
        self.remove_kind()
        self.drop("app")
        self.expect(self.sync().step("app"), action="uninstall", result="ok")
        self.assertIsNone(self.word("app"))
        self.assertEqual(self.revisions("app"), [])

    def test_an_uninstall_awaits_an_object_whose_version_is_no_longer_served(self):
        self.release("operator", crd(self.group, v1beta1=True, v1=True), wait=True)
        widget = make(f"{self.group}/v1beta1", "Widget", "mine", finalizers=["example.com/hold"])
        self.release("app", widget, dependsOn="operator", timeout="2s")
        self.sync()
        self.release("operator", crd(self.group, v1beta1=False, v1=True), wait=True)
        self.sync()
        self.drop("app")
        for _ in range(2):
            self.expect(self.sync(code=1).step("app"), action="uninstall", result="failed")

    def test_one_commit_ends_a_version_and_moves_its_user_to_the_next(self):
        def declare(version: str) -> None:
            definition = crd(self.group, v1beta1=version == "v1beta1", v1=True)
            self.release("operator", definition, wait=True)
            widget = make(f"{self.group}/{version}", "Widget", "mine")
            self.release("app", widget, word=version, dependsOn="operator")

        declare("v1beta1")
        self.sync()
        uid = self.uid("widgets", "mine")
        declare("v1")

        self.expect(self.sync().step("app"), action="upgrade", result="ok")

        self.assertEqual(self.word("app"), "v1")
        self.assertEqual(self.uid("widgets", "mine"), uid)


class OwnNamespace(Case):
    def test_a_chart_and_plain_objects_may_hold_the_namespace_that_they_go_into(self):
        spaces = {name: f"{self.name}-{name}" for name in ("app", "plain")}
        held = {it: make("v1", "Namespace", spaces[it], labels={"team": it}) for it in spaces}
        self.release("app", held["app"], namespace=spaces["app"])
        self.put("objects/namespace.yaml", held["plain"])
        self.put("objects/settings.yaml", make("v1", "ConfigMap", "settings"))
        self.release(
            "plain", chart={"manifests": "../objects"}, namespace=spaces["plain"], setString={}
        )

        self.sync()

        again = self.plan("--drift")
        for name, namespace in spaces.items():
            self.assertEqual(self.revisions(name, namespace), ["deployed"])
            self.expect(self.live("namespaces", namespace)["metadata"]["labels"], team=name)
            self.expect(again.step(name), reason="in-sync", drift=[])


class OwnNamespaceUnderHelm3(OwnNamespace):
    helm_major = 3
