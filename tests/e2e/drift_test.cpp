#include "kit/agent_test.hpp"

namespace syncer::test {
namespace {

// Much of this the server stores in another form, drops, or fills in.
constexpr const char* kObjects = R"(apiVersion: apps/v1
kind: Deployment
metadata: {name: web, creationTimestamp: null, annotations: {}}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      hostNetwork: false
      tolerations: []
      volumes: [{name: scratch, emptyDir: {}}]
      containers:
        - name: main
          image: example.com/app:1
          imagePullPolicy: ""
          env: [{name: EMPTY, value: ""}, {name: MODE, value: fast}]
          securityContext: {allowPrivilegeEscalation: false}
          readinessProbe: {tcpSocket: {port: 80}, timeoutSeconds: 0}
          resources: {limits: {cpu: 1000m, memory: 1000M}, requests: {cpu: 0.5}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {clusterIP: "", selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {name: web}
stringData: {password: the-real-password}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web}
spec: {podSelector: {}, ingress: []}
)";

class Drift : public BothHelms {
 protected:
  void install(const std::string& options = "") const {
    write("charts/app/templates/objects.yaml", kObjects);
    release("web", "wait: false\n" + options);
    apply();
    commit();
  }

  // "KIND PATH" for each difference.
  [[nodiscard]] Strings drift(int code = 0) const {
    Strings lines;
    const Json release = release_in(json({"plan", "--drift"}, code), "web");
    for (const auto& found : list_at(release, "drift")) {
      lines.emplace_back(
          trim(text_at(found, "kind") + " " + join(strings_at(found, "paths"), " ")));
    }
    return lines;
  }

  void patch(const std::string& kind, const std::string& text) const {
    kubectl({"patch", kind, "web", "-p", text});
  }
  [[nodiscard]] Json deployment() const { return object("apps/v1/deployments", "web"); }
};
INSTANTIATE_TEST_SUITE_P(Helm, Drift, testing::Values(3, 4), testing::PrintToStringParamName());

TEST_P(Drift, DefaultsEqualQuantitiesAndAdditionsAreNone) {
  install();
  patch("deployment", R"({"metadata": {"labels": {"added": "by-others"}},
      "spec": {"template": {"spec": {"containers": [{"name": "sidecar", "image": "example.com/proxy"}]}}}})");
  EXPECT_THAT(drift(), IsEmpty());
  output({"plan", "--drift", "--detailed-exitcode"});
}

TEST_P(Drift, EditsAndDeletionsAreShownMaskedAndCorrectedWithTheRealValues) {
  install();
  patch("secret", R"({"stringData": {"password": "edited-by-hand"}})");
  patch("configmap", R"({"data": {"version": "edited"}})");
  patch("deployment",
        R"({"spec": {"template": {"spec": {"containers": [{"name": "main", "securityContext": null,
      "env": [{"name": "MODE", "$patch": "delete"}]}]}}}})");
  kubectl({"delete", "service", "web"});
  output({"plan", "--detailed-exitcode"});
  EXPECT_THAT(
      drift(),
      ElementsAre("ConfigMap data.version",
                  "Deployment spec.template.spec.containers[main].env[MODE] "
                  "spec.template.spec.containers[main].securityContext.allowPrivilegeEscalation",
                  "Secret data.password", "Service"));
  EXPECT_THAT(
      output({"plan", "--drift", "--detailed-exitcode"}, 2),
      AllOf(HasSubstr("- data.version: edited"), HasSubstr("data.password: changed (sensitive)"),
            Not(HasSubstr("dGhlLXJlYWwt")), Not(HasSubstr("ZWRpdGVkLWJ5"))));

  EXPECT_THAT(decisions(apply(0, {"--drift"})), ElementsAre("web upgrade drifted ok"));
  EXPECT_EQ(text_at(object("secrets", "web"), "data.password"), "dGhlLXJlYWwtcGFzc3dvcmQ=");
  EXPECT_EQ(text_at(object("configmaps", "web"), "data.version"), "1.0.0");
  EXPECT_THAT(drift(), IsEmpty());

  // Helm still owns what was put back.
  remove("charts/app/templates/objects.yaml");
  write("charts/app/Chart.yaml", "apiVersion: v2\nname: app\nversion: 2.0.0");
  apply();
  EXPECT_TRUE(object("services", "web").is_null());
}

TEST_P(Drift, WhatWasPutInAFieldsPlaceGoesAndOrderReturns) {
  install();
  const Json original = at(deployment(), "spec");
  const std::string main = "/spec/template/spec/containers/0";
  for (const std::string& edit :
       Strings{"{op: remove, path: " + main + "/env/0}",
               "{op: replace, path: " + main + "/name, value: renamed}",
               "{op: replace, path: " + main + "/readinessProbe, value: {httpGet: {port: 80}}}",
               "{op: replace, path: /spec/template/spec/volumes/0, value: {name: scratch, "
               "hostPath: {path: /}}}"}) {
    kubectl({"patch", "deployment", "web", "--type=json", "-p", dump(from_yaml("[" + edit + "]"))});
    EXPECT_THAT(decisions(apply(0, {"--drift"})), ElementsAre("web upgrade drifted ok")) << edit;
    EXPECT_EQ(at(deployment(), "spec"), original) << edit;
  }
  patch("networkpolicy", R"({"spec": {"podSelector": {"matchLabels": {"only": "some"}}}})");
  EXPECT_THAT(drift(), ElementsAre("NetworkPolicy spec.podSelector"));
}

