#pragma once

#include <string>

#include "syncer/util/error.hpp"

namespace syncer {

[[nodiscard]] std::string product_version();

/// The refusal of something that is stored in a format other than version 1.
[[nodiscard]] std::unexpected<Error> newer_format(const std::string& what,
                                                  const std::string& version,
                                                  const Location& where = {});

}  // namespace syncer
