#include "syncer/util/version.hpp"

namespace syncer {

std::string product_version() {
  return SYNCER_VERSION;
}

}  // namespace syncer
