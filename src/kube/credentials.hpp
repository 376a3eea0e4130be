#pragma once

#include <mutex>

#include "syncer/kube/connection.hpp"
#include "syncer/util/http.hpp"

namespace syncer::kube {

/// Signs requests in the ways that a kubeconfig's user entry allows.
class Credentials {
 public:
  /// Files are read anew each time, so a rotated token is used at once.
  [[nodiscard]] Result<> sign(http::Request& request, const Connection& connection);
  /// Drops what a plugin returned, after the server refused it. False if there was nothing.
  bool forget();

 private:
  [[nodiscard]] Result<Json> from_plugin(const Connection& connection, const std::string& ca);

  std::mutex mutex_;
  Json plugin_status_;
};

}  // namespace syncer::kube
