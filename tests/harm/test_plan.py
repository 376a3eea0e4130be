"""What the plan shows is what the cluster does, or the plan warns."""

import base64
import json

from kit import Case, codes_of, warnings_of
from objects import crd, deployment, make

LABELLED = "it is only labelled, with no new revision"
REVISED = "adopting it makes a new revision"


class SecretKeys(Case):
    def test_a_key_that_leaves_string_data_leaves_the_secret(self):
        secret = make("v1", "Secret", "logins")
        self.release("app", secret | {"stringData": {"ada": "first", "bob": "second"}})
        self.sync()
        self.kubectl("patch", "secret", "logins", '-p={"stringData":{"foreign":"third"}}')
        self.release("app", secret | {"stringData": {"ada": "first"}})

        (change,) = (it for it in self.plan().step("app")["objects"] if it["kind"] == "Secret")
        self.assertIn("- stringData.bob", change["diff"])
        self.sync()

        data = self.live("secrets", "logins")["data"]
        self.assertEqual(
            {key: base64.b64decode(value) for key, value in data.items()},
            {"ada": b"first", "foreign": b"third"},
        )

    def test_an_immutable_secret_that_loses_a_key_names_the_way_out(self):
        def declare(name: str, **keys: str) -> None:
            self.release(
                "app", make("v1", "Secret", name) | {"immutable": True, "stringData": keys}
            )

        declare("logins", ada="first", bob="second")
        self.sync()
        declare("logins", ada="first")
        self.assertIn("give it a new name", self.sync(code=1).text)
        declare("logins-2", ada="first")
        self.expect(self.sync().step("app"), result="ok")
        self.assertEqual(list(self.live("secrets", "logins-2")["data"]), ["ada"])

    def test_a_removal_that_fails_is_done_by_the_next_sync(self):
        secret = make("v1", "Secret", "logins")
        self.release("app", secret | {"stringData": {"ada": "first", "bob": "second"}})
        self.sync()
        self.release("app", secret | {"stringData": {"ada": "first"}})
        relay = self.relay()
        relay.rule = lambda method, path, body: 403 if b'{"data":{"bob":null}}' in body else None
        self.sync(f"--kubeconfig={relay.kubeconfig}", code=1)

        self.expect(self.sync().step("app"), reason="unverified", result="ok", revision=2)

        self.assertEqual(list(self.live("secrets", "logins")["data"]), ["ada"])
        self.expect(self.sync().step("app"), reason="in-sync")


class SecretKeysUnderHelm3(SecretKeys):
    helm_major = 3


class Warnings(Case):
    def test_an_object_that_becomes_a_hook(self):
        self.release("app", make("v1", "ServiceAccount", "runner"))
        self.sync()
        hook = {"helm.sh/hook": "pre-install,pre-upgrade"}
        self.release("app", make("v1", "ServiceAccount", "runner", annotations=hook))

        step = self.plan("--fail-on=all", code=1).step("app")

        self.assertEqual(codes_of(step), ["becomes-hook"])
        self.assertIn(f"ServiceAccount {self.name}/runner", warnings_of(step)[0][1])

    def switch_to_recreate(self) -> None:
        self.release("app", deployment("web"))
        self.sync()
        self.release("app", deployment("web", strategy={"type": "Recreate"}))

    def test_helm_4_will_be_refused_a_switch_to_recreate(self):
        self.switch_to_recreate()

        step = self.plan().step("app")

        self.assertEqual(codes_of(step), ["will-be-refused"])
        self.assertIn(f"Deployment {self.name}/web", warnings_of(step)[0][1])
        self.assertIn("rollingUpdate", self.sync(code=1).step("app")["stderr"])

    def test_helm_3_switches_to_recreate_with_no_warning(self):
        self.use_helm(3)
        self.switch_to_recreate()
        self.assertEqual(codes_of(self.plan().step("app")), [])
        self.sync()
        self.assertEqual(self.live("deployments", "web")["spec"]["strategy"], {"type": "Recreate"})


class Adoption(Case):
    """Helm 3 installed the release, and syncer runs Helm 4."""

    def adopt(self, note: str, revisions: list[str]) -> None:
        step = self.plan().step("app")
        self.expect(step, action="upgrade", reason="adopted")
        self.assertEqual([it for it in step["notes"] if it in (LABELLED, REVISED)], [note], step)
        self.sync()
        self.assertEqual(self.revisions("app"), revisions)
        self.expect(self.plan().step("app"), reason="in-sync")

    def install_by_hand(self) -> None:
        # What tells an install from an upgrade would be a real difference.
        marker = self.tree / "charts/app/templates/0.yaml"
        marker.write_text(marker.read_text().replace(".Release.IsInstall", "true"))
        self.helm("install", "app", "charts/app", "--create-namespace", "--set=word=one", major=3)

    def test_a_release_that_matches_is_only_labelled(self):
        self.release("app", adopt=True)
        self.install_by_hand()
        self.adopt(LABELLED, ["deployed"])

    def test_a_release_with_other_values_gets_a_revision(self):
        self.release("app", adopt=True, word="two")
        self.install_by_hand()
        self.adopt(REVISED, ["superseded", "deployed"])
        self.assertEqual(self.word("app"), "two")

    def test_a_null_that_only_helm_3_renders_makes_no_revision(self):
        workload = json.dumps(deployment("web", pod={"securityContext": "SLOT"}))
        self.release("app", workload.replace('"SLOT"', "{{ toJson .Values.security }}"), adopt=True)
        self.put("charts/app/values.yaml", {"security": {"runAsUser": None, "runAsNonRoot": True}})
        self.install_by_hand()
        self.assertIn("runAsUser", self.helm("get", "manifest", "app"))
        self.assertNotIn("runAsUser", self.helm("template", "app", "charts/app"))
        self.adopt(LABELLED, ["deployed"])


class NamespacedClusterKind(Case):
    """The kind's name suggests that it has no namespace."""

    def setUp(self):
        super().setUp()
        self.define(crd(self.group, "ClusterBackup"))
        self.spaces = [f"{self.name}-a", f"{self.name}-b"]

    def backup(self, **metadata):
        return make(f"{self.group}/v1", "ClusterBackup", "nightly", **metadata)

    def backups_in(self, step) -> list[tuple[str, str]]:
        found = (it for it in step["objects"] if it["kind"] == "ClusterBackup")
        return [(it["change"], it["namespace"]) for it in found]

    def test_one_release_has_two_of_one_name(self):
        for namespace in self.spaces:
            self.cluster.create_namespace(namespace)
        first, second = (self.backup(namespace=namespace) for namespace in self.spaces)
        self.release("app", first, second)
        self.assertEqual(
            self.backups_in(self.plan().step("app")), [("add", it) for it in self.spaces]
        )
        self.sync()

        self.release("app", second)
        self.assertEqual(self.backups_in(self.plan().step("app")), [("remove", self.spaces[0])])

    def test_two_releases_in_two_namespaces_share_nothing(self):
        for name, namespace in zip("ab", self.spaces, strict=True):
            self.release(name, self.backup(), namespace=namespace)
        plan = self.plan()
        for name, namespace in zip("ab", self.spaces, strict=True):
            self.assertEqual(warnings_of(plan.step(name)), [])
            self.assertEqual(self.backups_in(plan.step(name)), [("add", namespace)])
