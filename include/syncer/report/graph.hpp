#pragma once

#include "syncer/manifest/select.hpp"

namespace syncer::report {

/// The selected releases in their order. `format` is text, json, mermaid or dot.
[[nodiscard]] std::string graph(const manifest::Project& project,
                                const manifest::Selection& selection, const std::string& format);

}  // namespace syncer::report
