#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "syncer/util/strings.hpp"

namespace syncer::chart {

/// A version, parsed only to compare it. Build metadata does not order, and is not kept.
struct Version {
  std::uint64_t major = 0;
  std::uint64_t minor = 0;
  std::uint64_t patch = 0;
  Strings prerelease;

  std::strong_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return (*this <=> other) == 0; }
};

/// As loose as Helm: "v1.3", "1.04.0" and "2021.07.13-r2" all count.
[[nodiscard]] std::optional<Version> parse_version(std::string_view text);

/// True if the text names one version, with all three numbers.
[[nodiscard]] bool is_exact_version(std::string_view text);

}  // namespace syncer::chart
