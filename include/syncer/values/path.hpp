#pragma once

#include <string>
#include <variant>
#include <vector>

#include "syncer/util/json.hpp"

namespace syncer::values {

/// A map key or a list index.
using Step = std::variant<std::string, std::size_t>;
using Path = std::vector<Step>;

/// Reads the left side of helm's `--set`, such as `hosts[0].name` or `labels.a\.b`.
[[nodiscard]] Result<Path> parse_path(std::string_view text);
/// The reverse, with all that helm needs escaped.
[[nodiscard]] std::string to_string(const Path& path);

/// Sets one value as `--set` does: maps and lists are created, and lists padded with nulls.
[[nodiscard]] Result<> assign(Json& root, const Path& path, Json value);

/// Null if there is nothing at the path.
[[nodiscard]] const Json* lookup(const Json& root, const Path& path);

/// The type that `--set` gives to this text.
[[nodiscard]] Json type_like_set(const std::string& text);

}  // namespace syncer::values
