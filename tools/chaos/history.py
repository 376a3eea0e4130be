"""Whether syncer's history agrees with the commits, and with what the watch of etcd saw."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tools.chaos.checks import Verdict
from tools.chaos.events import RECORD_DELETED, WORKLOAD_DELETED, Event
from tools.chaos.story import Commit
from tools.lab.cluster import Json

UNFINISHED = ("progressing", "waiting", "running")
"""Of a rollout's states and a change's results."""


@dataclass(frozen=True)
class Reading:
    """What `syncer history -o json` printed at one moment."""

    rollouts: list[Json]
    dropped: int
    head: int
    """The newest commit at the time."""


@dataclass(frozen=True)
class Change:
    release: str
    action: str
    result: str
    revision: int | None
    commit: int
    """The number of its rollout's commit."""
    cause: str

    def __str__(self) -> str:
        revision = f" v{self.revision}" if self.revision else ""
        return f"{self.action} {self.release}{revision} ({self.result}) of commit {self.commit}"


@dataclass(frozen=True)
class Evidence:
    readings: Sequence[Reading]
    events: Sequence[Event]
    commits: Sequence[Commit]
    ids: Sequence[str]
    """Of `commits`."""

    @cached_property
    def rollouts(self) -> list[Json]:
        """Each as it was last read, oldest first, with the changes that were dropped for room."""
        merged: dict[str, Json] = {}
        for reading in self.readings:
            for rollout in reversed(reading.rollouts):
                changes, more = rollout["changes"], rollout["moreChanges"]
                if more and (earlier := merged.get(rollout["id"])):
                    kept = {change["id"] for change in changes}
                    dropped = [each for each in earlier["changes"] if each["id"] not in kept]
                    changes, more = changes + dropped, max(0, more - len(dropped))
                merged[rollout["id"]] = rollout | {"changes": changes, "moreChanges": more}
        return list(merged.values())

    @cached_property
    def changes(self) -> list[Change]:
        return [change for rollout in self.rollouts for change in self.changes_of(rollout)]

    def changes_of(self, rollout: Json) -> Iterator[Change]:
        """Nothing for a rollout of an unknown commit, which is a violation by itself."""
        if number := self.number(rollout["commit"]):
            for each in rollout["changes"]:
                name = each["id"].rpartition("/")[2]
                yield Change(
                    name, each["action"], each["result"], each["revision"], number, rollout["cause"]
                )

    def number(self, commit_id: str | None) -> int:
        """Zero if the run made no such commit."""
        return self.ids.index(commit_id) + 1 if commit_id in self.ids else 0

    def generation(self, release: str, commit: int) -> int:
        return self.commits[commit - 1][release].generation

    def is_valid(self, commit: int) -> bool:
        return not any(each.malformed for each in self.commits[commit - 1].values())


def nothing_lost(evidence: Evidence) -> Verdict:
    """The other checks could pass by mistake if a rollout or a change was never read."""
    verdict = Verdict()
    if not evidence.readings:
        verdict.expect(False, "the history was never read")
        return verdict
    last, read = evidence.readings[-1], len(evidence.rollouts)
    verdict.expect(
        read == len(last.rollouts) + last.dropped,
        f"{read} rollouts were read, but the history holds {len(last.rollouts)}"
        f" and has dropped {last.dropped}",
    )
    for rollout in evidence.rollouts:
        more = rollout["moreChanges"]
        verdict.expect(not more, f"{more} changes of rollout {rollout['id']} were never shown")
    return verdict


def _acts_by_hand(events: Sequence[Event]) -> Counter[str]:
    """How often a person disturbed each release after syncer had deployed it."""
    acts: Counter[str] = Counter()
    disturbed = set()
    for event in events:
        if event.by_hand and (event.is_new or event.status == RECORD_DELETED):
            acts[event.release] += event.release not in disturbed
            disturbed.add(event.release)
        elif event.status == "deployed" and not event.by_hand:
            disturbed.discard(event.release)
    return acts


