#include "kit/offline_test.hpp"

namespace syncer::test {
namespace {

class Lock : public OfflineTest {
 protected:
  Lock() {
    charts.publish("api", {"1.0.0", "2.0.0"});
    release("api", "chart: acme/api\nversion: ^1.0.0");
  }
};

TEST_F(Lock, KeepsPinsThatFitUntilTheyAreUpdated) {
  release("next", "chart: acme/api\nversion: 2.x");
  output({"lock", "--check"}, 2);
  EXPECT_FALSE(path_exists(path("syncer.lock")));
  output({"lock"});
  EXPECT_EQ(pin("api").version + " " + pin("next").version, "1.0.0 2.0.0");
  const std::string first = read("syncer.lock");
  charts.publish("api", {"1.1.0", "1.2.0", "2.1.0"});
  charts.take_requests();
  output({"lock"});
  output({"lock", "--check"}, 0);
  EXPECT_EQ(read("syncer.lock"), first);
  EXPECT_THAT(charts.take_paths(), IsEmpty());

  EXPECT_THAT(
      output({"outdated"}),
      testing::ContainsRegex("/api +api +\\^1.0.0 +1.0.0 +1.2.0 +2.1.0 +update: 1.0.0 → 1.2.0"));
  EXPECT_EQ(output({"update", "api", "--to", "1.1.0"}),
            "default/default/api chart: api 1.0.0 → api 1.1.0\nWrote syncer.lock.\n");
  EXPECT_THAT(output({"update", "api", "--to", "2.0.0"}, 1),
              HasSubstr("2.0.0 does not satisfy ^1.0.0"));
  output({"update", "api"});
  EXPECT_EQ(pin("api").version + " " + pin("next").version, "1.2.0 2.0.0");
  remove("releases/next.yaml");
  EXPECT_THAT(output({"lock"}), HasSubstr("next chart: api 2.0.0 → (none)"));
}

TEST_F(Lock, ARangeNeedsAPinAndWhatIsExactDoesNot) {
  output({"lock"});
  commit();
  edit("releases/api.yaml", "^1.0.0", "^2.0.0");
  EXPECT_THAT(output({"plan", "--base=HEAD"}, 1),
              AllOf(HasSubstr("version ^2.0.0 is wanted, and syncer.lock pins 1.0.0"),
                    HasSubstr("run `syncer lock`")));
  edit("releases/api.yaml", "^2.0.0", "2.0.0");
  EXPECT_THAT(warning_codes_in(json({"plan", "--base=HEAD"})), testing::Contains("lock-behind"));
  EXPECT_THAT(
      output({"plan", "--base=HEAD", "--locked"}, 1),
      HasSubstr("--locked is set, and syncer.lock is behind (chart: api 1.0.0 → api 2.0.0)"));
  output({"lock"});
  EXPECT_THAT(warning_codes_in(json({"plan", "--base=HEAD", "--locked"})),
              Not(testing::Contains("lock-behind")));
}

TEST_F(Lock, LockValuesFalseLeavesValuesOut) {
  output({"lock"});
  release("api", "chart: acme/api\nversion: ^1.0.0\nset: {a: 1}");
  EXPECT_THAT(output({"lock", "--check"}, 2), HasSubstr("api values: sha256:"));
  project("lockValues: false");
  output({"lock"});
  edit("releases/api.yaml", "a: 1", "a: 2");
  output({"lock", "--check"}, 0);
}

TEST_F(Lock, VersionsAreKeptAsPublishedAndAPinnedPrereleaseStands) {
  charts.publish("odd", {"v2021.07.13-r2"});
  release("odd", "chart: acme/odd");
  EXPECT_THAT(output({"lock"}, 1),
              HasSubstr("pre-releases such as v2021.07.13-r2 were passed over"));
  EXPECT_FALSE(path_exists(path("syncer.lock")));
  release("odd", "chart: acme/odd\nversion: '>=2021.0.0-0'");
  output({"lock"});
  release("odd", "chart: acme/odd");
  output({"lock"});
  charts.publish("odd", {"1.0.0"});
  output({"update"});
  EXPECT_EQ(pin("odd").version, "v2021.07.13-r2");
  EXPECT_THAT(output({"render", "odd"}), HasSubstr("v2021.07.13-r2"));
}

TEST_F(Lock, BytesThatWerePublishedAgainAreRefusedUntilAnUpdate) {
  output({"lock"});
  const std::string locked = pin("api").digest;
  charts.publish("api", {"1.0.0"}, {{"values.yaml", "tampered: true"}});
  EXPECT_THAT(output({"render"}), Not(HasSubstr("tampered")));
  empty_cache();
  const std::string refusal = output({"render"}, 1);
  output({"update"});
  EXPECT_THAT(refusal, AllOf(HasSubstr(locked), HasSubstr(pin("api").digest),
                             HasSubstr("syncer update"), Not(HasSubstr("tampered"))));
  EXPECT_THAT(output({"render"}), HasSubstr("tampered"));
}

TEST_F(Lock, PromoteCopiesPinsThatTheTargetAllows) {
  project("clusters: {staging: {}, eu: {labels: {tier: prod}}, us: {labels: {tier: prod}}}");
  output({"lock"});
  charts.publish("api", {"1.1.0"});
  output({"update", "--cluster=staging"});
  charts.publish("api", {"1.2.0"});
  release("api", "chart: acme/api\nversion: ^1.0.0\noverrides: {us: {version: 1.0.x}}");
  EXPECT_THAT(output({"promote", "staging", "tier=prod"}, 1),
              HasSubstr("staging/default/api has api 1.1.0, and this release wants api 1.0.x"));
  EXPECT_EQ(pin("api", "eu").version, "1.0.0");
  EXPECT_EQ(output({"promote", "staging", "eu", "api"}),
            "eu/default/api chart: api 1.0.0 → api 1.1.0\nWrote syncer.lock.\n");
  EXPECT_EQ(pin("api", "eu"), pin("api", "staging"));
}

TEST_F(Lock, AConflictKeepsARollbackAndTellsWhatLost) {
  charts.publish("api", {"1.1.0"});
  output({"lock"});
  const std::string start = commit();
  edit("releases/api.yaml", "^1.0.0", "1.x");
  output({"lock"});
  const std::string reworded = commit();
  shell({"git", "checkout", "--quiet", start});
  output({"update", "api", "--to=1.0.0"});
  commit();
  ASSERT_NE(attempt({"git", "-c", "merge.conflictStyle=diff3", "merge", reworded}).code, 0);
  EXPECT_THAT(output({"lock"}), HasSubstr("chart of the other branch: api 1.1.0 → api 1.0.0"));
}

TEST_F(Lock, AFirstLockfileIsWholeAndADeadPinFailsLocked) {
  project("clusters: {a: {}, b: {}}");
  output({"lock", "--cluster=a"});
  EXPECT_EQ(pin("api", "b").version, "1.0.0");
  commit();
  edit("releases/api.yaml", "chart:", "clusters: [a]\nchart:");
  EXPECT_THAT(output({"plan", "--base=HEAD", "--locked"}, 1),
              HasSubstr("still pins b/default/api"));
}

TEST_F(Lock, EditsToDifferentReleasesMergeAndAConflictIsResolved) {
  release("web", "chart: acme/api\nversion: ^1.0.0");
  output({"lock"});
  const std::string start = commit();
  charts.publish("api", {"1.1.0", "1.2.0", "1.3.0"});
  const auto branch = [&](const std::string& name, const std::string& version) {
    shell({"git", "checkout", "--quiet", start});
    output({"update", name, "--to", version});
    return commit();
  };
  const std::string other_release = branch("web", "1.1.0");
  const std::string higher = branch("api", "1.2.0");
  branch("api", "1.1.0");
  shell({"git", "merge", "--no-edit", other_release});
  ASSERT_NE(attempt({"git", "-c", "merge.conflictStyle=diff3", "merge", higher}).code, 0);
  EXPECT_THAT(output({"validate"}, 1), HasSubstr("conflict markers\n  hint: run `syncer lock`"));
  EXPECT_EQ(
      output({"lock"}),
      "default/default/api chart: api 1.1.0 → api 1.2.0\nResolved the conflict in syncer.lock.\n");
  EXPECT_EQ(pin("web").version, "1.1.0");
  output({"lock", "--check"}, 0);
}

}  // namespace
}  // namespace syncer::test
