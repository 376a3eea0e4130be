#include <future>

#include "kit/sandbox.hpp"
#include "syncer/report/rollouts.hpp"
#include "syncer/rollout/events.hpp"
#include "syncer/rollout/storage.hpp"
#include "syncer/util/encoding.hpp"

namespace syncer::test {
namespace {

using rollout::Verdict;

constexpr std::size_t kConfigMapBytes = 1U << 20U;

// Random names and hashes, which compress worse than real ones.
class LargeHistory : public testing::Test {
 protected:
  std::string noise(std::size_t length) {
    std::string text;
    while (text.size() < length) {
      text += sha256_hex(std::to_string(++serial_));
    }
    return text.substr(0, length);
  }

  rollout::Rollout& add(std::size_t changes, Verdict result = Verdict::ok) {
    rollout::Rollout added{.id = noise(12),
                           .commit = {.id = noise(40), .subject = noise(300)},
                           .clusters = {"c"},
                           .started = ++serial_};
    for (std::size_t i = 0; i < changes; ++i) {
      rollout::Change& change = added.changes[{"c", "team", noise(24)}] = {
          .action = "upgrade",
          .reason = "inputs-changed",
          .result = result,
          .is_open = result != Verdict::ok,
          .revision = 2,
          .finished = 1'800'000'000'000 + (serial_ * 137),
          .request = noise(12),
          .pin = noise(8)};
      if (result == Verdict::failed) {
        note_failure(change, {.message = "helm upgrade failed"},
                     diff::Masked::from_storage(noise(200)), change.finished);
      }
    }
    history.merge(std::move(added));
    history.trim();
    return history.rollouts.front();
  }

  [[nodiscard]] rollout::History stored() const {
    const std::string packed = pack(history.part_on("c"), "c");
    EXPECT_LT(packed.size(), kConfigMapBytes);
    return must(rollout::history_from_json(must(gunzip(packed).and_then(parse_json)), "c"));
  }

  rollout::History history;

