#include "libgit2.hpp"

namespace syncer::git {

void start_library() {
  [[maybe_unused]] static const int started = [] {
    git_libgit2_init();
    // CI jobs and pods often read a checkout that another user owns. That is safe here, because
    // libgit2 runs none of the programs that a repository's configuration can name.
    return git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
  }();
}

Result<> check(int status, const std::string& doing) {
  if (status >= 0) {
    return {};
  }
  return fail(doing + ": " + git_error_last()->message);
}

Result<Owned<git_commit>> find_commit(git_repository* repository, const std::string& revision) {
  Owned<git_object> object;
  TRY(check(git_revparse_single(std::out_ptr(object), repository, (revision + "^{commit}").c_str()),
            "cannot find " + quote(revision)));
  Owned<git_commit> commit;
  TRY(check(git_commit_lookup(std::out_ptr(commit), repository, git_object_id(object.get())),
            "cannot read " + quote(revision)));
  return commit;
}

}  // namespace syncer::git
