"""A change counts as made only when the cluster shows it."""

import shutil

from kit import PATIENCE, Case, helm_program, template
from objects import deployment, hook_job, make, owned_by

from tools.lab.api_relay import ApiRelay


class FailedInstall(Case):
    def declare(self, ready: str, **options) -> None:
        self.release("db", hook_job("schema", "pre-install", ready), **options)

    def expect_installed_with_its_hook(self) -> None:
        self.declare("0s")
        self.expect(self.sync().step("db"), result="ok", status="deployed")
        self.assertEqual(self.live("jobs", "schema")["status"].get("succeeded"), 1)
        self.assertEqual(self.live("configmaps", "db")["data"]["operation"], "install")

    def test_each_retry_runs_the_install_hook(self):
        self.declare("fail")
        self.release("api", dependsOn="db")
        self.sync(code=1)
        first_job = self.uid("jobs", "schema")

        again = self.sync(code=1)

        self.expect(again.step("db"), result="failed")
        self.expect(again.step("api"), result="skipped")
        self.assertNotEqual(self.uid("jobs", "schema"), first_job)
        self.assertEqual((self.word("db"), self.word("api")), (None, None))
        self.expect_installed_with_its_hook()
        self.assertEqual(self.revisions("api"), ["deployed"])

    def test_a_failed_upgrade_by_hand_does_not_make_the_retry_an_upgrade(self):
        self.declare("fail")
        self.sync(code=1)
        self.helm("upgrade", "db", "charts/db", "--set=refused=true", code=1)
        self.assertEqual(self.revisions("db"), ["failed", "failed"])
        self.expect_installed_with_its_hook()


class FailedInstallUnderHelm3(FailedInstall):
    helm_major = 3


class RepeatedFailure(Case):
    def test_retried_installs_keep_at_most_max_history_revisions(self):
        self.release("db", set={"refused": True}, maxHistory=2)
        # Unlike a sync, `apply` does not back off.
        for _ in range(4):
            self.expect(self.apply(code=1).step("db"), result="failed")
        self.assertEqual(len(self.revisions("db")), 2)
        self.assertEqual(self.revisions("db")[-1], "failed")
        self.assertEqual(self.live("configmaps", "db")["data"]["operation"], "install")


class LostWrite(Case):
    def test_a_revision_that_helm_could_not_store_as_deployed_ends_deployed(self):
        refused = []

        def refuse_once(method: str, path: str, body: bytes) -> int | None:
            if method == "PUT" and "/sh.helm.release.v1.app.v1" in path and not refused:
                refused.append(body)
                return 500
            return None

        relay = self.relay()
        relay.rule = refuse_once
        self.release("app")

        done = self.sync(f"--kubeconfig={relay.kubeconfig}")

        self.assertIn(b"deployed", refused[0])
        self.expect(done.step("app"), result="ok", revision=1, status="deployed")
        self.assertEqual(self.revisions("app"), ["deployed"])
        self.expect(self.sync().step("app"), reason="in-sync")


class LostWriteUnderHelm3(LostWrite):
    helm_major = 3


class SkippedDeletion(Case):
    def refuse_helm_once(self, name: str, once_failed: bool = False) -> ApiRelay:
        """Fails the read with which helm begins to delete this ConfigMap."""
        relay, reads = self.relay(), []

        def rule(method, path, body):
            is_read = method == "GET" and path.partition("?")[0].endswith(f"/configmaps/{name}")
            if is_read and (not once_failed or "failed" in self.revisions("app")):
                reads.append(path)
                return 500 if len(reads) == 1 else None
            return None

        relay.rule = rule
        self.setenv(KUBECONFIG=str(relay.kubeconfig))
        return relay

    def test_an_upgrade_deletes_what_helm_passed_over_and_nothing_that_is_kept(self):
        self.release("app", *(make("v1", "ConfigMap", name) for name in ("dropped", "kept")))
        self.sync()
        self.kubectl("annotate", "configmap", "kept", "helm.sh/resource-policy=keep")
        self.release("app")
        self.refuse_helm_once("dropped")
        self.assertIn("was left although the chart has dropped it", self.sync().log)
        self.assertIsNone(self.find("configmaps", "dropped"))
        self.live("configmaps", "kept")

    def test_it_is_deleted_although_the_result_of_the_upgrade_could_not_be_read(self):
        self.release("app", make("v1", "ConfigMap", "dropped"))
        self.sync()
        self.release("app")
        relay = self.refuse_helm_once("dropped")
        refuse_helm, refused = relay.rule, []

        def rule(method, path, body):
            # Four refusals outlast the attempts of one request.
            is_list = "/secrets?limit=" in path
            if is_list and len(refused) < 4 and self.revisions("app")[1:] == ["deployed"]:
                refused.append(path)
                return 503
            return refuse_helm(method, path, body)

        relay.rule = rule
        self.sync(code=1)
        self.assertIsNone(self.find("configmaps", "dropped"))

    def test_an_object_that_an_operator_makes_under_the_dropped_name_stays(self):
        self.release("app", make("v1", "ConfigMap", "taken"))
        self.sync()
        annotations = self.live("configmaps", "taken")["metadata"]["annotations"]
        self.release("app", hook_job("pause", "post-upgrade", "never"))
        process = self.start_sync()
        self.until("helm to delete it", lambda: self.find("jobs", "pause"))
        owners = [
            owned_by(self.cluster.get(f"{self.path('configmaps')}/app"))[0] | {"controller": True}
        ]
        made = make("v1", "ConfigMap", "taken", annotations=annotations, ownerReferences=owners)
        self.create("configmaps", made)
        self.kubectl("annotate", "--overwrite", "job", "pause", "lab/ready=0s")
        self.assertEqual(process.wait(PATIENCE), 0)
        self.live("configmaps", "taken")

    def test_a_rollback_does_too(self):
        self.release("app")
        self.sync()
        self.release("app", make("v1", "ConfigMap", "added"))
        self.sync()
        self.refuse_helm_once("added")
        self.assertIn("was left", self.syncer("rollback", "app").log)
        self.assertIsNone(self.find("configmaps", "added"))

    def test_so_does_the_rollback_of_atomic(self):
        self.release("app")
        self.sync()
        added = make("v1", "ConfigMap", "added")
        self.release("app", added, deployment("app", "never"), atomic=True, timeout="2s")
        self.refuse_helm_once("added", once_failed=True)
        self.assertIn("was left", self.sync(code=1).log)
        self.assertIsNone(self.find("configmaps", "added"))


