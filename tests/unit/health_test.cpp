#include <fmt/format.h>

#include "kit/sandbox.hpp"
#include "syncer/health/likely_cause.hpp"
#include "syncer/health/notes.hpp"

namespace syncer::test {
namespace {

using health::State;

constexpr std::int64_t kRevisionMade = 1000;

// The live objects around the Deployment shop/api, whose release has a timeout of a minute.
class Judge : public ::testing::Test {
 protected:
  // In the text, @N stands for the time N.
  void put(const std::string& kind, const std::string& name, const std::string& text,
           const std::string& owner = "", std::int64_t created = kRevisionMade) {
    Strings parts = split(text, "@");
    for (auto& part : parts | std::views::drop(1)) {
      const auto digits = part.find_first_not_of(kDigits);
      part = quote(timestamp(std::stoll(part))) + part.substr(digits);
    }
    Json object = from_yaml("{" + join(parts, "") + "}");
    object["metadata"].update({{"name", name},
                               {"namespace", "shop"},
                               {"uid", name},
                               {"creationTimestamp", timestamp(created)}});
    if (!owner.empty()) {
      object["metadata"]["ownerReferences"] =
          Json::array({{{"name", owner}, {"uid", owner}, {"controller", true}}});
    }
    objects_[kind][name] = object;
  }

  void deployment(int wanted, int ready, int updated, int present) {
    put("Deployment", "api",
        fmt::format("spec: {{replicas: {}, template: {{spec: new}}}}, status: {{readyReplicas: {}, "
                    "availableReplicas: {}, "
                    "updatedReplicas: {}, replicas: {}}}",
                    wanted, ready, ready, updated, present));
    for (const std::string set : {"new", "old"}) {
      put("ReplicaSet", "api-" + set,
          "spec: {template: {spec: " + set + "}}, status: {replicas: 1}", "api");
    }
  }

  void pod(const std::string& name, const std::string& container,
           std::int64_t created = kRevisionMade) {
    put("Pod", name,
        "status: {containerStatuses: [{name: main, image: 'app:2', " + container + "}]}",
        name.substr(0, name.rfind('-')), created);
  }

  void event(const std::string& about, const std::string& reason, const std::string& message) {
    put("Event", reason,
        "reason: " + reason + ", message: " + dump(message) + ", involvedObject: {name: " + about +
            ", uid: " + about + ", fieldPath: 'spec.containers{main}'}");
  }

  health::Verdict verdict_at(std::int64_t now, const std::string& kind = "Deployment",
                             const std::string& group = "apps") {
    const auto lookup = [&](const health::Kind& asked, const std::string&) {
      auto shelf = std::make_shared<health::Shelf>();
      for (const auto& object : objects_[asked.kind] | std::views::values) {
        if (auto digest = health::digest_of(asked, object)) {
          shelf->objects[health::Shelf::key_of(asked, object)] =
              std::make_shared<health::Digest>(*digest);
        }
      }
      return shelf;
    };
    return health::judge({.objects = {{kind, "shop", "api", group}},
                          .started = kRevisionMade,
                          .timeout = std::chrono::minutes(1),
                          .is_deployed = true},
                         {}, lookup, now);
  }

  // With the strictest mask that a release with these names can have.
  std::string problem_at(std::int64_t now) {
    diff::Mask mask = diff::Mask::strict();
    mask.learn_chart({{"values.yaml", "shop api main app data"}});
    return health::Health{.problems = health::describe(verdict_at(now).troubles, mask)}.summary();
  }

  static constexpr const char* kCrashing =
      "restartCount: 2, state: {waiting: {reason: CrashLoopBackOff}}, "
      "lastState: {terminated: {exitCode: 3, message: swordfish, startedAt: @1000, finishedAt: "
      "@1001}}";

