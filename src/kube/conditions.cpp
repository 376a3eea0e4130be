#include "syncer/kube/conditions.hpp"

namespace syncer::kube {

const Json& condition_of(const Json& object, std::string_view type) {
  static const Json none;
  for (const auto& condition : list_at(object, "status.conditions")) {
    if (lower(text_at(condition, "type")) == lower(type)) {
      return condition;
    }
  }
  return none;
}

std::string condition_status(const Json& object, std::string_view type) {
  const auto is_stale = [&](const Json& holder) {
    const auto seen = number_at(holder, "observedGeneration");
    return seen != 0 && seen < number_at(object, "metadata.generation");
  };
  const Json& condition = condition_of(object, type);
  return is_stale(condition) || is_stale(at(object, "status")) ? "" : text_at(condition, "status");
}

}  // namespace syncer::kube