def drift_had_a_cause(evidence: Evidence) -> Verdict:
    """Nothing but a person's act makes a release drift here, and each is put right once."""
    verdict, acts = Verdict(), _acts_by_hand(evidence.events)
    repairs: Counter[str] = Counter()
    for change in evidence.changes:
        if change.cause == "drift":
            repairs[change.release] += change.result == "ok"
            verdict.expect(
                acts[change.release] >= max(1, repairs[change.release]),
                f"{change} is put down to drift that nobody caused",
            )
    return verdict


def one_rollout_for_a_commit(evidence: Evidence) -> Verdict:
    """A commit that no agent saw has none, but the last one was certainly seen."""
    verdict, seen = Verdict(), set()
    causes = ("commit", "drift") if _acts_by_hand(evidence.events) else ("commit",)
    for rollout in evidence.rollouts:
        number, name = evidence.number(rollout["commit"]), f"rollout {rollout['id']}"
        verdict.expect(
            number > 0 and rollout["cause"] in causes,
            f"{name} has the cause {rollout['cause']} and the commit {rollout['commit']},"
            " which is nothing that the run did",
        )
        if rollout["cause"] == "commit":
            verdict.expect(number not in seen, f"{name} is a second one for commit {number}")
            seen.add(number)
    verdict.expect(len(evidence.commits) in seen, "the last commit has no rollout")
    return verdict


def revisions_match(evidence: Evidence) -> Verdict:
    """Revision numbers start again after an uninstall, so the commit is part of the key."""
    made, deployed = set(), {}
    # Once a person has deleted a record, even the whole key can come again.
    times: Counter[tuple[str, int, int]] = Counter()
    counted: set[tuple[str, int, int]] = set()
    statuses: dict[tuple[str, int, int], str] = {}
    for event in evidence.events:
        record = (event.release, event.revision)
        key = (*record, evidence.number(event.commit))
        if event.by_hand:
            if event.status == RECORD_DELETED:
                counted -= {each for each in counted if each[:2] == record}
                statuses = {each: it for each, it in statuses.items() if each[:2] != record}
            continue
        made.add(key)
        if event.status == "deployed":
            deployed[key] = event.generation
            times[key] += key not in counted
            counted.add(key)
        # A SIGTERM can make helm take a revision back in the instant after it has stored it.
        elif event.status == "failed" and statuses.get(key) == "deployed":
            del deployed[key]
            times[key] -= 1
            counted.discard(key)
        statuses[key] = event.status

    verdict = Verdict()
    results = defaultdict(list)
    for change in evidence.changes:
        if change.action == "uninstall":
            continue
        key = (change.release, change.revision or 0, change.commit)
        results[key].append(change.result)
        if change.result == "ok":
            verdict.expect(key in deployed, f"{change}: no such revision was deployed")
        elif change.revision:
            verdict.expect(key in made, f"{change}: no such revision was made")

    for key, generation in deployed.items():
        release, revision, commit = key
        name = f"{release} v{revision}, deployed at generation {generation},"
        if not commit:
            verdict.expect(False, f"{name} has no commit of the run in its label")
            continue
        wanted = "one ok change" if times[key] == 1 else f"{times[key]} ok changes"
        verdict.expect(
            evidence.generation(release, commit) == generation,
            f"{name} is labelled with commit {commit}, which asks for something else",
        )
        verdict.expect(
            results[key] == ["ok"] * times[key],
            f"{name} should be {wanted} of commit {commit}, and is {results[key] or 'none'}",
        )
    return verdict


def _uninstalls(events: Sequence[Event]) -> Iterator[Event]:
    """Yields an event when an uninstall deletes the last record of a release."""
    records: dict[str, set[int]] = defaultdict(set)
    generations: dict[str, int] = {}
    uninstalling: dict[str, int] = {}
    for event in events:
        name = event.release
        if event.status == RECORD_DELETED:
            records[name].discard(event.revision)
            if not records[name] and name in uninstalling:
                yield Event(name, "uninstalled", uninstalling.pop(name), head=event.head)
        elif event.status == WORKLOAD_DELETED:
            # Helm goes on if it cannot store the status, before the deletion or after it.
            if records[name]:
                uninstalling.setdefault(name, generations[name])
        else:
            records[name].add(event.revision)
            generations[name] = event.generation
            if event.status in ("uninstalling", "uninstalled"):
                uninstalling[name] = event.generation
            elif event.is_new:
                uninstalling.pop(name, None)


