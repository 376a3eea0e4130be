#include "syncer/rollout/history_store.hpp"

#include <atomic>
#include <ranges>

#include "syncer/rollout/storage.hpp"
#include "syncer/state/stored_object.hpp"
#include "syncer/util/parallel.hpp"
#include "syncer/util/shutdown.hpp"
#include "syncer/util/write_fence.hpp"

namespace syncer::rollout {
namespace {

constexpr Duration kShortestPause(1000);
// A large history takes a while to pack, and may use no more than a tenth of the time.
constexpr int kPausePerWrite = 10;
constexpr std::chrono::seconds kPauseAfterFailure(5);
constexpr Duration kPauseWhileAwaited(250);
constexpr std::chrono::seconds kLongestFlush(5);
constexpr std::chrono::seconds kPatienceWithFirstRead(10);

bool is_lasting(const Error& error) {
  return error.cause == syncer::Cause::refused || error.cause == syncer::Cause::mismatch;
}

}  // namespace

Result<bool> ClusterHistory::read(const kube::Client& client) {
  StoredHistory stored = TRY(read_history(client, place_, version_.value_or("")));
  // A slow read can outlast its term, and the next term may have tracked more by then.
  if (stored.resource_version == version_ || (fence_ && !fence_->is_open())) {
    return false;
  }
  journal_.update([&](Tracker& tracker, Time) {
    History& history = tracker.history();
    const std::string& cluster = place_.owner.cluster;
    if (fence_ && version_) {
      tracker.take_acts_from(std::move(stored.part));
      return;
    }
    History tracked_meanwhile = has_missed_first_read_ ? history.part_on(cluster) : History{};
    history.forget(cluster);
    history.merge(std::move(stored.part));
    history.merge(std::move(tracked_meanwhile));
  });
  const bool was_deleted = version_ && stored.resource_version.empty();
  version_ = stored.resource_version;
  has_read_ = true;
  if (was_deleted) {
    mark_changed(/*is_urgent=*/true);
  }
  return true;
}

// A term that plans without its history credits all that is under way to the newest commit.
Result<bool> ClusterHistory::read_patiently(const kube::Client& client) {
  const auto deadline = Clock::now() + kPatienceWithFirstRead;
  const auto is_first_read = [&] {
    return fence_ && fence_->is_open() && !version_ && !has_missed_first_read_;
  };
  Result<bool> has_changed = read(client);
  while (!has_changed && !is_lasting(has_changed.error()) && is_first_read() &&
         Clock::now() < deadline && sleep_unless_stopped(kPauseWhileAwaited)) {
    has_changed = read(client);
  }
  return has_changed;
}

bool ClusterHistory::recall(const kube::Client& client) {
  // A write that hangs must not delay the next plan. It takes in others' additions by itself.
  const auto transfer = has_read_ ? std::unique_lock(transfer_mutex_, std::try_to_lock)
                                  : std::unique_lock(transfer_mutex_);
  const Result<bool> has_changed = transfer ? read_patiently(client) : false;
  if (!has_changed && fence_ && fence_->is_open() && !version_ &&
      !std::exchange(has_missed_first_read_, true)) {
    // What the journal has from before this term may be out of date.
    journal_.update(
        [&](Tracker& tracker, Time) { tracker.history().forget(place_.owner.cluster); });
  }
  const std::scoped_lock lock(mutex_);
  client_ = client;
  if (!has_changed) {
    error_ = has_changed.error();
  } else if (written_ == wanted_) {
    error_.reset();
  }
  return has_changed.value_or(false);
}

Result<> ClusterHistory::write(const kube::Writer& client) {
  const std::scoped_lock transfer(transfer_mutex_);
  // What could not be read, such as a newer format, is never written over.
  bool must_read = !version_;
  return state::retry_conflicts("the history of " + place_.owner.text(), [&]() -> Result<bool> {
    if (std::exchange(must_read, true)) {
      TRY(read(client));
    }
    if (!version_) {
      return fail("syncer lost the Lease, so it writes nothing");
    }
    History part =
        journal_.read([&](const History& all) { return all.part_on(place_.owner.cluster); });
    const auto version = TRY(
        write_history(client, place_, {.part = std::move(part), .resource_version = *version_}));
    version_ = version ? version : version_;
    return version.has_value();
  });
}

void ClusterHistory::mark_changed(bool is_urgent) {
  const std::scoped_lock lock(mutex_);
  if (!fence_ || !client_ || is_closed_) {
    return;
  }
  ++wanted_;
  if (is_urgent) {
    is_urgent_ = true;
    last_urgent_ = wanted_;
    last_urgent_at_ = Clock::now();
  }
  if (!writer_.joinable()) {
    writer_ = std::jthread([this](const std::stop_token& stop) { keep_writing(stop); });
  }
  changed_.notify_all();
}

void ClusterHistory::keep_writing(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return written_ < wanted_; }) && !stop.stop_requested()) {
    const std::uint64_t edition = wanted_;
    const kube::Writer client(*client_, fence_);
    is_urgent_ = false;
    lock.unlock();
    const auto began = Clock::now();
    const Result<> result = write(client);
    lock.lock();
    tried_ = edition;
    written_ = result ? edition : written_;
    error_ = result ? std::nullopt : std::optional(result.error());
    changed_.notify_all();
    const Clock::duration pause =
        result ? std::max<Clock::duration>(kShortestPause, (Clock::now() - began) * kPausePerWrite)
               : kPauseAfterFailure;
    changed_.wait_for(lock, stop, pause, [&] { return is_urgent_; });
  }
}

