#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "syncer/util/error.hpp"

namespace syncer {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { close(); }

  [[nodiscard]] int get() const { return number_; }
  void close();

 private:
  int number_;
};

/// A private directory that is removed with all it holds.
class TempDir {
 public:
  [[nodiscard]] static Result<TempDir> create();
  /// Removes those that killed processes left behind.
  static void remove_abandoned();

  TempDir(TempDir&& other) noexcept
      : path_(std::exchange(other.path_, {})), lock_(std::move(other.lock_)) {}
  TempDir& operator=(TempDir&&) = delete;
  ~TempDir();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  explicit TempDir(std::string path);

  std::string path_;
  Descriptor lock_;  ///< Shows that its owner is alive.
};

[[nodiscard]] Result<std::string> read_file(const std::string& path);

/// Whether a written file must survive a power cut.
enum class Durability : std::uint8_t { none, synced };

/// Writes the file whole or not at all, and creates its directory.
[[nodiscard]] Result<> write_file(const std::string& path, std::string_view content,
                                  Durability durability = Durability::none);

[[nodiscard]] Result<> make_directories(const std::string& path);
void remove_all(const std::string& path);
/// Marks a file as used now, if it exists.
void touch(const std::string& path);
[[nodiscard]] bool path_exists(const std::string& path);

/// Waits up to five minutes for an exclusive lock on a cache entry. It lasts as long as the
/// descriptor.
[[nodiscard]] Result<Descriptor> lock_file(const std::string& path);
/// A file that lives in memory alone, for handing secrets to another program.
[[nodiscard]] Result<Descriptor> memory_file(std::string_view content);
[[nodiscard]] Result<> write_all(const Descriptor& file, std::string_view content);

/// `path` as seen from `directory`, with "." and ".." folded away. The top of a tree is "".
[[nodiscard]] std::string join_path(const std::string& directory, const std::string& path);
[[nodiscard]] std::string parent_path(const std::string& path);
[[nodiscard]] std::string base_name(const std::string& path);
/// How to get to `path` from `directory`; both start at the same root.
[[nodiscard]] std::string relative_path(const std::string& path, const std::string& directory);
/// Absolute, with the symlinks in its existing part followed.
[[nodiscard]] std::string real_path(const std::string& path);
[[nodiscard]] bool is_within(const std::string& path, const std::string& directory);

/// The text of the current errno.
[[nodiscard]] std::string system_error_text();

}  // namespace syncer
