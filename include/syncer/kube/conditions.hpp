#pragma once

#include "syncer/util/json.hpp"

namespace syncer::kube {

/// Null if the object lacks it. The type is matched in any case.
[[nodiscard]] const Json& condition_of(const Json& object, std::string_view type);

/// Empty if the object lacks the condition, or reports it for an earlier generation.
[[nodiscard]] std::string condition_status(const Json& object, std::string_view type);

}  // namespace syncer::kube