class SkippedDeletionUnderHelm3(SkippedDeletion):
    helm_major = 3


class Finalizers(Case):
    def uninstall_behind_a_finalizer(self, syncs: int, **options) -> None:
        guarded = make("v1", "ConfigMap", "guarded", finalizers=[f"{self.group}/operator"])
        self.release("other")
        self.release("operator")
        self.release("app", guarded, dependsOn="operator", timeout="1s", **options)
        self.sync()
        self.drop("app", "operator")

        for _ in range(syncs):
            self.expect(self.sync(code=1).step("app"), action="uninstall", result="failed")
            self.assertEqual(self.revisions("operator"), ["deployed"])

        self.kubectl("patch", "cm", "guarded", "--type=merge", '-p={"metadata":{"finalizers":[]}}')
        done = self.sync()
        for name in ("app", "operator"):
            self.expect(done.step(name), action="uninstall", result="ok")
        self.assertEqual(self.revisions("operator"), [])
        self.assertEqual([step["id"] for step in self.plan().json["releases"]], [self.id("other")])

    def test_an_uninstall_fails_until_its_objects_are_gone(self):
        # The third sync is the first that a backoff would hold.
        self.uninstall_behind_a_finalizer(3)
        self.assertEqual(self.revisions("app"), [])

    def test_with_keep_history_it_ends_as_uninstalled(self):
        # Each major version waits for deletions in its own way, so each gets one of these tests.
        self.use_helm(3)
        self.uninstall_behind_a_finalizer(2, keepHistory=True)
        self.assertEqual(self.revisions("app"), ["uninstalled"])


class OddHelms(Case):
    """Each wraps the real helm, to show what only an old one or a rare moment would."""

    helm_major = 3

    def after_each_upgrade(self, script: str) -> None:
        wrapper = self.directory / "wrapped-helm"
        wrapper.write_text(
            f'#!/bin/sh\n"{helm_program(3)}" "$@"\ncode=$?\n'
            f'if [ "$1" = upgrade ]; then {script}; fi\nexit $code\n'
        )
        wrapper.chmod(0o755)
        self.setenv(SYNCER_HELM=str(wrapper))

    def test_a_helm_that_is_killed_after_storing_its_revision_has_succeeded(self):
        self.release("app")
        self.sync()
        self.after_each_upgrade("kill -KILL $$")
        self.release("app", word="two")
        self.expect(self.sync().step("app"), result="ok", revision=2)

    def test_a_release_stays_owned_if_its_atomic_rollback_drops_the_labels(self):
        self.release("app", atomic=True)
        self.sync()
        keys = ("format", "project", "cluster", "fingerprint", "revision")
        self.after_each_upgrade(
            f"{shutil.which('kubectl')} --kubeconfig={self.cluster.directory}/kubeconfig"
            f" --cache-dir={self.directory}/kubectl --namespace={self.name}"
            f" label secret sh.helm.release.v1.app.v3 {' '.join(f'syncer/{it}-' for it in keys)}"
        )
        self.release("app", atomic=True, set={"refused": True})
        self.assertIn("unlabeled", self.sync(code=1).step("app")["stdout"])
        self.use_helm(3)
        self.release("app", atomic=True, word="two")
        self.expect(self.plan().step("app"), action="upgrade")


