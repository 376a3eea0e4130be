#include "libgit2.hpp"

#include <cstdlib>

#include "syncer/git/library.hpp"

namespace syncer::git {

void start_library() {
  [[maybe_unused]] static const int started = [] {
    git_libgit2_init();
    // CI jobs and pods often read a checkout that another user owns. That is safe here, because
    // libgit2 runs none of the programs that a repository's configuration can name.
    return git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
  }();
}

// As it starts, the library parses OpenSSL's default authorities, which takes longer than all else
// before the first fetch. A fetch over HTTPS loads the system's.
void start_library_early() {
  const std::string given = env("SSL_CERT_FILE");
  setenv("SSL_CERT_FILE", "/dev/null", 1);
  start_library();
  given.empty() ? unsetenv("SSL_CERT_FILE") : setenv("SSL_CERT_FILE", given.c_str(), 1);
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
