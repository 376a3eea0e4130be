"""The status page in Chromium, served by real agents."""

import tempfile
import threading
import unittest
from collections.abc import Callable
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from browser import ENTER, ESCAPE, RIGHT, Browser
from processes import eventually
from project import Agent, Project

MARKUP = "<img id=markup src=x onerror=alert(1)><b>bold</b> &amp;"
NAME = "e.dataset.id.split('/')[2]"

browser: Browser


def setUpModule() -> None:
    global browser
    cleanup = ExitStack()
    # Registered first, so that a browser that fails to start is cleaned up too.
    unittest.addModuleCleanup(cleanup.close)
    home = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    browser = Browser(home / "browser", cleanup)


def leave_the_page() -> None:
    """So that what it goes on logging is not blamed on the next test."""
    browser.visit("about:blank")
    browser.complaints()


class EmptyPage(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<!doctype html><title>Elsewhere</title><body>")

    def log_message(self, *_: Any) -> None:
        pass


class PageTest(unittest.TestCase):
    """Each test starts on a fresh page, signed in, and must leave the console clean."""

    maxDiff = None
    project: Project
    agent: Agent

    @classmethod
    def setUpClass(cls) -> None:
        cls.project = Project(cls.enterClassContext(ExitStack()))

    @classmethod
    def tearDownClass(cls) -> None:
        leave_the_page()

    def setUp(self) -> None:
        # Chromium logs every request that fails, also those that are meant to.
        self.expected_complaints = ["status of 401"]
        self.is_elsewhere = False
        browser.emulate()
        self.open(self.agent)

    def tearDown(self) -> None:
        # The policy refuses a request to another origin, and that would be a complaint too.
        fetched = browser.run("return performance.getEntriesByType('resource').map(e => e.name)")
        complaints = browser.complaints()
        if not self.is_elsewhere:
            origin = browser.run("return location.origin")
            self.assertEqual([url for url in fetched if not url.startswith(f"{origin}/")], [])
            expected = self.expected_complaints
            self.assertEqual([c for c in complaints if not any(e in c for e in expected)], [])

    def open(self, agent: Agent) -> None:
        browser.visit(agent.url)
        browser.wait_for("#sign-in, #state")
        if browser.shows("#sign-in"):
            browser.type("#token", agent.token + ENTER)
        browser.wait_for("#state")

    def visit_another_origin(self) -> None:
        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), EmptyPage))
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        self.addCleanup(server.shutdown)
        browser.visit(f"http://127.0.0.1:{server.server_port}/")
        self.is_elsewhere = True
        self.addCleanup(leave_the_page)

    def node(self, name: str) -> str:
        return f'.node[data-id="{self.project.id(name)}"]'

    def row(self, name: str) -> str:
        return f'tr[data-id="{self.project.id(name)}"]'

    def show(self, name: str) -> None:
        browser.click(self.node(name))
        browser.wait_for("#detail-title", name)
        browser.wait_for("#detail-history")

    def rows(self) -> list[str]:
        return browser.each("#table tbody tr", NAME)

    def states(self) -> dict[str, str]:
        return dict(browser.each(".node", f"[{NAME}, e.dataset.state]"))

    def assert_becomes(self, read: Callable[[], Any], expected: Any) -> None:
        eventually(read, lambda seen: seen == expected, repr(expected))

    def assert_fits_the_screen(self, width: int) -> None:
        """The page is laid out again a frame or more after its size changes."""
        self.assert_becomes(
            lambda: browser.run("return document.documentElement.scrollWidth"), width
        )
        self.assert_nothing_spills("#table, #detail .body")

    def assert_nothing_spills(self, selector: str) -> None:
        self.assert_becomes(
            lambda: set(browser.each(selector, "e.scrollWidth - e.clientWidth")), {0}
        )


