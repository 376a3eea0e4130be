#pragma once

#include <memory>

#include "syncer/chart/index.hpp"
#include "web.hpp"

namespace syncer::chart {

/// One HTTP repository or OCI registry, as one login sees it. Safe to use from several threads.
class Catalog {
 public:
  virtual ~Catalog() = default;

  /// The best published version for a source.
  [[nodiscard]] virtual Result<Published> choose(const Source& source) = 0;
  /// The bytes that are published now under a pin's version.
  [[nodiscard]] virtual Result<std::string> download(const Pin& pin) = 0;
  [[nodiscard]] virtual Result<std::string> provenance(const Pin& pin) = 0;
};

/// `expected` names the charts that will be asked for, so one pass over the index serves them all.
[[nodiscard]] std::unique_ptr<Catalog> http_repository(Web web, Login login,
                                                       std::set<std::string> expected);
[[nodiscard]] std::unique_ptr<Catalog> oci_registry(Web web, Login login);

}  // namespace syncer::chart
