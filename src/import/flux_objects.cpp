#include "flux_objects.hpp"

#include <algorithm>
#include <filesystem>

#include "syncer/kube/discovery.hpp"
#include "syncer/util/files.hpp"
#include "syncer/yaml/node.hpp"
#include "syncer/yaml/scalar.hpp"

namespace syncer::importing {
namespace {

const Strings& kinds() {
  static const Strings names = {"HelmRelease", "HelmRepository", "OCIRepository", "GitRepository",
                                "HelmChart"};
  return names;
}

bool is_flux(const std::string& api_version) {
  return api_version.contains(".toolkit.fluxcd.io/");
}

std::string key_of(const Json& object) {
  return text_at(object, "kind") + "/" + text_at(object, "metadata.namespace") + "/" +
         text_at(object, "metadata.name");
}

struct Document {
  std::string file;
  Json content;
};

Result<Strings> yaml_files(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (!fs::is_directory(path, error)) {
    return Strings{path};
  }
  Strings files;
  for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (contains({".yaml", ".yml", ".json"}, entry->path().extension().string())) {
      files.push_back(entry->path().string());
    }
  }
  if (error) {
    return fail("cannot read " + path + ": " + error.message());
  }
  std::ranges::sort(files);
  return files;
}

Result<> read_documents(const std::string& file, std::vector<Document>& documents, Draft& draft) {
  const std::string text = TRY(read_input(file));
  const auto nodes = yaml::parse(text, file);
  if (!nodes && text.contains("toolkit.fluxcd.io")) {
    draft.leave(to_string(nodes.error().where), nodes.error().message);
  }
  for (const auto& node : nodes.value_or(std::vector<yaml::Node>{})) {
    const Json content = yaml::to_json(node).value_or(Json());
    if (content.is_null() && node.text_of("kind") == "HelmRelease") {
      draft.leave(to_string(node.where()), "this HelmRelease cannot be read");
    }
    for (const auto& item : text_at(content, "kind").ends_with("List") ? list_at(content, "items")
                                                                       : Json::array_t{content}) {
      documents.push_back({.file = file, .content = item});
    }
  }
  return {};
}

// Flux's ${NAME}, ${NAME:=default} and ${NAME:-default}; $${ escapes. `open` gets the names with no
// value.
void substitute(Json& value, const StringMap& variables, std::set<std::string>& open) {
  if (value.is_structured()) {
    std::ranges::for_each(value, [&](Json& child) { substitute(child, variables, open); });
  }
  std::string text = text_at(value);
  for (auto start = text.find("${"); start != std::string::npos; start = text.find("${", start)) {
    const auto end = text.find('}', start);
    if (end == std::string::npos || (start > 0 && text[start - 1] == '$')) {
      text.erase(start++, end == std::string::npos ? 0 : 1);
      continue;
    }
    const std::string inside = text.substr(start + 2, end - start - 2);
    const std::string name = inside.substr(0, inside.find_first_of(":="));
    const bool has_default = inside.contains('=') || inside.contains(":-");
    if (!variables.contains(name)) {
      open.insert(name);
    }
    std::string filled = has_default
                             ? inside.substr(name.size() + (inside[name.size()] == ':' ? 2 : 1))
                             : "${" + inside + "}";
    filled = variables.contains(name) ? variables.at(name) : filled;
    text.replace(start, end + 1 - start, filled);
    start += filled.size();
  }
  // Flux fills in the YAML text, so what results is typed anew.
  if (value.is_string() && value != text) {
    value = yaml::type_plain_scalar(text);
  }
}

// What the directories above a file, and the Flux Kustomizations that point at them, do to it.
class Overlays {
 public:
  explicit Overlays(const std::vector<Document>& documents) {
    for (const auto& [file, content] : documents) {
      if (base_name(file).starts_with("kustomization.y")) {
        plain_[parent_path(real_path(file))] = &content;
        for (const auto& used : strings_at(content, "resources")) {
          users_.emplace(join_path(parent_path(real_path(file)), used), &content);
        }
      } else if (text_at(content, "kind") == "Kustomization" &&
                 is_flux(text_at(content, "apiVersion"))) {
        flux_.emplace("/" + join_path("", text_at(content, "spec.path")), &content);
      }
    }
  }

