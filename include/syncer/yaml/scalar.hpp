#pragma once

#include <string_view>

#include "syncer/util/json.hpp"

namespace syncer::yaml {

/// What an unquoted scalar means to Helm, which reads YAML 1.1 with Go's number syntax.
[[nodiscard]] Json type_plain_scalar(std::string_view text);

}  // namespace syncer::yaml
