#include "kit/sandbox.hpp"
#include "syncer/agent/alarm.hpp"
#include "syncer/agent/journal.hpp"
#include "syncer/util/encoding.hpp"
#include "syncer/util/leash.hpp"

namespace syncer::test {
namespace {

using Due = agent::Alarm::Due;

TEST(Alarm, ABurstMakesOneSyncAndOneLookForANewerCommit) {
  agent::Alarm alarm;
  const auto start = Clock::now() - std::chrono::minutes(1);
  alarm.request(start);
  EXPECT_EQ(alarm.wait({}), Due::sync);
  for (int i = 1; i < 50; ++i) {
    alarm.request(start + Duration(i * 20));
  }
  EXPECT_EQ(alarm.wait({}), Due::new_commit);
  EXPECT_EQ(alarm.wait({}), Due::nothing);
  alarm.request(start + std::chrono::seconds(5));
  alarm.request(start + std::chrono::seconds(10));
  EXPECT_EQ(alarm.wait({}), Due::sync);
  EXPECT_EQ(alarm.wait({}), Due::nothing);
}

TEST(Fence, OnceClosedItStaysClosedAndStartsNothing) {
  const auto fence = std::make_shared<Fence>(Clock::now() + std::chrono::hours(1));
  const Leash leash(fence);
  EXPECT_EQ(must(run({.arguments = {"true"}, .leash = &leash})).code, 0);
  fence->close();
  EXPECT_FALSE(fence->extend(Clock::now() + std::chrono::hours(1)));
  EXPECT_THAT(error_of(run({.arguments = {"true"}, .leash = &leash})), HasSubstr("lost the Lease"));
}

TEST(Journal, AnOutageIsNewsOnceAndSoIsItsEndButARetryIsNot) {
  const Sandbox sandbox;
  const auto is_news = [&](const agent::Summary& summary) {
    return agent::Journal(Cache(sandbox.path(".")), "key").enter(summary);
  };
  const agent::Summary down{.state = "degraded", .troubled = {"a", "b"}};
  EXPECT_TRUE(is_news({.state = "synced"}));
  EXPECT_TRUE(is_news(down));
  EXPECT_FALSE(is_news(down));
  EXPECT_FALSE(is_news({.state = "degraded", .is_over = false, .troubled = {"a"}}));
  EXPECT_FALSE(is_news(down));
  EXPECT_TRUE(is_news({.state = "synced"}));
}

TEST(Journal, ItsLargestHistoryFitsBesideTenThousandFailingReleases) {
  const Sandbox sandbox;
  agent::Journal journal(Cache(sandbox.path(".")), "key");
  int serial = 0;
  const auto noise = [&] { return sha256_hex(std::to_string(++serial)); };
  for (int sync = 0; sync < 60; ++sync) {
    agent::Summary summary{.state = "degraded", .commit = {.id = noise()}};
    for (int change = 0; change < 100; ++change) {
      summary.changes.push_back({{"id", noise()}, {"error", noise()}});
    }
    journal.enter(summary);
  }
  EXPECT_EQ(journal.entries().size(), 50U);
  state::Record record{.syncs = journal.entries()};
  for (int i = 0; i < 10'000; ++i) {
    const std::string name = "team/" + noise().substr(0, 24);
    record.releases[name] = {.depends_on = {"team/db"}};
    record.failures[name] = {.count = 2,
                             .time = 1'800'000'000 + i,
                             .inputs = noise().substr(0, 32),
                             .message = "helm upgrade failed"};
  }
  EXPECT_LT(gzip(dump(to_json(record))).size(), 1U << 20U);
}

TEST(Time, TimestampsAreReadWithFractionsAndOffsets) {
  EXPECT_EQ(parse_timestamp("1970-01-01T00:01:00Z"), 60);
  EXPECT_EQ(parse_timestamp("1970-01-01T02:01:00.123456+02:00"), 60);
  EXPECT_EQ(parse_timestamp("soon"), 0);
}

}  // namespace
}  // namespace syncer::test
