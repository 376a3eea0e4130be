#pragma once

#include <mutex>

#include "syncer/kube/connection.hpp"
#include "syncer/util/http.hpp"

namespace syncer::kube {

/// Signs requests in the ways that a kubeconfig's user entry allows.
class Credentials {
 public:
  /// Files are read anew each time, so a rotated token is used at once.
  /// Returns which run of the exec plugin gave the credentials; 0 if none did.
  [[nodiscard]] Result<int> sign(http::Request& request, const Connection& connection);
  /// Drops what that run gave, after the server refused it. What a later run gave is kept.
  void forget(int plugin_run);

 private:
  [[nodiscard]] Result<int> sign_with_plugin(http::Request& request, const Connection& connection);

  std::mutex mutex_;
  Json plugin_status_;
  int plugin_runs_ = 0;
};

}  // namespace syncer::kube
