#pragma once

#include <span>
#include <string_view>

/// Files that the build puts into the binary. Each list is defined in the module that uses it.
namespace syncer::embedded {

struct File {
  std::string_view name;
  std::string_view content;
};

[[nodiscard]] std::span<const File> page();
[[nodiscard]] std::span<const File> schemas();

}  // namespace syncer::embedded
