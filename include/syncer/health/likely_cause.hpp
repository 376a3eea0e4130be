#pragma once

#include "syncer/diff/rendering.hpp"
#include "syncer/health/judge.hpp"

namespace syncer::health {

/// The difference between two revisions that best explains a trouble of the second, such as "the
/// image went from 4.1 to 4.2". It is masked, and empty if no difference fits.
[[nodiscard]] std::string likely_cause(const Trouble& trouble, const diff::Rendering& before,
                                       const diff::Rendering& after, const diff::Mask& mask);

}  // namespace syncer::health
