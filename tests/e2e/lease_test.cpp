#include <csignal>

#include "kit/agent_test.hpp"

namespace syncer::test {
namespace {

class Lease : public AgentTest {
 protected:
  [[nodiscard]] std::string holder() const {
    return kubectl({"get", "lease", "-n", "syncer", "syncer." + space + ".default", "-o",
                    "jsonpath={.spec.holderIdentity}"});
  }

  // A helm that waits for ten minutes, and whose process id can be read. One that starts while the
  // last is alive leaves the file ../overlap.
  void declare_slow_release() {
    write_program("../helm", "top=" + path("..") + R"sh(
case "$*" in
*--dry-run*) ;;
install* | upgrade*)
  [ -s "$top/helm.pid" ] && grep -qs helm "/proc/$(cat "$top/helm.pid")/cmdline" && : >"$top/overlap"
  echo $$ >"$top/helm.pid" ;;
esac
exec )sh" + helm_program(4) + " \"$@\"");
    write("charts/app/templates/deployment.yaml", deployment_template());
    release("slow", "timeout: 10m\nset: {ready: never}");
    commit();
  }

  [[nodiscard]] bool is_running(const std::string& pid) const {
    return !read_file("/proc/" + std::string(trim(pid)) + "/cmdline").value_or("").empty();
  }
};

TEST_F(Lease, OthersExitWithThreeWhileAnAgentHoldsItAndGetItAtOnceAfterwards) {
  release("web");
  const std::string first = commit();
  start();
  agent->await("synced", first);
  release("web", "set: {local: true}");
  EXPECT_THAT(output({"apply", "--yes"}, 3), HasSubstr(holder()));
  EXPECT_THAT(dump(json({"sync", "--repo=."}, 3)), HasSubstr("holds this project's Lease"));
  output({"plan"});
  EXPECT_THAT(history_of("web"), ElementsAre("1 deployed"));

  EXPECT_EQ(agent->stop(), 0);
  EXPECT_EQ(holder(), "");
  EXPECT_THAT(output({"apply", "--yes"}), Not(HasSubstr("waiting to see")));
  EXPECT_EQ(holder(), "");
}

TEST_F(Lease, AStandbyIsReadyPassesRequestsOnAndTakesOver) {
  write("../token", "secret");
  release("web");
  const std::string first = commit();
  start({"--interval=1h"});
  agent->await("synced", first);
  // With no drift pass, its takeover is one sync.
  RunningAgent standby(*this, {"--interval=1h", "--drift-interval=0", "--token-file=../token"});
  standby.token = "secret";
  EXPECT_EQ(text_at(standby.await("standby", first), "leader"), holder());
  EXPECT_EQ(standby.get("/readyz").status, 200);
  EXPECT_THAT(standby.get("/metrics").body, HasSubstr("\nsyncer_leader 0\n"));

  release("web", "set: {n: 2}");
  const std::string second = commit();
  standby.post("/api/v1/sync");
  agent->await("synced", second);

  release("web", "set: {n: 3}");
  const std::string third = commit();
  EXPECT_EQ(agent->stop(), 0);
  standby.await("synced", third);
  EXPECT_EQ(list_at(standby.json("/api/v1/history"), "syncs").size(), 3U);
}

TEST_F(Lease, AFrozenHoldersHelmIsKilledBeforeASuccessorStarts) {
  declare_slow_release();
  start();
  ASSERT_TRUE(eventually([&] { return history_of("slow") == Strings{"1 pending-install"}; }));
  EXPECT_THAT(decisions(json({"plan"}, 1)), ElementsAre("slow hold busy"));
  const std::string old_helm = read("../helm.pid");
  agent->signal(SIGSTOP);

  release("slow");
  const std::string mended = commit();
  // The agent may have been frozen with the lock of its git mirror in hand.
  output({"sync", "--repo=.", "--cache-dir=../cache"});
  EXPECT_NE(read("../helm.pid"), old_helm);
  EXPECT_FALSE(is_running(old_helm));
  EXPECT_FALSE(path_exists(path("../overlap")));
  EXPECT_THAT(history_of("slow"), ElementsAre("1 failed", "2 deployed"));

  agent->signal(SIGCONT);
  agent->await("synced", mended);
  EXPECT_THAT(history_of("slow"), ElementsAre("1 failed", "2 deployed"));
}

TEST_F(Lease, HelmDiesWithSyncerEvenBehindAWrapper) {
  declare_slow_release();
  write_program("../wrapper", path("../helm") + " \"$@\"\nexit $?");
  start({"--helm=" + path("../wrapper")});
  ASSERT_TRUE(eventually([&] { return history_of("slow") == Strings{"1 pending-install"}; }));
  agent->signal(SIGKILL);
  EXPECT_TRUE(eventually([&] { return !is_running(read("../helm.pid")); }));
}

TEST_F(Lease, ACommitFetchedBeforeTheLeaseIsNotApplied) {
  release("web", "set: {n: 1}");
  commit();
  apply();
  kubectl({"patch", "lease", "-n", "syncer", "syncer." + space + ".default", "--type=merge", "-p",
           R"({"spec": {"holderIdentity": "another", "leaseDurationSeconds": 600}})"});
  release("web", "set: {n: 2}");
  commit();
  Background late(*this, {build_path("syncer"), "sync", "--repo=."});
  ASSERT_TRUE(eventually([&] { return late.log().contains("waiting to see"); }));
  release("web", "set: {n: 3}");
  commit();
  kubectl({"patch", "lease", "-n", "syncer", "syncer." + space + ".default", "--type=merge", "-p",
           R"({"spec": {"holderIdentity": ""}})"});
  EXPECT_EQ(late.wait(), 0);
  EXPECT_THAT(history_of("web"), ElementsAre("1 superseded", "2 deployed"));
  EXPECT_THAT(dump(values_of("web")), HasSubstr("3"));
}

}  // namespace
}  // namespace syncer::test