class MixedStates(PageTest):
    """A dozen releases, in the middle of a commit that does not go well.

    Now and then the failed one is tried again, so whatever depends on its state is waited for.
    """

    # Each release's version, dependencies and state.
    SCENE = {
        "cert-manager": ("1.16.2", [], "synced"),
        "ingress": ("4.12.0", ["cert-manager"], "synced"),
        "postgres": ("16.4.1", [], "synced"),
        "redis": ("20.6.0", [], "drifted"),
        "api": ("3.8.0", ["postgres", "redis"], "synced"),
        "payments": ("2.3.0", ["postgres"], "failed"),
        "search": ("1.9.4", ["postgres"], "progressing"),
        "checkout": ("5.1.0", ["payments"], "skipped"),
        "storefront": ("7.0.2", ["api", "search", "ingress"], "waiting"),
        "prometheus": ("27.1.0", [], "synced"),
        "grafana": ("8.8.2", ["prometheus"], "suspended"),
        "backup": ("0.6.1", [], "synced"),
    }
    SUBJECT = "Release payments 2.4.0 and search 1.10.0"

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        project = cls.project
        for name, (version, needs, _) in cls.SCENE.items():
            project.chart(name, version)
            project.release(name, dependsOn=needs, wait=False)
        cls.first_commit = project.commit("Deploy the shop")
        cls.agent = Agent(project)
        cls.agent.wait_for(appliedCommit=cls.first_commit)

        cls.agent.call(f"releases/{project.id('grafana')}/suspend", {"reason": "Moving dashboards"})
        patch = '--patch={"data": {"logLevel": "debug"}}'
        project.run("kubectl", f"--namespace={project.name}", "patch", "configmap/redis", patch)
        bumps = {
            "payments": "2.4.0",
            "search": "1.10.0",
            "checkout": "5.2.0",
            "storefront": "7.1.0",
        }
        for name, version in bumps.items():
            project.chart(name, version)
        project.release("payments", dependsOn=["postgres"], set={"failingHook": True})
        project.release("search", dependsOn=["postgres"], set={"neverReady": True})
        project.commit(cls.SUBJECT)
        # The release is tried twice, and then rests for a minute.
        eventually(
            lambda: cls.agent.call(f"releases/{project.id('payments')}"),
            lambda release: release["reason"] == "backing-off",
            "payments to fail",
        )

    def setUp(self) -> None:
        super().setUp()
        expected = {name: state for name, (_, _, state) in self.SCENE.items()}
        self.assert_becomes(self.states, expected)

    def test_an_overview_has_the_state_and_the_commit(self) -> None:
        browser.wait_for("#state", "Syncing")
        summary = browser.text("#summary")
        self.assertIn("6 of 12 releases in sync", summary)
        self.assertIn(self.project.run("git", "rev-parse", "HEAD")[:7], summary)
        self.assertIn(self.project.run("git", "log", "-1", "--format=%s"), summary)
        self.assertIn(self.first_commit[:7], summary)
        self.assertEqual(browser.text("#project"), self.project.name)
        self.assert_becomes(lambda: self.rows()[:3], ["payments", "checkout", "redis"])
        self.show("payments")
        browser.screenshot("overview")

    def test_signing_in_and_out(self) -> None:
        browser.visit(self.agent.url)
        browser.wait_for("#state")
        self.assertEqual(browser.run("return [localStorage.length, document.cookie]"), [0, ""])
        browser.click("[data-action=signOut]")
        browser.wait_for("#sign-in")
        self.assertEqual(browser.run("return sessionStorage.length"), 0)
        self.assertNotIn("payments", browser.run("return document.body.textContent"))
        for wrong in ["wrong", "wrong ✓"]:
            browser.type("#token", wrong + ENTER)
            browser.wait_for("#refusal", "did not accept")
            self.assertFalse(browser.shows("#summary"))
        browser.screenshot("sign-in")

    def test_the_graph_has_each_edge_and_a_look_for_each_state(self) -> None:
        edges = browser.each(".edge", "[e.dataset.from, e.dataset.to].map(id => id.split('/')[2])")
        declared = [[need, name] for name, (_, needs, _) in self.SCENE.items() for need in needs]
        self.assertCountEqual(edges, declared)
        boxes = dict(browser.each(".node", f"[{NAME}, e.getBoundingClientRect().toJSON()]"))
        for need, name in edges:
            self.assertLess(boxes[need]["right"], boxes[name]["left"])

        for look in [
            "getComputedStyle(e.querySelector('rect')).fill",
            "e.querySelector('path').outerHTML",
        ]:
            pairs = {tuple(pair) for pair in browser.each(".node", f"[e.dataset.state, {look}]")}
            states = {state for state, _ in pairs}
            self.assertEqual(len(pairs), len(states))
            self.assertEqual(len({value for _, value in pairs}), len(states))

    def test_filter_search_and_sort(self) -> None:
        browser.click(".chip[data-state=failed]")
        browser.click(".chip[data-state=drifted]")
        self.assert_becomes(self.rows, ["payments", "redis"])
        self.assert_becomes(
            lambda: browser.each(".node:not(.context)", NAME), ["payments", "redis"]
        )
        self.assert_becomes(lambda: browser.each(".context", NAME), ["api", "checkout", "postgres"])
        browser.type("#search", "REDIS 20.6")
        self.assertEqual(self.rows(), ["redis"])
        browser.type("#search", " nothing")
        self.assertEqual(browser.text("#count"), "0 of 12 releases")
        browser.click("[data-action=clearFilter]")
        browser.click("[data-action=sort][data-value=Release]")
        self.assertEqual(self.rows(), sorted(self.SCENE))

    def test_the_detail_of_a_failure(self) -> None:
        self.show("payments")
        browser.wait_for("#detail-why", "helm upgrade failed")
        browser.wait_for("#detail-why", "pre-upgrade hooks failed")
        browser.wait_for("#detail-versions", "2.4.0")
        browser.wait_for("#detail-history", "Upgrade failed")
        browser.wait_for("#detail-history", "Installed · 2.3.0 · revision 1")
        browser.wait_for("#detail-history", self.SUBJECT)
        browser.wait_for("#detail-helm-revisions", "failed")
        browser.click("#detail-helm summary")
        browser.wait_for("#detail-helm", "payments-migrate")
        browser.click("#detail-needed-by a")
        browser.wait_for("#detail-title", "checkout")
        browser.wait_for("#detail-why", "payments")

    def test_the_details_of_waiting_drift_and_suspension(self) -> None:
        self.show("storefront")
        browser.wait_for("#detail-why", "Waiting on search")
        self.assertRegex(browser.text("#detail-versions"), r"Version\s+7\.0\.2\s+7\.1\.0")
        self.show("redis")
        browser.wait_for("#detail-drift", f"ConfigMap {self.project.name}/redis was changed")
        browser.wait_for("#detail-drift", "data.logLevel")
        self.show("grafana")
        browser.wait_for("#detail-why", "Moving dashboards")

    def test_recent_syncs(self) -> None:
        browser.click("[data-value=syncs]")
        browser.click(".sync:last-child summary")
        browser.wait_for(".sync:last-child", "Deploy the shop")
        browser.wait_for(".sync:last-child", "Installed · ")
        browser.screenshot("syncs")

    def test_links_and_keys(self) -> None:
        browser.visit(f"{self.agent.url}/#{self.project.id('search')}")
        browser.wait_for("#detail-why", "Upgrading")
        browser.visit(f"{self.agent.url}/#prod/no/such")
        browser.wait_for("#detail", "no such release")
        browser.press(ESCAPE)
        self.assertFalse(browser.shows("#detail"))

        browser.press("/")
        self.assertTrue(browser.shows("#search:focus"))
        self.assertEqual(len(browser.each('.node[tabindex="0"]', "1")), 1)
        browser.each(self.node("prometheus"), "e.focus()")
        browser.press(RIGHT)
        browser.press(ENTER)
        browser.wait_for("#detail-title", "grafana")
        browser.press(ESCAPE)
        self.assertEqual(browser.each(".node:focus", NAME), ["grafana"])

    def test_suspend_and_resume(self) -> None:
        path = f"releases/{self.project.id('backup')}"
        self.show("backup")
        browser.type(".hold input", MARKUP + ENTER)
        browser.wait_for(self.row("backup"), "Suspended")
        browser.wait_for("#detail-why", MARKUP)
        self.assertFalse(browser.shows("#markup"))
        self.assertEqual(self.agent.call(path)["suspension"]["reason"], MARKUP)
        browser.click("[data-submit=resume] button")
        browser.wait_for(self.row("backup"), "Synced")
        self.assertIsNone(self.agent.call(path)["suspension"])

    def test_updates_leave_the_visitor_in_place(self) -> None:
        browser.emulate(height=500)
        browser.type("#search", "prod")
        self.show("backup")
        for _ in range(2):
            browser.click("[aria-label='Zoom in']")
        browser.type(".hold input", "half typed")
        browser.run("scrollTo(0, 150); canvas.scrollTop = 20")
        place = "return [scrollY, canvas.scrollTop, search.value, document.activeElement.value]"
        self.assertEqual(browser.run(place), [150, 20, "prod", "half typed"])

        self.project.chart("backup", "0.7.0")
        commit = self.project.commit("Keep backups for longer")
        browser.wait_for("#summary", commit[:7])
        browser.wait_for("#detail-history", "Upgraded · 0.7.0 · revision 2")
        browser.wait_for(self.row("backup"), "Synced")
        self.assertEqual(browser.run(place), [150, 20, "prod", "half typed"])

    def test_a_phone(self) -> None:
        for width in (320, 390):
            browser.emulate(width, 844)
            self.assert_fits_the_screen(width)
        browser.screenshot("phone")
        browser.click(self.row("payments"))
        browser.screenshot("phone-detail")
        browser.click("#detail-helm summary")
        self.assert_fits_the_screen(390)
        self.assertEqual(browser.each("#detail", "e.offsetWidth"), [390])
        browser.click("[data-action=close]")
        self.assertFalse(browser.shows("#detail"))

    def test_both_themes_can_be_read(self) -> None:
        def scheme() -> str:
            return browser.run("return getComputedStyle(document.body).colorScheme")

        self.show("payments")
        for name in ("light", "dark"):
            browser.emulate(scheme=name)
            self.assert_becomes(scheme, name)
            self.assertEqual(browser.run(Path(__file__).with_name("contrast.js").read_text()), [])
            browser.screenshot(name)
        self.addCleanup(browser.run, "localStorage.clear()")
        browser.click("#theme")
        self.assertEqual(scheme(), "light")
        browser.visit(self.agent.url)
        self.assertEqual(scheme(), "light")

    def test_another_origin_cannot_post_even_with_the_token(self) -> None:
        self.visit_another_origin()
        path = f"releases/{self.project.id('api')}"
        outcomes = browser.run(
            """const [url, token] = arguments;
            const headers = {Authorization: `Bearer ${token}`};
            return Promise.all([
              fetch(url, {headers}),
              fetch(`${url}/suspend`, {method: "POST", headers}),
              fetch(`${url}/suspend`, {method: "POST", headers, mode: "no-cors"}),
            ].map(reply => reply.then(({type}) => type, () => "refused")));""",
            f"{self.agent.url}/api/v1/{path}",
            self.agent.token,
        )
        self.assertEqual(outcomes, ["refused"] * 3)
        self.assertIsNone(self.agent.call(path)["suspension"])


