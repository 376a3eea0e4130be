#include "syncer/helm/waiting.hpp"

#include "kit/sandbox.hpp"

namespace syncer::test {
namespace {

std::string manifest_of(const std::string& api_version, const std::string& kind,
                        const std::string& spec = "{}", const std::string& name = "a") {
  return "---\n{apiVersion: " + api_version + ", kind: " + kind + ", metadata: {name: " + name +
         "}, spec: " + spec + "}\n";
}

std::string deployment_with(const std::string& spec, const std::string& name = "a") {
  return manifest_of("apps/v1", "Deployment", "{" + spec + "}", name);
}

bool watching_agrees_on(const std::string& manifest, const std::string& hook_events = "") {
  kube::Objects hooks;
  if (!hook_events.empty()) {
    hooks[{.kind = "Pod", .name = "hook", .hook_events = hook_events}] = Json::object();
  }
  return helm::watching_agrees(must(kube::parse_objects(manifest, "shop")), hooks,
                               std::chrono::minutes(5));
}

TEST(Watching, AgreesOnADeploymentThatNeedsEveryPodInTime) {
  const std::map<std::string, bool> cases = {
      {"", true},
      {"replicas: 3", true},
      {"replicas: 4", false},
      {"replicas: 3, strategy: {rollingUpdate: {maxUnavailable: 25%}}", true},
      {"replicas: 4, strategy: {type: Recreate}", true},
      {"replicas: 5, strategy: {type: Recreate}", false},
      {"replicas: 4, strategy: {rollingUpdate: {maxUnavailable: 0}}", true},
      {"replicas: 4, strategy: {rollingUpdate: {maxUnavailable: 0%}}", true},
      {"replicas: 2, strategy: {rollingUpdate: {maxUnavailable: 1}}", false},
      {"replicas: 2, strategy: {rollingUpdate: {maxUnavailable: 50%}}", false},
      {"replicas: 2, strategy: {rollingUpdate: {maxSurge: 0}}", false},
      {"minReadySeconds: 5", false},
      {"progressDeadlineSeconds: 300", true},
      {"progressDeadlineSeconds: 299", false}};
  for (const auto& [spec, agrees] : cases) {
    EXPECT_EQ(watching_agrees_on(deployment_with(spec)), agrees) << spec;
  }
}

TEST(Watching, OneObjectThatItJudgesDifferentlyRulesItOut) {
  const std::map<std::string, bool> cases = {
      {manifest_of("v1", "ConfigMap"), true},
      {manifest_of("v1", "Service"), true},
      {manifest_of("networking.k8s.io/v1", "Ingress"), true},
      {manifest_of("v1", "Service", "{type: LoadBalancer}"), false},
      {manifest_of("serving.example.com/v1", "Service"), false},
      {manifest_of("example.com/v1", "ConfigMap"), false},
      {manifest_of("v1", "Pod"), false},
      {manifest_of("batch/v1", "Job"), false},
      {manifest_of("policy/v1", "PodDisruptionBudget"), false},
      {deployment_with("replicas: 2", "b") + deployment_with("replicas: 2", "c"), false},
      {manifest_of("apps/v1", "DaemonSet"), false},
      {manifest_of("apps/v1", "StatefulSet"), false},
      {manifest_of("autoscaling/v2", "HorizontalPodAutoscaler"), false},
      {deployment_with("", "b") + deployment_with("", "c"), true},
      {deployment_with("", "b") + deployment_with("", "c") + deployment_with("", "d"), false}};
  for (const auto& [more, agrees] : cases) {
    EXPECT_EQ(watching_agrees_on(deployment_with("") + more), agrees) << more;
  }
  EXPECT_FALSE(watching_agrees_on(manifest_of("v1", "ConfigMap")));
  EXPECT_TRUE(watching_agrees_on(deployment_with(""), "test"));
  EXPECT_FALSE(watching_agrees_on(deployment_with(""), "pre-install,test"));
}

}  // namespace
}  // namespace syncer::test
