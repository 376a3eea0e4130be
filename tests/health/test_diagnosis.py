"""A failure names the object, the cause, and the change that came before."""

import json

from objects import claim, make
from pods import PodCase, app, hook

POD = r"^Pod \S+/app-\w{8}-0: "


class Upgrades(PodCase):
    def setUp(self):
        super().setUp()
        self.deploy(app(replicas=3))

    def test_a_crash_is_told_everywhere_with_its_code_and_the_new_image(self):
        inbox = self.inbox()
        self.declare(app("crash", "4.2", replicas=3), timeout="5s")
        result = self.sync(inbox.flag, code=1)

        line = "main exits with code 3 (3 pods); likely cause: the image went from 4.1 to 4.2"
        step = result.step("app")
        self.assertRegex(step["error"]["message"], POD)
        self.assertIn(line, step["error"]["message"])
        self.assertRegex(result.log, r"upgrading: Pod \S+ container main exits with code 3")
        self.assertIn(line, self.syncer("history").json["rollouts"][0]["changes"][0]["error"])
        self.assertEqual([line in each["text"] for each in inbox.received], [True])
        self.expect(step["health"], state="unhealthy")
        self.expect(step["health"]["problems"][0], reason="CrashLoopBackOff", count=3)
        self.expect_fits(result.json, "plan")

        why = self.syncer("why", "app")
        self.expect_fits(why.json, "why")
        self.expect(
            why.step("app"),
            likelyCause="the image went from 4.1 to 4.2",
            next=f"syncer rollback {self.id('app')}",
        )
        self.assertIn(line, self.syncer("why", "app", output="text").stdout)

    def test_the_cause_is_gathered_before_atomic_removes_it(self):
        for major in (3, 4):
            self.use_helm(major)
            message = self.failure(
                app("no-image", f"9.{major}", replicas=3), timeout="5s", atomic=True
            )
            self.assertIn(
                f"container main: example.com/app:9.{major} was not found (3 pods)", message
            )
            self.assertEqual(self.revisions("app")[-2:], ["failed", "deployed"])

    def test_memory_is_blamed_on_the_limit_and_not_on_the_image(self):
        limited = app("oom", "4.2", replicas=3, resources={"limits": {"memory": "8Mi"}})
        self.assertIn(
            "runs out of memory (3 pods); likely cause: the memory limit went from none to 8Mi",
            self.failure(limited, timeout="4s"),
        )

    def test_recreate_pods_fails_on_a_pod_that_is_ready_before_it_crashes(self):
        self.declare(app(replicas=3), word="two", recreatePods=True, timeout="8s")
        sync = self.start_sync()
        log = self.directory / "background.log"
        self.until("the restart", lambda: "restarting pods" in log.read_text())
        self.befall("crash-when-ready")
        self.assertEqual(sync.wait(60), 1, log.read_text())
        self.assertRegex(log.read_text(), "error: Pod .* container main exits with code 3")

    def test_recreate_pods_outlasts_a_refused_read(self):
        relay, refused = self.relay(), []

        def refuse_once(method: str, path: str, body: bytes) -> int | None:
            if (
                method == "GET"
                and path.endswith("/deployments/app")
                and not refused
                and b"restartedAt" in b"".join(bodies)
            ):
                refused.append(path)
                return 403
            bodies.append(body)
            return None

        bodies: list[bytes] = []
        relay.rule = refuse_once
        self.declare(app(replicas=3), word="two", recreatePods=True)
        self.expect(self.sync(f"--kubeconfig={relay.kubeconfig}").step("app"), result="ok")
        self.assertEqual(len(refused), 1)


class Installs(PodCase):
    def expect_failure(self, pattern: str, *objects, **options) -> None:
        self.assertRegex(self.failure(*objects, **({"timeout": "4s"} | options)), pattern)

    def test_a_failing_probe(self):
        self.expect_failure(
            POD + "container main fails its readiness probe with HTTP status 503; helm",
            app("probe"),
        )

    def test_a_missing_secret(self):
        self.expect_failure(POD + 'container main: secret "login" not found', app("no-secret"))

    def test_a_pod_that_cannot_be_scheduled(self):
        self.expect_failure(
            POD + "it cannot be scheduled: .* 1 Insufficient cpu;", app("unschedulable")
        )

    def test_an_unbound_claim(self):
        unbound = claim(annotations={"lab/ready": "never"})
        self.expect_failure(r"^PersistentVolumeClaim \S+/data: it is not bound", unbound, app())

    def test_a_load_balancer_with_no_address_fails_the_wait_and_is_not_unhealthy(self):
        service = make("v1", "Service", "front") | {
            "spec": {"type": "LoadBalancer", "ports": [{"port": 80}]}
        }
        self.expect_failure(r"^Service \S+/front: its load balancer has no address", service)
        self.expect(self.syncer("status").step("app")["health"], state="healthy")

    def test_a_failed_hook(self):
        for major in (3, 4):
            self.use_helm(major)
            self.expect_failure(
                r"^Pod \S+ container main exits with code 3, in the hook Job migrate; helm install",
                *(hook("crash"), app()),
                word=str(major),
                timeout="1m",
            )

    def test_a_failed_hook_that_helm_deletes(self):
        self.expect_failure(
            r"^(Job|Pod) \S+/migrate.* hook", hook("crash", delete="hook-failed"), timeout="1m"
        )

    def test_a_finalizer_that_blocks_an_uninstall(self):
        self.deploy(
            make("v1", "ConfigMap", "held", finalizers=["example.com/backup"]), timeout="2s"
        )
        self.declare(state="absent", timeout="2s")
        message = self.sync(code=1).step("app")["error"]["message"]
        self.assertRegex(message, r"^ConfigMap \S+/held, with the finalizer example.com/backup,")

    def test_a_registrys_message_is_not_passed_on(self):
        self.declare(app("slow-pull"))
        result = self.sync()
        self.assertIn("cannot be pulled: the registry does not answer", result.log)
        self.assertNotIn("hunter2", result.text)

    def test_a_name_that_is_made_from_a_secret_is_masked(self):
        self.setenv(SYNCER_SECRET_NAME="Swordfish")
        text = json.dumps(app("crash")).replace('"main"', "{{ lower .Values.name | quote }}")
        self.declare(text, timeout="5s", setSensitive={"name": {"env": "SYNCER_SECRET_NAME"}})
        outputs = [
            self.sync(code=1),
            *(self.syncer(*words) for words in (["status"], ["why", "app"], ["history"])),
        ]
        for output in outputs:
            self.assertIn("container (sensitive) exits with code 3", output.text)
            self.assertNotIn("swordfish", output.text.lower())


class Why(PodCase):
    def test_it_leads_from_a_skipped_release_to_the_one_that_failed(self):
        self.release("db", set={"refused": True})
        self.declare(dependsOn="db")
        self.sync(code=1)
        told = self.syncer("why", "app", f"--project={self.name}", f"--state-namespace={self.name}")
        self.assertIn(f"not started, because {self.id('db')} failed", told.step("app")["obstacle"])
        self.expect(self.syncer("why", "app").step("app"), next=f"syncer why {self.id('db')}")

    def test_it_says_that_all_is_well_or_suspended(self):
        self.deploy(app())
        self.expect(self.syncer("why", "app").step("app"), obstacle=None, next=None, revision=1)
        self.syncer("suspend", "app", "--reason=a restore")
        self.expect(self.syncer("why", "app").step("app"), next=f"syncer resume {self.id('app')}")
