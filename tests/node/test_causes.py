"""Produces each cause of a failure, and prints how soon after helm's start it was named."""

import re
import time

from objects import CLAIM_SPEC, claim, hook_job, make
from real import IMAGE, RealCase, web

from tools.lab.cluster import Json


def shell(script: str) -> Json:
    return {"command": ["sh", "-c", script]}


class Causes(RealCase):
    def expect_named(self, pattern: str, *objects: Json, **options) -> None:
        self.declare(*objects, **options)
        log = self.directory / "background.log"
        self.start_sync()
        self.until("the job", lambda: re.search("installing", log.read_text()))
        began = time.monotonic()
        found = self.until(
            pattern, lambda: re.search(f"[A-Z]\\w+ \\S+/.*{pattern}.*", log.read_text())
        )
        print(f"\n{time.monotonic() - began:5.1f} s  {found[0]}", flush=True)

    def test_an_image_that_does_not_exist(self):
        self.expect_named(f"{IMAGE}:9.9 was not found", web("9.9"))

    def test_a_registry_that_does_not_answer(self):
        self.expect_named("the registry does not answer", web(image="10.96.0.1:1/app:1"))

    def test_a_crash(self):
        self.expect_named("exits with code 3", web("4.2.0"))

    def test_a_command_that_does_not_exist(self):
        self.expect_named("its command was not found", web(command=["nothing"]))

    def test_out_of_memory(self):
        greedy = {"command": ["dd", "if=/dev/zero", "of=/dev/null", "bs=200M"]}
        self.expect_named(
            "runs out of memory", web(**greedy, resources={"limits": {"memory": "32Mi"}})
        )

    def test_a_readiness_probe(self):
        probe = {
            "httpGet": {"path": "/missing", "port": 8080},
            "periodSeconds": 1,
            "timeoutSeconds": 10,
        }
        self.expect_named(
            "fails its readiness probe with HTTP status 404", web(readinessProbe=probe)
        )

    def test_a_liveness_probe(self):
        probe = {
            "exec": shell("echo swordfish; false"),
            "periodSeconds": 2,
            "timeoutSeconds": 10,
            "failureThreshold": 1,
        }
        never = {"tcpSocket": {"port": 1}}
        self.expect_named(
            "fails its liveness probe, and is restarted",
            web(livenessProbe=probe, readinessProbe=never),
        )
        self.assertNotIn("swordfish", (self.directory / "background.log").read_text())

    def test_a_missing_secret(self):
        self.expect_named(
            'secret "login" not found', web(envFrom=[{"secretRef": {"name": "login"}}])
        )

    def test_a_missing_config_map(self):
        pod = {"volumes": [{"name": "settings", "configMap": {"name": "settings"}}]}
        mounts = [{"name": "settings", "mountPath": "/settings"}]
        self.expect_named('configmap "settings" not found', web(pod=pod, volumeMounts=mounts))

    def test_a_pod_that_cannot_be_scheduled(self):
        self.expect_named(
            "cannot be scheduled: .*Insufficient cpu", web(resources={"requests": {"cpu": "64"}})
        )

    def test_an_unbound_claim(self):
        unbound = claim() | {"spec": CLAIM_SPEC | {"storageClassName": "fast"}}
        pod = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
        self.expect_named('not bound to a volume: .*"fast" not found', unbound, web(pod=pod))

    def test_a_quota(self):
        quota = make("v1", "ResourceQuota", "none") | {"spec": {"hard": {"pods": "0"}}}
        self.cluster.create_namespace(self.name)
        self.create("resourcequotas", quota)
        self.until("the quota", lambda: self.live("resourcequotas", "none")["status"])
        self.expect_named("its pods are refused: exceeded quota", web())

    def test_an_admission_policy(self):
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.expect_named(
            "its pods are refused: violates PodSecurity", web(), namespaceLabels=labels
        )

    def test_a_failed_hook(self):
        job = hook_job("migrate", "pre-install", image=f"{IMAGE}:4.2.0")
        self.expect_named("exits with code 3, in the hook Job migrate", job)

    def test_a_load_balancer_with_no_address(self):
        spec = {"type": "LoadBalancer", "ports": [{"port": 80}]}
        self.expect_named(
            "its load balancer has no address", make("v1", "Service", "app") | {"spec": spec}
        )

    def test_a_finalizer(self):
        self.declare(make("v1", "ConfigMap", "held", finalizers=["example.com/backup"]))
        self.sync()
        self.expect_named("with the finalizer example.com/backup", state="absent")
