#include "syncer/yaml/budget.hpp"

#include "syncer/util/limits.hpp"

namespace syncer::yaml {

Result<> Budget::spend_on_one(const Node& node) {
  constexpr const char* kHint = "split it, or use fewer aliases and variables within each other";
  if (++values_ > limits::kMostValues) {
    return fail_as(
        Cause::too_large,
        "it expands to more than " + std::to_string(limits::kMostValues) + " keys and values",
        kHint);
  }
  bytes_ += node.text.size() + node.tag.size();
  if (bytes_ > limits::kLargestText) {
    return fail_as(Cause::too_large,
                   "it expands to more than " + limits::in_mib(limits::kLargestText), kHint);
  }
  return {};
}

Result<> Budget::spend_on_copy(const Node& node, std::size_t depth) {
  if (!node.is_scalar() && depth >= limits::kDeepestNesting) {
    return limits::too_deep();
  }
  TRY(spend_on_one(node));
  for (const auto& item : node.items) {
    TRY(spend_on_copy(item, depth + 1));
  }
  for (const auto& entry : node.entries) {
    TRY(spend_on_copy(entry.key, depth + 1));
    TRY(spend_on_copy(entry.value, depth + 1));
  }
  return {};
}

}  // namespace syncer::yaml
