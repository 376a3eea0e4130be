#include <filesystem>
#include <mutex>

#include "libgit2.hpp"
#include "syncer/git/tree.hpp"
#include "syncer/util/files.hpp"
#include "syncer/util/limits.hpp"

namespace syncer::git {
namespace {
namespace fs = std::filesystem;

bool is_staged(git_repository* repository, const std::string& path, const std::string& content) {
  Owned<git_index> index;
  const git_index_entry* entry = git_repository_index(std::out_ptr(index), repository) == 0
                                     ? git_index_get_bypath(index.get(), path.c_str(), 0)
                                     : nullptr;
  git_oid id{};
  return entry != nullptr &&
         git_odb_hash(&id, content.data(), content.size(), GIT_OBJECT_BLOB) == 0 &&
         git_oid_equal(&id, &entry->id) != 0;
}

// Line ends that git put there on checkout are not the file's, and must not change a digest.
// Committed ones are: a commit that mends those of a script has to reach the cluster.
std::string as_committed(git_repository* repository, const std::string& path, std::string content) {
  // The setting may be out of sight, as for a Windows checkout that is mounted into a container.
  std::string converted = replace_all(content, "\r\n", "\n");
  if (is_staged(repository, path, converted)) {
    return converted;
  }
  Owned<git_filter_list> filters;
  git_buf staged = GIT_BUF_INIT;
  const bool git_converts =
      git_filter_list_load(std::out_ptr(filters), repository, nullptr, path.c_str(),
                           GIT_FILTER_TO_ODB, GIT_FILTER_ALLOW_UNSAFE) == 0 &&
      git_filter_list_apply_to_buffer(&staged, filters.get(), content.data(), content.size()) ==
          0 &&
      std::string_view(staged.ptr, staged.size) == converted;
  git_buf_dispose(&staged);
  return git_converts ? std::move(converted) : std::move(content);
}

class DirectoryTree final : public Tree {
 public:
  /// `repository` may be null.
  DirectoryTree(const std::string& top, Owned<git_repository> repository)
      : top_(real_path(top)), repository_(std::move(repository)) {}

  [[nodiscard]] std::string directory() const override { return top_; }

 private:
  [[nodiscard]] Result<FileType> raw_type(const std::string& path) const override {
    std::error_code error;
    switch (fs::symlink_status(join_path(top_, path), error).type()) {
      case fs::file_type::not_found:
        return FileType::missing;
      case fs::file_type::regular:
        return FileType::file;
      case fs::file_type::directory:
        return FileType::directory;
      case fs::file_type::symlink:
        return FileType::symlink;
      default:
        return fail("cannot read " + quote(path) + ": " +
                    (error ? error.message() : "not a regular file"));
    }
  }

  [[nodiscard]] Result<std::string> raw_read(const std::string& path) const override {
    std::error_code not_a_link;
    const auto target = fs::read_symlink(top_ + "/" + path, not_a_link);
    if (!not_a_link) {
      return target.string();
    }
    std::string content = TRY(read_file(join_path(top_, path)));
    if (repository_ && content.contains("\r\n")) {
      const std::scoped_lock lock(mutex_);
      return as_committed(repository_.get(), path, std::move(content));
    }
    return content;
  }

  [[nodiscard]] Result<Strings> raw_list(const std::string& path) const override {
    Strings names;
    std::error_code error;
    for (fs::directory_iterator entry(top_ + "/" + path, error);
         !error && entry != fs::directory_iterator(); entry.increment(error)) {
      names.push_back(entry->path().filename().string());
    }
    if (error) {
      return fail("cannot list " + quote(path) + ": " + error.message());
    }
    return names;
  }

  std::string top_;
  Owned<git_repository> repository_;
  mutable std::mutex mutex_;
};

}  // namespace

TreePtr directory_tree(const std::string& directory) {
  return std::make_shared<DirectoryTree>(directory, nullptr);
}

TreePtr checkout_tree(Owned<git_repository> repository) {
  const std::string top = git_repository_workdir(repository.get());
  return std::make_shared<DirectoryTree>(top, std::move(repository));
}

}  // namespace syncer::git
