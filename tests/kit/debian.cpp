#include "kit/debian.hpp"

namespace syncer::test {

std::string debian_path(const std::string& path) {
  return env("SYNCER_DEV_DEBIAN") + "/" + path;
}

bool have_debian_packages() {
  return !env("SYNCER_DEV_DEBIAN").empty() && path_exists(debian_path(".complete"));
}

void use_debian_packages(Sandbox& sandbox) {
  sandbox.environment["PATH"] += ":" + debian_path("usr/bin");
  sandbox.environment["LD_LIBRARY_PATH"] =
      debian_path("usr/lib/x86_64-linux-gnu") + ":" + debian_path("lib/x86_64-linux-gnu");
}

}  // namespace syncer::test
