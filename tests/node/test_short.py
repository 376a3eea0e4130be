"""What the stand-in node cannot vouch for, in few pods."""

from real import IMAGE, RealCase, web


class Story(RealCase):
    def test_bad_commits_are_diagnosed_and_a_later_break_is_seen(self):
        self.declare(web())
        self.expect(self.sync().step("app")["health"], state="healthy")

        self.declare(web("4.2.0"), failFast="2s")
        self.assertRegex(
            self.sync(code=1).step("app")["error"]["message"],
            r"^Pod \S+: container main exits with code 3; "
            r"likely cause: the image went from 4\.1\.0 to 4\.2\.0; `failFast` gave up",
        )

        def logged() -> bool:
            log = self.syncer("why", "app").step("app")["log"]
            return bool(log) and "fatal: the setting PAYMENTS_URL is missing" in log["lines"]

        self.until("the container's log", logged)
        self.assertNotIn("PAYMENTS_URL", self.syncer("history").text + self.syncer("status").text)

        self.declare(web("9.9"), failFast="2s", atomic=True)
        message = self.sync(code=1).step("app")["error"]["message"]
        self.assertIn(f"container main: {IMAGE}:9.9 was not found", message)
        self.assertEqual(self.revisions("app")[-2:], ["failed", "deployed"])

        self.declare(web())
        agent = self.agent()
        agent.await_applied(self.publish(), self.patience)

        def problem() -> str:
            return " ".join(
                it["message"] for it in agent.status()["releases"][0]["health"]["problems"]
            )

        self.until("health", lambda: agent.status()["releases"][0]["health"]["state"] == "healthy")
        self.kubectl("exec", "deployment/app", "--", "rm", "/www/healthz")
        self.until(
            "the break", lambda: "fails its readiness probe with HTTP status 404" in problem()
        )
