#pragma once

#include <cstddef>

#include "syncer/util/error.hpp"

/// Bounds on what others wrote, so that no input exhausts memory or the stack. docs/limits.md
/// states them.
namespace syncer::limits {

inline constexpr std::size_t kMiB = std::size_t{1} << 20U;

/// Of a file, a reply, a program's output, and what aliases or variables expand to.
inline constexpr std::size_t kLargestText = 64 * kMiB;
/// Of what compressed data expands to.
inline constexpr std::size_t kLargestUnpacked = 128 * kMiB;
/// Of a reply that goes to disk.
inline constexpr std::size_t kLargestDownload = 1024 * kMiB;

inline constexpr std::size_t kDeepestNesting = 200;
/// The keys, scalars, lists and maps of one text.
inline constexpr std::size_t kMostValues = 2'000'000;

/// "64 MiB".
[[nodiscard]] inline std::string in_mib(std::size_t bytes) {
  return std::to_string(bytes / kMiB) + " MiB";
}

[[nodiscard]] inline std::unexpected<Error> file_too_large(const std::string& path) {
  return fail_as(Cause::too_large, path + " is larger than " + in_mib(kLargestText),
                 "check that it is the file that you mean, or split it");
}

[[nodiscard]] inline std::unexpected<Error> too_deep(std::size_t levels = kDeepestNesting) {
  return fail_as(Cause::too_large, "nested more than " + std::to_string(levels) + " levels deep",
                 "flatten the structure");
}

}  // namespace syncer::limits