void ClusterHistory::await_written(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  if (tried_ < wanted_) {
    is_urgent_ = true;
    changed_.notify_all();
    changed_.wait_until(lock, deadline, [&, edition = wanted_] { return tried_ >= edition; });
  }
}

void ClusterHistory::await_urgent() {
  std::unique_lock lock(mutex_);
  const auto deadline = last_urgent_at_ + kLongestFlush;
  const auto is_settled = [&, edition = last_urgent_] {
    return written_ >= edition || (tried_ >= edition && error_ && is_lasting(*error_)) ||
           is_closed_ || !fence_->is_open() || stop_requested() || Clock::now() >= deadline;
  };
  while (!changed_.wait_for(lock, kPauseWhileAwaited, is_settled)) {
    is_urgent_ = true;
    changed_.notify_all();
  }
}

void ClusterHistory::close() {
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  const std::jthread ending = std::move(writer_);
  lock.unlock();
}

std::optional<Error> ClusterHistory::error() const {
  const std::scoped_lock lock(mutex_);
  return error_;
}

std::map<std::string, std::function<bool()>> HistoryStore::follow(
    const std::vector<Target>& targets) {
  Clusters clusters;
  for (const auto& [client, place, fence] : targets) {
    const auto known = value_in(clusters_, place.owner.cluster);
    // Each term of a Lease has its own fence, and starts from what the cluster has.
    clusters[place.owner.cluster] = known && known->is_for(place, fence)
                                        ? known
                                        : std::make_shared<ClusterHistory>(journal_, place, fence);
  }
  const Strings before = keys_of(clusters_);
  turn_to(std::move(clusters));
  for (const auto& name : before) {
    if (!clusters_.contains(name)) {
      journal_.update([&](Tracker& tracker, Time) { tracker.history().forget(name); });
    }
  }
  std::map<std::string, std::function<bool()>> recalls;
  for (const auto& target : targets) {
    const std::string& name = target.place.owner.cluster;
    recalls[name] = [history = clusters_.at(name), client = target.client] {
      return history->recall(client);
    };
  }
  return recalls;
}

bool HistoryStore::recall(const std::vector<Target>& targets) {
  const auto recalls = follow(targets);
  std::atomic<bool> has_changed = false;
  parallel_for(targets.size(), static_cast<int>(targets.size()), [&](std::size_t i) {
    if (recalls.at(targets[i].place.owner.cluster)()) {
      has_changed = true;
    }
  });
  return has_changed;
}

void HistoryStore::turn_to(Clusters clusters) {
  {
    const std::scoped_lock lock(mutex_);
    clusters_.swap(clusters);
  }
  // The writers end before the journal forgets anything, or they could store what is left of it.
  for (const auto& [name, history] : clusters) {
    if (history != value_in(clusters_, name)) {
      history->close();
    }
  }
}

void HistoryStore::on(const HistoryChanged& event) {
  const std::scoped_lock lock(mutex_);
  for (const auto& cluster : clusters_ | std::views::values) {
    cluster->mark_changed(event.is_urgent);
  }
}

void HistoryStore::flush(const std::set<std::string>& except) {
  const auto deadline = Clock::now() + kLongestFlush;
  for (const auto& [name, cluster] : clusters_) {
    if (!except.contains(name)) {
      cluster->await_written(deadline);
    }
  }
}

void HistoryStore::await_urgent(const std::string& cluster) {
  std::unique_lock lock(mutex_);
  const auto history = value_in(clusters_, cluster);
  lock.unlock();
  if (history) {
    history->await_urgent();
  }
}

std::optional<Error> HistoryStore::error() const {
  for (const auto& cluster : clusters_ | std::views::values) {
    if (auto fault = cluster->error()) {
      return fault;
    }
  }
  return std::nullopt;
}

}  // namespace syncer::rollout
