#include "helmfile_secrets.hpp"

#include <algorithm>

#include "syncer/util/files.hpp"
#include "syncer/values/merge.hpp"

namespace syncer::importing {

bool fetches_secrets(const std::string& text) {
  return text.contains("fetchSecretValue") || text.contains("expandSecretRefs");
}

bool state_fetches_secrets(const HelmfileState& state) {
  Strings files = strings_at(state.content, "bases");
  files.push_back(base_name(text_at(state.content, "filepath")));
  return std::ranges::any_of(files, [&](const auto& file) {
    return fetches_secrets(read_file(join_path(state.directory, file)).value_or(""));
  });
}

void learn_secrets(const HelmfileState& state, Draft& draft) {
  const auto learn = [&](const Json& written, bool all) {
    values::for_each_leaf(written, [&](const values::Path& path, const Json& leaf) {
      const Json* plain = values::lookup(at(state.content, "renderedvalues"), path);
      if (plain != nullptr && (all || text_at(leaf).contains("ref+")) &&
          (plain->is_string() || plain->is_number())) {
        draft.secrets.insert(plain->is_string() ? text_at(*plain) : dump(*plain));
      }
    });
  };
  for (const auto& [list, all] : {std::pair(&at(environment_of(state), "secrets"), true),
                                  {&at(environment_of(state), "values"), false},
                                  {&at(state.content, "values"), false}}) {
    for (const auto& entry : list_at(*list)) {
      learn(entry.is_object() ? entry : Json::object(), all);
      for (const auto& file :
           entry.is_string() ? matching_files(state.directory, text_at(entry)) : Strings{}) {
        const std::string text = read_file(file).value_or("");
        // A template does not tell which of its values it fetches.
        if (file.ends_with(".gotmpl") && (all || text.contains("ref+") || fetches_secrets(text))) {
          learn(at(state.content, "renderedvalues"), true);
        }
        learn(yaml::load(text, file).value_or(Json()), all);
      }
    }
  }
}

}  // namespace syncer::importing
