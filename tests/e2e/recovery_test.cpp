#include <csignal>

#include "kit/cluster_test.hpp"

namespace syncer::test {
namespace {

constexpr const char* kExtra = R"({{ range .Values.extra }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ . }} }}
{{ end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: fields}
data: {always: there{{ if .Values.field }}, sometimes: there{{ end }} }
)";

std::string hook_job(const std::string& event) {
  return R"(apiVersion: batch/v1
kind: Job
metadata:
  name: hook
  annotations: {helm.sh/hook: )" +
         event + R"(, lab/ready: {{ .Values.hook | default "0s" }} }
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: example.com/hook}]}}}
)";
}

class Recovery : public BothHelms {
 protected:
  Recovery() {
    write("charts/app/templates/deployment.yaml", deployment_template());
    write("charts/app/templates/extra.yaml", kExtra);
  }

  // The Lease is deleted only to spare the test the 15 seconds that a successor waits.
  void kill_syncer_when(const std::function<bool()>& reached) const {
    Background doomed(*this, {build_path("syncer"), "apply", "--yes"});
    ASSERT_TRUE(eventually(reached)) << doomed.log();
    doomed.signal(SIGKILL);
    doomed.wait();
    kubectl({"delete", "lease", "-n", "syncer", "syncer." + space + ".default"});
  }

  [[nodiscard]] bool has(const std::string& name) const {
    return !object("configmaps", name).is_null();
  }
  [[nodiscard]] bool is_at(const std::string& latest) const {
    return contains(history_of("web"), latest);
  }
  void expect_no_uninstall() const {
    EXPECT_THAT(join(helm_events(), "\n"), Not(HasSubstr("uninstall")));
  }
};
INSTANTIATE_TEST_SUITE_P(Helm, Recovery, testing::Values(3, 4), testing::PrintToStringParamName());

TEST_P(Recovery, FromAnInstallRunsItsHooksAndOrphansNothing) {
  write("charts/app/templates/hook.yaml", hook_job("post-install"));
  release("web", "values: {ready: never, extra: [stray], field: true}");
  kill_syncer_when([&] { return has("stray") && !object("apps/v1/deployments", "web").is_null(); });
  release("web");
  EXPECT_THAT(decisions(json({"plan"})), ElementsAre("web upgrade interrupted"));
  apply();
  EXPECT_THAT(history_of("web"), ElementsAre("1 failed", "2 deployed"));
  EXPECT_FALSE(object("batch/v1/jobs", "hook").is_null());
  EXPECT_FALSE(has("stray"));
  EXPECT_FALSE(at(object("configmaps", "fields"), "data").contains("sometimes"));
  expect_no_uninstall();
}

TEST_P(Recovery, FromAnUpgradeLeavesNoObjectOrFieldOfIt) {
  release("web", "values: {extra: [old]}");
  apply();
  release("web", "values: {ready: never, tag: 2, extra: [stray, wanted], field: true}");
  kill_syncer_when([&] { return has("stray") && !has("old"); });
  ASSERT_TRUE(is_at("2 pending-upgrade"));
  release("web", "values: {tag: 3, extra: [wanted]}");
  EXPECT_THAT(decisions(apply()), ElementsAre("web upgrade interrupted ok"));
  EXPECT_THAT(history_of("web"), ElementsAre("1 superseded", "2 failed", "3 deployed"));
  EXPECT_TRUE(has("wanted"));
  EXPECT_FALSE(has("stray"));
  EXPECT_FALSE(at(object("configmaps", "fields"), "data").contains("sometimes"));
  expect_no_uninstall();
}

TEST_P(Recovery, FromAnOrdinaryFailureAlsoBeforeAnUninstall) {
  release("keep", "chart: ../charts/plain");
  write_chart("charts/plain", echo_chart("plain", "1.0.0"));
  release("web");
  apply();
  for (const std::string name : {"first", "second"}) {
    release("web", "timeout: 1s\nvalues: {ready: never, tag: " + name + ", extra: [" + name + "]}");
    apply(1);
  }
  EXPECT_FALSE(has("first"));
  write("releases/web.yaml", "name: web\nstate: absent");
  apply();
  EXPECT_EQ(kubectl({"get", "configmaps,deployments", "-o", "name"}), "configmap/keep\n");
}

