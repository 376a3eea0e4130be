#include "line_ends.hpp"

#include "syncer/util/files.hpp"

namespace syncer::git {
namespace {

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

std::string as_stored(git_repository* repository, const std::string& path, std::string content) {
  if (is_staged(repository, path, content)) {
    return content;
  }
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

}  // namespace

std::string LineEnds::as_committed(const std::string& path, std::string content) {
  if (!content.contains("\r\n")) {
    return content;
  }
  // The nearest checkout, since a submodule has an index and settings of its own.
  std::string checkout = parent_path(path);
  while (!checkout.empty() && !path_exists(top_ + "/" + checkout + "/.git")) {
    checkout = parent_path(checkout);
  }
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = repositories_.try_emplace(checkout);
  if (is_new) {
    start_library();
    git_repository_open(std::out_ptr(entry->second), join_path(top_, checkout).c_str());
  }
  return entry->second
             ? as_stored(entry->second.get(), relative_path(path, checkout), std::move(content))
             : content;
}

}  // namespace syncer::git
