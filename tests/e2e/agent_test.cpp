#include "kit/agent_test.hpp"

#include <csignal>
#include <filesystem>

#include "syncer/git/remote.hpp"

namespace syncer::test {
namespace {

using Agent = AgentTest;

TEST_F(Agent, FollowsCommitsAndRejectsABrokenOneWhole) {
  const ChartServer charts(*this);
  charts.publish("web", {"1.0.0"});
  release("web", "chart: web\nversion: 1.x\nrepository: " + charts.url);
  const std::string first = commit();
  start();
  EXPECT_EQ(text_at(agent->await("synced", first), "appliedCommit"), first);
  EXPECT_EQ(agent->get("/healthz").status, 200);

  // With no lockfile, a range follows new versions.
  charts.publish("web", {"1.1.0"});
  ASSERT_TRUE(
      eventually([&] { return history_of("web") == Strings{"1 superseded", "2 deployed"}; }));
  EXPECT_TRUE(eventually(
      [&] { return agent->get("/api/v1/lock").body.contains("\"version\": \"1.1.0\""); }));
  expect_valid("lock.json", "/api/v1/lock");

  release("fine");
  release("broken", "timout: 1m");
  const Json rejected = agent->await("error", commit());
  EXPECT_EQ(text_at(rejected, "error.file") + ":" + dump(at(rejected, "error.line")),
            "releases/broken.yaml:3");
  EXPECT_EQ(text_at(rejected, "appliedCommit"), first);
  EXPECT_THAT(history_of("fine"), IsEmpty());
  EXPECT_EQ(agent->get("/readyz").status, 200);
  expect_valid("agent-status.json", "/api/v1/status");

  release("broken", "set: {broken: true}");
  const Json degraded = agent->await("degraded", commit(), decided("broken hold backing-off held"));
  const Json detail = agent->json("/api/v1/releases/default/" + space + "/broken");
  EXPECT_EQ(text_at(list_at(detail, "history").at(0), "result"), "failed");
  EXPECT_THAT(dump(degraded) + dump(detail), Not(HasSubstr("broken on purpose")));
  EXPECT_THAT(agent->log(), HasSubstr("broken on purpose"));

  release("broken");
  const std::string mended = commit();
  EXPECT_EQ(text_at(agent->await("synced", mended), "appliedCommit"), mended);
  EXPECT_EQ(agent->stop(), 0);
}

TEST_F(Agent, SigtermLetsARunningHelmFinishAndStartsNoOther) {
  write("charts/app/templates/deployment.yaml", deployment_template("never"));
  release("db", "timeout: 5m");
  release("api", "dependsOn: db");
  commit();
  start();
  ASSERT_TRUE(eventually([&] { return !object("apps/v1/deployments", "db").is_null(); }));
  agent->signal(SIGTERM);
  ASSERT_TRUE(
      eventually([&] { return agent->log().contains("running helm processes may finish"); }));
  kubectl({"annotate", "deployment", "db", "--overwrite", "lab/ready=0s"});
  EXPECT_EQ(agent->wait(), 0);
  EXPECT_THAT(history_of("db"), ElementsAre("1 deployed"));
  EXPECT_THAT(history_of("api"), IsEmpty());
}

TEST_F(Agent, KillsAHelmAfterTheGracePeriodAndLeavesNothingPending) {
  write("charts/app/templates/deployment.yaml", deployment_template("never"));
  release("db");
  commit();
  start({"--grace-period=1s"});
  ASSERT_TRUE(eventually([&] { return !object("apps/v1/deployments", "db").is_null(); }));
  EXPECT_EQ(agent->stop(), 0);
  EXPECT_THAT(agent->log(), HasSubstr("the grace period ran out"));
  EXPECT_THAT(history_of("db"), ElementsAre("1 failed"));
}

TEST_F(Agent, SlowReleasesHoldUpOnlyTheirDependentsAndAFixSupersedesTheWait) {
  write("charts/app/templates/deployment.yaml", deployment_template());
  release("slow", "timeout: 10m\nset: {ready: never}");
  release("user", "dependsOn: slow");
  commit();
  start({"--jobs=1"});
  ASSERT_TRUE(eventually([&] { return history_of("slow") == Strings{"1 pending-install"}; }));

  // The only worker is taken, and still the new release goes in.
  release("other");
  const std::string second = commit();
  ASSERT_TRUE(eventually([&] { return history_of("other") == Strings{"1 deployed"}; }))
      << agent->log();
  const Json waiting = agent->await("syncing", second);
  EXPECT_TRUE(eventually([&] {
    return text_at(release_in(agent->json("/api/v1/status"), "slow"), "activity") ==
           "installing: Deployment " + space + "/slow: 0 of 1 pods are ready";
  }));
  EXPECT_EQ(text_at(release_in(waiting, "user"), "activity"), "waiting on slow");
  EXPECT_THAT(history_of("slow"), ElementsAre("1 pending-install"));
  expect_valid("agent-status.json", "/api/v1/status");

  release("slow", "timeout: 10m");
  agent->await("synced", commit());
  EXPECT_THAT(history_of("slow"), ElementsAre("1 failed", "2 deployed"));
  EXPECT_THAT(history_of("user"), ElementsAre("1 deployed"));
}

TEST_F(Agent, AReleaseThatIsRemovedWhileItInstallsIsPruned) {
  write("charts/app/templates/deployment.yaml", deployment_template());
  release("keep");
  release("brief", "timeout: 10m\nset: {ready: never}");
  commit();
  start();
  ASSERT_TRUE(eventually([&] { return !object("apps/v1/deployments", "brief").is_null(); }));
  remove("releases/brief.yaml");
  agent->await("synced", commit());
  EXPECT_THAT(history_of("brief"), IsEmpty());
  EXPECT_TRUE(object("apps/v1/deployments", "brief").is_null());
}

TEST_F(Agent, AProtectedReleaseThatLeavesGitFinishesItsHelm) {
  write("charts/app/templates/deployment.yaml", deployment_template());
  release("keep");
  release("db", "protect: true\nset: {ready: 8s}");
  commit();
  start();
  ASSERT_TRUE(eventually([&] { return !history_of("db").empty(); }));
  remove("releases/db.yaml");
  agent->await("synced", commit());
  EXPECT_THAT(history_of("db"), ElementsAre("1 deployed"));
}

TEST_F(Agent, ATagDoesNotStandInForTheBranch) {
  release("web", "set: {from: tag}");
  commit();
  shell({"sh", "-c", "git tag main && git tag v1"});
  release("web", "set: {from: branch}");
  commit();
  output({"sync", "--repo=.", "--ref=main"});
  EXPECT_EQ(text_at(values_of("web"), "from"), "branch");
  output({"sync", "--repo=.", "--ref=v1"});
  EXPECT_EQ(text_at(values_of("web"), "from"), "tag");
}

TEST_F(Agent, ItsOwnReleaseGoesLastWithoutWaitingAndIsNeverPruned) {
  write("charts/app/templates/deployment.yaml", deployment_template());
  release("agent", "atomic: true\nset: {ready: never}");
  release("web", "set: {ready: 1s}");
  const std::string first = commit();
  start({"--own-release=" + space + "/agent"});
  agent->await("synced", first);
  EXPECT_THAT(helm_events(), ElementsAre("start install web", "end install web",
                                         "start install agent", "end install agent"));
  remove("releases/agent.yaml");
  EXPECT_THAT(decisions(agent->await("synced", commit())),
              testing::Contains("agent hold protected held"));
}

TEST_F(Agent, AnOutageOfGitOrARepositoryIsShownAndRetriedAndChangesNothing) {
  std::atomic<bool> up = true;
  const ChartServer charts(*this);
  charts.publish("web", {"1.0.0"});
  const WebServer flaky([&, serve = serve_files(path("../charts"))](const Incoming& request) {
    return up ? serve(request) : http::Response{.status = 403};
  });
  release("web", "chart: web\nrepository: " + flaky.url);
  const std::string first = commit();
  start();
  agent->await("synced", first);

  up = false;
  EXPECT_THAT(decisions(agent->await("degraded", first, decided("web hold unresolved held"))),
              testing::SizeIs(1));
  up = true;
  agent->await("synced", first);

  shell({"mv", ".git", "../away"});
  agent->await("error", first, [](const Json& status) {
    return text_at(status, "error.message").contains("cannot fetch");
  });
  shell({"mv", "../away", ".git"});
  agent->await("synced", first);
  EXPECT_THAT(history_of("web"), ElementsAre("1 deployed"));
}

TEST_F(Agent, AnOutageOfTheApiServerIsShownAndRetried) {
  std::atomic<bool> up = true;
  const WebServer server(
      [&](const Incoming& request) { return up ? relay(request) : http::Response{.status = 0}; });
  release("web");
  apply();
  project("clusters: {default: {server: '" + server.url + "', token: unused, readyTimeout: 1s}}");
  const std::string first = commit();
  start();
  agent->await("synced", first);
  // The sync that the outage cuts in two may fail in any way.
  up = false;
  EXPECT_THAT(decisions(agent->await("degraded", first, decided("web hold unreadable held"))),
              testing::SizeIs(1));
  up = true;
  agent->await("synced", first);
  EXPECT_THAT(history_of("web"), ElementsAre("1 deployed"));
}

TEST_F(Agent, ADamagedCacheMendsItself) {
  const ChartServer charts(*this);
  charts.publish("web", {"1.0.0"});
  release("web", "chart: web\nrepository: " + charts.url);
  commit();
  output({"sync", "--repo=."});
  for (const std::string damage : {"truncate -s 40", "truncate -s 0", "shred -n1 -x"}) {
    shell(
        {"sh", "-c",
         "find ../home/.cache/syncer/git ../home/.cache/syncer/blobs ../home/.cache/syncer/indexes "
         "-type f ! -name HEAD ! -name config -exec chmod u+w {} + -exec " +
             damage + " {} +"});
    release("web", "chart: web\nrepository: " + charts.url + "\nset: {after: " + damage + "}");
    commit();
    output({"sync", "--repo=."});
    EXPECT_EQ(text_at(values_of("web"), "after"), damage);
  }
}

TEST_F(Agent, TheMirrorAndTheCacheAreBounded) {
  const ChartServer charts(*this);
  charts.publish("web", {"1.0.0"});
  release("web", "chart: web\nrepository: " + charts.url);
  const git::Remotes remotes(Cache(path("../cache")), {});
  const auto files_in = [&](const std::string& directory) {
    return std::distance(std::filesystem::directory_iterator(directory), {});
  };
  for (int round = 0; round < 70; ++round) {
    write("counter", std::to_string(round));
    commit();
    EXPECT_EQ(must(must(remotes.fetch(path("."), "")).tree->read("counter")),
              std::to_string(round));
  }
  EXPECT_LT(files_in(Cache(path("../cache")).path("git", path(".")) + "/objects/pack"), 20);

  output({"sync", "--repo=.", "--cache-dir=../cache"});
  EXPECT_EQ(files_in(path("../cache/blobs")), 1);
  write("../cache/blobs/not-ours", "");
  output({"sync", "--repo=.", "--cache-dir=../cache", "--cache-limit=1"});
  EXPECT_TRUE(path_exists(path("../cache/blobs/not-ours")));
  EXPECT_EQ(files_in(path("../cache/blobs")), 1);
}

TEST_F(Agent, WorksWithinTwoNamespacesAndPicksUpARotatedToken) {
  const std::string second = space + "-b";
  for (const auto& name : {space, second}) {
    kubectl({"create", "namespace", name});
    kubectl({"create", "role", "charts", "-n", name, "--verb=get,list,create,update,patch,delete",
             "--resource=secrets,configmaps"});
    kubectl({"create", "rolebinding", "charts", "-n", name, "--role=charts",
             "--serviceaccount=" + space + ":syncer"});
  }
  kubectl({"create", "role", "lease", "--verb=get,create,update", "--resource=leases"});
  kubectl(
      {"create", "rolebinding", "lease", "--role=lease", "--serviceaccount=" + space + ":syncer"});
  kubectl({"create", "serviceaccount", "syncer"});
  const std::string token = kubectl({"create", "token", "syncer"});
  write("../account/token", token);
  write("../account/ca.crt",
        must(read_file(text_at(cluster.connection().cluster, "certificate-authority"))));
  environment.erase("KUBECONFIG");
  environment["KUBERNETES_SERVICE_HOST"] = "127.0.0.1";
  environment["KUBERNETES_SERVICE_PORT"] = split(cluster.connection().server(), ":").back();

  project("stateNamespace: " + space);
  release("a", "drift: correct");
  release("b", "namespace: " + second + "\ndependsOn: a");
  const std::string first = commit();
  start({"--in-cluster", "--service-account-dir=../account", "--drift-interval=300ms"});
  agent->await("synced", first);
  kubectl({"delete", "configmap", "a"});
  EXPECT_TRUE(eventually([&] { return !object("configmaps", "a").is_null(); })) << agent->log();

  write("../account/token", "expired");
  agent->await("degraded", first);
  write("../account/token", kubectl({"create", "token", "syncer", "--duration=2h"}));
  remove("releases/b.yaml");
  EXPECT_THAT(output({"status", "--in-cluster", "--service-account-dir=../account"}),
              HasSubstr("no longer declared"));
  agent->await("synced", commit());
  EXPECT_EQ(kubectl({"get", "secrets,configmaps", "-n", second, "-o", "name"}), "");

  release("c", "namespace: " + space + "-c");
  agent->await("degraded", commit(), decided("c hold unreadable held"));
}

}  // namespace
}  // namespace syncer::test