 private:
  std::map<std::string, std::map<std::string, Json>> objects_;
};

TEST_F(Judge, EachKindGoesByItsOwnRule) {
  struct Row {
    std::string group, kind, object;
    State state;
  };
  using enum State;
  const std::string set = "spec: {replicas: 3, updateStrategy: ";
  const std::string half_updated = "}, status: {replicas: 3, readyReplicas: 3, updatedReplicas: 1}";
  const auto having = [](const std::string& condition) {
    return "status: {conditions: [{" + condition + "}]}";
  };
  const std::vector<Row> rows = {
      {"apps", "Deployment", "spec: {replicas: 0}", healthy},
      {"apps", "Deployment",
       "metadata: {generation: 2}, spec: {replicas: 0}, status: {observedGeneration: 1}",
       progressing},
      {"apps", "Deployment", having("type: Progressing, reason: ProgressDeadlineExceeded"),
       unhealthy},
      {"apps", "StatefulSet", set + "{}" + half_updated, progressing},
      {"apps", "StatefulSet", set + "{type: OnDelete}" + half_updated, healthy},
      {"apps", "StatefulSet", set + "{rollingUpdate: {partition: 2}}" + half_updated, healthy},
      {"apps", "DaemonSet",
       "status: {desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberReady: 1}",
       progressing},
      {"apps", "DaemonSet", "metadata: {generation: 1}", progressing},
      {"batch", "Job", "status: {active: 1}", healthy},
      {"batch", "Job", having("type: Complete, status: 'True'"), healthy},
      {"batch", "Job", having("type: Failed, status: 'True'"), unhealthy},
      {"", "Pod", "status: {phase: Succeeded}", healthy},
      {"", "Pod", "status: {phase: Failed}", healthy},
      {"", "PersistentVolumeClaim", "status: {phase: Pending}", progressing},
      {"", "Service", "spec: {type: LoadBalancer}", healthy},
      {"networking.k8s.io", "Ingress", "status: {}", healthy},
      {"apiextensions.k8s.io", "CustomResourceDefinition",
       having("type: NamesAccepted, status: 'False'"), unhealthy},
      {"example.com", "Widget", "status: {}", healthy},
      {"example.com", "Widget", having("type: Ready, status: Unknown"), progressing},
      {"example.com", "Widget", having("type: Reconciling, status: 'True'"), progressing},
      {"example.com", "Widget", having("type: Stalled, status: 'True'"), unhealthy},
      {"example.com", "Widget", "metadata: {deletionTimestamp: @1000}", progressing}};
  for (const auto& [group, kind, object, state] : rows) {
    put(kind, "api", object);
    EXPECT_EQ(to_string(verdict_at(1010, kind, group).state), to_string(state))
        << kind << " " << object;
  }
}

TEST_F(Judge, AMissingWorkloadIsUnhealthyAndAMissingJobIsNot) {
  EXPECT_EQ(verdict_at(1010).state, State::unhealthy);
  EXPECT_EQ(verdict_at(1010, "Job", "batch").state, State::healthy);
}

TEST_F(Judge, ANewPodOfAnOldReleaseGetsTheWholeTimeout) {
  deployment(4, 3, 4, 4);
  pod("api-new-a", "state: {waiting: {reason: ContainerCreating}}", 9000);
  EXPECT_EQ(verdict_at(9060).state, State::progressing);
  EXPECT_EQ(verdict_at(9060).since, 9000);
  EXPECT_EQ(verdict_at(9010).lasts_until, 9061);
  EXPECT_EQ(verdict_at(9061).state, State::unhealthy);
  EXPECT_EQ(verdict_at(9500).since, 9060);
}

TEST_F(Judge, PodsThatADrainOrAnEvictionEndsAreNoProblem) {
  deployment(1, 1, 1, 1);
  const std::string killed = std::string("containerStatuses: [{name: main, ") + kCrashing + "}]}";
  put("Pod", "api-new-a", "metadata: {deletionTimestamp: @1000}, status: {" + killed, "api-new");
  put("Pod", "api-new-b", "status: {phase: Failed, " + killed, "api-new");
  EXPECT_EQ(verdict_at(9000).state, State::healthy);
}

TEST_F(Judge, AnOldPodThatStaysReadyHidesNoCrashAndLikePodsAreOneProblem) {
  deployment(2, 2, 2, 4);
  pod("api-new-a", kCrashing);
  EXPECT_EQ(verdict_at(1010).doom, health::Doom::none);
  pod("api-new-b", kCrashing);
  EXPECT_EQ(verdict_at(1010).doom, health::Doom::certain);
  EXPECT_EQ(verdict_at(1010).state, State::unhealthy);
  EXPECT_EQ(problem_at(1010), "Pod shop/api-new-a: container main exits with code 3 (2 pods)");
}

TEST_F(Judge, OldPodsDoomNothingAndDateNothing) {
  deployment(1, 0, 1, 2);
  pod("api-old-a", kCrashing);
  EXPECT_EQ(problem_at(1010), "Deployment shop/api: 0 of 1 pods are ready");
  pod("api-new-a", kCrashing, 500);
  EXPECT_EQ(verdict_at(1010).doom, health::Doom::none);
  EXPECT_EQ(verdict_at(1010).since, kRevisionMade);
}

TEST_F(Judge, ACrashingContainerMustStayUpForAWhileAndOneCrashIsNoAlarm) {
  deployment(1, 1, 1, 1);
  const auto restarted = [&](int times, int lived) {
    put("Pod", "api-new-a",
        fmt::format("status: {{conditions: [{{type: Ready, status: 'True', lastTransitionTime: "
                    "@5000}}], containerStatuses: "
                    "[{{ready: true, restartCount: {}, state: {{running: {{startedAt: @5000}}}}, "
                    "lastState: "
                    "{{terminated: {{exitCode: 1, startedAt: @{}, finishedAt: @4990}}}}}}]}}",
                    times, 4990 - lived),
        "api-new");
  };
  restarted(2, 5);
  EXPECT_EQ(verdict_at(5024).state, State::unhealthy);
  EXPECT_EQ(verdict_at(5024).lasts_until, 5025);
  EXPECT_EQ(verdict_at(5024).doom, health::Doom::on_probation);
  EXPECT_EQ(verdict_at(5025).state, State::healthy);
  for (const auto& [times, lived] : {std::pair(1, 5), {7, 3000}}) {
    restarted(times, lived);
    EXPECT_EQ(verdict_at(5001).state, State::progressing);
    EXPECT_EQ(verdict_at(5015).state, State::healthy);
  }
}

TEST_F(Judge, OnlyAnImageThatIsNotThereIsDoomed) {
  deployment(1, 0, 1, 1);
  const std::vector<std::tuple<std::string, std::string, bool>> rows = {
      {"failed to resolve reference: not found", "was not found", true},
      {"manifest unknown", "was not found", true},
      {"content digest sha256:1: not found", "cannot be pulled", false},
      {"toomanyrequests", "cannot be pulled: too many requests", false},
      {"Head https://a:swordfish: 401 Unauthorized", "cannot be pulled: access was denied", false},
      {"dial tcp: i/o timeout", "cannot be pulled: the registry does not answer", false}};
  for (const auto& [said, shown, is_doomed] : rows) {
    pod("api-new-a", "state: {waiting: {reason: ImagePullBackOff}}");
    event("api-new-a", "Failed", "Failed to pull image \"app:2\": " + said);
    EXPECT_EQ(problem_at(1010), "Pod shop/api-new-a: container main: app:2 " + shown);
    EXPECT_EQ(verdict_at(1010).doom == health::Doom::certain, is_doomed) << said;
  }
}

TEST_F(Judge, AProbeExplainsAKillAndItsOutputIsDropped) {
  deployment(1, 0, 1, 1);
  pod("api-new-a", "restartCount: 1, state: {terminated: {exitCode: 137}}");
  event("api-new-a", "Unhealthy", "Liveness probe failed: swordfish");
  EXPECT_EQ(verdict_at(1010).troubles.at(0).finding.message,
            "container main fails its liveness probe, and is restarted");
  EXPECT_THAT(problem_at(1010), Not(HasSubstr(kMask)));
}

TEST_F(Judge, AClaimIsBlamedForThePodThatWaitsForIt) {
  deployment(1, 0, 1, 1);
  put("Pod", "api-new-a",
      "spec: {volumes: [{persistentVolumeClaim: {claimName: data}}]}, status: {conditions: [{type: "
      "PodScheduled, "
      "status: 'False', message: pod has unbound immediate PersistentVolumeClaims}]}",
      "api-new");
  put("PersistentVolumeClaim", "data", "status: {phase: Pending}");
  EXPECT_EQ(problem_at(1010), "PersistentVolumeClaim shop/data: it is not bound to a volume");
}

TEST_F(Judge, AQuotaIsNamedWithoutThePodThatItRefused) {
  put("Deployment", "api",
      "status: {conditions: [{type: ReplicaFailure, status: 'True', message: 'pods \"api-x\" is "
      "forbidden: exceeded quota'}]}");
  EXPECT_EQ(problem_at(1010), "Deployment shop/api: its pods are refused: exceeded quota");
}

TEST(LikelyCause, FitsTheTopicAndShowsNoValueOfTheEnvironment) {
  const kube::ObjectKey key{"Deployment", "shop", "api", "apps"};
  const auto rendering = [&](const std::string& container) {
    return diff::Rendering{
        .objects = {{key, from_yaml("{spec: {template: {spec: {containers: [{name: main, " +
                                    container + "}]}}}}")}}};
  };
  const diff::Rendering before =
      rendering("image: 'r:5000/api:4.1', resources: {requests: {cpu: 1}}");
  using enum health::Topic;
  const std::vector<std::tuple<health::Topic, std::string, std::string>> rows = {
      {crash, "image: 'r:5000/api:4.2', env: [a]", "the image went from 4.1 to 4.2"},
      {image, "image: 'r:5000/app:4.1'", "the image went from r:5000/api:4.1 to r:5000/app:4.1"},
      {crash, "image: 'r:5000/api:4.1', env: [swordfish]", "the environment changed"},
      {scheduling, "image: other, resources: {requests: {cpu: 64}}",
       "the CPU request went from 1 to 64"},
      {claim, "image: other", ""}};
  for (const auto& [topic, container, cause] : rows) {
    const health::Trouble trouble{.part = key, .finding = {.topic = topic}};
    const auto mask = diff::Mask::for_public_inputs();
    EXPECT_EQ(likely_cause(trouble, before, rendering(container), mask), cause);
    EXPECT_EQ(likely_cause(trouble, {}, rendering(container), mask), "");
  }
}

health::News news_after(health::Note& note, State state, std::int64_t now) {
  note.take({.state = state, .since = now}, now);
  return note.take_news(now);
}

TEST(HealthNote, AFlappingReleaseIsToldOfOnceAndEachRelapseDoublesTheCalm) {
  using enum health::News;
  health::Note note;
  note.turn_to({.status = "deployed", .uid = "a"});
  EXPECT_EQ(news_after(note, State::progressing, 100), none);
  EXPECT_EQ(news_after(note, State::unhealthy, 110), alarm);
  for (std::int64_t now = 120; now < 300; now += 10) {
    EXPECT_EQ(news_after(note, State::healthy, now), none);
    EXPECT_EQ(news_after(note, State::unknown, now + 1), none);
    EXPECT_EQ(news_after(note, State::unhealthy, now + 9), none);
  }
  EXPECT_EQ(news_after(note, State::healthy, 300), none);
  EXPECT_EQ(news_after(note, State::healthy, 310), all_clear);
  EXPECT_EQ(news_after(note, State::unhealthy, 320), alarm);
  EXPECT_EQ(news_after(note, State::healthy, 330), none);
  EXPECT_EQ(news_after(note, State::healthy, 349), none);
  EXPECT_EQ(news_after(note, State::healthy, 350), all_clear);
}

TEST(HealthNote, TheCalmCountsFromWhenTheTroubleWasSeenToEnd) {
  health::Note note;
  note.turn_to({.status = "deployed", .uid = "a"});
  std::ignore = news_after(note, State::unhealthy, 100);
  note.take({.state = State::healthy, .since = 110}, 700);
  EXPECT_EQ(note.take_news(700), health::News::none);
}

TEST(HealthNote, ANewRevisionStartsAnewAndAFailedOneRaisesNoSecondAlarm) {
  health::Note note;
  note.turn_to({.status = "deployed", .uid = "a"});
  std::ignore = news_after(note, State::healthy, 100);
  note.turn_to({.status = "failed", .uid = "b"});
  EXPECT_EQ(news_after(note, State::unhealthy, 200), health::News::none);
  note.turn_to({.status = "failed", .uid = "c"});
  std::ignore = news_after(note, State::unhealthy, 300);
  EXPECT_EQ(note.since, 300);
  std::ignore = news_after(note, State::healthy, 400);
  EXPECT_EQ(news_after(note, State::unhealthy, 500), health::News::alarm);
}

}  // namespace
}  // namespace syncer::test
