#pragma once

#include <git2.h>

#include <memory>
#include <string>

#include "syncer/git/remote.hpp"

namespace syncer::git {

struct Free {
  void operator()(git_blob* blob) const { git_blob_free(blob); }
  void operator()(git_commit* commit) const { git_commit_free(commit); }
  void operator()(git_filter_list* filters) const { git_filter_list_free(filters); }
  void operator()(git_index* index) const { git_index_free(index); }
  void operator()(git_object* object) const { git_object_free(object); }
  void operator()(git_odb* store) const { git_odb_free(store); }
  void operator()(git_remote* remote) const { git_remote_free(remote); }
  void operator()(git_repository* repository) const { git_repository_free(repository); }
  void operator()(git_tree* tree) const { git_tree_free(tree); }
};

template <typename T>
using Owned = std::unique_ptr<T, Free>;

void start_library();

/// A file whose presence says that an object of this mirror could not be read.
[[nodiscard]] inline std::string damage_mark(const std::string& mirror) {
  return mirror + "/syncer-damaged";
}

/// Turns a libgit2 status into a Result, with the library's message after `doing`.
[[nodiscard]] Result<> check(int status, const std::string& doing);

/// The commit that a revision names; a tag is peeled.
[[nodiscard]] Result<Owned<git_commit>> find_commit(git_repository* repository,
                                                    const std::string& revision);

/// The files of a commit. `url` is what relative submodule URLs start from.
[[nodiscard]] Result<Snapshot> snapshot_of(Owned<git_repository> repository,
                                           const std::string& revision, const std::string& url,
                                           const Remotes& remotes);

}  // namespace syncer::git
