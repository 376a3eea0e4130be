#pragma once

#include "syncer/helm/recovery.hpp"
#include "syncer/observe/drift.hpp"
#include "syncer/util/cancellation.hpp"

/// The changes to live objects and to records that helm cannot make.
namespace syncer::apply {

/// Removes the objects and fields that only abandoned revisions have. What holds data stays.
[[nodiscard]] Result<> clear_leftovers(const kube::Writer& client, const manifest::ReleaseId& id,
                                       const helm::Recovery& recovery, const kube::Objects& next,
                                       const diff::Mask& mask);

enum class StaleHooks : std::uint8_t { in_the_way, also_unfinished };

/// Deletes the hook objects that these revisions made and helm will not replace, since each would
/// make the next run of its hook fail. What holds data stays.
[[nodiscard]] Result<> clear_hooks(const kube::Writer& client, const manifest::ReleaseId& id,
                                   const std::vector<const helm::Revision*>& revisions,
                                   const diff::Mask& mask,
                                   StaleHooks which = StaleHooks::in_the_way);

/// Helm passes over a dropped object that it fails to read or delete, and still reports success.
/// If `revision` is the latest and deployed, this deletes what only the record `before` has, unless
/// it holds data. What it cannot do is a warning, since the revision works all the same.
void clear_dropped(const kube::Writer& client, const manifest::ReleaseId& id, const Json& before,
                   int revision, const diff::Mask& mask, const Cancellation& cancellation);

/// Helm cannot read a stored manifest that has an API which the cluster no longer serves. This
/// gives each such object a version that is served, or drops it if there is none. True if it
/// changed any.
[[nodiscard]] Result<bool> mend_removed_apis(const kube::Writer& client,
                                             const manifest::ReleaseId& id,
                                             const helm::Revision& revision,
                                             const kube::Resources& served);

/// The server turns `stringData` into `data`, so helm never removes a key that has left it.
[[nodiscard]] Result<> remove_dropped_secret_keys(const kube::Writer& client,
                                                  const kube::Objects& before,
                                                  const kube::Objects& after);

/// Puts what has drifted back as the record has it, and touches nothing else. An upgrade would
/// also run hooks, draw new random values and undo an autoscaler. Errors are not masked.
[[nodiscard]] Result<> repair_drift(const kube::Writer& client, const observe::DriftCheck& check,
                                    const Json& record);

}  // namespace syncer::apply
