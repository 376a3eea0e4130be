#include "kit/cluster_test.hpp"
#include "kit/web_server.hpp"
#include "syncer/util/shutdown.hpp"

namespace syncer::test {
namespace {

WITH_BOTH_HELMS(Deploy);
using Order = ClusterTest;

std::ptrdiff_t position(const Strings& events, const std::string& event) {
  EXPECT_THAT(events, testing::Contains(event));
  return std::ranges::find(events, event) - events.begin();
}

TEST_P(Deploy, SyncInstallsThenLeavesAloneThenUpgradesOnlyWhatChanged) {
  ChartServer charts(*this);
  charts.publish("web", {"1.0.0", "1.1.0", "2.0.0"});
  project("repositories: {acme: {url: '" + charts.url + "'}}");
  release("web", "chart: acme/web\nversion: ^1.0.0\nvalues: ../values/web.yaml");
  release("local", "set: {a: 1, b: 2}");
  write("values/web.yaml", "colour: red");
  output({"lock"});
  commit();
  const Strings sync = {"sync", "--repo", "."};
  EXPECT_THAT(decisions(json(sync)),
              ElementsAre("local install not-installed ok", "web install not-installed ok"));
  EXPECT_EQ(text_at(object("configmaps", "web"), "data.version"), "1.1.0");

  release("local", "# reordered\nset: {b: 2, a: 1}\ntimeout: 3m\ndependsOn: web");
  commit();
  remove("../home/.cache");
  write("../helm.log", "");
  charts.take_requests();
  EXPECT_THAT(decisions(json(sync)),
              ElementsAre("web none in-sync unchanged", "local none in-sync unchanged"));
  EXPECT_EQ(read("../helm.log"), "");
  EXPECT_THAT(charts.take_paths(), IsEmpty());

  write("values/web.yaml", "colour: blue");
  commit();
  const Json result = json(sync);
  EXPECT_THAT(read("../helm.log"), Not(HasSubstr("--dry-run")));
  EXPECT_THAT(helm_events(), ElementsAre("start upgrade web", "end upgrade web"));
  EXPECT_EQ(values_of("web"), from_yaml("colour: blue"));
  EXPECT_THAT(warning_codes_in(result), ElementsAre("lock-behind"));
  EXPECT_THAT(text_at(release_in(result, "web"), "command"),
              HasSubstr("syncer/fingerprint=hidden"));
  EXPECT_THAT(text_at(release_in(result, "web"), "stdout"), HasSubstr("has been upgraded"));
  output({"plan", "--detailed-exitcode"}, 0);
}

TEST_P(Deploy, ValuesReachTheChartAsHelmWouldGiveThem) {
  write_chart("charts/app", {{"values.yaml", "colour: red\nlimits: {cpu: 1, memory: 2}"},
                             {"templates/text.yaml",
                              "{apiVersion: v1, kind: ConfigMap, metadata: {name: text}, "
                              "data: {text: '{{ .Values.fromFile }} {{ .Values.fromSet }}'}}"}});
  release("app",
          "values: {colour: blue, fromFile: 1000000, limits: {cpu: null}, on: 1, 'on': 2}\nset: "
          "{fromSet: 1000000}");
  apply();
  EXPECT_EQ(values_of("app"), from_yaml("{colour: blue, fromFile: 1000000, fromSet: 1000000, "
                                        "limits: {memory: 2}, 'true': 1, 'on': 2}"));
  EXPECT_EQ(text_at(object("configmaps", "text"), "data.text"), "1e+06 1000000");
  release("app");
  apply();
  EXPECT_EQ(values_of("app"), from_yaml("{colour: red, limits: {cpu: 1, memory: 2}}"));
}

TEST_P(Deploy, UndoesWhatWasDoneByHand) {
  release("app", "set: {a: 1}");
  apply();
  helm({"upgrade", "app", "charts/app", "--set", "a=2"});
  kubectl({"patch", "configmap", "app", "-p", R"({"data": {"values": "edited"}})"});
  EXPECT_THAT(decisions(apply()), ElementsAre("app upgrade changed-by-hand ok"));
  EXPECT_EQ(values_of("app"), from_yaml("a: 1"));
}

TEST_P(Deploy, AdoptsAChartThatReadsTheClockWithNoNewRevision) {
  write("charts/app/templates/clock.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: clock}, data: {at: '{{ now | unixEpoch "
        "}}'} }");
  helm({"install", "app", "charts/app", "--create-namespace"});
  sleep_unless_stopped(std::chrono::seconds(1));  // So that the stored time is an earlier one.
  release("app", "adopt: true");
  commit();
  output({"sync", "--repo=."});
  EXPECT_THAT(history_of("app"), ElementsAre("1 deployed"));
}

TEST_P(Deploy, LeavesAnothersReleaseAloneUntilItIsAdopted) {
  helm({"install", "same", "charts/app", "--create-namespace", "--set", "a=1"});
  helm({"install", "differs", "charts/app", "--set", "a=1"});
  helm({"install", "undeclared", "charts/app"});
  release("same", "set: {a: 1}");
  release("differs", "set: {a: 2}");
  EXPECT_THAT(decisions(apply(1)),
              ElementsAre("differs hold not-owned held", "same hold not-owned held"));
  release("same", "set: {a: 1}\nadopt: true");
  EXPECT_THAT(decisions(apply(1)),
              ElementsAre("differs hold not-owned held", "same upgrade adopted ok"));
  apply(0, {"--adopt"});
  EXPECT_THAT(history_of("same"), ElementsAre("1 deployed"));
  EXPECT_THAT(history_of("differs"), ElementsAre("1 superseded", "2 deployed"));
  EXPECT_THAT(history_of("undeclared"), ElementsAre("1 deployed"));
}

TEST_P(Deploy, ADependentStartsOnlyWhenItsDependencyIsReady) {
  write("charts/app/templates/deployment.yaml", deployment_template());
  release("db", "values: {ready: 2s}");
  release("api", "dependsOn: db\nwait: false");
  apply();
  Strings expected = {"start install db", "end install db", "start install api", "end install api"};
  if (GetParam() == 4) {  // The render that decides how to wait.
    expected.insert(expected.begin(), {"start template db", "end template db"});
  }
  EXPECT_EQ(helm_events(), expected);
  EXPECT_EQ(number_at(object("apps/v1/deployments", "db"), "status.readyReplicas"), 1);
}

TEST_F(Order, ThereAreNoWaves) {
  // "slow" is healthy only once "third" exists, which is two steps down another branch.
  release("slow", "healthCheck: {objects: [{kind: ConfigMap, name: third}]}");
  release("first");
  release("second", "dependsOn: first");
  release("third", "dependsOn: second");
  release("last", "dependsOn: [slow, third]");
  apply();
  const Strings events = helm_events();
  EXPECT_LT(position(events, "end install first"), position(events, "start install second"));
  EXPECT_EQ(events.back(), "end install last");
}

TEST_F(Order, TheLongestChainStartsFirst) {
  for (const char* name : {"a", "b", "c", "d", "e", "f", "root"}) {
    release(name);
  }
  release("tip", "dependsOn: root");
  apply(0, {"--jobs=2"});
  const Strings events = helm_events();
  EXPECT_LT(position(events, "start install root"), position(events, "start install e"));
}

TEST_F(Order, AFailureStopsItsDependentsAndNothingElse) {
  release("db", "set: {broken: true}");
  release("api", "dependsOn: db");
  release("web", "dependsOn: api");
  release("other");
  const Json result = apply(1);
  EXPECT_THAT(
      decisions(result),
      UnorderedElementsAre("db install not-installed failed", "api install not-installed skipped",
                           "web install not-installed skipped", "other install not-installed ok"));
  EXPECT_THAT(text_at(release_in(result, "db"), "error.message"), HasSubstr("broken on purpose"));
  EXPECT_THAT(text_at(release_in(result, "web"), "error.message"), HasSubstr("/db failed"));
}

TEST_F(Order, ADependencyOutsideTheRunMustBeDeployed) {
  release("db");
  release("api", "dependsOn: [db, {external: vault}]\nlabels: {team: a}");
  EXPECT_THAT(output({"apply", "--yes", "-l", "team=a"}, 1), HasSubstr("/db is not deployed"));
  apply(0, {"db"});
  EXPECT_THAT(output({"apply", "--yes", "api"}, 1), HasSubstr("/vault is not deployed"));
  helm({"install", "vault", "charts/app"});
  EXPECT_THAT(decisions(apply(0, {"api"})), ElementsAre("api install not-installed ok"));
}

TEST_F(Order, RevisionsCompareAsNumbersAndListsArePaged) {
  release("app", "set: {a: 0}");
  apply();
  const auto store = [&](const std::string& name, int number, const char* status) {
    must(cluster.demand(
        {.method = "POST",
         .path = kube::core_path(space, "secrets"),
         .body = {{"metadata",
                   {{"name", "sh.helm.release.v1." + name + ".v" + std::to_string(number)},
                    {"labels",
                     {{"owner", "helm"},
                      {"syncer/project", name == "app" ? space : ""},
                      {"syncer/cluster", "default"},
                      {"name", name},
                      {"status", status},
                      {"version", std::to_string(number)}}}}}}}));
  };
  for (int i = 0; i < 510; ++i) {
    store("a" + std::to_string(i), 1, "deployed");
  }
  EXPECT_THAT(decisions(json({"plan"})), ElementsAre("app none in-sync"));
  store("app", 9, "failed");
  store("app", 10, "pending-upgrade");
  EXPECT_THAT(output({"plan"}, 1), HasSubstr("revision 10 is pending-upgrade"));
  must(cluster.demand({.method = "DELETE",
                       .path = kube::core_path(space, "secrets"),
                       .patience = std::chrono::minutes(2)}));
}

}  // namespace
}  // namespace syncer::test
