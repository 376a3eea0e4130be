#pragma once

#include "syncer/chart/archive.hpp"

/// Questions about a chart whose subcharts are unpacked (see with_subcharts_unpacked).
namespace syncer::chart {

/// The chart's values.yaml, with each subchart's own defaults below its name.
[[nodiscard]] Json default_values(const Files& files);

/// The files in `crds/` of the chart and of the subcharts that these values enable, as one
/// manifest.
[[nodiscard]] std::string crd_manifest(const Files& files, const Json& values);

/// Fails if that choice of subcharts rests on a file that helm may read and syncer cannot.
[[nodiscard]] Result<> check_crd_conditions(const Files& files);

/// False if no template asks which objects or kinds the cluster has.
[[nodiscard]] bool may_read_cluster(const Files& files, const Json& values);
[[nodiscard]] bool may_read_clock(const Files& files, const Json& values);
/// False if no template can give different output for the same input.
[[nodiscard]] bool may_render_differently(const Files& files, const Json& values);

}  // namespace syncer::chart
