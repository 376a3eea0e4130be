#include "syncer/health/judge.hpp"

namespace syncer::health {

Shelf::Objects::key_type Shelf::key_of(const Kind& kind, const Json& object) {
  std::string owner = kind == Kind{.kind = "Event"} ? text_at(object, "involvedObject.name") : "";
  for (const auto& reference : list_at(object, "metadata.ownerReferences")) {
    if (kind == Kind{.kind = "Pod"} && flag_at(reference, "controller")) {
      owner = text_at(reference, "name");
    }
  }
  return {text_at(object, "metadata.namespace"),
          (owner.empty() ? "" : owner + "/") + text_at(object, "metadata.name")};
}

const Digest* Shelf::find(const std::string& namespace_name, const std::string& name) const {
  const auto* found = find_in(objects, {namespace_name, name});
  found = found == nullptr ? find_in(objects, {"", name}) : found;
  return found == nullptr ? nullptr : found->get();
}

std::ranges::subrange<Shelf::Objects::const_iterator> Shelf::starting_with(
    const std::string& namespace_name, const std::string& prefix) const {
  return {objects.lower_bound({namespace_name, prefix}),
          objects.lower_bound({namespace_name, prefix + '\x7f'})};
}

}  // namespace syncer::health
