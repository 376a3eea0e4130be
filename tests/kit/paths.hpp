#pragma once

#include <string>

namespace syncer::test {

[[nodiscard]] std::string source_path(const std::string& path);
[[nodiscard]] std::string build_path(const std::string& path);

}  // namespace syncer::test
