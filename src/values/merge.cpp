#include "syncer/values/merge.hpp"

#include "syncer/yaml/write.hpp"

namespace syncer::values {
namespace {

void make_numbers_floats(Json& value) {
  if (value.is_structured()) {
    for (auto& child : value) {
      make_numbers_floats(child);
    }
  } else if (value.is_number_integer()) {
    value = value.get<double>();
  }
}

void visit_below(const Json& value, Path& path, const LeafVisitor& visit) {
  if (!path.empty() && (!value.is_structured() || value.empty())) {
    visit(path, value);
  }
  for (const auto& [key, child] : map_at(value)) {
    path.emplace_back(key);
    visit_below(child, path, visit);
    path.pop_back();
  }
  for (std::size_t index = 0; const auto& child : list_at(value)) {
    path.emplace_back(index++);
    visit_below(child, path, visit);
    path.pop_back();
  }
}

}  // namespace

void merge(Json& base, const Json& overlay) {
  if (!base.is_object() || !overlay.is_object()) {
    base = overlay;
    return;
  }
  for (const auto& [key, value] : map_at(overlay)) {
    merge(base[key], value);
  }
}

Result<Json> from_node(const yaml::Node& node) {
  Json value = TRY(yaml::to_json(node));
  make_numbers_floats(value);
  return value;
}

Result<Json> from_documents(const std::vector<yaml::Node>& documents) {
  Json merged = Json::object();
  for (const auto& document : documents) {
    if (document.is_null()) {
      continue;
    }
    if (!document.is_map()) {
      return fail_at(document.where(), "values must be a map", "write them as key: value");
    }
    Json values = TRY(from_node(document));
    merged.empty() ? merged.swap(values) : merge(merged, values);
  }
  return merged;
}

void for_each_leaf(const Json& root, const LeafVisitor& visit) {
  Path path;
  visit_below(root, path, visit);
}

// Fingerprints and lockfiles hash this text, so it must never change.
std::string canonical(const Json& values) {
  std::string text = yaml::write_flow(values);
  for_each_leaf(values, [&](const Path& path, const Json& leaf) {
    if (leaf.is_number_integer()) {
      text += "\nint " + to_string(path);
    }
  });
  return text;
}

}  // namespace syncer::values
