#pragma once

#include "syncer/util/json.hpp"

/// What every new project gets, from `init` or from `import`.
namespace syncer::importing {

/// The schemas that editors complete from, by their path in the project.
[[nodiscard]] StringMap schema_files();

/// The comment that points an editor at a schema, for the file at `path` in the project.
[[nodiscard]] std::string schema_line(const std::string& path);

/// Writes all of the files, or none if any is there already.
[[nodiscard]] Result<> write_new_files(const std::string& directory, const StringMap& files);

}  // namespace syncer::importing
