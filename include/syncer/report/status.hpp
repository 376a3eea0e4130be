#pragma once

#include "syncer/plan/status.hpp"
#include "syncer/report/style.hpp"

namespace syncer::report {

[[nodiscard]] std::string status_text(const plan::Status& status, const Style& style);
[[nodiscard]] Json status_json(const plan::Status& status);

}  // namespace syncer::report