TEST_P(Recovery, FromTheRollbackOfAnAtomicUpgrade) {
  write("charts/app/templates/hook.yaml", hook_job("pre-rollback"));
  release("web", "values: {hook: never}");
  apply();
  // A hook fails the upgrade, since a short timeout would end the rollback too.
  write("charts/app/templates/fails.yaml",
        replace_all(hook_job("post-upgrade"), "name: hook", "name: fails"));
  release("web", "atomic: true\ntimeout: 10m\nvalues: {hook: fail, tag: 2, extra: [stray]}");
  kill_syncer_when([&] { return is_at("3 pending-rollback"); });
  EXPECT_TRUE(has("stray"));
  remove("charts/app/templates/fails.yaml");
  release("web", "values: {tag: 3}");
  EXPECT_THAT(decisions(apply()), ElementsAre("web upgrade interrupted ok"));
  EXPECT_TRUE(is_at("4 deployed"));
  EXPECT_FALSE(has("stray"));
  expect_no_uninstall();
}

TEST_P(Recovery, FromAnUninstallWhoseHookHangsOrThatIsTakenBack) {
  write("charts/app/templates/hook.yaml", hook_job("pre-delete"));
  const auto interrupt_uninstall = [&] {
    write("releases/web.yaml", "name: web\nstate: absent");
    kill_syncer_when([&] { return join(history_of("web"), " ").contains("uninstalling"); });
  };
  release("web", "values: {hook: never}");
  apply();
  const std::string uid = text_at(object("configmaps", "web"), "metadata.uid");
  interrupt_uninstall();
  release("web", "values: {hook: never}");
  EXPECT_THAT(decisions(apply()), ElementsAre("web upgrade interrupted ok"));
  EXPECT_EQ(text_at(object("configmaps", "web"), "metadata.uid"), uid);

  helm({"upgrade", "web", "charts/app", "--reuse-values"});
  interrupt_uninstall();
  // The hook uses it up, but it must also be enough for the uninstall without the hook.
  write("releases/web.yaml", "name: web\nstate: absent\ntimeout: 15s");
  apply();
  EXPECT_THAT(history_of("web"), IsEmpty());
  EXPECT_FALSE(has("web"));
}

TEST_P(Recovery, LeavesAnotherHelmsRevisionAloneForAnHour) {
  release("web");
  apply();
  Background by_hand(*this, {helm_program(GetParam()), "upgrade", "web", "charts/app", "-n", space,
                             "--wait", "--set=ready=never,tag=2"});
  ASSERT_TRUE(eventually([&] { return is_at("2 pending-upgrade"); }));
  by_hand.signal(SIGKILL);
  const Json held = apply(1);
  EXPECT_THAT(decisions(held), ElementsAre("web hold busy held"));
  EXPECT_THAT(dump(held), HasSubstr("syncer takes it over at"));
}

using Backoff = ClusterTest;

TEST_F(Backoff, CronRetriesOnceThenWaitsUntilTheInputsChangeButApplyAlwaysTries) {
  environment["SYNCER_SECRET_X"] = "first-secret";
  release("web", "set: {broken: true}\nsetSensitive: {x: {env: SYNCER_SECRET_X}}");
  release("user", "dependsOn: web");
  commit();
  const auto sync = [&](int code = 1) {
    remove("../home/.cache");
    return decisions(json({"sync", "--repo=."}, code));
  };
  const std::string tried = "web install not-installed failed";
  EXPECT_EQ(sync().front(), tried);
  EXPECT_EQ(sync().front(), tried);
  std::ignore = helm_events();
  EXPECT_THAT(sync(),
              ElementsAre("web hold backing-off held", "user install not-installed skipped"));
  EXPECT_THAT(helm_events(), IsEmpty());
  EXPECT_EQ(decisions(apply(1)).front(), tried);
  EXPECT_THAT(output({"sync", "--repo=."}, 1), HasSubstr("it failed 3 times in a row"));

  release("web", "set: {broken: false}\nsetSensitive: {x: {env: SYNCER_SECRET_X}}");
  commit();
  EXPECT_EQ(sync(0).front(), "web install not-installed ok");
}

}  // namespace
}  // namespace syncer::test
