#include "syncer/import/starter.hpp"

#include "syncer/manifest/project.hpp"
#include "syncer/util/embedded.hpp"
#include "syncer/util/files.hpp"

namespace syncer::importing {

StringMap schema_files() {
  StringMap files;
  for (const auto& [name, content] : embedded::schemas()) {
    files[".syncer/" + std::string(name)] = content;
  }
  return files;
}

std::string schema_line(const std::string& path) {
  const std::string schema =
      path == manifest::kProjectFile ? ".syncer/project.json" : ".syncer/release.json";
  return "# yaml-language-server: $schema=" + relative_path(schema, parent_path(path)) + "\n";
}

Result<> write_new_files(const std::string& directory, const StringMap& files) {
  for (const auto& [file, content] : files) {
    if (const auto path = join_path(directory, file); path_exists(path)) {
      return fail(path + " already exists, so nothing was written",
                  "choose an empty directory with -C");
    }
  }
  for (const auto& [file, content] : files) {
    TRY(write_file(join_path(directory, file), content, Durability::synced));
  }
  return {};
}

}  // namespace syncer::importing
