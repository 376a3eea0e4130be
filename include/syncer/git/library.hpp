#pragma once

namespace syncer::git {

/// Starts libgit2. It changes the environment for a moment, so call it before there are threads.
void start_library_early();

}  // namespace syncer::git
