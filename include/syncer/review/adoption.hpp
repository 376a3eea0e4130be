#pragma once

#include "syncer/session/renderer.hpp"

namespace syncer::review {

/// True if the latest revision already is what git declares, so that labelling it is enough.
/// `record` is that revision's. It may run helm, as a dry run.
[[nodiscard]] bool is_already_deployed(const plan::Step& step, const helm::Revision& latest,
                                       const Json& record, const session::Renderer& chart,
                                       const session::ConnectedCluster& cluster);

/// True for the steps that are asked that: adoptions, and charts whose fingerprint an earlier
/// syncer made with a second copy of a vendored subchart.
[[nodiscard]] bool may_need_only_labels(const plan::Step& step, const session::Renderer& chart);

}  // namespace syncer::review