class NoToken(PageTest):
    """An agent that anyone may read. Its one release is suspended, so no helm runs."""

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.project.chart("app", "1.0.0")
        cls.project.release("app", suspend=True, dependsOn=[{"external": "vault/vault"}])
        cls.project.commit("Add the app")
        cls.agent = Agent(cls.project, has_token=False)
        cls.agent.wait_for(state="synced")

    def test_there_are_no_buttons(self) -> None:
        self.show("app")
        browser.wait_for("#live", "read-only")
        browser.wait_for("#detail-why", "suspend: true")
        browser.wait_for("#detail-depends-on", "Not managed here")
        self.assertEqual(self.states(), {"app": "suspended", "vault": "unlisted"})
        self.assertFalse(browser.shows("[data-action=sync], [data-action=signOut], .hold"))

    def test_markup_in_a_subject_or_an_error_stays_text(self) -> None:
        self.project.release("bad", chart="app", **{MARKUP: True})
        self.project.commit(MARKUP)
        browser.wait_for("#state", "Error")
        browser.wait_for("#subject", MARKUP)
        browser.wait_for("#errors", "releases/bad.yaml:1")
        browser.wait_for("#errors", MARKUP)
        browser.screenshot("error")
        browser.click("[data-value=syncs]")
        browser.wait_for("#syncs", MARKUP)
        self.assertIsNone(browser.run("return document.getElementById('markup')"))

        self.project.run("git", "rm", "releases/bad.yaml")
        self.project.commit("Mend it")
        browser.wait_for("#state", "Synced")
        self.assertFalse(browser.shows("#errors"))

    def test_a_standby_names_the_leader_and_an_outage_is_shown(self) -> None:
        standby = Agent(self.project, has_token=False)
        self.open(standby)
        browser.wait_for("#state", "Standby")
        browser.wait_for("#summary", f"{standby.call('status')['leader']} is the leader")
        self.assertFalse(browser.shows("#table"))

        self.expected_complaints.append("net::ERR_")
        self.addCleanup(leave_the_page)
        standby.stop()
        browser.wait_for("#outage", "Cannot reach the agent")
        browser.wait_for("#live", "Offline")
        browser.screenshot("outage")

    def test_another_origin_can_neither_read_nor_frame(self) -> None:
        self.visit_another_origin()
        read = "return fetch(arguments[0]).then(reply => reply.text(), () => 'refused')"
        self.assertEqual(browser.run(read, f"{self.agent.url}/api/v1/status"), "refused")
        browser.run(
            "document.body.appendChild(document.createElement('iframe')).src = arguments[0]",
            self.agent.url,
        )
        eventually(browser.complaints, lambda seen: "frame-ancestors" in str(seen), "a refusal")


