#pragma once

#include <functional>

#include "syncer/kube/client.hpp"
#include "syncer/manifest/release.hpp"
#include "syncer/util/cancellation.hpp"

namespace syncer::apply {

/// Waits until all of a release's health checks pass at the same time.
[[nodiscard]] Result<> await_health(const kube::Client& client, const manifest::Release& release,
                                    const Cancellation& cancellation);

/// Repeats a check until it passes. After the timeout, its last error is the result.
[[nodiscard]] Result<> poll(Duration timeout, const Cancellation& cancellation,
                            const std::function<Result<>()>& check);

}  // namespace syncer::apply
