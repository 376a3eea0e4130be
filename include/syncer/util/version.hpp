#pragma once

#include <string>

namespace syncer {

[[nodiscard]] std::string product_version();

}  // namespace syncer
