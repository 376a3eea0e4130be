#include <algorithm>
#include <filesystem>

#include "syncer/util/cache.hpp"
#include "syncer/util/files.hpp"
#include "syncer/util/strings.hpp"

namespace syncer {
namespace {

namespace fs = std::filesystem;
using std::chrono::hours;

constexpr hours kLongestUnused(24 * 30);
// Another process may still be reading a mirror, or writing a draft, that is younger.
constexpr hours kMayBeInUse(1);

struct Entry {
  std::string path;
  fs::file_time_type::duration age{};
  std::uintmax_t bytes = 0;
  bool is_directory = false;
};

std::uintmax_t size_of(const fs::directory_entry& entry) {
  std::error_code error;
  if (!entry.is_directory(error)) {
    const auto size = entry.file_size(error);
    return error ? 0 : size;
  }
  std::uintmax_t total = 0;
  for (fs::directory_iterator child(entry, error); !error && child != fs::directory_iterator();
       child.increment(error)) {
    total += size_of(*child);
  }
  return total;
}

// Only names that the cache itself gives, since --cache-dir may hold other things.
void add_entries(const std::string& directory, std::vector<Entry>& entries) {
  std::error_code error;
  for (fs::directory_iterator child(directory, error); !error && child != fs::directory_iterator();
       child.increment(error)) {
    const std::string name = child->path().filename().string();
    std::error_code gone;
    const auto used = child->last_write_time(gone);
    if (!gone && name.size() >= 32 && consists_of(name.substr(0, 32), kHexDigits) &&
        !name.ends_with(".lock")) {
      entries.push_back({.path = child->path().string(),
                         .age = fs::file_time_type::clock::now() - used,
                         .bytes = size_of(*child),
                         .is_directory = child->is_directory(gone)});
    }
  }
}

}  // namespace

void Cache::trim(std::uint64_t most_bytes) const {
  std::vector<Entry> entries;
  for (const char* kind : {"blobs", "notes", "indexes", "git"}) {
    add_entries(directory_ + "/" + kind, entries);
  }
  std::ranges::sort(entries, {}, &Entry::age);
  std::uintmax_t kept = 0;
  for (const auto& entry : entries) {
    const bool is_draft = entry.path.ends_with(".tmp");
    const bool in_use = (is_draft || entry.is_directory) && entry.age < kMayBeInUse;
    if (!in_use && (is_draft || entry.age > kLongestUnused || kept + entry.bytes > most_bytes)) {
      remove_all(entry.path);
    } else {
      kept += entry.bytes;
    }
  }
}

}  // namespace syncer
