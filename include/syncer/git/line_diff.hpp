#pragma once

#include <string_view>

#include "syncer/util/strings.hpp"

namespace syncer::git {

/// The changed lines and two lines around them. Each starts with "+ ", "- " or two spaces, and
/// "  …" stands between distant changes.
[[nodiscard]] Strings diff_lines(std::string_view before, std::string_view after);

}  // namespace syncer::git
