#pragma once

#include "syncer/plan/session.hpp"

namespace syncer::plan {

/// Loads the commit that `head` is compared with. One that does not load counts as empty, and
/// `notes` says so.
[[nodiscard]] Session::Source load_base(const git::Workspace& base, const manifest::Project& head,
                                        const Settings& settings, Strings& notes);

/// Gives each repository of `head` the login that `base` has for its URL, and no other, so that a
/// change under review cannot choose where a password or a client key goes.
void use_logins_of(const manifest::Project& base, manifest::Project& head);

}  // namespace syncer::plan