class AThousandReleases(PageTest):
    """Fifty trees of ten, a hub with 299 leaves, and 200 loners. It syncs only when asked."""

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        needs: dict[str, list[str]] = {"gateway": []}
        needs |= {f"tenant-{n}": ["gateway"] for n in range(299)}
        needs |= {f"job-{n}": [] for n in range(200)}
        for team in range(50):
            for n in range(10):
                needs[f"team{team}-app{n}"] = [f"team{team}-app{(n - 1) // 3}"] if n else []
        cls.project.chart("app", "1.0.0")
        for name, names in needs.items():
            cls.project.release(name, chart="app", suspend=True, dependsOn=names)
        commit = cls.project.commit("Declare a thousand releases")
        cls.agent = Agent(cls.project, interval="1h", drift="1h")
        cls.agent.wait_for(appliedCommit=commit)

    def test_all_are_drawn_apart_and_any_can_be_found(self) -> None:
        browser.wait_for("#count", "1,000 releases")
        boxes = browser.each(".node rect", "e.getBoundingClientRect().toJSON()")
        self.assertEqual(len(boxes), 1000)
        overlaps = [
            (a, b)
            for index, a in enumerate(boxes)
            for b in boxes[:index]
            if abs(a["x"] - b["x"]) < a["width"] and abs(a["y"] - b["y"]) < a["height"]
        ]
        self.assertEqual(overlaps, [])
        self.assertEqual(sum(browser.each(".edge", "e.dataset.to.split(' ').length")), 299 + 450)
        self.assert_nothing_spills("#canvas")
        browser.screenshot("thousand")

        self.assertEqual(len(self.rows()), 100)
        browser.click("[data-action=showAllRows]")
        self.assertEqual(len(self.rows()), 1000)
        browser.type("#search", "team42-app2")
        self.assertEqual(self.rows(), ["team42-app2"])
        self.assertCountEqual(self.states(), [f"team42-app{n}" for n in (0, 2, 7, 8, 9)])
        self.show("team42-app2")
        self.assertFalse(browser.shows(".hold"), "resume cannot lift `suspend: true`")

    def test_the_sync_button_fetches_a_commit(self) -> None:
        commit = self.project.commit("Ask for a sync")
        browser.click("[data-action=sync]")
        browser.wait_for("#summary", commit[:7])
