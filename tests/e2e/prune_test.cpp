#include "kit/cluster_test.hpp"
#include "kit/web_server.hpp"

namespace syncer::test {
namespace {

WITH_BOTH_HELMS(Uninstall);

class Prune : public ClusterTest {
 protected:
  // Installs "old" beside "keep", and then deletes its manifest.
  void install_and_remove(const std::string& options = "") {
    release("keep");
    release("old", options);
    apply();
    remove("releases/old.yaml");
  }
};

TEST_P(Uninstall, GoesDependentsFirstEachAwaited) {
  release("keep");
  release("a");
  release("b", "dependsOn: a");
  release("c", "dependsOn: b");
  apply();
  std::ignore = helm_events();
  shell({"rm", "releases/a.yaml", "releases/b.yaml", "releases/c.yaml"});
  release("keep", "set: {changed: true}");
  apply();
  EXPECT_THAT(
      helm_events(),
      ElementsAre("start upgrade keep", "end upgrade keep", "start uninstall c", "end uninstall c",
                  "start uninstall b", "end uninstall b", "start uninstall a", "end uninstall a"));
  EXPECT_TRUE(object("configmaps", "a").is_null());
  EXPECT_THAT(decisions(apply()), ElementsAre("keep none in-sync unchanged"));
}

TEST_F(Prune, ARenamedReleaseStaysUntilItsReplacementIsIn) {
  install_and_remove();
  release("new", "set: {broken: true}");
  EXPECT_THAT(decisions(apply(1)), testing::Contains("old uninstall removed skipped"));
  EXPECT_THAT(history_of("old"), ElementsAre("1 deployed"));
  release("new");
  apply();
  EXPECT_THAT(history_of("old"), IsEmpty());
}

TEST_F(Prune, ProtectIsRememberedWithoutAnUpgrade) {
  install_and_remove();
  release("old", "protect: true");
  apply();
  remove("releases/old.yaml");
  EXPECT_THAT(decisions(apply()), testing::Contains("old hold protected held"));
  EXPECT_THAT(history_of("old"), ElementsAre("1 deployed"));
}

TEST_F(Prune, DataIsDeletedOnlyByStateAbsent) {
  write_chart(
      "charts/db",
      echo_chart(
          "db", "1.0.0",
          {{"templates/claim.yaml",
            "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, "
            "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"}}));
  install_and_remove("chart: ../charts/db\nwait: false");
  EXPECT_THAT(
      output({"apply", "--yes"}, 1),
      AllOf(HasSubstr("holds-data"), HasSubstr("PersistentVolumeClaim " + space + "/data")));
  EXPECT_FALSE(object("persistentvolumeclaims", "data").is_null());
  write("releases/old.yaml", "name: old\nstate: absent");
  EXPECT_THAT(decisions(apply()), testing::Contains("old uninstall marked-absent ok"));
  EXPECT_TRUE(object("persistentvolumeclaims", "data").is_null());
}

TEST_F(Prune, AKeepPolicyCountsOnlyWhereHelmSeesIt) {
  const std::string claim =
      "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: {{ .Release.Name }}, "
      "annotations: {helm.sh/resource-policy: keep}}, "
      "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";
  write_chart("charts/kept", echo_chart("db", "1.0.0", {{"templates/claim.yaml", claim}}));
  write_chart("charts/listed",
              echo_chart("db", "1.0.0",
                         {{"templates/claim.yaml",
                           "{apiVersion: v1, kind: List, items: [" + claim + "]}"}}));
  release("listed", "chart: ../charts/listed\nwait: false");
  install_and_remove("chart: ../charts/kept\nwait: false");
  remove("releases/listed.yaml");
  EXPECT_THAT(decisions(apply(1)),
              ElementsAre("keep none in-sync unchanged", "listed hold holds-data held",
                          "old uninstall removed ok"));
  EXPECT_FALSE(object("persistentvolumeclaims", "old").is_null());
}

TEST_F(Prune, NothingGoesInAFilteredRunOverTheLimitOrFromAnEmptyProject) {
  install_and_remove();
  commit();
  EXPECT_THAT(decisions(apply(0, {"keep"})), ElementsAre("keep none in-sync unchanged"));
  EXPECT_THAT(decisions(apply(1, {"--prune-limit=0"})),
              testing::Contains("old hold prune-limit held"));
  EXPECT_THAT(output({"sync", "--repo=.", "--path=wrong"}, 1),
              HasSubstr("there is no wrong/syncer.yaml"));
  remove("releases");
  EXPECT_THAT(output({"apply", "--yes"}, 1), HasSubstr("declares no release at all"));
  EXPECT_THAT(history_of("old"), ElementsAre("1 deployed"));
  EXPECT_THAT(history_of("keep"), ElementsAre("1 deployed"));
}

TEST_F(Prune, LosingTheRecordCausesNoUpgradeAndNoUninstall) {
  install_and_remove();
  kubectl({"delete", "configmap", "--namespace=syncer", "syncer." + space + ".default"});
  EXPECT_THAT(decisions(apply(1)),
              ElementsAre("keep none in-sync unchanged", "old hold prune-deferred held"));
}

TEST_F(Prune, AFailedLookUpIsNotAbsence) {
  install_and_remove();
  // The real server cannot be made to time out, so a relay in front of it does.
  const WebServer server([&](const Incoming& request) -> http::Response {
    if (request.path.contains("sh.helm.release.v1.old")) {
      return {.status = 504};
    }
    return relay(request);
  });
  project("clusters: {default: {server: '" + server.url + "', token: unused}}");
  EXPECT_THAT(decisions(apply(1)), testing::Contains("old hold unreadable held"));
  project("");
  EXPECT_THAT(decisions(apply()), testing::Contains("old uninstall removed ok"));
}

}  // namespace
}  // namespace syncer::test
