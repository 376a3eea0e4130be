#pragma once

#include <span>
#include <string_view>

namespace syncer::server {

struct PageFile {
  std::string_view name;
  std::string_view content;
};

/// The files of src/server/page, which the build puts into the binary.
[[nodiscard]] std::span<const PageFile> page_files();

}  // namespace syncer::server
