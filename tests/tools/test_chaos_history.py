"""The chaos run's check of the history passes on good evidence, and fails on bad."""

import copy
import unittest
from dataclasses import replace

from tools.chaos.events import RECORD_DELETED, WORKLOAD_DELETED, Event
from tools.chaos.history import Evidence, Reading, agrees
from tools.chaos.story import Commit, Release
from tools.lab.cluster import Json

DB, API = Release("db", "n"), Release("api", "n")
COMMITS: list[Commit] = [{"db": DB, "api": API}]
for changed in (
    [replace(DB, generation=2)],
    [],  # 3 changes no release.
    [replace(API, generation=4, presence="deleted")],
    [replace(API, generation=5)],  # No agent sees 5.
    [replace(DB, generation=6, malformed=True)],
    [replace(DB, generation=7)],
    [replace(DB, generation=8)],
):
    COMMITS.append({**COMMITS[-1], **{each.name: each for each in changed}})
IDS = [f"c{number}" for number in range(1, len(COMMITS) + 1)]


def write(name: str, revision: int, generation: int, commit: int, status: str) -> Event:
    return Event(name, status, generation, revision=revision, commit=f"c{commit}")


def change(name: str, action: str, revision: int | None, result: str = "ok") -> Json:
    return {"id": f"default/n/{name}", "action": action, "result": result, "revision": revision}


def rollout(commit: int, *changes: Json, state: str = "succeeded") -> Json:
    about = {"id": f"r{commit}", "cause": "commit", "commit": f"c{commit}", "state": state}
    return about | {"changes": list(changes), "moreChanges": 0}


