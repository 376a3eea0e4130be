#include <csignal>

#include "kit/agent_test.hpp"

namespace syncer::test {
namespace {

WITH_BOTH_HELMS(Rollback);
using Incident = AgentTest;

TEST_F(Incident, ASuspendedReleaseIsNeitherUpgradedNorPruned) {
  for (const char* name : {"a", "b", "c"}) {
    release(name);
  }
  apply();
  output({"suspend", "a", "--reason=restoring"});
  output({"suspend", "b", "--project=" + space, "-C", "../home"});
  release("a", "set: {x: 1}");
  release("c", "set: {x: 1}\ndependsOn: a");
  remove("releases/b.yaml");
  EXPECT_THAT(output({"plan"}), HasSubstr("restoring"));
  EXPECT_THAT(
      decisions(apply()),
      ElementsAre("a hold suspended held", "c upgrade inputs-changed ok", "b hold suspended held"));

  write("../reply.json", dump(json({"resume", "a", "b"})));
  shell({"check-jsonschema", "--schemafile", source_path("schemas/suspend.json"), "../reply.json"});
  EXPECT_THAT(decisions(apply()),
              ElementsAre("a upgrade inputs-changed ok", "c none in-sync unchanged",
                          "b uninstall removed ok"));
}

TEST_F(Incident, AllHoldsTheProjectAndMistakesHoldNothing) {
  release("web");
  apply();
  EXPECT_THAT(output({"suspend"}, 1), HasSubstr("--all"));
  EXPECT_THAT(output({"suspend", "wbe"}, 1), HasSubstr("wbe"));
  EXPECT_THAT(output({"suspend", "--all", "--project=mistyped"}, 1),
              HasSubstr("has no sync record"));
  EXPECT_THAT(output({"rollback", "web", "7"}, 1), HasSubstr("has no revision 7"));
  EXPECT_THAT(output({"rollback", "web"}, 1), HasSubstr("no earlier revision"));
  EXPECT_THAT(decisions(json({"plan"})), ElementsAre("web none in-sync"));

  output({"suspend", "--all"});
  release("new");
  EXPECT_THAT(decisions(apply()),
              ElementsAre("new hold suspended held", "web hold suspended held"));
  EXPECT_THAT(output({"resume", "web"}, 1), HasSubstr("resume --all"));
  output({"resume", "--all", "--project=" + space});
  EXPECT_THAT(decisions(apply()),
              ElementsAre("new install not-installed ok", "web none in-sync unchanged"));
}

TEST_F(Incident, ARollbackAtWorkCannotBeResumed) {
  write("charts/app/templates/deployment.yaml", deployment_template());
  release("web", "wait: false\nset: {ready: never}");
  apply();
  release("web", "set: {tag: 2}");
  apply();
  Background rollback(*this, {build_path("syncer"), "rollback", "web"});
  ASSERT_TRUE(eventually([&] { return history_of("web").size() == 3; }));
  EXPECT_THAT(output({"resume", "web"}, 1), HasSubstr("is being rolled back"));
  rollback.signal(SIGKILL);
  rollback.wait();
  output({"suspend", "web"});
  output({"resume", "web"});
  EXPECT_THAT(decisions(apply()), ElementsAre("web upgrade interrupted ok"));
}

TEST_P(Rollback, WaitsForTheAgentsHelmAndIsNotUndone) {
  write("charts/app/templates/deployment.yaml", deployment_template());
  release("web", "set: {tag: 1}");
  const std::string first = commit();
  const RunningAgent agent(*this, {});
  agent.await("synced", first);
  std::ignore = helm_events();
  release("web", "set: {tag: 2, ready: 6s}");
  commit();
  ASSERT_TRUE(eventually([&] { return history_of("web").size() == 2; }));

  EXPECT_THAT(output({"rollback", "web"}), HasSubstr("back to revision 1, as revision 3"));
  EXPECT_THAT(helm_events(), ElementsAre("start upgrade web", "end upgrade web",
                                         "start rollback web", "end rollback web"));
  write("README", "a later commit");
  const std::string third = commit();
  EXPECT_THAT(decisions(agent.await("synced", third)), ElementsAre("web hold suspended held"));
  EXPECT_EQ(number_at(values_of("web"), "tag"), 1);

  output({"resume", "web"});
  EXPECT_TRUE(eventually([&] { return number_at(values_of("web"), "tag") == 2; }));
}

}  // namespace
}  // namespace syncer::test