class OnlyLabelled(Case):
    """A release gets labels in place of a revision only if nothing of it has changed."""

    def declare(self, **options) -> None:
        self.release("shop", make("v1", "ConfigMap", "settings"), **options)
        # The marker tells an install from an upgrade, which would be a change by itself.
        self.put("charts/shop/templates/0.yaml", None)

    def declare_umbrella(self, image: str) -> None:
        self.declare()
        subchart = "charts/shop/charts/folder"
        self.put(f"{subchart}/Chart.yaml", {"apiVersion": "v2", "name": "db", "version": "1.0.0"})
        hook = hook_job("schema", "pre-install,pre-upgrade", image=image)
        self.put(f"{subchart}/templates/hook.yaml", template(hook))

    def test_a_changed_hook_in_a_renamed_subchart_is_run(self):
        self.declare_umbrella("job:1")
        self.sync()
        # As the first release of syncer labelled its revisions.
        self.kubectl("label", "secret", "sh.helm.release.v1.shop.v1", "syncer/origin-")
        self.declare_umbrella("job:2")
        self.sync()
        pod = self.live("jobs", "schema")["spec"]["template"]["spec"]
        self.assertEqual(pod["containers"][0]["image"], "job:2")

    def test_another_fingerprint_for_the_same_umbrella_makes_no_revision(self):
        self.declare_umbrella("job:1")
        self.sync()
        older = ("syncer/origin-", "syncer/fingerprint=other", "--overwrite")
        self.kubectl("label", "secret", "sh.helm.release.v1.shop.v1", *older)
        self.expect(self.sync().step("shop"), reason="inputs-changed", result="ok")
        self.assertEqual(self.revisions("shop"), ["deployed"])

    def test_an_adopted_chart_that_has_lost_a_file_is_upgraded(self):
        self.declare()
        self.put("charts/shop/files/notes.txt", "text")
        self.helm("install", "shop", "charts/shop", "--create-namespace", "--set-string=word=one")
        self.declare(adopt=True)
        self.expect(self.sync().step("shop"), reason="adopted", result="ok")
        self.assertEqual(self.revisions("shop"), ["superseded", "deployed"])


class UnstoredRollout(Case):
    def refuse_history(self, status: int, times: int) -> list[str]:
        refused = []

        def rule(method: str, path: str, body: bytes) -> int | None:
            if method in ("POST", "PUT") and b"syncer-history." in body and len(refused) < times:
                refused.append(path)
                return status
            return None

        relay = self.relay()
        relay.rule = rule
        self.setenv(KUBECONFIG=str(relay.kubeconfig))
        return refused

    def test_helm_starts_once_the_rollout_is_stored(self):
        self.refuse_history(500, times=4)
        self.release("app", deployment("web", ready="never"))
        process = self.start_sync()
        self.until("helm to begin", lambda: self.revisions("app"))
        process.kill()

        (rollout,) = self.syncer("history").json["rollouts"]

        self.assertEqual([change["id"] for change in rollout["changes"]], [self.id("app")])

    def test_a_history_that_cannot_be_written_stops_no_release(self):
        self.refuse_history(500, times=1000)
        self.release("app")

        self.expect(self.sync().step("app"), result="ok")

    def test_nothing_starts_after_a_stop_that_comes_while_the_rollout_is_being_stored(self):
        refused = self.refuse_history(500, times=1000)
        self.release("app")

        self.interrupt_sync("a write of the history", lambda: refused)

        self.assertEqual(self.revisions("app"), [])


class UnreadHistory(Case):
    def test_a_change_keeps_its_commit_although_the_history_is_briefly_refused(self):
        self.release("app", set={"refused": True})
        first = self.publish()
        self.sync(code=1)
        relay, refused = self.relay(), []

        def rule(method: str, path: str, body: bytes) -> int | None:
            if method == "GET" and "syncer-history." in path and len(refused) < 6:
                refused.append(path)
                return 503
            return None

        relay.rule = rule
        self.put("README", "This changes no release.")
        self.sync(f"--kubeconfig={relay.kubeconfig}", code=1)

        rollouts = self.syncer("history").json["rollouts"]
        self.assertEqual([it["commit"] for it in rollouts if it["changes"]], [first])


class UnwrittenRecord(Case):
    def test_nothing_is_installed_that_the_sync_record_does_not_know(self):
        relay = self.relay()
        relay.rule = lambda method, path, body: 403 if b"record.json.gz" in body else None
        self.release("app")

        step = self.sync(f"--kubeconfig={relay.kubeconfig}", code=1).step("app")

        self.expect(step, result="skipped")
        self.assertIn("the sync record could not be written", step["error"]["message"])
        self.assertEqual(self.revisions("app"), [])
