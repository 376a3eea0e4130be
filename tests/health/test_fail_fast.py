"""`failFast` gives up on doomed pods, and on nothing else.

Nothing here is timed. A sync that waited for its hour would outlast the test's patience.
"""

from pods import PodCase, app, hook

FAST = {"failFast": "1s", "timeout": "1h"}


class FailFast(PodCase):
    def test_it_gives_up_on_a_crash_and_counts_that_as_the_releases_failure(self):
        self.deploy(app())
        message = self.failure(app("crash", "4.2"), **FAST)
        self.assertRegex(
            message, "exits with code 3; likely cause: .*; `failFast` gave up after 1s$"
        )
        self.assertEqual(self.revisions("app"), ["deployed", "failed"])
        self.sync(code=1)
        self.expect(self.sync(code=1).step("app"), reason="backing-off")

    def test_atomic_rolls_the_upgrade_back(self):
        for major in (3, 4):
            self.use_helm(major)
            self.deploy(app(), word="good")
            self.assertIn(
                "was not found", self.failure(app("no-image", "9"), word="bad", atomic=True, **FAST)
            )
            self.assertEqual(self.revisions("app")[-2:], ["failed", "deployed"])
            self.assertEqual(self.word("app"), "good")
            self.expect(self.plan().step("app"), reason="inputs-changed")

    def test_atomic_undoes_the_install(self):
        self.assertIn("`failFast` gave up", self.failure(app("no-secret"), atomic=True, **FAST))
        self.assertEqual(self.revisions("app"), [])
        self.assertIsNone(self.find("deployments", "app"))

    def test_it_gives_up_on_a_hook_with_no_image(self):
        self.assertRegex(
            self.failure(hook("no-image"), **FAST),
            "was not found, in the hook Job migrate; `failFast`",
        )

    def test_atomic_leaves_no_hook_that_could_still_run(self):
        self.deploy(app())
        self.failure(app(), hook("no-image", "pre-upgrade"), atomic=True, **FAST)
        self.assertEqual(self.revisions("app")[-2:], ["failed", "deployed"])
        self.assertIsNone(self.find("jobs", "migrate"))

    def test_it_waits_out_a_passing_pull_error(self):
        self.expect(self.deploy(app("slow-pull"), **FAST), result="ok")

    def test_it_waits_for_a_node(self):
        message = self.failure(app("unschedulable"), failFast="1s", timeout="5s")
        self.assertIn("helm install failed", message)

    def test_it_does_not_give_up_on_old_pods(self):
        self.failure(app("crash"), **FAST)
        # The pods are the same as before, and the change may be what mends them.
        self.assertIn(
            "helm install failed",
            self.failure(app("crash"), word="two", failFast="1s", timeout="5s"),
        )
