#include "kit/cluster_test.hpp"
#include "kit/web_server.hpp"

namespace syncer::test {
namespace {

class Agent : public ClusterTest {
 protected:
  void start() {
    agent =
        std::make_unique<Background>(*this, Strings{build_path("syncer"), "run", "--repo=.",
                                                    "--interval=200ms", "--listen=127.0.0.1:0"});
    ASSERT_TRUE(eventually([&] { return agent->log().contains('\n'); }));
    url = split(split_lines(agent->log()).front(), "listening on ").back();
  }

  [[nodiscard]] http::Response get(const std::string& route) const {
    return must(http::send({.url = url + route, .attempts = 1}));
  }

  [[nodiscard]] Json await(const std::string& state, const std::string& commit) const {
    Json status;
    EXPECT_TRUE(eventually([&] {
      status = must(parse_json(get("/api/v1/status").body));
      return text_at(status, "state") == state && text_at(status, "commit") == commit;
    })) << dump(status)
        << agent->log();
    return status;
  }

  void expect_valid(const std::string& schema, const std::string& route) const {
    write("../reply.json", get(route).body);
    shell({"check-jsonschema", "--schemafile", source_path("schemas/" + schema), "../reply.json"});
  }

  std::unique_ptr<Background> agent;
  std::string url;
};

TEST_F(Agent, FollowsCommitsAndRejectsABrokenOneWhole) {
  const ChartServer charts(*this);
  charts.publish("web", {"1.0.0"});
  release("web", "chart: web\nversion: 1.x\nrepository: " + charts.url);
  const std::string first = commit();
  start();
  EXPECT_EQ(text_at(await("synced", first), "appliedCommit"), first);
  EXPECT_EQ(get("/healthz").status, 200);

  // With no lockfile, a range follows new versions.
  charts.publish("web", {"1.1.0"});
  ASSERT_TRUE(
      eventually([&] { return history_of("web") == Strings{"1 superseded", "2 deployed"}; }));
  EXPECT_THAT(get("/api/v1/lock").body, HasSubstr("\"version\": \"1.1.0\""));
  expect_valid("lock.json", "/api/v1/lock");

  release("fine");
  release("broken", "timout: 1m");
  const Json rejected = await("error", commit());
  EXPECT_EQ(text_at(rejected, "error.file") + ":" + dump(at(rejected, "error.line")),
            "releases/broken.yaml:3");
  EXPECT_EQ(text_at(rejected, "appliedCommit"), first);
  EXPECT_THAT(history_of("fine"), IsEmpty());
  EXPECT_EQ(get("/readyz").status, 200);
  expect_valid("agent-status.json", "/api/v1/status");

  release("broken", "set: {broken: true}");
  const Json degraded = await("degraded", commit());
  EXPECT_EQ(text_at(release_in(degraded, "broken"), "result"), "failed");
  EXPECT_THAT(dump(degraded), Not(HasSubstr("broken on purpose")));
  EXPECT_THAT(agent->log(), HasSubstr("broken on purpose"));

  release("broken");
  const std::string mended = commit();
  EXPECT_EQ(text_at(await("synced", mended), "appliedCommit"), mended);
  EXPECT_EQ(agent->stop(), 0);
}

TEST_F(Agent, SigtermLetsARunningHelmFinishAndStartsNoOther) {
  write("charts/app/templates/deployment.yaml", deployment_template("3s"));
  release("db");
  release("api", "dependsOn: db");
  commit();
  start();
  ASSERT_TRUE(eventually([&] { return !history_of("db").empty(); }));
  EXPECT_EQ(agent->stop(), 0);
  EXPECT_THAT(history_of("db"), ElementsAre("1 deployed"));
  EXPECT_THAT(history_of("api"), IsEmpty());
}

}  // namespace
}  // namespace syncer::test