def uninstalls_match(evidence: Evidence) -> Verdict:
    verdict, seen = Verdict(), list(_uninstalls(evidence.events))
    claims: Counter[int] = Counter()
    for change in evidence.changes:
        if change.action == "uninstall" and change.result == "ok":
            # The commit came after what was removed, and before the removal.
            fitting = [
                index
                for index, event in enumerate(seen)
                if event.release == change.release
                and event.generation < change.commit <= event.head
            ]
            verdict.expect(bool(fitting), f"{change}: no such uninstall was seen")
            claims.update(fitting[-1:])
    for index, event in enumerate(seen):
        verdict.expect(
            claims[index] == 1,
            f"{event.release} was uninstalled from generation {event.generation},"
            f" and {claims[index]} ok changes say so",
        )
    return verdict


def credited_to_first_commit(evidence: Evidence) -> Verdict:
    """Later commits declare the same thing, but only the first that was seen asked for it."""
    # A commit was not seen to ask for anything if its rollout ended before it had a plan.
    planned = {
        evidence.number(each["commit"])
        for each in evidence.rollouts
        if each["cause"] == "commit" and (each["changes"] or each["state"] == "succeeded")
    }
    verdict = Verdict()
    for change in evidence.changes:
        declared = evidence.commits[change.commit - 1][change.release]
        is_asked = change.action == "hold" or declared.is_wanted != (change.action == "uninstall")
        verdict.expect(
            is_asked and evidence.is_valid(change.commit),
            f"{change}: that commit does not ask for it",
        )
        # A repair names the commit that is in force, however long ago the release was asked for.
        if change.cause == "drift":
            continue
        earlier = planned.intersection(range(declared.generation, change.commit))
        earlier = set(filter(evidence.is_valid, earlier))
        verdict.expect(not earlier, f"{change}: commit {min(earlier, default=0)} asked first")
    return verdict


def states_are_true(evidence: Evidence) -> Verdict:
    verdict = Verdict()
    for rollout in evidence.rollouts:
        number, state = evidence.number(rollout["commit"]), rollout["state"]
        name = f"the rollout of commit {number}"
        verdict.expect(state not in UNFINISHED, f"{name} is still {state}")
        if state == "succeeded":
            verdict.expect(evidence.is_valid(number), f"{name} succeeded, though it is invalid")
        for change in evidence.changes_of(rollout):
            verdict.expect(change.result not in UNFINISHED, f"{change} has not ended")
            verdict.expect(
                state != "succeeded" or change.result not in ("failed", "skipped", "held"),
                f"{name} succeeded, in spite of {change}",
            )
    return verdict


def superseded_by_newer_commits(evidence: Evidence) -> Verdict:
    """Judges the first reading that says so, since by the end nearly all commits have newer."""
    claims: dict[str, bool] = {}
    for reading in evidence.readings:
        for rollout in reading.rollouts:
            number = evidence.number(rollout["commit"])
            if rollout["state"] == "superseded":
                message = f"the rollout of commit {number} was superseded with no newer commit"
                claims.setdefault(message, number < reading.head)
            for change in evidence.changes_of(rollout):
                if change.result == "superseded":
                    message = f"{change}: no newer commit had changed the release"
                    is_changed = evidence.generation(change.release, reading.head) > number
                    claims.setdefault(message, is_changed)
    verdict = Verdict()
    for message, holds in claims.items():
        verdict.expect(holds, message)
    return verdict


def agrees(evidence: Evidence) -> Verdict:
    verdict = Verdict()
    for check in (
        nothing_lost,
        one_rollout_for_a_commit,
        drift_had_a_cause,
        revisions_match,
        uninstalls_match,
        credited_to_first_commit,
        states_are_true,
        superseded_by_newer_commits,
    ):
        verdict.add(check(evidence))
    return verdict
