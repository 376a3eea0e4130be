#pragma once

#include "syncer/kube/client.hpp"
#include "syncer/kube/objects.hpp"

/// Helm 4 waits in one of two ways. Polling, as in Helm 3, looks every two seconds. Watching
/// answers at once, but has its own idea of what is ready. syncer's `wait` means the first.
namespace syncer::helm {

/// True if there is something to wait for, and watching comes to the same verdict as polling.
/// It holds only for objects that do not exist yet. Watching fails on a Deployment that missed its
/// deadline before, and old ReplicaSets slow it down by minutes.
[[nodiscard]] bool watching_agrees(const kube::Objects& objects, const kube::Objects& hooks,
                                   Duration timeout);

/// Watching needs permissions that polling does not. False also if the server does not say.
[[nodiscard]] bool may_watch_everything(const kube::Client& client);

}  // namespace syncer::helm
