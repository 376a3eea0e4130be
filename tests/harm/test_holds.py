"""A suspension or `protect` ends only when a person ends it, and knows what follows."""

from kit import Case


class StateNamespace(Case):
    def move_away(self) -> None:
        self.settings(stateNamespace=f"{self.name}-state")

    def move_back(self) -> None:
        self.settings()

    def test_a_rollback_outlasts_a_move_and_the_move_back(self):
        for word in ("one", "two"):
            self.release("app", word=word)
            self.sync()
        self.syncer("rollback", "app")

        for move in (self.move_away, self.move_back):
            move()
            for command in (self.plan, self.sync):
                self.expect(command().step("app"), reason="suspended", pending=True)
            self.assertEqual(self.word("app"), "one")

    def test_the_move_back_brings_the_suspensions_as_they_are_by_then(self):
        self.release("early")
        self.release("late")
        self.sync()
        self.syncer("suspend", "early")
        self.move_away()
        self.sync()
        self.syncer("resume", "early")
        self.syncer("suspend", "late")
        self.move_back()
        self.release("early", word="two")
        self.release("late", word="two")

        self.expect(self.sync().step("late"), reason="suspended", pending=True)

        self.assertEqual((self.word("early"), self.word("late")), ("two", "one"))

    def test_a_suspension_that_names_the_old_namespace_holds(self):
        self.release("app")
        self.sync()
        self.move_away()
        self.sync()
        self.syncer("suspend", "app", f"--project={self.name}", f"--state-namespace={self.name}")
        self.release("app", word="two")
        self.expect(self.sync().step("app"), reason="suspended", pending=True)

    def test_a_suspension_follows_two_moves_also_if_the_old_record_is_gone(self):
        self.release("one")
        self.release("two")
        for suffix in ("", "-b", "-c"):
            self.settings(stateNamespace=self.name + suffix)
            self.sync()
        old = (f"--project={self.name}", f"--state-namespace={self.name}")
        self.syncer("suspend", "one", *old)
        self.kubectl("delete", "configmap", f"syncer.{self.name}.prod")
        self.syncer("suspend", "two", *old)
        for name in ("one", "two"):
            self.expect(self.plan().step(name), reason="suspended")

    def test_a_suspension_from_an_old_checkout_goes_beside_a_record_that_is_damaged(self):
        self.release("app")
        for suffix in ("", "-b"):
            self.settings(stateNamespace=self.name + suffix)
            self.sync()
        damage = '--patch={"binaryData": {"record.json.gz": "AAAA"}}'
        self.kubectl("patch", f"configmap/syncer.{self.name}.prod", damage, f"-n={self.name}-b")
        self.settings()
        self.assertIn("cannot tell whether the state has left", self.syncer("suspend", "app").log)
        self.live("configmaps", f"syncer-suspended.{self.name}.prod", f"{self.name}-b")

    def test_protect_outlasts_a_move_and_the_move_back(self):
        self.release("other")
        self.release("early", protect=True)
        self.release("late")
        self.sync()

        self.move_away()
        self.drop("early")
        self.release("late", protect=True)
        self.expect(self.sync().step("early"), action="hold", reason="protected")

        # The record that the first namespace once had says that `late` may be pruned.
        self.move_back()
        self.drop("late")
        done = self.sync()
        for name in ("early", "late"):
            self.expect(done.step(name), action="hold", reason="protected")
            self.assertEqual(self.revisions(name), ["deployed"])


class LostSyncRecord(Case):
    def test_commands_without_a_checkout_still_find_the_project(self):
        self.release("app")
        self.sync()
        self.kubectl("delete", "configmap", f"syncer.{self.name}.prod")
        place = (f"--project={self.name}", f"--state-namespace={self.name}")

        self.assertEqual(len(self.syncer("history", *place).json["rollouts"]), 1)
        self.syncer("suspend", "--all", *place)

        self.release("app", word="two")
        self.expect(self.sync().step("app"), reason="suspended", pending=True)


class Resume(Case):
    def setUp(self):
        super().setUp()
        for word in ("one", "two"):
            for name in ("api", "web", "paused"):
                self.release(name, word=word)
            self.sync()
        self.syncer("rollback", "api")
        self.syncer("rollback", "web")
        self.syncer("suspend", "paused")

    def test_all_prints_each_rollback_that_it_undoes(self):
        printed = self.syncer("resume", "--all", output="text").text

        lines = [line for line in printed.splitlines() if "undoes the rollback" in line]
        named = [[it for it in ("api", "web", "paused") if self.id(it) in line] for line in lines]
        self.assertCountEqual(named, [["api"], ["web"]], printed)

    def test_json_lists_the_rollbacks_among_the_releases_that_were_resumed(self):
        self.expect(self.syncer("resume", "api", "paused").json, undoesRollbacks=[self.id("api")])
        self.expect(self.syncer("resume", "--all").json, undoesRollbacks=[self.id("web")])
