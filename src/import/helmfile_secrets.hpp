#pragma once

#include "helmfile_build.hpp"

/// Which of a helmfile's values are secrets.
namespace syncer::importing {

[[nodiscard]] bool fetches_secrets(const std::string& text);
/// Then any value that the file itself states may be a secret.
[[nodiscard]] bool state_fetches_secrets(const HelmfileState& state);
/// An environment's secrets, and what its values fetch with ref+, can end up in any value.
void learn_secrets(const HelmfileState& state, Draft& draft);

}  // namespace syncer::importing
