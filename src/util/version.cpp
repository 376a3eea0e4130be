#include "syncer/util/version.hpp"

namespace syncer {

std::string product_version() {
  return SYNCER_VERSION;
}

std::unexpected<Error> newer_format(const std::string& what, const std::string& version,
                                    const Location& where) {
  return fail_at(
      where,
      what + " has version " + version + ", and syncer " + product_version() + " reads version 1",
      "use a newer syncer");
}

}  // namespace syncer