 private:
  std::int64_t serial_ = 0;
};

TEST_F(LargeHistory, WhatWasDroppedButNeverWrittenIsCountedOnce) {
  for (int i = 0; i < 105; ++i) {
    add(1);
  }
  const rollout::History written = stored();
  add(1);
  add(1);
  ASSERT_EQ(history.dropped(), 7);

  // A new term of the Lease starts from what the cluster has.
  history.forget("c");
  history.merge(written);
  add(1);
  EXPECT_EQ(stored().dropped(), 6);
}

TEST_F(LargeHistory, AnOldRolloutIsNotDroppedInTheMomentThatItEnds) {
  rollout::Rollout& slow = add(1, Verdict::running);
  const std::string id = slow.id;
  rollout::Time now = 0;
  for (int i = 0; i < 105; ++i) {
    add(1).ended = ++now;
  }
  slow.changes.begin()->second = {.result = Verdict::ok, .is_open = false};
  slow.ended = ++now;

  add(1).ended = ++now;
  EXPECT_NE(history.find(id), nullptr);

  for (int i = 0; i < 20; ++i) {
    add(1).ended = ++now;
  }
  EXPECT_EQ(history.find(id), nullptr);
}

TEST_F(LargeHistory, KeepsAllOfTheNewestRolloutOfTenThousandAndSaysWhatItDropped) {
  add(10'000);
  add(10'000);
  const rollout::History kept = stored();
  EXPECT_EQ(kept.rollouts.front().changes.size(), 10'000U);
  const rollout::Rollout& older = kept.rollouts.back();
  EXPECT_GT(older.omitted_count(), 0U);
  EXPECT_EQ(older.changes.size() + older.omitted_count(), 10'000U);
  EXPECT_THAT(report::history_text(kept, {}, {}, 0),
              HasSubstr("the detail of 8000 changes was dropped to save room"));
}

TEST_F(LargeHistory, FitsWhenTenThousandReleasesFailEachInItsOwnWords) {
  add(10'000, Verdict::failed);
  const rollout::History kept = stored();
  const auto& changes = kept.rollouts.front().changes;
  ASSERT_EQ(changes.size(), 10'000U);
  EXPECT_EQ(changes.begin()->second.helm_error.text().size(), 200U);
  EXPECT_EQ(changes.rbegin()->second.error,
            "helm upgrade failed (the rest was dropped to save room)");
}

TEST_F(LargeHistory, FitsAtTheMostReleasesThatAProjectMayHaveAndKeepsTheState) {
  add(25'000, Verdict::failed);
  const rollout::History kept = stored();
  const rollout::Rollout& rollout = kept.rollouts.front();
  EXPECT_GT(rollout.omitted_count(), 0U);
  EXPECT_EQ(rollout.changes.size() + rollout.omitted_count(), 25'000U);
  EXPECT_EQ(rollout.state(), rollout::State::failed);
}

TEST_F(LargeHistory, DropsCommitsThatChangedNothingFirstAndNoRolloutThatIsOpen) {
  const std::string open = add(1, Verdict::held).id;
  const std::string real = add(1).id;
  for (int i = 0; i < 150; ++i) {
    add(0);
  }
  EXPECT_NE(history.find(real), nullptr);
  for (int i = 0; i < 150; ++i) {
    add(1);
  }
  EXPECT_EQ(history.find(real), nullptr);
  EXPECT_NE(history.find(open), nullptr);
  EXPECT_EQ(history.rollouts.size(), 100U);
  EXPECT_EQ(stored().dropped(), 202);
}

TEST_F(LargeHistory, DropsCorrectedDriftBeforeACommit) {
  const std::string commit = add(1).id;
  for (int i = 0; i < 150; ++i) {
    add(1).cause = rollout::Cause::drift;
  }
  EXPECT_NE(history.find(commit), nullptr);
  EXPECT_EQ(history.rollouts.size(), 100U);
}

TEST(History, EachClusterStoresItsPartAndTheyMergeIntoOneRollout) {
  const rollout::History whole{
      .rollouts = {{.id = "A",
                    .clusters = {"prod", "staging"},
                    .changes = {{{"prod", "ns", "web"}, {.result = Verdict::held}},
                                {{"staging", "ns", "web"}, {.result = Verdict::ok}}}}}};
  EXPECT_EQ(whole.part_on("staging").rollouts.front().state(), rollout::State::succeeded);
  rollout::History merged = whole.part_on("staging");
  merged.merge(whole.part_on("prod"));
  ASSERT_EQ(merged.rollouts.size(), 1U);
  EXPECT_EQ(merged.rollouts.front().changes, whole.rollouts.front().changes);
  EXPECT_EQ(merged.rollouts.front().state(), rollout::State::waiting);
}

TEST(EventStream, PublishingNeverWaitsForASinkAndKeepsTheOrder) {
  struct StuckSink {
    void on(const rollout::HistoryChanged& event) {
      released.wait();
      seen.push_back(event.is_urgent);
    }
    std::shared_future<void> released;
    std::vector<bool> seen;
  };
  std::promise<void> release;
  StuckSink sink{.released = release.get_future()};
  rollout::EventStream events;
  events.subscribe(sink);
  for (const bool is_urgent : {true, false, false}) {
    events.publish(rollout::HistoryChanged{is_urgent});
  }
  release.set_value();
  events.drain();
  EXPECT_THAT(sink.seen, ElementsAre(true, false, false));
}

TEST(Masked, ShorteningKeepsBothEndsAndWholeCharacters) {
  const std::string text =
      diff::Masked::from_storage("place ééééééééééé cause").shortened(15).text();
  EXPECT_THAT(text,
              AllOf(testing::StartsWith("place "), HasSubstr("…"), testing::EndsWith(" cause")));
  EXPECT_TRUE(is_utf8(text));
}

}  // namespace
}  // namespace syncer::test
