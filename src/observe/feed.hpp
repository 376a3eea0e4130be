#pragma once

#include <thread>

#include "syncer/health/judge.hpp"
#include "syncer/kube/discovery.hpp"
#include "syncer/util/change_signal.hpp"

namespace syncer::observe {

/// Keeps the digests of one kind, in one namespace or in all, on a thread of its own.
class Feed {
 public:
  struct Source {
    /// Asked before each request, since credentials change.
    std::function<kube::Client()> client;
    /// Nothing if the cluster does not serve the kind.
    std::function<Result<std::optional<kube::Resource>>(const kube::Client&)> resource;
    /// If null, the kind is listed once and not watched.
    ChangeSignal* changes = nullptr;
  };

  /// An empty namespace means all.
  Feed(health::Kind kind, std::string namespace_name, Source source);

  /// Waits for the first list, unless it is stopped.
  [[nodiscard]] std::shared_ptr<const health::Shelf> shelf(const std::stop_token& stop);
  [[nodiscard]] Clock::time_point last_asked() const;

 private:
  void follow(const std::stop_token& stop);
  /// Lists, and then watches until that fails. Returns how long to pause before the next round.
  [[nodiscard]] Duration list_and_watch(const std::stop_token& stop);
  /// Returns why the watch has ended.
  [[nodiscard]] Error watch_from(std::string version, const std::stop_token& stop);
  [[nodiscard]] Duration back_off();
  /// Returns the version to watch from; nothing if the kind is not served.
  [[nodiscard]] Result<std::optional<std::string>> list(const kube::Client& client);
  void take_change(const Json& object, bool is_gone);
  void replace(health::Shelf shelf);

  const health::Kind kind_;
  const std::string namespace_name_;
  const Source source_;

  /// These three are the thread's own.
  kube::Listing listing_;
  std::optional<Clock::time_point> last_contact_;
  int failures_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable_any listed_;
  std::optional<health::Shelf> shelf_;
  /// A copy for readers. Null once it is outdated.
  std::shared_ptr<const health::Shelf> snapshot_;
  Clock::time_point last_asked_ = Clock::now();
  std::jthread thread_;
};

}  // namespace syncer::observe
