#pragma once

#include <cstdint>
#include <string>

#include "syncer/util/error.hpp"

namespace syncer::values {

/// One key of a Secret or ConfigMap.
struct ObjectRef {
  std::string namespace_name;
  std::string name;
  std::string key;
};

/// Where a password, a token or a sensitive value comes from.
struct SecretRef {
  enum class Kind : std::uint8_t { none, literal, env, file, secret };

  Kind kind = Kind::none;
  /// The literal, the variable's name, or the file's path in the tree or on disk.
  std::string text;
  ObjectRef object;
  Location where;

  [[nodiscard]] bool is_set() const { return kind != Kind::none; }
  /// Names the source and never the value.
  [[nodiscard]] std::string describe() const;
};

[[nodiscard]] std::string to_string(const ObjectRef& ref);

}  // namespace syncer::values
