#pragma once

#include "syncer/util/json.hpp"
#include "syncer/util/time.hpp"

namespace syncer::lab {

/// What the kubelet and the scheduler would have stored about a pod.
struct PodState {
  Json status;
  /// The reason, message and field path of a Warning event; null if there is none.
  Json warning;
  bool is_ready = false;
  /// Its container has ended, and will not be restarted.
  bool has_failed = false;
};

/// The state of a pod with this spec that has met the fate since `began`, `age` ago. The states and
/// their order are those of a real kubelet, but come sooner. docs/development.md lists the fates.
[[nodiscard]] PodState pod_state(const std::string& fate, const Json& spec, std::int64_t began,
                                 Duration age);

}  // namespace syncer::lab