TEST_P(Drift, AnAutoscalersReplicasAreNoneAndSurviveACorrection) {
  install();
  kubectl({"scale", "deployment", "web", "--replicas=5"});
  EXPECT_THAT(drift(), ElementsAre("Deployment spec.replicas"));
  kubectl({"autoscale", "deployment", "web", "--max=9"});
  EXPECT_THAT(drift(), IsEmpty());

  kubectl({"set", "image", "deployment/web", "main=example.com/other"});
  apply(0, {"--drift"});
  EXPECT_THAT(dump(at(deployment(), "spec")),
              AllOf(HasSubstr("example.com/app:1"), HasSubstr("\"replicas\":5")));
}

TEST_P(Drift, IgnoredObjectsAndPathsAreLeftAsTheyAre) {
  install(
      "drift: {mode: correct, ignore: [{kind: Service}, {kind: Deployment, name: 'w*', "
      "paths: [/spec/replicas, 'spec.template.spec.containers[main].image']}]}");
  kubectl({"delete", "service", "web"});
  kubectl({"scale", "deployment", "web", "--replicas=5"});
  kubectl({"set", "image", "deployment/web", "main=example.com/other"});
  EXPECT_THAT(drift(), IsEmpty());
  kubectl({"set", "env", "deployment/web", "MODE=slow"});
  output({"sync", "--repo=.", "--drift"});
  EXPECT_THAT(
      dump(at(deployment(), "spec")),
      AllOf(HasSubstr("example.com/other"), HasSubstr("\"replicas\":5"), HasSubstr("fast")));
  EXPECT_TRUE(object("services", "web").is_null());
}

using DriftPass = AgentTest;

TEST_F(DriftPass, ReadsWholeOnlyWhatChangedSinceTheLastOne) {
  write("charts/app/templates/daemons.yaml", R"({{ if eq .Release.Name "c" }}
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: c}, spec: {selector: {matchLabels: {a: c}},
 template: {metadata: {labels: {a: c}}, spec: {containers: [{name: main, image: example.com/app}]}}}}
{{ end }})");
  for (const char* name : {"a", "b", "c"}) {
    release(name, "drift: warn");
  }
  apply();
  WebServer server([&](const Incoming& request) { return relay(request); });
  project("clusters: {default: {server: '" + server.url + "', token: unused}}");
  commit();
  const auto objects_read = [&] {
    output({"sync", "--repo=.", "--drift"});
    Strings names;
    Strings lists;
    for (const auto& request : server.take_requests()) {
      // Health lists the kinds that have a status.
      if (request.method == "GET" && request.path.contains("/namespaces/" + space + "/") &&
          !contains({"daemonsets", "pods"}, base_name(request.path))) {
        names.push_back(base_name(request.path));
      } else if (request.query.contains("managed-by") && !request.query.contains("continue=")) {
        EXPECT_THAT(value_in(request.headers, "accept"), HasSubstr("PartialObjectMetadataList"));
        lists.push_back(request.path);
      }
    }
    EXPECT_THAT(lists, UnorderedElementsAre("/api/v1/configmaps", "/apis/apps/v1/daemonsets"));
    return names;
  };
  EXPECT_EQ(objects_read().size(), 7U);
  EXPECT_THAT(objects_read(), IsEmpty());
  kubectl({"patch", "configmap", "b", "-p", R"({"data": {"version": "edited"}})"});
  EXPECT_THAT(objects_read(), ElementsAre("sh.helm.release.v1.b.v1", "b"));
  EXPECT_THAT(objects_read(), IsEmpty());
  EXPECT_THAT(output({"sync", "--repo=.", "--drift"}), HasSubstr("differs in data.version"));
}

TEST_F(DriftPass, AnObjectThatChangesDuringItsDryRunIsReadAgain) {
  write("charts/app/templates/flag.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: flag}, data: {empty: ''}}");
  release("a", "drift: warn");
  apply();
  kubectl({"patch", "configmap", "flag", "-p", R"({"data": null})"});
  std::atomic<bool> interferes = true;
  const WebServer server([&](const Incoming& request) {
    if (request.query.contains("dryRun") && interferes.exchange(false)) {
      kubectl({"label", "configmap", "flag", "seen=yes"});
    }
    return relay(request);
  });
  project("clusters: {default: {server: '" + server.url + "', token: unused}}");
  commit();
  EXPECT_THAT(output({"sync", "--repo=.", "--drift"}), HasSubstr("differs in data.empty"));
  EXPECT_FALSE(interferes.load());
}

TEST_F(DriftPass, TheAgentWarnsCorrectsOrLooksAwayAsEachReleaseSays) {
  release("corrected", "drift: correct");
  release("unwatched", "drift: off");
  release("watched");
  const std::string first = commit();
  start({"--drift-interval=1s"});
  agent->await("synced", first);
  kubectl({"delete", "configmap", "unwatched", "watched", "corrected"});
  ASSERT_TRUE(eventually([&] { return !object("configmaps", "corrected").is_null(); }));
  // One pass may read "watched" before its deletion and "corrected" after.
  const Json status = agent->await("synced", first, [](const Json& seen) {
    return !list_at(release_in(seen, "watched"), "drift").empty();
  });
  EXPECT_THAT(dump(at(release_in(status, "watched"), "drift")), HasSubstr("missing"));
  EXPECT_THAT(list_at(release_in(status, "unwatched"), "drift"), IsEmpty());
  EXPECT_TRUE(object("configmaps", "watched").is_null());
  EXPECT_THAT(agent->get("/metrics").body,
              HasSubstr("syncer_release_drifted_objects{release=\"watched\",release_cluster="
                        "\"default\",release_namespace=\"" +
                        space + "\"} 1\n"));
  expect_valid("agent-status.json", "/api/v1/status");
}

}  // namespace
}  // namespace syncer::test
