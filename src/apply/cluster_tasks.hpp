#pragma once

#include "syncer/plan/plan.hpp"
#include "syncer/util/cancellation.hpp"

/// What a release needs of the cluster that helm does not do.
namespace syncer::apply {

/// Creates the namespace only where it is missing, and puts the step's labels on it.
[[nodiscard]] Result<> ensure_namespace(const kube::Writer& client, const plan::Step& step);

/// Makes a namespace that syncer created part of the release. False if it is no such one.
[[nodiscard]] Result<bool> give_namespace_to(const kube::Writer& client,
                                             const manifest::ReleaseId& id);

/// Brings what a chart has in `crds/` into the cluster, and waits until it is served. An install
/// creates what is missing. Only `crds: update` writes a CRD that exists.
[[nodiscard]] Result<> install_crds(const kube::Writer& client, const plan::Step& step,
                                    const kube::Objects& crds, bool is_install,
                                    const Cancellation& cancellation);

}  // namespace syncer::apply
