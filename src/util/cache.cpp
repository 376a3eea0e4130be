#include "syncer/util/cache.hpp"

#include "syncer/util/encoding.hpp"
#include "syncer/util/files.hpp"

namespace syncer {
namespace {

Result<> store(const std::string& path, std::string_view bytes) {
  if (auto written = write_file(path, bytes); !written) {
    return fail(written.error().message, "choose a writable cache with --cache-dir");
  }
  return {};
}

}  // namespace

std::string Cache::path(const std::string& kind, const std::string& key) const {
  return directory_ + "/" + kind + "/" + sha256_hex(key).substr(0, 32);
}

std::string Cache::blob_path(const std::string& digest) const {
  return directory_ + "/blobs/" + digest.substr(digest.find(':') + 1);
}

std::optional<std::string> Cache::blob(const std::string& digest) const {
  if (!is_digest(digest)) {
    return std::nullopt;
  }
  touch(blob_path(digest));
  auto bytes = read_file(blob_path(digest));
  return bytes && digest_of(*bytes) == digest ? std::optional(std::move(*bytes)) : std::nullopt;
}

Result<std::string> Cache::store_blob(std::string_view bytes) const {
  std::string digest = digest_of(bytes);
  TRY(store(blob_path(digest), bytes));
  return digest;
}

std::optional<std::string> Cache::note(const std::string& key) const {
  touch(path("notes", key));
  auto text = read_file(path("notes", key));
  return text ? std::optional(std::move(*text)) : std::nullopt;
}

Json Cache::json_note(const std::string& key) const {
  return parse_json(note(key).value_or("")).value_or(Json());
}

Result<> Cache::store_note(const std::string& key, std::string_view text) const {
  return note(key) == text ? Result<>() : store(path("notes", key), text);
}

}  // namespace syncer
