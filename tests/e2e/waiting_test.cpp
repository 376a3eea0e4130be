#include "kit/cluster_test.hpp"

namespace syncer::test {
namespace {

constexpr const char* kJobThatNeverStarts = R"(apiVersion: batch/v1
kind: Job
metadata: {name: {{ .Release.Name }}, annotations: {lab/ready: never}}
spec:
  template: {spec: {restartPolicy: Never, containers: [{name: main, image: example.com/job}]}}
)";

class Waiting : public ClusterTest {
 protected:
  explicit Waiting(int helm_major = 4) : ClusterTest(helm_major) { workload_chart("app"); }

  void workload_chart(const std::string& name, chart::Files more = {}) const {
    more["templates/deployment.yaml"] = deployment_template();
    write_chart("charts/" + name, echo_chart(name, "1.0.0", more));
  }

  /// "NAME template" and "NAME --wait=HOW" for each helm since the last call.
  [[nodiscard]] Strings waits() const {
    Strings found;
    for (const auto& line : split_lines(read("../helm.log"))) {
      const std::string name = split(split(line, " -- ").back(), " ").front();
      for (const auto& word : line.starts_with("start ") ? split(line, " ") : Strings{}) {
        if (word == "template" || word.starts_with("--wait")) {
          found.push_back(name + " " + word);
        }
      }
    }
    write("../helm.log", "");
    return found;
  }
};

class WaitingUnderHelm3 : public Waiting {
 protected:
  WaitingUnderHelm3() : Waiting(3) {}
};

TEST_F(Waiting, ANewChainIsWatchedAndAnyOtherReleaseCostsNoRender) {
  release("db", "values: {ready: 1s}");
  release("api", "dependsOn: db");
  release("hasty", "dependsOn: api\nwait: false");
  release("alone");
  apply();
  EXPECT_THAT(waits(), UnorderedElementsAre("db template", "db --wait=watcher", "api template",
                                            "api --wait=watcher", "alone --wait=legacy"));
  release("db", "values: {tag: 2}");
  release("api", "dependsOn: db\nvalues: {tag: 2}");
  apply();
  EXPECT_THAT(waits(), ElementsAre("db --wait=legacy", "api --wait=legacy"));
}

TEST_F(Waiting, AWatchedReleaseThatIsNeverReadyStopsItsDependentsAndIsPolledNextTime) {
  release("db", "values: {ready: never}\ntimeout: 2s");
  release("api", "dependsOn: db");
  EXPECT_THAT(decisions(apply(1)),
              ElementsAre("db install not-installed failed", "api install not-installed skipped"));
  EXPECT_THAT(waits(), ElementsAre("db template", "db --wait=watcher"));
  release("db");
  apply();
  EXPECT_THAT(waits(), ElementsAre("db --wait=legacy", "api template", "api --wait=watcher"));
}

TEST_F(Waiting, WhatWatchingCouldJudgeDifferentlyIsPolled) {
  workload_chart("job", {{"templates/job.yaml", kJobThatNeverStarts}});
  workload_chart("curious", {{"templates/NOTES.txt", R"({{ lookup "v1" "Secret" "a" "b" }})"}});
  workload_chart("picky",
                 {{"templates/NOTES.txt", R"({{ .Capabilities.APIVersions.Has "a/v1" }})"}});
  release("base", "wait: false");
  release("picky", "chart: ../charts/picky\ndependsOn: base");
  release("piped", "postRenderer: {command: cat}\ndependsOn: base");
  release("job", "chart: ../charts/job\ndependsOn: base");
  release("curious", "chart: ../charts/curious\ndependsOn: base");
  release("atomic", "atomic: true\ndependsOn: base");
  apply(0, {"--allow-exec=cat"});
  EXPECT_THAT(waits(), UnorderedElementsAre("job template", "job --wait=legacy",
                                            "curious --wait=legacy", "picky --wait=legacy",
                                            "piped --wait=legacy", "atomic --wait=legacy"));
}

TEST_F(Waiting, AnInstallOverObjectsThatAreAlreadyThereIsPolled) {
  release("db");
  apply();
  kubectl({"delete", "secret", "sh.helm.release.v1.db.v1"});
  release("api", "dependsOn: db\nwait: false");
  write("../helm.log", "");
  apply();
  EXPECT_THAT(waits(), ElementsAre("db template", "db --wait=legacy"));
}

TEST_F(Waiting, AUserWhoMayNotWatchPolls) {
  kubectl({"create", "namespace", space});
  kubectl({"create", "role", "agent", "--verb=get,list,create,update,patch,delete",
           "--resource=secrets,configmaps,leases,deployments,replicasets"});
  kubectl({"create", "rolebinding", "agent", "--role=agent", "--user=" + space});
  environment["HELM_KUBEASUSER"] = space;
  project("stateNamespace: " + space);
  release("db");
  release("api", "dependsOn: db");
  apply();
  EXPECT_THAT(waits(), ElementsAre("db --wait=legacy", "api --wait=legacy"));
}

TEST_F(WaitingUnderHelm3, AChainIsPolled) {
  release("db");
  release("api", "dependsOn: db");
  apply();
  EXPECT_THAT(waits(), ElementsAre("db --wait", "api --wait"));
}

}  // namespace
}  // namespace syncer::test
