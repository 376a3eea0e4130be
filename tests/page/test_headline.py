"""The headline is green only when all is well, and otherwise says what is not."""

from typing import Any

from case import PageTest, browser
from git_server import GitServer
from processes import eventually
from project import Agent

FAILURE = {"time": "2026-01-01T00:00:00Z", "rollout": "1", "attempts": 1, "error": "helm failed"}
CRASH = {"kind": "Pod", "namespace": "shop", "name": "api-1", "message": "it crashes", "count": 2}
UNHEALTHY = {"state": "unhealthy", "since": FAILURE["time"], "problems": [CRASH]}
HELD = {"result": "held", "action": "hold"}

# What is hard to stage: changes to a status in which all is well, changes to its first release,
# and the headline that follows.
CASES: dict[str, tuple[dict[str, Any], dict[str, Any], str]] = {
    "a first sync": ({"projectState": "starting"}, {}, "Starting"),
    "a cluster that cannot be read": ({"projectState": "degraded"}, {}, "Degraded"),
    "an error of no release": ({"errors": [{"message": "cannot write"}]}, {}, "Degraded"),
    "a standby's leader in error": ({"state": "standby", "projectState": "error"}, {}, "Error"),
    "an incomplete commit": ({"completeCommit": None}, {}, "Not fully applied"),
    "work that only a release shows": ({}, {"result": "running"}, "Syncing"),
    "a protected release": ({}, {**HELD, "reason": "protected"}, "1 release held"),
    "a release held by an error": (
        {"projectState": "degraded"},
        {**HELD, "reason": "not-owned", "error": {"message": "it is not ours"}},
        "1 release blocked",
    ),
    "a release that broke later": ({}, {"health": UNHEALTHY}, "1 release unhealthy"),
    "a fix under way": ({}, {"result": "running", "lastFailure": FAILURE}, "Syncing"),
    "a failure that was reverted": ({}, {"lastFailure": FAILURE}, "Synced"),
    "a hanging fetch after a failure": (
        {"fetchingSince": FAILURE["time"]},
        {"result": "failed"},
        "Waiting for git · 1 release failed",
    ),
}


class Headline(PageTest):
    """Each test starts and ends with two releases in sync."""

    git: GitServer

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        for name in ("api", "web"):
            cls.project.chart(name, "1.0.0")
            cls.project.release(name, wait=False)
        commit = cls.project.commit("Deploy both")
        cls.git = GitServer(cls.project)
        cls.agent = Agent(cls.project, drift="1s", url=cls.git.url)
        cls.agent.wait_for(completeCommit=commit, state="synced")

    def setUp(self) -> None:
        super().setUp()
        self.assert_all_is_well()

    def assert_all_is_well(self) -> None:
        head = self.project.run("git", "rev-parse", "HEAD")
        self.agent.wait_for(completeCommit=head, state="synced", suspended=False)
        self.look_again()
        self.assert_headline("Synced", "synced")
        self.assertEqual(browser.text("#complete"), head[:7])
        self.assertFalse(browser.shows("#also, #summary .notice"))

    def test_drift(self) -> None:
        def drift() -> list[Any]:
            return self.agent.call(f"releases/{self.project.id('web')}")["drift"]

        self.project.drift("web")
        eventually(drift, what="drift")
        self.look_again()
        self.assert_headline("1 release drifted", "drifted")
        self.assertIn("1 release drifted", browser.run("return document.title"))
        self.project.drift("web", level="info")
        self.assert_becomes(drift, [])
        self.assert_all_is_well()

    def test_a_suspended_release_and_its_pending_change(self) -> None:
        api, complete = self.project.id("api"), browser.text("#complete")
        self.agent.call(f"releases/{api}/suspend", {})
        self.look_again()
        self.assert_headline("1 release suspended", "suspended")

        self.project.chart("api", "1.1.0")
        commit = self.project.commit("Release api 1.1.0")
        self.agent.wait_for(appliedCommit=commit)
        self.look_again()
        self.assert_headline("1 change pending", "waiting")
        self.assertEqual(browser.text("#complete"), complete)
        self.assertIn("Change pending", browser.text(self.row("api")))
        rollout = self.rollout("Release api 1.1.0")
        browser.wait_for(f"{rollout} .badge", "Waiting")
        browser.wait_for(f"{rollout} li", "It is suspended")
        browser.screenshot("pending")

        self.agent.call(f"releases/{api}/resume", {})
        self.assert_all_is_well()
        browser.wait_for(f"{rollout} .badge", "Succeeded")

    def test_a_suspended_project(self) -> None:
        self.project.syncer("suspend", "--all", "--reason", "Black Friday")
        self.agent.wait_for(suspended=True)
        self.look_again()
        self.assert_headline("Project suspended", "suspended")
        rollout = self.rollout("Suspend the whole project: Black Friday")
        browser.wait_for(rollout, "suspend by admin")
        self.project.syncer("resume", "--all")
        self.assert_all_is_well()

    def test_a_hanging_fetch(self) -> None:
        self.addCleanup(self.git.answering.set)
        self.git.answering.clear()
        eventually(lambda: self.agent.call("status")["fetchingSince"], what="a slow fetch")
        self.look_again()
        self.assert_headline("Waiting for git", "waiting")
        browser.wait_for("#fetching", "A git fetch has been running for")
        self.git.answering.set()
        self.assert_all_is_well()

    def test_rarer_states(self) -> None:
        well = self.agent.call("status")
        for name, (of_status, of_release, label) in CASES.items():
            first, *others = well["releases"]
            status = well | of_status | {"releases": [first | of_release, *others]}
            with self.subTest(name):
                verdict = browser.run(
                    """const modules = ["model", "verdict"].map(m => import(`./assets/${m}.js`));
                    return Promise.all(modules).then(([{describe}, {verdictOf}]) =>
                      verdictOf(arguments[0], describe(arguments[0]), []));""",
                    status,
                )
                self.assertEqual(verdict["label"], label)
                self.assertEqual(verdict["look"] == "synced", label == "Synced")
