#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "syncer/util/error.hpp"
#include "syncer/util/json.hpp"

namespace syncer {

/// A directory that can be deleted at any time. Blobs are addressed by digest and checked on every
/// read; notes are small records addressed by any key.
class Cache {
 public:
  explicit Cache(std::string directory) : directory_(std::move(directory)) {}

  /// Nothing if the blob is missing or damaged.
  [[nodiscard]] std::optional<std::string> blob(const std::string& digest) const;
  /// Returns the digest.
  [[nodiscard]] Result<std::string> store_blob(std::string_view bytes) const;

  [[nodiscard]] std::optional<std::string> note(const std::string& key) const;
  /// Null if the note is missing or damaged.
  [[nodiscard]] Json json_note(const std::string& key) const;
  [[nodiscard]] Result<> store_note(const std::string& key, std::string_view text) const;

  /// Where the entry for `key` lives among those of its `kind`.
  [[nodiscard]] std::string path(const std::string& kind, const std::string& key) const;

  /// Drops what was not used for a month, and then the least recently used until the rest fits.
  void trim(std::uint64_t most_bytes) const;

 private:
  [[nodiscard]] std::string blob_path(const std::string& digest) const;
  std::string directory_;
};

}  // namespace syncer