  void apply(const std::string& file, FluxObject& found) const {
    std::string space = text_at(found.object, "metadata.namespace");
    bool substituted = false;
    for (std::string directory = parent_path(real_path(file)); directory.size() > 1;
         directory = parent_path(directory)) {
      if (const Json* plain = value_in(plain_, directory);
          plain != nullptr && !substituted && plain->contains("namespace")) {
        space = text_at(*plain, "namespace");
      }
      for (const auto& [path, flux] : flux_) {
        if (!directory.ends_with(path)) {
          continue;
        }
        const Json& spec = at(*flux, "spec");
        if (!std::exchange(substituted, true)) {
          space =
              text_at(spec, "targetNamespace").empty() ? space : text_at(spec, "targetNamespace");
          apply_variables(at(spec, "postBuild"), found);
          if (!list_at(spec, "dependsOn").empty()) {
            found.losses.emplace_back(
                "the dependsOn of its Flux Kustomization was not carried over");
          }
        }
        note_patches(spec, "the Flux Kustomization " + text_at(*flux, "metadata.name"), found);
      }
      if (const Json* plain = value_in(plain_, directory)) {
        note_patches(*plain, "a kustomization.yaml", found);
      }
      for (auto [user, end] = users_.equal_range(directory); user != end; ++user) {
        note_patches(*user->second, "an overlay", found);
      }
    }
    std::set<std::string> open;
    if (Json copy = found.object; !substituted) {
      substitute(copy, {}, open);
    }
    if (!open.empty()) {
      found.losses.push_back("if Flux fills in " + join({open.begin(), open.end()}, ", ") +
                             ", that was not done here");
    }
    found.object["metadata"]["namespace"] = space.empty() ? "default" : space;
  }

 private:
  static void apply_variables(const Json& post_build, FluxObject& found) {
    std::set<std::string> open;
    if (post_build.is_object()) {
      substitute(found.object, string_map_at(post_build, "substitute"), open);
    }
    if (!open.empty() && post_build.contains("substituteFrom")) {
      found.gaps.push_back("Flux fills in " + join({open.begin(), open.end()}, ", ") +
                           " from a Secret or ConfigMap");
    }
  }

  static void note_patches(const Json& holder, const std::string& who, FluxObject& found) {
    for (const auto& patch : list_at(holder, "patches")) {
      if (text_at(found.object, "kind") != "HelmRelease" || !dump(patch).contains("HelmRelease")) {
        continue;
      }
      const std::string text = lower(text_at(patch, "patch"));
      const bool changes_objects =
          text.empty() ||
          std::ranges::any_of(std::array{"values", "chart", "postrenderers", "commonmetadata",
                                         "namespace", "releasename"},
                              [&](const char* key) { return text.contains(key); });
      (changes_objects ? found.gaps : found.losses)
          .push_back(who + (changes_objects ? " patches HelmReleases"
                                            : " patches the options of HelmReleases"));
    }
  }

  std::map<std::string, const Json*> plain_;
  std::multimap<std::string, const Json*> users_;  ///< By the directory that they take in.
  std::multimap<std::string, const Json*> flux_;
};

}  // namespace

Result<FluxObjects> read_flux_cluster(const Request& request) {
  const kube::Client client = TRY(connect(request));
  FluxObjects objects;
  std::set<std::string> seen;
  for (kube::Resource resource : TRY(kube::discover(client))) {
    if (!is_flux(resource.api_version) || !contains(kinds(), resource.kind) ||
        !seen.insert(resource.kind).second) {
      continue;
    }
    resource.namespaced = false;
    const kube::Reply reply = TRY(client.list({.path = resource.path("", "")}));
    if (!reply.ok()) {
      return reply.refusal();
    }
    for (const auto& object : list_at(reply.body)) {
      objects[key_of(object)] = {
          .object = object,
          .origin = resource.kind + " " + key_of(object).substr(resource.kind.size() + 1)};
    }
  }
  if (!seen.contains("HelmRelease")) {
    return fail("the cluster serves no HelmRelease",
                "check the context, or name files to import from");
  }
  return objects;
}

Result<FluxObjects> read_flux_files(const Strings& paths, Draft& draft) {
  std::vector<Document> documents;
  for (const auto& path : paths) {
    for (const auto& file : TRY(yaml_files(path))) {
      TRY(read_documents(file, documents, draft));
    }
  }
  const Overlays overlays(documents);
  FluxObjects objects;
  for (const auto& [file, content] : documents) {
    if (!is_flux(text_at(content, "apiVersion")) || !contains(kinds(), text_at(content, "kind")) ||
        !at(content, "metadata").is_object()) {
      continue;
    }
    FluxObject found{.object = content};
    overlays.apply(file, found);
    const std::string key = key_of(found.object);
    found.origin = text_at(content, "kind") + " " + key.substr(key.find('/') + 1);
    const auto [first, is_new] = objects.try_emplace(key, found);
    if (!is_new && first->second.object != found.object) {
      // The one that names its source is the base, and the other a patch or a variant.
      const auto is_whole = [](const Json& object) {
        return !at(object, "spec.chart.spec.sourceRef").is_null() ||
               !at(object, "spec.chartRef").is_null();
      };
      if (!is_whole(first->second.object)) {
        first->second.object = found.object;
      }
      first->second.gaps.push_back(found.origin + " is patched or declared again in " + file);
    }
  }
  return objects;
}

}  // namespace syncer::importing
