#include "kit/paths.hpp"

namespace syncer::test {

std::string source_path(const std::string& path) {
  return SOURCE_DIR "/" + path;
}

std::string build_path(const std::string& path) {
  return BINARY_DIR "/" + path;
}

}  // namespace syncer::test
