#pragma once

#include "syncer/kube/client.hpp"

namespace syncer::kube {

/// Gets each object that has changed, and whether it is gone.
using OnChange = std::function<void(const Json& object, bool is_gone)>;

/// Reports the changes to a list since `resource_version`, until the server ends the watch, which
/// it does within two minutes. Returns the version to go on from. After an error, list again.
[[nodiscard]] Result<std::string> watch(const Client& client, const Listing& listing,
                                        std::string resource_version, const OnChange& on_change);

}  // namespace syncer::kube
