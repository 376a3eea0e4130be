"""What happens to healthy pods on an ordinary day raises no alarm."""

from objects import hook_job
from real import IMAGE, RealCase, web


class OrdinaryDay(RealCase):
    def test_scaling_up_a_drain_and_a_finished_job(self):
        job = hook_job("once", "", image=f"{IMAGE}:4.1.0")
        job["metadata"]["annotations"] = {}
        job["spec"]["template"]["spec"]["containers"][0]["args"] = ["migrate"]
        self.declare(web(), job, waitForJobs=True)
        self.sync()
        inbox = self.inbox()
        agent = self.agent(inbox.flag)
        seen = set()

        def await_health(state: str, reason: str = "") -> None:
            def has_come() -> bool:
                for release in agent.status()["releases"]:
                    health = release["health"]
                    seen.add(health["state"])
                    return health["state"] == state and reason in str(health["problems"])
                return False

            self.until(f"{state} {reason}", has_come)

        await_health("healthy")
        self.kubectl("scale", "deployment/app", "--replicas=2")
        await_health("progressing")
        await_health("healthy")
        self.addCleanup(self.kubectl, "uncordon", "node")
        self.kubectl("drain", "node", "--pod-selector=app=app")
        await_health("progressing", "Unschedulable")
        self.kubectl("uncordon", "node")
        await_health("healthy")
        self.assertNotIn("unhealthy", seen)
        self.assertEqual([each for each in inbox.received if "health" in each], [])
