#pragma once

#include <string>

#include "syncer/util/json.hpp"

namespace syncer::yaml {

/// Block-style YAML that Helm reads back as the same value; it ends with a newline.
/// In every map, the keys named in `first_keys` come first and the others follow by name.
[[nodiscard]] std::string write(const Json& value, const Strings& first_keys = {});

/// One line of JSON that a YAML parser also reads as the same value, without a newline.
[[nodiscard]] std::string write_flow(const Json& value);

/// A value on one line, quoted only where it must be.
[[nodiscard]] std::string write_inline(const Json& value);

}  // namespace syncer::yaml