class History(unittest.TestCase):
    """Each test spoils a true history in one way."""

    def setUp(self) -> None:
        self.events = [
            write("db", 1, 1, 1, "deployed"),
            write("api", 1, 1, 1, "deployed"),
            write("db", 2, 2, 2, "deployed"),
            write("api", 1, 1, 1, "uninstalling"),
            Event("api", RECORD_DELETED, head=4, revision=1),
            write("api", 1, 5, 7, "deployed"),
            write("db", 3, 7, 7, "pending-upgrade"),
            write("db", 4, 8, 8, "deployed"),
            Event("db", RECORD_DELETED, head=8, revision=1),
        ]
        self.of = {
            1: rollout(1, change("db", "install", 1), change("api", "install", 1)),
            2: rollout(2, change("db", "upgrade", 2)),
            3: rollout(3),
            4: rollout(4, change("api", "uninstall", None)),
            6: rollout(6, state="failed"),
            7: rollout(
                7,
                change("api", "install", 1),
                change("db", "upgrade", 3, "superseded"),
                state="superseded",
            ),
            8: rollout(8, change("db", "upgrade", 4)),
        }
        self.readings: list[Reading] = []

    def read(self, head: int = 8, dropped: int = 0) -> None:
        rollouts = [each for number, each in sorted(self.of.items()) if number <= head]
        self.readings.append(Reading(copy.deepcopy(rollouts[::-1]), dropped, head))

    def expect(self, *violations: str, dropped: int = 0) -> None:
        self.read(dropped=dropped)
        found = agrees(Evidence(self.readings, self.events, COMMITS, IDS)).violations
        self.assertEqual(found, list(violations))

    def test_a_true_history(self) -> None:
        self.expect()

    def test_no_reading_at_all(self) -> None:
        found = agrees(Evidence([], self.events, COMMITS, IDS)).violations
        self.assertIn("the history was never read", found)

    def test_what_was_dropped_is_taken_from_earlier_readings(self) -> None:
        self.read(head=3)
        del self.of[1]
        self.of[2] |= {"changes": [], "moreChanges": 1}
        self.expect(dropped=1)

    def test_a_rollout_that_vanishes(self) -> None:
        self.read(head=3)
        del self.of[3]
        self.expect("7 rollouts were read, but the history holds 6 and has dropped 0")

    def test_a_rollout_that_was_never_read(self) -> None:
        self.expect("7 rollouts were read, but the history holds 7 and has dropped 1", dropped=1)

    def test_changes_that_were_never_read(self) -> None:
        self.of[3]["moreChanges"] = 2
        self.expect("2 changes of rollout r3 were never shown")

    def test_two_rollouts_for_a_commit(self) -> None:
        self.of[5] = rollout(3) | {"id": "again"}
        self.expect("rollout again is a second one for commit 3")

    def test_a_cause_that_never_happened(self) -> None:
        self.of[3]["cause"] = "drift"
        self.expect(
            "rollout r3 has the cause drift and the commit c3, which is nothing that the run did"
        )

    def test_a_history_that_stops_short(self) -> None:
        del self.of[8]
        self.expect(
            "the last commit has no rollout",
            "db v4, deployed at generation 8, should be one ok change of commit 8, and is none",
        )

    def test_a_revision_in_two_changes_of_a_rollout(self) -> None:
        self.of[2]["changes"] *= 2
        self.expect(
            "db v2, deployed at generation 2, should be one ok change of commit 2,"
            " and is ['ok', 'ok']"
        )

    def test_a_revision_in_two_rollouts(self) -> None:
        self.of[7]["changes"][1]["revision"] = 4
        self.expect("upgrade db v4 (superseded) of commit 7: no such revision was made")

    def test_a_deployed_revision_that_is_said_to_have_failed(self) -> None:
        self.of[2] = rollout(2, change("db", "upgrade", 2, "failed"), state="failed")
        self.expect(
            "db v2, deployed at generation 2, should be one ok change of commit 2,"
            " and is ['failed']"
        )

    def test_a_success_that_was_never_deployed(self) -> None:
        self.of[7]["changes"][1]["result"] = "ok"
        self.expect("upgrade db v3 (ok) of commit 7: no such revision was deployed")

    def test_a_revision_with_no_label(self) -> None:
        self.events[2] = replace(self.events[2], commit="")
        self.expect(
            "upgrade db v2 (ok) of commit 2: no such revision was deployed",
            "db v2, deployed at generation 2, has no commit of the run in its label",
        )

    def test_a_label_of_a_commit_with_other_content(self) -> None:
        self.events[7] = write("db", 4, 7, 8, "deployed")
        self.expect(
            "db v4, deployed at generation 7, is labelled with commit 8,"
            " which asks for something else"
        )

    def credit_the_upgrade_to_commit_3(self) -> None:
        self.events[2] = write("db", 2, 2, 3, "deployed")
        self.of[3]["changes"], self.of[2]["changes"] = self.of[2]["changes"], []

    def test_a_later_commit_takes_the_credit(self) -> None:
        self.credit_the_upgrade_to_commit_3()
        self.expect("upgrade db v2 (ok) of commit 3: commit 2 asked first")

    def test_it_may_if_the_earlier_one_was_never_planned(self) -> None:
        self.credit_the_upgrade_to_commit_3()
        self.of[2]["state"] = "superseded"
        self.expect()

    def test_an_invalid_commit_takes_the_credit(self) -> None:
        self.events[5] = write("api", 1, 5, 6, "deployed")
        self.of[6]["changes"].append(self.of[7]["changes"].pop(0))
        self.expect("install api v1 (ok) of commit 6: that commit does not ask for it")

    def test_an_uninstall_of_a_commit_that_wants_the_release(self) -> None:
        self.of[2]["changes"].append(self.of[4]["changes"].pop())
        self.expect(
            "uninstall api (ok) of commit 2: that commit does not ask for it",
            "uninstall api (ok) of commit 2: commit 1 asked first",
        )

    def test_an_uninstall_whose_start_helm_could_not_store(self) -> None:
        self.events[3] = write("api", 1, 1, 1, "uninstalled")
        self.expect()

    def test_an_uninstall_of_which_helm_could_store_nothing(self) -> None:
        self.events[3] = Event("api", WORKLOAD_DELETED)
        self.expect()

    def test_an_uninstall_that_deleted_only_the_records(self) -> None:
        del self.events[3]
        self.expect("uninstall api (ok) of commit 4: no such uninstall was seen")

    def test_an_uninstall_that_did_not_finish(self) -> None:
        del self.events[4]
        self.expect("uninstall api (ok) of commit 4: no such uninstall was seen")

    def test_an_uninstall_that_is_not_told(self) -> None:
        self.of[4]["changes"] = []
        self.expect("api was uninstalled from generation 1, and 0 ok changes say so")

    def test_work_that_never_ends(self) -> None:
        self.of[7]["state"], self.of[7]["changes"][1]["result"] = "progressing", "running"
        self.expect(
            "the rollout of commit 7 is still progressing",
            "upgrade db v3 (running) of commit 7 has not ended",
        )

    def test_a_failure_that_reads_as_success(self) -> None:
        self.of[6]["state"] = self.of[7]["state"] = "succeeded"
        self.of[7]["changes"][1]["result"] = "failed"
        self.expect(
            "the rollout of commit 6 succeeded, though it is invalid",
            "the rollout of commit 7 succeeded, in spite of upgrade db v3 (failed) of commit 7",
        )

    def test_superseded_before_there_was_a_newer_commit(self) -> None:
        self.read(head=7)
        self.expect(
            "the rollout of commit 7 was superseded with no newer commit",
            "upgrade db v3 (superseded) of commit 7: no newer commit had changed the release",
        )

    def test_superseded_by_a_commit_that_leaves_the_release_alone(self) -> None:
        self.events[5] = replace(self.events[5], status="pending-install")
        self.of[7]["changes"][0]["result"] = "superseded"
        self.expect(
            "install api v1 (superseded) of commit 7: no newer commit had changed the release"
        )

    def repair(self, revision: int, commit: int = 8) -> None:
        self.events.append(write("db", revision, 8, commit, "deployed"))
        about = {"id": f"drift{len(self.of)}", "cause": "drift"}
        # Its key puts it among the rollouts that `read` takes.
        self.of[-len(self.of)] = rollout(commit, change("db", "upgrade", revision)) | about

    def upgrade_by_hand(self) -> None:
        made = replace(write("db", 5, 8, 8, "pending-upgrade"), by_hand=True)
        self.events += [replace(made, is_new=True), replace(made, status="deployed")]

    def test_a_revision_by_hand_is_no_change_and_its_repair_is_drift(self) -> None:
        self.upgrade_by_hand()
        self.repair(6)
        self.expect()

    def test_two_repairs_for_one_act(self) -> None:
        self.upgrade_by_hand()
        self.repair(6)
        self.repair(7)
        self.expect("upgrade db v6 (ok) of commit 8 is put down to drift that nobody caused")

    def test_drift_of_a_release_that_nobody_touched(self) -> None:
        self.events.append(Event("api", RECORD_DELETED, revision=1, by_hand=True))
        self.repair(5)
        self.expect("upgrade db v5 (ok) of commit 8 is put down to drift that nobody caused")

    def test_a_deleted_revision_that_is_made_again_is_a_second_change(self) -> None:
        self.events.append(Event("db", RECORD_DELETED, revision=4, by_hand=True))
        self.repair(4)
        self.expect()

    def test_it_may_not_go_untold(self) -> None:
        self.events += [Event("db", RECORD_DELETED, revision=4, by_hand=True), self.events[7]]
        self.expect(
            "db v4, deployed at generation 8, should be 2 ok changes of commit 8, and is ['ok']"
        )
