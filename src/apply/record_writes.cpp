#include "syncer/apply/record_writes.hpp"

#include <ranges>

#include "syncer/util/background.hpp"

namespace syncer::apply {
namespace {

RecordWrites::Stored store_record(RecordWrites::Stored before, const Result<kube::Writer>& client,
                                  const state::StatePlace& place, state::SyncRecord record) {
  record.moved_to.clear();
  record.resource_version = before.resource_version;
  const Result<> result = client.and_then([&](const kube::Writer& writer) {
    return before.left_behind ? state::move_state(writer, *before.left_behind, place, record)
                              : state::write_record(writer, place, record);
  });
  if (!result) {
    before.error = explain(result.error(), "cluster " + quote(place.owner.cluster));
    return before;
  }
  return {.resource_version = record.resource_version};
}

}  // namespace

void RecordWrites::start_from(const std::string& cluster, Stored read) {
  std::promise<Stored> known;
  known.set_value(std::move(read));
  last_[cluster] = known.get_future();
}

void RecordWrites::write(Result<kube::Writer> client, state::StatePlace place,
                         state::SyncRecord record) {
  unreported_.insert(place.owner.cluster);
  Write& last = last_.at(place.owner.cluster);
  last = std::async(
      std::launch::async, [before = last, client = std::move(client), place = std::move(place),
                           record = std::move(record)]() mutable {
        return store_record(std::exchange(before, {}).get(), client, place, std::move(record));
      });
}

std::optional<Error> RecordWrites::take_error(const std::string& cluster) {
  const Write last = value_in(last_, cluster);
  return has_ended(last) && unreported_.erase(cluster) != 0 ? last.get().error : std::nullopt;
}

bool RecordWrites::is_idle() const {
  return std::ranges::all_of(last_ | std::views::values, has_ended<Stored>);
}

bool RecordWrites::is_owed(const std::string& cluster) const {
  const Write& last = last_.at(cluster);
  return has_ended(last) && (last.get().error || last.get().left_behind);
}

}  // namespace syncer::apply
