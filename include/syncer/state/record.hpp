#pragma once

#include "syncer/state/marks.hpp"

namespace syncer::state {

/// What must be known about a release after its manifest is gone.
struct Tracked {
  bool protect = false;
  Strings depends_on;  ///< As "NAMESPACE/NAME".
  bool keep_history = false;
  bool hooks = true;
  Duration timeout{};

  bool operator==(const Tracked&) const = default;
};

[[nodiscard]] Tracked track(const manifest::Release& release);

/// The sync record of one project on one cluster entry.
struct Record {
  std::map<std::string, Tracked> releases;  ///< By "NAMESPACE/NAME".
  /// Of the ConfigMap that it was read from; empty if there is none yet.
  std::string resource_version;
};

[[nodiscard]] Json to_json(const Record& record);
[[nodiscard]] Result<Record> record_from_json(const Json& json);

/// The ConfigMap that holds a record.
struct RecordPlace {
  std::string namespace_name;
  Owner owner;
};

/// A missing record is empty; one that cannot be read is an error.
[[nodiscard]] Result<Record> read_record(const kube::Client& client, const RecordPlace& place);
/// Fails if someone else wrote the record since it was read.
[[nodiscard]] Result<> write_record(const kube::Client& client, const RecordPlace& place,
                                    Record& record);

}  // namespace syncer::state
