#include "syncer/chart/contents.hpp"

#include <algorithm>

#include "syncer/util/files.hpp"
#include "syncer/values/merge.hpp"

namespace syncer::chart {
namespace {

Json load_or_empty(const Files& files, const std::string& name) {
  Json document = yaml::load(value_in(files, name), name).value_or(Json());
  return document.is_object() ? document : Json::object();
}

struct Subchart {
  std::string key;  ///< Its alias or name, under which its values are.
  Json dependency;
  Files files;
};

std::vector<Subchart> subcharts_of(const Files& files) {
  std::map<std::string, Files> by_directory;
  for (const auto& [path, content] : files) {
    if (const auto end = path.find('/', 7);
        path.starts_with("charts/") && end != std::string::npos) {
      by_directory[path.substr(0, end)][path.substr(end + 1)] = content;
    }
  }
  const Json chart = load_or_empty(
      files, files.contains("requirements.yaml") ? "requirements.yaml" : "Chart.yaml");
  std::vector<Subchart> subcharts;
  for (const auto& [directory, inner] : by_directory) {
    const std::string name = text_at(load_or_empty(inner, "Chart.yaml"), "name");
    const auto before = subcharts.size();
    for (const auto& dependency : list_at(chart, "dependencies")) {
      if (text_at(dependency, "name") == name) {
        const std::string alias = text_at(dependency, "alias");
        subcharts.push_back(
            {.key = alias.empty() ? name : alias, .dependency = dependency, .files = inner});
      }
    }
    if (subcharts.size() == before) {
      subcharts.push_back({.key = name, .files = inner});
    }
  }
  return subcharts;
}

// The first condition that names a boolean decides; then any true tag, then any false one.
bool is_enabled(const Json& dependency, const Json& values, const Json& tags) {
  for (const auto& condition : split(text_at(dependency, "condition"), ",")) {
    if (const Json& flag = at(values, trim(condition)); flag.is_boolean()) {
      return flag_at(flag);
    }
  }
  const Strings names = strings_at(dependency, "tags");
  const auto any_tag_is = [&](bool wanted) {
    return std::ranges::any_of(names,
                               [&](const auto& name) { return member(tags, name) == wanted; });
  };
  return any_tag_is(true) || !any_tag_is(false);
}

std::string collect_crds(const Files& files, const Json& values, const Json& tags) {
  std::string manifest;
  for (const auto& [path, content] : files) {
    if (path.starts_with("crds/") &&
        (path.ends_with(".yaml") || path.ends_with(".yml") || path.ends_with(".json"))) {
      manifest += "\n---\n" + content;
    }
  }
  for (const auto& subchart : subcharts_of(files)) {
    if (is_enabled(subchart.dependency, values, tags)) {
      manifest += collect_crds(subchart.files, member(values, subchart.key), tags);
    }
  }
  return manifest;
}

bool has_word(std::string_view text, std::string_view word) {
  const auto is_letter = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  for (auto at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if (!is_letter(at - 1) && !is_letter(at + word.size())) {
      return true;
    }
  }
  return false;
}

bool text_calls(std::string_view text, const Strings& functions) {
  for (auto open = text.find("{{"); open != std::string_view::npos;) {
    const auto next = text.find("{{", open + 2);
    std::string_view action = text.substr(open, next - open);
    action = action.substr(0, action.find("}}"));
    if (!action.substr(0, 6).contains("/*") &&
        std::ranges::any_of(functions, [&](const auto& name) { return has_word(action, name); })) {
      return true;
    }
    open = next;
  }
  return false;
}

// Values count too, because a chart can pass them to `tpl`.
bool calls(const Files& files, const Json& values, const Strings& functions) {
  return text_calls(dump(values), functions) || std::ranges::any_of(files, [&](const auto& file) {
           return !file.first.ends_with(".md") && text_calls(file.second, functions);
         });
}

}  // namespace

Json default_values(const Files& files) {
  Json defaults = Json::object();
  for (const auto& subchart : subcharts_of(files)) {
    defaults[subchart.key] = default_values(subchart.files);
  }
  values::merge(defaults, load_or_empty(files, "values.yaml"));
  return defaults;
}

std::string crd_manifest(const Files& files, const Json& values) {
  if (std::ranges::none_of(files, [](const auto& file) { return file.first.contains("crds/"); })) {
    return "";
  }
  Json effective = default_values(files);
  values::merge(effective, values);
  return collect_crds(files, effective, at(effective, "tags"));
}

Result<> check_crd_conditions(const Files& files) {
  const auto is_subcharts_crd = [](const auto& file) {
    return file.first.starts_with("charts/") && file.first.contains("/crds/");
  };
  if (std::ranges::none_of(files, is_subcharts_crd)) {
    return {};
  }
  for (const auto& [path, content] : files) {
    if (contains({"values.yaml", "Chart.yaml", "requirements.yaml"}, base_name(path)) &&
        files.contains(join_path(parent_path(path), "Chart.yaml"))) {
      if (const auto read = yaml::load(content, path); !read) {
        return fail("cannot tell which subcharts are enabled: " + to_string(read.error().where) +
                        ": " + read.error().message,
                    "mend the chart, or leave `crds: update` out");
      }
    }
  }
  return {};
}

bool may_read_cluster(const Files& files, const Json& values) {
  return calls(files, values, {"lookup", "APIVersions"});
}

bool may_read_clock(const Files& files, const Json& values) {
  return calls(files, values, {"now", "ago"});
}

bool may_render_differently(const Files& files, const Json& values) {
  static const Strings by_chance = split(
      "randAlpha randAlphaNum randAscii randBytes randInt randNumeric uuidv4 shuffle bcrypt "
      "htpasswd "
      "encryptAES genCA genCAWithKey genPrivateKey genSelfSignedCert genSelfSignedCertWithKey "
      "genSignedCert genSignedCertWithKey keys",
      " ");
  return calls(files, values, by_chance) || may_read_clock(files, values);
}

}  // namespace syncer::chart
