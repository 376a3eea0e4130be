#include "kit/plans.hpp"

namespace syncer::test {
namespace {

using plan::Reason;
using std::chrono::seconds;

// An executor whose jobs and whose clock are the test's.
struct Bench {
  Bench() = default;
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;
  ~Bench() { jobs->interrupt_all(); }

  /// Returns the jobs that start at once.
  std::string submit(const std::vector<Wanted>& releases) {
    executor.forget_ended_jobs();
    handover = executor.load(plan_of(releases), limits);
    executor.start(jobs, [](const rollout::Progress&) {});
    return jobs->take_started();
  }

  /// Returns the jobs that start in its place.
  std::string succeed(const std::string& name) const {
    jobs->succeed(name);
    return jobs->take_started();
  }

  [[nodiscard]] std::string verdicts() const {
    Strings all;
    for (const auto& outcome : executor.progress().outcomes) {
      all.push_back(to_string(outcome.verdict));
    }
    return join(all, " ");
  }

  [[nodiscard]] bool is_cancelled(const std::string& name) const {
    return !jobs->running.at(name).assignment.cancellation->why_cancelled(now).empty();
  }

  Clock::time_point now = Clock::now();
  apply::Executor::Limits limits{.workers = 2, .most_jobs = 4};
  std::shared_ptr<ManualRunner> jobs = std::make_shared<ManualRunner>();
  apply::Executor::Handover handover;
  apply::Executor executor{[](const rollout::StepMoved&) {}, [this] { return now; }};
};

TEST(Executor, HandOver) {
  struct HandOverCase {
    const char* name;
    Wanted running;
    std::vector<Wanted> next;
    // What becomes of the job: "continues", "finishes" or "is cancelled".
    std::string expected;
    void (*arrange)(Bench&) = [](Bench&) {};
  };
  const Wanted upgrade{.name = "a"};
  const Wanted uninstall{.name = "a", .reason = Reason::removed};
  const Wanted is_protected{.name = "a",
                            .also = [](plan::Step& step) { step.recorded.protect = true; }};
  const std::vector<HandOverCase> cases = {
      {"the same inputs, seen half-way", upgrade, {{"a", "1", Reason::interrupted}}, "continues"},
      {"other inputs", upgrade, {{"a", "2", Reason::interrupted}}, "is cancelled"},
      {"a rotated secret", upgrade, {{.name = "a", .secret = "new"}}, "is cancelled"},
      {"other inputs that are held", upgrade, {{"a", "2", Reason::unresolved}}, "finishes"},
      {"suspended meanwhile", upgrade, {{"a", "1", Reason::suspended}}, "finishes"},
      {"removed from git", upgrade, {uninstall}, "is cancelled"},
      {"removed before the cluster shows it", upgrade, {}, "is cancelled"},
      {"the same, but protected", is_protected, {}, "finishes"},
      {"the same, but the project does not prune",
       upgrade,
       {},
       "finishes",
       [](Bench& bench) { bench.limits.prunes = false; }},
      {"an uninstall that is still wanted", uninstall, {uninstall}, "continues"},
      {"an uninstall that is taken back", uninstall, {upgrade}, "finishes"},
      {"the Lease was lost in between",
       upgrade,
       {upgrade},
       "is cancelled",
       [](Bench& bench) {
         std::exchange(bench.jobs->lease, WriteFence::without_lease())->close();
       }},
  };
  for (const auto& [name, running, next, expected, arrange] : cases) {
    Bench bench;
    ASSERT_EQ(bench.submit({running}), "a") << name;
    arrange(bench);
    EXPECT_EQ(bench.submit(next), "") << name;
    bench.now += seconds(5);
    const char* otherwise = bench.is_cancelled("a") ? "is cancelled" : "finishes";
    EXPECT_EQ(bench.handover.continued.empty() ? otherwise : "continues", expected) << name;
    EXPECT_EQ(bench.succeed("a"), "") << name;
    // Only a job that the plan continues can finish it. After any other, the plan is made again.
    EXPECT_EQ(bench.executor.is_finished(), expected == "continues") << name;
    EXPECT_EQ(bench.executor.is_outdated(), expected != "continues") << name;
  }
}

TEST(Executor, AJobIsSafeFromBeingCancelledForItsFirstFiveSeconds) {
  Bench bench;
  bench.submit({{"a"}});
  bench.now += seconds(1);
  bench.submit({{"a", "2"}});
  bench.now += Duration(3999);
  EXPECT_FALSE(bench.is_cancelled("a"));
  bench.now += Duration(1);
  EXPECT_TRUE(bench.is_cancelled("a"));
}

TEST(Executor, AContinuedJobKeepsItsDecisionAndLeavesThePlanAsItWas) {
  Bench bench;
  bench.submit({{"a", "1", Reason::not_installed}});
  bench.submit({{"a", "1", Reason::interrupted}, {.name = "b", .needs = {"a"}}});
  const rollout::Progress progress = bench.executor.progress();
  EXPECT_EQ(progress.steps[0]->reason, Reason::not_installed);
  EXPECT_EQ(progress.plan->steps[0].reason, Reason::interrupted);
  EXPECT_EQ(bench.succeed("a"), "b");
}

TEST(Executor, NothingIsUninstalledWhileAReleaseThatThePlanDoesNotKnowIsAtWork) {
  Bench bench;
  bench.submit({{"unknown"}});
  EXPECT_EQ(bench.submit({{.name = "db", .reason = Reason::removed}, {"web"}}), "web");
}

TEST(Executor, APlanOfSomeClustersLeavesTheOthersJobsAlone) {
  Bench bench;
  bench.submit({{"elsewhere"}});
  bench.limits.is_partial = true;
  EXPECT_EQ(bench.submit({{"a"}}), "a");
  bench.now += seconds(5);
  EXPECT_FALSE(bench.is_cancelled("elsewhere"));
}

TEST(Executor, AddingAClusterRepeatsNoJobAndAddsNoWorker) {
  Bench bench;
  ASSERT_EQ(bench.submit({{"a"}, {"b"}, {"c"}}), "a b");
  ASSERT_EQ(bench.succeed("a"), "c");
  bench.limits.is_extension = true;
  std::ignore = bench.executor.load(plan_of({{"a"}, {"b"}, {"c"}, {"late"}}), bench.limits);
  bench.executor.start(bench.jobs, [](const rollout::Progress&) {});
  EXPECT_EQ(bench.jobs->take_started(), "");
  EXPECT_EQ(bench.verdicts(), "ok running running waiting");
  EXPECT_EQ(bench.succeed("b"), "late");
}

TEST(Executor, ASlowClustersJobsTakeNoWorkerFromTheOthers) {
  const auto slow = [](plan::Step& step) { step.id.cluster = "slow"; };
  Bench bench;
  bench.limits.laggards = {"slow"};
  EXPECT_EQ(bench.submit({{.name = "x", .also = slow},
                          {.name = "y", .also = slow},
                          {.name = "z", .also = slow},
                          {"a"},
                          {"b"},
                          {"c"}}),
            "a b x y");
  EXPECT_EQ(bench.succeed("a"), "c");
  EXPECT_EQ(bench.succeed("b"), "");
  EXPECT_EQ(bench.succeed("x"), "z");
}

TEST(Executor, ASlowClustersJobsLeaveRoomForAllWorkersOfTheOthers) {
  const auto slow = [](plan::Step& step) { step.id.cluster = "slow"; };
  Bench bench;
  bench.limits = {.workers = 2, .most_jobs = 3, .laggards = {"slow"}};
  std::vector<Wanted> releases = {{.name = "x", .also = slow}, {.name = "y", .also = slow}};
  EXPECT_EQ(bench.submit(releases), "x");
  releases.insert(releases.end(), {{"a"}, {"b"}});
  EXPECT_EQ(bench.submit(releases), "a b");
}

TEST(Executor, APlanOfSomeClustersUninstallsNothingBesideAJobThatItDoesNotKnow) {
  Bench bench;
  bench.submit({{"unknown"}});
  bench.limits.is_partial = true;
  EXPECT_EQ(bench.submit({{.name = "db", .reason = Reason::removed}, {"web"}}), "web");
}

TEST(Executor, Priority) {
  struct PriorityCase {
    const char* name;
    int workers;
    std::vector<Wanted> releases;
    const char* order;
  };
  const Wanted own{.name = "own", .also = [](plan::Step& step) { step.is_own = true; }};
  const std::vector<Wanted> chain = {{"a"}, {"b"}, {"db"}, {.name = "api", .needs = {"db"}}};
  const std::vector<PriorityCase> cases = {
      {"the longest chain starts first", 2, chain, "db a b api"},
      {"one worker keeps the plan's order", 1, chain, "a b db api"},
      {"syncer's own release goes last", 2, {own, {"a"}, {.name = "b", .needs = {"a"}}}, "a b own"},
      {"a release with no work adds nothing to a chain",
       2,
       {{"a"}, {"b"}, {"db"}, {"api", "1", Reason::in_sync, {"db"}}},
       "a b db"},
  };
  for (const auto& [name, workers, releases, order] : cases) {
    Bench bench;
    bench.limits.workers = workers;
    Strings started = split(bench.submit(releases), " ");
    for (std::size_t i = 0; i < started.size(); ++i) {
      if (const std::string next = bench.succeed(started[i]); !next.empty()) {
        started.push_back(next);
      }
    }
    EXPECT_EQ(join(started, " "), order) << name;
    EXPECT_TRUE(bench.executor.is_finished()) << name;
  }
}

TEST(Executor, WorkerLimit) {
  struct LimitCase {
    const char* name;
    seconds later;
    int most_jobs;
    std::vector<Wanted> added;
    const char* starts;
  };
  const std::vector<LimitCase> cases = {
      {"older work waits for a worker", seconds(29), 4, {}, ""},
      {"jobs that only wait for their pods no longer count", seconds(30), 4, {}, "c"},
      {"a hotfix has workers of its own", seconds(0), 4, {{"x"}, {"y"}, {"z"}}, "x y"},
      {"and it goes before older work", seconds(30), 3, {{"x"}}, "x"},
      {"the total is never passed", seconds(30), 2, {{"x"}}, ""},
  };
  for (const auto& [name, later, most_jobs, added, starts] : cases) {
    Bench bench;
    bench.limits.most_jobs = most_jobs;
    std::vector<Wanted> releases = {{"a"}, {"b"}, {"c"}};
    ASSERT_EQ(bench.submit(releases), "a b") << name;
    bench.now += later;
    releases.insert(releases.end(), added.begin(), added.end());
    EXPECT_EQ(bench.submit(releases), starts) << name;
  }
}

TEST(Executor, AFailureSkipsItsDependentsUnlessItWasOnlyADriftCorrection) {
  for (const bool drifted : {false, true}) {
    Bench bench;
    bench.submit({{.name = "db",
                   .also =
                       [&](plan::Step& step) {
                         step.has_only_drifted = drifted;
                         step.review.drift = {{}};  // What is for display steers nothing.
                       }},
                  {.name = "api", .needs = {"db"}}});
    bench.jobs->fail("db");
    EXPECT_EQ(bench.jobs->take_started(), drifted ? "api" : "");
    EXPECT_EQ(bench.verdicts(), drifted ? "failed running" : "failed skipped");
  }
}

TEST(Executor, NothingStartsAfterAStopOrWithoutTheLease) {
  Bench stopped;
  stopped.submit({{"a"}, {"b"}, {"c"}});
  stopped.jobs->stopping = true;
  EXPECT_EQ(stopped.succeed("a"), "");
  EXPECT_EQ(stopped.verdicts(), "ok running skipped");

  Bench deposed;
  deposed.jobs->lease->close();
  EXPECT_EQ(deposed.submit({{"a"}}), "");
  EXPECT_EQ(deposed.executor.progress().outcomes[0].error->message,
            "not started, because syncer lost the Lease");
}

}  // namespace
}  // namespace syncer::test
